//! Replays the entries of a thread's log, and reports the faults that only their order reveals.

use super::LaunchChecker;
use super::arrivals::Waiting;
use super::copies::{CopyCalls, Disagreement, MOST_COPIES};
use super::history::Histories;
use super::log::{Entry, entries};
use super::order::{Order, Space};
use super::race_report::report_race;
use super::recorder::{Outcome, Recorder};
use super::reporter::Reporter;
use super::shadow::Shadows;
use super::stamp::Format;
use super::touched::Touched;
use crate::exec::Job;
use softgen_abi::check::ordering::Ordering;
use softgen_abi::check::{ProbeEvent, ProbeSite, ProbedAccess, ProbedAtomic};
use softgen_abi::frame::Surface;
use softgen_abi::record::FindingKind;

/// The entries that a replay attends to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    All,
    /// The atomics in local memory still count, since they may order accesses to global memory.
    AllButLocalAccesses,
    AllButLocalMemory,
}

pub struct Replay<'a> {
    pub reporter: Reporter<'a>,
    pub histories: Histories,
    /// This is `None` unless the launch will be compared with other commands.
    pub touched: Option<Touched>,
    /// The number of work-items in a batch, and in the current work-group.
    pub lanes: usize,
    pub items: usize,
    /// A work-group's clock has run out, so that some accesses were not recorded.
    pub is_incomplete: bool,
    sites: &'a [ProbeSite],
    shadows: &'a Shadows,
    order: Order,
    sub_group_size: usize,
    /// The launch runs in the work-groups that the program has asked for.
    has_own_groups: bool,
    /// The current work-group has left stamps in the shadow of local memory.
    has_local_stamps: bool,
    /// The actor of the copy that the running batch is carrying out.
    copy: Option<usize>,
    copy_calls: CopyCalls,
}

impl<'a> Replay<'a> {
    pub fn new(job: &'a Job, launch: &'a LaunchChecker, surfaces: &[Surface]) -> Self {
        let LaunchChecker { facts, shadows, .. } = launch;
        let sites = &job.compiled().probe_sites;
        let has = |test: fn(&ProbeEvent) -> bool| sites.iter().any(|site| test(&site.event));
        let items = job.range.local.iter().product::<u64>() as usize;
        let copies = usize::from(has(|event| *event == ProbeEvent::CopyStart)) * MOST_COPIES;
        let format = Format::new(job.range.group_count(), items + copies, sites.len());
        let synchronises = has(|event| matches!(event, ProbeEvent::Atomic(it) if it.observes));
        let sub_group_size = facts.sub_group_size as usize;
        Self {
            reporter: Reporter::new(job, facts, &launch.reached),
            histories: Histories::new(job, facts, surfaces, shadows),
            touched: facts.host.touches.as_ref().map(|_| Touched::default()),
            lanes: job.compiled().lanes as usize,
            items,
            is_incomplete: false,
            sites,
            shadows,
            order: Order::new(format, items, sub_group_size, synchronises),
            sub_group_size,
            has_own_groups: job.kernel.info.observes_groups,
            has_local_stamps: false,
            copy: None,
            copy_calls: CopyCalls::default(),
        }
    }

    pub fn start_group(&mut self, number: u64) {
        self.items = self.reporter.enter_group(number);
        self.order.start_group(number, self.items);
        if std::mem::take(&mut self.has_local_stamps) {
            self.histories.forget_local_memory();
        }
    }

    pub fn end_group(&mut self) {
        self.compare_copy_calls();
        for start in self.order.copies.abandon() {
            self.reporter.report(start, FindingKind::AsyncCopy, |_, name| {
                format!("the asynchronous copy into {name} was never waited for with wait_group_events")
            });
        }
    }

    pub fn has_pending_copies(&self) -> bool {
        !self.order.copies.is_empty()
    }

    #[inline]
    pub fn pass_barrier(&mut self, site: usize, ordering: Ordering) {
        if !self.copy_calls.is_empty() {
            self.compare_copy_calls();
        }
        self.order.pass_barrier(site, ordering);
    }

    /// Replays the entries in `words`, other than those of the work-group's barriers. Tells whether
    /// their accesses to local memory would be free of races with any values.
    pub fn run(&mut self, words: &[u32], scope: Scope) -> bool {
        let mut is_race_free = true;
        for entry in entries(words, self.lanes) {
            let space = || self.histories.space_of(entry.header.surface);
            match self.sites[entry.header.site as usize].event {
                ProbeEvent::Access(access) => match space() {
                    Some(Space::Global) => drop(self.access(&entry, access)),
                    Some(Space::Local) if scope == Scope::All => {
                        self.has_local_stamps = true;
                        is_race_free &= self.access(&entry, access);
                    }
                    _ => {}
                },
                ProbeEvent::Atomic(atomic) if scope != Scope::AllButLocalMemory => {
                    self.atomic(&entry, atomic);
                }
                ProbeEvent::Barrier | ProbeEvent::Atomic(_) => {}
                ref event => self.other_event(&entry, event),
            }
        }
        is_race_free
    }

    /// Records an access, and tells whether barriers alone have kept it from racing.
    #[inline]
    fn access(&mut self, entry: &Entry, access: ProbedAccess) -> bool {
        let history = self.histories.of(entry.header.surface);
        let Some(history) = history.filter(|_| access.reads || access.writes) else {
            return true;
        };
        let size = access.size as usize;
        if let Some(touched) = self
            .touched
            .as_mut()
            .filter(|_| history.space == Space::Global)
        {
            let (lanes, length) = match entry.is_run(access.size) {
                true => (1, entry.count() * size),
                false => (entry.count(), size),
            };
            for lane in entry.active().take(lanes) {
                let start = history.host + lane.offset as usize;
                touched.note(lane.surface, start..start + length, access, lane.site);
            }
        }
        let Some((shadow, start)) = &history.shadow else {
            return true;
        };
        if self.order.has_run_out {
            self.is_incomplete = true;
            return false;
        }
        let stamp = self.order.stamp(entry.header.site, access);
        let mut recorder = Recorder {
            sites: self.sites,
            order: &self.order,
            budget: self.shadows,
            shadow,
            space: history.space,
            start: *start,
            size,
            outcome: Outcome::default(),
        };
        recorder.record(entry, stamp, self.copy);
        let Outcome { race, is_excused } = recorder.outcome;
        if let Some(race) = race {
            let (lane, is_copy) = (entry.lane(race.lane), self.copy.is_some());
            report_race(
                &mut self.reporter,
                &self.order,
                history.space,
                lane,
                is_copy,
                race,
            );
        }
        race.is_none() && !is_excused
    }

    /// A kernel that cannot observe its work-groups runs in others than the program has asked for,
    /// so it cannot be told which work-items a narrow scope covers.
    fn ordering_of(&self, detail: u32) -> Ordering {
        match self.has_own_groups {
            true => Ordering(detail),
            false => Ordering(detail).widened(),
        }
    }

    fn atomic(&mut self, entry: &Entry, atomic: ProbedAtomic) {
        let history = self.histories.of(entry.header.surface);
        // A named barrier lies in the library's own local memory, which has no history.
        let place = history.map(|history| (history.space, history.host));
        let Some((space, host)) = place.or(atomic.is_local.then_some((Space::Local, 0))) else {
            return;
        };
        for lane in entry.active().take_while(|lane| lane.item < self.items) {
            let object = (space, host + lane.offset as usize);
            let ordering = self.ordering_of(lane.detail);
            self.order.pass_atomic(lane.item, object, atomic, ordering);
        }
    }

    #[inline(never)]
    fn other_event(&mut self, entry: &Entry, event: &ProbeEvent) {
        let first = entry.first();
        match event {
            ProbeEvent::SubGroupBarrier => {
                self.check_whole_sub_group(entry);
                let ordering = Ordering(first.detail);
                (self.order).pass_sub_group_barrier(first.item, first.site, ordering);
            }
            ProbeEvent::SubGroupFunction => self.check_whole_sub_group(entry),
            ProbeEvent::Fence => {
                for lane in entry.active() {
                    let ordering = self.ordering_of(lane.detail);
                    self.order.pass_fence(lane.item, ordering);
                }
            }
            ProbeEvent::CopyStart => {
                let now = self.order.tick();
                self.copy = Some(self.order.copies.start(first, now));
                self.copy_calls.start(entry, self.items);
            }
            ProbeEvent::CopyIssued => {
                self.copy = None;
                self.copy_calls.finish(entry);
            }
            ProbeEvent::CopyWait => self.order.copies.wait_for(first.detail),
            ProbeEvent::Call => {
                (entry.active()).for_each(|lane| self.reporter.calls.enter(lane.item, lane.site));
            }
            ProbeEvent::Return => {
                (entry.active()).for_each(|lane| self.reporter.calls.leave(lane.item));
            }
            _ => {}
        }
    }

    #[cold]
    fn compare_copy_calls(&mut self) {
        let items = self.items;
        for (first, disagreement) in self.copy_calls.compare() {
            self.reporter.report(first, FindingKind::Divergence, |_, name| match disagreement {
                Disagreement::Calls(count) => format!(
                    "only {count} of the work-group's {items} work-items reach the asynchronous copy into {name}"
                ),
                Disagreement::Arguments => format!(
                    "the work-items of a work-group pass different arguments to the asynchronous copy into {name}"
                ),
            });
        }
    }

    /// Reports a barrier that only part of the work-group has reached.
    #[cold]
    pub fn report_divergence(&mut self, Waiting { first, count }: Waiting) {
        let items = self.items;
        self.reporter
            .report(first, FindingKind::Divergence, |_, _| {
                format!("only {count} of the work-group's {items} work-items reach a barrier")
            });
    }

    /// Reports a call that only some work-items of a sub-group make.
    fn check_whole_sub_group(&mut self, entry: &Entry) {
        let (first, count, full) = (entry.first(), entry.count(), self.sub_group_size);
        let members = full.min(self.items.saturating_sub(first.item / full * full));
        if count < members {
            self.reporter.report(first, FindingKind::Divergence, |_, _| {
                format!("only {count} of the sub-group's {members} work-items reach a sub-group function")
            });
        }
    }
}
