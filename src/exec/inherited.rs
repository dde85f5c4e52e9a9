//! The memory that an enqueued block inherits from the launches before it.

use super::job::{Binding, Job};
use super::shared::{Allocation, SharedMemory};
use parking_lot::RwLock;
use softgen_abi::frame::Surface;
use std::sync::Arc;

/// The allocations that the pointers which an enqueued block has captured may lead to.
///
/// This relies on 64-bit pointers, with which an address is the same in every launch.
pub struct InheritedMemory {
    allocations: RwLock<Vec<Allocation>>,
    shared: Option<Arc<dyn SharedMemory>>,
}

impl InheritedMemory {
    /// Collects the arguments and the program-scope variables of `root`, the host's own launch.
    ///
    /// # Safety
    ///
    /// The memory in the bindings of `root` must stay valid for as long as the result, or an
    /// allocation that it has returned, is in use.
    pub unsafe fn new(root: &Job) -> Self {
        // SAFETY: the kernel's state owns the variables, and the caller vouches for the bindings.
        let allocation = |host, size| unsafe { Allocation::new(host, size, root.kernel.clone()) };
        let globals = root.kernel.globals.whole();
        let buffers = root.bindings.iter().filter_map(|binding| match *binding {
            Binding::Memory { host, size, .. } => Some(allocation(host, size)),
            _ => None,
        });
        let allocations = buffers.chain([allocation(globals.host, globals.size)]);
        Self {
            allocations: RwLock::new(allocations.collect()),
            shared: root.shared.clone(),
        }
    }

    /// Adds the constants of `job`, of which each variant has its own copy.
    pub fn add_constants(&self, job: &Job) {
        let Ok(code) = job.variant.code() else { return };
        let Surface { host, size, .. } = code.constants.whole();
        let mut allocations = self.allocations.write();
        if size > 0 && allocations.iter().all(|known| known.host() != host) {
            // SAFETY: the variant owns the constants, and they are writable.
            allocations.push(unsafe { Allocation::new(host, size, job.variant.clone()) });
        }
    }

    /// Stores `bytes` at `address`. Does nothing unless they all fit in one allocation.
    pub fn write(&self, address: u64, bytes: &[u8]) {
        let Some(allocation) = self.find(address).filter(|found| found.contains(address)) else {
            return;
        };
        let offset = address - allocation.host() as u64;
        if bytes.len() as u64 <= allocation.size() - offset {
            let destination = allocation.host().wrapping_add(offset as usize);
            // SAFETY: the range is inside the allocation, which is valid while it is held.
            unsafe { destination.copy_from(bytes.as_ptr(), bytes.len()) };
        }
    }
}

impl SharedMemory for InheritedMemory {
    /// Prefers the largest allocation, since both a sub-buffer and its parent may be arguments.
    fn find(&self, address: u64) -> Option<Allocation> {
        let allocations = self.allocations.read();
        let holders = allocations.iter().filter(|known| known.contains(address));
        let largest = holders.max_by_key(|known| known.size()).cloned();
        largest.or_else(|| self.shared.as_ref()?.find(address))
    }
}
