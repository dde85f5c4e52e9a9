//! Records: the events that the driver reports to programs, as the log reports them to people.
//!
//! The driver appends each [`Record`] as a line of JSON to the file that `SOFTGEN_RECORDS` names.
//! The command line and the scripts read these, so nothing has to parse a sentence of the log. To
//! report a new kind of event, add a variant here and call the driver's `records::emit` where
//! the event happens.

mod finding;
mod names;
mod origin;

pub use finding::{Finding, FindingKind, GroupKey, Location, Severity};
pub use names::{qualified_name, shortened};
pub use origin::{Argument, Frame, Launch, Origin, SYMBOLS_SUBCOMMAND};

use serde::{Deserialize, Serialize};
use std::fmt;

/// One event. In JSON, the key `record` holds the variant's name, such as `api-error`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record {
    /// An OpenCL call failed.
    ApiError {
        /// The name of the function, such as `clCreateBuffer`.
        call: String,
        #[serde(flatten)]
        failure: Failure,
    },
    /// A command failed after it was enqueued, so its event has an error status.
    CommandFailed(Failure),
    /// A program failed to build, compile or link for one device. The call's API error follows.
    BuildFailed {
        /// The device's spec.
        device: String,
        log: String,
    },
    /// The driver started a compiler process, because the cache had no answer.
    CompilerStarted,
    /// One variant of a kernel is ready to run.
    KernelLoaded {
        kernel: String,
        lanes: u32,
        /// The sub-group size, if the kernel uses sub-groups.
        sub_group_size: Option<u32>,
        /// A variant that is loaded in the quick tier may be loaded again in the full one.
        tier: crate::kernel::Tier,
        /// The time that it took to get the machine code, from the compiler or from the cache.
        compile_seconds: f64,
        /// A hash of the object file, which tells whether two runs had the same code.
        code_hash: String,
    },
    /// A launch has ended. The driver writes this record only with `SOFTGEN_TIME_KERNELS`.
    KernelRan { kernel: String, seconds: f64 },
    /// A kernel of a built program could not be turned into machine code.
    CodeGenerationFailed { kernel: String, message: String },
    /// Checking mode or the hang check found something.
    Finding(Finding),
    /// A finding was made `count` more times.
    FindingRepeated(Finding),
    /// A suppression has exempted a finding. `index` counts those of its file from 0.
    SuppressionUsed { index: usize },
}

/// An OpenCL error and its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub code: i32,
    /// The name of the code, such as `CL_INVALID_VALUE`.
    pub error: String,
    /// The cause, in one line. For a failed build, it is the first error of the build log.
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.error, self.message)
    }
}
