//! Turns barriers into points where a vector of work-items stops and the next one runs.
//!
//! Needs: linearised control flow; group invariants in the entry block.
//!
//! ```text
//! a = load p; barrier; store q, a   =>   a = load p; wait b1      saves a
//!                                        b1: store q, a           restores a
//! ```
//!
//! Each vector remembers where it stopped, so barriers are right under any control flow, and a
//! vector whose work-items have all returned simply takes no more turns. Masks are saved like any
//! other value.

use crate::backend::analysis::liveness::{follow_uses, live_in, uses};
use crate::backend::ir::*;
use rustc_hash::FxHashSet;

/// What happens at the end of one block that suspends.
#[derive(Debug)]
pub struct Suspension {
    pub block: Block,
    /// The values that are needed afterwards, and may have been defined since the vector last stopped.
    pub saved: Vec<Value>,
    /// The values that may be used, or saved again, before it next stops.
    pub restored: Vec<Value>,
}

pub fn split_at_barriers(f: &mut Function) {
    for mut block in Cfg::new(f).order {
        let BlockData { insts, exit, .. } = f[block].clone();
        f[block].insts.clear();
        for value in insts {
            if f[value].op == Op::Barrier {
                let rest = f.add_block();
                f[block].exit = Exit::Suspend(Wait::Barrier, Edge::to(rest));
                block = rest;
            } else {
                f[block].insts.push(value);
            }
        }
        f[block].exit = exit;
    }
}

/// Lets other vectors run before each repeat of a loop whose end depends on an atomic or a
/// volatile load in it.
pub fn yield_when_polling(f: &mut Function) {
    let cfg = Cfg::new(f);
    let homes = cfg.homes(f);
    let polling: Vec<Loop> = cfg
        .loops()
        .filter(|&each| polls(f, &cfg, &homes, each))
        .collect();
    for each in polling {
        let (back, _) = each.edges(f);
        let (pause, resume) = (f.add_block(), f.add_block());
        let again = std::mem::replace(&mut f[each.latch].exit.edges_mut()[back], Edge::to(pause));
        f[pause].exit = Exit::Suspend(Wait::Poll, Edge::to(resume));
        f[resume].exit = Exit::Jump(again);
    }
}

fn polls(f: &Function, cfg: &Cfg, homes: &[Option<Block>], each: Loop) -> bool {
    let mut stack: Vec<Value> = f[each.latch].exit.condition().into_iter().collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = stack.pop() {
        let Some(home) =
            homes[value.index()].filter(|&home| cfg.contains(each, home) && seen.insert(value))
        else {
            continue;
        };
        let is_fenced = || {
            f[home]
                .insts
                .iter()
                .any(|&other| matches!(f[other].op, Op::Fence { .. }))
        };
        if matches!(f[value].op, Op::Atomic(..))
            || matches!(f[value].op, Op::Load(_)) && is_fenced()
        {
            return true;
        }
        stack.extend(&f[value].args);
        if let Some(index) = f[home].params.iter().position(|&param| param == value) {
            stack.extend(cfg.incoming(f, home, index));
            // Which argument arrives depends on the branches since the dominator.
            let between = &cfg.order[cfg.position(cfg.idom(home))..cfg.position(home)];
            stack.extend(
                between
                    .iter()
                    .filter_map(|&block| f[block].exit.condition()),
            );
        }
    }
    false
}

pub fn suspensions(f: &Function, cfg: &Cfg) -> Vec<Suspension> {
    let suspends = |block: Block| matches!(f[block].exit, Exit::Suspend(..));
    if !cfg.order.iter().any(|&block| suspends(block)) {
        return Vec::new();
    }
    let homes = cfg.homes(f);
    let is_per_vector = |value: Value| {
        homes[value.index()] != Some(Block::ENTRY) && !matches!(f[value].op, Op::Id(..))
    };
    let live = live_in(f, cfg, is_per_vector);
    let resumption = |block: Block| f[block].exit.edges()[0].to.index();
    let saved_at = |block: Block| {
        let mut since_last = FxHashSet::from_iter([block]);
        let mut stack = vec![block];
        while let Some(later) = stack.pop() {
            stack.extend(
                cfg.preds(later)
                    .iter()
                    .map(|&(from, _)| from)
                    .filter(|&from| !suspends(from) && since_last.insert(from)),
            );
        }
        let is_new =
            |value: &Value| homes[value.index()].is_some_and(|home| since_last.contains(&home));
        live[resumption(block)]
            .iter()
            .copied()
            .filter(is_new)
            .collect()
    };
    let stops = cfg.order.iter().copied().filter(|&block| suspends(block));
    let saves: Vec<(Block, Vec<Value>)> = stops.map(|block| (block, saved_at(block))).collect();

    // A value that only passes through stays in scratch memory, or the code would grow with the
    // product of barriers and live values.
    let mut uses = uses(f, cfg, is_per_vector);
    for (block, saved) in &saves {
        uses.extend(saved.iter().map(|&value| (value, *block)));
    }
    let needed = follow_uses(f, cfg, uses, |block| !suspends(block));
    let describe = |(block, saved)| Suspension {
        block,
        saved,
        restored: needed[resumption(block)].clone(),
    };
    saves.into_iter().map(describe).collect()
}
