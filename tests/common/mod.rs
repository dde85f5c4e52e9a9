//! The code that the tests share. They reach the driver as any program does, through the system's loader.
//!
//! ```ignore
//! let gpu = Gpu::new(SKL_NEO);
//! let data = gpu.buffer(&[1u32, 2, 3]);
//! let kernel = gpu.kernel("kernel void add(global uint *p, uint n) { p[get_global_id(0)] += n; }", "");
//! kernel.run(&[&data, &10u32], &[3], None);
//! assert_eq!(data.read(), [11, 12, 13]);
//! ```
//!
//! Every wrapper has its handle in `raw`, for the calls that have no helper.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod client;
mod process;
mod specs;

pub use cl_sys::*;
pub use client::*;
pub use process::*;
pub use specs::*;
