//! Checks one launch, by observing the probes that its kernel makes.
//!
//! Each thread has a [`ThreadChecker`]. It tests every access by itself, and keeps a [`History`] of
//! accesses in which it finds races. When a thread finishes, its history is merged with those of
//! the threads that finished before it.

mod calls;
mod history;
mod order;
mod probe;
mod reporter;
mod shadow;
mod targets;
mod thread;
mod touched;

use super::facts::LaunchFacts;
use crate::exec::{Job, Observer, ThreadObserver};
use history::History;
use parking_lot::Mutex;
use softgen_abi::frame::Surface;
use targets::ReachedAllocations;
use thread::ThreadChecker;

/// A launch with fewer work-items than this runs on one thread, so that its findings are the same
/// in every run.
const MIN_PARALLEL_ITEMS: u64 = 1 << 14;

/// The observer of one checked launch.
pub struct LaunchChecker {
    facts: LaunchFacts,
    reached: ReachedAllocations,
    /// The merged history of the threads that have finished.
    merged: Mutex<Option<History>>,
}

impl LaunchChecker {
    pub(super) fn new(facts: LaunchFacts) -> Self {
        Self {
            facts,
            reached: ReachedAllocations::default(),
            merged: Mutex::default(),
        }
    }
}

impl Observer for LaunchChecker {
    fn needs_one_thread(&self, job: &Job) -> bool {
        job.range.items() < MIN_PARALLEL_ITEMS
    }

    fn start_thread<'a>(
        &'a self,
        job: &'a Job,
        surfaces: &[Surface],
    ) -> Box<dyn ThreadObserver + 'a> {
        Box::new(ThreadChecker::new(job, self, surfaces))
    }
}
