//! Emits accesses to the private variables in a batch's scratch memory.
//!
//! A slot holds one variable for all lanes. With four lanes `a` to `d`, an `int[2]` lies in one of
//! two ways:
//!
//! ```text
//! interleaved:      a0 b0 c0 d0  a1 b1 c1 d1      a uniform index is one SIMD move
//! not interleaved:  a0 a1  b0 b1  c0 c1  d0 d1    the variable can be given an address
//! ```
//!
//! These accesses need no ladder. An offset is clamped to the slot, so a stray one touches only the
//! lane's own variable, and idle lanes can read safely.

use super::environment::{BatchMemory, Environment};
use super::simd::{gather, scatter};
use super::values::strided_vector;
use crate::assembly::{BinaryOp, CastOp, Intrinsic, Operand, Type, Writer};
use crate::backend::analysis::ranges::Range;
use crate::backend::ir::{PrivateSlot, Value};

/// Where the lanes' elements are.
enum Elements {
    /// They lie side by side from this address on.
    Contiguous(Operand),
    /// Each lies at its own offset from `start`.
    Scattered { start: Operand, offsets: Operand },
}

pub fn load(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    slot: PrivateSlot,
    value: Value,
) -> Operand {
    let [offset] = env.kernel.f.operands(value);
    let ty = Type::from(env.kernel.f[value].ty);
    let loaded = match locate(w, env, memory, slot, offset, ty) {
        Elements::Contiguous(address) => w.load(ty.vector(env.simd.lanes), address),
        Elements::Scattered { start, offsets } => {
            gather::gather(w, &env.simd, ty, start, offsets, None)
        }
    };
    // Some lanes may never have written their element.
    w.freeze(loaded)
}

pub fn store(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    slot: PrivateSlot,
    value: Value,
) {
    let [offset, data] = env.kernel.f.operands(value);
    let mask = env.values.mask(w, value);
    let data = env.values.vector(w, data);
    match locate(w, env, memory, slot, offset, data.ty.scalar()) {
        Elements::Contiguous(address) => match mask {
            Some(mask) => scatter::store_masked_unshared(w, &env.simd, data, address, mask),
            None => w.store(data, address),
        },
        Elements::Scattered { start, offsets } => {
            scatter::scatter(w, &env.simd, &[data], start, offsets, mask);
        }
    }
}

/// Finds the elements of type `ty` that lie `offset` bytes into each lane's variable.
fn locate(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    slot: PrivateSlot,
    offset: Value,
    ty: Type,
) -> Elements {
    let lanes = env.simd.lanes;
    let (start, size, is_interleaved) = match slot {
        PrivateSlot::Surface => (memory.surface, env.program.private_size, false),
        PrivateSlot::Interleaved { start, size } => {
            (w.offset_by(memory.frame, start * lanes), size, true)
        }
    };
    let is_contiguous = (is_interleaved || lanes == 1) && env.values.is_uniform(offset);
    let mut inside = if is_contiguous {
        env.values.compact(w, offset)
    } else {
        env.values.vector(w, offset)
    };
    let last = size - ty.bytes();
    if !env.kernel.ranges[offset].within(Range::new(0, last.into())) {
        inside = w.intrinsic(Intrinsic::UMin, &[inside, inside.ty.constant(last.into())]);
    }
    let scale = if is_interleaved { lanes } else { 1 };
    let scaled = w.binary_const(BinaryOp::Mul, inside, scale.into());
    if is_contiguous {
        let scaled = w.cast(CastOp::ZExt, scaled, Type::I64);
        return Elements::Contiguous(w.offset(start, scaled));
    }
    let lane_stride = if is_interleaved { ty.bytes() } else { size };
    let lane_starts = strided_vector(w, Type::I32.constant(0), lane_stride.into(), lanes);
    let offsets = w.binary(BinaryOp::Add, scaled, lane_starts);
    Elements::Scattered { start, offsets }
}
