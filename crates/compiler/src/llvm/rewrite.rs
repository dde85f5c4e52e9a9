//! Rewrites of a whole module that LLVM's C API cannot express. `rewrite.cpp` performs them.

use super::module::Module;
use llvm_sys::prelude::*;

unsafe extern "C" {
    fn softgen_resolve_aliases(module: LLVMModuleRef);
    fn softgen_drop_empty_assembly(module: LLVMModuleRef);
    fn softgen_expand_nand(module: LLVMModuleRef);
}

impl Module {
    /// Replaces each alias by the function or variable that it stands for.
    pub fn resolve_aliases(&mut self) {
        // SAFETY: The module is live, and the borrow excludes any view of what is freed.
        unsafe { softgen_resolve_aliases(self.raw()) }
    }

    /// Removes the `asm` statements that have no instruction, and so only hinder an optimiser.
    pub fn drop_empty_assembly(&mut self) {
        // SAFETY: The module is live, and the borrow excludes any view of what is freed.
        unsafe { softgen_drop_empty_assembly(self.raw()) }
    }

    /// Turns each atomic `nand` into a loop around a compare-and-exchange.
    pub fn expand_atomic_nand(&mut self) {
        // SAFETY: The module is live, and the borrow excludes any view of what is freed.
        unsafe { softgen_expand_nand(self.raw()) }
    }
}
