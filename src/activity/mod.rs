//! Records what the application has the driver do: as a [`trace`] for `SOFTGEN_TRACE`, and as
//! [`totals`] for `SOFTGEN_SUMMARY` and `SOFTGEN_TOTALS`.
//!
//! Both are written through shared mappings of files. That takes no system call, keeps no descriptor
//! open and no history in memory, and loses nothing when the process crashes or calls `_exit`.

mod command;
mod fields;
mod mapping;
mod totals;
pub mod trace;

pub use command::{CommandActivity, QueueTracks};
pub use fields::{Address, Fields};

use softgen_abi::settings;
use softgen_abi::totals::{Subject, Totals};
use std::sync::LazyLock;
use trace::Track;

struct Wanted {
    trace: bool,
    totals: bool,
}

/// The first call of the API reads this.
static WANTED: LazyLock<Wanted> = LazyLock::new(|| Wanted {
    trace: settings::TRACE.get().is_some(),
    totals: *settings::SUMMARY.get() || *settings::TOTALS.get(),
});

#[inline]
pub fn is_recorded() -> bool {
    WANTED.trace || WANTED.totals
}

/// Reads the clock of profiling, of the host and device timers and of traces, in nanoseconds.
pub fn now() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Records `work`, which builds a program. Its error is the build log.
pub fn build<T>(
    describe: impl FnOnce(&mut Fields),
    work: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    compiling("build", || Subject::Build, describe, work)
}

/// Records `work`, which gets the machine code of a kernel.
pub fn compile<T>(kernel: &str, work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let subject = || Subject::Compile {
        kernel: kernel.into(),
    };
    compiling("compile", subject, |args| args.add("kernel", kernel), work)
}

fn compiling<T>(
    name: &str,
    subject: impl FnOnce() -> Subject,
    describe: impl FnOnce(&mut Fields),
    work: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    if !is_recorded() {
        return work();
    }
    let start = now();
    let track = trace::is_on().then(Track::of_thread);
    if let Some(track) = track {
        track.begin(start, "build", name, describe);
    }
    let result = work();
    let end = now();
    if let Some(track) = track {
        track.end(end, |args| {
            if let Err(log) = &result {
                args.add("error", log);
            }
        });
    }
    let more = Totals {
        count: 1,
        nanoseconds: end - start,
        bytes: 0,
    };
    totals::add(&subject(), more);
    result
}
