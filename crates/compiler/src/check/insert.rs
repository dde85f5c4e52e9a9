//! Builds the few instructions that probes need.

use crate::library::CAST_PREFIX;
use crate::llvm::edit::{call_before, declare, function_type};
use crate::llvm::{AttributeIndex, IntPredicate, Module, Opcode, Type, TypeKind, Value};
use crate::space;
use llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBuilderRef;

/// Calls LLVM, and wraps the value that it gives.
macro_rules! value {
    ($function:ident($($argument:expr),*)) => {{
        // SAFETY: the builder and all wrappers are live, and the module owns the result. Operands
        // of the wrong type are for the verifier to find.
        unsafe { Value::from_raw($function($($argument),*)) }
    }};
}

/// Inserts before one instruction, at the same place in the source.
pub struct Inserter<'m> {
    module: &'m Module,
    instruction: Value<'m>,
    builder: LLVMBuilderRef,
}

impl<'m> Inserter<'m> {
    pub fn before(module: &'m Module, instruction: Value<'m>) -> Self {
        assert!(instruction.block().is_some());
        // SAFETY: the context is live, and `instruction` is one.
        let builder = unsafe {
            let builder = LLVMCreateBuilderInContext(module.context().raw());
            LLVMPositionBuilderBefore(builder, instruction.raw());
            builder
        };
        Self {
            module,
            instruction,
            builder,
        }
    }

    pub fn instruction(&self) -> Value<'m> {
        self.instruction
    }

    fn int_type(&self, bits: u32) -> Type<'m> {
        // SAFETY: the module keeps its context alive, which owns the type.
        unsafe { Type::from_raw(LLVMIntTypeInContext(self.module.context().raw(), bits)) }
    }

    pub fn int(&self, bits: u32, value: u64) -> Value<'m> {
        self.int_type(bits).integer(value)
    }

    /// Calls a function without a result, which it declares if need be.
    pub fn call(&self, name: &str, args: &[Value<'m>]) {
        let callee = self.module.function(name).unwrap_or_else(|| {
            // SAFETY: the module keeps its context alive, which owns the type.
            let void =
                unsafe { Type::from_raw(LLVMVoidTypeInContext(self.module.context().raw())) };
            let callee = declare(self.module, name, function_type(void, args));
            // The work-items that reach a probe together must make it together.
            callee.add_attribute(AttributeIndex::Function, "convergent");
            callee.add_attribute(AttributeIndex::Function, "nounwind");
            callee
        });
        let mut args: Vec<_> = args.iter().map(|arg| arg.raw()).collect();
        let (ty, count, args) = (
            callee.value_type().raw(),
            args.len() as u32,
            args.as_mut_ptr(),
        );
        let call = value!(LLVMBuildCall2(
            self.builder,
            ty,
            callee.raw(),
            args,
            count,
            c"".as_ptr()
        ));
        // SAFETY: it is a call.
        unsafe { LLVMSetInstructionCallConv(call.raw(), LLVMSPIRFUNCCallConv as u32) };
    }

    pub fn return_void(&self) {
        value!(LLVMBuildRetVoid(self.builder));
    }

    /// `pointer`, or else null, in the generic address space.
    pub fn generic(&self, pointer: Option<Value<'m>>) -> Value<'m> {
        // SAFETY: the context is live.
        let ty = unsafe { LLVMPointerTypeInContext(self.module.context().raw(), space::GENERIC) };
        match pointer {
            Some(pointer) => value!(LLVMBuildPointerCast(
                self.builder,
                pointer.raw(),
                ty,
                c"".as_ptr()
            )),
            None => value!(LLVMConstNull(ty)),
        }
    }

    /// The start of an image's surface. The library has yet to be linked.
    pub fn image_pointer(&self, image: Value<'m>) -> Value<'m> {
        let name =
            format!("{:?}", image.ty()).replace(|letter: char| !letter.is_alphanumeric(), "");
        let symbol = format!("{CAST_PREFIX}{name}.probe");
        call_before(
            self.module,
            self.instruction,
            &symbol,
            self.generic(None).ty(),
            image,
        )
    }

    /// `pointer` plus a number of bytes.
    pub fn advance(&self, pointer: Value<'m>, bytes: u64) -> Value<'m> {
        let (byte, index) = (self.int_type(8).raw(), &mut self.int(32, bytes).raw());
        value!(LLVMBuildGEP2(
            self.builder,
            byte,
            pointer.raw(),
            index,
            1,
            c"".as_ptr()
        ))
    }

    /// The bits of an integer or a floating-point number, cut or extended with their sign.
    pub fn resize(&self, number: Value<'m>, bits: u32) -> Value<'m> {
        let own = self
            .int_type(number.ty().bits().expect("it is a number"))
            .raw();
        let integer = value!(LLVMBuildBitCast(
            self.builder,
            number.raw(),
            own,
            c"".as_ptr()
        ));
        let wanted = self.int_type(bits).raw();
        value!(LLVMBuildIntCast2(
            self.builder,
            integer.raw(),
            wanted,
            1,
            c"".as_ptr()
        ))
    }

    pub fn binary(&self, op: Opcode, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        value!(LLVMBuildBinOp(
            self.builder,
            op,
            a.raw(),
            b.raw(),
            c"".as_ptr()
        ))
    }

    pub fn compare(&self, predicate: IntPredicate, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        value!(LLVMBuildICmp(
            self.builder,
            predicate,
            a.raw(),
            b.raw(),
            c"".as_ptr()
        ))
    }

    /// The elements of a vector, or a scalar alone.
    pub fn elements(&self, value: Value<'m>) -> Vec<Value<'m>> {
        let element = |index| {
            value!(LLVMBuildExtractElement(
                self.builder,
                value.raw(),
                self.int(32, index).raw(),
                c"".as_ptr()
            ))
        };
        match value.ty().elements() {
            Some((_, count)) if value.ty().kind() == TypeKind::LLVMVectorTypeKind => {
                (0..count).map(element).collect()
            }
            _ => vec![value],
        }
    }
}

impl Drop for Inserter<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is this object's own.
        unsafe { LLVMDisposeBuilder(self.builder) };
    }
}
