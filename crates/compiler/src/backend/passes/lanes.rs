//! Chooses the number of lanes, which is the number of work-items in a batch.
//!
//! Needs: closed loops; split addresses.
//! Leaves: the number of lanes in the unit, and the ids split for that number.
//!
//! A kernel that uses sub-groups has exactly one sub-group in a batch. Any other starts with as many
//! lanes as one SIMD register holds, and three optional passes revise that choice.
//!
//! Private variables are interleaved, so one active lane touches the pages of all. A kernel with
//! very large ones therefore gets fewer lanes.

use super::split_ids;
use crate::Result;
use crate::backend::analysis::cost::estimate;
use crate::backend::analysis::width::{native_lanes, registers_per_value};
use crate::backend::unit::{Change, Unit};

/// The most private memory that a batch may have, unless its lanes are required or it has only one.
const PRIVATE_BYTES_OF_BATCH: u64 = 16 << 20;

/// Scalar code must win by this factor, since choosing it wrongly loses far more than the opposite.
const MARGIN: f32 = 1.1;
/// A wide batch is taken to be this much faster than a narrow one with the same shapes.
const GAIN_OF_WIDTH: f32 = 1.4;

pub fn choose(unit: &mut Unit) -> Result<()> {
    let native = fit(unit, native_lanes(unit.target));
    unit.set_lanes(unit.grouping.required_lanes.unwrap_or(native));
    Ok(())
}

/// Spreads each value over two or four registers, where that hides latency.
///
/// Measured gain: 4.5 times on `reduce` and 2.6 on `transpose`.
pub fn widen(unit: &mut Unit) -> Result<()> {
    if is_open_to_revision(unit) {
        let factor = registers_per_value(
            unit.function(),
            &unit.cfg(),
            &unit.shapes(),
            unit.surfaces,
            unit.target,
        );
        unit.set_lanes(fit(unit, native_lanes(unit.target) * factor));
    }
    Ok(())
}

/// Runs one work-item at a time, where gathers or transpositions would cost more than SIMD lanes gain.
///
/// Measured gain: 1.9 times on `spmv` and on `search`.
pub fn fall_back_to_one(unit: &mut Unit) -> Result<()> {
    let unsplit = unit.unsplit.take();
    if is_open_to_revision(unit)
        && let cycles = estimate(unit)
        && cycles.scalar * MARGIN < cycles.batched
    {
        if let Some(unsplit) = unsplit {
            *unit.edit(Change::Anything) = unsplit;
        }
        unit.set_lanes(1);
    }
    Ok(())
}

/// Runs [`split_ids`]. If a wide batch spans several rows that a narrow one would each see as uniform,
/// the batch goes back to one register.
pub fn split(unit: &mut Unit) -> Result<()> {
    let unsplit = unit.function().clone();
    let (wide, narrow) = (unit.lanes(), native_lanes(unit.target));
    let has_split;
    if wide > narrow && is_open_to_revision(unit) {
        unit.set_lanes(narrow);
        has_split = split_ids::run(unit)?;
        let when_narrow = has_split.then(|| (estimate(unit), unit.function().clone()));
        unit.set_lanes(wide);
        if let Some((cycles, function)) = when_narrow {
            *unit.edit(Change::Anything) = unsplit.clone();
            split_ids::run(unit)?;
            if cycles.batched * GAIN_OF_WIDTH < estimate(unit).batched {
                *unit.edit(Change::Anything) = function;
                unit.set_lanes(narrow);
            }
        }
    } else {
        has_split = split_ids::run(unit)?;
    }
    unit.unsplit = has_split.then_some(unsplit);
    Ok(())
}

/// The estimates cannot see into called functions, so a kernel that makes calls keeps its lanes.
fn is_open_to_revision(unit: &Unit) -> bool {
    unit.grouping.required_lanes.is_none() && unit.private_in_callees.is_none() && unit.lanes() > 1
}

/// Lowers `lanes` to what the private memory and the work-group allow.
fn fit(unit: &Unit, lanes: u32) -> u32 {
    let own = u64::from(unit.private.addressable + unit.private.interleaved);
    let private = own.saturating_add(unit.private_in_callees.unwrap_or(0));
    let affordable = (PRIVATE_BYTES_OF_BATCH / private.max(1)).max(1);
    fit_to_work_group(unit, lanes.min(1 << affordable.ilog2()))
}

/// Halves `lanes` for as long as a work-group of known size would leave too many of them idle.
fn fit_to_work_group(unit: &Unit, mut lanes: u32) -> u32 {
    let Some(extent) = unit.grouping.extent(unit.grouping.lane_cursor()) else {
        return lanes;
    };
    let is_wasteful = |lanes: u32| {
        let padded = extent.next_multiple_of(lanes);
        extent <= lanes / 2 || lanes > native_lanes(unit.target) && padded > extent + extent / 8
    };
    while lanes > 1 && is_wasteful(lanes) {
        lanes /= 2;
    }
    lanes
}
