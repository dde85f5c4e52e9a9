//! Decides which tier of a variant's machine code runs.
//!
//! Most kernels of a test suite run for less time than it takes to optimise them. So a variant
//! starts with quick code, and gets full code once it has run for a share of the time that this will
//! take to compile. The entry point is looked up for each range of work-groups, so the change can come
//! in the middle of a launch, though not of a work-group.

use super::job::Job;
use super::range::NdRange;
use super::threads::thread_count;
use softgen_abi::kernel::Tier;
use softgen_abi::program::{ArgInfo, ArgKind, KernelInfo};
use softgen_abi::settings;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// A launch of more work-items than this repays full code, whatever its kernel does.
const MANY_ITEMS: u64 = 1 << 22;
/// A launch of fewer work-groups than this would be far along before it could change its code.
const FEW_GROUPS: u64 = 16;
/// Such a launch may loop for long if an integer argument has this value.
const LARGE_COUNT: i64 = 1 << 18;

/// Compiling full code takes about this long, and this much longer for each byte of the quick object.
const COMPILE_NANOSECONDS: u64 = 10_000_000;
const COMPILE_NANOSECONDS_PER_BYTE: u64 = 2_500;
/// Full code is requested once quick code has run for that time divided by this.
const REQUEST_DIVISOR: u64 = 8;
/// A launch then waits for it, unless it would take less than that time divided by this.
const WAIT_DIVISOR: u64 = 64;

/// Returns the tier to start a new variant with, judging by its first launch.
pub fn first_tier(info: &KernelInfo, range: &NdRange, args: &[u8], has_time_limit: bool) -> Tier {
    let has_large_count = || info.args.iter().any(|arg| is_large_count(arg, args));
    let may_run_long =
        range.items() > MANY_ITEMS || range.group_count() < FEW_GROUPS && has_large_count();
    // Whether a launch counts as a hang must not depend on the tier.
    let needs_full = may_run_long || has_time_limit || *settings::DEBUG.get();
    let suitable = if needs_full { Tier::Full } else { Tier::Quick };
    settings::TIER.get().unwrap_or(suitable)
}

fn is_large_count(arg: &ArgInfo, args: &[u8]) -> bool {
    let bytes = || &args[arg.offset as usize..][..arg.size as usize];
    let value = match (arg.kind, arg.type_name.as_str()) {
        (ArgKind::Value, "int" | "uint") => {
            bytes().try_into().map(i32::from_le_bytes).map(i64::from)
        }
        (ArgKind::Value, "long" | "ulong") => bytes().try_into().map(i64::from_le_bytes),
        _ => return false,
    };
    value.is_ok_and(|value| value >= LARGE_COUNT)
}

/// The state of a job whose quick code may yet be replaced. Its times are integers, because it may
/// run on a host thread whose floating-point exceptions trap.
#[derive(Clone, Copy)]
pub struct QuickJob<'a> {
    job: &'a Job,
    /// The nanoseconds that full code would take to compile.
    cost: u64,
}

impl<'a> QuickJob<'a> {
    pub fn of(job: &'a Job) -> Option<Self> {
        let code = job.variant.quick_code()?;
        let cost =
            COMPILE_NANOSECONDS + COMPILE_NANOSECONDS_PER_BYTE * code.object.extent().1 as u64;
        settings::TIER.get().is_none().then_some(Self { job, cost })
    }

    /// Requests full code if the variant has earned it, and returns whether it has.
    pub fn request_if_hot(self) -> bool {
        let spent = self.job.variant.quick_nanoseconds.load(Ordering::Relaxed);
        let is_hot = spent > self.cost / REQUEST_DIVISOR;
        if is_hot {
            self.request();
        }
        is_hot
    }

    /// Waits for full code, if the variant has earned it and this job is not short.
    pub fn before_start(self) {
        if self.request_if_hot() && self.job.forecast_nanoseconds() > self.cost / WAIT_DIVISOR {
            self.job.variant.await_replacement();
        }
    }

    /// Waits for full code if that is likely to end the job sooner. One thread has taken `busy` for `done` work-groups.
    pub(super) fn review(self, busy: Duration, done: u64) {
        let total = busy.as_nanos() * u128::from(self.job.range.group_count()) / u128::from(done);
        if total / thread_count() as u128 > u128::from(self.cost)
            && done < self.job.range.group_count()
        {
            self.request();
            self.job.variant.await_replacement();
        }
    }

    /// Counts the time of a job that has ended.
    pub(super) fn after_end(self) {
        let spent = &self.job.variant.quick_nanoseconds;
        spent.fetch_add(self.job.forecast_nanoseconds(), Ordering::Relaxed);
    }

    fn request(self) {
        let Job {
            kernel,
            variant,
            compiler,
            ..
        } = self.job;
        let (kernel, quick, compiler) = (kernel.clone(), variant.clone(), compiler.clone());
        variant.request_replacement(move || kernel.generate_replacement(&quick, &*compiler));
    }
}
