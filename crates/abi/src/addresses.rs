//! The windows of the device's address space in which local and private memory lie.
//!
//! An address alone tells which space it is in, and means the same on every thread. Both generated
//! code and the driver classify addresses by these windows.

use crate::service::AddressSpace;
use std::ops::Range;

/// The first address of global memory with 32-bit pointers.
pub const LOW_GLOBAL_START: u64 = 0x1000_0000;
/// Arguments that are passed by value take this much of the start of the private window.
const VALUES_SIZE: u64 = 1 << 20;

/// The addresses that belong to local and to private memory. All others are global.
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

    /// Returns the address of the first byte of `frame::PRIVATE_SURFACE`.
    pub fn private_base(&self) -> u64 {
        self.private.start + VALUES_SIZE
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
