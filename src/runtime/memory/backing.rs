//! Gets the host memory that backs memory objects and shared allocations.

use super::low;
use crate::exec::Junk;
use crate::{Error, Result};
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use std::alloc::Layout;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// The alignment of every allocation, which is the size of the largest type, `long16`.
pub const ALIGN: usize = 128;
/// An allocation of at least this size comes from `mmap` and asks for huge pages. Below it the heap
/// is faster, because it reuses pages instead of faulting each one in again.
pub const HUGE_PAGE: usize = 2 << 20;

/// Bytes at a fixed address. It gives out only a raw pointer, never a Rust reference, because
/// kernels and the application may write the bytes at any time.
pub struct Backing {
    start: *mut u8,
    allocator: Allocator,
}

/// Where the bytes came from, with what is needed to free them.
enum Allocator {
    Heap { base: *mut u8, layout: Layout },
    Mmap { base: *mut u8, size: usize },
    Low,
    Application,
}

// SAFETY: all allocators can free on any thread.
unsafe impl Send for Backing {}
// SAFETY: a shared reference gives out only the address.
unsafe impl Sync for Backing {}

impl Backing {
    /// Allocates `size` zeroed bytes. `align` is 0 or a power of two.
    pub fn zeroed(size: usize, align: usize) -> Result<Self> {
        let align = align.max(ALIGN);
        let backing = if size < HUGE_PAGE {
            Self::on_heap(size, align)
        } else {
            Self::on_huge_pages(size, align)
        };
        backing.ok_or_else(|| out_of_memory(format!("the host has no {size} bytes left")))
    }

    /// Allocates `size` zeroed bytes in pages that nothing else uses, so that checking mode can tell
    /// whether the host has touched them.
    pub fn untouched(size: usize, align: usize) -> Result<Self> {
        let mut backing = Self::mmap(None, size.saturating_add(align))
            .ok_or_else(|| out_of_memory(format!("the host has no {size} bytes left")))?;
        backing.start = (backing.start).map_addr(|address| address.next_multiple_of(align.max(1)));
        Ok(backing)
    }

    /// Allocates `size` zeroed bytes at an address that a 32-bit kernel can hold.
    pub fn zeroed_below_4_gib(size: usize, align: usize) -> Result<Self> {
        let start = low::allocate(size, align.max(ALIGN))
            .ok_or_else(|| out_of_memory(format!("no {size} bytes are free below 4 GiB")))?;
        Ok(Self {
            start,
            allocator: Allocator::Low,
        })
    }

    /// Maps fresh pages at `address`, if nothing is there yet.
    pub(super) fn mmap_at(address: usize, size: usize) -> Option<Self> {
        // A Linux that does not know MAP_FIXED_NOREPLACE takes the address for a hint.
        Self::mmap(Some(address), size).filter(|backing| backing.start.addr() == address)
    }

    /// Wraps the address of the application's own memory, which is neither used nor freed here.
    pub fn borrowed(start: *mut u8) -> Self {
        Self {
            start,
            allocator: Allocator::Application,
        }
    }

    fn on_heap(size: usize, align: usize) -> Option<Self> {
        // The start is aligned by hand, because only `calloc` zeroes without touching fresh pages.
        let layout = Layout::array::<u8>(size.checked_add(align)?).ok()?;
        // SAFETY: the layout's size is not 0, as `align` is at least `ALIGN`.
        let base = unsafe { std::alloc::alloc_zeroed(layout) };
        (!base.is_null()).then(|| Self {
            start: base.map_addr(|address| address.next_multiple_of(align)),
            allocator: Allocator::Heap { base, layout },
        })
    }

    fn on_huge_pages(size: usize, align: usize) -> Option<Self> {
        // Kernels go through several buffers in step. If those all began at the start of a page,
        // the accesses would compete for the same cache sets.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let stagger = (COUNT.fetch_add(1, Relaxed) % 8 * (4096 + 512)).next_multiple_of(align);
        let used = size.checked_add(stagger)?;
        // The last huge page is worth the waste if at least half of it is used.
        let used = used.max(used.checked_add(HUGE_PAGE / 2)? / HUGE_PAGE * HUGE_PAGE);
        let boundary = align.max(HUGE_PAGE);

        let mut backing = Self::mmap(None, used.checked_add(boundary)?)?;
        let first_page = backing
            .start
            .map_addr(|address| address.next_multiple_of(boundary));
        // SAFETY: the range lies in the new mapping, and this advice changes no contents.
        unsafe { libc::madvise(first_page.cast(), used, libc::MADV_HUGEPAGE) };
        backing.start = first_page.wrapping_add(stagger);
        Some(backing)
    }

    /// Maps fresh pages, at `address` if one is given and nothing is there yet.
    fn mmap(address: Option<usize>, size: usize) -> Option<Self> {
        let placement = address.map_or(0, |_| libc::MAP_FIXED_NOREPLACE);
        let flags = placement | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let address = std::ptr::without_provenance_mut(address.unwrap_or(0));
        // SAFETY: without MAP_FIXED, a new anonymous mapping replaces nothing.
        let base = unsafe { libc::mmap(address, size, protection, flags, -1, 0) };
        (base != libc::MAP_FAILED).then(|| {
            let base = base.cast();
            Self {
                start: base,
                allocator: Allocator::Mmap { base, size },
            }
        })
    }

    /// Fills the first `size` bytes of a new allocation with junk, if `--vary` asks for that.
    ///
    /// # Safety
    /// The backing must be the driver's own, and have that many bytes.
    pub unsafe fn fill_with_junk(&self, size: usize) {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        if let Some(junk) = Junk::get() {
            // SAFETY: the caller vouches for the bytes.
            unsafe { junk.fill(self.start, size, COUNT.fetch_add(1, Relaxed)) };
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        match self.allocator {
            // SAFETY: it was allocated with this layout, and every user of the bytes owns `self`.
            Allocator::Heap { base, layout } => unsafe { std::alloc::dealloc(base, layout) },
            // SAFETY: this is the whole mapping, and every user of the bytes owns `self`.
            Allocator::Mmap { base, size } => _ = unsafe { libc::munmap(base.cast(), size) },
            // SAFETY: it came from `low::allocate`, and every user of the bytes owns `self`.
            Allocator::Low => unsafe { low::free(self.start) },
            Allocator::Application => {}
        }
    }
}

fn out_of_memory(message: String) -> Error {
    Error::new(CL_MEM_OBJECT_ALLOCATION_FAILURE, message)
}
