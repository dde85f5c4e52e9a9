//! Shares a range of work between the calling thread and the workers.
//!
//! The range is cut into one slice for each thread, so that a thread meets the same data in one
//! launch after another. A thread takes shrinking chunks from the front of its own slice, then
//! from the others'. The caller goes through the slices in order, so the lowest unfinished index
//! always runs: kernels whose groups wait for earlier groups make progress.

use super::threads::{PerProcess, spawn_thread, thread_count};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a thread polls before it sleeps: a few times what it costs to wake one.
const SPIN: Duration = Duration::from_micros(50);
/// A chunk is this fraction of what is left of its slice.
const CHUNK_DIVISOR: u64 = 8;

/// Runs `body` on chunks that together cover `0..count`, on all threads.
pub fn for_each_chunk(count: u64, body: &(dyn Fn(Range<u64>) + Sync)) {
    let run = |chunks: Chunks| chunks.for_each(body);
    share(0..count, run, &run);
}

/// Runs `own` on this thread, which must exhaust its chunks, and `help` on any worker that is
/// free, which need not.
pub fn share(range: Range<u64>, own: impl FnOnce(Chunks), help: &(dyn Fn(Chunks) + Sync)) {
    let count = range.end - range.start;
    let parts = count.clamp(1, thread_count() as u64);
    let bound =
        |part| range.start + (u128::from(count) * u128::from(part) / u128::from(parts)) as u64;
    let slices: Vec<_> = (0..parts)
        .map(|part| Slice {
            next: bound(part).into(),
            end: bound(part + 1),
        })
        .collect();
    let task = Task {
        slices: &slices,
        help,
        wanted: true.into(),
        helpers: 0.into(),
        panicked: false.into(),
    };
    let posting = (parts > 1).then(|| POOL.get().post(&task));
    own(task.chunks(0));
    drop(posting);
    assert!(!task.panicked.into_inner(), "a worker panicked");
}

/// Each has its own cache line.
#[repr(align(128))]
struct Slice {
    next: AtomicU64,
    end: u64,
}

/// The chunks that one thread claims.
pub struct Chunks<'a> {
    slices: &'a [Slice],
    /// Indices of the slices that may have work left, modulo their number.
    unvisited: Range<usize>,
}

impl Iterator for Chunks<'_> {
    type Item = Range<u64>;

    fn next(&mut self) -> Option<Range<u64>> {
        while !self.unvisited.is_empty() {
            let slice = &self.slices[self.unvisited.start % self.slices.len()];
            let after = |start: u64| start + (slice.end - start).div_ceil(CHUNK_DIVISOR);
            let claim = |start| (start < slice.end).then(|| after(start));
            match slice
                .next
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim)
            {
                Ok(start) => return Some(start..after(start)),
                Err(_) => self.unvisited.start += 1,
            }
        }
        None
    }
}

struct Task<'a> {
    slices: &'a [Slice],
    help: &'a (dyn Fn(Chunks) + Sync),
    /// No worker has yet come back from it.
    wanted: AtomicBool,
    /// Workers that are inside it; changed only under the pool's lock.
    helpers: AtomicUsize,
    panicked: AtomicBool,
}

impl Task<'_> {
    fn chunks(&self, thread: usize) -> Chunks<'_> {
        Chunks {
            slices: self.slices,
            unvisited: thread..thread + self.slices.len(),
        }
    }
}

/// The locks are the standard library's because they keep no global table that a fork could
/// leave locked.
#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    /// Counts the tasks ever posted, for workers to poll.
    posted: AtomicU64,
    work_arrived: Condvar,
    helper_left: Condvar,
}

static POOL: PerProcess<Pool> = PerProcess::new();

#[derive(Default)]
struct State {
    tasks: Vec<&'static Task<'static>>,
    workers: usize,
    sleeping_workers: usize,
    sleeping_callers: usize,
}

/// Keeps a task on offer. Dropping it waits until no worker refers to the task.
struct Posting<'a> {
    pool: &'static Pool,
    task: &'a Task<'a>,
}

impl Pool {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post<'a>(&'static self, task: &'a Task<'a>) -> Posting<'a> {
        let mut state = self.lock();
        // SAFETY: the posting's destructor, which `share` always runs, ends every use of the task.
        let erased = unsafe { std::mem::transmute::<&Task<'a>, &'static Task<'static>>(task) };
        state.tasks.push(erased);
        while state.workers + 1 < task.slices.len() {
            let number = state.workers + 1;
            if let Err(error) = spawn_thread("softgen-worker", move || self.work(number)) {
                log::warn!("cannot start a worker: {error}");
                break;
            }
            state.workers = number;
        }
        let wake = state.sleeping_workers > 0;
        self.posted.fetch_add(1, Ordering::Relaxed);
        drop(state);
        if wake {
            self.work_arrived.notify_all();
        }
        Posting { pool: self, task }
    }

    fn work(&self, number: usize) {
        let mut state = self.lock();
        loop {
            let mut tasks = state.tasks.iter();
            let Some(&task) = tasks.find(|task| task.wanted.load(Ordering::Relaxed)) else {
                state = self.await_posting(state);
                continue;
            };
            task.helpers.fetch_add(1, Ordering::Relaxed);
            drop(state);
            if catch_unwind(AssertUnwindSafe(|| (task.help)(task.chunks(number)))).is_err() {
                task.panicked.store(true, Ordering::Relaxed);
            }
            task.wanted.store(false, Ordering::Relaxed);
            state = self.lock();
            task.helpers.fetch_sub(1, Ordering::Release);
            if state.sleeping_callers > 0 {
                self.helper_left.notify_all();
            }
        }
    }

    fn await_posting<'a>(&'a self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let seen = self.posted.load(Ordering::Relaxed);
        let idle = || self.posted.load(Ordering::Relaxed) == seen;
        drop(state);
        spin_while(idle);
        let mut state = self.lock();
        state.sleeping_workers += 1;
        let woken = self.work_arrived.wait_while(state, |_| idle());
        state = woken.unwrap_or_else(PoisonError::into_inner);
        state.sleeping_workers -= 1;
        state
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        let (pool, task) = (self.pool, self.task);
        pool.lock()
            .tasks
            .retain(|other| !std::ptr::addr_eq(*other, task));
        let busy = || task.helpers.load(Ordering::Acquire) > 0;
        spin_while(busy);
        if busy() {
            let mut state = pool.lock();
            state.sleeping_callers += 1;
            let woken = pool.helper_left.wait_while(state, |_| busy());
            woken
                .unwrap_or_else(PoisonError::into_inner)
                .sleeping_callers -= 1;
        }
    }
}

/// Returns when `condition` is false, or after [`SPIN`].
fn spin_while(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while condition() && start.elapsed() < SPIN {
        std::hint::spin_loop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_callers_each_get_every_index_once() {
        let caller = || {
            for count in (0..200).chain([5000]) {
                let visits: Vec<_> = (0..count).map(|_| AtomicU64::new(0)).collect();
                for_each_chunk(count, &|chunk| {
                    for index in chunk {
                        visits[index as usize].fetch_add(1, Ordering::Relaxed);
                    }
                });
                assert!(visits.into_iter().all(|visits| visits.into_inner() == 1));
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(caller);
            }
        });
    }

    #[test]
    fn an_index_may_wait_for_the_one_before() {
        let done = AtomicU64::new(0);
        for_each_chunk(100, &|chunk| {
            for index in chunk {
                while done.load(Ordering::Acquire) != index {
                    std::thread::yield_now();
                }
                done.store(index + 1, Ordering::Release);
            }
        });
        assert_eq!(done.into_inner(), 100);
    }
}
