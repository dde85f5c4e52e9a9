//! Links one module into another. The linker replaces declarations, and so frees them.

use super::ffi::c_string;
use super::module::Module;
use super::options;
use crate::Result;
use llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv;
use llvm_sys::{core::*, linker::LLVMLinkModules2, prelude::*};

unsafe extern "C" {
    /// Works like `LLVMLinkModules2`, but takes only what `into` refers to. See `bridge.cpp`.
    fn softgen_link_needed(into: LLVMModuleRef, from: LLVMModuleRef) -> LLVMBool;
}

enum Selection {
    All,
    Needed,
}

impl Module {
    /// Moves everything in `other` into this module, which keeps its own triple and data layout.
    pub fn link_all(&mut self, other: Module) -> Result<()> {
        self.link_selection(other, Selection::All)
    }

    /// Defines the functions `symbols`, and whatever else this module needs that the library in
    /// `bitcode` has. The rest of the library is never parsed.
    pub fn link_from_library(&mut self, bitcode: &'static [u8], symbols: &[&str]) -> Result<()> {
        // SAFETY: The bytes last for ever.
        let library = unsafe { Module::parse_bitcode_lazily(self.context(), bitcode)? };
        for &symbol in symbols {
            if self.function(symbol).is_some() {
                continue;
            }
            let definition = library
                .function(symbol)
                .ok_or_else(|| format!("the library does not define '{symbol}'"))?;
            let name = c_string(symbol);
            // SAFETY: The type is a function type of this module's context.
            unsafe {
                let ty = definition.value_type().raw();
                let declaration = LLVMAddFunction(self.raw(), name.as_ptr(), ty);
                LLVMSetFunctionCallConv(declaration, LLVMSPIRFUNCCallConv as u32);
            }
        }
        self.link_selection(library, Selection::Needed)
    }

    fn link_selection(&mut self, other: Module, selection: Selection) -> Result<()> {
        assert_eq!(self.context().raw(), other.context().raw());
        other.set_target(&self.triple(), &self.layout().text());
        let _options = options::hold();
        let other = other.into_raw();
        // SAFETY: No view of either module exists, and `self` keeps their one context alive. The
        // linker destroys `other`, which has been given up.
        let failed = unsafe {
            match selection {
                Selection::All => LLVMLinkModules2(self.raw(), other),
                Selection::Needed => softgen_link_needed(self.raw(), other),
            }
        };
        self.context().check(failed)
    }
}
