//! The few changes to a module that linking cannot make.

use crate::llvm::{Module, Type, Value};
use llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv;
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use std::ffi::CString;

/// Declares a function of type `ty`. It gets another name if `name` is taken.
pub fn declare<'m>(module: &'m Module, name: &str, ty: Type) -> Value<'m> {
    assert!(ty.result().is_some(), "{ty:?} is no function type");
    let name = CString::new(name).expect("the library's symbols hold no NUL");
    // SAFETY: the module is live and `ty` is a function type; the module owns the new function.
    unsafe {
        let function = LLVMAddFunction(module.raw(), name.as_ptr(), ty.raw());
        LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv as u32);
        Value::from_raw(function)
    }
}

/// The type of a function that takes exactly the arguments of `call`.
pub fn type_of_call(call: Value) -> Type {
    let mut params: Vec<_> = call.arguments().map(|arg| arg.ty().raw()).collect();
    let (result, count) = (call.ty().raw(), params.len() as u32);
    // SAFETY: these are the types of live values, and the context that owns them owns the new one.
    unsafe { Type::from_raw(LLVMFunctionType(result, params.as_mut_ptr(), count, 0)) }
}

/// Replaces `call` by one of `callee` with the same arguments and place in the source.
pub fn redirect<'m>(module: &'m Module, call: Value<'m>, callee: Value<'m>) {
    let ty = callee.value_type();
    assert!(ty == type_of_call(call));
    let mut args: Vec<_> = call.arguments().map(Value::raw).collect();
    let (count, args) = (args.len() as u32, args.as_mut_ptr());
    // SAFETY: `call` is an instruction of this module, and its arguments suit `callee`.
    let new = unsafe {
        let builder = LLVMCreateBuilderInContext(module.context().raw());
        LLVMPositionBuilderBefore(builder, call.raw());
        let new = LLVMBuildCall2(builder, ty.raw(), callee.raw(), args, count, c"".as_ptr());
        LLVMDisposeBuilder(builder);
        LLVMSetInstructionCallConv(new, LLVMSPIRFUNCCallConv as u32);
        LLVMInstructionSetDebugLoc(new, LLVMInstructionGetDebugLoc(call.raw()));
        Value::from_raw(new)
    };
    call.replace_all_uses(new);
    call.erase();
}

/// Gives `to` the triple and data layout of `from`, so that the two link without a warning.
pub fn copy_target(from: &Module, to: &Module) {
    // SAFETY: both modules are live, and the strings of one are copied into the other.
    unsafe {
        LLVMSetTarget(to.raw(), LLVMGetTarget(from.raw()));
        LLVMSetDataLayout(to.raw(), LLVMGetDataLayoutStr(from.raw()));
    }
}
