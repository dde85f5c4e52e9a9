//! The order that the API gives to commands, whatever order they run in.
//!
//! A command is ordered after its wait list, after what its queue puts before it, and after all that
//! the host knew to have ended when it enqueued the command or set a user event that holds it back.
//! The driver cannot see how the host's threads synchronise, so what one thread knows, all do.

use super::clock::{Clock, CommandNumber, lane_of, start_of_lane};
use std::collections::VecDeque;

/// How many of the latest settings of user events are kept.
const MAX_SETTINGS: usize = 256;
/// How many released queues are kept apart, although nothing has waited for their commands.
const MAX_UNUSED_LANES: usize = 32;

/// A command's place in the order.
pub struct Stamp {
    pub(super) number: CommandNumber,
    /// What is ordered before the command, other than through user events that were not set yet.
    pub(super) before: Clock,
    /// How many user events had been set when the command was enqueued.
    settings: u64,
}

impl Stamp {
    /// Adds the command and all before it to `clock`.
    pub(super) fn add_to(&self, clock: &mut Clock) {
        clock.join(&self.before);
        clock.insert(self.number..self.number + 1);
    }
}

/// What a queue puts before a command.
#[derive(Clone, Copy)]
pub struct Placement {
    /// The command waits for all earlier ones, and not just for the latest barrier.
    pub after_all: bool,
    pub is_barrier: bool,
}

/// The commands of one queue.
pub struct Lane {
    next: CommandNumber,
    /// The commands so far, and all before them.
    pub all: Clock,
    /// The latest barrier, and all before it.
    barrier: Clock,
}

#[derive(Default)]
pub struct Order {
    /// What the host knows to have ended.
    pub known: Clock,
    /// The number of the next user event. These have lane 0.
    next_user_event: CommandNumber,
    /// The latest user events to be set, each with what the host knew then.
    settings: VecDeque<(CommandNumber, Clock)>,
    setting_count: u64,
    lane_count: u64,
    /// The next number in each lane whose queue is gone, from the oldest to the newest.
    unused_lanes: VecDeque<CommandNumber>,
}

impl Order {
    /// Returns a lane for a new queue. Lanes are used again, which keeps clocks short.
    pub fn open_lane(&mut self) -> Lane {
        let commands = |next: CommandNumber| start_of_lane(lane_of(next))..next;
        let is_known = |&next: &CommandNumber| self.known.covers(commands(next));
        let reusable = self.unused_lanes.iter().position(is_known);
        let reusable = reusable.or((self.unused_lanes.len() > MAX_UNUSED_LANES).then_some(0));
        let next = reusable.and_then(|index| self.unused_lanes.remove(index));
        let next = next.unwrap_or_else(|| {
            self.lane_count += 1;
            start_of_lane(self.lane_count)
        });
        self.known.insert(commands(next));
        Lane {
            next,
            all: Clock::default(),
            barrier: Clock::default(),
        }
    }

    pub fn close_lane(&mut self, lane: &Lane) {
        self.unused_lanes.push_back(lane.next);
    }

    pub fn has_several_lanes(&self) -> bool {
        self.lane_count > 1
    }

    pub fn stamp_command<'a>(
        &self,
        lane: &mut Lane,
        placement: Placement,
        wait_list: impl Iterator<Item = &'a Stamp>,
    ) -> Stamp {
        let mut before = match placement.after_all {
            true => lane.all.clone(),
            false => lane.barrier.clone(),
        };
        before.join(&self.known);
        wait_list.for_each(|earlier| earlier.add_to(&mut before));
        let stamp = Stamp {
            number: lane.next,
            before,
            settings: self.setting_count,
        };
        lane.next += 1;
        stamp.add_to(&mut lane.all);
        if placement.is_barrier {
            stamp.add_to(&mut lane.barrier);
        }
        stamp
    }

    pub fn stamp_user_event(&mut self) -> Stamp {
        self.next_user_event += 1;
        Stamp {
            number: self.next_user_event - 1,
            before: Clock::default(),
            settings: self.setting_count,
        }
    }

    pub fn set_user_event(&mut self, event: &Stamp) {
        if self.settings.len() == MAX_SETTINGS {
            self.settings.pop_front();
        }
        self.settings.push_back((event.number, self.known.clone()));
        self.setting_count += 1;
    }

    /// If user events have held back a command that is about to run, returns what the host knew
    /// when it set the last of them.
    pub fn known_at_release(&self, command: &Stamp) -> Option<&Clock> {
        let count = (self.setting_count - command.settings) as usize;
        let mut since = self.settings.iter().rev().take(count);
        let last = since.find(|(event, _)| command.before.contains(*event));
        // The host's knowledge only grows, so the oldest setting stands for those that are gone.
        let forgotten = self.settings.front().filter(|_| count > MAX_SETTINGS);
        last.or(forgotten).map(|(_, known)| known)
    }
}
