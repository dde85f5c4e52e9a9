//! Owns an LLVM module: reads, writes and verifies it, and finds its functions and variables.

use super::context::Context;
use super::ffi::{c_string, take_buffer, take_message, walk};
use super::options;
use super::view::{Layout, Value};
use crate::Result;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::ir_reader::LLVMParseIRInContext;
use llvm_sys::target::LLVMGetModuleDataLayout;
use llvm_sys::{core::*, prelude::*};
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

unsafe extern "C" {
    /// Reads the bodies that `root`, which may be null, needs. See `bridge.cpp`.
    fn softgen_read_needed(lazy: LLVMModuleRef, root: LLVMValueRef);
}

/// A set of functions and global variables.
///
/// A view borrows its module, so none can be kept across anything that might free its object:
///
/// ```compile_fail,E0502
/// # use softgen_compiler::llvm::{Context, Module};
/// let mut module = Module::parse_text(&Context::new(), "declare void @f()").unwrap();
/// let function = module.function("f").unwrap();
/// module.run_pipeline("globaldce", None).unwrap();
/// function.name();
/// ```
pub struct Module {
    raw: LLVMModuleRef,
    context: Context,
}

/// Makes a buffer that refers to `bytes` without copying them.
///
/// # Safety
/// LLVM must not read the buffer once `bytes` are gone.
unsafe fn buffer_over(bytes: &[u8]) -> LLVMMemoryBufferRef {
    let data = bytes.as_ptr().cast();
    // SAFETY: The range is that of `bytes`, and the last argument says that no NUL follows it.
    unsafe { LLVMCreateMemoryBufferWithMemoryRange(data, bytes.len(), c"".as_ptr(), 0) }
}

impl Module {
    /// # Safety
    /// `raw` must be a module of `context` that nothing else owns.
    pub(super) unsafe fn from_raw(context: &Context, raw: LLVMModuleRef) -> Self {
        let context = context.clone();
        Self { raw, context }
    }

    /// Gives up the module, for a function of LLVM's that destroys it. The caller must keep the
    /// context alive until then.
    pub(super) fn into_raw(self) -> LLVMModuleRef {
        let module = ManuallyDrop::new(self);
        // SAFETY: `module` is never dropped, so the field is moved out only once.
        drop(unsafe { std::ptr::read(&module.context) });
        module.raw
    }

    pub(super) fn raw(&self) -> LLVMModuleRef {
        self.raw
    }

    pub fn parse_bitcode(context: &Context, bitcode: &[u8]) -> Result<Self> {
        let _options = options::hold();
        let mut raw = null_mut();
        // SAFETY: This parser reads all that it needs at once and leaves the buffer to us. If it
        // reports no error, it has made a module.
        unsafe {
            let buffer = buffer_over(bitcode);
            let failed = LLVMParseBitcodeInContext2(context.raw(), buffer, &mut raw);
            LLVMDisposeMemoryBuffer(buffer);
            context.check(failed)?;
            Ok(Self::from_raw(context, raw))
        }
    }

    /// Parses all variables, but only the functions that `root` can reach. The others become
    /// declarations, and cost next to no time.
    pub fn parse_bitcode_for(context: &Context, bitcode: &[u8], root: &str) -> Result<Self> {
        // SAFETY: Below, the module is either read to its end or dropped.
        let module = unsafe { Self::parse_bitcode_lazily(context, bitcode)? };
        let root = module.function(root).map_or(null_mut(), Value::raw);
        let _options = options::hold();
        // SAFETY: The module is lazy, its bytes are still there, and no view of it is left.
        unsafe { softgen_read_needed(module.raw, root) };
        context.check(0)?;
        Ok(module)
    }

    /// Leaves the bodies of the functions unread. Only the linker can use such a module.
    ///
    /// # Safety
    /// `bitcode` must last until the module has been read to its end, linked or dropped.
    pub(super) unsafe fn parse_bitcode_lazily(context: &Context, bitcode: &[u8]) -> Result<Self> {
        let _options = options::hold();
        let mut raw = null_mut();
        // SAFETY: The module takes over the buffer, whose bytes last long enough. If the parser
        // reports no error, it has made a module.
        unsafe {
            let buffer = buffer_over(bitcode);
            let failed = LLVMGetBitcodeModuleInContext2(context.raw(), buffer, &mut raw);
            context.check(failed)?;
            Ok(Self::from_raw(context, raw))
        }
    }

    /// Parses LLVM assembly.
    pub fn parse_text(context: &Context, text: &str) -> Result<Self> {
        let _options = options::hold();
        let mut raw = null_mut();
        let mut message = null_mut();
        // SAFETY: The buffer is a copy with the final NUL that the parser needs, and the parser
        // frees it. It hands over either a module or a message.
        unsafe {
            let data = text.as_ptr().cast();
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(data, text.len(), c"".as_ptr());
            match LLVMParseIRInContext(context.raw(), buffer, &mut raw, &mut message) {
                0 => Ok(Self::from_raw(context, raw)),
                _ => Err(take_message(message).into()),
            }
        }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let _options = options::hold();
        // SAFETY: The module is live, and the buffer is ours to free.
        unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }

    /// Returns the module as LLVM assembly.
    pub fn print(&self) -> String {
        let _options = options::hold();
        // SAFETY: The module is live, and the text is ours to free.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    /// Fails unless the module is well formed.
    pub fn verify(&self) -> Result<()> {
        let _options = options::hold();
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let mut message = null_mut();
        // SAFETY: The verifier only reads the module.
        let broken = unsafe { LLVMVerifyModule(self.raw, action, &mut message) };
        // SAFETY: The verifier has handed over its message.
        let message = unsafe { take_message(message) };
        match broken {
            0 => Ok(()),
            _ => Err(format!("invalid LLVM module: {message}").into()),
        }
    }

    pub fn triple(&self) -> String {
        // SAFETY: The module is live, and its triple ends with a NUL.
        let triple = unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) };
        triple.to_string_lossy().into_owned()
    }

    pub fn set_target(&self, triple: &str, data_layout: &str) {
        let triple = c_string(triple);
        let data_layout = c_string(data_layout);
        // SAFETY: LLVM copies both strings. The layout changes in place, so a view of it stays
        // valid.
        unsafe {
            LLVMSetTarget(self.raw, triple.as_ptr());
            LLVMSetDataLayout(self.raw, data_layout.as_ptr());
        }
    }

    pub fn layout(&self) -> Layout<'_> {
        // SAFETY: The layout is a part of the module.
        unsafe { Layout::from_raw(LLVMGetModuleDataLayout(self.raw)) }
    }

    /// Returns the functions, both defined and declared.
    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: No function is freed while the module is borrowed.
        unsafe {
            walk(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction)
                .map(|function| Value::from_raw(function))
        }
    }

    /// Returns the functions that have a body.
    pub fn defined_functions(&self) -> impl Iterator<Item = Value<'_>> {
        self.functions().filter(|f| !f.is_declaration())
    }

    /// Returns the global variables, both defined and declared.
    pub fn globals(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: No variable is freed while the module is borrowed.
        unsafe {
            walk(LLVMGetFirstGlobal(self.raw), LLVMGetNextGlobal)
                .map(|variable| Value::from_raw(variable))
        }
    }

    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        let name = c_string(name);
        // SAFETY: The result is null or a function of this module.
        unsafe { Value::from_nullable(LLVMGetNamedFunction(self.raw, name.as_ptr())) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: This object owns the module, and the context is dropped only afterwards.
        unsafe { LLVMDisposeModule(self.raw) }
    }
}
