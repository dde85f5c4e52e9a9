//! Estimates whether a kernel is faster in SIMD lanes than one work-item at a time.
//!
//! It nearly always is. The exception is a loop that does little but chase indices, as in a sparse
//! matrix or a graph. A gather costs more for each lane than a scalar load does, and it costs the same
//! for the lanes that have already left the loop.
//!
//! The estimate only chooses between two right compilations, so it assumes nothing that a result
//! depends on.

use super::guesses::Guesses;
use super::shapes::Shapes;
use crate::backend::ir::*;

// These are rough cycles for one work-item. They were chosen so that each of the benchmarks' kernels
// gets its faster form on Ice Lake.
const SCALAR_INTEGER: f32 = 0.3;
/// Floating-point chains wait for their latency.
const SCALAR_FLOAT: f32 = 1.0;
const SCALAR_ACCESS: f32 = 0.9;
const MISPREDICTION: f32 = 2.0;
const SUSPENSION: f32 = 8.0;
const NEXT_WORK_ITEM: f32 = 1.5;
const GATHER: f32 = 2.0;
const LANE_BY_LANE: f32 = 1.2;

/// The number of iterations that any loop is assumed to have.
const ITERATIONS: f32 = 8.0;
/// The share of lanes that is assumed to be active in a loop which lanes leave at different times.
const OCCUPANCY: f32 = 0.4;
/// Scalar code must win by this factor, since choosing it wrongly loses far more than the opposite.
const MARGIN: f32 = 1.1;

/// Compares the estimated time of scalar code with that of batches of `lanes` work-items.
pub fn scalar_is_faster(f: &Function, cfg: &Cfg, shapes: &Shapes, lanes: u32) -> bool {
    let guesses = Guesses::new(f, cfg, shapes, lanes);
    // How often each block runs for one work-item, in scalar code and in a batch.
    let mut runs = vec![(1.0, 1.0); f.block_count()];
    for each in cfg.loops() {
        // Neighbours that count towards one bound leave a loop nearly together.
        let in_step = |test: Value| {
            matches!(f[test].op, Op::IntCmp(_))
                && f[test]
                    .args
                    .iter()
                    .all(|&arg| shapes[arg].stride().is_some())
        };
        let leave_apart = f[each.latch]
            .exit
            .condition()
            .is_some_and(|test| !shapes.is_uniform(test) && !in_step(test));
        let occupancy = if leave_apart { OCCUPANCY } else { 1.0 };
        for block in cfg.body(each) {
            let (by_item, by_batch) = &mut runs[block.index()];
            *by_item *= ITERATIONS;
            *by_batch = *by_batch * ITERATIONS / occupancy;
        }
    }

    let shared = 1.0 / lanes as f32;
    // Gives the cost of an instruction for one work-item, in scalar code and in a batch.
    let costs = |value: Value| {
        let inst = &f[value];
        let Some(AccessOperands {
            access,
            element,
            index,
            ..
        }) = f.access(value)
        else {
            return match inst.op {
                Op::Element(_) | Op::Arg(_) | Op::Id(..) | Op::Count => (0.0, 0.0),
                Op::Barrier => (SUSPENSION, SUSPENSION * shared),
                Op::SlotLoad(_) | Op::SlotStore(_) if !shapes.is_uniform(inst.args[1]) => {
                    (SCALAR_ACCESS, GATHER)
                }
                _ if inst.ty.is_float() => (SCALAR_FLOAT, shared),
                _ => (SCALAR_INTEGER, shared),
            };
        };
        let count = f32::from(access.count);
        let size = element.bytes() as f32;
        let stride = guesses
            .of(shapes, index)
            .map(|step| (step as f32 * access.scale as f32).abs());
        let batched = match inst.op {
            Op::Atomic(Atomic::Update(_), _) if stride != Some(0.0) => LANE_BY_LANE,
            Op::Atomic(..) if stride != Some(0.0) => 2.0 * LANE_BY_LANE,
            _ if stride.is_some_and(|stride| stride <= 16.0 * size) => 2.0 * count * shared,
            _ => GATHER * (count * size / size.max(4.0)).ceil(),
        };
        (SCALAR_ACCESS * count, batched)
    };

    let mut scalar = NEXT_WORK_ITEM;
    let mut batched = 0.0;
    for &block in &cfg.order {
        let (by_item, by_batch) = runs[block.index()];
        for (one, all) in f[block].insts.iter().map(|&value| costs(value)) {
            scalar += one * by_item;
            batched += all * by_batch;
        }
        scalar += if shapes.diverges(f, block) {
            MISPREDICTION * by_item
        } else {
            0.0
        };
    }
    scalar * MARGIN < batched
}
