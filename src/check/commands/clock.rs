//! Sets of commands, which say what is ordered before something.

use std::ops::Range;

/// A command's number holds its position in the lower bits, and its lane above them.
const POSITION_BITS: u32 = 44;
/// The most runs of one lane in a clock. Beyond that the oldest gaps are filled, which takes some
/// commands for ordered that are not. That can hide a fault, but never invents one.
const MAX_RUNS: usize = 128;

/// Names one command, or one user event.
pub type CommandNumber = u64;

/// Returns the first number of a lane. The commands of one queue count upwards in one lane.
pub fn start_of_lane(lane: u64) -> CommandNumber {
    lane << POSITION_BITS
}

pub fn lane_of(number: CommandNumber) -> u64 {
    number >> POSITION_BITS
}

/// A set of commands, as sorted runs of numbers. With in-order queues it is a vector clock, with one
/// run for each queue.
#[derive(Clone, Default)]
pub struct Clock(Vec<Range<CommandNumber>>);

impl Clock {
    pub fn contains(&self, number: CommandNumber) -> bool {
        self.covers(number..number + 1)
    }

    pub fn covers(&self, numbers: Range<CommandNumber>) -> bool {
        let index = self.0.partition_point(|run| run.end < numbers.end);
        let run = self.0.get(index);
        numbers.is_empty() || run.is_some_and(|run| run.start <= numbers.start)
    }

    pub fn insert(&mut self, numbers: Range<CommandNumber>) {
        self.add(&[numbers]);
    }

    pub fn join(&mut self, other: &Self) {
        self.add(&other.0);
    }

    fn add(&mut self, runs: &[Range<CommandNumber>]) {
        if runs.iter().all(|run| self.covers(run.clone())) {
            return;
        }
        self.0.extend_from_slice(runs);
        // This sort merges two sorted lists in linear time.
        self.0.sort_by_key(|run| run.start);
        self.0.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            if touches {
                run.end = run.end.max(next.end);
            }
            touches
        });
        if self.0.len() > MAX_RUNS {
            let lanes = self.0.chunk_by(|a, b| lane_of(a.start) == lane_of(b.start));
            let shortened = lanes.flat_map(|runs| {
                let (oldest, rest) = runs.split_at(runs.len().saturating_sub(MAX_RUNS) + 1);
                let filled = oldest[0].start..oldest[oldest.len() - 1].end;
                std::iter::once(filled).chain(rest.iter().cloned())
            });
            self.0 = shortened.collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_stays_short_by_filling_its_oldest_gaps() {
        let mut clock = Clock::default();
        let other = start_of_lane(1) + 5;
        clock.insert(other..other + 1);
        for number in (0..2000).step_by(2) {
            clock.insert(number..number + 1);
        }
        assert_eq!(clock.0.len(), MAX_RUNS + 1);
        assert!((0..2000).step_by(2).all(|number| clock.contains(number)));
        assert!(clock.contains(1) && !clock.contains(1997) && !clock.contains(1999));
        assert!(clock.contains(other) && !clock.contains(other - 1));
    }
}
