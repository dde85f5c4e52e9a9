//! Shares a range of work between the calling thread and a pool of worker threads.
//!
//! The range is cut into one partition for each thread, so that a thread meets the same data in one
//! launch after another. A thread takes shrinking chunks from the front of its own partition, and
//! then from those of the others. The caller goes through the partitions in order, so the lowest
//! unfinished index is always running. A kernel whose groups wait for earlier groups therefore
//! makes progress.

use super::threads::{PerProcess, spawn_thread, thread_count};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A thread polls for this long before it sleeps. It is a few times the cost of waking a thread.
const SPIN: Duration = Duration::from_micros(50);
/// A chunk is what is left of its partition, divided by this.
const CHUNK_DIVISOR: u64 = 8;

/// Runs `body` on chunks that together cover `0..count`, on all threads.
pub fn for_each_chunk(count: u64, body: &(dyn Fn(Range<u64>) + Sync)) {
    let run = |chunks: Chunks| chunks.for_each(body);
    share(0..count, run, &run);
}

/// Shares out `range`. `on_caller` runs on this thread, and must take chunks until none is left.
/// `on_worker` runs on each worker that is free, and may stop early.
pub fn share(
    range: Range<u64>,
    on_caller: impl FnOnce(Chunks),
    on_worker: &(dyn Fn(Chunks) + Sync),
) {
    let count = range.end - range.start;
    let parts = count.clamp(1, thread_count() as u64);
    let bound =
        |part| range.start + (u128::from(count) * u128::from(part) / u128::from(parts)) as u64;
    let partitions: Vec<_> = (0..parts)
        .map(|part| Partition {
            next: bound(part).into(),
            end: bound(part + 1),
        })
        .collect();
    let task = Task {
        partitions: &partitions,
        on_worker,
        needs_workers: true.into(),
        active_workers: 0.into(),
        panicked: false.into(),
    };
    // SAFETY: the posting is dropped below, or by unwinding.
    let posting = (parts > 1).then(|| unsafe { POOL.get().post(&task) });
    on_caller(task.chunks(0));
    drop(posting);
    assert!(!task.panicked.into_inner(), "a worker panicked");
}

/// The indices that one thread starts with. Each partition has a cache line of its own.
#[repr(align(128))]
struct Partition {
    next: AtomicU64,
    end: u64,
}

/// The chunks that one thread claims.
pub struct Chunks<'a> {
    partitions: &'a [Partition],
    /// The indices, modulo their number, of the partitions that may have work left.
    unvisited: Range<usize>,
}

impl Iterator for Chunks<'_> {
    type Item = Range<u64>;

    fn next(&mut self) -> Option<Range<u64>> {
        while !self.unvisited.is_empty() {
            let partition = &self.partitions[self.unvisited.start % self.partitions.len()];
            let after = |start: u64| start + (partition.end - start).div_ceil(CHUNK_DIVISOR);
            let claim = |start| (start < partition.end).then(|| after(start));
            match partition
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

/// One call of [`share`].
struct Task<'a> {
    partitions: &'a [Partition],
    on_worker: &'a (dyn Fn(Chunks) + Sync),
    /// This is true until a worker returns from the task, which shows that no chunk is left for more.
    needs_workers: AtomicBool,
    /// The number of workers that are running the task. It changes only under the pool's lock.
    active_workers: AtomicUsize,
    panicked: AtomicBool,
}

impl Task<'_> {
    fn chunks(&self, thread: usize) -> Chunks<'_> {
        Chunks {
            partitions: self.partitions,
            unvisited: thread..thread + self.partitions.len(),
        }
    }
}

/// The worker threads and their tasks. The locks are the standard library's, because those keep no
/// global table that a `fork` could leave locked.
#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    /// Counts the tasks ever posted, for workers to poll.
    posted: AtomicU64,
    work_arrived: Condvar,
    worker_left: Condvar,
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

    /// Offers a task to the workers, and starts more of them if it can use more.
    ///
    /// # Safety
    ///
    /// The result must be dropped, not leaked, because the workers use the task until then.
    unsafe fn post<'a>(&'static self, task: &'a Task<'a>) -> Posting<'a> {
        let mut state = self.lock();
        // SAFETY: the caller drops the posting, whose destructor ends every use of the task.
        let erased = unsafe { std::mem::transmute::<&Task<'a>, &'static Task<'static>>(task) };
        state.tasks.push(erased);
        while state.workers + 1 < task.partitions.len() {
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

    /// Runs tasks for the life of a worker thread. Workers are numbered from 1, since the caller
    /// is thread 0.
    fn work(&self, number: usize) {
        let mut state = self.lock();
        loop {
            let mut tasks = state.tasks.iter();
            let Some(&task) = tasks.find(|task| task.needs_workers.load(Ordering::Relaxed)) else {
                state = self.await_posting(state);
                continue;
            };
            task.active_workers.fetch_add(1, Ordering::Relaxed);
            drop(state);
            if catch_unwind(AssertUnwindSafe(|| (task.on_worker)(task.chunks(number)))).is_err() {
                task.panicked.store(true, Ordering::Relaxed);
            }
            task.needs_workers.store(false, Ordering::Relaxed);
            state = self.lock();
            task.active_workers.fetch_sub(1, Ordering::Release);
            if state.sleeping_callers > 0 {
                self.worker_left.notify_all();
            }
        }
    }

    /// Releases the lock until another task is posted.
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
        let Self { pool, task } = *self;
        pool.lock()
            .tasks
            .retain(|other| !std::ptr::addr_eq(*other, task));
        let busy = || task.active_workers.load(Ordering::Acquire) > 0;
        spin_while(busy);
        if busy() {
            let mut state = pool.lock();
            state.sleeping_callers += 1;
            let woken = pool.worker_left.wait_while(state, |_| busy());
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
