//! Follows the probes of one thread.

use super::history::{Finding, History};
use super::lanes::{Lane, Lanes, Spread};
use super::order::{Order, Rival};
use super::report::Report;
use super::reporter::{Fault, Reporter};
use super::rules::{Guard, Rules};
use crate::exec::job::Job;
use crate::exec::memory::Reach;
use crate::exec::surfaces::address_space;
use crate::exec::thread_count;
use softgen_abi::check::{Axis, ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::{FIRST_ARG_SURFACE, FLAT_SURFACE, PRIVATE_SURFACE, Staging, Surface};
use softgen_abi::service::AddressSpace;
use std::sync::atomic::Ordering;

/// Bytes of history in one launch. Memory beyond that goes unwatched.
const BUDGET: usize = 4 << 30;

pub struct Checker<'a> {
    job: &'a Job,
    rules: &'a Rules,
    sites: &'a [ProbeSite],
    reporter: Reporter<'a>,
    history: History,
    unwatched: Vec<u64>,
    /// In the group that is running.
    items: usize,
    /// The first work-item at the barrier that is not yet complete, and how many are there.
    waiting: Option<(Lane, usize)>,
}

impl<'a> Checker<'a> {
    pub fn new(job: &'a Job, rules: &'a Rules, surfaces: &[Surface]) -> Self {
        let order = Order::new(rules.sub_group_size.next_power_of_two() as usize);
        let history = History::new(job, rules, surfaces, order, BUDGET / thread_count());
        let unwatched = (0..).zip(surfaces).map(|(index, surface)| {
            let is_watched = history.tracking(index).is_some()
                || rules.guard(index).is_some_and(Guard::restricts_reads);
            if is_watched { 0 } else { surface.size }
        });
        Self {
            unwatched: unwatched.collect(),
            job,
            rules,
            sites: &job.code().compiled.sites,
            reporter: Reporter::new(job, rules),
            history,
            items: 0,
            waiting: None,
        }
    }

    /// For `Frame::unwatched`.
    pub fn unwatched(&self) -> &[u64] {
        &self.unwatched
    }

    pub fn start_group(&mut self, number: u64) {
        self.items = self.reporter.enter_group(number);
        self.history.order.start_group(number, self.items);
    }

    pub fn end_group(&mut self) {
        self.abandon_barrier();
    }

    /// Compares this thread's history with that of the threads that have finished before it.
    pub fn finish(self) {
        let Self {
            job,
            rules,
            sites,
            mut reporter,
            mut history,
            ..
        } = self;
        if history.budget == 0 {
            let kernel = &job.kernel.info.name;
            let message =
                format!("kernel `{kernel}` touches too much memory to look for races in all of it");
            Report::warning("incomplete", message).emit();
        }
        let mut finished = rules.finished.0.lock();
        if let Some(others) = finished.take() {
            let groups = history.order.take_groups();
            history.absorb(others, sites, |surface, offset, own, foreign| {
                reporter.enter_group(groups.of(own));
                let lane = Lane {
                    site: own.site.into(),
                    item: own.item(),
                    surface,
                    offset,
                    detail: 0,
                };
                reporter.race(lane, foreign, Rival::OtherGroup);
            });
        }
        *finished = Some(history);
    }

    /// `mask` is not 0.
    pub fn probe(&mut self, memory: &mut Reach, staging: &Staging, site: usize, mask: u64) {
        let last_item = self.items - 1;
        let lanes = Lanes {
            staging,
            site,
            last_item,
        };
        let (low, count) = (mask.trailing_zeros(), mask.count_ones() as usize);
        let first = lanes.get(low as usize);
        match self.sites[site].event {
            ProbeEvent::Access(touch) => {
                let spread = Spread::of(
                    staging,
                    mask,
                    first,
                    touch,
                    memory.surface(first.surface).size,
                );
                if !spread.is_sound
                    || self
                        .rules
                        .guard(first.surface)
                        .is_some_and(|guard| guard.concerns(touch))
                {
                    lanes
                        .among(mask)
                        .for_each(|lane| self.access(memory, lane, touch));
                } else if spread.is_one_place && !touch.writes && !touch.atomic {
                    // Two readers stand for any number, and these two are the furthest apart.
                    let ends = 1 << low | 1 << mask.checked_ilog2().unwrap_or(0);
                    self.record_lanes(first.surface, touch, lanes, ends);
                } else {
                    self.record_lanes(first.surface, touch, lanes, mask);
                }
            }
            ProbeEvent::PrivateOverrun { size, .. } => self.out_of_bounds(first, || {
                format!(
                    "at byte {} of a private variable of {size} bytes",
                    first.detail as i32
                )
            }),
            ProbeEvent::Coordinate(axis) => lanes
                .among(mask)
                .for_each(|lane| self.coordinate(memory, lane, axis)),
            ProbeEvent::Barrier => self.barrier(first, count),
            ProbeEvent::SubGroupBarrier => {
                self.sub_group_function(first, count);
                self.history.order.pass_sub_group_barrier(first.item);
            }
            ProbeEvent::SubGroupFunction => self.sub_group_function(first, count),
        }
    }

    /// An access that may be at fault by itself.
    fn access(&mut self, memory: &mut Reach, mut lane: Lane, touch: ProbedAccess) {
        let job = self.job;
        if lane.surface == PRIVATE_SURFACE {
            return;
        }
        if lane.surface == FLAT_SURFACE {
            if address_space(lane.offset, job.kernel.pointer_bits) == AddressSpace::Private {
                return;
            }
            (lane.surface, lane.offset) = memory
                .owner(lane.offset)
                .unwrap_or((FLAT_SURFACE, lane.offset));
        }
        if memory
            .locate(
                lane.surface,
                lane.offset,
                touch.size.into(),
                std::ptr::null_mut(),
            )
            .is_none()
        {
            return self.out_of_bounds(lane, || memory.describe(job, lane.surface, lane.offset));
        }
        let (offset, align) = (lane.offset.wrapping_sub(touch.skew.into()), touch.align);
        if !offset.is_multiple_of(align.max(1).into()) {
            self.reporter
                .report(lane, Fault::Misaligned, |action, name| {
                    format!("{action} at byte {offset} of {name}, which is no multiple of {align}")
                });
        }
        if let Some((fault, state)) = self
            .rules
            .guard(lane.surface)
            .and_then(|guard| guard.forbids(touch, lane.offset as usize))
        {
            self.reporter.report(lane, fault, |action, name| {
                format!("{action} in {name}, which {state}")
            });
        }
        self.record(lane.surface, touch, [lane].into_iter());
    }

    fn record_lanes(&mut self, surface: u32, touch: ProbedAccess, lanes: Lanes, mask: u64) {
        if let Some(tracking) = self.history.tracking(surface)
            && let rest @ 1.. = self.history.record_ordered(tracking, touch, lanes, mask)
        {
            self.record(surface, touch, lanes.among(rest));
        }
    }

    #[inline(never)]
    fn record(&mut self, surface: u32, touch: ProbedAccess, lanes: impl Iterator<Item = Lane>) {
        let Some(tracking) = self.history.tracking(surface) else {
            return;
        };
        match self.history.record(self.sites, tracking, touch, lanes) {
            Some((lane, Finding::Race { earlier, rival })) => {
                self.reporter.race(lane, earlier, rival)
            }
            Some((lane, Finding::Unwritten)) => {
                self.reporter
                    .report(lane, Fault::Unwritten, |action, name| {
                        format!(
                            "{action} at byte {} of {name}, which this work-group has not written",
                            lane.offset
                        )
                    })
            }
            None => {}
        }
    }

    fn out_of_bounds(&mut self, lane: Lane, place: impl FnOnce() -> String) {
        // This takes the place of the usual warning.
        self.job.kernel.warned.store(true, Ordering::Relaxed);
        self.reporter.report(lane, Fault::OutOfBounds, |action, _| {
            format!("{action} {}", place())
        });
    }

    fn coordinate(&mut self, memory: &Reach, lane: Lane, axis: Axis) {
        let image = memory.surface(lane.surface).image;
        let (coordinate, extent, limit) = match axis {
            Axis::X => ("x", "width", image.width),
            Axis::Y => ("y", "height", image.height),
            Axis::Z => ("z", "depth", image.depth),
            Axis::Layer => ("layer", "array size", image.array_size),
        };
        if lane.surface >= FIRST_ARG_SURFACE && lane.detail >= limit {
            self.reporter.report(lane, Fault::OutOfBounds, |_, name| {
                format!(
                    "{coordinate} is {} in {name}, whose {extent} is {limit}",
                    lane.detail as i32
                )
            });
        }
    }

    /// `count` work-items, of which `lane` is the first, arrive at a barrier.
    fn barrier(&mut self, lane: Lane, count: usize) {
        // Vectors arrive in order, so one that is not later than the first has gone on alone.
        if self
            .waiting
            .is_some_and(|(first, _)| first.site != lane.site || lane.item <= first.item)
        {
            self.abandon_barrier();
        }
        let (first, before) = self.waiting.take().unwrap_or((lane, 0));
        match before + count >= self.items {
            true => self.history.order.pass_barrier(),
            false => self.waiting = Some((first, before + count)),
        }
    }

    fn abandon_barrier(&mut self) {
        if let Some((first, count)) = self.waiting.take() {
            self.reporter.report(first, Fault::Divergence, |_, _| {
                format!(
                    "only {count} of the work-group's {} work-items reach a barrier",
                    self.items
                )
            });
            // The races that would follow have this one cause.
            self.history.order.pass_barrier();
        }
    }

    fn sub_group_function(&mut self, lane: Lane, count: usize) {
        let full = self.rules.sub_group_size as usize;
        let members = full.min(self.items - lane.item / full * full);
        if count < members {
            self.reporter.report(lane, Fault::Divergence, |_, _| {
                format!("only {count} of the sub-group's {members} work-items reach a sub-group function")
            });
        }
    }
}
