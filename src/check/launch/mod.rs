//! Checks one launch, by observing the probes that its kernel makes.
//!
//! Each thread has a [`ThreadChecker`]. It tests the accesses that the kernel could not clear by
//! itself, and replays the kernel's log of the others to find races. `docs/internals/races.md`
//! explains how.

mod arrivals;
mod atomics;
mod calls;
mod copies;
mod history;
mod intervals;
mod log;
mod order;
mod patterns;
mod probe;
mod race_report;
mod recorder;
mod replay;
mod reporter;
mod shadow;
mod stamp;
mod targets;
mod thread;
mod touched;

pub use calls::chain;

use super::facts::LaunchFacts;
use super::unwritten::LaunchTags;
use crate::exec::{Job, Observer, Shadow, ThreadObserver};
use shadow::Shadows;
use softgen_abi::check::ProbeEvent;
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
    tags: LaunchTags,
    shadows: Shadows,
}

impl LaunchChecker {
    pub(super) fn new(facts: LaunchFacts) -> Self {
        Self {
            facts,
            reached: ReachedAllocations::default(),
            tags: LaunchTags::default(),
            shadows: Shadows::default(),
        }
    }
}

/// Tells whether the kernel may learn through an atomic what other work-groups or the host have done.
fn observes_global_atomics(job: &Job) -> bool {
    let mut sites = job.compiled().probe_sites.iter();
    sites.any(|site| matches!(site.event, ProbeEvent::Atomic(it) if it.observes && !it.is_local))
}

impl Observer for LaunchChecker {
    fn needs_one_thread(&self, job: &Job) -> bool {
        // The order that atomics give to work-groups is followed with one clock.
        job.range.items() < MIN_PARALLEL_ITEMS || observes_global_atomics(job)
    }

    fn shadow(&self, job: &Job, address: usize, takes_copies: bool) -> Option<Shadow> {
        self.tags
            .find(address, takes_copies, || observes_global_atomics(job))
    }

    fn start_thread<'a>(
        &'a self,
        job: &'a Job,
        surfaces: &[Surface],
    ) -> Box<dyn ThreadObserver + 'a> {
        Box::new(ThreadChecker::new(job, self, surfaces))
    }
}
