//! Adds instructions to a module that is being edited.
//!
//! LLVM's own builder trusts its operands, so each method here tests their types first. An
//! operation on constants gives a constant and adds nothing. Whole functions are easier to write as
//! text, for which there is `crate::assembly`.

use super::editor::Editor;
use super::view::{Type, Value};
use llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode, LLVMTypeKind as TypeKind, core::*,
    prelude::*,
};
use std::ffi::c_char;

pub(super) const UNNAMED: *const c_char = c"".as_ptr();

/// An operation on two integers of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Mul,
    /// A logical shift to the right.
    LShr,
}

/// Adds instructions, one after the other, at one point of a function.
pub struct Builder<'e, 'm> {
    pub(super) raw: LLVMBuilderRef,
    editor: &'e Editor<'m>,
}

impl<'m> Editor<'m> {
    /// Returns a builder that adds instructions before `instruction`, with its source location.
    pub fn before(&self, instruction: Value<'m>) -> Builder<'_, 'm> {
        instruction.expect(LLVMIsAInstruction);
        let builder = Builder::new(self);
        // SAFETY: The builder is live, and the value is an instruction of this module.
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.raw()) };
        builder
    }

    /// Replaces `call` by a call of `callee` with the same arguments.
    pub fn redirect_call(&self, call: Value<'m>, callee: Value<'m>) {
        let arguments: Vec<_> = call.arguments().collect();
        self.replace_uses(call, self.before(call).call(callee, &arguments));
        self.erase(call);
    }
}

fn is_integer(value: Value) -> bool {
    value.ty().kind() == TypeKind::LLVMIntegerTypeKind
}

fn is_pointer(value: Value) -> bool {
    value.ty().address_space().is_some()
}

// In every method the builder is live and has a position, and `'m` proves that the operands and
// the result belong to the editor's module. The safety comments give what is needed beyond that.
impl<'e, 'm> Builder<'e, 'm> {
    fn new(editor: &'e Editor<'m>) -> Self {
        Self {
            // SAFETY: The module keeps its context alive for longer than the builder.
            raw: unsafe { LLVMCreateBuilderInContext(editor.module().context().raw()) },
            editor,
        }
    }

    pub fn binary(&self, op: BinaryOp, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        assert!(is_integer(a) && a.ty() == b.ty());
        let opcode = match op {
            BinaryOp::Add => Opcode::LLVMAdd,
            BinaryOp::Mul => Opcode::LLVMMul,
            BinaryOp::LShr => Opcode::LLVMLShr,
        };
        // SAFETY: The opcode is a binary one, and the operands are integers of one type.
        unsafe { Value::from_raw(LLVMBuildBinOp(self.raw, opcode, a.raw(), b.raw(), UNNAMED)) }
    }

    pub fn compare(&self, predicate: IntPredicate, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        assert!(is_integer(a) && a.ty() == b.ty());
        // SAFETY: The operands are integers of one type.
        unsafe {
            Value::from_raw(LLVMBuildICmp(
                self.raw,
                predicate,
                a.raw(),
                b.raw(),
                UNNAMED,
            ))
        }
    }

    /// Returns the bits of an integer or floating-point number as an integer of the given width,
    /// truncated or extended with their sign.
    pub fn to_int(&self, number: Value<'m>, bits: u32) -> Value<'m> {
        let own_bits = number.ty().bits().expect("the value is a number");
        let same_width = self.editor.int_type(own_bits).raw();
        let wanted = self.editor.int_type(bits).raw();
        // SAFETY: The first cast is between scalars of one width, and the second between integers.
        unsafe {
            let integer = LLVMBuildBitCast(self.raw, number.raw(), same_width, UNNAMED);
            Value::from_raw(LLVMBuildIntCast2(self.raw, integer, wanted, 1, UNNAMED))
        }
    }

    pub fn to_address_space(&self, pointer: Value<'m>, address_space: u32) -> Value<'m> {
        assert!(is_pointer(pointer));
        let ty = self.editor.pointer_type(address_space).raw();
        // SAFETY: The cast is between two pointer types.
        unsafe { Value::from_raw(LLVMBuildPointerCast(self.raw, pointer.raw(), ty, UNNAMED)) }
    }

    /// Returns the address of `pointer` as an integer of 64 bits.
    pub fn address(&self, pointer: Value<'m>) -> Value<'m> {
        assert!(is_pointer(pointer));
        let ty = self.editor.int_type(64).raw();
        // SAFETY: The cast is from a pointer to an integer.
        unsafe { Value::from_raw(LLVMBuildPtrToInt(self.raw, pointer.raw(), ty, UNNAMED)) }
    }

    /// Returns `pointer` plus a number of bytes.
    pub fn offset(&self, pointer: Value<'m>, bytes: u32) -> Value<'m> {
        assert!(is_pointer(pointer));
        let byte = self.editor.int_type(8).raw();
        let mut index = self.editor.int(32, bytes.into()).raw();
        // SAFETY: The base is a pointer, and there is one integer index over a sized type.
        unsafe {
            Value::from_raw(LLVMBuildGEP2(
                self.raw,
                byte,
                pointer.raw(),
                &mut index,
                1,
                UNNAMED,
            ))
        }
    }

    /// Returns the elements of a vector. Any other value is its own single element.
    pub fn elements(&self, value: Value<'m>) -> Vec<Value<'m>> {
        let count = match value.ty().elements() {
            Some((_, count)) if value.ty().kind() == TypeKind::LLVMVectorTypeKind => count,
            _ => return vec![value],
        };
        let element = |index| {
            let index = self.editor.int(32, index).raw();
            // SAFETY: The value is a vector, and the index is an integer.
            unsafe {
                Value::from_raw(LLVMBuildExtractElement(
                    self.raw,
                    value.raw(),
                    index,
                    UNNAMED,
                ))
            }
        };
        (0..count).map(element).collect()
    }

    /// Reserves a private variable, and returns its address.
    pub fn alloca(&self, ty: Type<'m>) -> Value<'m> {
        let ty = ty.expect_sized();
        // SAFETY: The type is sized.
        unsafe { Value::from_raw(LLVMBuildAlloca(self.raw, ty, UNNAMED)) }
    }

    pub fn load(&self, ty: Type<'m>, pointer: Value<'m>) -> Value<'m> {
        assert!(is_pointer(pointer));
        let ty = ty.expect_sized();
        // SAFETY: The type is sized, and the address is a pointer.
        unsafe { Value::from_raw(LLVMBuildLoad2(self.raw, ty, pointer.raw(), UNNAMED)) }
    }

    pub fn store(&self, value: Value<'m>, pointer: Value<'m>) {
        assert!(value.ty().is_sized() && is_pointer(pointer));
        // SAFETY: The value is sized, and the address is a pointer.
        unsafe { LLVMBuildStore(self.raw, value.raw(), pointer.raw()) };
    }

    /// Calls a function that is not variadic, with that function's calling convention.
    pub fn call(&self, callee: Value<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let ty = callee.value_type();
        let result = ty.result().expect("the callee is a function");
        let passed = Type::function(result, arguments.iter().map(|argument| argument.ty()));
        assert!(ty == passed, "'{}' is not a {passed:?}", callee.name());
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.raw()).collect();
        let count = arguments.len() as u32;
        // SAFETY: The array holds `count` arguments, of the types that the function takes.
        let call = unsafe {
            let first = arguments.as_mut_ptr();
            Value::from_raw(LLVMBuildCall2(
                self.raw,
                ty.raw(),
                callee.raw(),
                first,
                count,
                UNNAMED,
            ))
        };
        call.adopt_convention(callee);
        call
    }

    /// Calls the function `name`, and declares it first if the module lacks it.
    pub fn call_named(&self, name: &str, result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let callee = self.editor.module().function(name).unwrap_or_else(|| {
            let ty = Type::function(result, arguments.iter().map(|argument| argument.ty()));
            self.editor.declare(name, ty)
        });
        self.call(callee, arguments)
    }

    /// Adds a copy of `instruction`, with the same operands.
    pub fn copy(&self, instruction: Value<'m>) -> Value<'m> {
        let instruction = instruction.expect(LLVMIsAInstruction);
        // SAFETY: The value is an instruction. The copy has no name to lose, and is in a block
        // before it gets a view.
        unsafe {
            let copy = LLVMInstructionClone(instruction);
            LLVMInsertIntoBuilder(self.raw, copy);
            Value::from_raw(copy)
        }
    }
}

impl Drop for Builder<'_, '_> {
    fn drop(&mut self) {
        // SAFETY: This object owns the builder.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
