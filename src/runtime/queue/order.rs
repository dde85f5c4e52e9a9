//! The dependencies that a queue's order gives to each new command.

use crate::runtime::event::{Dependency, Event};
use crate::runtime::weak_list::WeakList;
use opencl_sys::CL_COMMAND_BARRIER;
use std::sync::{Arc, Weak};

/// What a queue remembers of its commands. An event that has not ended is always alive, so a dead
/// `Weak` stands for one that has.
#[derive(Default)]
pub struct Order {
    /// The number of commands that were enqueued so far.
    count: u64,
    /// The latest barrier, which every later command waits for.
    barrier: Weak<Event>,
    /// Every command so far is one of these, or ends before one of these does.
    frontier: Vec<Weak<Event>>,
    /// The commands that were enqueued after the context's first shared allocation was made.
    pub beside_shared_memory: WeakList<Event>,
}

impl Order {
    /// Returns the position in the queue that the next command gets.
    pub fn next_position(&self) -> u64 {
        self.count
    }

    /// Returns whether every command has ended. If so, the queue forgets them.
    pub fn is_idle(&mut self) -> bool {
        while let Some(last) = self.frontier.last() {
            if last.upgrade().is_some_and(|event| !event.has_ended()) {
                return false;
            }
            self.frontier.pop();
        }
        true
    }

    /// Adds a command. It waits for all earlier ones if `after_all` is set, and otherwise only for
    /// the latest barrier.
    pub fn append(&mut self, event: &Arc<Event>, after_all: bool) {
        self.count += 1;
        let wait_for = |earlier: &Weak<Event>| {
            if let Some(earlier) = earlier.upgrade() {
                event.depend_on(&earlier, Dependency::QueueOrder);
            }
        };
        if after_all {
            self.frontier
                .drain(..)
                .for_each(|earlier| wait_for(&earlier));
        } else {
            wait_for(&self.barrier);
        }
        if event.command_type == CL_COMMAND_BARRIER {
            self.barrier = Arc::downgrade(event);
        }
        if self.frontier.len() == self.frontier.capacity() {
            self.frontier
                .retain(|event| event.upgrade().is_some_and(|event| !event.has_ended()));
            // With room for as many again, pruning takes constant time for each command.
            self.frontier.reserve(self.frontier.len());
        }
        self.frontier.push(Arc::downgrade(event));
    }

    /// Returns the events after whose end the queue is empty, from the oldest to the newest.
    pub fn frontier(&self) -> Vec<Arc<Event>> {
        self.frontier.iter().filter_map(Weak::upgrade).collect()
    }
}
