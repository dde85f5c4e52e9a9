//! Estimates whether a kernel is faster in SIMD lanes at all.
//!
//! It nearly always is. The exception is a loop that does little but chase indices, as in a sparse
//! matrix or a graph: a gather costs more for each lane than a scalar load, and costs as much for
//! the lanes that have already left the loop.

use crate::backend::analysis::guesses::Guesses;
use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;

// Rough cycles for one work-item, chosen so that the benchmarks' kernels get their faster form on Ice Lake.
const SCALAR_INTEGER: f32 = 0.3;
/// Floating-point chains wait for their latency.
const SCALAR_FLOAT: f32 = 1.0;
const SCALAR_ACCESS: f32 = 0.9;
const MISPREDICTION: f32 = 2.0;
const SUSPENSION: f32 = 8.0;
const NEXT_WORK_ITEM: f32 = 1.5;
const GATHER: f32 = 2.0;
const LANE_BY_LANE: f32 = 1.2;

/// Guesses: iterations of a loop, and the share of lanes still in one that they leave apart.
const ITERATIONS: f32 = 8.0;
const OCCUPANCY: f32 = 0.4;
/// A wrong choice of scalar code loses far more than a wrong choice of vectors.
const MARGIN: f32 = 1.1;

pub fn scalar_is_faster(f: &Function, cfg: &Cfg, shapes: &Shapes, lanes: u32) -> bool {
    let guesses = Guesses::new(f, cfg, shapes, lanes);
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
            let (by_item, by_vector) = &mut runs[block.index()];
            (*by_item, *by_vector) = (*by_item * ITERATIONS, *by_vector * ITERATIONS / occupancy);
        }
    }

    let shared = 1.0 / lanes as f32;
    let costs = |value: Value| {
        let inst = &f[value];
        let Some(access) = inst.op.access() else {
            return match inst.op {
                Op::Element(_) | Op::Arg(_) | Op::Id(..) => (0.0, 0.0),
                Op::Barrier => (SUSPENSION, SUSPENSION * shared),
                Op::SlotLoad(_) | Op::SlotStore(_) if !shapes.is_uniform(inst.args[1]) => {
                    (SCALAR_ACCESS, GATHER)
                }
                _ if inst.ty.is_float() => (SCALAR_FLOAT, shared),
                _ => (SCALAR_INTEGER, shared),
            };
        };
        let (count, size) = (
            f32::from(access.count),
            f.element_type(value).bytes() as f32,
        );
        let stride = guesses
            .of(shapes, inst.args[operand::INDEX])
            .map(|step| (step as f32 * access.scale as f32).abs());
        let vector = match inst.op {
            Op::Atomic(Atomic::Update(_), _) if stride != Some(0.0) => LANE_BY_LANE,
            Op::Atomic(..) if stride != Some(0.0) => 2.0 * LANE_BY_LANE,
            _ if stride.is_some_and(|stride| stride <= 16.0 * size) => 2.0 * count * shared,
            _ => GATHER * (count * size / size.max(4.0)).ceil(),
        };
        (SCALAR_ACCESS * count, vector)
    };

    let (mut scalar, mut vector) = (NEXT_WORK_ITEM, 0.0);
    for &block in &cfg.order {
        let (by_item, by_vector) = runs[block.index()];
        for (one, all) in f[block].insts.iter().map(|&value| costs(value)) {
            scalar += one * by_item;
            vector += all * by_vector;
        }
        scalar += if shapes.diverges(f, block) {
            MISPREDICTION * by_item
        } else {
            0.0
        };
    }
    scalar * MARGIN < vector
}
