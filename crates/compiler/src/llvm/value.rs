//! Values in general, and instructions.

use super::{
    AtomicOp, Block, FloatPredicate, IntPredicate, Opcode, Type, ValueKind, borrowed_str, list,
    take_message,
};
use llvm_sys::{core::*, prelude::*};
use std::fmt;
use std::marker::PhantomData;

/// An instruction, argument, constant, function, global variable or metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(LLVMValueRef, PhantomData<&'m ()>);

/// A place in the source. Line and column count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location<'m> {
    pub file: &'m str,
    pub line: u32,
    pub column: u32,
}

/// One of the `LLVMIsA*` functions.
pub(super) type Class = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl<'m> Value<'m> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn nullable(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self::new(raw))
    }

    /// # Safety
    /// `raw` must be a value whose module lives for `'m`.
    pub unsafe fn from_raw(raw: LLVMValueRef) -> Self {
        Self::new(raw)
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0
    }

    pub(super) fn is(self, class: Class) -> bool {
        !ffi!(class(self.0)).is_null()
    }

    /// The handle, for a function that takes only values of `class`.
    #[track_caller]
    pub(super) fn expect(self, class: Class) -> LLVMValueRef {
        assert!(self.is(class), "unexpected kind of value: {self:?}");
        self.0
    }

    pub fn kind(self) -> ValueKind {
        ffi!(LLVMGetValueKind(self.0))
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(ffi!(LLVMTypeOf(self.0)))
    }

    /// Valid until the value is renamed.
    pub fn name(self) -> &'m str {
        let mut length = 0;
        let name = ffi!(LLVMGetValueName2(self.0, &mut length));
        borrowed_str(name, length)
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::LLVMInstructionValueKind => Some(ffi!(LLVMGetInstructionOpcode(self.0))),
            ValueKind::LLVMConstantExprValueKind => Some(ffi!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    pub fn operand_count(self) -> u32 {
        if self.is(LLVMIsAUser) || self.is(LLVMIsAMDNode) {
            ffi!(LLVMGetNumOperands(self.0)) as u32
        } else {
            0
        }
    }

    pub fn operand(self, index: u32) -> Value<'m> {
        assert!(index < self.operand_count());
        Self::nullable(ffi!(LLVMGetOperand(self.0, index))).expect("the operand is set")
    }

    pub(super) fn optional_operand(self, index: u32) -> Option<Value<'m>> {
        (index < self.operand_count())
            .then(|| Self::nullable(ffi!(LLVMGetOperand(self.0, index))))
            .flatten()
    }

    /// Leaves out the null operands that metadata nodes may have.
    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count())
            .filter_map(move |index| Self::nullable(ffi!(LLVMGetOperand(self.0, index))))
    }

    pub fn set_operand(self, index: u32, value: Value<'m>) {
        assert!(self.operand(index).ty() == value.ty());
        ffi!(LLVMSetOperand(
            self.expect(LLVMIsAInstruction),
            index,
            value.0
        ));
    }

    /// A user comes once for each use.
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        list(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse)
            .map(|used| Self::new(ffi!(LLVMGetUser(used))))
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_all_uses(self, with: Value<'m>) {
        assert!(self.ty() == with.ty());
        ffi!(LLVMReplaceAllUsesWith(self.0, with.0));
    }

    /// Deletes an instruction, function or global variable. What still uses it gets poison.
    pub fn erase(self) {
        if self.is_used() {
            self.replace_all_uses(self.ty().poison());
        }
        match self.kind() {
            ValueKind::LLVMFunctionValueKind => ffi!(LLVMDeleteFunction(self.0)),
            ValueKind::LLVMGlobalVariableValueKind => ffi!(LLVMDeleteGlobal(self.0)),
            _ => ffi!(LLVMInstructionEraseFromParent(
                self.expect(LLVMIsAInstruction)
            )),
        }
    }

    /// The block that holds an instruction.
    pub fn block(self) -> Option<Block<'m>> {
        self.is(LLVMIsAInstruction)
            .then(|| Block::new(ffi!(LLVMGetInstructionParent(self.0))))
    }

    /// The function that a direct call calls; `None` for any other value.
    pub fn callee(self) -> Option<Value<'m>> {
        self.is(LLVMIsACallInst)
            .then(|| Self::new(ffi!(LLVMGetCalledValue(self.0))))
            .filter(|callee| callee.is_function())
    }

    /// Whether a call passes and expects the types that `callee` has.
    pub fn fits(self, callee: Value) -> bool {
        ffi!(LLVMGetCalledFunctionType(self.expect(LLVMIsACallInst))) == callee.value_type().raw()
    }

    /// Gives a call the calling convention of `callee`.
    pub fn adopt_convention(self, callee: Value) {
        let convention = ffi!(LLVMGetFunctionCallConv(callee.expect(LLVMIsAFunction)));
        ffi!(LLVMSetInstructionCallConv(
            self.expect(LLVMIsACallInst),
            convention
        ));
    }

    /// The arguments of a call.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        let count = ffi!(LLVMGetNumArgOperands(self.expect(LLVMIsACallInst)));
        (0..count).map(move |index| self.operand(index))
    }

    /// What a phi takes from each predecessor.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        (0..ffi!(LLVMCountIncoming(self.expect(LLVMIsAPHINode)))).map(move |index| {
            let block = Block::new(ffi!(LLVMGetIncomingBlock(self.0, index)));
            (self.operand(index), block)
        })
    }

    /// The type that an `alloca` reserves, or that a global variable or function has.
    pub fn value_type(self) -> Type<'m> {
        Type::new(if self.is(LLVMIsAAllocaInst) {
            ffi!(LLVMGetAllocatedType(self.0))
        } else {
            ffi!(LLVMGlobalGetValueType(self.expect(LLVMIsAGlobalValue)))
        })
    }

    /// The type that a `getelementptr` steps through.
    pub fn source_type(self) -> Type<'m> {
        assert_eq!(self.opcode(), Some(Opcode::LLVMGetElementPtr));
        Type::new(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// Of a global, an `alloca` or a memory access; 0 if a global states none.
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
        ffi!(LLVMGetAlignment(self.0)).into()
    }

    pub fn int_predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.expect(LLVMIsAICmpInst)))
    }

    pub fn float_predicate(self) -> FloatPredicate {
        ffi!(LLVMGetFCmpPredicate(self.expect(LLVMIsAFCmpInst)))
    }

    pub fn atomic_op(self) -> AtomicOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.expect(LLVMIsAAtomicRMWInst)))
    }

    /// Where an instruction or a function came from, if the module has line tables.
    pub fn location(self) -> Option<Location<'m>> {
        let is_instruction = self.is(LLVMIsAInstruction);
        if !is_instruction && !self.is_function() {
            return None;
        }
        let mut length = 0;
        let file = ffi!(LLVMGetDebugLocFilename(self.0, &mut length));
        let location = Location {
            file: borrowed_str(file, length as usize),
            line: ffi!(LLVMGetDebugLocLine(self.0)),
            column: if is_instruction {
                ffi!(LLVMGetDebugLocColumn(self.0))
            } else {
                1
            },
        };
        (location.line != 0).then_some(location)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(take_message(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
