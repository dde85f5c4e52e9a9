//! Finds the values that are needed on entry to each block.
//!
//! Assumes: the function is in SSA form. Liveness follows the control flow of a batch, so after
//! `linearise` it covers the values of waiting lanes too.

use crate::backend::ir::*;

/// Returns, by block index, the sorted values from other blocks that this block or a later one uses.
/// Only the values for which `wanted` holds are followed.
pub fn live_in(f: &Function, cfg: &Cfg, wanted: impl Fn(Value) -> bool) -> Vec<Vec<Value>> {
    follow_uses(f, cfg, uses(f, cfg, wanted), |_| true)
}

/// Returns each use of a value for which `wanted` holds, with the block that uses it.
pub fn uses(f: &Function, cfg: &Cfg, wanted: impl Fn(Value) -> bool) -> Vec<(Value, Block)> {
    let mut uses = Vec::new();
    for &block in &cfg.order {
        uses.extend(
            f.uses(block)
                .filter(|&value| !f.is_literal(value) && wanted(value))
                .map(|value| (value, block)),
        );
    }
    uses
}

/// Does the work of [`live_in`] for the given uses. A use is followed backwards only into the blocks
/// for which `passes_on` holds.
pub fn follow_uses(
    f: &Function,
    cfg: &Cfg,
    mut uses: Vec<(Value, Block)>,
    passes_on: impl Fn(Block) -> bool,
) -> Vec<Vec<Value>> {
    let definitions = Definitions::new(f, cfg);
    uses.sort_unstable();

    let mut live = vec![Vec::new(); f.block_count()];
    let mut stack = Vec::new();
    for (value, user) in uses {
        stack.push(user);
        while let Some(block) = stack.pop() {
            if definitions.block(value) != Some(block) && live[block.index()].last() != Some(&value)
            {
                live[block.index()].push(value);
                stack.extend(cfg.predecessors(block).filter(|&from| passes_on(from)));
            }
        }
    }
    live
}
