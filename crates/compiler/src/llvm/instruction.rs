//! The flags and immediate operands of instructions.

use super::{Opcode, Value};
use llvm_sys::LLVMAtomicOrdering as Ordering;
use llvm_sys::core::*;

impl Value<'_> {
    fn instruction_opcode(self) -> Option<Opcode> {
        self.block().and(self.opcode())
    }

    fn may_wrap(self) -> bool {
        use Opcode::*;
        matches!(
            self.instruction_opcode(),
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl)
        )
    }

    pub fn has_no_signed_wrap(self) -> bool {
        self.may_wrap() && ffi!(LLVMGetNSW(self.raw())) != 0
    }

    pub fn has_no_unsigned_wrap(self) -> bool {
        self.may_wrap() && ffi!(LLVMGetNUW(self.raw())) != 0
    }

    /// `or disjoint`, which is a sum.
    pub fn is_disjoint_or(self) -> bool {
        self.instruction_opcode() == Some(Opcode::LLVMOr)
            && ffi!(LLVMGetIsDisjoint(self.raw())) != 0
    }

    /// `zext nneg`, which is also a sign extension.
    pub fn extends_non_negative(self) -> bool {
        self.instruction_opcode() == Some(Opcode::LLVMZExt) && ffi!(LLVMGetNNeg(self.raw())) != 0
    }

    /// Whether it has all of these `LLVMFastMath*` flags.
    pub fn has_fast_math(self, flags: u32) -> bool {
        self.block().is_some()
            && ffi!(LLVMCanValueUseFastMathFlags(self.raw())) != 0
            && ffi!(LLVMGetFastMathFlags(self.raw())) & flags == flags
    }

    fn ordering(self) -> Option<Ordering> {
        use Opcode::*;
        let is_ordered = matches!(
            self.instruction_opcode(),
            Some(LLVMLoad | LLVMStore | LLVMFence)
        );
        is_ordered.then(|| ffi!(LLVMGetOrdering(self.raw())))
    }

    /// Of a load or a store.
    pub fn is_atomic(self) -> bool {
        self.ordering()
            .is_some_and(|ordering| ordering != Ordering::LLVMAtomicOrderingNotAtomic)
    }

    pub fn is_volatile_load(self) -> bool {
        self.instruction_opcode() == Some(Opcode::LLVMLoad)
            && ffi!(LLVMGetVolatile(self.raw())) != 0
    }

    /// Of a fence.
    pub fn is_sequentially_consistent(self) -> bool {
        self.ordering() == Some(Ordering::LLVMAtomicOrderingSequentiallyConsistent)
    }

    /// Which element of its operands each element of a `shufflevector` is, if any.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<usize>> {
        assert_eq!(self.instruction_opcode(), Some(Opcode::LLVMShuffleVector));
        let count = ffi!(LLVMGetNumMaskElements(self.raw()));
        (0..count).map(move |index| ffi!(LLVMGetMaskValue(self.raw(), index)).try_into().ok())
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        assert!(matches!(
            self.instruction_opcode(),
            Some(Opcode::LLVMExtractValue | Opcode::LLVMInsertValue)
        ));
        let (first, count) = (
            ffi!(LLVMGetIndices(self.raw())),
            ffi!(LLVMGetNumIndices(self.raw())),
        );
        // SAFETY: the instruction holds `count` indices there, and always at least one.
        unsafe { std::slice::from_raw_parts(first, count as usize) }.to_vec()
    }

    /// What a call says its pointer argument is aligned to.
    pub fn argument_alignment(self, argument: u32) -> u64 {
        assert_eq!(self.instruction_opcode(), Some(Opcode::LLVMCall));
        let kind = ffi!(LLVMGetEnumAttributeKindForName(c"align".as_ptr(), 5));
        let attribute = ffi!(LLVMGetCallSiteEnumAttribute(self.raw(), argument + 1, kind));
        if attribute.is_null() {
            1
        } else {
            ffi!(LLVMGetEnumAttributeValue(attribute))
        }
    }
}
