//! Reductions, scans, and permutations whose pattern is known only at run time.

use super::unit::Simd;
use super::{gather, masks, operators};
use crate::assembly::BinaryOp::{Add, LShr, Shl};
use crate::assembly::{CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::ir::Bin;

/// Combines the active lanes into a scalar, by folding the SIMD vector in half again and again.
pub fn reduce(w: &mut Writer, op: Bin, vector: Operand, mask: Option<Operand>) -> Operand {
    let mut rest = masks::fill_idle(w, vector, mask, identity(op, vector.ty));
    while rest.ty.count() > 1 {
        let halves = w.split(rest, rest.ty.count() / 2);
        rest = operators::binary(w, op, halves[0], halves[1]);
    }
    w.extract_at(rest, 0)
}

/// Combines each lane with all active lanes below it. Each step doubles how many it has taken in:
///
/// ```text
/// a  b    c      d
/// a  a+b  b+c    c+d
/// a  a+b  a+b+c  a+b+c+d
/// ```
pub fn inclusive_scan(w: &mut Writer, op: Bin, vector: Operand, mask: Option<Operand>) -> Operand {
    let mut sums = masks::fill_idle(w, vector, mask, identity(op, vector.ty));
    for step in 0..vector.ty.count().ilog2() {
        let earlier = shift_up(w, op, sums, 1 << step);
        sums = operators::binary(w, op, earlier, sums);
    }
    sums
}

/// Like [`inclusive_scan`], but leaves out each lane's own value.
pub fn exclusive_scan(w: &mut Writer, op: Bin, vector: Operand, mask: Option<Operand>) -> Operand {
    let inclusive = inclusive_scan(w, op, vector, mask);
    shift_up(w, op, inclusive, 1)
}

/// Moves each value up by `distance` lanes, and fills the lowest lanes with the identity of `op`.
fn shift_up(w: &mut Writer, op: Bin, vector: Operand, distance: u32) -> Operand {
    let lanes = vector.ty.count();
    let pick = |lane| lanes + lane - distance;
    w.shuffle(identity(op, vector.ty), vector, lanes, pick)
}

/// Returns the operand with which `op` leaves its other operand unchanged.
fn identity(op: Bin, ty: Type) -> Operand {
    let sign_bit = 1 << (ty.element_bits() - 1);
    match op {
        Bin::Mul => ty.constant(1),
        Bin::And | Bin::UMin => ty.constant(u64::MAX),
        Bin::SMin => ty.constant(sign_bit - 1),
        Bin::SMax => ty.constant(sign_bit),
        Bin::FAdd => ty.float_constant(-0.0),
        Bin::FMul => ty.float_constant(1.0),
        Bin::FMin | Bin::FMax => ty.float_constant(f64::NAN),
        _ => ty.constant(0),
    }
}

/// Returns the SIMD vector whose lane `l` is lane `picks[l]` of `vector`. Processors permute 32-bit
/// words, so narrower elements are widened and 64-bit ones are moved in two halves.
pub fn permute(w: &mut Writer, simd: &Simd, vector: Operand, picks: Operand) -> Operand {
    let bits = vector.ty.element_bits();
    let integers = w.cast(CastOp::Bitcast, vector, Type::int(bits));
    let mut result = integers.ty.constant(0);
    for shift in (0..bits.into()).step_by(32) {
        let words = w.binary_const(LShr, integers, shift);
        let words = w.resize(words, Type::I32, false);
        let moved = permute_words(w, simd, words, picks);
        let moved = w.resize(moved, integers.ty, false);
        let moved = w.binary_const(Shl, moved, shift);
        result = w.binary(Add, result, moved);
    }
    w.cast(CastOp::Bitcast, result, vector.ty)
}

fn permute_words(w: &mut Writer, simd: &Simd, words: Operand, picks: Operand) -> Operand {
    let (instruction, width) = match simd.lanes {
        16.. if simd.processor.register_bits == 512 => (Intrinsic::X86Permute512, 16),
        8.. if simd.processor.has_avx2 => (Intrinsic::X86Permute256, 8),
        _ => {
            let table = simd.spill_area(w);
            w.store(words, table);
            let offsets = w.binary_const(Shl, picks, 2);
            return gather::gather(w, simd, Type::I32, table, offsets, None);
        }
    };
    // The instruction picks within one register. If the batch fills several, each register of the
    // result tries every source in turn, and a lane keeps the last that starts at or below its pick.
    let sources = w.split(words, width);
    let mut results = Vec::new();
    for picks in w.split(picks, width) {
        let mut result = w.intrinsic(instruction, &[sources[0], picks]);
        for (number, &source) in (1..).zip(&sources[1..]) {
            let moved = w.intrinsic(instruction, &[source, picks]);
            let is_reached = w.compare_const(Predicate::Sgt, picks, (number * width - 1).into());
            result = w.select(is_reached, moved, result);
        }
        results.push(result);
    }
    w.concat(&results)
}
