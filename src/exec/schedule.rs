//! Runs a job, and decides how many threads take part.

use super::error::{Error, Result};
use super::group_order::GroupOrder;
use super::job::{Job, QUICK};
use super::observer::Observer;
use super::pointees::Pointees;
use super::pool;
use super::printf::Output;
use super::time_limit::TimeLimit;
use super::worker::Worker;
use crate::logging::records;
use softgen_abi::frame::Fault;
use softgen_abi::record::Record;
use softgen_abi::settings;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

/// A job that is expected to be quick first runs one in this many of its groups, to find out.
const TRIAL_DIVISOR: u64 = 16;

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
    job.variant.code()?;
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
        if one_thread {
            new_worker()?.run(0..job.range.group_count());
            return Ok(());
        }
        distribute(job, &new_worker)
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

/// Runs the work-groups on this thread and, unless they prove quick, on the pool's threads too.
fn distribute<'a>(job: &Job, new_worker: &(dyn Fn() -> Result<Worker<'a>> + Sync)) -> Result<()> {
    let count = job.range.group_count();
    let mut worker = new_worker()?;

    let start = Instant::now();
    // These are the groups that this thread has run.
    let mut done = 0;
    if count == 1 || job.is_quick() {
        // The same code can take far longer with other arguments, so the forecast is put to a test.
        done = count.div_ceil(TRIAL_DIVISOR);
        worker.run(0..done);
        if done < count
            && start.elapsed().as_nanos() * u128::from(count / done) < QUICK.as_nanos() * 2
        {
            worker.run(done..count);
            done = count;
        }
    }
    let mut busy = start.elapsed();
    if done < count {
        let rest = done..count;
        let on_caller = |chunks: pool::Chunks| {
            let start = Instant::now();
            for groups in chunks {
                done += groups.end - groups.start;
                worker.run(groups);
            }
            busy += start.elapsed();
        };
        // A thread that cannot get its memory leaves its share to the others.
        pool::share(rest, on_caller, &|chunks| {
            if let Ok(mut worker) = new_worker() {
                chunks.for_each(|groups| worker.run(groups));
            }
        });
    }
    if done > 0 {
        // This uses integers, because it may run on a host thread whose floating-point exceptions trap.
        let items = u128::from(job.range.items()) * u128::from(done) / u128::from(count);
        let picoseconds = busy.as_nanos() * 1000 / items;
        // The lowest bit is set because a time of 0 would make a launch of any size look quick.
        let per_item = &job.variant.picoseconds_per_item;
        per_item.store(picoseconds as u64 | 1, Ordering::Relaxed);
    }
    Ok(())
}
