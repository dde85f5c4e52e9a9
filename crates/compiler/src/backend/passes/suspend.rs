//! Turns barriers, loops that poll memory, and calls that may reach either into points where one batch
//! stops and the next runs.
//!
//! Needs: linearised control flow; the work-group's invariants in the entry block.
//! Leaves: no `barrier`; blocks that end in a suspension; the same values.
//!
//! ```text
//! a = load p; barrier; store q, a   =>   a = load p; wait b1      saves a
//!                                        b1: store q, a           restores a
//! ```
//!
//! Each batch remembers where it stopped, so barriers are right under any control flow, and a batch
//! whose work-items have all returned simply takes no more turns. Masks are saved like any other
//! value.
//!
//! Assumes: a barrier is reached by a batch, whatever its mask. A loop polls only if its exit may
//! depend on an atomic or a volatile load; missing one can hang a launch, but cannot change a result.
//! No value is added, so the shapes and ranges still hold.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::program::can_yield;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashSet;

pub fn split_at_barriers(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let f = unit.edit(Change::Suspensions);
    for mut block in cfg.order.iter().copied() {
        for value in std::mem::take(&mut f[block].insts) {
            let wait = match f[value].op {
                Op::Barrier => Wait::Barrier,
                Op::Call(call) if call.effects.may_suspend => Wait::Call,
                _ => {
                    f[block].insts.push(value);
                    continue;
                }
            };
            let rest = f.add_block();
            f[rest].exit = std::mem::take(&mut f[block].exit);
            f[rest].exit_location = f[block].exit_location;
            f.in_place_of(block, value)
                .finish(Exit::Suspend(wait, Edge::to(rest)));
            block = rest;
            if wait == Wait::Call {
                f[block].insts.push(value);
            }
        }
    }
    Ok(())
}

/// Lets the other batches run before each repeat of a loop that polls memory.
pub fn yield_when_polling(unit: &mut Unit) -> Result<()> {
    if !can_yield(unit.variant, unit.surfaces) {
        return Ok(());
    }
    let cfg = unit.cfg();
    let f = unit.edit(Change::Suspensions);
    let definitions = Definitions::new(f, &cfg);
    let polling: Vec<Loop> = cfg
        .loops()
        .filter(|&each| polls(f, &cfg, &definitions, each))
        .collect();
    for each in polling {
        let back = each.back_edge(f);
        let (pause, resume) = (f.add_block(), f.add_block());
        let again = std::mem::replace(&mut f[back], Edge::to(pause));
        f[pause].exit = Exit::Suspend(Wait::Poll, Edge::to(resume));
        f[resume].exit = Exit::Jump(again);
    }
    Ok(())
}

/// Whether the end of the loop depends on an atomic or a volatile load inside it. The importer puts
/// a fence after each volatile load. What was read may reach the condition through a private variable,
/// or through any memory that a call can write.
fn polls(f: &Function, cfg: &Cfg, definitions: &Definitions, each: Loop) -> bool {
    let has = |test: fn(Op) -> bool| {
        f.insts_of(cfg.body(each).iter().copied())
            .any(|value| test(f[value].op))
    };
    let has_atomic_or_fence = has(|op| matches!(op, Op::Atomic(..) | Op::Fence { .. }));
    let has_polling_call = has(|op| matches!(op, Op::Call(call) if call.effects.may_poll));
    let mut stack: Vec<Value> = f[each.latch].exit.condition().into_iter().collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = stack.pop() {
        let Some(block) = definitions
            .block(value)
            .filter(|&block| cfg.contains(each, block) && seen.insert(value))
        else {
            continue;
        };
        let is_fenced = || {
            f[block]
                .insts
                .iter()
                .any(|&other| matches!(f[other].op, Op::Fence { .. }))
        };
        let may_be_polled = match f[value].op {
            Op::Atomic(..) => true,
            Op::Load(_) => is_fenced() || has_polling_call,
            Op::SlotLoad(_) | Op::Call(_) => has_atomic_or_fence || has_polling_call,
            _ => false,
        };
        if may_be_polled {
            return true;
        }
        stack.extend(&f[value].args);
        if let Some(index) = f.param_index(block, value) {
            stack.extend(cfg.incoming(f, block, index));
            // Which argument arrives depends on the branches since the dominator.
            let between = &cfg.order[cfg.position(cfg.idom(block))..cfg.position(block)];
            stack.extend(
                between
                    .iter()
                    .filter_map(|&earlier| f[earlier].exit.condition()),
            );
        }
    }
    false
}
