//! Carries a value round a loop when the next iteration would compute it again.
//!
//! Needs: loops with a single exit, simplified.
//!
//! ```text
//! do { a = x * x; x = f(a); } while (x * x < 4)   =>   a = x * x; do { x = f(a); a = x * x; } while (a < 4)
//! ```
//!
//! Moving a `while` loop's test to its end separates the test from the body that shared its
//! arithmetic, and LLVM does not share across a back edge.

use crate::backend::ir::*;
use rustc_hash::FxHashMap;

pub fn carry_repeated_values(f: &mut Function) {
    let cfg = Cfg::new(f);
    let homes = cfg.homes(f);
    for each in cfg.loops() {
        let &[(before, entry), _] = cfg.preds(each.header) else {
            continue;
        };
        let (back, _) = each.edges(f);
        let is_outside = |value: Value| {
            homes
                .get(value.index())
                .is_some_and(|home| home.is_none_or(|home| !cfg.contains(each, home)))
        };
        let is_worthwhile = |value: &Value| {
            matches!(f[*value].op, Op::Bin(_) | Op::Math(_)) && f[*value].ty.is_float()
        };
        let at_end: FxHashMap<Inst, Value> = f[each.latch]
            .insts
            .iter()
            .copied()
            .filter(is_worthwhile)
            .map(|value| (f[value].clone(), value))
            .collect();

        for value in f[each.header]
            .insts
            .iter()
            .copied()
            .filter(is_worthwhile)
            .collect::<Vec<_>>()
        {
            // The instruction as it would read on the way through an edge into the header.
            let through = |f: &Function, from: Block, edge: usize| {
                let passed = |&arg: &Value| match f[each.header]
                    .params
                    .iter()
                    .position(|&param| param == arg)
                {
                    Some(index) => Some(f[from].exit.edges()[edge].args[index]),
                    None => is_outside(arg).then_some(arg),
                };
                Some(Inst {
                    args: f[value].args.iter().map(passed).collect::<Option<_>>()?,
                    ..f[value].clone()
                })
            };
            let Some(&ready) = through(f, each.latch, back).and_then(|next| at_end.get(&next))
            else {
                continue;
            };
            let Some(first) = through(f, before, entry) else {
                continue;
            };
            let first = f.at(before).inst(first);
            f[before].exit.edges_mut()[entry].args.push(first);
            f[each.latch].exit.edges_mut()[back].args.push(ready);
            let carried = f.add_param(each.header, f[value].ty);
            f[value] = Inst::new(Op::Copy, f[value].ty, &[carried]);
        }
    }
}
