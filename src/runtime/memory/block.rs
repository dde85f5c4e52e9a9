//! Gets zeroed memory from the host, and counts it against a device's global memory.

use crate::device::{self, Device};
use crate::exec::{LOW_SHARED_WINDOW, MAX_PAGE};
use crate::{Error, Result};
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use std::alloc::Layout;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock};

/// The size of the largest type, `long16`.
pub const ALIGN: usize = 128;
/// From this size on, memory is mapped and asks for huge pages. Below it the heap is faster, as it
/// reuses pages instead of faulting each one in again.
const HUGE_PAGE: usize = 2 << 20;

/// Bytes at a fixed address. No reference to them is ever made, as kernels and the application
/// write them at any time.
pub struct Block {
    start: *mut u8,
    source: Source,
}

enum Source {
    Heap { start: *mut u8, layout: Layout },
    Mapping { start: *mut u8, size: usize },
    Borrowed,
}

// SAFETY: it only gives out the address, and both allocators may free on any thread.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    /// `align` is a power of two, and `size` is not 0.
    pub fn new(size: usize, align: usize) -> Result<Self> {
        let align = align.max(ALIGN);
        let block = if size < HUGE_PAGE {
            Self::on_heap(size, align)
        } else {
            Self::mapped(size, align)
        };
        block.ok_or_else(|| failure(format!("the host has no {size} bytes left")))
    }

    /// The application's own memory.
    pub fn borrowed(start: *mut u8) -> Self {
        Self {
            start,
            source: Source::Borrowed,
        }
    }

    fn on_heap(size: usize, align: usize) -> Option<Self> {
        // Aligned here, since `calloc` leaves fresh pages untouched and `posix_memalign` cannot.
        let layout = Layout::array::<u8>(size.checked_add(align)?).ok()?;
        // SAFETY: the layout's size is not 0.
        let start = unsafe { std::alloc::alloc_zeroed(layout) };
        (!start.is_null()).then(|| Self {
            start: start.map_addr(|address| address.next_multiple_of(align)),
            source: Source::Heap { start, layout },
        })
    }

    fn mapped(size: usize, align: usize) -> Option<Self> {
        // Kernels walk several buffers in step. If those all began at the start of a page, the
        // accesses would compete for the same cache sets.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let stagger = (COUNT.fetch_add(1, Relaxed) % 8 * (4096 + 512)).next_multiple_of(align);
        let used = size.checked_add(stagger)?;
        // A last huge page is worth its waste if half of it is used.
        let used = used.max(used.checked_add(HUGE_PAGE / 2)? / HUGE_PAGE * HUGE_PAGE);
        let boundary = align.max(HUGE_PAGE);

        let mut block = Self::map(0, used.checked_add(boundary)?, 0)?;
        let first = block
            .start
            .map_addr(|address| address.next_multiple_of(boundary));
        // SAFETY: the range lies in the mapping, and advice changes no contents.
        unsafe { libc::madvise(first.cast(), used, libc::MADV_HUGEPAGE) };
        block.start = first.wrapping_add(stagger);
        Some(block)
    }

    /// At an address that a 32-bit kernel can hold.
    pub fn low(size: usize, align: usize) -> Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(LOW_SHARED_WINDOW.start);
        let step = align.max(MAX_PAGE) as u64;
        let places = |from: u64| {
            let last = LOW_SHARED_WINDOW.end.saturating_sub(size as u64);
            (from.next_multiple_of(step)..=last).step_by(step as usize)
        };
        let place = |address: u64| {
            let block = Self::map(address as usize, size, libc::MAP_FIXED_NOREPLACE)?;
            // A kernel that does not know the flag takes the address for a hint.
            (block.start.addr() as u64 == address).then_some(block)
        };
        let found = places(NEXT.load(Relaxed))
            .chain(places(LOW_SHARED_WINDOW.start))
            .find_map(place);
        let block =
            found.ok_or_else(|| failure(format!("no {size} bytes are free below 4 GiB")))?;
        NEXT.store((block.start.addr() + size) as u64, Relaxed);
        Ok(block)
    }

    fn map(address: usize, size: usize, flags: libc::c_int) -> Option<Self> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: without MAP_FIXED, a new anonymous mapping replaces nothing.
        let start = unsafe {
            libc::mmap(
                std::ptr::without_provenance_mut(address),
                size,
                access,
                flags,
                -1,
                0,
            )
        };
        (start != libc::MAP_FAILED).then(|| {
            let start = start.cast();
            Self {
                start,
                source: Source::Mapping { start, size },
            }
        })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.source {
            // SAFETY: it was allocated with this layout, and whatever uses it owns the block.
            Source::Heap { start, layout } => unsafe { std::alloc::dealloc(start, layout) },
            // SAFETY: it is the whole mapping, and whatever uses it owns the block.
            Source::Mapping { start, size } => _ = unsafe { libc::munmap(start.cast(), size) },
            Source::Borrowed => {}
        }
    }
}

/// A part of some device's global memory, given back on drop.
pub struct Charge {
    used: &'static AtomicU64,
    size: u64,
}

impl Charge {
    /// From the first of `devices` that has room.
    pub fn new(devices: &[Arc<Device>], size: usize) -> Result<Self> {
        static USED: LazyLock<Vec<AtomicU64>> = LazyLock::new(|| {
            device::platforms()
                .iter()
                .flat_map(|platform| &platform.devices)
                .map(|_| AtomicU64::new(0))
                .collect()
        });
        let size = size as u64;
        let charge = |device: &Arc<Device>| {
            let add = |used: u64| {
                used.checked_add(size)
                    .filter(|&sum| sum <= device.info.global_mem_size)
            };
            let used = &USED[device.index];
            used.fetch_update(Relaxed, Relaxed, add)
                .ok()
                .map(|_| Self { used, size })
        };
        devices.iter().find_map(charge).ok_or_else(|| {
            let (used, limit) = (
                USED[devices[0].index].load(Relaxed),
                devices[0].info.global_mem_size,
            );
            failure(format!(
                "{size} bytes more than the {used} in use is over this device's {limit}"
            ))
        })
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.used.fetch_sub(self.size, Relaxed);
    }
}

fn failure(message: String) -> Error {
    Error::new(CL_MEM_OBJECT_ALLOCATION_FAILURE, message)
}
