//! Lets lanes that have different surfaces take turns at one ladder.
//!
//! ```text
//! pending = the active lanes
//! repeat:
//!     surface = that of the lowest pending lane
//!     the ladder, for the pending lanes that have this surface
//! until no lane is pending
//! ```
//!
//! The lanes nearly always agree, and then there is one turn. Each turn serves at least the lowest
//! pending lane, so the loop ends. The surface of an idle lane is never looked up.

use super::addresses::LaneAddresses;
use crate::assembly::BinaryOp::{And, Xor};
use crate::assembly::{CastOp, Likelihood, Operand, Predicate, Type, Writer};
use crate::backend::emit::simd::masks;

/// Has `ladder` write the access for one surface. It must give a scalar or a SIMD vector of each of
/// the `elements`. If the surface varies, each lane of the results has what its own turn gave.
pub fn by_surface(
    w: &mut Writer,
    at: &LaneAddresses,
    elements: &[Type],
    ladder: impl FnOnce(&mut Writer, &LaneAddresses) -> Vec<Operand>,
) -> Vec<Operand> {
    if !at.facts.surface_varies {
        return ladder(w, at);
    }
    let lanes = at.facts.lanes;
    // The pending lanes go round the loop as words, for the reason that `values.rs` gives.
    let mask = at.mask(w);
    let active = w.cast(CastOp::SExt, masks::or_full(mask, lanes), Type::I32);
    let zeros = elements.iter().map(|ty| ty.vector(lanes).constant(0));
    let head = w.label();
    w.jump_with(head, [active].into_iter().chain(zeros).collect());

    let state = w.start_join(head);
    let pending = w.conditions_of(state[0]);
    let bits = masks::active_bits(w, lanes, Some(pending));
    let lane = masks::lowest_lane(w, bits);
    let surface = w.extract(at.surface, lane);
    let wanted = w.splat(surface, lanes);
    let agrees = w.compare(Predicate::Eq, at.surface, wanted);
    let agrees = w.cast(CastOp::SExt, agrees, Type::I32);
    let served_words = w.binary(And, state[0], agrees);
    let served = w.conditions_of(served_words);
    let mut turn = *at;
    (turn.surface, turn.turn) = (surface, Some(served));
    let results = ladder(w, &turn);

    let served = w.conditions_of(served_words);
    let merge = |(result, &earlier): (Operand, &Operand)| {
        let result = match result.ty.is_vector() {
            true => result,
            false => w.splat(result, lanes),
        };
        w.select(served, result, earlier)
    };
    let merged: Vec<Operand> = results.into_iter().zip(&state[1..]).map(merge).collect();
    let left = w.binary(Xor, state[0], served_words);
    let is_left = w.conditions_of(left);
    let has_more = masks::any(w, &at.env.simd, is_left);
    let done = w.branch_unless(has_more, Likelihood::Unlikely);
    w.jump_with(head, [&[left], &merged[..]].concat());
    w.start(done);
    merged
}
