//! What the driver, the compiler process, compiled kernels and the command line share.
//!
//! Driver and compiler always come from one build, so their messages may change freely. Users do
//! see the [`settings`] and the findings in [`record`], and these may only grow.

pub mod addresses;
pub mod check;
pub mod coverage;
pub mod debug;
pub mod delivery;
pub mod descriptor;
pub mod file;
pub mod frame;
pub mod kernel;
pub mod program;
pub mod record;
pub mod rlimit;
pub mod saved;
pub mod service;
pub mod settings;
pub mod spirv;
pub mod stderr;
pub mod totals;
pub mod trace_file;
pub mod wire;
