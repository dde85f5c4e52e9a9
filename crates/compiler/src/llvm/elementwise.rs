//! Adds the instructions that treat a number and a vector of numbers alike, and those that take
//! vectors apart.
//!
//! As in `builder.rs`, each method tests the types of its operands first.

use super::builder::{Builder, UNNAMED};
use super::view::{Block, Type, Value};
use llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode, LLVMTypeKind as TypeKind, core::*,
};

impl<'m> Type<'m> {
    /// Returns the number of elements, if this is a vector type.
    pub fn vector_length(self) -> Option<u32> {
        let is_vector = self.kind() == TypeKind::LLVMVectorTypeKind;
        let (_, length) = self.elements().filter(|_| is_vector)?;
        Some(length as u32)
    }

    /// Returns the type of a vector's elements, and any other type itself.
    pub fn scalar(self) -> Self {
        let elements = self.vector_length().and(self.elements());
        elements.map_or(self, |(element, _)| element)
    }

    /// Returns a vector of this integer type, or the type itself if there is no `length`.
    pub fn vector_of(self, length: Option<u32>) -> Self {
        assert!(self.kind() == TypeKind::LLVMIntegerTypeKind && length != Some(0));
        length.map_or(self, |length| {
            // SAFETY: Integers are valid elements, and the length is not 0.
            unsafe { Self::from_raw(LLVMVectorType(self.raw(), length)) }
        })
    }

    /// Returns the type of this shape whose elements are integers of the given width.
    pub fn with_int_elements(self, bits: u32) -> Self {
        assert!((1..=64).contains(&bits));
        // SAFETY: The width is valid, and the context keeps the type.
        let element = unsafe { Self::from_raw(LLVMIntTypeInContext(self.context(), bits)) };
        element.vector_of(self.vector_length())
    }

    /// Tells whether this is an integer type or a vector of integers.
    pub fn has_int_elements(self) -> bool {
        self.scalar().kind() == TypeKind::LLVMIntegerTypeKind
    }

    /// Returns the constant of this type whose every element is the integer `value`, truncated.
    pub fn splat(self, value: u64) -> Value<'m> {
        let element = self.scalar().integer(value);
        self.vector_length().map_or(element, |length| {
            constant_vector(&vec![element; length as usize])
        })
    }

    /// Returns the constant of this type whose bits are all 0.
    pub fn zero(self) -> Value<'m> {
        let is_plain = self.scalar().bits().is_some() || self.address_space().is_some();
        assert!(is_plain, "{self:?} is no number, vector or pointer");
        // SAFETY: Numbers, their vectors and pointers all have a null value.
        unsafe { Value::from_raw(LLVMConstNull(self.raw())) }
    }
}

fn constant_vector<'m>(elements: &[Value<'m>]) -> Value<'m> {
    let ty = elements[0].ty();
    assert!(ty.bits().is_some());
    assert!(elements.iter().all(|e| e.is_constant() && e.ty() == ty));
    let mut raw: Vec<_> = elements.iter().map(|element| element.raw()).collect();
    // SAFETY: The array holds that many constant numbers of one type, and is not empty.
    unsafe { Value::from_raw(LLVMConstVector(raw.as_mut_ptr(), raw.len() as u32)) }
}

/// Returns the number of bits in a number or in a vector of numbers.
fn total_bits(ty: Type) -> Option<u32> {
    Some(ty.scalar().bits()? * ty.vector_length().unwrap_or(1))
}

// In every method the builder is live and has a position, and `'m` proves that the operands and
// the result belong to the editor's module. The safety comments give what is needed beyond that.
impl<'m> Builder<'_, 'm> {
    /// Applies an integer operation, such as `and` or `shl`, to each pair of elements.
    pub fn each(&self, opcode: Opcode, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        use Opcode::*;
        assert!(matches!(
            opcode,
            LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor | LLVMShl | LLVMLShr
        ));
        assert!(a.ty().has_int_elements() && a.ty() == b.ty());
        // SAFETY: The opcode is a binary one, and the operands have one integer type.
        unsafe { Value::from_raw(LLVMBuildBinOp(self.raw, opcode, a.raw(), b.raw(), UNNAMED)) }
    }

    /// Is like [`Self::each`], with `constant` in every element of the second operand.
    pub fn each_const(&self, opcode: Opcode, a: Value<'m>, constant: u64) -> Value<'m> {
        self.each(opcode, a, a.ty().splat(constant))
    }

    pub fn compare_each(&self, predicate: IntPredicate, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        assert!(a.ty().has_int_elements() && a.ty() == b.ty());
        let (a, b) = (a.raw(), b.raw());
        // SAFETY: The operands have one integer type.
        unsafe { Value::from_raw(LLVMBuildICmp(self.raw, predicate, a, b, UNNAMED)) }
    }

    /// Tells for each element whether it equals `constant`.
    pub fn equals(&self, a: Value<'m>, constant: u64) -> Value<'m> {
        self.compare_each(IntPredicate::LLVMIntEQ, a, a.ty().splat(constant))
    }

    /// Tells for each element whether it is other than 0.
    pub fn is_set(&self, a: Value<'m>) -> Value<'m> {
        self.compare_each(IntPredicate::LLVMIntNE, a, a.ty().zero())
    }

    /// `condition` is one `i1`, or has one for each element.
    pub fn choose(&self, condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value<'m> {
        let length = condition.ty().vector_length();
        assert!(condition.ty().scalar().bits() == Some(1) && yes.ty() == no.ty());
        assert!(length.is_none() || length == yes.ty().vector_length());
        let (condition, yes, no) = (condition.raw(), yes.raw(), no.raw());
        // SAFETY: The choices have one type, which suits the condition.
        unsafe { Value::from_raw(LLVMBuildSelect(self.raw, condition, yes, no, UNNAMED)) }
    }

    /// Returns the larger of each pair of elements, taken as unsigned.
    pub fn larger(&self, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        match (a.is_zero(), b.is_zero()) {
            (true, _) => b,
            (_, true) => a,
            _ => self.choose(self.compare_each(IntPredicate::LLVMIntUGT, a, b), a, b),
        }
    }

    /// Reads the bits of a number or vector as another such type of the same size.
    pub fn reinterpret(&self, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
        assert!(total_bits(ty).is_some() && total_bits(ty) == total_bits(value.ty()));
        // SAFETY: Both types are numbers or vectors of them, and have the same size.
        unsafe { Value::from_raw(LLVMBuildBitCast(self.raw, value.raw(), ty.raw(), UNNAMED)) }
    }

    /// Truncates each integer element, or extends it with zeros.
    pub fn resize_each(&self, value: Value<'m>, bits: u32) -> Value<'m> {
        assert!(value.ty().has_int_elements());
        let ty = value.ty().with_int_elements(bits).raw();
        // SAFETY: The cast is between integer types of one shape.
        unsafe { Value::from_raw(LLVMBuildIntCast2(self.raw, value.raw(), ty, 0, UNNAMED)) }
    }

    /// Returns the low 32 bits of a pointer's address.
    pub fn low_address(&self, pointer: Value<'m>) -> Value<'m> {
        assert!(pointer.ty().address_space().is_some());
        let ty = pointer.ty().with_int_elements(32).raw();
        // SAFETY: The cast is from a pointer to an integer.
        unsafe { Value::from_raw(LLVMBuildPtrToInt(self.raw, pointer.raw(), ty, UNNAMED)) }
    }

    pub fn is_not_null(&self, pointer: Value<'m>) -> Value<'m> {
        assert!(pointer.ty().address_space().is_some());
        // SAFETY: The value is a pointer.
        unsafe { Value::from_raw(LLVMBuildIsNotNull(self.raw, pointer.raw(), UNNAMED)) }
    }

    /// Returns `value`, but with some fixed bits where it is poison.
    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        assert!(value.ty().is_sized());
        // SAFETY: Any value of a sized type can be frozen.
        unsafe { Value::from_raw(LLVMBuildFreeze(self.raw, value.raw(), UNNAMED)) }
    }

    pub fn extract(&self, vector: Value<'m>, index: Value<'m>) -> Value<'m> {
        assert!(vector.ty().vector_length().is_some());
        assert_eq!(index.ty().kind(), TypeKind::LLVMIntegerTypeKind);
        let (vector, index) = (vector.raw(), index.raw());
        // SAFETY: The operands are a vector and an integer.
        unsafe { Value::from_raw(LLVMBuildExtractElement(self.raw, vector, index, UNNAMED)) }
    }

    pub fn insert(&self, vector: Value<'m>, element: Value<'m>, index: Value<'m>) -> Value<'m> {
        assert!(vector.ty().vector_length().is_some() && vector.ty().scalar() == element.ty());
        assert_eq!(index.ty().kind(), TypeKind::LLVMIntegerTypeKind);
        let (vector, element, index) = (vector.raw(), element.raw(), index.raw());
        // SAFETY: The operands are a vector, a value of its elements' type, and an integer.
        unsafe {
            Value::from_raw(LLVMBuildInsertElement(
                self.raw, vector, element, index, UNNAMED,
            ))
        }
    }

    /// Picks elements from two vectors that are laid end to end.
    pub fn shuffle(&self, a: Value<'m>, b: Value<'m>, picks: &[usize]) -> Value<'m> {
        let length = a.ty().vector_length().expect("the value is a vector") as usize;
        assert!(a.ty() == b.ty() && picks.iter().all(|&pick| pick < 2 * length));
        let index = a.ty().scalar().with_int_elements(32);
        let picks: Vec<_> = picks.iter().map(|&at| index.integer(at as u64)).collect();
        let (a, b, mask) = (a.raw(), b.raw(), constant_vector(&picks).raw());
        // SAFETY: The vectors have one type, and the mask is a constant with indices in range.
        unsafe { Value::from_raw(LLVMBuildShuffleVector(self.raw, a, b, mask, UNNAMED)) }
    }

    /// Returns a vector that has the integer `element` throughout. Without a `length`, it is the
    /// element itself.
    pub fn broadcast(&self, element: Value<'m>, length: Option<u32>) -> Value<'m> {
        let Some(count) = length else {
            return element;
        };
        let empty = element.ty().vector_of(length).zero();
        let first = self.insert(empty, element, element.ty().with_int_elements(32).zero());
        self.shuffle(first, empty, &vec![0; count as usize])
    }

    /// Adds a phi with no incoming values. The builder must be among the phis of its block.
    pub fn phi(&self, ty: Type<'m>) -> Value<'m> {
        let ty = ty.expect_sized();
        // SAFETY: The type is sized.
        unsafe { Value::from_raw(LLVMBuildPhi(self.raw, ty, UNNAMED)) }
    }

    /// Gives `phi` its value for the edge from `block`.
    pub fn add_incoming(&self, phi: Value<'m>, value: Value<'m>, block: Block<'m>) {
        assert!(phi.ty() == value.ty());
        let phi = phi.expect(LLVMIsAPHINode);
        // SAFETY: There is one value of the phi's type, and one block.
        unsafe { LLVMAddIncoming(phi, &mut value.raw(), &mut block.raw(), 1) }
    }

    pub fn store_aligned(&self, value: Value<'m>, pointer: Value<'m>, align: u64) {
        assert!(value.ty().is_sized() && pointer.ty().address_space().is_some());
        // SAFETY: The value is sized, and the address is a pointer.
        let store =
            unsafe { Value::from_raw(LLVMBuildStore(self.raw, value.raw(), pointer.raw())) };
        store.set_alignment(align);
    }

    /// Sets `length` bytes at `pointer`, which is a multiple of `align`, to `byte`.
    pub fn fill(&self, pointer: Value<'m>, byte: u8, length: Value<'m>, align: u64) {
        assert!(pointer.ty().address_space().is_some() && align.is_power_of_two());
        assert_eq!(length.ty().kind(), TypeKind::LLVMIntegerTypeKind);
        let byte = length.ty().with_int_elements(8).integer(byte.into()).raw();
        // SAFETY: The operands are a pointer, an `i8` and an integer, and the alignment is valid.
        unsafe { LLVMBuildMemSet(self.raw, pointer.raw(), byte, length.raw(), align as u32) };
    }
}

impl Value<'_> {
    /// Sets the alignment of an `alloca`, a load or a store.
    pub fn set_alignment(self, align: u64) {
        let is_valid =
            self.is(LLVMIsAAllocaInst) || self.is(LLVMIsALoadInst) || self.is(LLVMIsAStoreInst);
        assert!(is_valid && align.is_power_of_two());
        // SAFETY: The function takes these classes, and the alignment is valid.
        unsafe { LLVMSetAlignment(self.raw(), align as u32) }
    }
}
