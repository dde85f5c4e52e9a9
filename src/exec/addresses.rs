//! The layout of the device's address space.
//!
//! With 64-bit pointers, global memory has its host address. With 32-bit pointers it gets an
//! address for each launch. Local and private memory lie in windows of their own, so an address
//! alone tells which space it is in, and means the same on every thread.

use softgen_abi::service::AddressSpace;
use std::ops::Range;

/// The addresses of SVM on a device whose pointers always have 32 bits. Memory in this window has
/// the same address on the host and on the device.
pub const LOW_SHARED_WINDOW: Range<u64> = 0x4000_0000..0xc000_0000;
/// The first address of global memory with 32-bit pointers.
pub const LOW_GLOBAL_START: u64 = 0x1000_0000;
/// The end of the address space with 32-bit pointers.
pub const LOW_END: u64 = 1 << 32;
/// The least alignment of the global addresses that the driver chooses.
pub const BASE_ALIGN: u64 = 4096;

/// The addresses that belong to local and to private memory.
pub struct Windows {
    pub local: Range<u64>,
    pub private: Range<u64>,
}

impl Windows {
    pub fn new(pointer_bits: u32) -> Self {
        match pointer_bits {
            32 => Self {
                local: 0x10_0000..0x100_0000,
                private: 0x100_0000..LOW_GLOBAL_START,
            },
            // No process has memory at these addresses.
            _ => Self {
                local: 2 << 60..3 << 60,
                private: 4 << 60..5 << 60,
            },
        }
    }
}

/// Returns the address space that a device address lies in.
pub fn address_space(address: u64, pointer_bits: u32) -> AddressSpace {
    let Windows { local, private } = Windows::new(pointer_bits);
    match address {
        _ if local.contains(&address) => AddressSpace::Local,
        _ if private.contains(&address) => AddressSpace::Private,
        _ => AddressSpace::Global,
    }
}
