//! The few changes to a module that linking cannot make: new declarations, calls and strings.

use super::{Linkage, Module, Type, Value};
use crate::space;
use llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv;
use llvm_sys::core::*;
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

pub fn long_type(module: &Module) -> Type<'_> {
    // SAFETY: the module keeps its context alive, which owns the type.
    unsafe { Type::from_raw(LLVMInt64TypeInContext(module.context().raw())) }
}

pub fn function_type<'m>(result: Type<'m>, args: &[Value]) -> Type<'m> {
    let mut params: Vec<_> = args.iter().map(|arg| arg.ty().raw()).collect();
    let count = params.len() as u32;
    // SAFETY: these are the types of live values, and the context that owns them owns the new one.
    unsafe {
        Type::from_raw(LLVMFunctionType(
            result.raw(),
            params.as_mut_ptr(),
            count,
            0,
        ))
    }
}

/// The type of a function that takes exactly the arguments of `call`.
pub fn type_of_call(call: Value) -> Type {
    function_type(call.ty(), &call.arguments().collect::<Vec<_>>())
}

/// Inserts a call before an instruction, at the same place in the source.
fn insert_call<'m>(
    module: &'m Module,
    before: Value<'m>,
    callee: Value<'m>,
    args: &[Value<'m>],
) -> Value<'m> {
    let ty = callee.value_type();
    assert!(
        before.block().is_some()
            && ty
                .result()
                .is_some_and(|result| ty == function_type(result, args))
    );
    let mut args: Vec<_> = args.iter().map(|arg| arg.raw()).collect();
    let (count, args) = (args.len() as u32, args.as_mut_ptr());
    // SAFETY: `before` is an instruction of this module, and the arguments suit `callee`.
    unsafe {
        let builder = LLVMCreateBuilderInContext(module.context().raw());
        LLVMPositionBuilderBefore(builder, before.raw());
        let call = LLVMBuildCall2(builder, ty.raw(), callee.raw(), args, count, c"".as_ptr());
        LLVMDisposeBuilder(builder);
        LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv as u32);
        Value::from_raw(call)
    }
}

/// Inserts a call of the function `symbol`, which it declares if need be.
pub fn call_before<'m>(
    module: &'m Module,
    before: Value<'m>,
    symbol: &str,
    result: Type<'m>,
    arg: Value<'m>,
) -> Value<'m> {
    let known = module.function(symbol);
    let callee = known.unwrap_or_else(|| declare(module, symbol, function_type(result, &[arg])));
    insert_call(module, before, callee, &[arg])
}

/// Replaces `call` by one of `callee` with the same arguments.
pub fn redirect<'m>(module: &'m Module, call: Value<'m>, callee: Value<'m>) {
    let args: Vec<_> = call.arguments().collect();
    call.replace_all_uses(insert_call(module, call, callee, &args));
    call.erase();
}

/// Unlike [`Value::set_operand`], this lets the type change.
pub fn set_operand<'m>(instruction: Value<'m>, index: u32, value: Value<'m>) {
    assert!(instruction.block().is_some() && index < instruction.operand_count());
    // SAFETY: it is an instruction that has this operand. Types are for the verifier to check.
    unsafe { LLVMSetOperand(instruction.raw(), index, value.raw()) }
}

/// A pointer of type `ty` to a new constant C string, or else a null one.
pub fn string_pointer<'m>(module: &'m Module, text: Option<&str>, ty: Type<'m>) -> Value<'m> {
    assert!(ty.address_space().is_some());
    // SAFETY: `ty` is a pointer type, LLVM copies the text, and the module owns the new variable.
    unsafe {
        let Some(text) = text else {
            return Value::from_raw(LLVMConstNull(ty.raw()));
        };
        let context = module.context().raw();
        let bytes = LLVMConstStringInContext2(context, text.as_ptr().cast(), text.len(), 0);
        let (array, name) = (LLVMTypeOf(bytes), c"block_name".as_ptr());
        let variable = LLVMAddGlobalInAddressSpace(module.raw(), array, name, space::CONSTANT);
        LLVMSetInitializer(variable, bytes);
        LLVMSetGlobalConstant(variable, 1);
        let pointer = LLVMConstPointerCast(variable, ty.raw());
        Value::from_raw(variable).set_linkage(Linkage::LLVMPrivateLinkage);
        Value::from_raw(pointer)
    }
}

/// Gives `to` the triple and data layout of `from`, so that the two link without a warning.
pub fn copy_target(from: &Module, to: &Module) {
    // SAFETY: both modules are live, and the strings of one are copied into the other.
    unsafe {
        LLVMSetTarget(to.raw(), LLVMGetTarget(from.raw()));
        LLVMSetDataLayout(to.raw(), LLVMGetDataLayoutStr(from.raw()));
    }
}
