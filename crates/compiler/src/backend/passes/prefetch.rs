//! Tells the loads that leap through memory in a loop how far ahead to prefetch.
//!
//! Needs: split addresses; loops with a single exit; shapes.
//! Leaves: such a load with one more operand, a distance in bytes.
//!
//! A GPU hides the latency of `for (i = id; i < n; i += global_size)` behind other work-items. Here
//! one vector runs the whole loop, and the processor's prefetchers do not follow it across pages.

use super::steps::step_in_bytes;
use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;

const ITERATIONS_AHEAD: u64 = 6;
/// A loop with more loads keeps the memory system busy by itself.
const MOST_LOADS: usize = 4;
/// The processor follows shorter steps.
const SHORTEST_STEP: i64 = 2048;

/// `is_global` tells which surfaces can be larger than the caches.
pub fn prefetch_leaps(
    f: &mut Function,
    cfg: &Cfg,
    shapes: &Shapes,
    is_global: impl Fn(u32) -> bool,
) {
    let (homes, innermost) = (cfg.homes(f), cfg.innermost_loops());
    for of in cfg.loops() {
        let is_global_load = |value: &Value| {
            matches!(f[*value].op, Op::Load(_))
                && f.as_const(f[*value].args[operand::SURFACE])
                    .is_some_and(|surface| is_global(surface as u32))
        };
        let own = cfg.body(of).iter().filter(|block| {
            innermost[block.index()].is_some_and(|inner| inner.header == of.header)
        });
        let loads: Vec<Value> = own
            .flat_map(|&block| f[block].insts.iter().copied())
            .filter(is_global_load)
            .collect();
        if loads.len() > MOST_LOADS {
            continue;
        }
        for load in loads {
            let Some(step) = step_in_bytes(f, cfg, shapes, &homes, of, load) else {
                continue;
            };
            let mut b = f.at(cfg.idom(of.header));
            if b.f
                .as_signed(step)
                .is_some_and(|bytes| bytes.saturating_abs() < SHORTEST_STEP)
            {
                continue;
            }
            let distance = b.bin_const(Bin::Mul, step, ITERATIONS_AHEAD);
            f[load].args.push(distance);
        }
    }
}
