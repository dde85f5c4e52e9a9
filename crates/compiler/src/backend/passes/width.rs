//! Chooses how many work-items run together.
//!
//! More lanes than a register holds give the processor independent work to overlap and spread the
//! cost of scalar code, but only until the live values no longer fit in registers. They also
//! multiply the code, and with it the build time.

use super::cost::scalar_is_faster;
use crate::backend::analysis::liveness::live_in;
use crate::backend::analysis::shapes::{Shape, Shapes};
use crate::backend::grouping::Grouping;
use crate::backend::ir::*;
use rustc_hash::FxHashSet;
use softgen_abi::frame::MAX_LANES;
use softgen_abi::kernel::{Arch, Target};

/// Vector instructions, at one register each, that widening may bring a kernel to.
const CODE_BUDGET: usize = 1200;
/// With fewer floating-point instructions and no loop, the processor runs ahead into the next vector.
const SHORT_KERNEL: usize = 40;
/// An access brings its tests and its slower alternatives.
const ACCESS_WEIGHT: usize = 8;

/// `is_local` tells which surfaces are in local memory.
pub fn choose_lanes(
    f: &Function,
    cfg: &Cfg,
    shapes: &Shapes,
    grouping: Grouping,
    target: &Target,
    is_local: impl Fn(u32) -> bool,
) -> u32 {
    if let Some(lanes) = grouping.required_lanes {
        return lanes;
    }
    let native = target.vector_bits / 32;
    if scalar_is_faster(f, cfg, shapes, native) {
        return 1;
    }
    let registers = if target.arch == Arch::Aarch64 || target.has("avx512f") {
        32
    } else {
        16
    };
    let pressure = register_pressure(f, cfg, shapes);
    let weight = |value: Value| match f[value].op.access() {
        Some(_) => ACCESS_WEIGHT,
        None => usize::from(!shapes.is_uniform(value)),
    };
    let size: usize = cfg.insts(f).map(weight).sum();
    let is_straight =
        cfg.loops().next().is_none() && !cfg.insts(f).any(|value| f[value].op == Op::Barrier);
    let floats = cfg
        .insts(f)
        .filter(|&value| !shapes.is_uniform(value) && f[value].ty.is_float())
        .count();
    // Locked instructions and calls of the driver take as long for each lane at any width.
    let serial_surplus = |value: Value| match f[value].op {
        Op::Atomic(..)
            if f.as_const(f[value].args[operand::SURFACE])
                .is_some_and(|surface| is_local(surface as u32)) =>
        {
            -1
        }
        Op::Atomic(..) | Op::HostCall => 1,
        _ => 0,
    };
    let is_serial = cfg.insts(f).map(serial_surplus).sum::<i32>() > 0;
    let is_futile = is_straight && floats < SHORT_KERNEL || is_serial && floats == 0;
    let fits = |factor: &u32| {
        !is_futile
            && pressure * factor <= registers
            && size * *factor as usize <= CODE_BUDGET
            && native * factor <= MAX_LANES as u32
    };
    let mut lanes = native * [4, 2].into_iter().find(fits).unwrap_or(1);

    if let Some(extent) = grouping.extent(grouping.lane_cursor()) {
        let is_wasteful = |lanes: u32| {
            extent <= lanes / 2
                || lanes > native && extent.next_multiple_of(lanes) > extent + extent / 8
        };
        while lanes > 1 && is_wasteful(lanes) {
            lanes /= 2;
        }
    }
    lanes
}

/// The most 32-bit varying values that an innermost loop, or a kernel without loops, keeps at once.
fn register_pressure(f: &Function, cfg: &Cfg, shapes: &Shapes) -> u32 {
    let counts = |value: Value| {
        shapes[value] == Shape::Varying
            && f[value].ty != BOOL
            && !matches!(f[value].op, Op::Load(_))
    };
    let live = live_in(f, cfg, counts);
    let is_innermost = |each: &Loop| {
        cfg.body(*each)[1..]
            .iter()
            .all(|&block| cfg.loop_at(block).is_none())
    };
    let mut regions: Vec<&[Block]> = cfg
        .loops()
        .filter(is_innermost)
        .map(|each| cfg.body(each))
        .collect();
    if regions.is_empty() {
        regions.push(&cfg.order);
    }

    let mut most = 0;
    for region in regions {
        // A value that only passes through a loop can wait in memory.
        let used: FxHashSet<Value> = region
            .iter()
            .flat_map(|&block| f.uses(block))
            .filter(|&value| counts(value))
            .collect();
        for &block in region {
            let later = f[block]
                .exit
                .edges()
                .iter()
                .flat_map(|edge| live[edge.to.index()].iter().copied());
            let mut now: FxHashSet<Value> = later
                .chain(f[block].exit.uses())
                .filter(|value| used.contains(value))
                .collect();
            let words = |value: Value| f[value].ty.bits().div_ceil(32);
            let mut total: u32 = now.iter().map(|&value| words(value)).sum();
            for &value in f[block].insts.iter().rev() {
                total -= if now.remove(&value) { words(value) } else { 0 };
                total += f[value]
                    .args
                    .iter()
                    .filter(|&&arg| counts(arg) && now.insert(arg))
                    .map(|&arg| words(arg))
                    .sum::<u32>();
                most = most.max(total);
            }
        }
    }
    most
}
