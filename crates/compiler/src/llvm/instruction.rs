//! Reads what is particular to each kind of instruction: its flags, predicate or callee.

use super::view::{Block, Type, Value};
use llvm_sys::core::*;
use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp,
    LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode, LLVMRealPredicate as FloatPredicate,
};

impl<'m> Value<'m> {
    /// Returns the block that holds an instruction, and `None` for any other value.
    pub fn block(self) -> Option<Block<'m>> {
        self.is(LLVMIsAInstruction)
            // SAFETY: The value is an instruction, and so is in a block of the same module.
            .then(|| unsafe { Block::from_raw(LLVMGetInstructionParent(self.raw())) })
    }

    /// Returns the instruction that follows this one in its block, and `None` for any other value.
    pub fn next_instruction(self) -> Option<Value<'m>> {
        self.block()?;
        // SAFETY: The value is an instruction, and the result is null or another of its block.
        unsafe { Self::from_nullable(LLVMGetNextInstruction(self.raw())) }
    }

    /// Differs from `opcode` in that a constant expression has none.
    fn instruction_opcode(self) -> Option<Opcode> {
        self.opcode().filter(|_| self.is(LLVMIsAInstruction))
    }

    /// Returns the function that a direct call calls, and `None` for any other value.
    pub fn callee(self) -> Option<Value<'m>> {
        self.is(LLVMIsACallInst)
            // SAFETY: The value is a call, and what it calls is one of its operands.
            .then(|| unsafe { Self::from_raw(LLVMGetCalledValue(self.raw())) })
            .filter(|callee| callee.is_function())
    }

    /// Tells whether this is a call of `llvm.memcpy` or `llvm.memmove`.
    pub fn is_memory_copy(self) -> bool {
        self.is(LLVMIsAMemCpyInst) || self.is(LLVMIsAMemMoveInst)
    }

    /// Tells whether this is a call of `llvm.memset`.
    pub fn is_memory_fill(self) -> bool {
        self.is(LLVMIsAMemSetInst)
    }

    /// Returns the arguments of a call.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        let call = self.expect(LLVMIsACallInst);
        // SAFETY: The value is a call.
        let count = unsafe { LLVMGetNumArgOperands(call) };
        (0..count).map(move |index| self.operand(index))
    }

    /// Returns the type of a function that takes exactly the arguments of a call.
    pub fn type_of_call(self) -> Type<'m> {
        Type::function(self.ty(), self.arguments().map(Value::ty))
    }

    /// Tells whether a call was written for a function of the type that `callee` has.
    pub fn matches_signature(self, callee: Value) -> bool {
        let call = self.expect(LLVMIsACallInst);
        // SAFETY: The value is a call.
        unsafe { LLVMGetCalledFunctionType(call) == callee.value_type().raw() }
    }

    /// Gives a call the calling convention of `callee`.
    pub fn adopt_convention(self, callee: Value) {
        let call = self.expect(LLVMIsACallInst);
        let function = callee.expect(LLVMIsAFunction);
        // SAFETY: The values are a call and a function, and only a number is copied.
        unsafe { LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function)) }
    }

    /// Returns the value that a phi takes from each predecessor.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        let phi = self.expect(LLVMIsAPHINode);
        (0..self.operand_count()).map(move |index| {
            // SAFETY: A phi has one block of its own function for each operand, and no edit
            // removes operands.
            let block = unsafe { Block::from_raw(LLVMGetIncomingBlock(phi, index)) };
            (self.operand(index), block)
        })
    }

    /// Returns the type that a `getelementptr` steps through.
    pub fn source_type(self) -> Type<'m> {
        assert_eq!(self.opcode(), Some(Opcode::LLVMGetElementPtr));
        // SAFETY: The function takes a `getelementptr` as an instruction or as a constant.
        unsafe { Type::from_raw(LLVMGetGEPSourceElementType(self.raw())) }
    }

    /// Takes from a `getelementptr` instruction its promises about its offset, such as `inbounds`.
    pub fn drop_offset_flags(self) {
        let step = self.expect(LLVMIsAGetElementPtrInst);
        // SAFETY: The value is a `getelementptr` instruction.
        unsafe { LLVMGEPSetNoWrapFlags(step, 0) }
    }

    pub fn int_predicate(self) -> IntPredicate {
        let comparison = self.expect(LLVMIsAICmpInst);
        // SAFETY: The value is an `icmp`.
        unsafe { LLVMGetICmpPredicate(comparison) }
    }

    pub fn float_predicate(self) -> FloatPredicate {
        let comparison = self.expect(LLVMIsAFCmpInst);
        // SAFETY: The value is an `fcmp`.
        unsafe { LLVMGetFCmpPredicate(comparison) }
    }

    pub fn atomic_op(self) -> AtomicOp {
        let update = self.expect(LLVMIsAAtomicRMWInst);
        // SAFETY: The value is an `atomicrmw`.
        unsafe { LLVMGetAtomicRMWBinOp(update) }
    }

    fn has_wrap_flags(self) -> bool {
        use Opcode::*;
        matches!(
            self.instruction_opcode(),
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl)
        )
    }

    pub fn has_no_signed_wrap(self) -> bool {
        // SAFETY: The call is reached only for an instruction that has this flag.
        self.has_wrap_flags() && unsafe { LLVMGetNSW(self.raw()) } != 0
    }

    pub fn has_no_unsigned_wrap(self) -> bool {
        // SAFETY: The call is reached only for an instruction that has this flag.
        self.has_wrap_flags() && unsafe { LLVMGetNUW(self.raw()) } != 0
    }

    /// Tells whether this is an `or disjoint`, which is also a sum.
    pub fn is_disjoint_or(self) -> bool {
        self.instruction_opcode() == Some(Opcode::LLVMOr)
            // SAFETY: The value is an `or` instruction.
            && unsafe { LLVMGetIsDisjoint(self.raw()) } != 0
    }

    /// Tells whether this is a `zext nneg`, which is also a sign extension.
    pub fn extends_non_negative(self) -> bool {
        self.instruction_opcode() == Some(Opcode::LLVMZExt)
            // SAFETY: The value is a `zext` instruction.
            && unsafe { LLVMGetNNeg(self.raw()) } != 0
    }

    /// Tells whether this is an instruction with all of the given `LLVMFastMath*` flags.
    pub fn has_fast_math(self, flags: u32) -> bool {
        self.is(LLVMIsAInstruction)
            // SAFETY: The flags are read only from an instruction that LLVM says can have them.
            && unsafe {
                LLVMCanValueUseFastMathFlags(self.raw()) != 0
                    && LLVMGetFastMathFlags(self.raw()) & flags == flags
            }
    }

    fn ordering(self) -> Option<Ordering> {
        use Opcode::*;
        let has_ordering = matches!(
            self.instruction_opcode(),
            Some(LLVMLoad | LLVMStore | LLVMFence)
        );
        // SAFETY: The function takes loads, stores and fences.
        has_ordering.then(|| unsafe { LLVMGetOrdering(self.raw()) })
    }

    /// Tells whether a load or a store is atomic.
    pub fn is_atomic(self) -> bool {
        self.ordering()
            .is_some_and(|ordering| ordering != Ordering::LLVMAtomicOrderingNotAtomic)
    }

    pub fn is_volatile_load(self) -> bool {
        // SAFETY: The call is reached only for a load.
        self.is(LLVMIsALoadInst) && unsafe { LLVMGetVolatile(self.raw()) } != 0
    }

    pub fn is_volatile_store(self) -> bool {
        // SAFETY: The call is reached only for a store.
        self.is(LLVMIsAStoreInst) && unsafe { LLVMGetVolatile(self.raw()) } != 0
    }

    /// Tells whether a fence, load or store is sequentially consistent.
    pub fn is_sequentially_consistent(self) -> bool {
        self.ordering() == Some(Ordering::LLVMAtomicOrderingSequentiallyConsistent)
    }

    /// Returns, for each element of a `shufflevector`, its index in the two operands laid end to
    /// end. `None` stands for a poison element.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<usize>> + use<'m> {
        let shuffle = self.expect(LLVMIsAShuffleVectorInst);
        // SAFETY: The value is a `shufflevector`.
        let count = unsafe { LLVMGetNumMaskElements(shuffle) };
        (0..count).map(move |index| {
            // SAFETY: The index is in range, and the iterator holds a view of the instruction.
            let source = unsafe { LLVMGetMaskValue(self.raw(), index) };
            source.try_into().ok()
        })
    }

    /// Returns the path to the field of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        assert!(self.is(LLVMIsAExtractValueInst) || self.is(LLVMIsAInsertValueInst));
        // SAFETY: Both instructions hold an array of indices, which is never empty.
        unsafe {
            let count = LLVMGetNumIndices(self.raw()) as usize;
            std::slice::from_raw_parts(LLVMGetIndices(self.raw()), count).to_vec()
        }
    }
}
