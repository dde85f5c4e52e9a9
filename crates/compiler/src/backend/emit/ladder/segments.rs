//! The rungs for lanes that are contiguous in segments, such as the short rows of a work-group.
//!
//! ```text
//! lanes 0 to 3:  a[y][x] ... a[y][x + 3]            one move
//! lanes 4 to 7:  a[y + 1][x] ... a[y + 1][x + 3]    another
//! ```

use super::addresses::LaneAddresses;
use super::bounds;
use super::guard::Guard;
use super::rungs::Test;
use crate::assembly::{CastOp, Operand, Type, Writer};
use crate::backend::emit::simd::transpose;

pub fn load(w: &mut Writer, at: &LaneAddresses, guard: Guard, length: u32) {
    with_addresses(w, at, guard, |w, address| read(w, at, length, address));
}

pub fn store(w: &mut Writer, at: &LaneAddresses, guard: Guard, length: u32, data: &[Operand]) {
    with_addresses(w, at, guard, |w, address| {
        write(w, at, length, address, data);
        Vec::new()
    });
}

/// Writes a rung whose `action` can ask for the host address of any lane. Every lane is inside a
/// surface of less than 4 GiB, so no offset wraps within a segment.
fn with_addresses(
    w: &mut Writer,
    at: &LaneAddresses,
    mut guard: Guard,
    action: impl FnOnce(&mut Writer, &dyn Fn(&mut Writer, u32) -> Operand) -> Vec<Operand>,
) {
    let at = &at.near_lanes(w);
    let offsets = bounds::lane_offsets(w, at, &mut guard);
    guard.test(Test::AllActive, || at.all_active(w));
    guard.then(w, |w| {
        let host = at.host_address(w);
        action(w, &|w, lane| {
            let offset = w.extract_at(offsets, lane);
            let offset = w.cast(CastOp::ZExt, offset, Type::I64);
            w.offset(host, offset)
        })
    });
}

/// Reads each segment of `length` lanes at the `address` of its first lane, and returns a SIMD vector
/// for each element of the run.
pub fn read(
    w: &mut Writer,
    at: &LaneAddresses,
    length: u32,
    address: impl Fn(&mut Writer, u32) -> Operand,
) -> Vec<Operand> {
    let (run, lanes) = (at.facts.run, at.facts.lanes);
    let count = run.count;
    // Each lane, or segment, is read in parts that have `width` elements and start at `firsts`.
    let (width, firsts): (u32, Vec<u32>) = match length {
        // The two pairs share the middle element.
        1 if count == 3 && run.element.bytes() == 4 => (2, vec![0, 1]),
        1 if !run.is_moved_in_vectors() => (1, (0..count).collect()),
        // The last quad overlaps the one before it.
        1 if !count.is_power_of_two() => (
            4,
            (0..count)
                .step_by(4)
                .map(|first| first.min(count - 4))
                .collect(),
        ),
        _ => {
            let width = part_type(at, length).count();
            (width, (0..length * count).step_by(width as usize).collect())
        }
    };
    let ty = run.element.with_lanes((width > 1).then_some(width));
    let mut parts = Vec::new();
    for lane in (0..lanes).step_by(length as usize) {
        let start = address(w, lane);
        for first in &firsts {
            let address = w.offset_by(start, first * run.element.bytes());
            parts.push(w.load(ty, address));
        }
    }
    let into_lanes = |w: &mut Writer, parts: &[Operand], count: u32| {
        if width == 1 {
            return vec![w.build_vector(parts)];
        }
        let lane_after_lane = w.concat(parts);
        let pieces = w.split(lane_after_lane, lanes);
        transpose::deinterleave(w, &at.env.simd, &pieces[..count as usize])
    };
    if length > 1 || width > 1 && count.is_power_of_two() {
        return into_lanes(w, &parts, count);
    }
    let mut columns = Vec::new();
    for (number, &first) in firsts.iter().enumerate() {
        let of_each_lane = parts.iter().copied().skip(number).step_by(firsts.len());
        columns.truncate(first as usize);
        columns.extend(into_lanes(w, &Vec::from_iter(of_each_lane), width));
    }
    columns
}

/// Undoes [`read`]. Where segments overlap, the highest wins, as if the work-items had run in order.
pub fn write(
    w: &mut Writer,
    at: &LaneAddresses,
    length: u32,
    address: impl Fn(&mut Writer, u32) -> Operand,
    data: &[Operand],
) {
    let ty = part_type(at, length);
    let pieces = transpose::interleave(w, &at.env.simd, data);
    let lane_after_lane = w.concat(&pieces);
    let mut parts = w.split(lane_after_lane, ty.count()).into_iter();
    for lane in (0..at.facts.lanes).step_by(length as usize) {
        let start = address(w, lane);
        let offsets = (0..length * at.facts.run.bytes()).step_by(ty.bytes() as usize);
        for (offset, part) in offsets.zip(&mut parts) {
            let address = w.offset_by(start, offset);
            w.store(part, address);
        }
    }
}

/// Returns the type of the parts in which a segment of `length` lanes is moved.
fn part_type(at: &LaneAddresses, length: u32) -> Type {
    let run = at.facts.run;
    match transpose::moves_quads(&at.env.simd, run.element.vector(at.facts.lanes), run.count) {
        true => run.element.vector(4),
        false => run.element.vector(length * run.count),
    }
}
