//! Finds races, and reads of local memory that no work-item has written.
//!
//! Each thread keeps the history of the groups that it runs. Races between the groups of different
//! threads are found when their histories are merged.

use super::order::{AccessOrder, AccessStamp, RaceScope};
use super::probe::{BatchProbe, LaneProbe};
use super::shadow::{Shadow, ShadowCell};
use crate::check::facts::LaunchFacts;
use crate::exec::Job;
use softgen_abi::addresses::address_space;
use softgen_abi::check::{ProbeEvent, ProbeSite, ProbedAccess, WORK_GROUP_SCRATCH};
use softgen_abi::frame::{FIRST_ARG_SURFACE, Surface};
use softgen_abi::program::{ArgKind, ImageAccess, Space};
use softgen_abi::service::AddressSpace;
use std::ops::Range;

/// Says where the shadow cells of a surface are.
#[derive(Clone, Copy)]
pub struct ShadowPosition {
    /// An index into `History::shadows`.
    shadow: usize,
    /// The offset in that shadow of the first byte of the surface.
    start: usize,
    /// The surface is in global memory, not in local memory.
    global: bool,
}

/// A fault that only the history of an access reveals.
#[derive(Clone, Copy)]
pub enum Hazard {
    Race {
        earlier: AccessStamp,
        scope: RaceScope,
    },
    Unwritten,
}

/// The latest accesses that one thread has made to each byte of writable memory.
pub struct History {
    pub order: AccessOrder,
    /// The position of each surface, or `None` for memory on which no race is possible.
    positions: Vec<Option<ShadowPosition>>,
    shadows: Vec<Shadow>,
    /// The bytes of shadow cells that may still be allocated.
    pub budget: usize,
}

/// Returns the access that left `stamp`, or `None` for an empty stamp.
fn access_of(sites: &[ProbeSite], stamp: AccessStamp) -> Option<ProbedAccess> {
    match sites.get(usize::from(stamp.site))?.event {
        ProbeEvent::Access(access) if stamp.time != 0 => Some(access),
        _ => None,
    }
}

impl History {
    /// Surfaces that overlap share one shadow. Memory that no surface may write gets none.
    pub fn new(
        job: &Job,
        facts: &LaunchFacts,
        surfaces: &[Surface],
        order: AccessOrder,
        budget: usize,
    ) -> Self {
        let mut indices: Vec<_> = (FIRST_ARG_SURFACE as usize..surfaces.len()).collect();
        indices.retain(|&index| surfaces[index].size > 0 && !is_exempt(job, index));
        indices.sort_by_key(|&index| surfaces[index].host);
        // Each run is a range of host addresses, with the overlapping surfaces that cover it.
        let mut runs: Vec<(Range<usize>, Vec<usize>)> = Vec::new();
        for index in indices {
            let start = surfaces[index].host.addr();
            let size = surfaces[index].size as usize;
            match runs.last_mut() {
                Some((run, members)) if start < run.end => {
                    run.end = run.end.max(start + size);
                    members.push(index);
                }
                _ => runs.push((start..start + size, vec![index])),
            }
        }
        let is_read_only = |index| {
            facts
                .restrictions_of(index as u32)
                .is_some_and(|restrictions| restrictions.read_only)
        };
        let is_writable = |&index: &usize| may_write(job, index) && !is_read_only(index);
        runs.retain(|(_, members)| members.iter().any(is_writable));

        let mut positions = vec![None; surfaces.len()];
        for (shadow, (run, members)) in runs.iter().enumerate() {
            for &index in members {
                let Surface { host, base, .. } = surfaces[index];
                let global = address_space(base, job.kernel.pointer_bits) == AddressSpace::Global;
                positions[index] = Some(ShadowPosition {
                    shadow,
                    start: host.addr() - run.start,
                    global,
                });
            }
        }
        let shadows = runs.iter().map(|(run, _)| Shadow::new(run.len())).collect();
        Self {
            order,
            positions,
            shadows,
            budget,
        }
    }

    pub fn position(&self, surface: u32) -> Option<ShadowPosition> {
        *self.positions.get(surface as usize)?
    }

    /// Starts the history of a surface of global memory that overlaps no other.
    #[cold]
    pub fn add(&mut self, surface: u32, size: u64) -> ShadowPosition {
        self.adopt(surface, Shadow::new(size as usize))
    }

    fn adopt(&mut self, surface: u32, shadow: Shadow) -> ShadowPosition {
        let position = ShadowPosition {
            shadow: self.shadows.len(),
            start: 0,
            global: true,
        };
        self.shadows.push(shadow);
        let length = self.positions.len().max(surface as usize + 1);
        self.positions.resize(length, None);
        *self.positions[surface as usize].insert(position)
    }

    /// Records the lanes in `mask` up to the first that may be at fault, and returns the mask of the
    /// rest. This is the fast path, on which nearly all accesses of a correct kernel end.
    pub fn record_ordered(
        &mut self,
        position: ShadowPosition,
        access: ProbedAccess,
        batch: BatchProbe,
        mask: u64,
    ) -> u64 {
        let record = match (access.writes, position.global) {
            _ if access.atomic => return mask,
            (false, false) => record_ordered::<false, false>,
            (false, true) => record_ordered::<false, true>,
            (true, false) => record_ordered::<true, false>,
            (true, true) => record_ordered::<true, true>,
        };
        let shadow = &mut self.shadows[position.shadow];
        record(
            &self.order,
            shadow,
            position.start,
            access.size as usize,
            batch,
            mask,
        )
    }

    /// Records accesses that lie inside one surface, and returns the first hazard among them.
    #[inline]
    pub fn record(
        &mut self,
        sites: &[ProbeSite],
        ShadowPosition {
            shadow,
            start,
            global,
        }: ShadowPosition,
        access: ProbedAccess,
        lanes: impl Iterator<Item = LaneProbe>,
    ) -> Option<(LaneProbe, Hazard)> {
        let order = &mut self.order;
        let shadow = &mut self.shadows[shadow];
        let mut first = None;
        for lane in lanes {
            if access.atomic {
                order.note_atomic(lane.item, global);
            }
            let now = order.stamp(lane.item, lane.site);
            // Only a read of local memory needs an earlier write.
            let mut written = global || !access.reads;
            let mut race = None;
            let mut compare_with = |earlier: AccessStamp, same_value: bool| {
                // Atomics in between excuse only a plain access, and not one that follows an
                // atomic access to the same local memory.
                if let Some(scope) = order.race_scope(earlier, lane.item, global)
                    && let Some(other) = access_of(sites, earlier)
                    && needs_order(other, access, global, same_value)
                    && (access.atomic
                        || (other.atomic && !global)
                        || !order.may_be_synchronised(earlier, lane.item))
                {
                    race = Some(Hazard::Race { earlier, scope });
                }
            };
            let visit = |cell: &mut ShadowCell| {
                written |= order.is_in_this_group(cell.write);
                compare_with(cell.write, cell.value == lane.detail);
                if access.writes {
                    compare_with(cell.read, false);
                    cell.write = now;
                    cell.value = lane.detail;
                } else {
                    cell.read = order.join_reads(cell.read, now, global);
                }
            };
            shadow.visit(
                start + lane.offset as usize,
                access.size as usize,
                &mut self.budget,
                visit,
            );
            // Once the budget has run out, a write may have gone unrecorded.
            if race.is_some() || (!written && self.budget > 0) {
                first.get_or_insert((lane, race.unwrap_or(Hazard::Unwritten)));
            }
        }
        first
    }

    /// Takes over what another thread's history says of global memory. Calls `race` for each race
    /// between the two, with the surface, the offset, this thread's stamp and the other's.
    pub fn merge(
        &mut self,
        mut other: Self,
        sites: &[ProbeSite],
        mut race: impl FnMut(u32, u64, AccessStamp, AccessStamp),
    ) {
        let synchronised = self.order.has_global_atomics() && other.order.has_global_atomics();
        // A shadow that several surfaces share is reported under a surface that begins where it does.
        for (surface, theirs) in (0..).zip(&other.positions) {
            let Some(theirs) = theirs.filter(|theirs| theirs.global && theirs.start == 0) else {
                continue;
            };
            let theirs = std::mem::take(&mut other.shadows[theirs.shadow]);
            let Some(ours) = self.position(surface) else {
                self.adopt(surface, theirs);
                continue;
            };
            self.shadows[ours.shadow].merge(theirs, |offset, our_cell, their_cell| {
                let same_value = our_cell.value == their_cell.value;
                for (our_stamp, their_stamp) in [
                    (our_cell.write, their_cell.write),
                    (our_cell.write, their_cell.read),
                    (our_cell.read, their_cell.write),
                ] {
                    if let (Some(one), Some(another)) =
                        (access_of(sites, our_stamp), access_of(sites, their_stamp))
                        && needs_order(one, another, true, same_value)
                        && !synchronised
                    {
                        race(surface, offset as u64, our_stamp, their_stamp);
                    }
                }
                if our_cell.write.time == 0 {
                    our_cell.write = their_cell.write;
                    our_cell.value = their_cell.value;
                }
                if our_cell.read.time == 0 {
                    our_cell.read = their_cell.read;
                }
            });
        }
        self.order.merge(&other.order);
    }
}

/// Implements [`History::record_ordered`] for one kind of access. It stops at the first
/// lane that needs a closer look, so that lanes are recorded in their order.
fn record_ordered<const WRITES: bool, const GLOBAL: bool>(
    order: &AccessOrder,
    shadow: &mut Shadow,
    start: usize,
    size: usize,
    batch: BatchProbe,
    mut mask: u64,
) -> u64 {
    while mask != 0 {
        let lane = batch.lane(mask.trailing_zeros() as usize);
        let is_ordered = |earlier| order.race_scope(earlier, lane.item, GLOBAL).is_none();
        let now = order.stamp(lane.item, lane.site);
        match shadow.whole_cell(start + lane.offset as usize, size) {
            Some(cell) if !is_ordered(cell.write) => break,
            Some(cell) if WRITES && is_ordered(cell.read) => {
                cell.write = now;
                cell.value = lane.detail;
            }
            Some(cell) if !WRITES && (GLOBAL || order.is_in_this_group(cell.write)) => {
                cell.read = order.join_reads(cell.read, now, GLOBAL);
            }
            _ => break,
        }
        mask &= mask - 1;
    }
    mask
}

/// Returns whether a surface is a variable in which no race is looked for.
fn is_exempt(job: &Job, surface: usize) -> bool {
    let index = surface.checked_sub(FIRST_ARG_SURFACE as usize + job.bindings.len());
    let variable = index.and_then(|index| job.compiled().variables.get(index));
    variable.is_some_and(|variable| variable.is_constant || variable.name == WORK_GROUP_SCRATCH)
}

/// Returns whether the kernel has a way to write to a surface.
fn may_write(job: &Job, surface: usize) -> bool {
    let has_flat_pointers = job.compiled().has_flat_pointers;
    let args = &job.kernel.info.args;
    let Some(arg) = args.get(surface - FIRST_ARG_SURFACE as usize) else {
        // Only flat pointers lead to the surfaces after the pointees.
        return has_flat_pointers || surface < job.pointee_surfaces().end as usize;
    };
    match arg.kind {
        ArgKind::Pointer(Space::Local) => true,
        ArgKind::Pointer(Space::Global) => !arg.is_const || has_flat_pointers,
        ArgKind::Image(_, access) => access != ImageAccess::Read,
        _ => false,
    }
}

/// Returns whether it is a race if nothing orders two accesses to one byte, of which one writes.
fn needs_order(earlier: ProbedAccess, later: ProbedAccess, global: bool, same_value: bool) -> bool {
    let both_write = earlier.writes && later.writes;
    match (earlier.atomic, later.atomic) {
        (true, true) => false,
        // It is common and harmless for many work-items to store the same value in one flag.
        (false, false) => !(same_value && both_write && earlier.size == later.size),
        // A compare-and-exchange loop starts with a plain read.
        _ => !global || both_write,
    }
}
