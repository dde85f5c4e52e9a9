//! Cuts a thread's log into *intervals*, which reach from one barrier to the next, and decides how
//! much of each has to be replayed.
//!
//! Most accesses to local memory need no replay. If the barriers at both ends settle them, they can
//! race only with each other. That is impossible if none of them writes, or if all are atomic, and
//! it has been ruled out if they repeat a known [`Pattern`].

use super::arrivals::{Arrivals, Waiting};
use super::log::{Entry, entries, first_header};
use super::order::Space;
use super::patterns::{Pattern, Patterns};
use super::replay::{Replay, Scope};
use softgen_abi::check::ordering::Ordering;
use softgen_abi::check::{ProbeEvent, ProbeSite};

/// A set of these bits says what an entry or an interval holds.
type Contents = u8;
const PLAIN_READ: Contents = 1;
const PLAIN_WRITE: Contents = 2;
const ATOMIC_WRITE: Contents = 4;
/// An access or an atomic operation. The three bits above count only in local memory.
const MEMORY: Contents = 8;
const GLOBAL_MEMORY: Contents = 16;
const BARRIER: Contents = 32;
const COPY: Contents = 64;
/// Any other event, which must always be replayed.
const OTHER: Contents = 128;

fn contents_of(site: &ProbeSite) -> Contents {
    match site.event {
        ProbeEvent::Access(access) => {
            match (access.writes, access.atomic || access.is_meant_as_atomic) {
                (false, false) => MEMORY | PLAIN_READ,
                (true, false) => MEMORY | PLAIN_WRITE,
                (false, true) => MEMORY,
                (true, true) => MEMORY | ATOMIC_WRITE,
            }
        }
        ProbeEvent::Atomic(_) => MEMORY,
        ProbeEvent::Barrier => BARRIER,
        ProbeEvent::CopyStart => COPY | OTHER,
        _ => OTHER,
    }
}

pub struct Intervals {
    by_site: Vec<Contents>,
    arrivals: Arrivals,
    patterns: Patterns,
    /// This many words at the start of the log have been looked at. They belong to the open interval.
    scanned: usize,
    /// What the open interval holds so far.
    contents: Contents,
    /// Part of the open interval has been replayed already.
    is_split: bool,
    /// An earlier interval has written local memory, and no barrier has fenced it yet.
    has_unfenced_writes: bool,
}

impl Intervals {
    /// A work-group has at most `items`.
    pub fn new(sites: &[ProbeSite], items: usize) -> Self {
        Self {
            by_site: sites.iter().map(contents_of).collect(),
            arrivals: Arrivals::new(items),
            patterns: Patterns::default(),
            scanned: 0,
            contents: 0,
            is_split: false,
            has_unfenced_writes: false,
        }
    }

    /// Replays the intervals of `log` that have ended, and returns their length. The caller must
    /// discard that many words.
    pub fn replay_ended(&mut self, log: &[u32], replay: &mut Replay) -> usize {
        let (mut start, mut position, mut contents) = (0, self.scanned, self.contents);
        while let Some(header) = first_header(&log[position..]) {
            let own = self.by_site[header.site as usize];
            let end = position + usize::from(header.words);
            if own & MEMORY != 0 {
                contents |= match replay.histories.space_of(header.surface) {
                    Some(Space::Local) => own,
                    Some(Space::Global) => GLOBAL_MEMORY,
                    None => 0,
                };
            } else if own != BARRIER {
                contents |= own;
            } else if let Some(entry) = entries(&log[position..], replay.lanes).next() {
                let lane = entry.first();
                if self.arrivals.is_elsewhere(lane) {
                    self.end_at_barrier(&log[start..position], contents, replay);
                    (start, contents) = (position, 0);
                }
                if self.arrivals.arrive(lane, entry.count()) >= replay.items {
                    self.end_at_barrier(&log[start..end], contents, replay);
                    (start, contents) = (end, 0);
                }
            }
            position = end;
        }
        (self.scanned, self.contents) = (position - start, contents);
        start
    }

    /// Replays all of `log`, which the caller must then empty.
    pub fn replay_all(&mut self, log: &[u32], replay: &mut Replay) {
        let start = self.replay_ended(log, replay);
        replay.run(&log[start..], Scope::All);
        self.is_split |= start < log.len();
        self.scanned = 0;
    }

    /// Does the same with the last of a work-group's entries.
    pub fn end_group(&mut self, log: &[u32], replay: &mut Replay) {
        let start = self.replay_ended(log, replay);
        let contents = std::mem::take(&mut self.contents);
        self.end(&log[start..], contents, true, replay);
        if let Some(waiting) = self.arrivals.take() {
            replay.report_divergence(waiting);
        }
        (self.scanned, self.has_unfenced_writes) = (0, false);
    }

    fn end_at_barrier(&mut self, interval: &[u32], contents: Contents, replay: &mut Replay) {
        let Some(waiting @ Waiting { first, count }) = self.arrivals.take() else {
            return;
        };
        let is_whole = count >= replay.items;
        // Letting a divergent barrier order everything hides the races that this one fault would cause.
        let ordering = match is_whole {
            true => waiting.ordering(),
            false => Ordering::STRONGEST,
        };
        self.end(interval, contents, ordering.fences_local(), replay);
        if !is_whole {
            replay.report_divergence(waiting);
        }
        replay.pass_barrier(first.site, ordering);
    }

    /// Replays an interval. `is_fenced` says whether its end settles its writes to local memory.
    fn end(&mut self, interval: &[u32], contents: Contents, is_fenced: bool, replay: &mut Replay) {
        let writes = contents & (PLAIN_WRITE | ATOMIC_WRITE) != 0;
        let stands_alone = !std::mem::take(&mut self.is_split)
            && !self.has_unfenced_writes
            && (is_fenced || !writes)
            && contents & COPY == 0
            && !replay.has_pending_copies();
        self.has_unfenced_writes = !is_fenced && (writes || self.has_unfenced_writes);
        if !stands_alone {
            replay.run(interval, Scope::All);
            return;
        }
        if contents & PLAIN_WRITE != 0 || writes && contents & PLAIN_READ != 0 {
            let pattern = self.pattern_of(interval, replay);
            if !self.patterns.contains(pattern) {
                if replay.run(interval, Scope::All) {
                    self.patterns.insert(pattern);
                }
                return;
            }
        }
        if contents & GLOBAL_MEMORY != 0 {
            replay.run(interval, Scope::AllButLocalAccesses);
        } else if contents & OTHER != 0 {
            replay.run(interval, Scope::AllButLocalMemory);
        }
    }

    /// Hashes the entries that decide whether the accesses to local memory race.
    fn pattern_of(&self, interval: &[u32], replay: &Replay) -> Pattern {
        let mut pattern = Pattern::default();
        entries(interval, replay.lanes).for_each(|entry: Entry| {
            let own = self.by_site[entry.header.site as usize];
            let is_local = || replay.histories.space_of(entry.header.surface) == Some(Space::Local);
            if own & OTHER != 0 || own & MEMORY != 0 && is_local() {
                pattern.add(&entry, own & MEMORY != 0);
            }
        });
        pattern
    }
}
