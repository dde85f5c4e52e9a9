//! Finds what all the calls of a function agree on about its inputs.

use crate::backend::ir::{Function, Inst, MASK_INPUT, Op, Passing, Ty, Value};
use crate::backend::unit::Vectorised;

/// What is known about the mask of a function, or about one part of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Every call gives these bits, so they are not passed.
    Constant(u64),
    Passed(Ty, Passing),
}

impl Input {
    /// Describes the operand at `position` of one call.
    fn of_argument(caller: &Vectorised, position: u32, argument: Value) -> Self {
        let f = &caller.f;
        let passing = if !caller.shapes.is_uniform(argument) {
            let guess = caller.guesses.of(&caller.shapes, argument);
            guess
                .and_then(|stride| stride.try_into().ok())
                .map_or(Passing::Varying, Passing::Guessed)
        } else if position == MASK_INPUT {
            // A mask is never empty, so a uniform one is full.
            return Self::Constant(1);
        } else if f.is_literal(argument) {
            // Emission would make an undefined value 0 as well.
            return Self::Constant(f.as_const(argument).unwrap_or(0));
        } else {
            Passing::Uniform
        };
        Self::Passed(f[argument].ty, passing)
    }

    /// What holds for the calls that gave `self` and for one that gives `other`, of type `ty`.
    fn join(self, other: Self, ty: Ty) -> Self {
        let is_scalar =
            |input| matches!(input, Self::Constant(_) | Self::Passed(_, Passing::Uniform));
        match (is_scalar(self), is_scalar(other)) {
            _ if self == other => self,
            (true, true) => Self::Passed(ty, Passing::Uniform),
            (false, true) => self,
            (true, false) => other,
            (false, false) => Self::Passed(ty, Passing::Varying),
        }
    }
}

/// Adds the calls that `caller` makes to what is known about each function's inputs.
pub fn note_calls(caller: &Vectorised, known: &mut [Option<Vec<Input>>]) {
    let f = &caller.f;
    for value in caller.cfg.insts(f) {
        let Op::Call(call) = f[value].op else {
            continue;
        };
        let earlier = &known[call.callee as usize];
        let join = |(position, &argument): (u32, &Value)| {
            let given = Input::of_argument(caller, position, argument);
            earlier.as_ref().map_or(given, |earlier| {
                earlier[position as usize].join(given, f[argument].ty)
            })
        };
        known[call.callee as usize] = Some((0..).zip(&f[value].args).map(join).collect());
    }
}

/// Writes what is `known` into the inputs of a function that has just been imported, and returns
/// them. If nothing is known, they all stay varying.
pub fn specialise(f: &mut Function, known: Option<Vec<Input>>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for value in f.values() {
        let Inst {
            op: Op::Input(index, passing),
            ty,
            ..
        } = f[value]
        else {
            continue;
        };
        let input = known
            .as_ref()
            .map_or(Input::Passed(ty, passing), |known| known[index as usize]);
        f[value] = match input {
            Input::Constant(bits) => Inst::new(Op::Copy, ty, &[f.constant(ty, bits)]),
            Input::Passed(_, passing) => Inst::new(Op::Input(index, passing), ty, &[]),
        };
        inputs.push(input);
    }
    inputs
}
