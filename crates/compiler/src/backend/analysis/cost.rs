//! Estimates a kernel's time in SIMD lanes, and one work-item at a time.
//!
//! Lanes are nearly always faster. One exception is a loop that does little but chase indices, as in a
//! sparse matrix or a graph. A gather costs more for each lane than a scalar load does, and it costs the
//! same for the lanes that have already left the loop. The other is a kernel whose own vectors fill the
//! registers already, and would only have to be transposed.
//!
//! The estimate only chooses between right compilations, so it assumes nothing that a result
//! depends on.

use super::packs::Packs;
use super::segments::SegmentFinder;
use super::width::{native_lanes, register_count};
use crate::backend::ir::*;
use crate::backend::unit::Unit;
use softgen_abi::kernel::Target;

/// Rough cycles on one kind of processor. They were chosen so that each of the benchmarks' kernels gets
/// its faster form.
struct Costs {
    scalar_integer: f32,
    /// Floating-point chains wait for their latency.
    scalar_float: f32,
    scalar_access: f32,
    misprediction: f32,
    suspension: f32,
    next_work_item: f32,
    /// One instruction on a whole SIMD register.
    simd_operation: f32,
    /// A move of a whole register, as part of an access with one element in each lane, or with several.
    simd_move: f32,
    transposed_move: f32,
    /// Keeping one register's worth in memory for an iteration of a loop.
    spill: f32,
    /// These two are for one lane.
    gather: f32,
    lane_by_lane: f32,
}

/// These were fitted on an Intel Ice Lake.
const AVX512: Costs = Costs {
    scalar_integer: 0.3,
    scalar_float: 1.0,
    scalar_access: 0.9,
    misprediction: 2.0,
    suspension: 8.0,
    next_work_item: 1.5,
    simd_operation: 1.0,
    simd_move: 2.0,
    transposed_move: 2.0,
    spill: 1.0,
    gather: 2.0,
    lane_by_lane: 1.2,
};

/// These were fitted on an AMD Zen. They also serve narrower registers, for which nothing was measured.
const AVX2: Costs = Costs {
    transposed_move: 5.0,
    spill: 3.0,
    gather: 2.3,
    ..AVX512
};

/// The number of iterations that any loop is assumed to have.
const ITERATIONS: f32 = 8.0;
/// The share of lanes that is assumed to be active in a loop which lanes leave at different times.
const OCCUPANCY: f32 = 0.4;
/// The same if the lanes count together, and only their bounds differ.
const OCCUPANCY_WHEN_COUNTING: f32 = 0.7;
const FEW_LANES: u32 = 2;
/// Lanes whose runs are further apart than this many elements are gathered.
const WIDEST_PITCH: f32 = 16.0;

/// The cycles for one work-item.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub scalar: f32,
    pub batched: f32,
}

/// Estimates `unit` with its present shapes. A batch counts as one register for each value, so two
/// numbers of lanes differ only by the shapes that they give.
pub fn estimate(unit: &Unit) -> Estimate {
    let (f, cfg, shapes) = (unit.function(), unit.cfg(), unit.shapes());
    let costs = Costs::of(unit.target);
    // How often each block runs for one work-item, in scalar code and in a batch.
    let mut runs = vec![(1.0, 1.0); f.block_count()];
    for each in cfg.loops() {
        let occupancy = occupancy(unit, each);
        for block in cfg.body(each) {
            let (by_item, by_batch) = &mut runs[block.index()];
            *by_item *= ITERATIONS;
            *by_batch = *by_batch * ITERATIONS / occupancy;
        }
    }

    let mut total = Estimate {
        scalar: costs.next_work_item,
        batched: 0.0,
    };
    let may_stop = cfg.insts(f).any(|value| f[value].op == Op::Barrier);
    let packs = &if may_stop {
        Packs::default()
    } else {
        Packs::new(f, &cfg)
    };
    let definitions = Definitions::new(f, &cfg);
    let use_counts = f.use_counts(&cfg);
    for &(user, inserted) in &packs.loose {
        let by_item = definitions
            .block(user)
            .map_or(1.0, |block| runs[block.index()].0);
        total.scalar += inserted as f32 * costs.simd_operation * by_item;
    }
    for &block in &cfg.order {
        let (by_item, by_batch) = runs[block.index()];
        for &value in &f[block].insts {
            let Estimate { scalar, batched } = match f.access(value) {
                Some(operands) => {
                    let is_used = use_counts[value.index()] > 0;
                    costs.of_access(unit, packs, value, &operands, is_used)
                }
                None => costs.of_instruction(unit, packs, value),
            };
            total.scalar += scalar * by_item;
            total.batched += batched * by_batch;
        }
        if cfg.loop_at(block).is_some() {
            let params = f[block].params.iter();
            let carried = params.filter(|&&param| shapes[param].stride().is_none());
            let share =
                |param: &Value| 1.0 / elements_together(unit, packs.length(*param), f[*param].ty);
            let spills =
                |values: f32| (values - register_count(unit.target) as f32 * 0.75).max(0.0);
            total.scalar +=
                spills(carried.clone().map(share).sum()) * costs.scalar_access * 2.0 * by_item;
            total.batched +=
                spills(carried.count() as f32) * costs.spill * share_of_register(unit) * by_batch;
        }
        if shapes.diverges(f, block) {
            total.scalar += costs.misprediction * by_item;
        }
    }
    total
}

fn occupancy(unit: &Unit, of: Loop) -> f32 {
    let (f, shapes) = (unit.function(), unit.shapes());
    let Some(test) = f[of.latch].exit.condition() else {
        return 1.0;
    };
    let is_regular = |arg: &&Value| shapes[**arg].stride().is_some() && !f.is_literal(**arg);
    let is_order =
        matches!(f[test].op, Op::IntCmp(order) if !matches!(order, IntCmp::Eq | IntCmp::Ne));
    let mut operands = f[test].args.iter();
    match f[test].op {
        _ if shapes.is_uniform(test) => 1.0,
        // Neighbours that count towards one bound leave a loop nearly together.
        Op::IntCmp(_) if operands.clone().all(|&arg| shapes[arg].stride().is_some()) => 1.0,
        _ if is_order && operands.next().filter(is_regular).is_some() => OCCUPANCY_WHEN_COUNTING,
        _ => OCCUPANCY,
    }
}

impl Costs {
    fn of(target: &Target) -> &'static Self {
        match target.has("avx512f") {
            true => &AVX512,
            false => &AVX2,
        }
    }

    fn of_instruction(&self, unit: &Unit, packs: &Packs, value: Value) -> Estimate {
        let f = unit.function();
        let inst = &f[value];
        let share = share_of_register(unit);
        let operation = self.simd_operation * share;
        let together = elements_together(unit, packs.length(value), inst.ty);
        let (scalar, batched) = match inst.op {
            Op::Element(_) | Op::Arg(_) | Op::Id(..) | Op::Count => (0.0, 0.0),
            Op::Barrier => (self.suspension, self.suspension * share),
            Op::SlotLoad(_) | Op::SlotStore(_) if !unit.shapes().is_uniform(inst.args[1]) => {
                (self.scalar_access, self.gather)
            }
            _ if together > 1.0 => (self.simd_operation / together, operation),
            _ if inst.ty.is_float() => (self.scalar_float, operation),
            _ => (self.scalar_integer, operation),
        };
        Estimate { scalar, batched }
    }

    fn of_access(
        &self,
        unit: &Unit,
        packs: &Packs,
        value: Value,
        operands: &AccessOperands,
        is_used: bool,
    ) -> Estimate {
        let (f, shapes) = (unit.function(), unit.shapes());
        let AccessOperands {
            access,
            element,
            index,
            ..
        } = *operands;
        let count = f32::from(access.count);
        let size = element.bytes() as f32;
        // A batch of very few lanes gains too little from a right guess to risk a wrong one.
        let step = match unit.lanes() > FEW_LANES {
            true => unit.guesses().of(&shapes, index),
            false => shapes[index].stride(),
        };
        let stride = step.map(|step| (step as f32 * access.scale as f32).abs());
        let moves = count * share_of_register(unit);
        let gathers = self.gather * (count * size / size.max(4.0)).ceil();
        let has_places = || {
            let constants = unit.lane_constants();
            let finder = SegmentFinder {
                f,
                shapes: &shapes,
                constants: &constants,
                lanes: unit.lanes(),
            };
            constants.of(index).is_some() || finder.contiguous_lanes(operands) > 1
        };
        let batched = match (f[value].op, stride) {
            (_, Some(0.0)) => self.simd_move * moves,
            (Op::Atomic(Atomic::Update(_), _), _) if !is_used => self.lane_by_lane,
            // The lanes' results come back through memory.
            (Op::Atomic(..), _) => 2.0 * self.lane_by_lane,
            (_, Some(stride)) if stride <= size => self.simd_move * moves,
            (_, Some(stride)) if stride <= WIDEST_PITCH * size => self.transposed_move * moves,
            _ if has_places() => gathers.min(self.transposed_move * moves + self.gather / 4.0),
            _ => gathers,
        };
        let length = if packs.accesses.contains(&value) {
            access.count.into()
        } else {
            1
        };
        let scalar = self.scalar_access * (count / elements_together(unit, length, element)).ceil();
        Estimate { scalar, batched }
    }
}

/// How many elements of a vector of this `length` fit into a register.
fn elements_together(unit: &Unit, length: usize, ty: Ty) -> f32 {
    let room = unit.target.vector_bits / ty.bits().max(8);
    length.min(room.max(1) as usize) as f32
}

/// The share of an instruction on a whole register that falls to each work-item.
fn share_of_register(unit: &Unit) -> f32 {
    1.0 / native_lanes(unit.target).min(unit.lanes()) as f32
}
