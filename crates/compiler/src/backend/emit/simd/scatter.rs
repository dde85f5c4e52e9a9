//! Stores that must leave the memory of idle lanes as it is: masked stores and scatters.
//!
//! Nothing here tests bounds. The caller vouches for the addresses.

use super::unit::Simd;
use super::{each_lane, gather, masks, transpose};
use crate::assembly::{BinaryOp, CastOp, Intrinsic, Operand, Type, Writer};

/// Stores `values` one after another, without a mask.
pub fn store_consecutive(w: &mut Writer, values: &[Operand], start: Operand) {
    for (index, &value) in (0..).zip(values) {
        let address = w.offset_by(start, index * value.ty.bytes());
        w.store(value, address);
    }
}

/// Stores the active lanes of `vector`, and does not touch the bytes of the others.
pub fn store_masked(w: &mut Writer, vector: Operand, address: Operand, mask: Operand) {
    let align = Type::I32.constant(1);
    let args = [vector, address, align, mask];
    w.typed_intrinsic(Intrinsic::MaskedStore, Type::VOID, &args);
}

/// Like [`store_masked`], for local and private memory. No other thread uses those, so the bytes of
/// idle lanes may be read and written back.
pub fn store_masked_unshared(
    w: &mut Writer,
    simd: &Simd,
    vector: Operand,
    address: Operand,
    mask: Operand,
) {
    if simd.processor.has_mask_registers {
        return store_masked(w, vector, address, mask);
    }
    let old = w.load(vector.ty, address);
    let old = w.freeze(old);
    let blended = w.select(mask, vector, old);
    w.store(blended, address);
}

/// Writes each active lane's `elements` side by side, at `start` plus its unsigned 32-bit offset.
/// Where lanes overlap, the highest wins, as if the work-items had run in order.
pub fn scatter(
    w: &mut Writer,
    simd: &Simd,
    elements: &[Operand],
    start: Operand,
    offsets: Operand,
    mask: Option<Operand>,
) {
    let run = elements[0].ty.vector(elements.len() as u32);
    if simd.processor.scatters(simd.lanes) && matches!(run.bytes(), 4 | 8) {
        let lane_after_lane = transpose::interleave(w, simd, elements);
        let (middle, offsets) = gather::to_signed_offsets(w, start, offsets);
        let addresses = w.offset(middle, offsets);
        let joined = w.concat(&lane_after_lane);
        let runs = w.reinterpret(joined, Type::int(run.bytes() * 8).vector(simd.lanes));
        let align = Type::I32.constant(1);
        let args = [runs, addresses, align, masks::or_full(mask, simd.lanes)];
        w.typed_intrinsic(Intrinsic::MaskedScatter, Type::VOID, &args);
        return;
    }
    for_each_run(w, simd, elements, (start, offsets), mask, Writer::store);
}

/// Gives `body` each active lane's `elements` as one vector, with the address that [`scatter`] would use.
pub fn for_each_run(
    w: &mut Writer,
    simd: &Simd,
    elements: &[Operand],
    (start, offsets): (Operand, Operand),
    mask: Option<Operand>,
    body: impl Fn(&mut Writer, Operand, Operand),
) {
    let run = elements[0].ty.vector(elements.len() as u32);
    let lane_after_lane = transpose::interleave(w, simd, elements);
    // The loop spills the offsets at the start of the spill area, so the runs go after them.
    let area = simd.spill_area(w);
    let runs = w.offset_by(area, offsets.ty.bytes());
    store_consecutive(w, &lane_after_lane, runs);
    each_lane::for_each_unrolled(w, simd, mask, &[offsets], |w, lane, scalars| {
        let before = w.binary_const(BinaryOp::Mul, lane, run.bytes().into());
        let own = w.offset(runs, before);
        let values = w.load(run, own);
        let offset = w.cast(CastOp::ZExt, scalars[0], Type::I64);
        let address = w.offset(start, offset);
        body(w, values, address);
    });
}
