//! The rung for a pointer that turns out to lead into the private surface.
//!
//! Each work-item sees its own private surface at the same address, so the other rungs cannot serve
//! it. They fail by themselves, since the table gives that surface the size 0 and no cache of a flat
//! pointer ever holds it. This rung finds each lane's offset, and `emit/private.rs` moves the words.

use super::addresses::LaneAddresses;
use super::bounds;
use super::facts::SurfaceKind;
use super::guard::Guard;
use super::rungs::Test;
use crate::assembly::BinaryOp::{Add, And};
use crate::assembly::{CastOp, Operand, Predicate, Type, Writer};
use crate::backend::emit::private::PrivateSurface;
use crate::backend::emit::simd::masks;
use softgen_abi::frame::{PRIVATE_SURFACE, PRIVATE_WORD};

pub fn load(w: &mut Writer, at: &LaneAddresses, mut guard: Guard) {
    let offsets = offsets(w, at, &mut guard);
    guard.then(w, |w| {
        let run = at.facts.run;
        let read = |index: u32| {
            let offsets = element_offsets(w, at, offsets, index);
            let elements = surface(at).load(w, offsets, run.element);
            match at.facts.has_one_address() {
                true => w.extract_at(elements, 0),
                false => elements,
            }
        };
        (0..run.count).map(read).collect()
    });
}

pub fn store(w: &mut Writer, at: &LaneAddresses, mut guard: Guard) {
    let offsets = offsets(w, at, &mut guard);
    guard.then(w, |w| {
        for (index, &element) in (0..).zip(at.operands.data) {
            let offsets = element_offsets(w, at, offsets, index);
            let elements = at.env.values.vector(w, element);
            let mask = at.mask(w);
            surface(at).store(w, offsets, elements, mask);
        }
        Vec::new()
    });
}

fn surface<'a>(at: &'a LaneAddresses) -> PrivateSurface<'a> {
    PrivateSurface::new(&at.env.simd, at.private_surface)
}

fn element_offsets(w: &mut Writer, at: &LaneAddresses, first: Operand, index: u32) -> Operand {
    let distance = index * at.facts.run.element.bytes();
    w.binary_const(Add, first, distance.into())
}

/// Returns the `i32` offset of each lane's run, or one for all lanes, and gives `guard` the tests.
/// Idle lanes get the offset 0, which is inside if any other is.
fn offsets(w: &mut Writer, at: &LaneAddresses, guard: &mut Guard) -> Operand {
    guard.test(Test::IsPrivate, || {
        // The flat surface has the next lower number.
        let predicate = match at.facts.surface {
            SurfaceKind::MaybeFlat => Predicate::Ule,
            _ => Predicate::Eq,
        };
        w.compare_const(predicate, at.surface, PRIVATE_SURFACE.into())
    });
    let at = &at.in_private_surface(w);
    let offsets = if at.facts.has_uniform_index {
        let offset = at.first_lane_offset(w, 0);
        guard.test(Test::WindowInside, || {
            let limit = at.limit(w, at.facts.run.bytes());
            w.compare(Predicate::Ult, offset, limit)
        });
        w.cast(CastOp::Trunc, offset, Type::I32)
    } else {
        let offsets = bounds::lane_offsets(w, at, guard);
        let mask = at.mask(w);
        masks::fill_idle(w, offsets, mask, offsets.ty.constant(0))
    };
    guard.test(Test::Aligned, || {
        let unit = at.facts.run.element.bytes().min(PRIVATE_WORD);
        let low_bits = w.binary_const(And, offsets, (unit - 1).into());
        if !low_bits.ty.is_vector() {
            return w.compare_const(Predicate::Eq, low_bits, 0);
        }
        let is_misaligned = w.compare_const(Predicate::Ne, low_bits, 0);
        masks::no_active(w, &at.env.simd, is_misaligned, None)
    });
    offsets
}
