//! A value with its type, and how LLVM spells it.

use super::types::{Handle, Shape, Type};
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

/// It prints as an operand with its type in front.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    /// The name of a parameter, or of an instruction's result.
    Computed(Rc<str>),
    /// The bits of a number, with zeros above them.
    Bits(u64),
    /// The zero of a type that is no number.
    Zero,
    Undefined,
    /// The constant members of a vector, an array or a struct.
    Members(Rc<[Value]>),
    /// A constant that depends on the address of a variable, as an expression.
    Expression(Rc<str>),
}

impl Value {
    pub fn new(ty: &Type, form: Form) -> Self {
        let ty = ty.clone();
        Self { ty, form }
    }

    /// Returns the number with these bits, or a vector that has it in each element.
    pub fn number(ty: &Type, bits: u64) -> Self {
        let form = match ty.shape() {
            Shape::Vector(element, count) => {
                Form::Members(vec![Self::number(element, bits); *count as usize].into())
            }
            _ => Form::Bits(bits & u64::MAX >> (64 - ty.bits().unwrap_or(64))),
        };
        Self::new(ty, form)
    }

    pub fn int(number: u32) -> Self {
        Self::number(&Type::int(32), number.into())
    }

    pub fn zero(ty: &Type) -> Self {
        match ty.shape() {
            Shape::Int(_) | Shape::Float(_) => Self::number(ty, 0),
            // LLVM has no null image.
            Shape::Handle(Handle::Image(..)) => Self::undefined(ty),
            _ => Self::new(ty, Form::Zero),
        }
    }

    pub fn undefined(ty: &Type) -> Self {
        Self::new(ty, Form::Undefined)
    }

    /// Returns the bits of a constant number.
    pub fn bits(&self) -> Option<u64> {
        match self.form {
            Form::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        !matches!(self.form, Form::Computed(_))
    }

    /// Returns a member of a constant, if it has one at `position`.
    pub fn member(&self, position: u64) -> Option<Self> {
        let ty = self.ty.member(position).ok()?;
        match &self.form {
            Form::Members(members) => members.get(position as usize).cloned(),
            Form::Zero => Some(Self::zero(ty)),
            Form::Undefined => Some(Self::undefined(ty)),
            _ => None,
        }
    }

    /// Prints the value without its type.
    pub fn bare(&self) -> impl Display {
        Bare(self)
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.bare())
    }
}

struct Bare<'v>(&'v Value);

impl Display for Bare<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Value { ty, form } = self.0;
        match (form, ty.shape()) {
            (Form::Computed(text) | Form::Expression(text), _) => out.write_str(text),
            // This spelling keeps every bit of a NaN.
            (Form::Bits(bits), Shape::Float(width)) => {
                write!(out, "bitcast (i{width} {bits} to {ty})")
            }
            (Form::Bits(bits), _) => write!(out, "{bits}"),
            (Form::Zero, _) => out.write_str("zeroinitializer"),
            (Form::Undefined, _) => out.write_str("undef"),
            (Form::Members(members), shape) => {
                let members = list(members.iter());
                match shape {
                    Shape::Vector(..) => write!(out, "<{members}>"),
                    Shape::Array(..) => write!(out, "[{members}]"),
                    _ if ty.is_packed() => write!(out, "<{{{members}}}>"),
                    _ => write!(out, "{{{members}}}"),
                }
            }
        }
    }
}

/// Joins `items` with commas.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
