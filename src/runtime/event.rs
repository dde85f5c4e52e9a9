//! Events, and the graph of commands that they form.
//!
//! An event owns its command until that has run, and owns the events that wait for it. So a command
//! is kept alive by whatever it waits for, or by the thread or list that is about to run it.

use super::command::Work;
use super::context::Context;
use super::queue::Queue;
use super::scheduler::{self, Scheduler};
use crate::error::{catch_panic, ensure};
use crate::exec::fork_generation;
use crate::handle::Identity;
use crate::{Error, Result};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

/// Is given the event, and the status that it asked for or else the error.
pub type Callback = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send>;

pub struct Event {
    pub identity: Identity,
    pub command_type: cl_command_type,
    origin: Origin,
    /// Only falls: queued, submitted, running, then complete or an error.
    status: AtomicI32,
    /// By status; in nanoseconds. Kept only for a queue that profiles.
    times: [AtomicU64; 4],
    has_callbacks: AtomicBool,
    /// A thread may be asleep until it ends.
    pub(super) awaited: AtomicBool,
    state: Mutex<State>,
}

enum Origin {
    User(Arc<Context>),
    Command {
        queue: Arc<Queue>,
        /// Its place in the queue.
        number: u64,
        /// The process that enqueued it.
        generation: u64,
    },
}

#[derive(Default)]
struct State {
    work: Option<Box<dyn Work>>,
    /// Events still to end before it may run, plus one until it is armed or, for a user event, set.
    unmet: usize,
    /// An event in its wait list has failed.
    doomed: bool,
    dependants: Vec<(Arc<Event>, Dependency)>,
    callbacks: Vec<(cl_int, Callback)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependency {
    /// From a wait list: a failure is passed on.
    Result,
    /// From the order of a queue, which goes on after a failure.
    Order,
}

/// The clock of profiling, and of the host and device timers.
pub fn now() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it writes to a valid `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Event {
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Self::new(Origin::User(context), CL_COMMAND_USER, CL_SUBMITTED, None)
    }

    pub(super) fn command(
        queue: Arc<Queue>,
        number: u64,
        command_type: cl_command_type,
        work: Box<dyn Work>,
    ) -> Arc<Self> {
        let origin = Origin::Command {
            queue,
            number,
            generation: fork_generation(),
        };
        let event = Self::new(origin, command_type, CL_QUEUED, Some(work));
        event.stamp(CL_QUEUED);
        event
    }

    fn new(
        origin: Origin,
        command_type: cl_command_type,
        status: cl_int,
        work: Option<Box<dyn Work>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            command_type,
            origin,
            status: status.into(),
            times: Default::default(),
            has_callbacks: false.into(),
            awaited: false.into(),
            state: Mutex::new(State {
                work,
                unmet: 1,
                ..State::default()
            }),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.origin {
            Origin::User(context) => context,
            Origin::Command { queue, .. } => queue.context(),
        }
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.origin {
            Origin::User(_) => None,
            Origin::Command { queue, .. } => Some(queue),
        }
    }

    pub fn status(&self) -> cl_int {
        let status = self.status.load(SeqCst);
        if status > CL_COMPLETE && self.is_inherited() {
            CL_OUT_OF_RESOURCES
        } else {
            status
        }
    }

    /// Work in flight stays with the parent of a `fork`. To the child it has failed.
    fn is_inherited(&self) -> bool {
        matches!(self.origin, Origin::Command { generation, .. } if generation != fork_generation())
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub fn has_callbacks(&self) -> bool {
        self.has_callbacks.load(Relaxed)
    }

    /// When the command reached `status`, if it is complete and its queue profiles.
    pub fn time(&self, status: cl_int) -> Option<u64> {
        let known = self.is_profiled() && self.status() == CL_COMPLETE;
        known.then(|| self.times[status as usize].load(Relaxed))
    }

    fn is_profiled(&self) -> bool {
        self.queue()
            .is_some_and(|queue| queue.has(CL_QUEUE_PROFILING_ENABLE))
    }

    fn stamp(&self, status: cl_int) {
        if self.is_profiled() {
            self.times[status as usize].store(now(), Relaxed);
        }
    }

    /// Is `other`, or came before it in the same queue.
    pub(super) fn leads_to(&self, other: &Self) -> bool {
        match (&self.origin, &other.origin) {
            (
                Origin::Command { queue, number, .. },
                Origin::Command {
                    queue: other_queue,
                    number: other_number,
                    ..
                },
            ) => Arc::ptr_eq(queue, other_queue) && number <= other_number,
            _ => false,
        }
    }

    /// Blocks until all have ended, and gives an error if one failed.
    pub fn wait_for_all(events: &[Arc<Self>]) -> Result<()> {
        let scheduler = Scheduler::get();
        events.iter().for_each(|event| scheduler.wait(event));
        scheduler.await_callbacks();
        for status in events.iter().map(|event| event.status()) {
            ensure!(
                status == CL_COMPLETE,
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "an event ended with status {status}"
            );
        }
        Ok(())
    }

    /// Calls `callback` once the event has reached `status`: at once, if it has already.
    pub fn on(self: &Arc<Self>, status: cl_int, callback: Callback) {
        self.has_callbacks.store(true, SeqCst);
        if self.status() > status {
            let mut state = self.state.lock();
            if self.status() > status {
                state.callbacks.push((status, callback));
                return;
            }
        }
        scheduler::call_now(self.bind(status, self.status(), callback));
    }

    fn bind(
        self: &Arc<Self>,
        wanted: cl_int,
        reached: cl_int,
        callback: Callback,
    ) -> scheduler::Call {
        let event = self.clone();
        Box::new(move || callback(&event, if reached < 0 { reached } else { wanted }))
    }

    /// `clSetUserEventStatus`.
    pub fn set(self: &Arc<Self>, status: cl_int) -> Result<()> {
        let first = std::mem::take(&mut self.state.lock().unmet) == 1;
        ensure!(
            first,
            CL_INVALID_OPERATION,
            "the event's status has been set already"
        );
        Scheduler::get().post(self.end(status));
        Ok(())
    }

    /// Makes this command, which is not armed yet, wait for `earlier`.
    pub(super) fn follow(self: &Arc<Self>, earlier: &Self, dependency: Dependency) {
        if !earlier.has_ended() {
            let mut state = earlier.state.lock();
            if !earlier.has_ended() {
                self.state.lock().unmet += 1;
                state.dependants.push((self.clone(), dependency));
                return;
            }
        }
        if dependency == Dependency::Result && earlier.status() < 0 {
            self.state.lock().doomed = true;
        }
    }

    /// Counts one dependency, or the arming, as met. True if the command may now run.
    pub(super) fn meet(self: &Arc<Self>, failed: bool) -> bool {
        if self.is_inherited() {
            // Left as it is: dropping a chain of such commands would recurse once for each.
            std::mem::forget(self.clone());
            return false;
        }
        let mut state = self.state.lock();
        state.doomed |= failed;
        state.unmet -= 1;
        let ready = state.unmet == 0;
        if ready {
            self.advance(&mut state, CL_SUBMITTED);
        }
        ready
    }

    fn advance(self: &Arc<Self>, state: &mut State, status: cl_int) {
        self.stamp(status.max(CL_COMPLETE));
        // Posted first, so that whoever sees the status also finds its callbacks under way. They
        // see the status too, as each first takes the lock that is held here.
        for (wanted, callback) in state
            .callbacks
            .extract_if(.., |(wanted, _)| status <= *wanted)
        {
            let (event, call) = (self.clone(), self.bind(wanted, status, callback));
            Scheduler::get().post_call(Box::new(move || {
                drop(event.state.lock());
                call();
            }));
        }
        self.status.store(status, SeqCst);
    }

    /// Runs the command, which must be ready. Gives the commands that this made ready.
    pub(super) fn run(self: &Arc<Self>) -> Vec<Arc<Self>> {
        let mut state = self.state.lock();
        let (work, doomed) = (state.work.take(), state.doomed);
        drop(state);
        let Some(work) = work.filter(|_| !doomed) else {
            return self.end(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        };
        let execute = move || {
            work.prepare();
            self.advance(&mut self.state.lock(), CL_RUNNING);
            work.run()
        };
        match catch_panic(execute) {
            Ok(()) => self.end(CL_COMPLETE),
            Err(error) => {
                let status = error.code;
                self.report(error);
                self.end(status)
            }
        }
    }

    /// No call is left to return the error of a command that fails as it runs.
    fn report(&self, error: Error) {
        log::error!("a command failed: {error}");
        self.context().notify(&error);
        if let Some(queue) = self.queue()
            && self.identity.handle().is_null()
        {
            queue.note_fault(error);
        }
    }

    fn end(self: &Arc<Self>, status: cl_int) -> Vec<Arc<Self>> {
        let mut state = self.state.lock();
        self.advance(&mut state, status);
        let dependants = std::mem::take(&mut state.dependants);
        drop(state);
        let ready = release(dependants, status < 0);
        Scheduler::get().note_end(self);
        ready
    }
}

fn release(dependants: Vec<(Arc<Event>, Dependency)>, failed: bool) -> Vec<Arc<Event>> {
    let ready = |(event, dependency): (Arc<Event>, _)| {
        event
            .meet(failed && dependency == Dependency::Result)
            .then_some(event)
    };
    dependants.into_iter().filter_map(ready).collect()
}

impl Drop for Event {
    /// A user event that is released unset can never complete, so what waits for it fails.
    fn drop(&mut self) {
        let dependants = std::mem::take(&mut self.state.get_mut().dependants);
        if !dependants.is_empty() {
            Scheduler::get().post(release(dependants, true));
        }
    }
}
