//! Allocations that the host and kernels address through the same pointer: SVM and Intel's USM.

use super::backing::Backing;
use super::freed::Freed;
use super::reservation::Reservation;
use crate::Result;
use crate::check::Checker;
use crate::check::unwritten::{Followed, HostWrites};
use crate::device::Device;
use crate::exec::{Allocation, SharedMemory};
use opencl_sys::{
    CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_HOST_INTEL, cl_bitfield,
    cl_unified_shared_memory_type_intel,
};
use parking_lot::{Mutex, RwLock};
use softgen_abi::frame::LARGE_SURFACE;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};

/// This many unused bytes follow each allocation. A pointer just past the end, or a short overrun
/// through a stored pointer, then never lies in the next allocation, where it would pass for valid.
const GAP: usize = 128;

#[derive(Clone)]
pub enum SharedKind {
    Svm { is_fine_grained: bool },
    Usm(Usm),
}

impl SharedKind {
    fn host_writes(&self) -> HostWrites {
        match self {
            Self::Svm {
                is_fine_grained: false,
            } => HostWrites::Mapped,
            Self::Usm(usm) if usm.memory_type == CL_MEM_TYPE_DEVICE_INTEL => HostWrites::Announced,
            _ => HostWrites::Freely,
        }
    }
}

/// What `clGetMemAllocInfoINTEL` reports of a USM allocation.
#[derive(Clone)]
pub struct Usm {
    pub memory_type: cl_unified_shared_memory_type_intel,
    pub device: Option<Arc<Device>>,
    pub flags: cl_bitfield,
}

/// One allocation of SVM or USM. A command that uses it keeps it alive after it is freed.
pub struct SharedAllocation {
    pub kind: SharedKind,
    size: usize,
    /// This must be dropped before the bytes are.
    _followed: Option<Followed>,
    backing: Arc<Backing>,
    _reservation: Option<Reservation>,
}

impl SharedAllocation {
    pub fn start(&self) -> *mut u8 {
        self.backing.start()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Returns the number of bytes from `address` to the end, or 0 if `address` is outside.
    pub fn bytes_from(&self, address: usize) -> usize {
        self.size
            .saturating_sub(address.wrapping_sub(self.start().addr()))
    }
}

/// The shared allocations of one context.
#[derive(Default)]
pub struct SharedAllocations {
    /// Those that the application has not freed, by their first address.
    live: RwLock<BTreeMap<usize, Arc<SharedAllocation>>>,
    /// Those that only kernels can still find, by their first address.
    kept: Mutex<BTreeMap<usize, Weak<SharedAllocation>>>,
    freed: Mutex<Freed>,
    was_used: AtomicBool,
    /// How many of the live ones have 4 GiB or more.
    large: AtomicUsize,
}

impl SharedAllocations {
    /// Allocates zeroed memory at an address that the kernels of `devices` can hold.
    pub fn allocate(
        &self,
        devices: &[Arc<Device>],
        kind: SharedKind,
        size: usize,
        align: usize,
    ) -> Result<*mut u8> {
        let on_host =
            matches!(&kind, SharedKind::Usm(usm) if usm.memory_type == CL_MEM_TYPE_HOST_INTEL);
        let reservation = Reservation::new(devices, size, on_host)?;
        let padded = size.saturating_add(GAP);
        let host_writes = Checker::from_settings().map(|_| kind.host_writes());
        let backing = if devices.iter().any(|device| device.always_32_bit()) {
            Backing::zeroed_below_4_gib(padded, align)
        } else if host_writes.is_some_and(|host| host != HostWrites::Announced) {
            Backing::untouched(padded, align)
        } else {
            Backing::zeroed(padded, align)
        }?;
        // SAFETY: the backing is new, and has more than `size` bytes.
        unsafe { backing.fill_with_junk(size) };
        let start = backing.start();
        let allocation = SharedAllocation {
            kind,
            size,
            _followed: host_writes.map(|host| Followed::new(start, size, host)),
            backing: backing.into(),
            _reservation: reservation,
        };
        self.live.write().insert(start.addr(), Arc::new(allocation));
        self.was_used.store(true, Relaxed);
        if size as u64 >= LARGE_SURFACE {
            self.large.fetch_add(1, Relaxed);
        }
        Ok(start)
    }

    /// Returns whether anything was ever allocated.
    pub fn was_used(&self) -> bool {
        self.was_used.load(Relaxed)
    }

    /// Returns whether an allocation of 4 GiB or more has yet to be freed.
    pub fn has_large(&self) -> bool {
        self.large.load(Relaxed) > 0
    }

    /// Lets kernels find `allocation` for as long as the result lives, even after it is freed.
    pub fn keep_for_kernels(&self, allocation: &Arc<SharedAllocation>) -> Arc<SharedAllocation> {
        let mut kept = self.kept.lock();
        kept.retain(|_, allocation| allocation.strong_count() > 0);
        kept.insert(allocation.start().addr(), Arc::downgrade(allocation));
        allocation.clone()
    }

    fn kept_containing(&self, address: usize) -> Option<Arc<SharedAllocation>> {
        let allocation = self.kept.lock().range(..=address).next_back()?.1.upgrade();
        allocation.filter(|allocation| allocation.bytes_from(address) > 0)
    }

    /// Frees the allocation that starts at `address`. Returns whether there was one.
    pub fn free(&self, address: usize) -> bool {
        // The lock is released before the memory is.
        let removed = self.live.write().remove(&address);
        let remember = |freed: &Arc<SharedAllocation>| {
            self.freed.lock().add(&freed.backing, freed.size);
            if freed.size as u64 >= LARGE_SURFACE {
                self.large.fetch_sub(1, Relaxed);
            }
        };
        removed.inspect(remember).is_some()
    }

    /// Returns whether `address` is known to point into an allocation that was freed.
    pub fn was_freed(&self, address: usize) -> bool {
        self.was_used() && self.freed.lock().contains(address)
    }

    /// Returns the allocation that `address` points into.
    pub fn containing(&self, address: usize) -> Option<Arc<SharedAllocation>> {
        let allocations = self.live.read();
        let (start, allocation) = allocations.range(..=address).next_back()?;
        (address - start < allocation.size).then(|| allocation.clone())
    }

    /// Returns the allocation that `address` points into or just past, as a kernel's pointer may.
    pub fn containing_or_ending_at(&self, address: usize) -> Option<Arc<SharedAllocation>> {
        let previous = address.checked_sub(1)?;
        self.containing(address)
            .or_else(|| self.containing(previous))
    }
}

impl SharedMemory for SharedAllocations {
    fn find(&self, address: u64) -> Option<Allocation> {
        let address = address as usize;
        let found = self.containing(address);
        let found = found.or_else(|| self.kept_containing(address))?;
        // SAFETY: the allocation owns these bytes, and becomes their owner in the result.
        Some(unsafe { Allocation::new(found.start(), found.size as u64, found) })
    }
}
