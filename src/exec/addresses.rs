//! The layout of global memory in the device's address space.
//!
//! With 64-bit pointers, global memory has its host address. With 32-bit pointers it gets an
//! address for each launch. [`softgen_abi::addresses`] has the windows of the other spaces.

pub use softgen_abi::addresses::LOW_GLOBAL_START;
use std::ops::Range;

/// The addresses of SVM on a device whose pointers always have 32 bits. Memory in this window has
/// the same address on the host and on the device.
pub const LOW_SHARED_WINDOW: Range<u64> = 0x4000_0000..0xc000_0000;
/// The end of the address space with 32-bit pointers.
pub const LOW_END: u64 = 1 << 32;
/// The least alignment of the global addresses that the driver chooses.
pub const BASE_ALIGN: u64 = 4096;
