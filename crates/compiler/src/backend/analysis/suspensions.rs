//! Finds the values that a batch must save when it stops, and restore when it runs again.
//!
//! Needs: barriers turned into suspensions; the work-group's invariants in the entry block.
//!
//! A value is saved at the first stop after its definition, and restored only after the stops that
//! lead to a use of it. In between it stays in scratch memory. Saving and restoring every live value
//! at every stop would make the code grow with the product of barriers and live values.
//!
//! A loop that polls may also repeat without stopping, so values are followed through its suspension.
//!
//! Assumes: no value changes while its batch is stopped. A value is saved for all lanes, idle ones
//! included, so its range still holds when it is restored. The entry block's values and the ids are
//! still at hand then.

use super::liveness::{follow_uses, live_in, uses};
use crate::backend::ir::*;
use rustc_hash::FxHashSet;

/// What happens at the end of one block that suspends.
#[derive(Debug)]
pub struct Suspension {
    pub block: Block,
    /// The values that are needed afterwards, and may have been defined since the batch last stopped.
    pub saved: Vec<Value>,
    /// The values that may be used, or saved again, before the batch next stops.
    pub restored: Vec<Value>,
}

pub fn suspensions(f: &Function, cfg: &Cfg) -> Vec<Suspension> {
    let suspends = |block: Block| matches!(f[block].exit, Exit::Suspend(..));
    if !cfg.order.iter().any(|&block| suspends(block)) {
        return Vec::new();
    }
    let may_go_on =
        |block: Block| !matches!(f[block].exit, Exit::Suspend(Wait::Barrier | Wait::Call, _));
    let definitions = Definitions::new(f, cfg);
    let is_per_batch = |value: Value| {
        definitions.block(value) != Some(Block::ENTRY) && !matches!(f[value].op, Op::Id(..))
    };
    let live = live_in(f, cfg, is_per_batch);
    let resumption = |block: Block| f[block].exit.edges()[0].to.index();
    let saved_at = |block: Block| {
        let mut since_last_stop = FxHashSet::from_iter([block]);
        let mut stack = vec![block];
        while let Some(later) = stack.pop() {
            let earlier = cfg.predecessors(later);
            stack.extend(earlier.filter(|&from| may_go_on(from) && since_last_stop.insert(from)));
        }
        let is_new = |&value: &Value| {
            definitions
                .block(value)
                .is_some_and(|source| since_last_stop.contains(&source))
        };
        live[resumption(block)]
            .iter()
            .copied()
            .filter(is_new)
            .collect()
    };
    let stops = cfg.order.iter().copied().filter(|&block| suspends(block));
    let saves: Vec<(Block, Vec<Value>)> = stops.map(|block| (block, saved_at(block))).collect();

    let mut uses = uses(f, cfg, is_per_batch);
    for (block, saved) in &saves {
        uses.extend(saved.iter().map(|&value| (value, *block)));
    }
    let needed = follow_uses(f, cfg, uses, may_go_on);
    let describe = |(block, saved)| Suspension {
        block,
        saved,
        restored: needed[resumption(block)].clone(),
    };
    saves.into_iter().map(describe).collect()
}
