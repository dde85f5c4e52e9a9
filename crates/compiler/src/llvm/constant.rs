//! Reads constants and global variables.

use super::ffi::borrow_bytes;
use super::view::{Type, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMLinkage as Linkage, LLVMTypeKind as TypeKind};
use std::ffi::c_char;

unsafe extern "C" {
    /// Works like `LLVMGetAsString`, for elements of any type. See `bridge.cpp`.
    fn softgen_raw_data(constant: LLVMValueRef, length: *mut usize) -> *const c_char;
}

impl<'m> Value<'m> {
    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    /// Tells whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    /// Tells whether this is a zero, a null pointer or an aggregate of these.
    pub fn is_zero(self) -> bool {
        // SAFETY: The function takes any live value.
        unsafe { LLVMIsNull(self.raw()) != 0 }
    }

    fn is_integer_up_to_64_bits(self) -> bool {
        self.is(LLVMIsAConstantInt) && self.ty().bits().is_some_and(|bits| bits <= 64)
    }

    /// Returns an integer constant, extended with zeros.
    pub fn as_u64(self) -> Option<u64> {
        self.is_integer_up_to_64_bits()
            // SAFETY: The value is an integer constant that fits the result.
            .then(|| unsafe { LLVMConstIntGetZExtValue(self.raw()) })
    }

    /// Returns an integer constant, extended with its sign.
    pub fn as_i64(self) -> Option<i64> {
        self.is_integer_up_to_64_bits()
            // SAFETY: The value is an integer constant that fits the result.
            .then(|| unsafe { LLVMConstIntGetSExtValue(self.raw()) })
    }

    /// Returns the 64-bit words of an integer constant of any width, lowest first.
    pub fn as_words(self) -> Option<Vec<u64>> {
        if !self.is(LLVMIsAConstantInt) {
            return None;
        }
        // The C API offers a wide constant only as decimal text.
        let text = format!("{self:?}");
        let digits = text.rsplit(' ').next()?;
        let mut words = vec![0; self.ty().bits()?.div_ceil(64) as usize];
        for digit in digits.trim_start_matches('-').chars() {
            let mut carry = u128::from(digit.to_digit(10)?);
            for word in &mut words {
                carry += u128::from(*word) * 10;
                *word = carry as u64;
                carry >>= 64;
            }
        }
        if digits.starts_with('-') {
            let mut carry = true;
            for word in &mut words {
                (*word, carry) = (!*word).overflowing_add(carry.into());
            }
        }
        Some(words)
    }

    /// Returns the exact bits of an integer or floating-point constant.
    pub fn as_bits(self) -> Option<u64> {
        if !self.is(LLVMIsAConstantFP) {
            return self.as_u64();
        }
        let bits = self.ty().bits()?;
        // SAFETY: The value is a constant, and the integer type has its width and its context.
        let integer = unsafe {
            let ty = LLVMIntTypeInContext(self.context(), bits);
            Self::from_raw(LLVMConstBitCast(self.raw(), ty))
        };
        integer.as_u64()
    }

    /// Returns an element or field of a constant vector, array or structure.
    pub fn element(self, index: u32) -> Option<Value<'m>> {
        let is_aggregate = self.ty().elements().is_some() || self.ty().fields().len() != 0;
        if !is_aggregate || !self.is_constant() {
            return None;
        }
        // SAFETY: The value is a constant aggregate, and an index out of range gives null.
        unsafe { Self::from_nullable(LLVMGetAggregateElement(self.raw(), index)) }
    }

    /// Returns the bytes of a constant array or vector of numbers, in the host's order. LLVM keeps
    /// one of nothing but zeros in another form, for which this returns `None`.
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        let mut length = 0;
        // SAFETY: The call is reached only for plain data, which the context keeps.
        self.is(LLVMIsAConstantDataSequential).then(|| unsafe {
            let bytes = softgen_raw_data(self.raw(), &mut length);
            borrow_bytes(bytes, length)
        })
    }

    pub fn is_global_variable(self) -> bool {
        self.is(LLVMIsAGlobalVariable)
    }

    /// Returns the first contents of a global variable, unless it is only declared.
    pub fn initializer(self) -> Option<Value<'m>> {
        let variable = self.expect(LLVMIsAGlobalVariable);
        // SAFETY: The value is a global variable, and the result is null or its operand.
        unsafe { Self::from_nullable(LLVMGetInitializer(variable)) }
    }

    /// Tells whether a function or global variable lacks a definition in its module.
    pub fn is_declaration(self) -> bool {
        let global = self.expect(LLVMIsAGlobalValue);
        // SAFETY: The value is a global.
        unsafe { LLVMIsDeclaration(global) != 0 }
    }

    /// Tells whether LLVM itself gives a meaning to a function or global variable, as it does to
    /// `llvm.memcpy` and `llvm.used`.
    pub fn is_llvm_intrinsic(self) -> bool {
        self.name().starts_with("llvm.")
    }

    pub fn linkage(self) -> Linkage {
        let global = self.expect(LLVMIsAGlobalValue);
        // SAFETY: The value is a global.
        unsafe { LLVMGetLinkage(global) }
    }

    pub fn set_linkage(self, linkage: Linkage) {
        let global = self.expect(LLVMIsAGlobalValue);
        // SAFETY: The value is a global, and only some of its flags change.
        unsafe { LLVMSetLinkage(global, linkage) }
    }
}

impl<'m> Type<'m> {
    /// Returns a constant of this integer type.
    pub fn integer(self, value: u64) -> Value<'m> {
        assert_eq!(self.kind(), TypeKind::LLVMIntegerTypeKind);
        // SAFETY: The type is an integer type, and the context keeps the constant.
        unsafe { Value::from_raw(LLVMConstInt(self.raw(), value, 0)) }
    }

    /// Returns the constant whose every byte is `byte`, if this is a number or a vector of numbers.
    pub fn filled_with(self, byte: u8) -> Option<Value<'m>> {
        let vector = self
            .elements()
            .filter(|_| self.kind() == TypeKind::LLVMVectorTypeKind);
        if let Some((element, count)) = vector {
            let mut elements = vec![element.filled_with(byte)?.raw(); count as usize];
            // SAFETY: The array holds `count` constants of one type, and the context keeps the result.
            return Some(unsafe {
                Value::from_raw(LLVMConstVector(elements.as_mut_ptr(), count as u32))
            });
        }
        let bits = self.bits().filter(|&bits| bits <= 64)?;
        let value = u64::from_ne_bytes([byte; 8]) >> (64 - bits);
        // SAFETY: The integer has as many bits as this type, and the context keeps both constants.
        Some(unsafe {
            let integer = LLVMConstInt(LLVMIntTypeInContext(self.context(), bits), value, 0);
            Value::from_raw(LLVMConstBitCast(integer, self.raw()))
        })
    }

    /// Returns the null pointer of this pointer type.
    pub fn null(self) -> Value<'m> {
        assert_eq!(self.kind(), TypeKind::LLVMPointerTypeKind);
        // SAFETY: The type is a pointer type, and the context keeps the constant.
        unsafe { Value::from_raw(LLVMConstPointerNull(self.raw())) }
    }

    pub fn poison(self) -> Value<'m> {
        // SAFETY: LLVM makes poison of any type, and the context keeps it.
        unsafe { Value::from_raw(LLVMGetPoison(self.raw())) }
    }
}
