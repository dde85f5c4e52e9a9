//! What the tests share: they reach the driver as any program does, through the system's loader.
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

pub use cl_sys::*;
pub use client::*;
pub use process::*;

pub const IVB: &str = "0x0166";
pub const HSW: &str = "0x0412";
pub const BDW: &str = "0x1616";
pub const SKL: &str = "0x1912";
pub const SKL_1_4: &str = "0x1912@beignet-1.4";
pub const SKL_NEO: &str = "0x1912@neo";
pub const BXT_NEO: &str = "0x5a84@neo";
pub const TGL: &str = "0x9a49";
pub const DG1: &str = "0x4905";

/// The devices of a test process, in the order in which the loader lists them.
pub const DEVICES: [&str; 9] = [IVB, HSW, BDW, SKL, SKL_1_4, SKL_NEO, BXT_NEO, TGL, DG1];
