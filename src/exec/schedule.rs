//! Runs a job, and decides how many threads take part.

use super::error::{Error, Result};
use super::group_order::GroupOrder;
use super::job::{Job, SHORT};
use super::observer::Observer;
use super::pointees::Pointees;
use super::pool;
use super::printf::Output;
use super::tiers::QuickJob;
use super::time_limit::TimeLimit;
use super::worker::Worker;
use crate::logging::records;
use softgen_abi::frame::Fault;
use softgen_abi::record::Record;
use softgen_abi::settings;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// A job that is expected to be short first runs one in this many of its groups, to find out.
const TRIAL_DIVISOR: u64 = 16;
/// Quick code is timed on one thread for about this long, before the other threads join in.
const QUICK_TRIAL: Duration = Duration::from_micros(200);

/// Waits for the code of `job`, runs every work-group, and then writes what the kernel has printed.
///
/// # Safety
///
/// The memory in the job's bindings must be valid for reads and writes until this returns. Its
/// `args` and `bindings` must match the kernel's signature, and its `variant` must be the one that
/// [`KernelState::variant_for`](super::KernelState::variant_for) gave for them and for its range.
pub unsafe fn run(
    job: &Job,
    observer: Option<&dyn Observer>,
    time_limit: Option<&mut TimeLimit>,
) -> Result<()> {
    job.await_code()?;
    let start = settings::TIME_KERNELS.get().then(Instant::now);
    let output = Output::new(job.printf_limit);
    let fault = AtomicU32::new(0);
    let pointees = Pointees::find(job);
    let one_thread = observer.is_some_and(|observer| observer.needs_one_thread(job))
        || GroupOrder::needs_one_thread(job);
    let run_groups = |watchdog: Option<&_>| {
        // SAFETY: the caller's promise holds until this function returns, and no worker outlives it.
        let new_worker =
            || unsafe { Worker::new(job, &pointees, &output, &fault, observer, watchdog) };
        distribute(job, one_thread, &new_worker)
    };
    let result = match time_limit {
        Some(time_limit) => time_limit.enforce(&job.compiled().probe_sites, |watchdog| {
            run_groups(Some(watchdog))
        }),
        None => run_groups(None),
    };
    output.flush();
    if let Some(start) = start {
        records::emit(|| Record::KernelRan {
            seconds: start.elapsed().as_secs_f64(),
            kernel: job.kernel.info.name.clone(),
        });
    }
    match Fault::from_number(fault.into_inner()) {
        Some(fault) => Err(failure(job, fault)),
        None => result,
    }
}

/// Says why a kernel has failed its launch.
fn failure(job: &Job, fault: Fault) -> Error {
    let cause = match fault {
        Fault::StackOverflow => "ran out of stack: its calls are nested too deeply".into(),
        Fault::Deadlock => "is in a deadlock: a sub-group waits, at a named barrier or in a split \
            matrix function, for another that never arrives"
            .into(),
        Fault::FalseProof(claim) => format!(
            "has met a false proof, which is a fault of softgen: {}",
            job.compiled().claims[claim as usize]
        ),
    };
    Error(format!("kernel `{}` {cause}", job.kernel.info.name))
}

/// Runs the work-groups on this thread and, unless they prove short, on the pool's threads too.
fn distribute<'a>(
    job: &'a Job,
    one_thread: bool,
    new_worker: &(dyn Fn() -> Result<Worker<'a>> + Sync),
) -> Result<()> {
    let count = job.range.group_count();
    let mut caller = Caller {
        job,
        worker: new_worker()?,
        done: 0,
        busy: Duration::ZERO,
    };
    let was_quick = QuickJob::of(job);

    if count == 1 || job.is_short() {
        // The same code can take far longer with other arguments, so the forecast is put to a test.
        caller.run_next(count.div_ceil(TRIAL_DIVISOR));
        if caller.done < count
            && caller.busy.as_nanos() * u128::from(count / caller.done) < SHORT.as_nanos() * 2
        {
            caller.run_next(count);
        }
    } else if was_quick.is_some() && !job.kernel.info.may_wait {
        // A few groups show whether the job is worth full code, before every thread takes many.
        while caller.done < count / TRIAL_DIVISOR && caller.busy < QUICK_TRIAL {
            caller.run_next(caller.done + 1);
        }
    }
    while one_thread && caller.done < count {
        caller.run_next(count.div_ceil(TRIAL_DIVISOR));
    }
    if caller.done < count {
        let rest = caller.done..count;
        let on_caller = |chunks: pool::Chunks| chunks.for_each(|groups| caller.run(groups));
        // A thread that cannot get its memory leaves its share to the others.
        pool::share(rest, on_caller, &|chunks| {
            if let Ok(mut worker) = new_worker() {
                chunks.for_each(|groups| worker.run(groups));
            }
        });
    }
    if caller.done > 0 {
        // This uses integers, because it may run on a host thread whose floating-point exceptions trap.
        let items = u128::from(job.range.items()) * u128::from(caller.done) / u128::from(count);
        let picoseconds = caller.busy.as_nanos() * 1000 / items;
        // The lowest bit is set because a time of 0 would make a launch of any size look short.
        let per_item = &job.variant.picoseconds_per_item;
        per_item.store(picoseconds as u64 | 1, Ordering::Relaxed);
        if let Some(quick) = was_quick {
            quick.after_end();
        }
    }
    Ok(())
}

/// The part in a job of the thread that has started it, which also measures the job's speed.
struct Caller<'a> {
    job: &'a Job,
    worker: Worker<'a>,
    /// The number of groups that this thread has run, and the time that they took.
    done: u64,
    busy: Duration,
}

impl Caller<'_> {
    /// Runs up to `most` further groups, while no other thread takes part.
    fn run_next(&mut self, most: u64) {
        let left = self.job.range.group_count() - self.done;
        self.run(self.done..self.done + most.min(left));
    }

    fn run(&mut self, groups: Range<u64>) {
        self.done += groups.end - groups.start;
        let start = Instant::now();
        self.worker.run(groups);
        self.busy += start.elapsed();
        if let Some(quick) = QuickJob::of(self.job) {
            quick.review(self.busy, self.done);
        }
    }
}
