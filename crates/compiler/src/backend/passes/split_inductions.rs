//! Splits a pointer that a loop advances into where it started and how far it has come.
//!
//! Needs: closed loops.
//!
//! ```text
//! p = start; loop { use p; p += step }   =>   d = 0; loop { use start + d; d += step }
//! ```
//!
//! With 64-bit pointers, `start` is often an extended 32-bit index, which counts as varying.
//! `split_addresses` can look through such an extension in an operand, but not in a loop's
//! parameter. With 32-bit pointers there is no extension, and the pass does nothing.
//!
//! Assumes: nothing, since it only regroups a sum that wraps. The shapes merely say where that
//! pays.
//!
//! Measured gain: about 1.9 times on the kernels that it changes in OpenCV's neural net. It changes
//! no benchmark.

use crate::Result;
use crate::backend::analysis::shapes::{Shape, Shapes};
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Result<()> {
    if unit.surfaces.pointer != I64 {
        return Ok(());
    }
    let cfg = unit.cfg();
    let shapes = unit.shapes();
    let f = unit.edit(Change::Instructions);
    for each in cfg.loops() {
        let Some(entry) = cfg.entry_edge(each) else {
            continue;
        };
        let back = each.back_edge(f);
        for index in 0..f[each.header].params.len() {
            let pointer = f[each.header].params[index];
            if f[pointer].ty != I64 || shapes[pointer] != Shape::Varying {
                continue;
            }
            let next = f[back].args[index];
            let Some(steps) = steps_from(f, &shapes, pointer, next) else {
                continue;
            };

            let distance = f.add_value(Inst::new(Op::Param, I64, &[]));
            let mut b = f.at(each.latch);
            let location = b.location;
            let further = steps
                .into_iter()
                .fold(distance, |sum, step| b.bin(Bin::Add, sum, step));
            let zero = f.constant(I64, 0);
            let start = std::mem::replace(&mut f[entry].args[index], zero);
            f[back].args[index] = further;
            f[each.header].params[index] = distance;
            f[pointer] = Inst::new(Op::Bin(Bin::Add), I64, &[start, distance]);
            f.set_location(pointer, location);
            f[each.header].insts.insert(0, pointer);
        }
    }
    Ok(())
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
