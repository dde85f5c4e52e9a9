//! Receives the probes that one thread's kernel does not log by itself, and has the log replayed.
//!
//! The kernel calls about an access that may be out of bounds, misaligned or forbidden, or whose
//! pointer has to be looked up. The lanes that prove valid then join the log like any others.

use super::LaunchChecker;
use super::intervals::Intervals;
use super::log::Log;
use super::probe::{BatchProbe, LaneProbe, lanes_of};
use super::replay::Replay;
use super::reporter::Reporter;
use super::targets::Targets;
use crate::check::facts::{LaunchFacts, Restrictions};
use crate::check::report::report;
use crate::exec::{Job, Resolver, ThreadObserver};
use softgen_abi::check::log::{ProbeLog, SurfaceLimits};
use softgen_abi::check::{Axis, ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::{FIRST_ARG_SURFACE, FLAT_SURFACE, Staging, Surface};
use softgen_abi::record::{Finding, FindingKind};

/// Checks the work-groups that one thread runs.
pub struct ThreadChecker<'a> {
    job: &'a Job,
    launch: &'a LaunchChecker,
    facts: &'a LaunchFacts,
    sites: &'a [ProbeSite],
    targets: Targets<'a>,
    /// The kernel has flat pointers or pointees.
    has_stored_pointers: bool,
    /// For each surface that only a stored pointer leads to, whether an access has reached it.
    is_open: Vec<bool>,
    log: Log,
    intervals: Intervals,
    replay: Replay<'a>,
}

impl ThreadObserver for ThreadChecker<'_> {
    fn log(&self) -> *mut ProbeLog {
        self.log.shared()
    }

    fn start_group(&mut self, number: u64) {
        self.replay.start_group(number);
    }

    fn probe(&mut self, resolver: &mut Resolver, staging: &mut Staging, site: usize, mask: u64) {
        let event = &self.sites[site].event;
        let access = match *event {
            ProbeEvent::Access(access) => Some(access),
            ProbeEvent::Atomic(_) => Some(ProbedAccess::default()),
            _ => None,
        };
        if let Some(access) = access
            && (self.has_stored_pointers
                || staging.surfaces[mask.trailing_zeros() as usize] == FLAT_SURFACE)
        {
            self.targets.resolve(resolver, staging, mask, access);
        }
        let batch = BatchProbe { staging, site };
        let first = batch.lane(mask.trailing_zeros() as usize);
        match *event {
            ProbeEvent::Access(access) => self.check_batch(resolver, batch, mask, first, access),
            ProbeEvent::PrivateOverrun { size, .. } => self.report_out_of_bounds(first, |_| {
                let offset = first.detail as i32;
                format!("at byte {offset} of a private variable of {size} bytes")
            }),
            ProbeEvent::Coordinate(axis) => batch
                .active(mask)
                .for_each(|lane| self.check_coordinate(resolver, lane, axis)),
            ProbeEvent::Fault(ref fault) => self.reporter().fault(resolver, first, fault),
            ProbeEvent::Barrier => {
                self.append(batch, mask);
                if self.log.is_long() {
                    self.replay_ended();
                }
            }
            _ => self.append(batch, mask),
        }
    }

    fn end_group(&mut self) {
        self.intervals.end_group(self.log.words(), &mut self.replay);
        self.log.discard(self.log.words().len());
        self.replay.end_group();
    }

    fn finish(mut self: Box<Self>) {
        // A work-group that was cut short has left its entries.
        self.reporter();
        let Replay {
            touched, reporter, ..
        } = &self.replay;
        if let Some((touched, touches)) = touched.as_ref().zip(self.facts.host.touches.as_ref()) {
            let runs = touched.runs(self.job, |surface| reporter.describe_surface(surface));
            touches.lock().extend(runs);
        }
        if self.replay.is_incomplete || self.launch.shadows.are_incomplete() {
            let kernel = &self.job.kernel.info.name;
            let message = format!("kernel `{kernel}` does too much to look for races in all of it");
            report(&Finding::new(FindingKind::Incomplete, message));
        }
    }
}

impl<'a> ThreadChecker<'a> {
    pub fn new(job: &'a Job, launch: &'a LaunchChecker, surfaces: &[Surface]) -> Self {
        let LaunchChecker { facts, reached, .. } = launch;
        let compiled = job.compiled();
        // Findings replace the warning that a plain run gives about an access out of bounds.
        job.kernel.claim_bounds_warning();
        let replay = Replay::new(job, launch, surfaces);
        let checker = Self {
            job,
            launch,
            facts,
            sites: &compiled.probe_sites,
            targets: Targets::new(job, facts, surfaces, reached),
            has_stored_pointers: compiled.has_flat_pointers || !compiled.pointees.is_empty(),
            is_open: Vec::new(),
            log: Log::new(replay.lanes, surfaces.len()),
            intervals: Intervals::new(&compiled.probe_sites, replay.items),
            replay,
        };
        (FIRST_ARG_SURFACE..surfaces.len() as u32)
            .filter(|&surface| !checker.targets.is_indirect(surface))
            .for_each(|surface| checker.set_limits(surface));
        checker
    }

    /// Lets the kernel deal with the accesses to a surface that its restrictions cannot forbid.
    fn set_limits(&self, surface: u32) {
        let restrictions = self.facts.restrictions_of(surface);
        let limit = |reads, writes| {
            let access = ProbedAccess {
                reads,
                writes,
                ..ProbedAccess::default()
            };
            let may_forbid = |restrictions: &Restrictions| restrictions.may_forbid(access);
            match restrictions.is_some_and(may_forbid) {
                true => 0,
                false => self.targets.size(surface),
            }
        };
        let is_watched = self.replay.histories.of(surface).is_some();
        let limits = SurfaceLimits {
            unwatched: if is_watched { 0 } else { limit(true, false) },
            read: limit(true, false),
            write: limit(false, true),
            update: limit(true, true),
        };
        self.log.set_limits(surface, limits);
    }

    fn replay_ended(&mut self) {
        let length = (self.intervals).replay_ended(self.log.words(), &mut self.replay);
        self.log.discard(length);
    }

    /// Replays the whole log, so that findings come in order and with the right chain of calls.
    fn reporter(&mut self) -> &mut Reporter<'a> {
        self.intervals
            .replay_all(self.log.words(), &mut self.replay);
        self.log.discard(self.log.words().len());
        &mut self.replay.reporter
    }

    /// Logs the lanes in `mask`, with an entry for each surface among them.
    fn append(&mut self, batch: BatchProbe, mut mask: u64) {
        while mask != 0 {
            let same = batch.in_first_surface(mask);
            if self.log.is_full() {
                self.replay_ended();
            }
            if self.log.is_full() {
                self.reporter();
            }
            self.log.append(batch, same);
            mask &= !same;
        }
    }

    /// Checks an access by the lanes in `mask`, of which `first` is the lowest. The lanes are tested
    /// one by one only if a test of the whole batch suspects one of them.
    #[inline]
    fn check_batch(
        &mut self,
        resolver: &Resolver,
        batch: BatchProbe,
        mut mask: u64,
        first: LaneProbe,
        access: ProbedAccess,
    ) {
        let size = self.targets.size(first.surface);
        let restrictions = self.facts.restrictions_of(first.surface);
        if !batch.is_valid(mask, access, size)
            || restrictions.is_some_and(|restrictions| restrictions.may_forbid(access))
        {
            for lane in lanes_of(mask) {
                let is_inside = self.check_lane(resolver, batch.lane(lane), access);
                mask &= !(u64::from(!is_inside) << lane);
            }
        }
        while mask != 0 {
            let same = batch.in_first_surface(mask);
            let lane = batch.lane(mask.trailing_zeros() as usize);
            if self.targets.is_indirect(lane.surface) {
                self.reach(lane);
            }
            if self.replay.histories.of(lane.surface).is_some() {
                self.append(batch, same);
            }
            mask &= !same;
        }
    }

    /// Notes a valid access to a surface that only a stored pointer leads to.
    fn reach(&mut self, lane: LaneProbe) {
        let (surface, extent) = (lane.surface, self.targets.extent(lane.surface));
        let length = self.is_open.len().max(surface as usize + 1);
        self.is_open.resize(length, false);
        if !std::mem::replace(&mut self.is_open[surface as usize], true) {
            self.reporter();
            match self.targets.is_reached(surface) {
                true => (self.replay.histories).add(surface, extent, &self.launch.shadows),
                false => self.set_limits(surface),
            }
        }
        self.replay
            .reporter
            .check_declared(lane, extent.host.addr());
    }

    /// Checks one work-item's access for bounds, alignment and restrictions. Tells whether it is inside.
    fn check_lane(&mut self, resolver: &Resolver, lane: LaneProbe, access: ProbedAccess) -> bool {
        let job = self.job;
        let size = self.targets.size(lane.surface);
        if lane.offset > size || u64::from(access.size) > size - lane.offset {
            let is_reached = self.targets.is_reached(lane.surface);
            self.report_out_of_bounds(lane, |name| match is_reached {
                true => format!(
                    "at byte {} of {name}, which has {size} bytes",
                    resolver.signed(lane.offset)
                ),
                false => resolver.describe(job, lane.surface, lane.offset),
            });
            return false;
        }
        let offset = lane.offset.wrapping_sub(access.skew.into());
        let align = access.align;
        if !offset.is_multiple_of(align.max(1).into()) {
            self.reporter()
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
            self.reporter().report(lane, kind, |access_words, name| {
                format!("{access_words} in {name}, which {reason}")
            });
        }
        true
    }

    /// `destination` is given the words for the surface.
    fn report_out_of_bounds(&mut self, lane: LaneProbe, destination: impl FnOnce(&str) -> String) {
        self.reporter()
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
            self.reporter()
                .report(lane, FindingKind::OutOfBounds, |_, name| {
                    format!(
                        "{coordinate} is {} in {name}, whose {extent} is {limit}",
                        lane.detail as i32
                    )
                });
        }
    }
}
