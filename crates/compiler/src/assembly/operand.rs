//! The operands of instructions: results, parameters, symbols and constants.

use super::types::{Element, Type};
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// The result of an instruction.
    Temporary(u32),
    /// The parameter at this position, which may have a name.
    Param(u32, Option<&'static str>),
    Global(&'static str),
    /// The bits of every element.
    Constant(u64),
    Poison,
}

/// A typed value. It prints as `i32 %t1`, or with `{:#}` as `%t1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: Type,
    pub name: Name,
}

impl Operand {
    /// Returns the number of a temporary.
    pub fn number(self) -> Option<usize> {
        match self.name {
            Name::Temporary(number) => Some(number as usize),
            _ => None,
        }
    }

    /// Returns the bits of every element, if this is a constant.
    pub fn as_constant(self) -> Option<u64> {
        match self.name {
            Name::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Type {
    /// Returns the constant that has the low bits of `bits` in every element. For a type that is
    /// not made of numbers, such as a pointer, it is the null value.
    pub fn constant(self, bits: u64) -> Operand {
        let unused = 64_u32.saturating_sub(self.element_bits());
        Operand {
            ty: self,
            name: Name::Constant(bits & u64::MAX.checked_shr(unused).unwrap_or(0)),
        }
    }

    /// Returns the constant that has `value` in every element, which must be a `float` or a
    /// `double`.
    pub fn float_constant(self, value: f64) -> Operand {
        self.constant(match self.element {
            Element::Float => (value as f32).to_bits().into(),
            Element::Double => value.to_bits(),
            _ => panic!("`{self}` has neither `float` nor `double` elements"),
        })
    }

    pub fn poison(self) -> Operand {
        Operand {
            ty: self,
            name: Name::Poison,
        }
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !out.alternate() {
            write!(out, "{} ", self.ty)?;
        }
        match (self.name, self.ty.element) {
            (Name::Temporary(number), _) => write!(out, "%t{number}"),
            (Name::Param(position, None), _) => write!(out, "%p{position}"),
            (Name::Param(_, Some(name)), _) => write!(out, "%{name}"),
            (Name::Global(name), _) => write!(out, "@{name}"),
            (Name::Poison, _) => out.write_str("poison"),
            (Name::Constant(0), _) => out.write_str("zeroinitializer"),
            (Name::Constant(bits), _) if self.ty.is_vector() => {
                write!(out, "splat ({})", self.ty.scalar().constant(bits))
            }
            (Name::Constant(bits), Element::Half) => write!(out, "0xH{bits:04X}"),
            // LLVM spells a `float` as a `double`, and widening it here could alter a NaN.
            (Name::Constant(bits), Element::Float) => write!(out, "bitcast (i32 {bits} to float)"),
            (Name::Constant(bits), Element::Double) => write!(out, "0x{bits:016X}"),
            (Name::Constant(bits), _) => write!(out, "{bits}"),
        }
    }
}
