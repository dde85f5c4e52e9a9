//! Reads what every value has: its kind, type, name, operands and users.

use super::ffi::{borrow_str, walk};
use super::view::{Type, Value};
use llvm_sys::{LLVMOpcode as Opcode, LLVMValueKind as ValueKind, core::*, prelude::*};

/// One of the `LLVMIsA*` functions, which test for a class of values.
pub(super) type Class = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl<'m> Value<'m> {
    pub(super) fn is(self, class: Class) -> bool {
        // SAFETY: The `LLVMIsA*` functions take any live value.
        !unsafe { class(self.raw()) }.is_null()
    }

    /// Returns the handle for a function that takes only values of `class`, and panics on others.
    #[track_caller]
    pub(super) fn expect(self, class: Class) -> LLVMValueRef {
        assert!(self.is(class), "unexpected kind of value: {self:?}");
        self.raw()
    }

    pub(super) fn context(self) -> LLVMContextRef {
        self.ty().context()
    }

    pub fn kind(self) -> ValueKind {
        // SAFETY: Every live value has a kind.
        unsafe { LLVMGetValueKind(self.raw()) }
    }

    pub fn ty(self) -> Type<'m> {
        // SAFETY: Every live value has a type, which lasts as long as the context.
        unsafe { Type::from_raw(LLVMTypeOf(self.raw())) }
    }

    /// Returns the name, or "" if the value has none.
    pub fn name(self) -> &'m str {
        let mut length = 0;
        // SAFETY: A name is freed only by renaming or erasing, and both need `&mut Module`.
        unsafe {
            let name = LLVMGetValueName2(self.raw(), &mut length);
            borrow_str(name, length)
        }
    }

    /// Returns the opcode of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::LLVMInstructionValueKind => {
                // SAFETY: The value is an instruction.
                Some(unsafe { LLVMGetInstructionOpcode(self.raw()) })
            }
            // SAFETY: The value is a constant expression.
            ValueKind::LLVMConstantExprValueKind => Some(unsafe { LLVMGetConstOpcode(self.raw()) }),
            _ => None,
        }
    }

    pub fn operand_count(self) -> u32 {
        if !self.is(LLVMIsAUser) && !self.is(LLVMIsAMDNode) {
            return 0;
        }
        // SAFETY: Users and metadata nodes are the two classes that have operands.
        unsafe { LLVMGetNumOperands(self.raw()) as u32 }
    }

    /// Returns an operand, and panics if there is none at `index`.
    #[track_caller]
    pub fn operand(self, index: u32) -> Value<'m> {
        self.optional_operand(index)
            .expect("the value has this operand")
    }

    /// Returns an operand, unless `index` is out of range or names a null item of a metadata node.
    pub fn optional_operand(self, index: u32) -> Option<Value<'m>> {
        if index >= self.operand_count() {
            return None;
        }
        // SAFETY: The index is in range, and an operand belongs to the same module or its context.
        unsafe { Self::from_nullable(LLVMGetOperand(self.raw(), index)) }
    }

    /// Returns the operands, without the null items that a metadata node may have.
    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).filter_map(move |index| self.optional_operand(index))
    }

    /// Returns the users of an instruction, parameter, block, function or global variable, once for
    /// each use. Any other value panics, since modules share it and its users may lie in any of
    /// them.
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        let classes: [Class; 4] = [
            LLVMIsAInstruction,
            LLVMIsAArgument,
            LLVMIsABasicBlock,
            LLVMIsAGlobalValue,
        ];
        assert!(classes.into_iter().any(|class| self.is(class)));
        // SAFETY: The list is copied before anything can change it, and each user of such a value
        // is in the same module or is a constant that refers to it.
        let users: Vec<_> = unsafe {
            walk(LLVMGetFirstUse(self.raw()), LLVMGetNextUse)
                .map(|one_use| Self::from_raw(LLVMGetUser(one_use)))
                .collect()
        };
        users.into_iter()
    }

    pub fn is_used(self) -> bool {
        // SAFETY: Every live value has a list of uses.
        !unsafe { LLVMGetFirstUse(self.raw()) }.is_null()
    }

    /// Returns the type that an `alloca` reserves, or that a global variable or function has.
    pub fn value_type(self) -> Type<'m> {
        if self.is(LLVMIsAAllocaInst) {
            // SAFETY: The value is an `alloca`, and types last as long as the context.
            return unsafe { Type::from_raw(LLVMGetAllocatedType(self.raw())) };
        }
        let global = self.expect(LLVMIsAGlobalValue);
        // SAFETY: The value is a global, and types last as long as the context.
        unsafe { Type::from_raw(LLVMGlobalGetValueType(global)) }
    }

    /// Returns the alignment of a global, an `alloca` or a memory access, in bytes. It is 0 for a
    /// global that states none.
    pub fn alignment(self) -> u64 {
        let classes: [Class; 6] = [
            LLVMIsAGlobalObject,
            LLVMIsAAllocaInst,
            LLVMIsALoadInst,
            LLVMIsAStoreInst,
            LLVMIsAAtomicRMWInst,
            LLVMIsAAtomicCmpXchgInst,
        ];
        assert!(classes.into_iter().any(|class| self.is(class)));
        // SAFETY: These are the classes that the function takes.
        unsafe { LLVMGetAlignment(self.raw()) }.into()
    }
}
