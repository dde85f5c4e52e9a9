//! Follows the probes of one thread, and tests each against the rules of OpenCL.

use super::LaunchChecker;
use super::history::{Hazard, History, ShadowPosition};
use super::order::{AccessOrder, RaceScope};
use super::probe::{AccessSummary, BatchProbe, LaneProbe};
use super::reporter::Reporter;
use super::targets::Targets;
use super::touched::Touched;
use crate::check::facts::{LaunchFacts, Restrictions};
use crate::check::report::report;
use crate::exec::{Job, Resolver, ThreadObserver, thread_count};
use parking_lot::Mutex;
use softgen_abi::check::{Axis, ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::{FIRST_ARG_SURFACE, FLAT_SURFACE, Staging, Surface};
use softgen_abi::record::{Finding, FindingKind};

/// The most bytes of shadow memory for one launch. Races in further memory go unseen.
const SHADOW_BUDGET: usize = 4 << 30;

/// Checks the work-groups that one thread runs.
pub struct ThreadChecker<'a> {
    job: &'a Job,
    facts: &'a LaunchFacts,
    sites: &'a [ProbeSite],
    reporter: Reporter<'a>,
    targets: Targets<'a>,
    history: History,
    /// This is set if the launch is to be compared with other commands.
    touched: Option<Touched>,
    /// The merged history of the launch's threads that have finished.
    merged: &'a Mutex<Option<History>>,
    /// The kernel has flat pointers or pointees.
    has_stored_pointers: bool,
    /// The number of work-items in the current work-group.
    items: usize,
    /// If only part of the group has reached a barrier, this holds the first work-item that did,
    /// and how many have.
    waiting: Option<(LaneProbe, usize)>,
    /// For each work-item, whether it is the first of a batch that waits at that barrier.
    arrived: Vec<bool>,
}

impl ThreadObserver for ThreadChecker<'_> {
    fn watches_reads(&self, surface: u32) -> bool {
        let restrictions = self.facts.restrictions_of(surface);
        self.history.position(surface).is_some()
            || self.touched.is_some()
            || self.targets.is_indirect(surface)
            || restrictions.is_some_and(Restrictions::may_forbid_reads)
    }

    fn start_group(&mut self, number: u64) {
        self.items = self.reporter.enter_group(number);
        self.waiting = None;
        self.history.order.start_group(number, self.items);
    }

    fn probe(&mut self, resolver: &mut Resolver, staging: &mut Staging, site: usize, mask: u64) {
        if let ProbeEvent::Access(access) = self.sites[site].event
            && (self.has_stored_pointers
                || staging.surfaces[mask.trailing_zeros() as usize] == FLAT_SURFACE)
        {
            self.targets.resolve(resolver, staging, mask, access);
        }
        let batch = BatchProbe {
            staging,
            site,
            last_item: self.items - 1,
        };
        let first = batch.lane(mask.trailing_zeros() as usize);
        let count = mask.count_ones() as usize;
        match self.sites[site].event {
            ProbeEvent::Access(access) => {
                self.check_batch(resolver, batch, mask, first, access);
                if self.has_stored_pointers || self.touched.is_some() {
                    batch
                        .active(mask)
                        .for_each(|lane| self.note_use(lane, access));
                }
            }
            ProbeEvent::PrivateOverrun { size, .. } => self.report_out_of_bounds(first, |_| {
                let offset = first.detail as i32;
                format!("at byte {offset} of a private variable of {size} bytes")
            }),
            ProbeEvent::Coordinate(axis) => batch
                .active(mask)
                .for_each(|lane| self.check_coordinate(resolver, lane, axis)),
            ProbeEvent::Barrier => self.arrive_at_barrier(first, count),
            ProbeEvent::SubGroupBarrier => {
                self.check_whole_sub_group(first, count);
                self.history.order.pass_sub_group_barrier(first.item);
            }
            ProbeEvent::SubGroupFunction => self.check_whole_sub_group(first, count),
            ProbeEvent::Call => batch
                .active(mask)
                .for_each(|lane| self.reporter.calls.enter(lane.item, site)),
            ProbeEvent::Return => batch
                .active(mask)
                .for_each(|lane| self.reporter.calls.leave(lane.item)),
        }
    }

    fn end_group(&mut self) {
        self.report_incomplete_barrier();
    }

    /// Compares this thread's history with those of the threads that have finished before it.
    fn finish(self: Box<Self>) {
        let Self {
            job,
            facts,
            touched,
            sites,
            mut reporter,
            mut history,
            merged,
            ..
        } = *self;
        if let Some((touched, touches)) = touched.zip(facts.host.touches.as_ref()) {
            let runs = touched.runs(job, |surface| reporter.describe_surface(surface));
            touches.lock().extend(runs);
        }
        if history.budget == 0 {
            let kernel = &job.kernel.info.name;
            let message =
                format!("kernel `{kernel}` touches too much memory to look for races in all of it");
            report(&Finding::new(FindingKind::Incomplete, message));
        }
        let mut merged = merged.lock();
        if let Some(others) = merged.take() {
            let groups = history.order.take_groups();
            history.merge(others, sites, |surface, offset, ours, theirs| {
                reporter.enter_group(groups.group_of(ours));
                let lane = LaneProbe {
                    site: ours.site.into(),
                    item: ours.item(),
                    surface,
                    offset,
                    detail: 0,
                };
                reporter.race(lane, theirs, RaceScope::BetweenGroups);
            });
        }
        *merged = Some(history);
    }
}

impl<'a> ThreadChecker<'a> {
    pub fn new(job: &'a Job, launch: &'a LaunchChecker, surfaces: &[Surface]) -> Self {
        let LaunchChecker {
            facts,
            reached,
            merged,
        } = launch;
        let compiled = job.compiled();
        let order = AccessOrder::new(facts.sub_group_size.next_power_of_two() as usize);
        Self {
            job,
            facts,
            sites: &compiled.probe_sites,
            reporter: Reporter::new(job, facts, reached),
            targets: Targets::new(job, facts, surfaces, reached),
            has_stored_pointers: compiled.has_flat_pointers || !compiled.pointees.is_empty(),
            history: History::new(job, facts, surfaces, order, SHADOW_BUDGET / thread_count()),
            touched: facts.host.touches.as_ref().map(|_| Touched::default()),
            merged,
            items: 0,
            waiting: None,
            arrived: Vec::new(),
        }
    }

    /// Checks an access by the lanes in `mask`, of which `first` is the lowest. The lanes are tested
    /// one by one only if a test of the whole batch suspects one of them.
    #[inline]
    fn check_batch(
        &mut self,
        resolver: &Resolver,
        batch: BatchProbe,
        mask: u64,
        first: LaneProbe,
        access: ProbedAccess,
    ) {
        let size = self.targets.size(first.surface);
        let summary = AccessSummary::of(batch.staging, mask, first, access, size);
        let restrictions = self.facts.restrictions_of(first.surface);
        if !summary.is_valid
            || restrictions.is_some_and(|restrictions| restrictions.may_forbid(access))
        {
            batch
                .active(mask)
                .for_each(|lane| self.check_lane(resolver, lane, access));
        } else if summary.is_one_address && !access.writes && !access.atomic {
            // Two readers of one address stand for any number, and these two are the furthest apart.
            let ends = 1 << mask.trailing_zeros() | 1 << mask.checked_ilog2().unwrap_or(0);
            self.record_batch(first.surface, access, batch, ends);
        } else {
            self.record_batch(first.surface, access, batch, mask);
        }
    }

    /// Checks one work-item's access for bounds, alignment and restrictions, and then records it.
    fn check_lane(&mut self, resolver: &Resolver, lane: LaneProbe, access: ProbedAccess) {
        let job = self.job;
        let size = self.targets.size(lane.surface);
        if lane.offset > size || u64::from(access.size) > size - lane.offset {
            let is_reached = self.targets.is_reached(lane.surface);
            return self.report_out_of_bounds(lane, |name| match is_reached {
                true => format!(
                    "at byte {} of {name}, which has {size} bytes",
                    resolver.signed(lane.offset)
                ),
                false => resolver.describe(job, lane.surface, lane.offset),
            });
        }
        let offset = lane.offset.wrapping_sub(access.skew.into());
        let align = access.align;
        if !offset.is_multiple_of(align.max(1).into()) {
            self.reporter
                .report(lane, FindingKind::Misaligned, |access_words, name| {
                    format!(
                        "{access_words} at byte {offset} of {name}, which is no multiple of {align}"
                    )
                });
        }
        if let Some((kind, reason)) = self
            .facts
            .restrictions_of(lane.surface)
            .and_then(|restrictions| restrictions.violation(access, lane.offset as usize))
        {
            self.reporter.report(lane, kind, |access_words, name| {
                format!("{access_words} in {name}, which {reason}")
            });
        }
        self.record(lane.surface, access, [lane].into_iter());
    }

    /// Does for a valid access what concerns more than this launch.
    fn note_use(&mut self, lane: LaneProbe, access: ProbedAccess) {
        let extent = self.targets.extent(lane.surface);
        if extent.at_offset(lane.offset, access.size.into()).is_none() {
            return;
        }
        if self.targets.is_indirect(lane.surface) {
            self.reporter.check_declared(lane, extent.host.addr());
        }
        if let Some(touched) = &mut self.touched {
            let start = extent.host.addr() + lane.offset as usize;
            let bytes = start..start + access.size as usize;
            touched.note(lane.surface, bytes, access, lane.site);
        }
    }

    /// Returns where the history of a surface is kept, if it has one.
    fn position(&mut self, surface: u32) -> Option<ShadowPosition> {
        self.history.position(surface).or_else(|| {
            let is_reached = self.targets.is_reached(surface);
            is_reached.then(|| self.history.add(surface, self.targets.size(surface)))
        })
    }

    /// Adds valid accesses to the history, by its fast path as far as that goes.
    fn record_batch(&mut self, surface: u32, access: ProbedAccess, batch: BatchProbe, mask: u64) {
        if let Some(position) = self.position(surface)
            && let rest @ 1.. = self.history.record_ordered(position, access, batch, mask)
        {
            self.record(surface, access, batch.active(rest));
        }
    }

    /// Adds accesses to the history one by one, and reports the first hazard among them.
    #[inline(never)]
    fn record(
        &mut self,
        surface: u32,
        access: ProbedAccess,
        lanes: impl Iterator<Item = LaneProbe>,
    ) {
        let Some(position) = self.position(surface) else {
            return;
        };
        match self.history.record(self.sites, position, access, lanes) {
            Some((lane, Hazard::Race { earlier, scope })) => {
                self.reporter.race(lane, earlier, scope)
            }
            Some((lane, Hazard::Unwritten)) => {
                self.reporter
                    .report(lane, FindingKind::Unwritten, |access_words, name| {
                        format!(
                            "{access_words} at byte {} of {name}, which this work-group has not written",
                            lane.offset
                        )
                    })
            }
            None => {}
        }
    }

    /// `destination` is given the words for the surface.
    fn report_out_of_bounds(&mut self, lane: LaneProbe, destination: impl FnOnce(&str) -> String) {
        // The finding replaces the warning that a plain run gives.
        self.job.kernel.claim_bounds_warning();
        self.reporter
            .report(lane, FindingKind::OutOfBounds, |access_words, name| {
                format!("{access_words} {}", destination(name))
            });
    }

    fn check_coordinate(&mut self, resolver: &Resolver, lane: LaneProbe, axis: Axis) {
        let image = resolver.surface(lane.surface).image;
        let (coordinate, extent, limit) = match axis {
            Axis::X => ("x", "width", image.width),
            Axis::Y => ("y", "height", image.height),
            Axis::Z => ("z", "depth", image.depth),
            Axis::Layer => ("layer", "array size", image.array_size),
        };
        if lane.surface >= FIRST_ARG_SURFACE && lane.detail >= limit {
            self.reporter
                .report(lane, FindingKind::OutOfBounds, |_, name| {
                    format!(
                        "{coordinate} is {} in {name}, whose {extent} is {limit}",
                        lane.detail as i32
                    )
                });
        }
    }

    /// Notes that `count` work-items, of which `lane` is the first, have arrived at a barrier.
    fn arrive_at_barrier(&mut self, lane: LaneProbe, count: usize) {
        // Batches may arrive in any order. One that arrives again has gone on to its next barrier.
        if self
            .waiting
            .is_some_and(|(first, _)| first.site != lane.site || self.arrived[lane.item])
        {
            self.report_incomplete_barrier();
        }
        if self.waiting.is_none() {
            self.arrived.clear();
            self.arrived.resize(self.items, false);
        }
        self.arrived[lane.item] = true;
        let (first, before) = self.waiting.take().unwrap_or((lane, 0));
        match before + count >= self.items {
            true => self.history.order.pass_barrier(),
            false => self.waiting = Some((first, before + count)),
        }
    }

    /// Reports the barrier, if any, that only part of the work-group has reached.
    fn report_incomplete_barrier(&mut self) {
        if let Some((first, count)) = self.waiting.take() {
            self.reporter
                .report(first, FindingKind::Divergence, |_, _| {
                    format!(
                        "only {count} of the work-group's {} work-items reach a barrier",
                        self.items
                    )
                });
            // Counting the barrier as passed hides the races that this one fault would cause.
            self.history.order.pass_barrier();
        }
    }

    /// Reports a call that only `count` work-items of the sub-group of `lane` make.
    fn check_whole_sub_group(&mut self, lane: LaneProbe, count: usize) {
        let full = self.facts.sub_group_size as usize;
        let members = full.min(self.items - lane.item / full * full);
        if count < members {
            self.reporter.report(lane, FindingKind::Divergence, |_, _| {
                format!("only {count} of the sub-group's {members} work-items reach a sub-group function")
            });
        }
    }
}
