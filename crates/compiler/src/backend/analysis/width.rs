//! Estimates how many SIMD registers each varying value should span.
//!
//! A batch with more lanes than a register holds gives the processor independent work to overlap,
//! and spreads the cost of scalar code over more work-items. That pays only while the live values
//! still fit in registers, or nearly so. It also multiplies the code, and with it the build time.
//!
//! The estimate only chooses between right compilations, so it assumes nothing that a result
//! depends on.

use super::liveness::live_in;
use super::shapes::{Shape, Shapes};
use crate::backend::ir::*;
use crate::backend::surfaces::Surfaces;
use rustc_hash::FxHashSet;
use softgen_abi::frame::MAX_LANES;
use softgen_abi::kernel::{Arch, Target};

/// How far a kernel may grow by getting more lanes.
#[derive(Clone, Copy)]
struct Budget {
    instructions: usize,
    /// The registers that its live values may take.
    registers: u32,
}

/// The most SIMD instructions that a kernel usually grows to.
const CODE_BUDGET: usize = 1200;
/// With AVX2, a kernel without loops gains from a second register even if it then spills, since it
/// reloads each value only about once. This was fitted on an AMD Zen.
const STRAIGHT_AVX2: Budget = Budget {
    instructions: 1600,
    registers: 48,
};
/// In a kernel without loops and with fewer floating-point instructions than this, the processor
/// runs ahead into the next batch by itself.
const SHORT_KERNEL: usize = 40;
/// That holds only for up to this many accesses, since each needs scalar work in every batch.
const FEW_ACCESSES: usize = 4;
/// An access counts as this many instructions, for its tests and its slower alternatives.
const ACCESS_WEIGHT: usize = 8;
/// The most work-items that any of the GPUs runs in lock step.
const GPU_LANES: u32 = 32;

/// The number of 32-bit lanes in one of the target's SIMD registers.
pub fn native_lanes(target: &Target) -> u32 {
    target.vector_bits / 32
}

/// The number of the target's SIMD registers.
pub fn register_count(target: &Target) -> u32 {
    match target.arch == Arch::Aarch64 || target.has("avx512f") {
        true => 32,
        false => 16,
    }
}

/// Returns 1, 2 or 4: the number of registers that a 32-bit value is best spread over.
pub fn registers_per_value(
    f: &Function,
    cfg: &Cfg,
    shapes: &Shapes,
    surfaces: &Surfaces,
    target: &Target,
) -> u32 {
    let has = |test: fn(Op) -> bool| cfg.insts(f).any(|value| test(f[value].op));
    let is_checked = has(|op| op == Op::Probe);
    let synchronises = has(|op| matches!(op, Op::Atomic(..) | Op::Fence { .. }));
    // A probe costs about the same for a batch of any size, and far more than a spill. A kernel whose
    // work-items may wait for each other gets no wider batches than in a plain run.
    let favours_probes = is_checked && !synchronises;
    // A read that stands for an atomic one is no race, so a barrier that is missing after it shows
    // only where work-items see different values. More lock step than a GPU has would hide that.
    let most_lanes = match is_checked && synchronises {
        true => GPU_LANES,
        false => MAX_LANES as u32,
    };
    if !favours_probes && !gains_from_lanes(f, cfg, shapes, surfaces) {
        return 1;
    }
    let registers = register_count(target);
    let pressure = register_pressure(f, cfg, shapes, target.arch == Arch::X86_64);
    let weight = |value: Value| match f[value].op.access() {
        Some(_) => ACCESS_WEIGHT,
        None => usize::from(!shapes.is_uniform(value)),
    };
    let size: usize = cfg.insts(f).map(weight).sum();
    let is_straight_avx2 = target.has("avx2") && registers == 16 && cfg.loops().next().is_none();
    let fits = |&factor: &u32| {
        let budget = match factor {
            2 if is_straight_avx2 => STRAIGHT_AVX2,
            _ => Budget {
                instructions: CODE_BUDGET,
                registers,
            },
        };
        (favours_probes || pressure * factor <= budget.registers)
            && size * factor as usize <= budget.instructions
            && native_lanes(target) * factor <= most_lanes
    };
    [4, 2].into_iter().find(fits).unwrap_or(1)
}

/// Whether the kernel has latency that more lanes could hide, or scalar work that they could share.
fn gains_from_lanes(f: &Function, cfg: &Cfg, shapes: &Shapes, surfaces: &Surfaces) -> bool {
    let is_straight =
        cfg.loops().next().is_none() && !cfg.insts(f).any(|value| f[value].op == Op::Barrier);
    let floats = cfg
        .insts(f)
        .filter(|&value| !shapes.is_uniform(value) && f[value].ty.is_float())
        .count();
    // Locked instructions and calls of the driver take the same time for each lane at any width.
    // Atomics in local memory are plain accesses, and count the other way.
    let serial_surplus = |value: Value| match f[value].op {
        Op::Atomic(..)
            if f.known_surface(value)
                .is_some_and(|id| surfaces.is_local(id)) =>
        {
            -1
        }
        Op::Atomic(..) | Op::HostCall => 1,
        _ => 0,
    };
    let accesses = cfg.insts(f).filter_map(|value| f.access(value)).count();
    let is_serial = cfg.insts(f).map(serial_surplus).sum::<i32>() > 0;
    let is_short = is_straight && floats < SHORT_KERNEL && accesses <= FEW_ACCESSES;
    !(is_short || is_serial && floats == 0)
}

/// The most 32-bit varying values that an innermost loop, or a kernel without loops, has live at once.
fn register_pressure(f: &Function, cfg: &Cfg, shapes: &Shapes, is_x86: bool) -> u32 {
    let counts = |value: Value| {
        shapes[value] == Shape::Varying
            && f[value].ty != BOOL
            && !matches!(f[value].op, Op::Load(_))
    };
    let live = live_in(f, cfg, counts);
    let mut regions: Vec<(&[Block], bool)> = cfg
        .loops()
        .filter(|&each| cfg.is_innermost(each))
        .map(|each| (cfg.body(each), is_x86 && !shapes.diverges(f, each.latch)))
        .collect();
    if regions.is_empty() {
        regions.push((&cfg.order, false));
    }

    let mut most = 0;
    for (region, reads_from_memory) in regions {
        // A value that only passes through a loop can wait in memory. On x86, so can one that the
        // loop only reads, because an instruction can take an operand from there. That is not
        // counted on where lanes leave at different times, since a wider batch waits longer for the last.
        let defined: FxHashSet<Value> = region.iter().flat_map(|&block| f[block].defs()).collect();
        let counts =
            |value: Value| counts(value) && (defined.contains(&value) || !reads_from_memory);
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
