//! Brings loops into closed form (LCSSA): every value that outlives its loop passes through a
//! parameter of the block after the loop.
//!
//! Needs: loops with a single exit.
//! Leaves: each exit leading to a block of its own, until the next simplification.
//! Assumes: nothing that combines lanes has been moved out of a loop, since only a lane's own value
//! survives the iterations that it sits out.
//!
//! A loop counter is the same in all lanes that are still in the loop. After the loop it is not, if
//! the lanes left at different times. The parameter is a second value, which can have a second shape.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;

pub fn run(unit: &mut Unit) -> Result<()> {
    close_loops(unit.edit(Change::Anything));
    Ok(())
}

pub fn close_loops(f: &mut Function) {
    for each in Cfg::new(f).loops() {
        let exit = each.exit_edge(f);
        let after = f.add_block();
        let onward = std::mem::replace(&mut f[exit], Edge::to(after));
        f[after].exit = Exit::Jump(onward);
        f[after].exit_location = f[each.latch].exit_location;
    }

    let cfg = Cfg::new(f);
    let innermost = cfg.innermost_loops();
    let mut definitions = Definitions::new(f, &cfg);
    // The parameter that stands for a value after the innermost loop around its definition.
    let mut after_loop: FxHashMap<Value, Value> = FxHashMap::default();
    for &block in &cfg.order {
        let mut renamed = FxHashMap::default();
        for used in f.uses(block).collect::<Vec<_>>() {
            let mut value = used;
            while let Some(around) = definitions
                .block(value)
                .and_then(|source| innermost[source.index()])
                && !cfg.contains(around, block)
            {
                value = *after_loop.entry(value).or_insert_with(|| {
                    let exit = around.exit_edge(f);
                    f[exit].args.push(value);
                    let param = f.add_param(f[exit].to, f[value].ty);
                    definitions.insert(param, f[exit].to);
                    param
                });
                renamed.insert(used, value);
            }
        }
        if !renamed.is_empty() {
            f.map_uses(block, |value| *renamed.get(&value).unwrap_or(&value));
        }
    }
}
