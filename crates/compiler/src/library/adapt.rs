//! Serves a call with another overload: one for scalars, another address space, or an image with
//! another access qualifier.

use super::handle::coerce;
use super::index::{self, Symbol};
use super::signature::{Scalar, Signature, Type};
use super::text::{Function, Operand, types_of};
use crate::llvm::Value;

/// The library defines `__element_NAME` where an element of the vector form of `NAME` differs from
/// the scalar form, as for the relational functions, whose truth is then -1.
const ELEMENT_PREFIX: &str = "__element_";

/// Everything is inlined, so a copy of a large function for each element costs build time. Above
/// both of these limits the elements go through a loop.
const MAX_UNROLLED_INSTRUCTIONS: usize = 60;
const MAX_UNROLLED_ELEMENTS: u32 = 4;

pub struct Adapter {
    pub callee: &'static Symbol,
    roles: Vec<Role>,
    /// How often the callee is called.
    elements: u32,
}

/// What the callee is given for a parameter.
#[derive(Clone, Copy)]
enum Role {
    Whole,
    /// One element of a vector.
    Element(Scalar),
    /// A pointer through which it returns one element of a vector.
    Output(Scalar),
}

impl Adapter {
    /// Finds an overload of `name` for the parameters of `call`, as a whole if possible.
    pub fn find(name: &str, call: &Signature) -> Option<Self> {
        let candidates = |name| index::overloads(name).filter_map(|symbol| Self::new(symbol, call));
        let plain = candidates(name).min_by_key(|adapter| adapter.elements);
        if plain.as_ref().is_some_and(|adapter| adapter.elements == 1) {
            return plain;
        }
        let name = format!("{ELEMENT_PREFIX}{name}");
        candidates(&name)
            .find(|adapter| adapter.elements > 1)
            .or(plain)
    }

    fn new(callee: &'static Symbol, call: &Signature) -> Option<Self> {
        let params = Signature::demangle(callee.name)?.params;
        if params.len() != call.params.len() {
            return None;
        }
        let (mut roles, mut elements) = (Vec::new(), 1);
        for (given, taken) in call.params.iter().zip(&params) {
            let (role, count) = Role::find(given, taken)?;
            if count != 1 && elements != 1 && count != elements {
                return None;
            }
            roles.push(role);
            elements = elements.max(count);
        }
        Some(Self {
            callee,
            roles,
            elements,
        })
    }

    pub fn generate(&self, f: &mut Function, callee: Value) {
        let (result, params) = types_of(callee);
        let call = |f: &mut Function, args: &[Operand]| {
            let args = args.iter().zip(&params).map(|(arg, ty)| coerce(f, arg, ty));
            let args: Vec<_> = args.collect();
            f.call(&result, self.callee.name, &args)
        };
        let value = if self.elements == 1 {
            call(f, &f.params.clone())
        } else if self.elements > MAX_UNROLLED_ELEMENTS && is_large(callee) {
            self.rolled(f, &result, call)
        } else {
            self.unrolled(f, call)
        };
        let value = coerce(f, &value, &f.result.clone());
        f.ret(&value);
    }

    fn unrolled(
        &self,
        f: &mut Function,
        call: impl Fn(&mut Function, &[Operand]) -> Operand,
    ) -> Operand {
        let buffers = self.buffers(f, |role| matches!(role, Role::Output(_)));
        let results: Vec<_> = (0..self.elements)
            .map(|index| {
                let index = Operand::new("i32", index);
                let args = self
                    .roles
                    .iter()
                    .zip(&buffers)
                    .map(|(role, buffer)| match role {
                        Role::Whole => buffer.clone(),
                        Role::Element(_) => f.extract(buffer, &index),
                        Role::Output(scalar) => f.element(scalar, buffer, &index),
                    });
                let args: Vec<_> = args.collect();
                call(f, &args)
            })
            .collect();
        self.store_outputs(f, &buffers);
        f.vector(&f.result.clone(), &results)
    }

    fn rolled(
        &self,
        f: &mut Function,
        result: &str,
        call: impl Fn(&mut Function, &[Operand]) -> Operand,
    ) -> Operand {
        let buffers = self.buffers(f, |role| !matches!(role, Role::Whole));
        let results = f.alloca(format!("[{} x {result}]", self.elements), 8);
        let indices: Vec<_> = (0..self.elements)
            .map(|index| Operand::new("i32", index))
            .collect();
        for (param, (role, buffer)) in self.roles.iter().zip(&buffers).enumerate() {
            if let Role::Element(scalar) = role {
                for index in &indices {
                    let value = f.extract(&f.param(param), index);
                    let pointer = f.element(scalar, buffer, index);
                    f.store(&value, &pointer, scalar.bytes());
                }
            }
        }
        let range = [0, self.elements, 1].map(|bound| Operand::new("i32", bound));
        f.repeat(range, |f, index| {
            let args = self
                .roles
                .iter()
                .zip(&buffers)
                .map(|(role, buffer)| match role {
                    Role::Whole => buffer.clone(),
                    Role::Output(scalar) => f.element(scalar, buffer, index),
                    Role::Element(scalar) => {
                        let pointer = f.element(scalar, buffer, index);
                        f.load(scalar, &pointer, scalar.bytes())
                    }
                });
            let args: Vec<_> = args.collect();
            let value = call(f, &args);
            let pointer = f.element(result, &results, index);
            f.statement(format!("store {value}, {pointer}"));
        });
        self.store_outputs(f, &buffers);
        self.load_vector(f, result, &results)
    }

    /// The parameters, with a private array in place of each whose role is `buffered`.
    fn buffers(&self, f: &mut Function, buffered: impl Fn(Role) -> bool) -> Vec<Operand> {
        let buffer = |(param, &role)| match role {
            Role::Element(scalar) | Role::Output(scalar) if buffered(role) => {
                f.alloca(format!("[{} x {scalar}]", self.elements), scalar.bytes())
            }
            _ => f.param(param),
        };
        self.roles.iter().enumerate().map(buffer).collect()
    }

    /// Private arrays are read by element, since that is how they are interleaved among lanes.
    fn load_vector(&self, f: &mut Function, element: &str, array: &Operand) -> Operand {
        let elements = (0..self.elements).map(|index| {
            let pointer = f.element(element, array, &Operand::new("i32", index));
            f.value(element, format!("load {element}, {pointer}"))
        });
        let elements: Vec<_> = elements.collect();
        f.vector(&format!("<{} x {element}>", self.elements), &elements)
    }

    fn store_outputs(&self, f: &mut Function, buffers: &[Operand]) {
        for (param, (role, buffer)) in self.roles.iter().zip(buffers).enumerate() {
            if let Role::Output(scalar) = role {
                let vector = self.load_vector(f, &scalar.to_string(), buffer);
                f.store(&vector, &f.param(param), scalar.bytes());
            }
        }
    }
}

impl Role {
    /// How an argument of type `given` reaches a parameter of type `taken`, and in how many parts.
    fn find(given: &Type, taken: &Type) -> Option<(Self, u32)> {
        match (given, taken) {
            _ if given == taken => Some((Self::Whole, 1)),
            (&Type::Number(given, count), &Type::Number(taken, 1)) if given == taken => {
                Some((Self::Element(given), count))
            }
            (Type::Pointer(given, _), Type::Pointer(taken, _)) => match Self::find(given, taken)? {
                (Self::Element(scalar), count) => Some((Self::Output(scalar), count)),
                (Self::Whole, _) => Some((Self::Whole, 1)),
                (Self::Output(_), _) => None,
            },
            _ => None,
        }
    }
}

fn is_large(function: Value) -> bool {
    let (mut pending, mut size) = (vec![function], 0);
    while let Some(function) = pending.pop() {
        for instruction in function.instructions() {
            pending.extend(instruction.callee());
            size += 1;
            if size > MAX_UNROLLED_INSTRUCTIONS {
                return true;
            }
        }
    }
    false
}
