//! Finds the loads in which each work-item walks along a row of its own.
//!
//! Needs: split addresses; loops with a single exit; shapes.
//! Leaves: such a load with its step, and with the loop's iteration as one more operand.
//!
//! `for (k = 0; k < n; k++) sum += a[id * n + k]` is a gather in every iteration. Emission instead
//! reads a piece of each row at once and transposes. That reads early, so nothing in the loop may
//! change memory or wait for another work-item to.

use super::steps::step_in_bytes;
use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;
use softgen_abi::frame::FIRST_ARG_SURFACE;

/// With longer steps each lane's run is already read in one piece.
const LONGEST_STEP: u64 = 16;
/// Each costs build time and a buffer on the stack.
const MOST_ROWS: usize = 8;

pub fn mark_rows(f: &mut Function, cfg: &Cfg, shapes: &Shapes) {
    let (homes, innermost) = (cfg.homes(f), cfg.innermost_loops());
    let mut room = MOST_ROWS;
    // Inner loops come first.
    for of in cfg.loops().rev() {
        let &[(before, entry), _] = cfg.preds(of.header) else {
            continue;
        };
        let disturbs = |&value: &Value| {
            f[value].op.has_effect() && !matches!(f[value].op, Op::SlotStore(_) | Op::Probe)
        };
        if cfg
            .body(of)
            .iter()
            .any(|&block| f[block].insts.iter().any(disturbs))
        {
            continue;
        }
        // The first iteration must reach the load, to discard what an earlier run of the loop has read.
        let always_runs = |&&block: &&Block| {
            innermost[block.index()].is_some_and(|inner| inner.header == of.header)
                && cfg.dominates(block, of.latch)
        };
        let loads: Vec<Value> = cfg
            .body(of)
            .iter()
            .filter(always_runs)
            .flat_map(|&block| f[block].insts.iter().copied())
            .filter(|&value| is_spread_load(f, shapes, value))
            .collect();

        let mut iteration = None;
        for load in loads {
            let step =
                step_in_bytes(f, cfg, shapes, &homes, of, load).and_then(|step| f.as_const(step));
            let (element, Some(step), Some(access)) =
                (f[load].ty.bytes(), step, f[load].op.access_mut())
            else {
                continue;
            };
            let run = u64::from(element) * u64::from(access.count);
            if room == 0 || !step.is_power_of_two() || !(run..=LONGEST_STEP).contains(&step) {
                continue;
            }
            room -= 1;
            access.row_step = Some(step as u8);
            let iteration =
                *iteration.get_or_insert_with(|| count_iterations(f, of, before, entry));
            f[load].args.push(iteration);
        }
    }
}

/// Whether the lanes read one known surface at places that may be far apart.
fn is_spread_load(f: &Function, shapes: &Shapes, value: Value) -> bool {
    let Inst {
        op: Op::Load(access),
        args,
        ..
    } = &f[value]
    else {
        return false;
    };
    let is_far = |stride: i64| stride.saturating_mul(access.scale).unsigned_abs() > LONGEST_STEP;
    f.as_const(args[operand::SURFACE])
        .is_some_and(|surface| surface >= FIRST_ARG_SURFACE.into())
        && shapes[args[operand::INDEX]].stride().is_none_or(is_far)
}

fn count_iterations(f: &mut Function, of: Loop, before: Block, entry: usize) -> Value {
    let (iteration, zero) = (f.add_param(of.header, I32), f.constant(I32, 0));
    let (next, (back, _)) = (
        f.at(of.latch).bin_const(Bin::Add, iteration, 1),
        of.edges(f),
    );
    f[before].exit.edges_mut()[entry].args.push(zero);
    f[of.latch].exit.edges_mut()[back].args.push(next);
    iteration
}
