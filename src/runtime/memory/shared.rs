//! Allocations that host and kernels reach through the same pointer: SVM and Intel's USM.

use super::block::{Block, Charge};
use crate::Result;
use crate::device::Device;
use crate::exec::{Allocation, SharedMemory};
use opencl_sys::{cl_bitfield, cl_unified_shared_memory_type_intel};
use parking_lot::RwLock;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone)]
pub enum SharedKind {
    Svm,
    Usm(Usm),
}

#[derive(Clone)]
pub struct Usm {
    pub memory_type: cl_unified_shared_memory_type_intel,
    pub device: Option<Arc<Device>>,
    pub flags: cl_bitfield,
}

pub struct SharedBlock {
    pub kind: SharedKind,
    pub size: usize,
    block: Block,
    _charge: Charge,
}

impl SharedBlock {
    pub fn start(&self) -> *mut u8 {
        self.block.start()
    }

    /// Bytes from `address`, which lies in the block, to its end.
    pub fn rest(&self, address: usize) -> usize {
        self.size - (address - self.start().addr())
    }
}

/// Those of one context, by address. A command that uses one keeps it alive after it is freed.
#[derive(Default)]
pub struct SharedAllocations(RwLock<BTreeMap<usize, Arc<SharedBlock>>>);

impl SharedAllocations {
    /// For the use of `devices`.
    pub fn allocate(
        &self,
        devices: &[Arc<Device>],
        kind: SharedKind,
        size: usize,
        align: usize,
    ) -> Result<*mut u8> {
        let charge = Charge::new(devices, size)?;
        let low = devices.iter().any(|device| device.always_32_bit());
        let block = if low {
            Block::low(size, align)
        } else {
            Block::new(size, align)
        }?;
        let start = block.start();
        let shared = SharedBlock {
            kind,
            size,
            block,
            _charge: charge,
        };
        self.0.write().insert(start.addr(), Arc::new(shared));
        Ok(start)
    }

    /// False if no allocation starts at `address`.
    pub fn free(&self, address: usize) -> bool {
        let removed = self.0.write().remove(&address);
        removed.is_some()
    }

    /// The allocation that `address` points into.
    pub fn containing(&self, address: usize) -> Option<Arc<SharedBlock>> {
        let blocks = self.0.read();
        let (start, block) = blocks.range(..=address).next_back()?;
        (address - start < block.size).then(|| block.clone())
    }

    /// The allocation that `address` points into or just past, as a kernel's pointer may.
    pub fn pointed_to(&self, address: usize) -> Option<Arc<SharedBlock>> {
        let before = address.checked_sub(1)?;
        self.containing(address).or_else(|| self.containing(before))
    }
}

impl SharedMemory for SharedAllocations {
    fn find(&self, address: u64) -> Option<Allocation> {
        let block = self.containing(address as usize)?;
        Some(Allocation {
            host: block.start(),
            size: block.size as u64,
            owner: block,
        })
    }
}
