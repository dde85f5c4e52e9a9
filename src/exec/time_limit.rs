//! Stops jobs that run for too long.
//!
//! A thread cannot be killed safely, so the kernel must cooperate. An interruptible variant reads a
//! flag through `frame::STOP_SURFACE` in every loop, and a watchdog thread raises that flag.

use super::error::{Error, Result};
use super::threads::spawn_thread;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// An allowance of running time, which several jobs may use up in turn. The time that a job waits
/// for its code does not count.
pub struct TimeLimit<'a> {
    remaining: Duration,
    on_expiry: Box<dyn Fn() -> Error + 'a>,
}

impl<'a> TimeLimit<'a> {
    /// `on_expiry` makes the error of each job that is stopped, or that finds no time left.
    pub fn new(limit: Duration, on_expiry: impl Fn() -> Error + 'a) -> Self {
        Self {
            remaining: limit,
            on_expiry: Box::new(on_expiry),
        }
    }

    /// Calls `run` with a watchdog that fires when the remaining time is up.
    pub(super) fn enforce(&mut self, run: impl FnOnce(&Watchdog) -> Result<()>) -> Result<()> {
        if !self.remaining.is_zero() {
            let start = Instant::now();
            let watchdog = Watchdog::start(self.remaining)?;
            let result = run(&watchdog);
            self.remaining = self.remaining.saturating_sub(start.elapsed());
            if !watchdog.has_fired() {
                return result;
            }
        }
        Err((self.on_expiry)())
    }
}

/// Raises its flag unless it is dropped in time.
pub struct Watchdog {
    flag: Arc<AtomicU32>,
    /// Dropping the sender wakes the watchdog's thread, which then ends.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_uses_up_the_time_leaves_none_for_the_next() {
        let mut limit = TimeLimit::new(Duration::from_millis(5), || Error("expired".into()));
        let stopped = limit.enforce(|watchdog| {
            while !watchdog.has_fired() {
                std::thread::yield_now();
            }
            Ok(())
        });
        assert_eq!(stopped.unwrap_err().0, "expired");
        let next = limit.enforce(|_| Err(Error("started".into())));
        assert_eq!(next.unwrap_err().0, "expired");
    }
}
