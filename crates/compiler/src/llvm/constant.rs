//! Constants and global variables.

use super::{Linkage, Type, TypeKind, Value, ValueKind, borrowed, take_message};
use llvm_sys::core::*;

impl<'m> Value<'m> {
    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    /// `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    /// A zero, a null pointer or an aggregate of these.
    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.raw())) != 0
    }

    fn is_small_integer(self) -> bool {
        self.is(LLVMIsAConstantInt) && self.ty().bits().is_some_and(|bits| bits <= 64)
    }

    /// An integer constant, extended with zeros.
    pub fn as_u64(self) -> Option<u64> {
        self.is_small_integer()
            .then(|| ffi!(LLVMConstIntGetZExtValue(self.raw())))
    }

    /// An integer constant, extended with its sign.
    pub fn as_i64(self) -> Option<i64> {
        self.is_small_integer()
            .then(|| ffi!(LLVMConstIntGetSExtValue(self.raw())))
    }

    /// The 64-bit words of an integer constant of any width, lowest first.
    pub fn as_words(self) -> Option<Vec<u64>> {
        if self.kind() != ValueKind::LLVMConstantIntValueKind {
            return None;
        }
        // The C API offers wide constants only as text.
        let text = take_message(ffi!(LLVMPrintValueToString(self.raw())));
        let digits = text.rsplit(' ').next()?;
        let mut words = vec![0; self.ty().bits()?.div_ceil(64) as usize];
        for digit in digits.trim_start_matches('-').chars() {
            let mut carry = u128::from(digit.to_digit(10)?);
            for word in &mut words {
                carry += u128::from(*word) * 10;
                (*word, carry) = (carry as u64, carry >> 64);
            }
        }
        if digits.starts_with('-') {
            let mut carry = true;
            words
                .iter_mut()
                .for_each(|word| (*word, carry) = (!*word).overflowing_add(carry.into()));
        }
        Some(words)
    }

    /// The exact bits of an integer or floating-point constant.
    pub fn as_bits(self) -> Option<u64> {
        if !self.is(LLVMIsAConstantFP) {
            return self.as_u64();
        }
        let context = ffi!(LLVMGetTypeContext(self.ty().raw()));
        let bits = self.ty().bits()?;
        let integer = ffi!(LLVMIntTypeInContext(context, bits));
        Self::new(ffi!(LLVMConstBitCast(self.raw(), integer))).as_u64()
    }

    /// An element or field of a constant vector, array or structure.
    pub fn element(self, index: u32) -> Option<Value<'m>> {
        let aggregate = self.ty().elements().is_some() || self.ty().fields().len() != 0;
        if !aggregate || !self.is_constant() {
            return None;
        }
        Self::nullable(ffi!(LLVMGetAggregateElement(self.raw(), index)))
    }

    /// The bytes of a constant array of `i8` that is not all zeros, with any final NUL.
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        if !self.is(LLVMIsAConstantDataArray) || ffi!(LLVMIsConstantString(self.raw())) == 0 {
            return None;
        }
        let mut length = 0;
        let bytes = ffi!(LLVMGetAsString(self.raw(), &mut length));
        Some(borrowed(bytes, length))
    }

    pub fn is_global_variable(self) -> bool {
        self.is(LLVMIsAGlobalVariable)
    }

    /// Of a global variable.
    pub fn initializer(self) -> Option<Value<'m>> {
        Self::nullable(ffi!(LLVMGetInitializer(self.expect(LLVMIsAGlobalVariable))))
    }

    /// Whether a function or global variable is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.expect(LLVMIsAGlobalValue))) != 0
    }

    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.expect(LLVMIsAGlobalValue)))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.expect(LLVMIsAGlobalValue), linkage));
    }
}

impl<'m> Type<'m> {
    /// A constant of this integer type.
    pub fn integer(self, value: u64) -> Value<'m> {
        assert_eq!(self.kind(), TypeKind::LLVMIntegerTypeKind);
        Value::new(ffi!(LLVMConstInt(self.raw(), value, 0)))
    }

    pub fn poison(self) -> Value<'m> {
        Value::new(ffi!(LLVMGetPoison(self.raw())))
    }
}
