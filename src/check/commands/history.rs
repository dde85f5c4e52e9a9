//! The bytes that recent commands have used, and the races among those commands.

use super::clock::{Clock, CommandNumber};
use super::command::Command;
use super::footprint::{Allocation, AllocationKind, Footprint, first_overlap, overlap};
use crate::check::facts::Use;
use crate::check::host_launch::Place;
use softgen_abi::record::{Finding, FindingKind};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

/// The most commands that are kept for one allocation.
const MAX_VISITS: usize = 1024;
/// The most runs of bytes that are kept for one allocation, beside those of its latest command.
const MAX_RUNS: usize = 1 << 18;
/// The most races that are reported for one command in one allocation.
const MAX_RACES: usize = 16;

struct Run {
    bytes: Range<usize>,
    /// Where a kernel has used the bytes.
    place: Option<Arc<Place>>,
}

/// What one command has done with one allocation.
pub struct Visit {
    allocation: Option<Allocation>,
    number: CommandNumber,
    /// The place of the command among all that the context was given.
    sequence: u64,
    command: Arc<Command>,
    /// The command has made an atomic access to this allocation or to another.
    uses_atomics: bool,
    /// The runs of each use, sorted by their first bytes.
    runs: Vec<(Use, Vec<Run>)>,
    bounds: Range<usize>,
}

/// Returns the visits of a command that has run.
pub fn visits(
    footprint: &Footprint,
    command: &Arc<Command>,
    number: CommandNumber,
    sequence: u64,
) -> Vec<Visit> {
    let mut visits = BTreeMap::new();
    let mut uses_atomics = false;
    let mut add = |allocation: &Option<Allocation>, usage: Use, run: Run| {
        let visit = visits.entry(key(allocation)).or_insert_with(|| Visit {
            allocation: allocation.clone(),
            number,
            sequence,
            command: command.clone(),
            uses_atomics: false,
            runs: Vec::new(),
            bounds: run.bytes.clone(),
        });
        uses_atomics |= usage.is_atomic();
        visit.add(usage, run);
    };
    for operand in &footprint.operands {
        let usage = if operand.writes {
            Use::Write
        } else {
            Use::Read
        };
        for bytes in operand.rows.iter().cloned() {
            add(&operand.allocation, usage, Run { bytes, place: None });
        }
    }
    if let Some(launch) = &footprint.launch
        && let Some(touches) = &launch.touches
    {
        let mut touches = std::mem::take(&mut *touches.lock());
        touches.sort_by_key(|touch| touch.bytes.start);
        let mut allocation: Option<Allocation> = None;
        for touch in touches {
            let start = touch.bytes.start;
            if !allocation
                .as_ref()
                .is_some_and(|last| last.bytes.contains(&start))
            {
                allocation = (launch.locate)(start);
            }
            if allocation.is_some() {
                let (bytes, place) = (touch.bytes, Some(touch.place));
                add(&allocation, touch.usage, Run { bytes, place });
            }
        }
    }
    let finish = |visit| Visit {
        uses_atomics,
        ..visit
    };
    visits.into_values().map(finish).collect()
}

fn key(allocation: &Option<Allocation>) -> usize {
    allocation.as_ref().map_or(0, Allocation::key)
}

impl Visit {
    fn add(&mut self, usage: Use, run: Run) {
        self.bounds = self.bounds.start.min(run.bytes.start)..self.bounds.end.max(run.bytes.end);
        match self.runs.iter_mut().find(|(own, _)| *own == usage) {
            Some((_, runs)) => runs.push(run),
            None => self.runs.push((usage, vec![run])),
        }
    }

    fn run_count(&self) -> usize {
        self.runs.iter().map(|(_, runs)| runs.len()).sum()
    }

    /// Returns whether every command that conflicts with `earlier` also conflicts with this one.
    fn stands_for(&self, earlier: &Self) -> bool {
        let holds = |ours: &[Run], theirs: &[Run]| {
            let mut ours = ours.iter().peekable();
            theirs.iter().all(|Run { bytes, .. }| {
                while ours.next_if(|own| own.bytes.end < bytes.end).is_some() {}
                ours.peek()
                    .is_some_and(|own| own.bytes.start <= bytes.start)
            })
        };
        earlier.runs.iter().all(|(usage, theirs)| {
            let mut ours = self.runs.iter();
            ours.any(|(own, runs)| (own == usage || *own == Use::Write) && holds(runs, theirs))
        })
    }

    /// Returns a race between two visits that nothing orders, if their bytes conflict.
    fn race_with(&self, other: &Self) -> Option<Race> {
        let is_shared = |allocation: &Allocation| allocation.kind != AllocationKind::MemoryObject;
        let both_use_atomics = self.uses_atomics && other.uses_atomics;
        // Kernels that run side by side can hand over shared memory through atomics.
        if both_use_atomics && self.allocation.as_ref().is_some_and(is_shared) {
            return None;
        }
        let pairs = self
            .runs
            .iter()
            .flat_map(|ours| other.runs.iter().map(move |theirs| (ours, theirs)));
        let mut conflicting =
            pairs.filter(|((a, _), (b, _))| match a.is_atomic() || b.is_atomic() {
                // A compare-and-exchange loop starts with a plain read.
                true if both_use_atomics => *a == Use::Write || *b == Use::Write,
                _ => a.writes() || b.writes(),
            });
        conflicting.find_map(|((our_use, ours), (their_use, theirs))| {
            let (ours, theirs) = first_overlap(ours, theirs, |run| &run.bytes)?;
            let mut sides = [self.side(*our_use, ours), other.side(*their_use, theirs)];
            // The finding is the same whichever ran first: it is about a kernel if one takes part,
            // and then about the command that was enqueued later.
            sides.sort_by_key(|side| (side.place.is_some(), side.sequence));
            let [other, own] = sides;
            let first_byte = ours.bytes.start.max(theirs.bytes.start);
            let start = self.allocation.as_ref().map(|found| found.bytes.start);
            Some(Race {
                own,
                other,
                kind: self.allocation.as_ref().map(|found| found.kind),
                offset: start.map(|start| first_byte - start),
            })
        })
    }

    fn side(&self, usage: Use, run: &Run) -> Side {
        Side {
            command: self.command.clone(),
            sequence: self.sequence,
            usage,
            place: run.place.clone(),
        }
    }
}

/// The visits of each allocation that a later command may still race with, oldest first. The
/// application's own memory counts as one allocation.
#[derive(Default)]
pub struct History(HashMap<usize, VecDeque<Visit>>);

impl History {
    /// Adds the visit of a command that is ordered after `before`, and returns its races. No command
    /// that is still to come can race with one of `settled`.
    pub fn add(&mut self, new: Visit, before: &Clock, settled: Option<&Clock>) -> Vec<Race> {
        if self.0.len() == self.0.capacity() {
            let is_freed =
                |visit: &Visit| visit.allocation.as_ref().is_some_and(Allocation::is_freed);
            self.0
                .retain(|_, visits| !visits.back().is_some_and(is_freed));
            self.0.reserve(self.0.len());
        }
        let visits = self.0.entry(key(&new.allocation)).or_default();
        let mut races = Vec::new();
        let mut runs = 0;
        visits.retain(|old| {
            let is_near = overlap(&old.bounds, &new.bounds);
            let is_ordered = is_near && before.contains(old.number);
            if is_near && !is_ordered && races.len() < MAX_RACES {
                races.extend(new.race_with(old));
            }
            let is_done = (is_ordered && new.stands_for(old))
                || settled.is_some_and(|settled| settled.contains(old.number));
            runs += if is_done { 0 } else { old.run_count() };
            !is_done
        });
        while visits.len() >= MAX_VISITS || (runs > MAX_RUNS && visits.len() > 1) {
            runs -= visits.pop_front().map_or(0, |old| old.run_count());
        }
        visits.push_back(new);
        races
    }
}

pub struct Race {
    own: Side,
    other: Side,
    /// This is `None` for the application's own memory, and so is `offset`.
    kind: Option<AllocationKind>,
    /// The offset in the allocation of a byte that both use.
    offset: Option<usize>,
}

struct Side {
    command: Arc<Command>,
    sequence: u64,
    usage: Use,
    place: Option<Arc<Place>>,
}

impl Race {
    pub fn report(&self) {
        let Self { own, other, .. } = self;
        let verb = |side: &Side| {
            if side.usage.writes() {
                "writes"
            } else {
                "reads"
            }
        };
        let object = match (&own.place, self.kind) {
            (Some(place), _) => &place.words,
            (None, Some(AllocationKind::MemoryObject)) => "a memory object",
            (None, Some(_)) => "an allocation of SVM or USM",
            (None, None) => "the host's memory",
        };
        let message = format!(
            "{} {} bytes of {object} that {} {}, and nothing orders the two commands",
            own.command.name(),
            verb(own),
            other.command.name(),
            verb(other)
        );
        let mut finding = Finding::new(FindingKind::CommandRace, message);
        if let Some(place) = &own.place {
            finding.kernel = Some(place.kernel.clone());
            finding.location = place.calls[0].location.clone();
            finding.calls = place.calls.clone();
            finding.object = place.object.clone();
        }
        own.command.report(finding, |finding| {
            finding.message += &match (own.command.queue, other.command.queue) {
                (ours, theirs) if ours == theirs => format!(" in out-of-order queue {ours}"),
                (ours, theirs) => format!(" on queues {ours} and {theirs}"),
            };
            if let Some(offset) = self.offset {
                finding.message += &format!("; both use byte {offset} of the allocation");
            }
            let mut origin = other.command.origin();
            let place = other.place.as_ref();
            if let Some(location) = place.and_then(|place| place.calls[0].location.as_ref())
                && location.is_known()
            {
                origin.command += &format!(", at {location}");
            }
            finding.other = Some(origin);
        });
    }
}
