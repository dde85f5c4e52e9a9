//! Calls the built-in functions of OpenCL C.
//!
//! SPIR-V's integers have no sign, so the instruction decides which overload is meant. Symbols are
//! mangled without abbreviations for repeated types, which the library reads just as well.

use super::binary::Operands;
use super::fault::{Fault, Result, require};
use super::translator::Translator;
use super::types::{Handle, Shape, Type};
use super::value::Value;
use super::{enqueue, groups};
use crate::builtin::signature::{Class, Scalar, mangle};
use crate::builtin::{Builtin, Declaration};
use crate::{library, space};
use softgen_abi::program::ImageAccess;
use spirv::{GroupOperation, MemorySemantics};

/// A row of the table for an instruction that is a call of a built-in.
#[derive(Clone, Copy)]
pub struct Call {
    /// The built-in's name, in which these words are replaced:
    ///
    /// - `{group}`: `work_group` or `sub_group`, by the scope in the first operand.
    /// - `{n}`: the width of the result, if that is a vector.
    /// - `{block}`: the suffix, such as `_us4`, for the result or else for the last operand.
    /// - `{count}`: the way to count a ballot that the second operand asks for.
    /// - `{access}`: `ro` or `wo`, by the pipe in the first operand.
    pub name: &'static str,
    pub passing: &'static [Passing],
    pub returns: Returns,
}

/// How one argument is made. The number is the position of an operand after the result's id.
#[derive(Clone, Copy)]
pub enum Passing {
    /// The operand as it is. Its integers, or those that it points to, are signed.
    S(usize),
    /// The operand as it is, with unsigned integers.
    U(usize),
    /// An integer or a truth value, converted to `int`.
    Integer(usize),
    Uint(usize),
    Size(usize),
    /// A value that work-items exchange, converted to a type that the built-ins take.
    Data(usize),
    /// A pointer, converted to a generic pointer to the type with this mangled name.
    Generic(usize, &'static str),
    /// The name of the kernel that stands for the function which is enqueued.
    Block(usize),
    /// The `memory_scope` for a scope.
    Scope(usize),
    /// The `memory_order` for memory semantics.
    Order(usize),
    /// The `cl_mem_fence_flags` for memory semantics.
    Fences(usize),
    /// The number 1, with the type of the result.
    One,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    /// The instruction has no result.
    Nothing,
    /// The built-in returns the type that the instruction does.
    Same,
    /// It returns an `int` or a `uint`, for an integer of any width or a truth value.
    Int,
    /// It returns the type of its first argument, which is [`Passing::Data`].
    Shared,
}

/// A value with the mangled name of its type in OpenCL C.
pub struct Argument {
    pub value: Value,
    mangled: String,
}

impl Argument {
    pub fn new(value: Value, mangled: impl Into<String>) -> Self {
        let mangled = mangled.into();
        Self { value, mangled }
    }

    /// Passes a pointer as one to `pointee`, whatever its own type says.
    pub fn pointer(value: Value, pointee: &str) -> Result<Self> {
        let mangled = match (value.ty.shape(), value.ty.space()) {
            (Shape::Pointer { .. }, Some(space::PRIVATE)) => format!("P{pointee}"),
            (Shape::Pointer { .. }, Some(space)) => format!("PU3AS{space}{pointee}"),
            _ => return Err(Fault::invalid(format!("{} is no pointer", value.ty))),
        };
        Ok(Self::new(value, mangled))
    }
}

/// Returns the scalar of OpenCL C for a number or a vector of numbers. `class` is that of integers.
pub fn scalar_of(ty: &Type, class: Class) -> Result<Scalar> {
    let class = match class {
        _ if ty.is_float() => Class::Float,
        Class::Float => return Err(Fault::invalid(format!("{ty} is no floating-point type"))),
        class => class,
    };
    let scalar = ty.bits().ok().map(|bits| Scalar::new(class, bits));
    let scalar = scalar.filter(|scalar| scalar.name().is_some());
    scalar.ok_or_else(|| Fault::unsupported(format!("this operation on {ty}")))
}

pub fn mangled(ty: &Type, class: Class) -> Result<String> {
    match ty.as_handle() {
        Some(handle) => Ok(handle.mangled()),
        None => Ok(scalar_of(ty, class)?.mangle(ty.width())),
    }
}

/// Returns the width that the name of a vector type ends with, and nothing for a scalar.
pub fn width_suffix(ty: &Type) -> String {
    match ty.width() {
        1 => String::new(),
        width => width.to_string(),
    }
}

impl Translator<'_> {
    /// Passes `value` as it is. `class` is that of its integers, or of those that it points to.
    pub fn argument(&self, value: Value, class: Class) -> Result<Argument> {
        if value.ty.space().is_some() {
            let pointee = mangled(&self.pointee(&value.ty)?, class)?;
            return Argument::pointer(value, &pointee);
        }
        let mangled = mangled(&value.ty, class)?;
        Ok(Argument::new(value, mangled))
    }

    /// Passes an integer or a truth value as an integer of `bits` bits.
    pub fn integer_argument(&mut self, value: &Value, bits: u32, class: Class) -> Result<Argument> {
        let value = self.resize(value, bits, class == Class::Signed)?;
        self.argument(value, class)
    }

    /// Calls the overload of the built-in `name` that takes `arguments`.
    pub fn builtin(&mut self, name: &str, result: &Type, arguments: &[Argument]) -> Result<Value> {
        let declaration = Builtin::named(name).map(|builtin| builtin.properties().declaration);
        let params: String = arguments.iter().map(|it| it.mangled.as_str()).collect();
        let symbol = match params.as_str() {
            _ if declaration == Some(Declaration::Unmangled) => name.into(),
            "" => mangle(name, "v"),
            params => mangle(name, params),
        };
        let values: Vec<Value> = arguments.iter().map(|it| it.value.clone()).collect();
        if !self.declarations.contains_key(&symbol) && !library::provides(&symbol) {
            let types = super::value::list(values.iter().map(|value| &value.ty));
            return Err(Fault::unsupported(format!("the function {name}({types})")));
        }
        self.call(&symbol, result, &values)
    }

    /// Converts an integer that a built-in has returned to `ty`, which may be a truth value.
    pub fn integer_result(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        match ty.is_bool() {
            true => self.binary_with("icmp ne", value, 0),
            false => self.resize(value, ty.bits()?, false),
        }
    }

    /// Maps a number through `pairs`. It need not be a constant: without optimisation, a C++
    /// function passes its own parameters on as scopes and semantics.
    fn look_up(&mut self, key: &Value, pairs: &[(u32, u32)], otherwise: u32) -> Result<Value> {
        let mut result = Value::int(otherwise);
        for &(from, to) in pairs {
            let is_this = self.binary_with("icmp eq", key, from.into())?;
            result = self.select(&is_this, &Value::int(to), &result)?;
        }
        Ok(result)
    }
}

impl Passing {
    /// Makes the argument for an instruction whose result has the type `ty`.
    pub fn apply(self, t: &mut Translator, ty: &Type, operands: Operands) -> Result<Argument> {
        use Passing::*;
        let value = match self {
            One => Value::number(&Type::int(ty.bits()?), 1),
            Block(at) => enqueue::block_name(t, operands.word(at)?)?,
            S(at) | U(at) | Integer(at) | Uint(at) | Size(at) | Data(at) | Generic(at, _) => {
                t.operand(operands, at)?
            }
            Scope(at) | Order(at) | Fences(at) => {
                let value = t.operand(operands, at)?;
                require!(!value.ty.is_vector(), "a scope or semantics is a vector");
                t.resize(&value, 32, false)?
            }
        };
        match self {
            S(_) => t.argument(value, Class::Signed),
            U(_) | One => t.argument(value, Class::Unsigned),
            Integer(_) => t.integer_argument(&value, 32, Class::Signed),
            Uint(_) => t.integer_argument(&value, 32, Class::Unsigned),
            Size(_) => t.integer_argument(&value, t.index.pointer_bits, Class::Unsigned),
            Data(_) => groups::shareable(t, &value, Class::Unsigned),
            Block(_) => Argument::pointer(value, "v"),
            Generic(_, pointee) => {
                let generic = t.pointer_type(space::GENERIC);
                Argument::pointer(t.reinterpret(&value, &generic)?, pointee)
            }
            Scope(_) => {
                use spirv::Scope::*;
                let scopes = [(Invocation, 0), (Workgroup, 1), (Device, 2), (Subgroup, 4)];
                let scope = t.look_up(&value, &scopes.map(|(from, to)| (from as u32, to)), 3)?;
                Ok(Argument::new(scope, "12memory_scope"))
            }
            Order(_) => {
                let orders = [
                    (MemorySemantics::RELAXED, 0),
                    (MemorySemantics::ACQUIRE, 2),
                    (MemorySemantics::RELEASE, 3),
                    (MemorySemantics::ACQUIRE_RELEASE, 4),
                ];
                let bits = t.binary_with("and", &value, 0x1e)?;
                let order = t.look_up(&bits, &orders.map(|(from, to)| (from.bits(), to)), 5)?;
                Ok(Argument::new(order, "12memory_order"))
            }
            Fences(_) => {
                // Bits 8, 9 and 11 name local, global and image memory, and become bits 0 to 2.
                let low = t.binary_with("lshr", &value, 8)?;
                let low = t.binary_with("and", &low, 3)?;
                let image = t.binary_with("lshr", &value, 9)?;
                let image = t.binary_with("and", &image, 4)?;
                Ok(Argument::new(t.binary("or", &low, &image)?, "j"))
            }
        }
    }
}

impl Call {
    pub fn translate(self, t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
        let name = self.full_name(t, ty, operands)?;
        let arguments = self.passing.iter().map(|it| it.apply(t, ty, operands));
        let arguments: Vec<Argument> = arguments.collect::<Result<_>>()?;
        match self.returns {
            Returns::Nothing | Returns::Same => t.builtin(&name, ty, &arguments),
            Returns::Int => {
                let result = t.builtin(&name, &Type::int(32), &arguments)?;
                t.integer_result(&result, ty)
            }
            Returns::Shared => {
                let result = t.builtin(&name, &arguments[0].value.ty, &arguments)?;
                groups::restore(t, &result, ty)
            }
        }
    }

    fn full_name(self, t: &mut Translator, ty: &Type, operands: Operands) -> Result<String> {
        let mut name = String::new();
        for (position, part) in self.name.split(['{', '}']).enumerate() {
            match part {
                _ if position % 2 == 0 => name += part,
                "group" => name += groups::group_name(t, operands)?,
                "n" => name += &width_suffix(ty),
                "block" => {
                    let block = match ty.is_void() {
                        true => t.operand(operands, self.passing.len() - 1)?.ty,
                        false => ty.clone(),
                    };
                    name += match block.bits()? {
                        8 => "_uc",
                        16 => "_us",
                        32 => "_ui",
                        _ => "_ul",
                    };
                    name += &width_suffix(&block);
                }
                "count" => {
                    name += match operands.case(1, GroupOperation::from_u32)? {
                        GroupOperation::InclusiveScan => "inclusive_scan",
                        GroupOperation::ExclusiveScan => "exclusive_scan",
                        _ => "bit_count",
                    }
                }
                "access" => {
                    name += match t.operand(operands, 0)?.ty.as_handle() {
                        Some(Handle::Pipe(ImageAccess::Write)) => "wo",
                        _ => "ro",
                    }
                }
                _ => unreachable!("a row of the table has the unknown word {part}"),
            }
        }
        Ok(name)
    }
}
