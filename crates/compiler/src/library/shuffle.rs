//! Generates `shuffle` and `shuffle2`. With a constant mask they fold into a permutation.

use super::Generator;
use super::signature::{Signature, Type};
use super::text::Operand;

pub fn generator(call: &Signature) -> Option<Generator> {
    let (inputs, outputs) = match (call.name, &call.params[..]) {
        ("shuffle", &[Type::Number(_, inputs), Type::Number(_, outputs)])
        | ("shuffle2", &[Type::Number(_, inputs), _, Type::Number(_, outputs)]) => {
            (inputs, outputs)
        }
        _ => return None,
    };
    let sources = call.params.len() - 1;
    Some(Box::new(move |f| {
        let elements = (0..outputs).map(|position| {
            let choice = f.extract(&f.param(sources), &Operand::new("i32", position));
            let index = f.binary("and", &choice, &choice.splat(inputs - 1));
            let first = f.extract(&f.param(0), &index);
            if sources == 1 {
                return first;
            }
            let second = f.extract(&f.param(1), &index);
            let source = f.binary("and", &choice, &choice.splat(inputs));
            let is_first = f.compare("icmp eq", &source, &source.splat(0));
            f.select(&is_first, &first, &second)
        });
        let elements: Vec<_> = elements.collect();
        let vector = f.vector(&f.result.clone(), &elements);
        f.ret(&vector);
    }))
}
