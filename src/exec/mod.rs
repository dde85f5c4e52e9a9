//! Runs compiled kernels on the host.
//!
//! A [`ProgramState`] keeps the versions of each kernel's code. A [`Job`] is one with a range and
//! arguments; running it gives each thread a table of surfaces and hands out the work-groups.

pub mod check;
mod children;
mod code;
mod enter;
pub mod host;
mod job;
pub mod loader;
mod mapping;
mod memory;
mod pool;
mod printf;
mod range;
mod segment;
mod services;
mod state;
mod surfaces;
mod threads;
mod transfer;
mod version;
mod worker;

pub use children::{CallerMemory, Enqueuer, Inheritance};
pub use job::{Binding, Job};
pub use mapping::MAX_PAGE;
pub use memory::{Allocation, SharedMemory};
pub use pool::for_each_chunk;
pub use range::NdRange;
pub use state::{KernelState, ProgramState, Specialisation};
pub use surfaces::LOW_SHARED_WINDOW;
pub use threads::fork_generation as fork_count;
pub use threads::{PerProcess, fork_generation, spawn_thread, thread_count};

use crate::logging::warn_user;

/// Why a kernel could not be loaded or run.
#[derive(Clone, Debug)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        Self::new(opencl_sys::CL_OUT_OF_RESOURCES, error.0)
    }
}

/// The number in an environment variable. A bad one is reported and ignored.
fn number_from_env(name: &str, valid: impl Fn(&usize) -> bool, expected: &str) -> Option<usize> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    let number = text.trim().parse().ok().filter(valid);
    if number.is_none() {
        warn_user(format_args!("ignoring {name}={text}: expected {expected}"));
    }
    number
}
