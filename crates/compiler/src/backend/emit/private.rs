//! Emits accesses to the private variables in a batch's scratch memory.
//!
//! All private memory is interleaved, so that a uniform index is one SIMD move. A slot holds one
//! variable, in units of its elements. The private surface holds variables of all types, in words.
//! With four lanes `a` to `d`, a `short[4]` lies like this:
//!
//! ```text
//! in a slot:               a0 b0 c0 d0  a1 b1 c1 d1  a2 b2 c2 d2  a3 b3 c3 d3
//! in the private surface:  a0 a1  b0 b1  c0 c1  d0 d1  a2 a3  b2 b3  c2 c3  d2 d3
//! ```
//!
//! An access whose slot is known needs no ladder. Its offset is clamped to the slot, so a stray one
//! touches only private memory, and idle lanes can read safely. No other thread uses that memory, so a
//! store may read the bytes of idle lanes and write them back.

use super::environment::{BatchMemory, Environment};
use super::simd::{Simd, gather, scatter};
use super::values::strided_vector;
use crate::assembly::BinaryOp::{Add, And, LShr, Mul, Or, Shl, Xor};
use crate::assembly::{CastOp, Intrinsic, Operand, Type, Writer};
use crate::backend::analysis::ranges::Range;
use crate::backend::ir::{PrivateSlot, Value};
use softgen_abi::frame::PRIVATE_WORD;

pub fn load(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    slot: PrivateSlot,
    value: Value,
) -> Operand {
    let [offset] = env.kernel.f.operands(value);
    let ty = Type::from(env.kernel.f[value].ty);
    let offsets = clamp(w, env, slot, offset, ty);
    match slot {
        PrivateSlot::Surface => PrivateSurface::new(&env.simd, memory.surface).load(w, offsets, ty),
        PrivateSlot::Interleaved { start, .. } => {
            Rows::in_frame(w, env, memory, start).load(w, offsets, ty)
        }
    }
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
    let offsets = clamp(w, env, slot, offset, data.ty.scalar());
    match slot {
        PrivateSlot::Surface => {
            PrivateSurface::new(&env.simd, memory.surface).store(w, offsets, data, mask)
        }
        PrivateSlot::Interleaved { start, .. } => {
            Rows::in_frame(w, env, memory, start).store(w, offsets, data, mask)
        }
    }
}

/// Returns `offset`, as a scalar if it is uniform, changed so that a `ty` there lies inside the slot.
fn clamp(w: &mut Writer, env: &Environment, slot: PrivateSlot, offset: Value, ty: Type) -> Operand {
    let size = match slot {
        PrivateSlot::Surface => env.program.private_size,
        PrivateSlot::Interleaved { size, .. } => size,
    };
    let last = size.saturating_sub(ty.bytes());
    let offsets = env.values.scalar_or_vector(w, offset);
    if env.kernel.ranges[offset].within(Range::new(0, last.into())) {
        return offsets;
    }
    w.intrinsic(
        Intrinsic::UMin,
        &[offsets, offsets.ty.constant(last.into())],
    )
}

/// Memory in which each element lies beside the same element of the other lanes.
///
/// The methods take one work-item's offset, or a SIMD vector with each lane's. The caller vouches that
/// these are inside, those of idle lanes too.
#[derive(Clone, Copy)]
struct Rows<'a> {
    simd: &'a Simd,
    start: Operand,
}

impl<'a> Rows<'a> {
    fn in_frame(w: &mut Writer, env: &'a Environment, memory: &BatchMemory, start: u32) -> Self {
        Self {
            simd: &env.simd,
            start: w.offset_by(memory.frame, start * env.simd.lanes),
        }
    }

    fn load(self, w: &mut Writer, offsets: Operand, ty: Type) -> Operand {
        let loaded = if offsets.ty.is_vector() {
            let offsets = self.of_lanes(w, offsets, ty.bytes());
            gather::gather(w, self.simd, ty, self.start, offsets, None)
        } else {
            let row = self.row(w, offsets);
            w.load(ty.vector(self.simd.lanes), row)
        };
        // Some lanes may never have written their element.
        w.freeze(loaded)
    }

    fn store(self, w: &mut Writer, offsets: Operand, data: Operand, mask: Option<Operand>) {
        if offsets.ty.is_vector() {
            let offsets = self.of_lanes(w, offsets, data.ty.scalar().bytes());
            return scatter::scatter(w, self.simd, &[data], self.start, offsets, mask);
        }
        let row = self.row(w, offsets);
        match mask {
            Some(mask) => scatter::store_masked_unshared(w, self.simd, data, row, mask),
            None => w.store(data, row),
        }
    }

    /// Returns the address of the first lane's element at `offset`.
    fn row(self, w: &mut Writer, offset: Operand) -> Operand {
        let scaled = w.binary_const(Mul, offset, self.simd.lanes.into());
        let scaled = w.cast(CastOp::ZExt, scaled, Type::I64);
        w.offset(self.start, scaled)
    }

    /// Returns the distance from `start` to each lane's element, which has `size` bytes.
    fn of_lanes(self, w: &mut Writer, offsets: Operand, size: u32) -> Operand {
        let lanes = self.simd.lanes;
        let scaled = w.binary_const(Mul, offsets, lanes.into());
        let in_row = strided_vector(w, Type::I32.constant(0), size.into(), lanes);
        w.binary(Add, scaled, in_row)
    }
}

/// The private surface, whose methods take offsets as those of [`Rows`] do. An offset is rounded down
/// to a multiple of its element's size, or of a word's if that is less.
pub struct PrivateSurface<'a>(Rows<'a>);

impl<'a> PrivateSurface<'a> {
    pub fn new(simd: &'a Simd, start: Operand) -> Self {
        Self(Rows { simd, start })
    }

    /// Reads an element of type `ty` for each lane.
    pub fn load(&self, w: &mut Writer, offsets: Operand, ty: Type) -> Operand {
        let word = word_offsets(w, offsets);
        let low = self.0.load(w, word, Type::I32);
        let bits = match ty.bytes() {
            PRIVATE_WORD => low,
            size @ ..PRIVATE_WORD => {
                let shifts = self.shifts(w, offsets, size);
                let shifted = w.binary(LShr, low, shifts);
                w.cast(CastOp::Trunc, shifted, Type::int(size * 8))
            }
            _ => {
                let next = w.binary_const(Add, word, PRIVATE_WORD.into());
                let high = self.0.load(w, next, Type::I32);
                let [low, high] = [low, high].map(|half| w.cast(CastOp::ZExt, half, Type::I64));
                let high = w.binary_const(Shl, high, 32);
                w.binary(Or, low, high)
            }
        };
        w.cast(CastOp::Bitcast, bits, ty)
    }

    /// Writes each active lane's element of `data`.
    pub fn store(&self, w: &mut Writer, offsets: Operand, data: Operand, mask: Option<Operand>) {
        let size = data.ty.scalar().bytes();
        let bits = w.cast(CastOp::Bitcast, data, Type::int(size * 8));
        let word = word_offsets(w, offsets);
        let mut low = w.resize(bits, Type::I32, false);
        if size < PRIVATE_WORD {
            let shifts = self.shifts(w, offsets, size);
            let field = w.binary(Shl, low.ty.constant((1 << (size * 8)) - 1), shifts);
            let others = w.binary_const(Xor, field, u64::MAX);
            let old = self.0.load(w, word, Type::I32);
            let kept = w.binary(And, old, others);
            let new = w.binary(Shl, low, shifts);
            low = w.binary(Or, kept, new);
        }
        self.0.store(w, word, low, mask);
        if size > PRIVATE_WORD {
            let high = w.binary_const(LShr, bits, 32);
            let high = w.cast(CastOp::Trunc, high, Type::I32);
            let next = w.binary_const(Add, word, PRIVATE_WORD.into());
            self.0.store(w, next, high, mask);
        }
    }

    /// Returns the position of each lane's element of `size` bytes in its word, in bits.
    fn shifts(&self, w: &mut Writer, offsets: Operand, size: u32) -> Operand {
        let bytes = w.binary_const(And, offsets, (PRIVATE_WORD - size).into());
        let bits = w.binary_const(Shl, bytes, 3);
        match bits.ty.is_vector() {
            true => bits,
            false => w.splat(bits, self.0.simd.lanes),
        }
    }
}

fn word_offsets(w: &mut Writer, offsets: Operand) -> Operand {
    w.binary_const(And, offsets, !u64::from(PRIVATE_WORD - 1))
}
