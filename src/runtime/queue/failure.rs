//! What a failed command does to its queue.
//!
//! A kernel that never ran must not pass for one that did, whichever way the application waits for
//! its results. So a failure *stops* the queue, much as a hang does on a GPU: the commands that have
//! not started fail too, and so do `clFinish` and every blocking call. The queue *resumes* only when
//! the application has been given the error and has chosen to go on. A failure that the application
//! asked for through a user event stops nothing.

use super::object::Queue;
use crate::{Error, Result};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

/// The error with which a failure began. All commands that fail because of it share the same one.
pub type Cause = Arc<Error>;

/// The value of `Failures::cancelled_below` while the queue is stopped.
const STOPPED: u64 = u64::MAX;

#[derive(Default)]
pub struct Failures {
    /// The commands at lower positions in the queue must not start.
    cancelled_below: AtomicU64,
    /// The failure that last stopped the queue.
    latest: Mutex<Option<Failure>>,
}

struct Failure {
    cause: Cause,
    /// The position of the command that stopped the queue.
    position: u64,
    /// Whether a call has given the error to the application.
    is_known: bool,
}

impl Failures {
    pub(super) fn is_stopped(&self) -> bool {
        self.cancelled_below.load(SeqCst) == STOPPED
    }

    /// Stops the queue because the command at `position` has failed.
    pub fn stop(&self, position: u64, cause: &Cause) {
        let mut latest = self.latest.lock();
        if !self.is_stopped() {
            *latest = Some(Failure {
                cause: cause.clone(),
                position,
                is_known: false,
            });
            self.cancelled_below.store(STOPPED, SeqCst);
        }
    }

    /// Returns why the command at `position` must not start, if there is a reason.
    pub fn cancellation(&self, position: u64) -> Option<Cause> {
        if position >= self.cancelled_below.load(SeqCst) {
            return None;
        }
        Some(self.latest.lock().as_ref()?.cause.clone())
    }

    /// Notes that the application was given an error that goes back to `cause`.
    pub fn note_known(&self, cause: &Cause) {
        if let Some(failure) = &mut *self.latest.lock() {
            failure.is_known |= Arc::ptr_eq(&failure.cause, cause);
        }
    }

    /// Returns the error for `clFinish` or a blocking call, if the queue is stopped.
    pub(super) fn check(&self) -> Result<()> {
        if self.is_stopped()
            && let Some(failure) = &mut *self.latest.lock()
        {
            failure.is_known = true;
            return Err(earlier_failure(&failure.cause));
        }
        Ok(())
    }

    /// Resumes the queue at a new command, if the application knows of the failure and the command
    /// makes new data. One that only fetches or waits for results would find the old data.
    pub(super) fn resume_for(&self, position: u64, command_type: cl_command_type) {
        if self.is_stopped() && makes_new_data(command_type) {
            self.resume_if(position, |failure| failure.is_known);
        }
    }

    fn resume_if(&self, position: u64, condition: impl Fn(&Failure) -> bool) {
        let latest = self.latest.lock();
        if self.is_stopped() && latest.as_ref().is_some_and(condition) {
            self.cancelled_below.store(position, SeqCst);
        }
    }
}

impl Queue {
    /// Notes that `clWaitForEvents` has failed for the command at `position`. If that is the one
    /// that stopped the queue, the application knows just what is lost, and the queue resumes.
    pub(in crate::runtime) fn note_failed_wait(&self, position: u64) {
        let order = self.order.lock();
        self.failures.resume_if(order.next_position(), |failure| {
            failure.position == position
        });
    }
}

/// Returns the error of a call that fails because of an earlier command.
pub(super) fn earlier_failure(cause: &Cause) -> Error {
    let message = format!("an earlier command failed: {cause}");
    Error::new(CL_OUT_OF_RESOURCES, message)
}

fn makes_new_data(command_type: cl_command_type) -> bool {
    matches!(
        command_type,
        CL_COMMAND_NDRANGE_KERNEL
            | CL_COMMAND_TASK
            | CL_COMMAND_WRITE_BUFFER
            | CL_COMMAND_WRITE_BUFFER_RECT
            | CL_COMMAND_WRITE_IMAGE
            | CL_COMMAND_FILL_BUFFER
            | CL_COMMAND_FILL_IMAGE
            | CL_COMMAND_SVM_MEMFILL
            | CL_COMMAND_MEMFILL_INTEL
    )
}
