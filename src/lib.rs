//! An OpenCL driver that presents an Intel GPU and runs its kernels on the CPU.

mod api;
pub mod compile;
pub mod device;
pub mod error;
pub mod exec;
pub mod handle;
mod logging;
mod runtime;

pub use error::{Error, Result};
