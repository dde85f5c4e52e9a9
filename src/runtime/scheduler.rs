//! Decides which thread runs a command that is ready, and runs event callbacks.
//!
//! Waking a thread costs more than a small launch does. So a short or blocking command runs in its
//! enqueue call, and a thread that waits runs the commands that it waits for. *Runner* threads take
//! the rest, so that work also proceeds while the application does something else. Callbacks have
//! a thread of their own, where they hold up no command and meet none of the application's locks.
//!
//! The locks here are the standard library's. A thread that sleeps in `parking_lot` is listed in a
//! global table, which a forked child would inherit without the thread.

use crate::exec::spawn_thread;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// One launch fills every core. The second runner keeps a long launch from starving other queues.
const MAX_RUNNERS: usize = 2;
/// How long a wait spins before it sleeps. Sleeping and being woken cost about as much.
const SPIN: Duration = Duration::from_micros(20);
/// How long a wait gives callbacks to return. Programs tend to assume that they have, although
/// nothing promises it. The time is limited because a callback may be waiting for the same thread.
const CALLBACK_GRACE: Duration = Duration::from_millis(20);
/// How long `exit` waits for running commands, before destructors free memory that they may use.
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// How long the end of a test waits for the commands that the test has left running.
const SETTLING_TIME: Duration = Duration::from_secs(10);

/// What the scheduler needs to know of a command.
pub trait Task: Send + Sync + Sized + 'static {
    /// Returns the one scheduler that runs such tasks in this process.
    fn scheduler() -> &'static Scheduler<Self>;

    /// Runs the task, which must be ready. Returns the tasks that its end made ready.
    fn run(self: &Arc<Self>) -> Vec<Arc<Self>>;

    fn has_ended(&self) -> bool;

    /// Tells the task, which has not ended, that this thread is about to wait for it.
    fn require(&self);

    /// Returns whether a thread that waits for `target` should run this task in the meantime.
    fn is_needed_for(&self, target: &Self) -> bool;

    /// Makes the task call [`Scheduler::wake_sleepers`] when it ends. Other tasks spare that lock.
    fn note_sleeper(&self);
}

/// A callback that is due, with its arguments.
pub type PendingCallback = Box<dyn FnOnce() + Send>;

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
    static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) };
}

pub struct Scheduler<T> {
    state: Mutex<State<T>>,
    /// The number of callbacks that were posted and have not returned.
    unfinished_callbacks: AtomicUsize,
    /// The number of callbacks that are registered on commands and are not due yet.
    expected_callbacks: AtomicUsize,
    /// Idle runners sleep on this.
    task_posted: Condvar,
    /// The idle callback thread sleeps on this.
    callback_posted: Condvar,
    /// Threads that wait for a task, for callbacks or at exit sleep on this.
    progress: Condvar,
}

struct State<T> {
    ready: VecDeque<Arc<T>>,
    callbacks: VecDeque<PendingCallback>,
    runners: usize,
    busy_runners: usize,
    has_callback_thread: bool,
    callback_thread_is_busy: bool,
    /// The number of threads that sleep on `progress`.
    sleepers: usize,
    is_exiting: bool,
    /// Whether the runners start nothing more. That is so at exit, until the application flushes,
    /// waits or expects a callback.
    paused: bool,
}

impl<T> Default for Scheduler<T> {
    fn default() -> Self {
        Self {
            state: Mutex::new(State {
                ready: VecDeque::new(),
                callbacks: VecDeque::new(),
                runners: 0,
                busy_runners: 0,
                has_callback_thread: false,
                callback_thread_is_busy: false,
                sleepers: 0,
                is_exiting: false,
                paused: false,
            }),
            unfinished_callbacks: AtomicUsize::new(0),
            expected_callbacks: AtomicUsize::new(0),
            task_posted: Condvar::new(),
            callback_posted: Condvar::new(),
            progress: Condvar::new(),
        }
    }
}

impl<T: Task> Scheduler<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves tasks that are ready to the runners, or to a thread that waits for them.
    pub(super) fn post(&'static self, ready: Vec<Arc<T>>) {
        if ready.is_empty() {
            return;
        }
        let mut state = self.lock();
        state.ready.extend(ready);
        self.add_runner_if_needed(&mut state);
        self.unlock_and_wake_sleepers(state);
        self.task_posted.notify_one();
    }

    fn add_runner_if_needed(&'static self, state: &mut State<T>) {
        if state.ready.len() > state.runners - state.busy_runners && state.runners < MAX_RUNNERS {
            state.runners +=
                usize::from(Self::start_thread("softgen-queue", || self.serve_tasks()));
        }
    }

    /// Leaves a callback to the callback thread.
    pub(super) fn post_callback(&'static self, callback: PendingCallback) {
        self.unfinished_callbacks.fetch_add(1, SeqCst);
        let mut state = self.lock();
        state.callbacks.push_back(callback);
        if !state.has_callback_thread {
            state.has_callback_thread =
                Self::start_thread("softgen-notify", || self.serve_callbacks());
        }
        self.unlock_and_wake_sleepers(state);
        self.callback_posted.notify_one();
    }

    /// Notes that a callback was registered on a command. The application may wait for it without
    /// any further call, even in a destructor at exit, so commands must go on until it is due.
    /// The caller then flushes.
    pub(super) fn expect_callback(&self) {
        self.expected_callbacks.fetch_add(1, SeqCst);
    }

    pub(super) fn stop_expecting_callback(&self) {
        self.expected_callbacks.fetch_sub(1, SeqCst);
    }

    /// Runs a callback on this thread, unless the thread is inside another. Callbacks that each
    /// register the next would otherwise nest without end.
    pub(super) fn call_now(callback: PendingCallback) {
        if IN_CALLBACK.replace(true) {
            T::scheduler().post_callback(callback);
        } else {
            callback();
            IN_CALLBACK.set(false);
        }
    }

    /// Makes sure that what was enqueued will run, even if a destructor enqueued it at exit.
    pub fn flush(&self) {
        self.resume(&mut self.lock());
    }

    fn resume(&self, state: &mut State<T>) {
        if std::mem::take(&mut state.paused) {
            self.task_posted.notify_all();
        }
    }

    /// Makes every thread that sleeps in a wait look again at what it waits for.
    pub(super) fn wake_sleepers(&self) {
        self.unlock_and_wake_sleepers(self.lock());
    }

    fn unlock_and_wake_sleepers(&self, state: MutexGuard<'_, State<T>>) {
        let has_sleepers = state.sleepers > 0;
        drop(state);
        if has_sleepers {
            self.progress.notify_all();
        }
    }

    /// Runs `first` on this thread, and goes on with a `wanted` task for as long as the last one
    /// makes such a task ready. The others that become ready are posted.
    pub(super) fn run(&'static self, first: Arc<T>, wanted: impl Fn(&T) -> bool) {
        let mut next = Some(first);
        while let Some(task) = next {
            let mut ready = task.run();
            let index = ready.iter().position(|task| wanted(task));
            next = index.map(|index| ready.remove(index));
            self.post(ready);
        }
    }

    /// Returns when `target` has ended. The thread runs what it can towards that, then spins for a
    /// moment, and only then sleeps.
    pub(super) fn wait(&'static self, target: &T) {
        if !target.has_ended() {
            target.require();
        }
        let mut has_spun = false;
        while !target.has_ended() {
            let mut state = self.lock();
            self.resume(&mut state);
            // If no runner could be started, every task falls to the thread that waits.
            let no_runners = state.runners == 0;
            let wanted = |task: &T| no_runners || task.is_needed_for(target);
            let index = state.ready.iter().position(|task| wanted(task));
            if let Some(task) = index.and_then(|index| state.ready.remove(index)) {
                drop(state);
                self.run(task, wanted);
            } else if (IS_CALLBACK_THREAD.get() || !state.has_callback_thread)
                && let Some(callback) = state.callbacks.pop_front()
            {
                // No other thread would run this callback, and the wait may depend on it.
                drop(state);
                self.run_posted_callback(callback);
            } else if !std::mem::replace(&mut has_spun, true) {
                drop(state);
                let start = Instant::now();
                while !target.has_ended() && start.elapsed() < SPIN {
                    std::hint::spin_loop();
                }
            } else {
                target.note_sleeper();
                if !target.has_ended() {
                    state.sleepers += 1;
                    sleep(&self.progress, state).sleepers -= 1;
                }
            }
        }
    }

    /// Gives the callbacks that are due some time to return. Every wait of the application ends
    /// with this.
    pub(super) fn wait_for_callbacks(&self) {
        let any_unfinished = || self.unfinished_callbacks.load(SeqCst) > 0;
        if any_unfinished() && !IN_CALLBACK.get() {
            self.sleep_while(CALLBACK_GRACE, |_| any_unfinished());
        }
    }

    /// Waits until no command is ready or running, but not for ever: one may be waiting for the
    /// application.
    pub fn settle(&self) {
        let is_busy = |state: &mut State<T>| state.busy_runners > 0 || !state.ready.is_empty();
        let start = Instant::now();
        while is_busy(&mut self.lock()) && start.elapsed() < SETTLING_TIME {
            // Runners do not announce that they are idle, which would slow every command down.
            self.sleep_while(Duration::from_millis(1), is_busy);
        }
    }

    /// Sleeps while `condition` holds, but no longer than `limit`.
    fn sleep_while(&self, limit: Duration, condition: impl FnMut(&mut State<T>) -> bool) {
        let mut state = self.lock();
        state.sleepers += 1;
        let woken = self.progress.wait_timeout_while(state, limit, condition);
        woken.unwrap_or_else(PoisonError::into_inner).0.sleepers -= 1;
    }

    /// The main loop of a runner.
    fn serve_tasks(&'static self) {
        let mut state = self.lock();
        loop {
            if state.paused || state.ready.is_empty() {
                state = sleep(&self.task_posted, state);
            } else if let Some(task) = state.ready.pop_front() {
                state.busy_runners += 1;
                drop(state);
                let ready = task.run();
                drop(task);
                state = self.lock();
                state.busy_runners -= 1;
                // This thread takes the next task itself, so others are woken only for a second.
                state.ready.extend(ready);
                if state.ready.len() > 1 {
                    self.add_runner_if_needed(&mut state);
                    self.task_posted.notify_one();
                }
                if state.is_exiting || state.ready.len() > 1 {
                    self.progress.notify_all();
                }
            }
        }
    }

    /// The main loop of the callback thread.
    fn serve_callbacks(&self) {
        IS_CALLBACK_THREAD.set(true);
        let mut state = self.lock();
        loop {
            if state.callbacks.is_empty() {
                state = sleep(&self.callback_posted, state);
            } else if let Some(callback) = state.callbacks.pop_front() {
                state.callback_thread_is_busy = true;
                drop(state);
                self.run_posted_callback(callback);
                state = self.lock();
                state.callback_thread_is_busy = false;
                if state.is_exiting {
                    self.progress.notify_all();
                }
            }
        }
    }

    fn run_posted_callback(&self, callback: PendingCallback) {
        let was_in_callback = IN_CALLBACK.replace(true);
        callback();
        IN_CALLBACK.set(was_in_callback);
        self.unfinished_callbacks.fetch_sub(1, SeqCst);
        self.wake_sleepers();
    }

    /// Starts one of the scheduler's threads. Returns whether that was possible.
    pub(super) fn start_thread(name: &'static str, serve: impl FnOnce() + Send + 'static) -> bool {
        static AT_EXIT: Once = Once::new();
        // SAFETY: the library is never unloaded, so the function stays valid.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(Self::pause_at_exit) });
        spawn_thread(name, serve)
            .inspect_err(|error| log::error!("cannot start a thread: {error}"))
            .is_ok()
    }

    extern "C" fn pause_at_exit() {
        let scheduler = T::scheduler();
        let mut state = scheduler.lock();
        state.is_exiting = true;
        state.paused = scheduler.expected_callbacks.load(SeqCst) == 0;
        drop(state);
        scheduler.sleep_while(EXIT_GRACE, |state| {
            let has_more = !state.callbacks.is_empty() || !(state.paused || state.ready.is_empty());
            has_more || state.busy_runners > 0 || state.callback_thread_is_busy
        });
    }
}

fn sleep<'a, S>(condition: &Condvar, state: MutexGuard<'a, S>) -> MutexGuard<'a, S> {
    condition
        .wait(state)
        .unwrap_or_else(PoisonError::into_inner)
}
