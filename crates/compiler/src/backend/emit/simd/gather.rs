//! Reads from a different address in each lane: `start` plus that lane's 32-bit offset.
//!
//! Nothing here tests bounds. The caller vouches for the offsets of the active lanes, and for the
//! offset 0, at which idle lanes may read instead of their own.

use super::unit::Simd;
use super::{masks, operators};
use crate::assembly::BinaryOp::{Add, LShr, Mul, Shl, Sub, Xor};
use crate::assembly::{CastOp, Intrinsic, Operand, Type, Writer};

/// Reads one element of type `ty` in each lane. The offsets must be below 2^31.
pub fn gather(
    w: &mut Writer,
    simd: &Simd,
    ty: Type,
    start: Operand,
    offsets: Operand,
    mask: Option<Operand>,
) -> Operand {
    if !simd.processor.gathers(simd.lanes) || ty.bytes() < 4 {
        let elements = load_each(w, simd, ty, start, offsets, mask);
        return w.build_vector(&elements);
    }
    let vector = ty.vector(simd.lanes);
    let addresses = w.offset(start, offsets);
    let align = Type::I32.constant(1);
    let mask = masks::or_full(mask, simd.lanes);
    let args = [addresses, align, mask, vector.constant(0)];
    w.typed_intrinsic(Intrinsic::MaskedGather, vector, &args)
}

/// Like [`gather`], for any unsigned offsets. Elements narrower than a word are allowed only on a
/// processor that does not gather; one that does uses [`gather_words`] for them.
pub fn gather_unsigned(
    w: &mut Writer,
    simd: &Simd,
    ty: Type,
    start: Operand,
    offsets: Operand,
    mask: Option<Operand>,
) -> Operand {
    if !simd.processor.gathers(simd.lanes) {
        return gather(w, simd, ty, start, offsets, mask);
    }
    let (middle, offsets) = to_signed_offsets(w, start, offsets);
    gather(w, simd, ty, middle, offsets, mask)
}

/// Returns an address 2 GiB after `start`, and the signed offsets that lead from it to the same
/// places. Gather and scatter instructions take signed offsets, but a surface can have 4 GiB.
pub fn to_signed_offsets(w: &mut Writer, start: Operand, offsets: Operand) -> (Operand, Operand) {
    let middle = w.offset_by(start, 1_u64 << 31);
    let signed = w.binary_const(Xor, offsets, 1 << 31);
    (middle, signed)
}

/// Reads `count` neighbouring words in each lane, as a way to gather bytes or shorts, for which
/// there is no instruction. A word that would end outside the memory is read from further back and
/// shifted into place, so no lane needs a mask. `limit`, which is not 0, is the limit for a word.
pub fn gather_words(
    w: &mut Writer,
    simd: &Simd,
    count: u32,
    start: Operand,
    offsets: Operand,
    limit: Operand,
) -> Vec<Operand> {
    let last = w.binary_const(Sub, limit, 1);
    let last = w.cast(CastOp::Trunc, last, Type::I32);
    let last = w.splat(last, simd.lanes);
    let gather_word = |index: u32| {
        let wanted = w.binary_const(Add, offsets, (index * 4).into());
        let inside = w.intrinsic(Intrinsic::UMin, &[wanted, last]);
        let word = gather_unsigned(w, simd, Type::I32, start, inside, None);
        let extra_bytes = w.binary(Sub, wanted, inside);
        let extra_bits = w.binary_const(Shl, extra_bytes, 3);
        operators::shift(w, LShr, word, extra_bits)
    };
    (0..count).map(gather_word).collect()
}

/// Makes an ordinary load for each lane, with unsigned offsets. Idle lanes read at `start`, which
/// avoids the branch around each load that LLVM's own expansion of a masked gather has.
fn load_each(
    w: &mut Writer,
    simd: &Simd,
    ty: Type,
    start: Operand,
    offsets: Operand,
    mask: Option<Operand>,
) -> Vec<Operand> {
    let offsets = masks::fill_idle(w, offsets, mask, offsets.ty.constant(0));
    let address = lane_addresses(w, simd, start, offsets, 1);
    let load = |lane: u32| {
        let address = address(w, lane);
        w.load(ty, address)
    };
    (0..simd.lanes).map(load).collect()
}

/// Returns a function that writes `start + scale * positions[l]` for a lane `l`. Each address had best be
/// used before the next is made. The products must fit in 32 bits, unsigned.
pub fn lane_addresses(
    w: &mut Writer,
    simd: &Simd,
    start: Operand,
    positions: Operand,
    scale: u32,
) -> impl Fn(&mut Writer, u32) -> Operand + use<> {
    // The processor's addressing modes scale by up to 8.
    let unit = 1 << scale.trailing_zeros().min(3);
    let positions = w.binary_const(Mul, positions, (scale / unit).into());
    // Loading the positions back from memory is faster than extracting them from a register. The
    // loads are volatile, or LLVM would turn them into extractions.
    let spilled = simd.spilled_offsets(w);
    w.store(positions, spilled);
    move |w, lane| {
        let place = w.offset_by(spilled, 4 * lane);
        let position = w.load_volatile(Type::I32, place);
        let position = w.cast(CastOp::ZExt, position, Type::I64);
        w.element_address(Type::int(unit * 8), start, position)
    }
}
