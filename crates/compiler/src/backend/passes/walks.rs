//! Splits a pointer that walks through a loop into where it started and how far it has come.
//!
//! Needs: closed loops; shapes.
//!
//! ```text
//! p = start; loop { use p; p += step }   =>   d = 0; loop { use start + d; d += step }
//! ```
//!
//! With 64-bit pointers `start` is often a widened index, which counts as varying. As a loop
//! parameter it would hide that from `addresses`; as an operand it can be seen through.

use crate::backend::analysis::shapes::{Shape, Shapes};
use crate::backend::ir::*;

pub fn split_walking_pointers(f: &mut Function, cfg: &Cfg, shapes: &Shapes) {
    for each in cfg.loops() {
        let &[(before, entry), _] = cfg.preds(each.header) else {
            continue;
        };
        let (back, _) = each.edges(f);
        for index in 0..f[each.header].params.len() {
            let pointer = f[each.header].params[index];
            if f[pointer].ty != I64 || shapes[pointer] != Shape::Varying {
                continue;
            }
            let next = f[each.latch].exit.edges()[back].args[index];
            let Some(steps) = steps_from(f, shapes, pointer, next) else {
                continue;
            };

            let distance = f.add_value(Inst::new(Op::Param, I64, &[]));
            let further = steps.into_iter().fold(distance, |sum, step| {
                f.at(each.latch).bin(Bin::Add, sum, step)
            });
            let zero = f.constant(I64, 0);
            let start = std::mem::replace(&mut f[before].exit.edges_mut()[entry].args[index], zero);
            f[each.latch].exit.edges_mut()[back].args[index] = further;
            f[each.header].params[index] = distance;
            f[pointer] = Inst::new(Op::Bin(Bin::Add), I64, &[start, distance]);
            f[each.header].insts.insert(0, pointer);
        }
    }
}

/// The uniform values whose sum leads from `pointer` to `next`.
fn steps_from(
    f: &Function,
    shapes: &Shapes,
    pointer: Value,
    mut next: Value,
) -> Option<Vec<Value>> {
    let mut steps = Vec::new();
    while next != pointer {
        let (Op::Bin(Bin::Add), &[a, b]) = (f[next].op, f[next].args.as_slice()) else {
            return None;
        };
        let (step, rest) = [(a, b), (b, a)]
            .into_iter()
            .find(|(step, _)| shapes.is_uniform(*step))?;
        steps.push(step);
        next = rest;
    }
    Some(steps)
}
