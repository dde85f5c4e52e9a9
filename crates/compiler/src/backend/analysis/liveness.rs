//! Finds the values that are needed on entry to each block.

use crate::backend::ir::*;

/// By block index, in ascending order: the values from other blocks that this block or a later one
/// uses. Only values that pass `wanted` are followed.
pub fn live_in(f: &Function, cfg: &Cfg, wanted: impl Fn(Value) -> bool) -> Vec<Vec<Value>> {
    follow_uses(f, cfg, uses(f, cfg, wanted), |_| true)
}

/// Each use of a value that passes `wanted`, with its block.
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

/// Like [`live_in`] for the given uses, which are followed back only into blocks that `passes_on`.
pub fn follow_uses(
    f: &Function,
    cfg: &Cfg,
    mut uses: Vec<(Value, Block)>,
    passes_on: impl Fn(Block) -> bool,
) -> Vec<Vec<Value>> {
    let homes = cfg.homes(f);
    uses.sort_unstable();

    let mut live = vec![Vec::new(); f.block_count()];
    let mut stack = Vec::new();
    for (value, user) in uses {
        stack.push(user);
        while let Some(block) = stack.pop() {
            if homes[value.index()] != Some(block) && live[block.index()].last() != Some(&value) {
                live[block.index()].push(value);
                stack.extend(
                    cfg.preds(block)
                        .iter()
                        .map(|&(from, _)| from)
                        .filter(|&from| passes_on(from)),
                );
            }
        }
    }
    live
}
