//! Follows the asynchronous copies of a work-group.
//!
//! The work-items carry out a copy at once, each its own share. On a GPU it may take until it is
//! waited for, and no work-item has a known share. So its accesses belong to an actor of their own,
//! which no barrier orders until the wait.

use super::log::Entry;
use super::probe::LaneProbe;

/// The most copies with different events that are told apart. Further ones join the first.
pub const MOST_COPIES: usize = 16;

struct Copy {
    actor: usize,
    /// The probe that started it, whose detail is the event.
    start: LaneProbe,
    /// No access of the copy has a lower tick.
    since: u32,
    /// A work-item waits for it at the coming barrier.
    is_awaited: bool,
}

/// The copies that have been started and not yet waited for.
pub struct PendingCopies {
    first_actor: usize,
    copies: Vec<Copy>,
}

impl PendingCopies {
    pub fn new(first_actor: usize) -> Self {
        Self {
            first_actor,
            copies: Vec::new(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    pub fn is_copy(&self, actor: usize) -> bool {
        actor >= self.first_actor
    }

    /// Notes that a batch starts a copy at the tick `now`, and returns the copy's actor.
    pub fn start(&mut self, start: LaneProbe, now: u32) -> usize {
        if let Some(copy) = (self.copies.iter()).find(|copy| copy.start.detail == start.detail) {
            return copy.actor;
        }
        let is_free = |actor: &usize| self.copies.iter().all(|copy| copy.actor != *actor);
        let Some(actor) = (self.first_actor..).take(MOST_COPIES).find(is_free) else {
            return self.first_actor;
        };
        self.copies.push(Copy {
            actor,
            start,
            since: now,
            is_awaited: false,
        });
        actor
    }

    /// Intel's compiler waits for all copies, whatever the event. A program that passes an event which
    /// no pending copy has returned gets the benefit of that.
    pub fn wait_for(&mut self, event: u32) {
        let is_known = self.copies.iter().any(|copy| copy.start.detail == event);
        for copy in &mut self.copies {
            copy.is_awaited |= !is_known || copy.start.detail == event;
        }
    }

    #[inline]
    pub fn complete_awaited(&mut self) {
        self.copies.retain(|copy| !copy.is_awaited);
    }

    /// Tells whether the access that `actor` made at `tick` belongs to a pending copy.
    pub fn includes(&self, actor: usize, tick: u32) -> bool {
        (self.copies.iter()).any(|copy| copy.actor == actor && copy.since <= tick)
    }

    /// Gives up all copies, and returns the probes that started them.
    pub fn abandon(&mut self) -> impl Iterator<Item = LaneProbe> {
        self.copies.drain(..).map(|copy| copy.start)
    }
}

/// The calls of one copy function in the source, since the latest barrier.
struct Calls {
    first: LaneProbe,
    /// For each work-item, the number of its calls and a hash of their arguments.
    by_item: Vec<(u32, u64)>,
}

/// Tests that all work-items of a group start each copy, and with the same arguments.
#[derive(Default)]
pub struct CopyCalls {
    calls: Vec<Calls>,
    /// The index of the calls that the running batch is in.
    current: usize,
}

/// The way in which the work-items disagree about a copy.
pub enum Disagreement {
    /// Only this many have made all the calls.
    Calls(usize),
    Arguments,
}

impl CopyCalls {
    /// Notes the probe before a call, in a work-group of `items`.
    pub fn start(&mut self, entry: &Entry, items: usize) {
        let first = entry.first();
        let known = (self.calls.iter()).position(|calls| calls.first.site == first.site);
        self.current = known.unwrap_or_else(|| {
            let by_item = vec![(0, 0); items];
            self.calls.push(Calls { first, by_item });
            self.calls.len() - 1
        });
        // The event may differ, since it may be a variable that was never set.
        self.add(entry, 1, |_| 0);
    }

    /// Notes the probe after a call.
    pub fn finish(&mut self, entry: &Entry) {
        self.add(entry, 0, |lane| lane.detail);
    }

    fn add(&mut self, entry: &Entry, calls: u32, detail: impl Fn(LaneProbe) -> u32) {
        for lane in entry.active() {
            let current = self.calls.get_mut(self.current);
            if let Some((count, hash)) = current.and_then(|it| it.by_item.get_mut(lane.item)) {
                *count += calls;
                for word in [lane.surface.into(), lane.offset, detail(lane).into()] {
                    *hash = super::patterns::mix(*hash, word);
                }
            }
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// Returns the calls on which the work-items disagree, and starts afresh.
    pub fn compare(&mut self) -> impl Iterator<Item = (LaneProbe, Disagreement)> {
        self.calls.drain(..).filter_map(|Calls { first, by_item }| {
            let most = by_item.iter().copied().max()?;
            let callers = by_item.iter().filter(|own| own.0 == most.0).count();
            if callers < by_item.len() {
                return Some((first, Disagreement::Calls(callers)));
            }
            let differ = by_item.iter().any(|&own| own != most);
            differ.then_some((first, Disagreement::Arguments))
        })
    }
}
