//! Memory that is not an argument of a kernel, but that a stored pointer may lead to.

use softgen_abi::frame::Extent;
use std::any::Any;
use std::sync::Arc;

/// A set of allocations whose device addresses are their host addresses, such as the SVM and USM
/// of a context.
pub trait SharedMemory: Send + Sync {
    /// Returns the allocation that holds the byte at `address`.
    fn find(&self, address: u64) -> Option<Allocation>;
}

/// Bytes that a kernel may read and write for as long as this value lives.
#[derive(Clone)]
pub struct Allocation {
    host: *mut u8,
    size: u64,
    _owner: Arc<dyn Any + Send + Sync>,
}

// SAFETY: the owner keeps the memory valid on any thread, and using `host` is itself unsafe.
unsafe impl Send for Allocation {}
// SAFETY: a shared reference gives only copies of the address and the size.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// # Safety
    ///
    /// The `size` bytes at `host` must be valid for reads and writes for as long as the result or
    /// a clone of it is in use. To that end the result keeps `owner` alive.
    pub unsafe fn new(host: *mut u8, size: u64, owner: Arc<dyn Any + Send + Sync>) -> Self {
        Self {
            host,
            size,
            _owner: owner,
        }
    }

    pub(super) fn host(&self) -> *mut u8 {
        self.host
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    pub(super) fn extent(&self) -> Extent {
        Extent {
            host: self.host,
            size: self.size,
            base: self.host as u64,
        }
    }

    pub(super) fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.host as u64) < self.size
    }
}
