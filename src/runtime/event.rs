//! Events, and the graph of commands that they form.
//!
//! An event owns its command until that has run, and owns the events that wait for it. A command is
//! therefore kept alive by whatever it waits for, or by the thread or list that is about to run it.

use super::command::Work;
use super::context::Context;
use super::memory::SharedAllocation;
use super::queue::{Cause, Deferral, Queue};
use super::scheduler::{PendingCallback, Scheduler, Task};
use crate::activity::{self, CommandActivity, now};
use crate::check::{CommandWatch, Stamp};
use crate::error::{bail, catch_panic, ensure};
use crate::exec::{PerProcess, fork_count};
use crate::handle::Identity;
use crate::logging::records;
use crate::{Error, Result};
use opencl_sys::*;
use parking_lot::Mutex;
use softgen_abi::record::Record;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::sync::{Arc, OnceLock};

/// A callback. It gets the event, and either the status that it asked for or the event's error.
pub type StatusCallback = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send>;

pub struct Event {
    pub identity: Identity,
    pub command_type: cl_command_type,
    source: EventSource,
    /// The status only falls: queued, submitted, running, and then complete or an error.
    status: AtomicI32,
    /// When each status was reached, in nanoseconds. Only a queue that profiles records these.
    times: [AtomicU64; 4],
    /// Why the command has failed or must fail, unless the application asked for that.
    cause: OnceLock<Cause>,
    /// In checking mode, the event's place in the order of commands.
    stamp: OnceLock<Arc<Stamp>>,
    /// This is set if a trace or totals are wanted.
    pub(super) activity: OnceLock<Box<CommandActivity>>,
    has_callbacks: AtomicBool,
    /// Whether a thread may be asleep until the event ends.
    has_sleeper: AtomicBool,
    state: Mutex<State>,
}

enum EventSource {
    User(Arc<Context>),
    Command {
        queue: Arc<Queue>,
        /// The number of commands that the queue was given before this one.
        position: u64,
        /// The value of [`fork_count`] in the process that enqueued the command.
        forks: u64,
    },
}

#[derive(Default)]
struct State {
    work: Option<Box<dyn Work>>,
    /// This is set in checking mode, until the command runs.
    watch: Option<Box<CommandWatch>>,
    /// The number of events that must still end before the command can run. It is one higher until
    /// the enqueue call has added them all or, for a user event, until the status is set.
    unmet_dependencies: usize,
    /// Whether an event of the wait list has failed, so that the command must fail without running.
    dependency_failed: bool,
    dependants: Vec<(Arc<Event>, Dependency)>,
    /// The callbacks that are not due yet, each with the status that it waits for.
    callbacks: Vec<(cl_int, StatusCallback)>,
}

/// The reason why one command waits for another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependency {
    /// The other is in its wait list. If the other fails, so does it.
    WaitList,
    /// The other is earlier in its queue. Whether it may then start is for the queue to say.
    QueueOrder,
}

/// Returns this process's scheduler. A forked child gets a new one, as it has none of the threads.
pub fn scheduler() -> &'static Scheduler<Event> {
    static CURRENT: PerProcess<Scheduler<Event>> = PerProcess::new();
    CURRENT.get()
}

impl Event {
    /// Creates a user event.
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        let source = EventSource::User(context);
        let event = Self::new(source, CL_COMMAND_USER, CL_SUBMITTED, None);
        if let Some(checker) = event.context().checker() {
            _ = event.stamp.set(checker.commands().user_event_created());
        }
        if activity::is_recorded() {
            _ = event.activity.set(CommandActivity::of_user_event());
        }
        event.context().user_events.lock().push(&event);
        event
    }

    /// Creates the event of a command, which cannot run before [`Self::finish_enqueuing`].
    pub(super) fn command(
        queue: Arc<Queue>,
        position: u64,
        command_type: cl_command_type,
        work: Box<dyn Work>,
    ) -> Arc<Self> {
        let source = EventSource::Command {
            queue,
            position,
            forks: fork_count(),
        };
        let event = Self::new(source, command_type, CL_QUEUED, Some(work));
        event.record_time(CL_QUEUED);
        event
    }

    fn new(
        source: EventSource,
        command_type: cl_command_type,
        status: cl_int,
        work: Option<Box<dyn Work>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            command_type,
            source,
            status: status.into(),
            times: Default::default(),
            cause: OnceLock::new(),
            stamp: OnceLock::new(),
            activity: OnceLock::new(),
            has_callbacks: false.into(),
            has_sleeper: false.into(),
            state: Mutex::new(State {
                work,
                unmet_dependencies: 1,
                ..State::default()
            }),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.source {
            EventSource::User(context) => context,
            EventSource::Command { queue, .. } => queue.context(),
        }
    }

    /// Returns the command's queue, or `None` for a user event.
    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.source {
            EventSource::User(_) => None,
            EventSource::Command { queue, .. } => Some(queue),
        }
    }

    /// Returns the execution status. Commands that are in flight at a `fork` stay with the parent,
    /// so the child sees them as failed.
    pub fn status(&self) -> cl_int {
        let status = self.status.load(SeqCst);
        if status > CL_COMPLETE && self.belongs_to_parent_process() {
            CL_OUT_OF_RESOURCES
        } else {
            status
        }
    }

    /// Returns the execution status, for a call that gives it to the application.
    pub fn reveal_status(&self) -> cl_int {
        let status = self.status();
        if let (..0, Some(queue), Some(cause)) = (status, self.queue(), self.cause()) {
            queue.failures.note_known(cause);
        }
        self.host_learns(status);
        status
    }

    /// Tells the checker that the application is about to learn that the event has reached `status`.
    pub fn host_learns(&self, status: cl_int) {
        if let Some((stamp, checker)) = self.stamp().zip(self.context().checker())
            && status <= CL_RUNNING
        {
            checker.commands().host_learns(stamp, status <= CL_COMPLETE);
        }
    }

    pub(super) fn stamp(&self) -> Option<&Stamp> {
        self.stamp.get().map(Arc::as_ref)
    }

    /// Has the checker follow a command that is still being enqueued.
    pub(super) fn set_watch(&self, watch: Box<CommandWatch>) {
        _ = self.stamp.set(watch.stamp.clone());
        self.state.lock().watch = Some(watch);
    }

    /// Notes that the application has found the command unfinished. It may be polling in place of
    /// waiting, even in a destructor at exit.
    pub fn note_poll(&self) {
        scheduler().flush();
        if let Some(deferral) = Deferral::get() {
            deferral.poll(self);
        }
    }

    /// Returns why the command has failed, unless the application asked for that.
    pub(super) fn cause(&self) -> Option<&Cause> {
        self.cause.get()
    }

    /// Returns the command's queue, and its position there.
    fn place(&self) -> Option<(&Queue, u64)> {
        match &self.source {
            EventSource::User(_) => None,
            EventSource::Command {
                queue, position, ..
            } => Some((queue, *position)),
        }
    }

    /// Returns the commands that are waiting for this event.
    pub(super) fn dependants(&self) -> Vec<Arc<Self>> {
        let state = self.state.lock();
        let dependants = state.dependants.iter();
        dependants.map(|(event, _)| event.clone()).collect()
    }

    /// Returns whether the command was given `allocation`. One that has started may have been.
    pub(super) fn was_given(&self, allocation: &Arc<SharedAllocation>) -> bool {
        let state = self.state.lock();
        let work = state.work.as_ref();
        work.is_none_or(|work| work.was_given(&**allocation))
    }

    fn belongs_to_parent_process(&self) -> bool {
        matches!(self.source, EventSource::Command { forks, .. } if forks != fork_count())
    }

    /// Returns whether the event is complete or has failed.
    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// Returns whether a callback was ever registered.
    pub fn has_callbacks(&self) -> bool {
        self.has_callbacks.load(Relaxed)
    }

    /// Returns when the command reached `status`, if it is complete and its queue profiles.
    pub fn time(&self, status: cl_int) -> Option<u64> {
        let known = self.is_profiled() && self.status() == CL_COMPLETE;
        known.then(|| self.times[status as usize].load(Relaxed))
    }

    fn is_profiled(&self) -> bool {
        self.queue()
            .is_some_and(|queue| queue.has(CL_QUEUE_PROFILING_ENABLE))
    }

    fn record_time(&self, status: cl_int) {
        if self.is_profiled() {
            self.times[status as usize].store(now(), Relaxed);
        }
    }

    /// Blocks until all `events` have ended, and returns an error if one of them failed.
    pub fn wait_for_all(events: &[Arc<Self>]) -> Result<()> {
        let scheduler = scheduler();
        events.iter().for_each(|event| scheduler.wait(event));
        scheduler.wait_for_callbacks();
        // Every failed event is looked at, because each may have stopped another queue.
        let failed = events.iter().filter(|event| event.reveal_status() < 0);
        let failed: Vec<_> = failed.collect();
        for (queue, position) in failed.iter().filter_map(|event| event.place()) {
            queue.note_failed_wait(position);
        }
        let Some(event) = failed.first() else {
            return Ok(());
        };
        let code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        match event.cause() {
            Some(cause) => bail!(code, "a command failed: {cause}"),
            None => bail!(code, "an event ended with status {}", event.status()),
        }
    }

    /// Calls `callback` when the event reaches `status`, or at once if it has already.
    pub fn add_callback(self: &Arc<Self>, status: cl_int, callback: StatusCallback) {
        self.has_callbacks.store(true, SeqCst);
        // The first test spares the lock of an event that has ended. In a forked child, that lock
        // may belong to a thread of the parent.
        if self.status() > status {
            let mut state = self.state.lock();
            if self.status() > status {
                state.callbacks.push((status, callback));
                if let Some(queue) = self.queue() {
                    scheduler().expect_callback();
                    drop(state);
                    queue.flush();
                }
                return;
            }
        }
        Scheduler::<Self>::call_now(self.bind(callback, status, self.status()));
    }

    /// Gives its arguments to a callback that asked for the status `wanted`.
    fn bind(
        self: &Arc<Self>,
        callback: StatusCallback,
        wanted: cl_int,
        reached: cl_int,
    ) -> PendingCallback {
        let event = self.clone();
        Box::new(move || callback(&event, if reached < 0 { reached } else { wanted }))
    }

    /// Ends a user event with `status`.
    pub fn set_user_status(self: &Arc<Self>, status: cl_int) -> Result<()> {
        let first_time = std::mem::take(&mut self.state.lock().unmet_dependencies) == 1;
        ensure!(
            first_time,
            CL_INVALID_OPERATION,
            "the event's status has been set already"
        );
        if let Some((stamp, checker)) = self.stamp().zip(self.context().checker()) {
            checker.commands().user_event_set(stamp);
        }
        if let Some(activity) = self.activity.get() {
            activity.user_event_set();
        }
        scheduler().post(self.end(status));
        Ok(())
    }

    /// Makes this command, which is still being enqueued, wait for `earlier`.
    pub(super) fn depend_on(self: &Arc<Self>, earlier: &Self, dependency: Dependency) {
        if !earlier.has_ended() {
            let mut state = earlier.state.lock();
            if !earlier.has_ended() {
                self.add_dependency();
                state.dependants.push((self.clone(), dependency));
                return;
            }
        }
        if dependency == Dependency::WaitList && earlier.status() < 0 {
            self.inherit_failure(earlier.cause());
        }
    }

    /// Makes the command fail without running, because an event of its wait list has failed.
    fn inherit_failure(&self, cause: Option<&Cause>) {
        if !self.belongs_to_parent_process() {
            self.state.lock().dependency_failed = true;
            cause.inspect(|&cause| _ = self.cause.set(cause.clone()));
        }
    }

    /// Declares that the command has all its dependencies. Returns whether it is ready to run.
    pub(super) fn finish_enqueuing(self: &Arc<Self>) -> bool {
        self.meet_dependency()
    }

    /// Gives a command that is still being enqueued a dependency, which the caller must meet.
    pub(super) fn add_dependency(&self) {
        self.state.lock().unmet_dependencies += 1;
    }

    pub(super) fn has_one_dependency(&self) -> bool {
        self.state.lock().unmet_dependencies == 1
    }

    /// Counts one dependency as met. Returns whether that made the command ready to run.
    pub(super) fn meet_dependency(self: &Arc<Self>) -> bool {
        if self.belongs_to_parent_process() {
            // The command is leaked, because dropping a chain of them would recurse once for each.
            std::mem::forget(self.clone());
            return false;
        }
        let mut state = self.state.lock();
        state.unmet_dependencies -= 1;
        let ready = state.unmet_dependencies == 0;
        if ready {
            self.advance(&mut state, CL_SUBMITTED);
        }
        ready
    }

    /// Sets the status, and hands the callbacks that are due to the scheduler.
    fn advance(self: &Arc<Self>, state: &mut State, status: cl_int) {
        self.record_time(status.max(CL_COMPLETE));
        // The callbacks are posted first, so that whoever sees the status also finds them under
        // way. They see the status too, because each first takes the lock that is held here.
        for (wanted, callback) in state
            .callbacks
            .extract_if(.., |(wanted, _)| status <= *wanted)
        {
            if self.queue().is_some() {
                scheduler().stop_expecting_callback();
            }
            let event = self.clone();
            let callback = self.bind(callback, wanted, status);
            scheduler().post_callback(Box::new(move || {
                drop(event.state.lock());
                callback();
            }));
        }
        self.status.store(status, SeqCst);
    }

    /// Reports an error with which a failure begins, and which no call is left to return.
    fn report_failure(&self, error: Error) {
        log::error!("a command failed: {error}");
        // A command that has run gets this code only if its kernel made a user event fail.
        if error.code != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST {
            records::emit(|| Record::CommandFailed(error.to_failure()));
        }
        self.context().notify(&error);
        _ = self.cause.set(error.into());
    }

    /// Ends the command with the error `status`. If that has a cause, the queue stops.
    fn fail(self: &Arc<Self>, status: cl_int) -> Vec<Arc<Self>> {
        if let Some(((queue, position), cause)) = self.place().zip(self.cause()) {
            queue.failures.stop(position, cause);
        }
        self.end(status)
    }

    /// Tells the event's `dependants` that it has ended. Returns those that are ready to run.
    fn unblock(&self, dependants: Vec<(Arc<Self>, Dependency)>, failed: bool) -> Vec<Arc<Self>> {
        let if_ready = |(event, dependency): (Arc<Self>, _)| {
            if failed && dependency == Dependency::WaitList {
                event.inherit_failure(self.cause());
            }
            event.meet_dependency().then_some(event)
        };
        dependants.into_iter().filter_map(if_ready).collect()
    }

    /// Gives the event its final status. Returns the commands that this made ready.
    fn end(self: &Arc<Self>, status: cl_int) -> Vec<Arc<Self>> {
        let mut state = self.state.lock();
        self.advance(&mut state, status);
        let dependants = std::mem::take(&mut state.dependants);
        drop(state);
        let ready = self.unblock(dependants, status < 0);
        if self.has_sleeper.load(SeqCst) {
            scheduler().wake_sleepers();
        }
        ready
    }
}

impl Task for Event {
    fn scheduler() -> &'static Scheduler<Self> {
        scheduler()
    }

    fn run(self: &Arc<Self>) -> Vec<Arc<Self>> {
        let mut state = self.state.lock();
        let work = state.work.take();
        let watch = state.watch.take();
        let dependency_failed = state.dependency_failed;
        drop(state);
        let cancellation = self
            .place()
            .and_then(|(queue, position)| queue.failures.cancellation(position));
        let Some(work) = work.filter(|_| !dependency_failed && cancellation.is_none()) else {
            let status = match dependency_failed {
                true => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                false => CL_OUT_OF_RESOURCES,
            };
            let Some(cause) = cancellation else {
                return self.fail(status);
            };
            // The queue may have resumed since, and must not stop again for the same failure.
            _ = self.cause.set(cause);
            return self.end(status);
        };
        // The closure owns the work, so that what the work holds is released before the event ends.
        let execute = move || {
            work.prepare();
            self.advance(&mut self.state.lock(), CL_RUNNING);
            let run = || match self.activity.get().zip(self.queue()) {
                None => work.run(),
                Some((activity, queue)) => {
                    activity.record(&queue.tracks, &queue.device().spec, || work.run())
                }
            };
            match watch {
                None => run(),
                Some(mut watch) => watch
                    .observe(run)
                    .map_err(|cause| Error::new(CL_OUT_OF_RESOURCES, cause))?,
            }
        };
        match catch_panic(execute) {
            Ok(()) => self.end(CL_COMPLETE),
            Err(error) => {
                let status = error.code;
                self.report_failure(error);
                self.fail(status)
            }
        }
    }

    fn has_ended(&self) -> bool {
        Event::has_ended(self)
    }

    fn require(&self) {
        if let Some(deferral) = Deferral::get() {
            deferral.require(self);
        }
    }

    /// This holds for `target` itself, and for the commands before it in its queue.
    fn is_needed_for(&self, target: &Self) -> bool {
        let places = self.place().zip(target.place());
        places.is_some_and(|((queue, position), (target_queue, target_position))| {
            std::ptr::eq(queue, target_queue) && position <= target_position
        })
    }

    fn note_sleeper(&self) {
        self.has_sleeper.store(true, SeqCst);
    }
}

impl Drop for Event {
    /// A user event that is released before it is set can never complete, so what waits for it
    /// fails.
    fn drop(&mut self) {
        let dependants = std::mem::take(&mut self.state.get_mut().dependants);
        if !dependants.is_empty() {
            let message = "it waits for a user event that was released before it was set";
            self.report_failure(Error::new(CL_INVALID_EVENT, message));
            scheduler().post(self.unblock(dependants, true));
        }
    }
}
