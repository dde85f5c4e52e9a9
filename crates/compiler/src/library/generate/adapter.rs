//! Implements one overload of a built-in by calling another that the compiled library defines: one
//! for scalars, for another address space, or for an image with another access qualifier.

use super::cast::coerce;
use super::function::{scalar_type, signature_of};
use crate::assembly::{self, Operand, Writer};
use crate::builtin::signature::{Scalar, Signature, Type};
use crate::library::index::{self, Symbol};
use crate::llvm::Value;

/// The library defines `__element_NAME` where an element of the vector form of `NAME` differs from
/// the scalar form. The relational functions are an example: in a vector, true is -1.
pub const ELEMENT_PREFIX: &str = "__element_";

/// Everything is inlined, so a copy of a large function for each element costs build time. Above
/// both of these limits, a loop goes through the elements.
const MAX_UNROLLED_INSTRUCTIONS: usize = 60;
const MAX_UNROLLED_ELEMENTS: u32 = 4;

pub struct Adapter {
    pub callee: &'static Symbol,
    /// How each parameter is passed on.
    passing: Vec<Passing>,
    /// The number of calls that the adapter makes, one for each element.
    elements: u32,
}

/// How a parameter of the adapter reaches the callee.
#[derive(Clone, Copy)]
enum Passing {
    /// Every call gets the whole value.
    Whole,
    /// The parameter is a vector, and each call gets one element.
    Element(Scalar),
    /// The parameter points to a vector, and each call returns one element through a pointer.
    Output(Scalar),
}

impl Adapter {
    /// Finds an overload of `name` that can serve the parameters of `overload`. It prefers one that
    /// needs only a single call.
    pub fn find(name: &str, overload: &Signature) -> Option<Self> {
        let candidates = |name| index::overloads(name).filter_map(|to| Self::new(to, overload));
        let plain = candidates(name).min_by_key(|adapter| adapter.elements);
        if plain.as_ref().is_some_and(|adapter| adapter.elements == 1) {
            return plain;
        }
        let name = format!("{ELEMENT_PREFIX}{name}");
        candidates(&name)
            .find(|adapter| adapter.elements > 1)
            .or(plain)
    }

    fn new(callee: &'static Symbol, overload: &Signature) -> Option<Self> {
        let params = Signature::demangle(callee.name)?.params;
        if params.len() != overload.params.len() {
            return None;
        }
        let mut adapter = Self {
            callee,
            passing: Vec::new(),
            elements: 1,
        };
        for (given, taken) in overload.params.iter().zip(&params) {
            let (passing, calls) = Passing::find(given, taken)?;
            if calls != 1 && adapter.elements != 1 && calls != adapter.elements {
                return None;
            }
            adapter.passing.push(passing);
            adapter.elements = adapter.elements.max(calls);
        }
        Some(adapter)
    }

    /// Writes the adapter's body. `callee` must have its own body already, since its size counts.
    pub fn generate(&self, w: &mut Writer, callee: Value) {
        let signature = signature_of(callee);
        let value = if self.elements == 1 {
            call(w, &signature, w.params())
        } else if self.elements > MAX_UNROLLED_ELEMENTS && is_large(callee) {
            self.rolled(w, &signature)
        } else {
            self.unrolled(w, &signature)
        };
        let value = coerce(w, value, w.signature().result);
        w.ret(value);
    }

    /// Writes a call for each element.
    fn unrolled(&self, w: &mut Writer, callee: &assembly::Signature) -> Operand {
        let sources = self.sources(w, |passing| matches!(passing, Passing::Output(_)));
        let mut results = Vec::new();
        for index in self.indices() {
            let args = sources.iter().map(|&(passing, source)| match passing {
                Passing::Whole => source,
                Passing::Element(_) => w.extract(source, index),
                Passing::Output(scalar) => element_address(w, scalar, source, index),
            });
            let args = args.collect();
            results.push(call(w, callee, args));
        }
        self.store_outputs(w, &sources);
        w.build_vector(&results)
    }

    /// Writes one call in a loop, which takes its arguments from private arrays.
    fn rolled(&self, w: &mut Writer, callee: &assembly::Signature) -> Operand {
        let sources = self.sources(w, |passing| !matches!(passing, Passing::Whole));
        let result = callee.result;
        let results = w.aligned_variable(result.array(self.elements.into()), 8);
        for (param, &(passing, array)) in sources.iter().enumerate() {
            if let Passing::Element(scalar) = passing {
                for index in self.indices() {
                    let value = w.extract(w.param(param), index);
                    let address = element_address(w, scalar, array, index);
                    w.store_aligned(value, address, scalar.bytes());
                }
            }
        }
        w.rolled_loop(int(0), int(self.elements), int(1), |w, index| {
            let args = sources.iter().map(|&(passing, source)| match passing {
                Passing::Whole => source,
                Passing::Output(scalar) => element_address(w, scalar, source, index),
                Passing::Element(scalar) => {
                    let address = element_address(w, scalar, source, index);
                    w.load_aligned(scalar_type(scalar), address, scalar.bytes())
                }
            });
            let args = args.collect();
            let value = call(w, callee, args);
            let address = w.inbounds_element_address(result, results, index);
            w.store_aligned(value, address, result.bytes());
        });
        self.store_outputs(w, &sources);
        self.load_vector(w, result, results)
    }

    fn indices(&self) -> impl Iterator<Item = Operand> {
        (0..self.elements).map(int)
    }

    /// Returns what each argument of the callee is taken from: a new private array if `needs_array`
    /// says so, and otherwise the adapter's own parameter.
    fn sources(&self, w: &mut Writer, needs_array: fn(Passing) -> bool) -> Vec<(Passing, Operand)> {
        let source = |(param, &passing)| match passing {
            Passing::Element(scalar) | Passing::Output(scalar) if needs_array(passing) => {
                let array = scalar_type(scalar).array(self.elements.into());
                (passing, w.aligned_variable(array, scalar.bytes()))
            }
            _ => (passing, w.param(param)),
        };
        self.passing.iter().enumerate().map(source).collect()
    }

    /// Reads a private array one element at a time, since that is how the back end interleaves it
    /// among lanes.
    fn load_vector(&self, w: &mut Writer, element: assembly::Type, array: Operand) -> Operand {
        let elements = self.indices().map(|index| {
            let address = w.inbounds_element_address(element, array, index);
            w.load_aligned(element, address, element.bytes())
        });
        let elements: Vec<_> = elements.collect();
        w.build_vector(&elements)
    }

    /// Copies what the calls have returned through pointers to where the adapter's caller wants it.
    fn store_outputs(&self, w: &mut Writer, sources: &[(Passing, Operand)]) {
        for (param, &(passing, array)) in sources.iter().enumerate() {
            if let Passing::Output(scalar) = passing {
                let vector = self.load_vector(w, scalar_type(scalar), array);
                w.store_aligned(vector, w.param(param), scalar.bytes());
            }
        }
    }
}

impl Passing {
    /// Returns how an argument of type `given` reaches a parameter of type `taken`, and the number
    /// of calls that this needs.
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

fn int(value: u32) -> Operand {
    assembly::Type::I32.constant(value.into())
}

fn element_address(w: &mut Writer, scalar: Scalar, array: Operand, index: Operand) -> Operand {
    w.inbounds_element_address(scalar_type(scalar), array, index)
}

/// Calls `callee`, after converting pointers and opaque values to the types that it takes.
fn call(w: &mut Writer, callee: &assembly::Signature, mut args: Vec<Operand>) -> Operand {
    for (arg, param) in args.iter_mut().zip(&callee.params) {
        *arg = coerce(w, *arg, param.ty);
    }
    w.call(callee, &args)
}

/// Whether `function`, with all its calls inlined, has more than [`MAX_UNROLLED_INSTRUCTIONS`].
fn is_large(function: Value) -> bool {
    let mut pending = vec![function];
    let mut size = 0;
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
