//! Contexts and modules: reading, writing, linking and optimising.

use super::{Layout, TargetMachine, Value, c_string, list, take_buffer, take_message};
use crate::{Error, Result};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::ir_reader::LLVMParseIRInContext;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::target::LLVMGetModuleDataLayout;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMDiagnosticSeverity, core::*, debuginfo::LLVMStripModuleDebugInfo, prelude::*};
use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::rc::Rc;

unsafe extern "C" {
    fn softgen_link_needed(into: LLVMModuleRef, from: LLVMModuleRef) -> LLVMBool;
}

/// Owns types and constants. Clones are the same context, and each module keeps its own alive.
#[derive(Clone)]
pub struct Context(Rc<Shared>);

struct Shared {
    raw: LLVMContextRef,
    /// Without a handler that collects errors, LLVM prints them and exits.
    errors: RefCell<Vec<String>>,
}

extern "C" fn collect_error(info: LLVMDiagnosticInfoRef, shared: *mut c_void) {
    if ffi!(LLVMGetDiagInfoSeverity(info)) == LLVMDiagnosticSeverity::LLVMDSError {
        // SAFETY: `Context::new` registered the `Shared` that owns the calling context.
        let shared = unsafe { &*shared.cast::<Shared>() };
        let message = take_message(ffi!(LLVMGetDiagInfoDescription(info)));
        shared.errors.borrow_mut().push(message);
    }
}

impl Context {
    pub fn new() -> Self {
        let raw = ffi!(LLVMContextCreate());
        let errors = RefCell::default();
        let shared = Rc::new(Shared { raw, errors });
        let user = Rc::as_ptr(&shared).cast_mut().cast();
        ffi!(LLVMContextSetDiagnosticHandler(
            raw,
            Some(collect_error),
            user
        ));
        Self(shared)
    }

    pub fn raw(&self) -> LLVMContextRef {
        self.0.raw
    }

    /// Fails if `failed` is set or LLVM has reported errors since the last call.
    pub(super) fn check(&self, failed: LLVMBool) -> Result<()> {
        let errors = self.0.errors.take();
        if failed == 0 && errors.is_empty() {
            return Ok(());
        }
        Err(Error::new(errors.join("\n")))
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        ffi!(LLVMContextDispose(self.raw));
    }
}

pub struct Module {
    raw: LLVMModuleRef,
    context: Context,
}

fn copy_to_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    let (data, name) = (bytes.as_ptr().cast(), c"".as_ptr());
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
        data,
        bytes.len(),
        name
    ))
}

fn view_as_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    let (data, name) = (bytes.as_ptr().cast(), c"".as_ptr());
    ffi!(LLVMCreateMemoryBufferWithMemoryRange(
        data,
        bytes.len(),
        name,
        0
    ))
}

impl Module {
    pub fn new(context: &Context, name: &str) -> Self {
        let name = c_string(name);
        let raw = ffi!(LLVMModuleCreateWithNameInContext(
            name.as_ptr(),
            context.raw()
        ));
        Self::owning(context, raw)
    }

    pub(super) fn owning(context: &Context, raw: LLVMModuleRef) -> Self {
        let context = context.clone();
        Self { raw, context }
    }

    pub fn parse_bitcode(context: &Context, bitcode: &[u8]) -> Result<Self> {
        let (buffer, mut raw) = (view_as_buffer(bitcode), null_mut());
        let failed = ffi!(LLVMParseBitcodeInContext2(context.raw(), buffer, &mut raw));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        context.check(failed)?;
        Ok(Self::owning(context, raw))
    }

    /// Leaves the bodies of functions unread until the module is linked into another.
    pub fn parse_lazy(context: &Context, bitcode: &'static [u8]) -> Result<Self> {
        let (buffer, mut raw) = (view_as_buffer(bitcode), null_mut());
        context.check(ffi!(LLVMGetBitcodeModuleInContext2(
            context.raw(),
            buffer,
            &mut raw
        )))?;
        Ok(Self::owning(context, raw))
    }

    pub fn parse_text(context: &Context, text: &str) -> Result<Self> {
        let buffer = copy_to_buffer(text.as_bytes());
        let (mut raw, mut message) = (null_mut(), null_mut());
        match ffi!(LLVMParseIRInContext(
            context.raw(),
            buffer,
            &mut raw,
            &mut message
        )) {
            0 => Ok(Self::owning(context, raw)),
            _ => Err(take_message(message).into()),
        }
    }

    pub fn raw(&self) -> LLVMModuleRef {
        self.raw
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(ffi!(LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    pub fn print(&self) -> String {
        take_message(ffi!(LLVMPrintModuleToString(self.raw)))
    }

    pub fn verify(&self) -> Result<()> {
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let mut message = null_mut();
        let broken = ffi!(LLVMVerifyModule(self.raw, action, &mut message));
        let message = take_message(message);
        match broken {
            0 => Ok(()),
            _ => Err(format!("invalid LLVM module: {message}").into()),
        }
    }

    /// Runs a pipeline in the syntax of `opt -passes`.
    pub fn run_passes(&self, passes: &str, machine: Option<&TargetMachine>) -> Result<()> {
        let passes = c_string(passes);
        let machine = machine.map_or(null_mut(), TargetMachine::raw);
        let options = ffi!(LLVMCreatePassBuilderOptions());
        let error = ffi!(LLVMRunPasses(self.raw, passes.as_ptr(), machine, options));
        ffi!(LLVMDisposePassBuilderOptions(options));
        if error.is_null() {
            return self.context.check(0);
        }
        let message = ffi!(LLVMGetErrorMessage(error));
        // SAFETY: the message ends with a NUL, and is copied before it is freed.
        let text = unsafe { CStr::from_ptr(message) }.to_string_lossy();
        let error = Error::new(text);
        ffi!(LLVMDisposeErrorMessage(message));
        Err(error)
    }

    /// Moves everything in `other` into this module.
    pub fn link(&self, other: Module) -> Result<()> {
        self.link_with(other, LLVMLinkModules2)
    }

    /// Moves in those definitions of `other` that this module needs, directly or not.
    pub fn link_needed(&self, other: Module) -> Result<()> {
        self.link_with(other, softgen_link_needed)
    }

    fn link_with(
        &self,
        other: Module,
        link: unsafe extern "C" fn(LLVMModuleRef, LLVMModuleRef) -> LLVMBool,
    ) -> Result<()> {
        assert_eq!(self.context.raw(), other.context.raw());
        // The linker destroys the module, so only its hold on the context is left to drop.
        let other = ManuallyDrop::new(other);
        // SAFETY: `other` is never dropped, so the field is moved out once.
        drop(unsafe { std::ptr::read(&other.context) });
        self.context.check(ffi!(link(self.raw, other.raw)))
    }

    pub fn triple(&self) -> String {
        // SAFETY: the module is live, and its triple ends with a NUL.
        let triple = unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) };
        triple.to_string_lossy().into_owned()
    }

    pub fn set_target(&self, triple: &str, data_layout: &str) {
        let (triple, data_layout) = (c_string(triple), c_string(data_layout));
        ffi!(LLVMSetTarget(self.raw, triple.as_ptr()));
        ffi!(LLVMSetDataLayout(self.raw, data_layout.as_ptr()));
    }

    pub fn layout(&self) -> Layout<'_> {
        Layout::new(ffi!(LLVMGetModuleDataLayout(self.raw)))
    }

    pub fn strip_debug_info(&self) {
        ffi!(LLVMStripModuleDebugInfo(self.raw));
    }

    /// Definitions and declarations.
    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        list(ffi!(LLVMGetFirstFunction(self.raw)), LLVMGetNextFunction).map(Value::new)
    }

    pub fn globals(&self) -> impl Iterator<Item = Value<'_>> {
        list(ffi!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal).map(Value::new)
    }

    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        let name = c_string(name);
        Value::nullable(ffi!(LLVMGetNamedFunction(self.raw, name.as_ptr())))
    }

    pub fn global(&self, name: &str) -> Option<Value<'_>> {
        let name = c_string(name);
        Value::nullable(ffi!(LLVMGetNamedGlobal(self.raw, name.as_ptr())))
    }

    /// The nodes of `!name = !{...}`.
    pub fn named_metadata(&self, name: &str) -> Vec<Value<'_>> {
        let name = c_string(name);
        let count = ffi!(LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr()));
        let mut nodes = vec![null_mut(); count as usize];
        ffi!(LLVMGetNamedMetadataOperands(
            self.raw,
            name.as_ptr(),
            nodes.as_mut_ptr()
        ));
        nodes.into_iter().map(Value::new).collect()
    }
}

impl Clone for Module {
    fn clone(&self) -> Self {
        Self::owning(&self.context, ffi!(LLVMCloneModule(self.raw)))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.raw));
    }
}
