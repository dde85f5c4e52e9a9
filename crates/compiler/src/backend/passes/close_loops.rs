//! Routes every value that outlives its loop through a parameter of the loop's exit block.
//!
//! Needs: loops with a single exit.
//! Leaves: each exit leading to a block of its own, until the next simplification.
//!
//! A loop counter is the same in all lanes that are still in the loop, but not afterwards if they
//! left at different times. The parameter gives the second fact a value of its own.

use crate::backend::ir::*;
use rustc_hash::FxHashMap;

pub fn close_loops(f: &mut Function) {
    for each in Cfg::new(f).loops() {
        let (_, exit) = each.edges(f);
        let after = f.add_block();
        let onward = std::mem::replace(&mut f[each.latch].exit.edges_mut()[exit], Edge::to(after));
        f[after].exit = Exit::Jump(onward);
    }

    let cfg = Cfg::new(f);
    let innermost = cfg.innermost_loops();
    let mut homes = cfg.homes(f);
    let mut outside: FxHashMap<Value, Value> = FxHashMap::default();
    for &block in &cfg.order {
        let mut renamed = FxHashMap::default();
        for used in f.uses(block).collect::<Vec<_>>() {
            let mut value = used;
            while let Some(around) = homes[value.index()].and_then(|home| innermost[home.index()])
                && !cfg.contains(around, block)
            {
                value = *outside.entry(value).or_insert_with(|| {
                    let (_, exit) = around.edges(f);
                    let edge = &mut f[around.latch].exit.edges_mut()[exit];
                    edge.args.push(value);
                    let after = edge.to;
                    homes.push(Some(after));
                    f.add_param(after, f[value].ty)
                });
                renamed.insert(used, value);
            }
        }
        if !renamed.is_empty() {
            f.map_uses(block, |value| *renamed.get(&value).unwrap_or(&value));
        }
    }
}
