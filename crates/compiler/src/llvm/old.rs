//! The forms that take `&Module` although they free. They go once their callers have moved.

use super::{Module, TargetMachine, Value};
use crate::Result;
use llvm_sys::core::*;
use std::mem::ManuallyDrop;

unsafe extern "C" {
    fn softgen_link_needed(
        into: llvm_sys::prelude::LLVMModuleRef,
        from: llvm_sys::prelude::LLVMModuleRef,
    ) -> i32;
}

impl Module {
    pub(crate) fn alias(&self) -> ManuallyDrop<Module> {
        // SAFETY: The copy is never dropped. Its callers keep no view that it frees.
        ManuallyDrop::new(unsafe { std::ptr::read(self) })
    }

    pub fn run_passes(&self, passes: &str, machine: Option<&TargetMachine>) -> Result<()> {
        self.alias().run_pipeline(passes, machine)
    }

    pub fn link(&self, other: Module) -> Result<()> {
        self.alias().link_all(other)
    }

    pub fn parse_lazy(context: &super::Context, bitcode: &'static [u8]) -> Result<Self> {
        Self::parse_bitcode_lazily(context, bitcode)
    }

    pub fn link_needed(&self, other: Module) -> Result<()> {
        // SAFETY: Both modules are live, and `other` has been given up.
        let failed = unsafe { softgen_link_needed(self.raw(), other.into_raw()) };
        self.context().check(failed)
    }
}

impl TargetMachine {
    pub fn emit_object(&self, module: &Module) -> Result<Vec<u8>> {
        self.generate_object(&mut module.alias())
    }
}

impl<'m> Value<'m> {
    pub fn set_name(self, name: &str) {
        // SAFETY: The value is live, and the callers keep no view of the old name.
        unsafe { LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) }
    }

    pub fn replace_all_uses(self, with: Value<'m>) {
        // SAFETY: Both values are live.
        unsafe { LLVMReplaceAllUsesWith(self.raw(), with.raw()) }
    }

    pub fn erase(self) {
        // SAFETY: The one caller passes an unused instruction.
        unsafe { LLVMInstructionEraseFromParent(self.expect(LLVMIsAInstruction)) }
    }
}
