//! Holds commands back until something requires them, for the freedom `commands` of `--vary`.
//!
//! A *held* command has one dependency more than its queue and its wait list give it. It loses that
//! dependency in one of three ways:
//!
//! - A thread that waits for a command runs held commands itself, in an order that the seed chooses,
//!   until the one that it waits for has ended. The others stay held.
//! - A program may wait in ways that the driver cannot see, such as by spinning on shared memory. So
//!   each command also has a deadline, which a flush brings near. A timer thread keeps to it.
//! - Too many commands, or too much memory, are being held.
//!
//! A command can only depend on older ones. So except in the first way, all older commands are let
//! go with it, and the scheduler runs them as it does in a plain run.

use super::object::Queue;
use crate::exec::PerProcess;
use crate::runtime::event::{Event, scheduler};
use crate::runtime::scheduler::Scheduler;
use softgen_abi::settings::{Choices, Freedom};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a command waits after a flush. The time is halved whenever it runs out, down to the
/// least, so that a program which never calls a waiting function keeps its pace.
const FLUSHED_DELAY: Duration = Duration::from_millis(50);
const LEAST_FLUSHED_DELAY: Duration = Duration::from_micros(200);
/// How long a command waits without a flush. The specification would let it wait for ever.
const UNFLUSHED_DELAY: Duration = Duration::from_secs(2);
/// A command whose status has been asked for this often is being waited for.
const POLLS_OF_A_WAIT: u32 = 8;
/// Under a seed that does not reverse, one command in this many runs inside its enqueue call.
const EAGER_ONE_IN: usize = 4;
const MOST_HELD: usize = 256;
/// Held commands keep released memory alive. So they are let go when more than one part in this
/// many of the device's memory has been allocated since the oldest was enqueued.
const MEMORY_SHARE: u64 = 8;

/// The held commands of this process.
#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// The timer sleeps on this.
    deadline_moved: Condvar,
}

#[derive(Default)]
struct State {
    /// The commands, from the oldest to the newest.
    held: VecDeque<Held>,
    /// The number of commands so far.
    count: u64,
    /// The number of choices so far.
    choices_made: u64,
    /// The number of bytes that have been allocated so far.
    allocated: u64,
    /// The number of threads that are running held commands. The timer leaves the order to them.
    drivers: usize,
    /// How often a deadline has run out since the program last waited.
    halvings: u32,
    has_timer: bool,
}

struct Held {
    event: Arc<Event>,
    number: u64,
    /// Whether the command may wait for the host or for another command while it runs.
    may_block: bool,
    deadline: Instant,
    polls: u32,
    /// The value of `State::allocated` when the command was enqueued.
    allocated_before: u64,
}

#[derive(Clone, Copy)]
pub struct Deferral {
    shared: &'static Shared,
    choices: Choices,
}

impl Deferral {
    /// Returns the deferral of this process, if it takes the freedom.
    #[inline]
    pub fn get() -> Option<Self> {
        static SHARED: PerProcess<Shared> = PerProcess::new();
        let choices = Freedom::Commands.choices()?;
        let shared = SHARED.get();
        Some(Self { shared, choices })
    }

    fn lock(self) -> MutexGuard<'static, State> {
        let state = self.shared.state.lock();
        state.unwrap_or_else(PoisonError::into_inner)
    }

    /// Holds a command that is being enqueued. The caller has the lock of the queue's order, so that
    /// the commands of a queue are numbered in that order.
    pub(super) fn hold(self, event: &Arc<Event>, may_block: bool) {
        let mut state = self.lock();
        if !state.has_timer {
            let keep_deadlines = move || self.keep_deadlines();
            state.has_timer = Scheduler::<Event>::start_thread("softgen-timer", keep_deadlines);
        }
        event.add_dependency();
        let held = Held {
            event: event.clone(),
            number: state.count,
            may_block,
            deadline: Instant::now() + UNFLUSHED_DELAY,
            polls: 0,
            allocated_before: state.allocated,
        };
        state.count += 1;
        state.held.push_back(held);
        if state.held.len() == 1 {
            self.shared.deadline_moved.notify_one();
        }
    }

    /// Ends an enqueue call that does not block. Its command may be the first to run, too, because
    /// some faults show only if the host's memory is read or written early.
    pub(super) fn finish_enqueuing(self, event: &Event) {
        let mut state = self.lock();
        if state.held.len() > MOST_HELD {
            return self.release_oldest(state, MOST_HELD / 2);
        }
        if !self.choices.reverses() && self.choose(&mut state, EAGER_ONE_IN) == 0 {
            drop(state);
            self.drive(event);
        }
    }

    /// Makes sure that `target`, which this thread is about to wait for, will end.
    pub fn require(self, target: &Event) {
        let Some(queue) = target.queue() else { return };
        self.drive(target);
        let mut state = self.lock();
        state.halvings = 0;
        self.release_through(state, target);
        self.flush(queue);
    }

    /// Notes that the application has asked for the status of `event`, which has not ended. As under
    /// the real drivers, that flushes its queue.
    pub fn poll(self, event: &Event) {
        let Some(queue) = event.queue() else { return };
        self.flush(queue);
        let mut state = self.lock();
        if let Some(index) = state.position(event) {
            state.held[index].polls += 1;
            if state.held[index].polls >= POLLS_OF_A_WAIT {
                self.release_oldest(state, index + 1);
            }
        }
    }

    /// Makes the commands of `queue` run soon.
    pub fn flush(self, queue: &Queue) {
        let mut state = self.lock();
        let delay = FLUSHED_DELAY / 2_u32.saturating_pow(state.halvings);
        let deadline = Instant::now() + delay.max(LEAST_FLUSHED_DELAY);
        let is_in_queue = |held: &Held| {
            held.event
                .queue()
                .is_some_and(|it| std::ptr::eq(&**it, queue))
        };
        for held in &mut state.held {
            if is_in_queue(held) && deadline < held.deadline {
                held.deadline = deadline;
                self.shared.deadline_moved.notify_one();
            }
        }
    }

    /// Notes that `size` bytes are about to be allocated on a device that has `capacity`.
    pub fn note_allocation(self, size: u64, capacity: u64) {
        let mut state = self.lock();
        state.allocated = state.allocated.wrapping_add(size);
        let allocated = state.allocated;
        let is_costly =
            |held: &Held| allocated.wrapping_sub(held.allocated_before) > capacity / MEMORY_SHARE;
        let count = state.held.partition_point(is_costly);
        self.release_oldest(state, count);
    }

    fn choose(self, state: &mut State, count: usize) -> usize {
        state.choices_made += 1;
        self.choices.index(state.choices_made, count)
    }

    /// Runs held commands on this thread until `target` has ended, or no more can run. A command
    /// that may block is passed over, since it might wait for this very thread.
    fn drive(self, target: &Event) {
        let mut state = self.lock();
        // Another thread may go on enqueuing for ever.
        let end = state.count;
        state.drivers += 1;
        while !target.has_ended() {
            let can_run = |held: &Held| {
                held.number < end && !held.may_block && held.event.has_one_dependency()
            };
            let ready: Vec<_> = (0..state.held.len())
                .filter(|&it| can_run(&state.held[it]))
                .collect();
            let index = match ready[..] {
                [] => break,
                [.., newest] if self.choices.reverses() => newest,
                _ => ready[self.choose(&mut state, ready.len())],
            };
            let held = state.held.remove(index);
            drop(state);
            if let Some(Held { event, .. }) = held.filter(|held| held.event.meet_dependency()) {
                scheduler().run(event, |_| false);
            }
            state = self.lock();
        }
        state.drivers -= 1;
        if !state.held.is_empty() {
            self.shared.deadline_moved.notify_one();
        }
    }

    fn release_through(self, state: MutexGuard<'_, State>, event: &Event) {
        let count = state.position(event).map_or(0, |index| index + 1);
        self.release_oldest(state, count);
    }

    /// Leaves the oldest `count` commands to the scheduler.
    fn release_oldest(self, mut state: MutexGuard<'_, State>, count: usize) {
        let mut released: Vec<_> = state.held.drain(..count).collect();
        drop(state);
        match self.choices.reverses() {
            true => released.reverse(),
            false => released.sort_by_key(|held| self.choices.bits(held.number)),
        }
        let events = released.into_iter().map(|held| held.event);
        scheduler().post(events.filter(Event::meet_dependency).collect());
    }

    /// The main loop of the timer thread.
    fn keep_deadlines(self) {
        loop {
            let mut state = self.lock();
            let now = Instant::now();
            let deadlines = state.held.iter().map(|held| held.deadline);
            match deadlines.min().filter(|_| state.drivers == 0) {
                Some(next) if next <= now => {
                    let newest = state.held.iter().rposition(|held| held.deadline <= now);
                    state.halvings = state.halvings.saturating_add(1);
                    self.release_oldest(state, newest.map_or(0, |index| index + 1));
                }
                Some(next) => drop(self.shared.deadline_moved.wait_timeout(state, next - now)),
                None => drop(self.shared.deadline_moved.wait(state)),
            }
        }
    }
}

impl State {
    fn position(&self, event: &Event) -> Option<usize> {
        let mut all = self.held.iter();
        all.position(|held| std::ptr::eq(&*held.event, event))
    }
}
