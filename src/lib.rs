//! An OpenCL driver that presents an Intel GPU and runs its kernels on the CPU.
//!
//! Calls go down through the layers. `api` validates the arguments of the C entry points, `runtime`
//! holds the objects behind the handles, [`compile`] turns programs into machine code, and [`exec`]
//! runs that code. [`device`] describes the GPUs. `check` is checking mode: the API and the runtime
//! tell it what happens, and it observes kernels through an interface of [`exec`]. They also tell
//! `activity`, which writes traces and summaries.

mod activity;
mod api;
mod check;
pub mod compile;
pub mod device;
pub mod error;
pub mod exec;
mod guest;
pub mod handle;
mod logging;
mod runtime;

pub use error::{Error, Result};

/// What the command line needs to write the findings of a run to files.
pub mod findings {
    pub use crate::check::{Suppression, Suppressions, sarif};
}
