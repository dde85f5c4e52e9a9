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

use crate::backend::analysis::liveness::live_in;
use crate::backend::ir::*;
use std::collections::HashSet;

/// What happens at the end of one block that suspends.
#[derive(Debug)]
pub struct Suspension {
    pub block: Block,
    /// The values that are needed afterwards.
    pub restored: Vec<Value>,
    /// Those of them that may have been defined since the vector last stopped.
    pub saved: Vec<Value>,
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
    let mut seen = HashSet::new();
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
    let live = live_in(f, cfg, |value| {
        homes[value.index()] != Some(Block::ENTRY) && !matches!(f[value].op, Op::Id(..))
    });
    let describe = |block: Block| {
        let mut since_last = HashSet::from([block]);
        let mut stack = vec![block];
        while let Some(later) = stack.pop() {
            stack.extend(
                cfg.preds(later)
                    .iter()
                    .map(|&(from, _)| from)
                    .filter(|&from| !suspends(from) && since_last.insert(from)),
            );
        }
        let restored = live[f[block].exit.edges()[0].to.index()].clone();
        let is_new =
            |value: &Value| homes[value.index()].is_some_and(|home| since_last.contains(&home));
        Suspension {
            block,
            saved: restored.iter().copied().filter(is_new).collect(),
            restored,
        }
    };
    cfg.order
        .iter()
        .copied()
        .filter(|&block| suspends(block))
        .map(describe)
        .collect()
}
