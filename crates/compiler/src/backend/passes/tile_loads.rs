//! Finds the loads in which each work-item reads along a row of its own, so that emission can read
//! those rows in tiles.
//!
//! Needs: split addresses; closed loops; the number of lanes.
//! Leaves: a [`TileHint`] on each such load, and a counter of iterations in its loop.
//!
//! `for (k = 0; k < n; k++) sum += a[id * n + k]` would be a gather in every iteration. Emission
//! instead reads a piece of each lane's row at once, and transposes the pieces. That reads memory
//! early, so nothing in the loop may change memory or wait for another work-item to change it.
//!
//! Assumes: a store in the loop could reach any surface that a tile is read from, but a private
//! slot cannot. Without an atomic or a fence, a loop need not see what other work-groups write.
//!
//! Measured gain: 2.6 times on `cluster`.

use crate::Result;
use crate::backend::analysis::shapes::Shapes;
use crate::backend::analysis::steps::Steps;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use softgen_abi::frame::FIRST_ARG_SURFACE;

/// A tile of fewer rows is not worth transposing.
const FEWEST_LANES: u32 = 4;
/// With a step of more bytes, each lane's elements are already read in one piece.
const LONGEST_STEP: u64 = 16;
/// Each tile costs build time and a buffer on the stack.
const MOST_TILES: usize = 8;

pub fn run(unit: &mut Unit) -> Result<()> {
    if unit.lanes() < FEWEST_LANES {
        return Ok(());
    }
    let cfg = unit.cfg();
    let shapes = unit.shapes();
    let definitions = Definitions::new(unit.function(), &cfg);
    let mut room = MOST_TILES;
    // Inner loops come first, because they run most often.
    for of in cfg.loops().rev() {
        let f = unit.function();
        let Some(entry) = cfg
            .entry_edge(of)
            .filter(|_| leaves_memory_alone(f, &cfg, of))
        else {
            continue;
        };
        let steps = Steps {
            f,
            cfg: &cfg,
            definitions: &definitions,
            of,
        };
        // The first iteration must reach the load, to discard what an earlier run of the loop has read.
        let always_run = cfg
            .own_blocks(of)
            .filter(|&block| cfg.dominates(block, of.latch));
        let loads: Vec<(Value, u8)> = f
            .insts_of(always_run)
            .filter_map(|load| Some((load, step_along_row(&steps, &shapes, load)?)))
            .take(room)
            .collect();
        if loads.is_empty() {
            continue;
        }
        room -= loads.len();
        let f = unit.edit(Change::Instructions);
        let iteration = count_iterations(f, of, entry);
        for (load, step) in loads {
            f.set_tile(load, TileHint { step, iteration });
        }
    }
    Ok(())
}

fn leaves_memory_alone(f: &Function, cfg: &Cfg, of: Loop) -> bool {
    let is_harmless =
        |op: Op| !op.has_effect() || matches!(op, Op::SlotStore(_) | Op::Probe | Op::Count);
    f.insts_of(cfg.body(of).iter().copied())
        .all(|value| is_harmless(f[value].op))
}

/// The bytes by which each lane moves on in an iteration, if `value` is a load that suits a tile.
fn step_along_row(steps: &Steps, shapes: &Shapes, value: Value) -> Option<u8> {
    let load = steps
        .f
        .access(value)
        .filter(|_| is_spread_load(steps.f, shapes, value))?;
    let step = steps.of_address(&load)? as u64;
    (step.is_power_of_two() && (load.bytes().into()..=LONGEST_STEP).contains(&step))
        .then_some(step as u8)
}

/// Whether the lanes read one known surface at addresses that may be far apart.
fn is_spread_load(f: &Function, shapes: &Shapes, value: Value) -> bool {
    let (Op::Load(access), Some(load)) = (f[value].op, f.access(value)) else {
        return false;
    };
    let is_far = |stride: i64| stride.saturating_mul(access.scale).unsigned_abs() > LONGEST_STEP;
    f.known_surface(value)
        .is_some_and(|id| id >= FIRST_ARG_SURFACE)
        && shapes[load.index].stride().is_none_or(is_far)
}

/// Adds a parameter to the loop's header that counts its iterations from 0.
fn count_iterations(f: &mut Function, of: Loop, entry: EdgeRef) -> Value {
    let iteration = f.add_param(of.header, I32);
    let zero = f.constant(I32, 0);
    let next = f.at(of.latch).bin_const(Bin::Add, iteration, 1);
    let back = of.back_edge(f);
    f[entry].args.push(zero);
    f[back].args.push(next);
    iteration
}
