//! The interface through which a job reports the probes of an instrumented kernel.
//!
//! [`softgen_abi::check`] describes the probes themselves.

use super::job::Job;
use super::resolver::Resolver;
use super::shadows::Shadow;
use softgen_abi::check::log::ProbeLog;
use softgen_abi::frame::{Staging, Surface};

/// Observes one job.
pub trait Observer: Sync {
    /// Returns whether all of the job's work-groups must run in order on the calling thread.
    fn needs_one_thread(&self, job: &Job) -> bool;

    /// Returns the shadow of the allocation that holds a host address, if its bytes are followed. With
    /// `takes_copies`, the kernel may copy undefined bytes into it.
    fn shadow(&self, job: &Job, address: usize, takes_copies: bool) -> Option<Shadow>;

    /// Returns the observer for a thread that joins the job, given that thread's table of surfaces.
    fn start_thread<'a>(
        &'a self,
        job: &'a Job,
        surfaces: &[Surface],
    ) -> Box<dyn ThreadObserver + 'a>;
}

/// Observes the work-groups that one thread runs, one after another.
pub trait ThreadObserver {
    /// Returns the log for `Frame::log`. It must stay valid for as long as the observer lives.
    fn log(&self) -> *mut ProbeLog;

    /// Announces the next work-group. Groups are numbered with x fastest.
    fn start_group(&mut self, number: u64);

    /// Receives a probe that the kernel has not logged, from the lanes in `mask`, which is not 0.
    /// Their operands are in `staging`, which the observer may change.
    fn probe(&mut self, resolver: &mut Resolver, staging: &mut Staging, site: usize, mask: u64);

    /// Announces the end of a work-group, unless the time limit has cut it short.
    fn end_group(&mut self);

    /// Announces that the thread has run its last work-group.
    fn finish(self: Box<Self>);
}
