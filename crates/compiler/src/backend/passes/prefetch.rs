//! Gives a prefetch distance to the loads that take long steps through memory in a loop.
//!
//! Needs: split addresses; closed loops.
//! Leaves: a [`LoadHint::Prefetch`] on each such load that has no other hint.
//!
//! A GPU hides the latency of `for (i = id; i < n; i += global_size)` behind other work-items. Here
//! one batch runs the whole loop, and the processor's prefetchers do not follow it across pages.

use crate::Result;
use crate::backend::analysis::steps::{Step, Steps};
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};

const ITERATIONS_AHEAD: u64 = 6;
/// A loop with more loads than this keeps the memory system busy by itself.
const MOST_LOADS: usize = 4;
/// The processor's own prefetchers follow steps of fewer bytes.
const SHORTEST_STEP: u64 = 2048;

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let definitions = Definitions::new(unit.function(), &cfg);
    let chosen: Vec<_> = cfg
        .loops()
        .flat_map(|of| long_steps(unit, &definitions, of))
        .collect();
    for (preheader, load, ty, step) in chosen {
        let f = unit.edit(Change::Instructions);
        let mut b = f.in_place_of(preheader, load);
        let step = step.build(&mut b, ty);
        let distance = b.bin_const(Bin::Mul, step, ITERATIONS_AHEAD);
        f.set_hint(load, LoadHint::Prefetch { distance });
    }
    Ok(())
}

/// For each load of the loop that is worth prefetching for, returns the block before the loop, the
/// load, the type of its offset and its step.
fn long_steps(unit: &Unit, definitions: &Definitions, of: Loop) -> Vec<(Block, Value, Ty, Step)> {
    let f = unit.function();
    let cfg = &unit.cfg();
    // Only a buffer can be larger than the caches.
    let reads_buffer = |&value: &Value| {
        matches!(f[value].op, Op::Load(_))
            && f.known_surface(value)
                .is_some_and(|id| unit.surfaces.is_buffer(id))
    };
    let loads: Vec<Value> = f
        .insts_of(cfg.own_blocks(of))
        .filter(reads_buffer)
        .collect();
    if loads.len() > MOST_LOADS {
        return Vec::new();
    }
    let steps = Steps {
        f,
        cfg,
        shapes: &unit.shapes(),
        definitions,
        of,
    };
    let describe = |load: Value| {
        let operands = f.access(load).filter(|operands| operands.hint.is_none())?;
        match steps.of_address(&operands)? {
            Step::Constant(bytes) if bytes.unsigned_abs() < SHORTEST_STEP => None,
            step => Some((cfg.idom(of.header), load, f[operands.base].ty, step)),
        }
    };
    loads.into_iter().filter_map(describe).collect()
}
