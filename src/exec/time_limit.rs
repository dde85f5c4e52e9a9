//! Stops jobs that run for too long.
//!
//! A thread cannot be killed safely, so the kernel must cooperate. An interruptible variant reads a
//! flag through `frame::STOP_SURFACE` in every loop, and a watchdog thread raises that flag.

use super::error::{Error, Result};
use super::threads::spawn_thread;
use softgen_abi::check::ProbeSite;
use softgen_abi::check::fault::{STOP_LEVELS, STOP_SITE_BITS};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long the loops of one depth have for noticing the flag, before deeper ones give up too.
const GRACE: Duration = Duration::from_millis(100);

/// Makes the error of a job that is stopped, or that finds no time left. It is given the sites of the
/// job's kernel, and the number of the one at which the kernel gave up, if it did.
type OnExpiry<'a> = dyn Fn(&[ProbeSite], Option<usize>) -> Error + 'a;

/// An allowance of running time, which several jobs may use up in turn. The time that a job waits
/// for its code does not count.
pub struct TimeLimit<'a> {
    remaining: Duration,
    on_expiry: Box<OnExpiry<'a>>,
}

impl<'a> TimeLimit<'a> {
    pub fn new(
        limit: Duration,
        on_expiry: impl Fn(&[ProbeSite], Option<usize>) -> Error + 'a,
    ) -> Self {
        Self {
            remaining: limit,
            on_expiry: Box::new(on_expiry),
        }
    }

    /// Calls `run` with a watchdog that fires when the remaining time is up.
    pub(super) fn enforce(
        &mut self,
        sites: &[ProbeSite],
        run: impl FnOnce(&Watchdog) -> Result<()>,
    ) -> Result<()> {
        let mut site = None;
        if !self.remaining.is_zero() {
            let start = Instant::now();
            let watchdog = Watchdog::start(self.remaining)?;
            let result = run(&watchdog);
            self.remaining = self.remaining.saturating_sub(start.elapsed());
            if !watchdog.has_fired() {
                return result;
            }
            site = watchdog.site().filter(|&site| site < sites.len());
        }
        Err((self.on_expiry)(sites, site))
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
            for level in 1..=STOP_LEVELS {
                let wait = if level == 1 { limit } else { GRACE };
                if dropped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
                raised.fetch_max(level, Ordering::Relaxed);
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

    /// Returns the site of the poll that has given up, if one has.
    fn site(&self) -> Option<usize> {
        let word = self.flag.load(Ordering::Relaxed) as usize;
        (word >> STOP_SITE_BITS != 0).then_some(word % (1 << STOP_SITE_BITS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_uses_up_the_time_leaves_none_for_the_next() {
        let mut limit = TimeLimit::new(Duration::from_millis(5), |_, _| Error("expired".into()));
        let stopped = limit.enforce(&[], |watchdog| {
            while !watchdog.has_fired() {
                std::thread::yield_now();
            }
            Ok(())
        });
        assert_eq!(stopped.unwrap_err().0, "expired");
        let next = limit.enforce(&[], |_| Err(Error("started".into())));
        assert_eq!(next.unwrap_err().0, "expired");
    }
}
