//! LLVM's types and operands, as its assembly spells them.

use crate::backend::ir::{I64, Ty};
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Number(Ty),
    Half,
    Pointer,
}

/// A scalar, or a vector if it has lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub element: Element,
    pub lanes: Option<u32>,
}

pub const POINTER: Type = Type {
    element: Element::Pointer,
    lanes: None,
};

impl From<Ty> for Type {
    fn from(ty: Ty) -> Self {
        Self {
            element: Element::Number(ty),
            lanes: None,
        }
    }
}

impl Type {
    pub fn vector(ty: Ty, lanes: u32) -> Self {
        Self::from(ty).with_lanes(Some(lanes))
    }

    pub fn with_lanes(self, lanes: Option<u32>) -> Self {
        Self { lanes, ..self }
    }

    /// As many lanes of another type.
    pub fn of(self, ty: Ty) -> Self {
        Self::from(ty).with_lanes(self.lanes)
    }

    pub fn scalar(self) -> Ty {
        match self.element {
            Element::Number(ty) => ty,
            Element::Half => Ty::Int(16),
            Element::Pointer => I64,
        }
    }

    pub fn count(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    pub fn bytes(self) -> u32 {
        (self.scalar().bits() * self.count()).div_ceil(8)
    }

    /// These bits in every lane.
    pub fn constant(self, bits: u64) -> Reg {
        Reg {
            ty: self,
            name: Name::Constant(self.scalar().wrap(bits)),
        }
    }

    pub fn poison(self) -> Reg {
        Reg {
            ty: self,
            name: Name::Poison,
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match (self.lanes, self.element) {
            (Some(lanes), _) => write!(out, "<{lanes} x {}>", self.with_lanes(None)),
            (_, Element::Number(Ty::F32)) => out.write_str("float"),
            (_, Element::Number(Ty::F64)) => out.write_str("double"),
            (_, Element::Number(ty)) => ty.fmt(out),
            (_, Element::Half) => out.write_str("half"),
            (_, Element::Pointer) => out.write_str("ptr"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Name {
    Temporary(u32),
    Parameter(&'static str),
    Constant(u64),
    Poison,
}

/// An operand. It prints with its type, or with `{:#}` without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub ty: Type,
    name: Name,
}

pub fn int(ty: Ty, bits: u64) -> Reg {
    Type::from(ty).constant(bits)
}

impl Reg {
    pub fn temporary(ty: Type, number: u32) -> Self {
        Self {
            ty,
            name: Name::Temporary(number),
        }
    }

    pub const fn parameter(ty: Type, name: &'static str) -> Self {
        Self {
            ty,
            name: Name::Parameter(name),
        }
    }

    pub fn as_constant(self) -> Option<u64> {
        match self.name {
            Name::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Display for Reg {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !out.alternate() {
            write!(out, "{} ", self.ty)?;
        }
        match (self.name, self.ty.scalar()) {
            (Name::Temporary(number), _) => write!(out, "%t{number}"),
            (Name::Parameter(name), _) => write!(out, "%{name}"),
            (Name::Poison, _) => out.write_str("poison"),
            (Name::Constant(0), _) => out.write_str("zeroinitializer"),
            (Name::Constant(bits), _) if self.ty.lanes.is_some() => {
                write!(out, "splat ({})", self.ty.with_lanes(None).constant(bits))
            }
            (Name::Constant(bits), Ty::F32) => write!(out, "bitcast (i32 {bits} to float)"),
            (Name::Constant(bits), Ty::F64) => write!(out, "0x{bits:016X}"),
            (Name::Constant(bits), _) => write!(out, "{bits}"),
        }
    }
}
