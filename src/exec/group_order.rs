//! The order in which work-groups start under the freedom `order` of `--vary`.

use super::job::Job;
use softgen_abi::settings::{Choices, Freedom};

/// A launch of up to this many work-items runs on one thread, so that its order is exactly the one
/// that the seed chose. A larger one is shared out as usual, to keep its time within bounds.
const MOST_ITEMS_ON_ONE_THREAD: u64 = 1 << 16;
/// With this many rounds, each bit of a group's number depends on every bit of its turn.
const ROUNDS: u64 = 3;

/// A permutation of a launch's work-groups.
#[derive(Clone, Copy)]
pub struct GroupOrder {
    choices: Choices,
    count: u64,
}

impl GroupOrder {
    /// Returns the order for `job`, unless that is the usual one. GPUs start work-groups in the order
    /// of their ids, and real programs rely on that when they make one wait for an earlier one. So
    /// a kernel that may wait keeps that order.
    #[inline]
    pub fn of(job: &Job) -> Option<Self> {
        let info = &job.kernel.info;
        let choices = Freedom::Order.choices().filter(|_| !info.may_wait)?;
        Some(Self {
            choices: choices.for_name(&info.name),
            count: job.range.group_count(),
        })
    }

    pub fn needs_one_thread(job: &Job) -> bool {
        Self::of(job).is_some() && job.range.items() <= MOST_ITEMS_ON_ONE_THREAD
    }

    /// Returns the number of the work-group that has this turn.
    pub fn group_at(self, turn: u64) -> u64 {
        if self.choices.reverses() {
            return self.count - 1 - turn;
        }
        // Each step permutes the numbers of so many bits. Repeating the steps until the result is in
        // range then permutes the range.
        let bits = self.count.next_power_of_two().ilog2();
        let mask = (1 << bits) - 1;
        let mut group = turn;
        loop {
            for round in 0..ROUNDS {
                let key = self.choices.bits(round);
                group = group.wrapping_mul(key | 1).wrapping_add(key >> 32) & mask;
                group ^= group >> bits.div_ceil(2);
            }
            if group < self.count {
                return group;
            }
        }
    }
}
