//! Passes a value round a loop when the next iteration would otherwise compute it again.
//!
//! Needs: simplified code, in which loops have a single exit.
//!
//! ```text
//! do { a = x * x; x = f(a); } while (x * x < 4)
//!   =>   a = x * x; do { x = f(a); a = x * x; } while (a < 4)
//! ```
//!
//! LLVM moves the test of a `while` loop to the loop's end. That separates the test from the body
//! that shared its arithmetic, and LLVM does not share computations across a back edge.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let f = unit.edit(Change::Instructions);
    let mut definitions = Definitions::new(f, &cfg);
    for each in cfg.loops() {
        let Some(entry) = cfg.entry_edge(each) else {
            continue;
        };
        let back = each.back_edge(f);
        let float_arithmetic = |block: Block| {
            let is_arithmetic = |value: Value| matches!(f[value].op, Op::Bin(_) | Op::Math(_));
            f.insts_of([block])
                .filter(move |&value| is_arithmetic(value))
                .filter(|&value| f[value].ty.is_float())
        };
        let in_latch: FxHashMap<Inst, Value> = float_arithmetic(each.latch)
            .map(|value| (f[value].clone(), value))
            .collect();

        for value in float_arithmetic(each.header).collect::<Vec<_>>() {
            // Gives the instruction as it would read if it stood before `edge`.
            let before = |edge: EdgeRef| {
                let translate = |&arg: &Value| match f.param_index(each.header, arg) {
                    Some(index) => Some(f[edge].args[index]),
                    None => (!definitions.is_inside(&cfg, each, arg)).then_some(arg),
                };
                Some(Inst {
                    args: f[value].args.iter().map(translate).collect::<Option<_>>()?,
                    ..f[value].clone()
                })
            };
            let computed = before(back).and_then(|next| in_latch.get(&next));
            let (Some(&computed), Some(first)) = (computed, before(entry)) else {
                continue;
            };
            let first = f.in_place_of(entry.from, value).inst(first);
            f[entry].args.push(first);
            f[back].args.push(computed);
            let param = f.add_param(each.header, f[value].ty);
            f[value] = Inst::new(Op::Copy, f[value].ty, &[param]);
            definitions.insert(first, entry.from);
            definitions.insert(param, each.header);
        }
    }
    Ok(())
}
