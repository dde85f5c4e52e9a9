//! Generates `shuffle` and `shuffle2`. With a constant mask, LLVM folds them into a permutation.

use super::function::Generator;
use crate::assembly::{BinaryOp, Predicate};
use crate::builtin::signature::{Signature, Type};

/// The function takes `sources` vectors, which is one or two, and then the mask.
pub fn generator(sources: usize, overload: &Signature) -> Option<Generator> {
    let [Type::Number(_, inputs), .., Type::Number(_, outputs)] = overload.params[..] else {
        return None;
    };
    if overload.params.len() != sources + 1 {
        return None;
    }
    Some(Box::new(move |w| {
        let elements = (0..outputs).map(|position| {
            let choice = w.extract_at(w.param(sources), position);
            let index = w.binary_const(BinaryOp::And, choice, (inputs - 1).into());
            let first = w.extract(w.param(0), index);
            if sources == 1 {
                return first;
            }
            let second = w.extract(w.param(1), index);
            let source = w.binary_const(BinaryOp::And, choice, inputs.into());
            let is_first = w.compare_const(Predicate::Eq, source, 0);
            w.select(is_first, first, second)
        });
        let elements: Vec<_> = elements.collect();
        let vector = w.build_vector(&elements);
        w.ret(vector);
    }))
}
