//! Runs LLVM's optimiser and its code generators.

use super::ffi::{c_string, take_buffer, take_message};
use super::module::Module;
use super::options;
use crate::{Error, Result};
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use softgen_abi::kernel::{Arch, Target, Tier};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Once;

/// A generator of position-independent code for an architecture's baseline plus a target's
/// features. The processor to schedule for comes from each function's `tune-cpu` attribute.
pub struct TargetMachine {
    raw: LLVMTargetMachineRef,
    triple: &'static str,
}

/// Registers one of LLVM's back ends, so that a process pays only for the one that it uses.
fn register(arch: Arch) {
    static X86: Once = Once::new();
    static AARCH64: Once = Once::new();
    match arch {
        // SAFETY: These calls run once, and the caller holds the lock on LLVM's list of back ends.
        Arch::X86_64 => X86.call_once(|| unsafe {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
        }),
        // SAFETY: These calls run once, and the caller holds the lock on LLVM's list of back ends.
        Arch::Aarch64 => AARCH64.call_once(|| unsafe {
            LLVMInitializeAArch64TargetInfo();
            LLVMInitializeAArch64Target();
            LLVMInitializeAArch64TargetMC();
            LLVMInitializeAArch64AsmPrinter();
        }),
    }
}

impl TargetMachine {
    pub fn new(target: &Target, tier: Tier) -> Result<Self> {
        let _exclusive = options::hold_exclusively();
        register(target.arch);
        let (triple, cpu) = match target.arch {
            Arch::X86_64 => ("x86_64-unknown-linux-gnu", c"x86-64"),
            Arch::Aarch64 => ("aarch64-unknown-linux-gnu", c"generic"),
        };
        let level = match tier {
            Tier::Quick => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            Tier::Full => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
        };
        let features: Vec<_> = target.features.iter().map(|f| format!("+{f}")).collect();
        let features = c_string(&features.join(","));
        let c_triple = c_string(triple);
        let mut back_end = null_mut();
        let mut message = null_mut();
        // SAFETY: The strings outlive the calls. The lookup hands over either a back end, which is
        // fully registered, or a message.
        let raw = unsafe {
            if LLVMGetTargetFromTriple(c_triple.as_ptr(), &mut back_end, &mut message) != 0 {
                return Err(take_message(message).into());
            }
            LLVMCreateTargetMachine(
                back_end,
                c_triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            )
        };
        Ok(Self { raw, triple })
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        // SAFETY: The machine is live, and the layout and its text are ours to free.
        let layout = unsafe {
            let layout = LLVMCreateTargetDataLayout(self.raw);
            let text = take_message(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            text
        };
        module.set_target(self.triple, &layout);
    }

    /// Returns an ELF object. The code generator's own passes change the module.
    pub fn generate_object(&self, module: &mut Module) -> Result<Vec<u8>> {
        let _options = options::hold();
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        let mut message = null_mut();
        let mut buffer = null_mut();
        // SAFETY: No view of the module exists. The call hands over a buffer, and also a message if
        // it fails.
        let object = unsafe {
            let raw = module.raw();
            if LLVMTargetMachineEmitToMemoryBuffer(self.raw, raw, kind, &mut message, &mut buffer)
                != 0
            {
                return Err(take_message(message).into());
            }
            take_buffer(buffer)
        };
        module.context().check(0)?;
        Ok(object)
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        // SAFETY: This object owns the machine.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

impl Module {
    /// Runs passes, which `pipeline` lists in the syntax of `opt -passes`. They take their costs
    /// from `machine` if there is one.
    pub fn run_pipeline(&mut self, pipeline: &str, machine: Option<&TargetMachine>) -> Result<()> {
        let _options = options::hold();
        let pipeline = c_string(pipeline);
        let machine = machine.map_or(null_mut(), |machine| machine.raw);
        // SAFETY: No view of the module exists, and the machine may be null.
        let error = unsafe {
            let settings = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw(), pipeline.as_ptr(), machine, settings);
            LLVMDisposePassBuilderOptions(settings);
            error
        };
        if error.is_null() {
            return self.context().check(0);
        }
        // SAFETY: Taking the message frees the error. The message ends with a NUL, and is copied
        // before it is freed in turn.
        unsafe {
            let message = LLVMGetErrorMessage(error);
            let error = Error::new(CStr::from_ptr(message).to_string_lossy());
            LLVMDisposeErrorMessage(message);
            Err(error)
        }
    }
}
