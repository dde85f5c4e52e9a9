//! Questions about masks, the SIMD vectors of `i1` that say which lanes are active.
//!
//! Where a mask is optional, `None` means that every lane is active. A mask is never empty, because
//! a batch skips the code in which none of its lanes take part.

use super::unit::Simd;
use crate::assembly::{BinaryOp, CastOp, Intrinsic, Operand, Predicate, Type, Writer};

/// Returns an integer whose bit `l` is lane `l` of `conditions`.
pub fn to_bits(w: &mut Writer, conditions: Operand) -> Operand {
    w.reinterpret(conditions, Type::int(conditions.ty.count()))
}

/// Like [`to_bits`] for the active lanes. Conditions that fill several registers give their bits one
/// register at a time, which is cheaper than packing them.
pub fn ballot(w: &mut Writer, simd: &Simd, conditions: Operand, mask: Option<Operand>) -> Operand {
    let Some(registers) = in_registers(w, simd, conditions, mask) else {
        let active = only_active(w, conditions, mask);
        return to_bits(w, active);
    };
    let ty = Type::int(conditions.ty.count());
    let mut all = ty.constant(0);
    for (number, words) in (0..).zip(registers) {
        let conditions = w.conditions_of(words);
        let bits = to_bits(w, conditions);
        let bits = w.resize(bits, ty, false);
        let bits = w.binary_const(BinaryOp::Shl, bits, number * u64::from(words.ty.count()));
        all = w.binary(BinaryOp::Or, all, bits);
    }
    all
}

pub fn any(w: &mut Writer, simd: &Simd, conditions: Operand) -> Operand {
    let bits = combined_bits(w, simd, BinaryOp::Or, conditions, None);
    w.compare_const(Predicate::Ne, bits, 0)
}

pub fn all(w: &mut Writer, simd: &Simd, conditions: Operand) -> Operand {
    let bits = combined_bits(w, simd, BinaryOp::And, conditions, None);
    w.compare_const(Predicate::Eq, bits, u64::MAX)
}

/// Tells whether `conditions` is false in every active lane.
pub fn no_active(
    w: &mut Writer,
    simd: &Simd,
    conditions: Operand,
    mask: Option<Operand>,
) -> Operand {
    let bits = combined_bits(w, simd, BinaryOp::Or, conditions, mask);
    w.compare_const(Predicate::Eq, bits, 0)
}

/// Like [`to_bits`] for the active lanes, but conditions that fill several registers are first combined
/// into one by `op`. That is cheaper than packing them.
fn combined_bits(
    w: &mut Writer,
    simd: &Simd,
    op: BinaryOp,
    conditions: Operand,
    mask: Option<Operand>,
) -> Operand {
    let registers = in_registers(w, simd, conditions, mask)
        .into_iter()
        .flatten();
    let conditions = match registers.reduce(|a, b| w.binary(op, a, b)) {
        Some(combined) => w.conditions_of(combined),
        None => only_active(w, conditions, mask),
    };
    to_bits(w, conditions)
}

/// Returns the conditions of the active lanes as words, if those fill more than one register.
fn in_registers(
    w: &mut Writer,
    simd: &Simd,
    conditions: Operand,
    mask: Option<Operand>,
) -> Option<Vec<Operand>> {
    let native = simd.processor.register_bits / 32;
    if simd.processor.has_mask_registers || conditions.ty.count() <= native {
        return None;
    }
    let words = w.words_of(conditions);
    let mask = mask.map(|mask| w.words_of(mask));
    let words = only_active(w, words, mask);
    Some(w.split(words, native))
}

/// Makes `conditions` false in the idle lanes.
pub fn only_active(w: &mut Writer, conditions: Operand, mask: Option<Operand>) -> Operand {
    mask.map_or(conditions, |mask| w.binary(BinaryOp::And, conditions, mask))
}

/// Replaces the idle lanes of `vector` with those of `idle`.
pub fn fill_idle(w: &mut Writer, vector: Operand, mask: Option<Operand>, idle: Operand) -> Operand {
    mask.map_or(vector, |mask| w.select(mask, vector, idle))
}

/// Returns a mask for an instruction that must be given one.
pub fn or_full(mask: Option<Operand>, lanes: u32) -> Operand {
    mask.unwrap_or(Type::BOOL.vector(lanes).constant(1))
}

/// Returns an `i64` whose bit `l` is set if lane `l` is active.
pub fn active_bits(w: &mut Writer, lanes: u32, mask: Option<Operand>) -> Operand {
    let bits = mask.map_or(Type::int(lanes).constant(u64::MAX), |mask| to_bits(w, mask));
    w.cast(CastOp::ZExt, bits, Type::I64)
}

/// Returns the number of the lowest lane among [`active_bits`].
pub fn lowest_lane(w: &mut Writer, bits: Operand) -> Operand {
    let is_never_zero = Type::BOOL.constant(1);
    w.intrinsic(Intrinsic::Cttz, &[bits, is_never_zero])
}

/// Returns the number of the highest lane among [`active_bits`].
pub fn highest_lane(w: &mut Writer, bits: Operand) -> Operand {
    let is_never_zero = Type::BOOL.constant(1);
    let above = w.intrinsic(Intrinsic::Ctlz, &[bits, is_never_zero]);
    w.binary_const(BinaryOp::Xor, above, 63)
}
