//! Questions about masks, the SIMD vectors of `i1` that say which lanes are active.
//!
//! Where a mask is optional, `None` means that every lane is active. A mask is never empty, because
//! a batch skips the code in which none of its lanes take part.

use crate::assembly::{BinaryOp, CastOp, Intrinsic, Operand, Predicate, Type, Writer};

/// Returns an integer whose bit `l` is lane `l` of `conditions`.
pub fn to_bits(w: &mut Writer, conditions: Operand) -> Operand {
    w.reinterpret(conditions, Type::int(conditions.ty.count()))
}

pub fn any(w: &mut Writer, conditions: Operand) -> Operand {
    let bits = to_bits(w, conditions);
    w.compare_const(Predicate::Ne, bits, 0)
}

pub fn all(w: &mut Writer, conditions: Operand) -> Operand {
    let bits = to_bits(w, conditions);
    w.compare_const(Predicate::Eq, bits, u64::MAX)
}

/// Tells whether `conditions` is false in every active lane.
pub fn no_active(w: &mut Writer, conditions: Operand, mask: Option<Operand>) -> Operand {
    let active = only_active(w, conditions, mask);
    let bits = to_bits(w, active);
    w.compare_const(Predicate::Eq, bits, 0)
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
