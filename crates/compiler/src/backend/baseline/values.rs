//! How values are represented.
//!
//! | Type | Representation |
//! | --- | --- |
//! | An integer or a pointer | 64 bits in a general register, with zeros above its own bits |
//! | A floating-point number | The first lane of a SIMD register |
//! | A vector | As in memory, in pieces of one SIMD register each. Lanes beyond its last hold anything |
//! | A vector of conditions | Like a vector of `i32`, whose lanes are 0 or -1 |

use super::code::{Memory, PIECE};
use crate::assembly::{Element, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// A pointer has the type `i64` here.
    pub ty: Type,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Every lane has these bits.
    Constant(u64),
    /// The value is this address on the stack.
    Address(Memory),
    /// The value is in registers or in memory. Several values may share one storage.
    Stored(Storage),
}

/// Numbers the storages of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Storage(pub usize);

impl Value {
    /// Returns the value that has the low bits of `bits` in every lane.
    pub fn constant(ty: Type, bits: u64) -> Self {
        let mut bits = bits & u64::MAX >> (64 - ty.element_bits());
        if is_mask(ty) {
            bits *= u64::from(u32::MAX);
        }
        let place = Place::Constant(bits);
        Self { ty, place }
    }

    /// Returns the value that has `number` in every lane, which must be a `float` or a `double`.
    pub fn from_float(ty: Type, number: f64) -> Self {
        Self::constant(ty, ty.float_constant(number).as_constant().unwrap_or(0))
    }

    pub fn as_constant(self) -> Option<u64> {
        match self.place {
            Place::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn storage(self) -> Option<Storage> {
        match self.place {
            Place::Stored(storage) => Some(storage),
            _ => None,
        }
    }

    /// Returns a constant of this value's type.
    pub fn like(self, bits: u64) -> Self {
        Self::constant(self.ty, bits)
    }

    /// Returns the constant of this value's type in which only the highest bit is set.
    pub fn sign_bit(self) -> Self {
        self.like(1 << (self.ty.element_bits() - 1))
    }

    /// Reads the same representation as lanes of another type, which must have the same size.
    pub fn with_element(self, element: Type) -> Self {
        let ty = self.ty.with_element(element);
        Self { ty, ..self }
    }
}

pub fn without_pointers(ty: Type) -> Type {
    match ty.is_pointer() {
        true => ty.with_element(Type::I64),
        false => ty,
    }
}

pub fn is_float(ty: Type) -> bool {
    matches!(ty.element, Element::Half | Element::Float | Element::Double)
}

pub fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.element_bits() == 1
}

/// Tells whether a value of this type belongs in SIMD registers.
pub fn is_simd(ty: Type) -> bool {
    ty.is_vector() || is_float(ty)
}

pub fn lane_size(ty: Type) -> u32 {
    match is_mask(ty) {
        true => 4,
        false => ty.element_bits().div_ceil(8),
    }
}

/// Returns the integer that is as wide as a lane of `ty` is in its representation.
pub fn lane_integer(ty: Type) -> Type {
    Type::int(8 * lane_size(ty))
}

/// Returns the bytes that the lanes take in SIMD registers.
pub fn size(ty: Type) -> u32 {
    lane_size(ty) * ty.count()
}

pub fn pieces(ty: Type) -> u32 {
    size(ty).div_ceil(PIECE)
}

/// Returns the bytes that a value takes on the stack. Whole registers can be moved to and from those.
pub fn slot_size(ty: Type) -> u32 {
    match is_simd(ty) {
        true => size(ty).next_power_of_two().max(PIECE),
        false => 8,
    }
}
