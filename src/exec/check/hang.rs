//! Ends a launch that, with all that it enqueues, runs for longer than `SOFTGEN_HANG_AFTER` seconds.
//!
//! Such kernels are compiled to look at `frame::STOP_SURFACE` in every loop.

use super::Report;
use crate::exec::{Error, Result, spawn_thread, warn_user};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

pub fn hang_limit() -> Option<Duration> {
    static LIMIT: OnceLock<Option<Duration>> = OnceLock::new();
    *LIMIT.get_or_init(|| {
        let text = std::env::var("SOFTGEN_HANG_AFTER")
            .ok()
            .filter(|text| !text.is_empty())?;
        let seconds = text.trim().parse().ok().filter(|&seconds| seconds > 0.0);
        let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        if limit.is_none() {
            warn_user(format_args!(
                "ignoring SOFTGEN_HANG_AFTER={text}: expected a positive number of seconds"
            ));
        }
        limit
    })
}

/// Adds up the time that a launch by the host and its descendants run for. The waits for their code
/// lie between the runs, and do not count.
pub struct HangCheck<'a> {
    /// The kernel that the host launched.
    kernel: &'a str,
    used: Duration,
}

impl<'a> HangCheck<'a> {
    pub fn new(kernel: &'a str) -> Self {
        Self {
            kernel,
            used: Duration::ZERO,
        }
    }

    /// Gives `run` the time that is left, and reports a hang if that is not enough.
    pub(in crate::exec) fn watch(
        &mut self,
        run: impl FnOnce(Option<&Watchdog>) -> Result<()>,
    ) -> Result<()> {
        let Some(limit) = hang_limit() else {
            return run(None);
        };
        if self.used < limit {
            let start = Instant::now();
            let watchdog = Watchdog::start(limit - self.used)?;
            let result = run(Some(&watchdog));
            self.used += start.elapsed();
            if !watchdog.has_fired() {
                return result;
            }
        }
        let message = format!("kernel `{}` was stopped after {limit:?}", self.kernel);
        Report {
            kernel: Some(self.kernel.into()),
            ..Report::new("hang", message.clone())
        }
        .emit();
        Err(Error(message))
    }
}

/// Raises its flag unless it is dropped in time.
pub struct Watchdog {
    flag: Arc<AtomicU32>,
    _alive: mpsc::Sender<()>,
}

impl Watchdog {
    fn start(limit: Duration) -> Result<Self> {
        let (alive, dropped) = mpsc::channel();
        let flag = Arc::new(AtomicU32::new(0));
        let raised = flag.clone();
        let watch = move || {
            if dropped.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                raised.store(1, Ordering::Relaxed);
            }
        };
        spawn_thread("softgen-watch", watch)
            .map_err(|error| Error(format!("cannot start the hang check: {error}")))?;
        Ok(Self {
            flag,
            _alive: alive,
        })
    }

    pub fn flag(&self) -> &AtomicU32 {
        &self.flag
    }

    pub fn has_fired(&self) -> bool {
        self.flag.load(Ordering::Relaxed) != 0
    }
}
