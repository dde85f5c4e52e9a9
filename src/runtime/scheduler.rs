//! Decides which thread runs a command that is ready, and runs event callbacks.
//!
//! Waking a thread costs more than a small launch does. So a quick or blocking command runs in its
//! enqueue call, and a thread that waits runs the commands that it waits for. Runner threads take
//! the rest, so that work also proceeds while the application does something else. Callbacks have
//! a thread of their own, where they hold up no command and meet none of the application's locks.
//!
//! The locks here are the standard library's. A thread that sleeps in `parking_lot` is listed in a
//! global table, which a forked child would inherit without the thread.

use super::event::Event;
use crate::exec::{PerProcess, spawn_thread};
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// One launch fills every core. The second runner keeps a long one from starving other queues.
const MAX_RUNNERS: usize = 2;
/// How long a wait spins before it sleeps: about what sleeping and being woken cost.
const SPIN: Duration = Duration::from_micros(20);
/// Programs tend to assume that callbacks have run when a wait returns, though nothing promises it.
/// The wait is bounded because a callback may in turn be waiting for the caller.
const CALLBACK_GRACE: Duration = Duration::from_millis(20);
/// How long `exit` waits for running commands, before destructors free memory that they may use.
const EXIT_GRACE: Duration = Duration::from_millis(500);

pub type Call = Box<dyn FnOnce() + Send>;

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
    static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub struct Scheduler {
    state: Mutex<State>,
    /// Callbacks that are posted and have not returned.
    open_calls: AtomicUsize,
    for_runners: Condvar,
    for_caller: Condvar,
    for_waiters: Condvar,
}

#[derive(Default)]
struct State {
    ready: VecDeque<Arc<Event>>,
    calls: VecDeque<Call>,
    runners: usize,
    busy_runners: usize,
    has_caller: bool,
    caller_is_busy: bool,
    waiters: usize,
    /// The process is exiting, so our threads start nothing more unless the application asks.
    paused: bool,
}

impl Scheduler {
    /// A forked child gets a new one, as it has none of the threads.
    pub fn get() -> &'static Self {
        static CURRENT: PerProcess<Scheduler> = PerProcess::new();
        CURRENT.get()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves commands that are ready to the runners, or to a thread that waits for them.
    pub fn post(&'static self, ready: Vec<Arc<Event>>) {
        if ready.is_empty() {
            return;
        }
        let mut state = self.lock();
        state.ready.extend(ready);
        self.add_runner(&mut state);
        self.wake_waiters(state);
        self.for_runners.notify_one();
    }

    fn add_runner(&'static self, state: &mut State) {
        if state.ready.len() > state.runners - state.busy_runners && state.runners < MAX_RUNNERS {
            state.runners += usize::from(start("softgen-queue", || self.serve_commands()));
        }
    }

    pub fn post_call(&'static self, call: Call) {
        self.open_calls.fetch_add(1, SeqCst);
        let mut state = self.lock();
        state.calls.push_back(call);
        if !state.has_caller {
            state.has_caller = start("softgen-notify", || self.serve_calls());
        }
        self.wake_waiters(state);
        self.for_caller.notify_one();
    }

    /// Makes sure that what was enqueued will run, even from a destructor at exit.
    pub fn flush(&self) {
        self.resume(&mut self.lock());
    }

    fn resume(&self, state: &mut State) {
        if std::mem::take(&mut state.paused) {
            self.for_runners.notify_all();
            self.for_caller.notify_one();
        }
    }

    pub(super) fn note_end(&self, event: &Event) {
        if event.awaited.load(SeqCst) {
            self.wake_waiters(self.lock());
        }
    }

    fn wake_waiters(&self, state: MutexGuard<'_, State>) {
        let any = state.waiters > 0;
        drop(state);
        if any {
            self.for_waiters.notify_all();
        }
    }

    /// Runs `first`, then goes on with any command that this makes ready and that is `wanted`.
    pub(super) fn run(&'static self, first: Arc<Event>, wanted: impl Fn(&Event) -> bool) {
        let mut next = Some(first);
        while let Some(event) = next {
            let mut ready = event.run();
            next = ready
                .iter()
                .position(|event| wanted(event))
                .map(|index| ready.remove(index));
            self.post(ready);
        }
    }

    /// Returns when `target` has ended.
    pub(super) fn wait(&'static self, target: &Event) {
        let mut has_spun = false;
        while !target.has_ended() {
            let mut state = self.lock();
            self.resume(&mut state);
            // Where no thread could be started, everything falls to the one that waits.
            let alone = state.runners == 0;
            let wanted = |event: &Event| alone || event.leads_to(target);
            let index = state.ready.iter().position(|event| wanted(event));
            if let Some(event) = index.and_then(|index| state.ready.remove(index)) {
                drop(state);
                self.run(event, wanted);
            } else if (IS_CALLBACK_THREAD.get() || !state.has_caller)
                && let Some(call) = state.calls.pop_front()
            {
                // A callback may be waiting for what a later one does.
                drop(state);
                self.make_call(call);
            } else if !std::mem::replace(&mut has_spun, true) {
                drop(state);
                let start = Instant::now();
                while !target.has_ended() && start.elapsed() < SPIN {
                    std::hint::spin_loop();
                }
            } else {
                target.awaited.store(true, SeqCst);
                if !target.has_ended() {
                    state.waiters += 1;
                    sleep(&self.for_waiters, state).waiters -= 1;
                }
            }
        }
    }

    /// Ends every wait of the application.
    pub(super) fn await_callbacks(&self) {
        if self.open_calls.load(SeqCst) > 0 && !IN_CALLBACK.get() {
            self.linger(CALLBACK_GRACE, |_| self.open_calls.load(SeqCst) > 0);
        }
    }

    /// Sleeps while `busy` holds, but no longer than `limit`.
    fn linger(&self, limit: Duration, busy: impl FnMut(&mut State) -> bool) {
        let mut state = self.lock();
        state.waiters += 1;
        let woken = self.for_waiters.wait_timeout_while(state, limit, busy);
        woken.unwrap_or_else(PoisonError::into_inner).0.waiters -= 1;
    }

    fn serve_commands(&'static self) {
        let mut state = self.lock();
        loop {
            if state.paused || state.ready.is_empty() {
                state = sleep(&self.for_runners, state);
            } else if let Some(event) = state.ready.pop_front() {
                state.busy_runners += 1;
                drop(state);
                let ready = event.run();
                drop(event);
                state = self.lock();
                state.busy_runners -= 1;
                // This thread takes the next command itself, so only more than one needs a wake-up.
                state.ready.extend(ready);
                if state.ready.len() > 1 {
                    self.add_runner(&mut state);
                    self.for_runners.notify_one();
                }
                if state.paused || state.ready.len() > 1 {
                    self.for_waiters.notify_all();
                }
            }
        }
    }

    fn serve_calls(&self) {
        IS_CALLBACK_THREAD.set(true);
        let mut state = self.lock();
        loop {
            if state.paused || state.calls.is_empty() {
                state = sleep(&self.for_caller, state);
            } else if let Some(call) = state.calls.pop_front() {
                state.caller_is_busy = true;
                drop(state);
                self.make_call(call);
                state = self.lock();
                state.caller_is_busy = false;
                if state.paused {
                    self.for_waiters.notify_all();
                }
            }
        }
    }

    fn make_call(&self, call: Call) {
        let outer = IN_CALLBACK.replace(true);
        call();
        IN_CALLBACK.set(outer);
        self.open_calls.fetch_sub(1, SeqCst);
        self.wake_waiters(self.lock());
    }
}

/// Makes a callback on this thread, unless it is inside one: callbacks that each register the next
/// would otherwise nest without end.
pub(super) fn call_now(call: Call) {
    if IN_CALLBACK.replace(true) {
        Scheduler::get().post_call(call);
    } else {
        call();
        IN_CALLBACK.set(false);
    }
}

fn sleep<'a>(condition: &Condvar, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
    condition
        .wait(state)
        .unwrap_or_else(PoisonError::into_inner)
}

fn start(name: &'static str, serve: impl FnOnce() + Send + 'static) -> bool {
    static AT_EXIT: Once = Once::new();
    // SAFETY: the library is never unloaded, so the function stays valid.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(pause) });
    let started = spawn_thread(name, serve);
    started
        .inspect_err(|error| log::error!("cannot start a thread: {error}"))
        .is_ok()
}

extern "C" fn pause() {
    let scheduler = Scheduler::get();
    scheduler.lock().paused = true;
    scheduler.linger(EXIT_GRACE, |state| {
        state.busy_runners > 0 || state.caller_is_busy
    });
}
