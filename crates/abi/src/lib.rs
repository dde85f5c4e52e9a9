//! What the driver, the compiler process and compiled kernels exchange.
//!
//! None of this is stored by users: driver and compiler always come from one build.

pub mod check;
pub mod file;
pub mod frame;
pub mod kernel;
pub mod program;
pub mod service;
pub mod wire;
