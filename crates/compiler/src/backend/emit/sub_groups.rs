//! Emits the instructions that combine the lanes of a batch.
//!
//! In a kernel that uses sub-groups a batch is exactly one sub-group, so these are SIMD
//! instructions. Except for [`any`], each has a mask as its first operand, and then its data.
//!
//! Assumes: a mask is never empty. Reductions, scans and ballots leave idle lanes out. A shuffle
//! may name an idle lane, and then gives whatever that lane holds.

use super::alternatives::Alternatives;
use super::environment::Environment;
use super::simd::{across_lanes, masks};
use crate::assembly::{BinaryOp, Operand, Type, Writer};
use crate::backend::ir::{Bin, Value};

/// Tells whether `condition` holds in any lane, active or not.
pub fn any(w: &mut Writer, env: &Environment, condition: Value) -> Operand {
    let Some(edges) = env.edge_mask(condition) else {
        let condition = env.values.vector(w, condition);
        return masks::any(w, &env.simd, condition);
    };
    let ways = Alternatives::new(w);
    let in_first_lane = edges.holds_in_first_lane(w, &env.values);
    ways.attempt(w, vec![in_first_lane], |_| vec![Type::BOOL.constant(1)]);
    let found = ways.otherwise(w, |w| {
        let conditions = edges.lanes(w, &env.values);
        vec![masks::any(w, &env.simd, conditions)]
    });
    found[0]
}

/// Returns an `i32` with a bit for each active lane in which the condition holds.
pub fn ballot(w: &mut Writer, env: &Environment, value: Value) -> Operand {
    let (mask, condition) = mask_and_data(w, env, value);
    let bits = masks::ballot(w, &env.simd, condition, mask);
    w.resize(bits, Type::I32, false)
}

/// Returns what the first active lane holds.
pub fn first(w: &mut Writer, env: &Environment, value: Value) -> Operand {
    let [source] = env.kernel.f.operands(value);
    if env.values.is_uniform(source) {
        return env.values.compact(w, source);
    }
    let (mask, data) = mask_and_data(w, env, value);
    let active = masks::active_bits(w, env.simd.lanes, mask);
    let lane = masks::lowest_lane(w, active);
    w.extract(data, lane)
}

/// Gives each lane what the lane of its choice holds. A lane number that is too large wraps.
pub fn shuffle(w: &mut Writer, env: &Environment, value: Value) -> Operand {
    let values = &env.values;
    let inst = &env.kernel.f[value];
    let [source, lane] = env.kernel.f.operands(value);
    let chosen_lanes = |w: &mut Writer| {
        let lanes = values.scalar_or_vector(w, lane);
        w.binary_const(BinaryOp::And, lanes, (env.simd.lanes - 1).into())
    };
    if values.is_uniform(source) {
        return values.compact(w, source);
    }
    if let Some(copy) = values.stack_copy(source)
        && values.is_uniform(lane)
        && !prefers_register_broadcast(env, lane)
    {
        // A broadcast from memory costs only a load, while one from a register competes with the
        // arithmetic. The load is volatile, or LLVM would read the register after all.
        let lane = chosen_lanes(w);
        let address = w.element_address(inst.ty.into(), copy, lane);
        return w.load_volatile(inst.ty.into(), address);
    }
    let data = values.vector(w, source);
    if let Some(picks) = env.kernel.lane_constants.of(lane) {
        let lanes = env.simd.lanes;
        return w.permute(data, lanes, |lane| picks[lane as usize] as u32 % lanes);
    }
    let lanes = chosen_lanes(w);
    if lanes.ty.is_vector() {
        across_lanes::permute(w, &env.simd, data, lanes)
    } else {
        w.extract(data, lanes)
    }
}

/// When eight lanes fill half of a 512-bit register the shuffle unit has time to spare, so it takes
/// every second broadcast off the load units.
fn prefers_register_broadcast(env: &Environment, lane: Value) -> bool {
    let is_even = env
        .kernel
        .f
        .as_const(lane)
        .is_some_and(|lane| lane % 2 == 0);
    env.simd.processor.register_bits == 512 && env.simd.lanes == 8 && is_even
}

pub fn reduce(w: &mut Writer, env: &Environment, op: Bin, value: Value) -> Operand {
    let (mask, data) = mask_and_data(w, env, value);
    across_lanes::reduce(w, op, data, mask)
}

pub fn scan(w: &mut Writer, env: &Environment, op: Bin, value: Value) -> Operand {
    let (mask, data) = mask_and_data(w, env, value);
    across_lanes::inclusive_scan(w, op, data, mask)
}

fn mask_and_data(w: &mut Writer, env: &Environment, value: Value) -> (Option<Operand>, Operand) {
    let mask = env.values.mask(w, value);
    let [data] = env.kernel.f.operands(value);
    let data = env.values.vector(w, data);
    (mask, data)
}
