//! Finds races, and reads of local memory that nobody has written.
//!
//! Each thread keeps the history of the groups that it runs. Races between the groups of different
//! threads show when their histories are merged.

use super::lanes::{Lane, Lanes};
use super::order::{Order, Rival, Stamp};
use super::rules::Rules;
use super::shadow::{Cell, Shadow};
use crate::exec::job::Job;
use crate::exec::surfaces::address_space;
use softgen_abi::check::{ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::{FIRST_ARG_SURFACE, Surface};
use softgen_abi::kernel::Storage;
use softgen_abi::program::{ArgKind, ImageAccess, Space};
use softgen_abi::service::AddressSpace;
use std::ops::Range;

/// The built-in library's own local memory.
const LIBRARY_VARIABLE: &str = "work_group_scratch";

/// Where the cells of a surface are.
#[derive(Clone, Copy)]
pub struct Tracking {
    shadow: usize,
    start: usize,
    global: bool,
}

#[derive(Clone, Copy)]
pub enum Finding {
    Race { earlier: Stamp, rival: Rival },
    Unwritten,
}

pub struct History {
    pub order: Order,
    /// By surface; `None` for memory that cannot be raced on.
    tracking: Vec<Option<Tracking>>,
    shadows: Vec<Shadow>,
    /// Bytes of cells that may still be made.
    pub budget: usize,
}

fn touch_at(sites: &[ProbeSite], stamp: Stamp) -> Option<ProbedAccess> {
    match sites.get(usize::from(stamp.site))?.event {
        ProbeEvent::Access(touch) if stamp.time != 0 => Some(touch),
        _ => None,
    }
}

impl History {
    /// Gives surfaces that overlap one shadow, and none to memory that no surface may write.
    pub fn new(
        job: &Job,
        rules: &Rules,
        surfaces: &[Surface],
        order: Order,
        budget: usize,
    ) -> Self {
        let mut indices: Vec<_> = (FIRST_ARG_SURFACE as usize..surfaces.len()).collect();
        indices.retain(|&index| surfaces[index].size > 0);
        indices.sort_by_key(|&index| surfaces[index].host);
        let mut runs: Vec<(Range<usize>, Vec<usize>)> = Vec::new();
        for index in indices {
            let (start, size) = (surfaces[index].host.addr(), surfaces[index].size as usize);
            match runs.last_mut() {
                Some((run, members)) if start < run.end => {
                    run.end = run.end.max(start + size);
                    members.push(index);
                }
                _ => runs.push((start..start + size, vec![index])),
            }
        }
        let is_read_only = |index| {
            rules
                .guard(index as u32)
                .is_some_and(|guard| guard.read_only)
        };
        runs.retain(|(_, members)| {
            members
                .iter()
                .any(|&index| may_write(job, index) && !is_read_only(index))
        });

        let mut tracking = vec![None; surfaces.len()];
        for (shadow, (run, members)) in runs.iter().enumerate() {
            for &index in members {
                let Surface { host, base, .. } = surfaces[index];
                let global = address_space(base, job.kernel.pointer_bits) == AddressSpace::Global;
                tracking[index] = Some(Tracking {
                    shadow,
                    start: host.addr() - run.start,
                    global,
                });
            }
        }
        let shadows = runs.iter().map(|(run, _)| Shadow::new(run.len())).collect();
        Self {
            order,
            tracking,
            shadows,
            budget,
        }
    }

    pub fn tracking(&self, surface: u32) -> Option<Tracking> {
        *self.tracking.get(surface as usize)?
    }

    /// Records those plain accesses in `mask` that are plainly ordered, and gives the mask of the rest.
    /// Nearly all accesses of a correct kernel end here.
    pub fn record_ordered(
        &mut self,
        tracking: Tracking,
        touch: ProbedAccess,
        lanes: Lanes,
        mask: u64,
    ) -> u64 {
        let record = match (touch.writes, tracking.global) {
            _ if touch.atomic => return mask,
            (false, false) => record_ordered::<false, false>,
            (false, true) => record_ordered::<false, true>,
            (true, false) => record_ordered::<true, false>,
            (true, true) => record_ordered::<true, true>,
        };
        let shadow = &mut self.shadows[tracking.shadow];
        record(
            &self.order,
            shadow,
            tracking.start,
            touch.size as usize,
            lanes,
            mask,
        )
    }

    /// Records accesses that lie inside one surface, and gives the first fault among them.
    #[inline]
    pub fn record(
        &mut self,
        sites: &[ProbeSite],
        Tracking {
            shadow,
            start,
            global,
        }: Tracking,
        touch: ProbedAccess,
        lanes: impl Iterator<Item = Lane>,
    ) -> Option<(Lane, Finding)> {
        let (order, shadow) = (&mut self.order, &mut self.shadows[shadow]);
        let mut first = None;
        for lane in lanes {
            if touch.atomic {
                order.note_atomic(lane.item, global);
            }
            let now = order.stamp(lane.item, lane.site);
            let (mut written, mut race) = (global || !touch.reads, None);
            let mut against = |earlier: Stamp, same_value: bool| {
                if let Some(rival) = order.rival(earlier, lane.item, global)
                    && let Some(other) = touch_at(sites, earlier)
                    && conflict(other, touch, global, same_value)
                    && (touch.atomic
                        || (other.atomic && !global)
                        || !order.may_be_synchronised(earlier, lane.item))
                {
                    race = Some(Finding::Race { earlier, rival });
                }
            };
            let visit = |cell: &mut Cell| {
                written |= order.is_in_this_group(cell.write);
                against(cell.write, cell.value == lane.detail);
                if touch.writes {
                    against(cell.read, false);
                    (cell.write, cell.value) = (now, lane.detail);
                } else {
                    cell.read = order.join_reads(cell.read, now, global);
                }
            };
            shadow.visit(
                start + lane.offset as usize,
                touch.size as usize,
                &mut self.budget,
                visit,
            );
            if race.is_some() || (!written && self.budget > 0) {
                first.get_or_insert((lane, race.unwrap_or(Finding::Unwritten)));
            }
        }
        first
    }

    /// Takes over the global memory of another thread's history. `race` is given the surface, the
    /// offset, and the stamps of this thread and of the other.
    pub fn absorb(
        &mut self,
        mut other: Self,
        sites: &[ProbeSite],
        mut race: impl FnMut(u32, u64, Stamp, Stamp),
    ) {
        let synchronised = self.order.has_global_atomics() && other.order.has_global_atomics();
        // Of the surfaces that share a shadow, one that starts it serves to name it.
        for (surface, (ours, theirs)) in (0..).zip(self.tracking.iter().zip(&other.tracking)) {
            let Some((ours, theirs)) = ours
                .zip(*theirs)
                .filter(|(ours, _)| ours.global && ours.start == 0)
            else {
                continue;
            };
            let theirs = std::mem::take(&mut other.shadows[theirs.shadow]);
            self.shadows[ours.shadow].absorb(theirs, |offset, own, foreign| {
                let same_value = own.value == foreign.value;
                for (a, b) in [
                    (own.write, foreign.write),
                    (own.write, foreign.read),
                    (own.read, foreign.write),
                ] {
                    if let (Some(one), Some(another)) = (touch_at(sites, a), touch_at(sites, b))
                        && conflict(one, another, true, same_value)
                        && !synchronised
                    {
                        race(surface, offset as u64, a, b);
                    }
                }
                if own.write.time == 0 {
                    (own.write, own.value) = (foreign.write, foreign.value);
                }
                if own.read.time == 0 {
                    own.read = foreign.read;
                }
            });
        }
        self.order.absorb(&other.order);
    }
}

/// Stops at the first lane that needs a closer look, so that lanes are recorded in their order.
fn record_ordered<const WRITES: bool, const GLOBAL: bool>(
    order: &Order,
    shadow: &mut Shadow,
    start: usize,
    size: usize,
    lanes: Lanes,
    mut mask: u64,
) -> u64 {
    while mask != 0 {
        let lane = lanes.get(mask.trailing_zeros() as usize);
        let is_ordered = |earlier| order.rival(earlier, lane.item, GLOBAL).is_none();
        let now = order.stamp(lane.item, lane.site);
        match shadow.whole_cell(start + lane.offset as usize, size) {
            Some(cell) if !is_ordered(cell.write) => break,
            Some(cell) if WRITES && is_ordered(cell.read) => {
                (cell.write, cell.value) = (now, lane.detail)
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

fn may_write(job: &Job, surface: usize) -> bool {
    match job
        .kernel
        .info
        .args
        .get(surface - FIRST_ARG_SURFACE as usize)
    {
        Some(arg) => match arg.kind {
            ArgKind::Pointer(space) => {
                space == Space::Local || (space == Space::Global && !arg.is_const)
            }
            ArgKind::Image(_, access) => access != ImageAccess::Read,
            _ => false,
        },
        None => {
            let variable = job
                .code()
                .compiled
                .variables
                .get(surface - FIRST_ARG_SURFACE as usize - job.bindings.len());
            variable.is_some_and(|variable| {
                !matches!(variable.storage, Storage::Constants(_))
                    && variable.name != LIBRARY_VARIABLE
            })
        }
    }
}

/// Whether two accesses of one byte, of which one writes, need an order.
fn conflict(earlier: ProbedAccess, later: ProbedAccess, global: bool, same_value: bool) -> bool {
    let both_write = earlier.writes && later.writes;
    match (earlier.atomic, later.atomic) {
        (true, true) => false,
        // Work-items often all store one flag.
        (false, false) => !(same_value && both_write && earlier.size == later.size),
        // A compare-and-exchange loop starts with a plain read.
        _ => !global || both_write,
    }
}
