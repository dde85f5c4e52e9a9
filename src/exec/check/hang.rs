//! Ends a kernel that runs for longer than `SOFTGEN_HANG_AFTER` seconds.
//!
//! Such kernels are compiled to look at `frame::STOP_SURFACE` in every loop.

use super::Report;
use crate::exec::{Error, Result, spawn_thread, warn_user};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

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

/// Raises its flag unless it is dropped in time.
pub struct Watchdog {
    limit: Duration,
    flag: Arc<AtomicU32>,
    _alive: mpsc::Sender<()>,
}

impl Watchdog {
    pub fn start(limit: Duration) -> Result<Self> {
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
            limit,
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

    /// Reports the hang, if there was one.
    pub fn finish(self, kernel: &str) -> Result<()> {
        if !self.has_fired() {
            return Ok(());
        }
        let message = format!("kernel `{kernel}` was stopped after {:?}", self.limit);
        Report {
            kernel: Some(kernel.into()),
            ..Report::new("hang", message.clone())
        }
        .emit();
        Err(Error(message))
    }
}
