//! Finds, before any function is vectorised, which calls may stop their batch.
//!
//! A caller goes through the passes before its callees, and must already know whether to prepare
//! for a suspension. The answer may err towards yes, which costs only time.

use super::Imported;
use crate::backend::ir::{Cfg, Effects, Function, Op};

/// Returns each function's effects, with those of all that it calls, and writes them into each call.
/// `can_yield` tells whether a loop that polls memory lets other batches run.
pub fn mark_calls(
    functions: &mut [Imported],
    callees: &[Vec<usize>],
    can_yield: bool,
) -> Vec<Effects> {
    let own: Vec<(Effects, bool)> = functions.iter().map(|each| own_effects(&each.f)).collect();
    let mut effects = vec![Effects::default(); functions.len()];
    // One sweep from the leaves is enough, unless there are cycles.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (number, &(mut found, has_loop)) in own.iter().enumerate().rev() {
            for &callee in &callees[number] {
                found.may_suspend |= effects[callee].may_suspend;
                found.may_poll |= effects[callee].may_poll;
            }
            found.may_suspend |= can_yield && has_loop && found.may_poll;
            changed |= std::mem::replace(&mut effects[number], found) != found;
        }
    }
    for Imported { f, .. } in functions {
        for value in f.values() {
            if let Op::Call(call) = &mut f[value].op {
                call.effects = effects[call.callee as usize];
            }
        }
    }
    effects
}

/// Returns the effects of the function's own instructions, and whether it has a loop.
fn own_effects(f: &Function) -> (Effects, bool) {
    let cfg = Cfg::new(f);
    let has = |test: fn(Op) -> bool| cfg.insts(f).any(|value| test(f[value].op));
    let effects = Effects {
        may_suspend: has(|op| op == Op::Barrier),
        may_poll: has(|op| matches!(op, Op::Atomic(..) | Op::Fence { .. })),
    };
    (effects, cfg.loops().next().is_some())
}
