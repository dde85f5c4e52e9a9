//! Counts the work-items that arrive at a barrier, to tell when all have, or that not all will.

use super::probe::LaneProbe;
use softgen_abi::check::ordering::Ordering;

/// A barrier at which some of a work-group's work-items have arrived.
#[derive(Clone, Copy)]
pub struct Waiting {
    /// The probe of the first of them.
    pub first: LaneProbe,
    pub count: usize,
}

impl Waiting {
    pub fn ordering(self) -> Ordering {
        Ordering(self.first.detail)
    }
}

pub struct Arrivals {
    waiting: Option<Waiting>,
    /// The number of barriers that the thread has had, counting the current one.
    serial: u64,
    /// For the first work-item of each batch, the latest barrier at which the batch has arrived.
    latest: Vec<u64>,
}

impl Arrivals {
    /// A work-group has at most `items`.
    pub fn new(items: usize) -> Self {
        Self {
            waiting: None,
            serial: 1,
            latest: vec![0; items],
        }
    }

    /// Tells whether a batch arrives at another barrier than the one at which others wait. Batches may
    /// arrive in any order, so one that arrives again has gone on to its next.
    #[inline]
    pub fn is_elsewhere(&self, lane: LaneProbe) -> bool {
        self.waiting.is_some_and(|waiting| {
            waiting.first.site != lane.site || self.latest.get(lane.item) == Some(&self.serial)
        })
    }

    /// Notes `count` work-items, of which `lane` is the first, and returns how many then wait.
    #[inline]
    pub fn arrive(&mut self, lane: LaneProbe, count: usize) -> usize {
        if let Some(latest) = self.latest.get_mut(lane.item) {
            *latest = self.serial;
        }
        let waiting = self.waiting.get_or_insert(Waiting {
            first: lane,
            count: 0,
        });
        waiting.count += count;
        waiting.count
    }

    /// Ends the wait, if there is one.
    #[inline]
    pub fn take(&mut self) -> Option<Waiting> {
        self.serial += 1;
        self.waiting.take()
    }
}
