//! What a kernel needs in order to enqueue others.

use super::job::{Binding, Job};
use super::memory::{Allocation, SharedMemory};
use parking_lot::RwLock;
use softgen_abi::frame::Surface;
use std::sync::Arc;

/// Serves the host calls of device-side enqueue.
pub trait Enqueuer: Send + Sync {
    fn serve(&self, service: u32, operands: [u64; 2], memory: &mut dyn CallerMemory) -> u64;
}

/// The memory of the work-item that makes a host call, by device address.
pub trait CallerMemory {
    fn read(&mut self, address: u64, size: u64) -> Option<Vec<u8>>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()>;
}

/// The memory that the pointers in a block may lead to: that of the launches before it. It relies
/// on 64-bit pointers, with which an address is the same in every launch.
pub struct Inheritance {
    allocations: RwLock<Vec<Allocation>>,
    shared: Option<Arc<dyn SharedMemory>>,
}

impl Inheritance {
    /// # Safety
    ///
    /// The memory in the bindings of `first` must be valid for as long as the result is used.
    pub unsafe fn new(first: &Job) -> Self {
        let allocation = |host, size| Allocation {
            host,
            size,
            owner: first.kernel.clone(),
        };
        let globals = first.kernel.globals.surface(0, u64::MAX);
        let buffers = first.bindings.iter().filter_map(|binding| match *binding {
            Binding::Memory { host, size, .. } => Some(allocation(host, size)),
            _ => None,
        });
        let allocations = buffers.chain([allocation(globals.host, globals.size)]);
        Self {
            allocations: RwLock::new(allocations.collect()),
            shared: first.shared.clone(),
        }
    }

    /// Adds the constants of `job`, which belong to its version of the code.
    pub fn add_constants(&self, job: &Job) {
        let Ok(code) = job.version.code() else { return };
        let Surface { host, size, .. } = code.constants.surface(0, u64::MAX);
        let mut allocations = self.allocations.write();
        if size > 0 && allocations.iter().all(|known| known.host != host) {
            allocations.push(Allocation {
                host,
                size,
                owner: job.version.clone(),
            });
        }
    }

    /// Does nothing unless all the bytes lie in one allocation.
    pub fn write(&self, address: u64, bytes: &[u8]) {
        if let Some(found) = self.find(address) {
            let offset = address - found.host as u64;
            if bytes.len() as u64 <= found.size - offset {
                // SAFETY: the range is inside the allocation, which `new` or its owner keeps valid.
                unsafe {
                    found
                        .host
                        .add(offset as usize)
                        .copy_from(bytes.as_ptr(), bytes.len())
                };
            }
        }
    }
}

impl SharedMemory for Inheritance {
    /// The largest, since a sub-buffer may be there along with its parent.
    fn find(&self, address: u64) -> Option<Allocation> {
        let allocations = self.allocations.read();
        let holders = allocations
            .iter()
            .filter(|known| address.wrapping_sub(known.host as u64) < known.size);
        let largest = holders.max_by_key(|known| known.size).cloned();
        largest.or_else(|| self.shared.as_ref()?.find(address))
    }
}
