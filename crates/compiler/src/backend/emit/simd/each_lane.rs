//! Loops that visit the active lanes one at a time, for work that has no SIMD instruction.
//!
//! The operands are stored in the spill area, from which each iteration loads its lane's scalars.
//! The code therefore has the same size for any number of lanes.

use super::masks;
use super::unit::Simd;
use crate::assembly::{BinaryOp, Operand, Predicate, Type, Writer};
use crate::backend::emit::alternatives::Alternatives;

/// The number of lanes that one iteration of an unrolled loop visits.
const UNROLLED_LANES: u32 = 8;

/// Runs `body` for each active lane, from the lowest up, with the lane's number and its part of
/// each operand. If `body` gives a result, they are returned as a SIMD vector.
pub fn for_each(
    w: &mut Writer,
    simd: &Simd,
    mask: Option<Operand>,
    operands: &[Operand],
    body: impl FnOnce(&mut Writer, Operand, &[Operand]) -> Option<Operand>,
) -> Option<Operand> {
    if simd.lanes == 1 {
        let scalar = |&each: &Operand| {
            if each.ty.is_vector() {
                w.extract_at(each, 0)
            } else {
                each
            }
        };
        let scalars: Vec<Operand> = operands.iter().map(scalar).collect();
        let result = body(w, Type::I64.constant(0), &scalars);
        return result.map(|result| w.splat(result, 1));
    }
    let spilled = Spilled::new(w, simd, operands);
    let remaining = w.variable(Type::I64);
    let active = masks::active_bits(w, simd.lanes, mask);
    w.store(active, remaining);

    let head = w.fall_through();
    let bits = w.load(Type::I64, remaining);
    let lane = masks::lowest_lane(w, bits);
    let scalars = spilled.scalars(w, lane);
    let result = body(w, lane, &scalars);
    if let Some(result) = result {
        let address = w.element_address(result.ty, spilled.end, lane);
        w.store(result, address);
    }
    // `bits & (bits - 1)` clears the lowest bit that is set.
    let below = w.binary_const(BinaryOp::Sub, bits, 1);
    let bits = w.binary(BinaryOp::And, bits, below);
    w.store(bits, remaining);
    let has_more = w.compare_const(Predicate::Ne, bits, 0);
    w.branch_if(has_more, head);

    let results = w.load(result?.ty.vector(simd.lanes), spilled.end);
    // Idle lanes have stored no result.
    Some(w.freeze(results))
}

/// Like [`for_each`], for a body so short that finding the next lane would cost as much again. When
/// all lanes are active, an unrolled loop runs instead.
pub fn for_each_unrolled(
    w: &mut Writer,
    simd: &Simd,
    mask: Option<Operand>,
    operands: &[Operand],
    body: impl Fn(&mut Writer, Operand, &[Operand]),
) {
    let loops = Alternatives::new(w);
    let unrolls = simd.lanes > 1;
    let is_full = mask
        .filter(|_| unrolls)
        .map(|mask| masks::all(w, simd, mask));
    let unrolled = |w: &mut Writer| {
        let spilled = Spilled::new(w, simd, operands);
        let step = simd.lanes.min(UNROLLED_LANES);
        let open = w.begin_loop(Type::I64.constant(0));
        for ahead in 0..step {
            let lane = w.binary_const(BinaryOp::Add, open.index, ahead.into());
            let scalars = spilled.scalars(w, lane);
            body(w, lane, &scalars);
        }
        w.end_loop(open, step, Type::I64.constant(simd.lanes.into()));
        Vec::new()
    };
    if unrolls {
        loops.attempt(w, Vec::from_iter(is_full), unrolled);
    }
    if mask.is_some() || !unrolls {
        loops.attempt(w, Vec::new(), |w| {
            for_each(w, simd, mask, operands, |w, lane, scalars| {
                body(w, lane, scalars);
                None
            });
            Vec::new()
        });
    }
    loops.finish(w);
}

/// Operands that lie one after another at the start of the spill area. Constants take no room.
struct Spilled {
    /// Each operand with its address.
    operands: Vec<(Operand, Operand)>,
    /// The address at which the free space starts.
    end: Operand,
}

impl Spilled {
    fn new(w: &mut Writer, simd: &Simd, operands: &[Operand]) -> Self {
        let mut spilled = Self {
            operands: Vec::new(),
            end: simd.spill_area(w),
        };
        for &operand in operands {
            spilled.operands.push((operand, spilled.end));
            if operand.as_constant().is_none() {
                w.store(operand, spilled.end);
                spilled.end = w.offset_by(spilled.end, operand.ty.bytes());
            }
        }
        spilled
    }

    /// Returns one lane's part of each operand.
    fn scalars(&self, w: &mut Writer, lane: Operand) -> Vec<Operand> {
        let scalar = |&(operand, array): &(Operand, Operand)| {
            let ty = operand.ty.scalar();
            match operand.as_constant() {
                Some(bits) => ty.constant(bits),
                None if !operand.ty.is_vector() => operand,
                None => {
                    let address = w.element_address(ty, array, lane);
                    w.load(ty, address)
                }
            }
        };
        self.operands.iter().map(scalar).collect()
    }
}
