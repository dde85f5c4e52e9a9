//! LLVM's code generators.

use super::{Module, c_string, take_buffer, take_message};
use crate::Result;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use softgen_abi::kernel::{Arch, Target};
use std::ptr::null_mut;
use std::sync::Once;

/// Generates position-independent code for the architecture's baseline plus the target's features.
/// The model to schedule for is a function's attribute, `tune-cpu`.
pub struct TargetMachine {
    raw: LLVMTargetMachineRef,
    triple: &'static str,
}

/// Registers one back end, so that a process pays only for the one that it uses.
fn register(arch: Arch) {
    static X86: Once = Once::new();
    static AARCH64: Once = Once::new();
    match arch {
        Arch::X86_64 => X86.call_once(|| {
            ffi!(LLVMInitializeX86TargetInfo());
            ffi!(LLVMInitializeX86Target());
            ffi!(LLVMInitializeX86TargetMC());
            ffi!(LLVMInitializeX86AsmPrinter());
        }),
        Arch::Aarch64 => AARCH64.call_once(|| {
            ffi!(LLVMInitializeAArch64TargetInfo());
            ffi!(LLVMInitializeAArch64Target());
            ffi!(LLVMInitializeAArch64TargetMC());
            ffi!(LLVMInitializeAArch64AsmPrinter());
        }),
    }
}

impl TargetMachine {
    pub fn new(target: &Target) -> Result<Self> {
        Self::with_level(target, LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault)
    }

    pub fn with_level(target: &Target, level: LLVMCodeGenOptLevel) -> Result<Self> {
        register(target.arch);
        let (triple, cpu) = match target.arch {
            Arch::X86_64 => ("x86_64-unknown-linux-gnu", c"x86-64"),
            Arch::Aarch64 => ("aarch64-unknown-linux-gnu", c"generic"),
        };
        let features: Vec<_> = target.features.iter().map(|f| format!("+{f}")).collect();
        let (name, features) = (c_string(triple), c_string(&features.join(",")));
        let (mut back_end, mut message) = (null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(
            name.as_ptr(),
            &mut back_end,
            &mut message
        )) != 0
        {
            return Err(take_message(message).into());
        }
        let raw = ffi!(LLVMCreateTargetMachine(
            back_end,
            name.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        ));
        Ok(Self { raw, triple })
    }

    pub fn raw(&self) -> LLVMTargetMachineRef {
        self.raw
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.raw));
        let text = take_message(ffi!(LLVMCopyStringRepOfTargetData(layout)));
        ffi!(LLVMDisposeTargetData(layout));
        module.set_target(self.triple, &text);
    }

    pub fn emit_object(&self, module: &Module) -> Result<Vec<u8>> {
        let (mut message, mut buffer) = (null_mut(), null_mut());
        let failed = ffi!(LLVMTargetMachineEmitToMemoryBuffer(
            self.raw,
            module.raw(),
            LLVMCodeGenFileType::LLVMObjectFile,
            &mut message,
            &mut buffer,
        ));
        if failed != 0 {
            return Err(take_message(message).into());
        }
        let bytes = take_buffer(buffer);
        module.context().check(0)?;
        Ok(bytes)
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.raw));
    }
}
