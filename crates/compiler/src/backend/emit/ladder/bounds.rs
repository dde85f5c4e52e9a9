//! Writes the tests that an access lies inside its surface, with the addresses that they vouch for.
//!
//! Memory safety rests on this file. A test may fail for an access that is inside, which only sends
//! it down the ladder, but it must never pass if the rung would touch a byte outside the surface.
//! Each test compares an offset with a *limit*, as `launch::limit_for` defines it.

use super::addresses::LaneAddresses;
use super::guard::Guard;
use super::patterns::Pattern;
use super::rungs::{Test, Window};
use crate::assembly::BinaryOp::{Add, And, Mul, UDiv, URem};
use crate::assembly::{CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::emit::simd::masks;
use crate::backend::emit::values::strided_vector;
use crate::backend::ir::I32;

/// Returns the host address of a window's lowest byte, and gives `guard` the window's tests.
pub fn window(w: &mut Writer, at: &LaneAddresses, guard: &mut Guard, window: Window) -> Operand {
    // The step is the stride in units of the index.
    let step = window.stride.checked_div(at.facts.scale).unwrap_or(0);
    let indices = at.env.values.compact(w, at.operands.index);
    let first_index = match indices.ty.is_vector() {
        true => w.extract_at(indices, 0),
        false => indices,
    };
    guard.test(Test::StrideHolds, || {
        let expected = strided_vector(w, first_index, step, at.facts.lanes);
        let differs = w.compare(Predicate::Ne, indices, expected);
        at.in_no_active_lane(w, differs)
    });
    if window.by_index {
        window_by_index(w, at, guard, window.span, first_index)
    } else {
        window_by_offset(w, at, guard, window, first_index, step)
    }
}

/// Finds the window from the lane that should have the lowest index. If a 32-bit index wraps around
/// within the batch, that lane is about 4 GiB away from the rest, and fails the test for all. A large
/// surface may hold both, so there the wrap has a test of its own.
fn window_by_offset(
    w: &mut Writer,
    at: &LaneAddresses,
    guard: &mut Guard,
    Window { stride, span, .. }: Window,
    first_index: Operand,
    step: i64,
) -> Operand {
    let lowest_index_lane = if step < 0 { at.last_lane() } else { 0 };
    // With a negative scale, the lowest index does not have the lowest offset.
    let lowest_offset_lane = if stride < 0 { at.last_lane() } else { 0 };
    let index = w.binary_const(Add, first_index, (step * lowest_index_lane) as u64);
    guard.test(Test::NoWrap, || {
        let rise = step.unsigned_abs() * at.last_lane() as u64;
        match at.operands.access.signed_index {
            _ if index.ty == at.start.ty => Type::BOOL.constant(1),
            true => w.compare_const(Predicate::Sle, index, i32::MAX as u64 - rise),
            false => w.compare_const(Predicate::Ule, index, u64::from(u32::MAX) - rise),
        }
    });
    let offset = at.offset_at(w, index);
    let distance = stride * (lowest_offset_lane - lowest_index_lane);
    let lowest = w.binary_const(Add, offset, distance as u64);
    window_at(w, at, guard, lowest, span)
}

/// Returns the host address of the window in which the lanes have their fixed places.
pub fn pattern(w: &mut Writer, at: &LaneAddresses, guard: &mut Guard, of: &Pattern) -> Operand {
    let lowest = w.binary_const(Add, at.start, of.lowest as u64);
    window_at(w, at, guard, lowest, of.span)
}

/// Returns the host address of the offset `lowest`, and gives `guard` the test of `span` bytes there.
fn window_at(
    w: &mut Writer,
    at: &LaneAddresses,
    guard: &mut Guard,
    lowest: Operand,
    span: u32,
) -> Operand {
    let lowest = w.cast(CastOp::ZExt, lowest, Type::I64);
    guard.test(Test::WindowInside, || {
        let limit = at.limit(w, span);
        w.compare(Predicate::Ult, lowest, limit)
    });
    let host = at.host_address(w);
    w.offset(host, lowest)
}

/// Serves scalar code, where each instruction counts. It compares the index itself with a number of
/// elements, and leaves the scaling to the processor's addressing mode.
fn window_by_index(
    w: &mut Writer,
    at: &LaneAddresses,
    guard: &mut Guard,
    span: u32,
    index: Operand,
) -> Operand {
    let scale = at.facts.scale as u64;
    guard.test(Test::WindowInside, || {
        let limit = at.limit(w, span);
        let count = divide_rounding_up(w, limit, scale);
        // Below this bound LLVM can move the test out of a loop. A larger index goes to the driver.
        let bound = Type::I64.constant(i32::MAX as u64);
        let count = w.intrinsic(Intrinsic::UMin, &[count, bound]);
        let count = w.resize(count, index.ty, false);
        w.compare(Predicate::Ult, index, count)
    });
    let host = at.host_address(w);
    // Both extensions agree on an index that has passed the test. The driver's rung needs this
    // one, and LLVM can then share it.
    let index = w.resize(index, Type::I64, at.operands.access.signed_index);
    w.element_address(Type::int(scale as u32 * 8), host, index)
}

/// Returns the host address of the first of a batch's contiguous lanes, which may be outside the
/// surface. Gives `guard` the tests that the outermost active lanes, and so all others, are inside.
pub fn overhang(w: &mut Writer, at: &LaneAddresses, guard: &mut Guard) -> Operand {
    let size = at.facts.run.bytes();
    let first = at.first_lane_offset(w, size.into());
    // The offset is negative if idle lanes lie before the start of the surface.
    let first = w.resize(first, at.start.ty, false);
    let first = w.cast(CastOp::SExt, first, Type::I64);
    let active = at.active_bits(w);
    let limit = at.limit(w, size);
    let lowest = masks::lowest_lane(w, active);
    let highest = masks::highest_lane(w, active);
    for (test, lane) in [(Test::LowestInside, lowest), (Test::HighestInside, highest)] {
        guard.test(test, || {
            let distance = w.binary_const(Mul, lane, size.into());
            let offset = w.binary(Add, first, distance);
            w.compare(Predicate::Ult, offset, limit)
        });
    }
    let host = at.host_address(w);
    w.offset(host, first)
}

/// Returns the low 32 bits of each lane's offset, and gives `guard` the test that the runs of the
/// active lanes are inside. `at` must come from [`LaneAddresses::near_lanes`], or be private.
pub fn lane_offsets(w: &mut Writer, at: &LaneAddresses, guard: &mut Guard) -> Operand {
    let index = at.env.values.vector(w, at.operands.index);
    let offsets = at.narrow_offsets(w);
    guard.test(Test::LanesInside, || {
        let limit = at.limit(w, at.facts.run.bytes());
        let (positions, end) = if at.start.ty == Type::I32 {
            (offsets, limit)
        } else if counts_in_units_of_scale(at) {
            in_units_of_scale(w, at, index, limit)
        } else {
            (at.offset_at(w, index), limit)
        };
        let end = w.resize(end, positions.ty, false);
        let end = w.splat_like(end, positions);
        let is_outside = w.compare(Predicate::Uge, positions, end);
        at.in_no_active_lane(w, is_outside)
    });
    offsets
}

/// Like [`lane_offsets`], for an access that [`counts_in_units_of_scale`] and is not proven. Returns a host
/// address, and the number of those units from it to each lane. An idle lane gets 0, which is tested too.
pub fn lane_positions(w: &mut Writer, at: &LaneAddresses, guard: &mut Guard) -> (Operand, Operand) {
    let index = at.env.values.vector(w, at.operands.index);
    let limit = at.limit(w, at.facts.run.bytes());
    let (mut positions, end) = in_units_of_scale(w, at, index, limit);
    if let Some(mask) = at.mask(w) {
        let words = w.words_of(mask);
        positions = w.binary(And, positions, words);
    }
    guard.test(Test::LanesInside, || {
        let end = w.resize(end, positions.ty, false);
        let end = w.splat_like(end, positions);
        let is_outside = w.compare(Predicate::Uge, positions, end);
        masks::no_active(w, &at.env.simd, is_outside, None)
    });
    let host = at.host_address(w);
    let (_, fraction) = divide_start(w, at);
    (w.offset(host, fraction), positions)
}

/// Tells whether a 32-bit index into 64-bit offsets is tested by [`in_units_of_scale`].
pub fn counts_in_units_of_scale(at: &LaneAddresses) -> bool {
    at.start.ty == Type::I64
        && at.env.kernel.f[at.operands.index].ty == I32
        && (1..=1 << 30).contains(&at.facts.scale)
        && !at.facts.may_be_large
}

/// Restates the 64-bit test `start + scale * index < limit` as `positions < end`, in 32-bit lanes,
/// which need half as many registers. With `start = scale * whole + fraction`, it becomes
///
/// ```text
/// whole + index < ceil((limit - fraction) / scale)
/// ```
///
/// where all but one addition and the comparison is scalar work.
fn in_units_of_scale(
    w: &mut Writer,
    at: &LaneAddresses,
    index: Operand,
    limit: Operand,
) -> (Operand, Operand) {
    let scale = at.facts.scale as u64;
    let (whole, fraction) = divide_start(w, at);
    let whole = w.splat_like(whole, index);
    let mut positions = w.binary(Add, index, whole);
    if at.facts.may_wrap_into_surface() {
        // If the start is not negative, a sum that has wrapped is below its index. Taking the index
        // in its place makes the lane fail the test.
        let is_forward = w.compare_const(Predicate::Sge, at.start, 0);
        let floor = w.select(is_forward, index, index.ty.constant(0));
        positions = w.intrinsic(Intrinsic::UMax, &[positions, floor]);
    }

    let room = w.intrinsic(Intrinsic::USubSat, &[limit, fraction]);
    let end = divide_rounding_up(w, room, scale);
    // A start that is more than 4 GiB from the surface has lost bits above, so every lane fails.
    let biased = w.binary_const(Add, at.start, 1 << 32);
    let is_near = w.compare_const(Predicate::Ult, biased, 1 << 33);
    (positions, w.select(is_near, end, Type::I64.constant(0)))
}

/// Returns the low 32 bits of `whole`, and `fraction`, for a start that is within 4 GiB of the surface.
fn divide_start(w: &mut Writer, at: &LaneAddresses) -> (Operand, Operand) {
    let scale = at.facts.scale as u64;
    // This makes the start positive, and changes only the high bits of the quotient.
    let raised = w.binary_const(Add, at.start, scale << 32);
    let whole = w.binary_const(UDiv, raised, scale);
    let whole = w.cast(CastOp::Trunc, whole, Type::I32);
    (whole, w.binary_const(URem, raised, scale))
}

fn divide_rounding_up(w: &mut Writer, value: Operand, divisor: u64) -> Operand {
    let rounded = w.binary_const(Add, value, divisor - 1);
    w.binary_const(UDiv, rounded, divisor)
}
