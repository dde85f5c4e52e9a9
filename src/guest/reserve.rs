//! Keeps a reserve of address space, so that the driver does not abort a host that has run out.
//!
//! Rust ends the process when an allocation fails, as one does under `ulimit -v` or `ulimit -d`. The
//! driver's allocator instead gives up the reserve and tries again. That lets the calls and commands
//! that are under way finish, and the program release its objects. Calls that would need more memory
//! are refused until the reserve can be had again. Its pages are never touched.

use crate::Result;
use crate::error::ensure;
use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

const SIZE: usize = 32 << 20;
/// An allocation that is larger than this would leave too little of the reserve.
const MAX_RESCUED: usize = SIZE / 2;
/// The names of the calls that make objects or commands start with one of these.
const GROWING_CALLS: [&str; 6] = [
    "clBuild",
    "clClone",
    "clCompile",
    "clCreate",
    "clEnqueue",
    "clLink",
];

/// The start of the reserve, or null if it is not held.
static RESERVE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// Fails if the entry point `call` needs memory and the process has run out.
#[inline]
pub fn admit(call: &str) -> Result<()> {
    match RESERVE.load(Ordering::Relaxed).is_null() {
        true => admit_without_reserve(call),
        false => Ok(()),
    }
}

#[cold]
fn admit_without_reserve(call: &str) -> Result<()> {
    ensure!(
        !GROWING_CALLS.iter().any(|start| call.starts_with(start)) || acquire(),
        CL_OUT_OF_HOST_MEMORY,
        "the process can allocate less than {} MiB more; see `ulimit -v` and `ulimit -d`",
        SIZE >> 20
    );
    Ok(())
}

fn acquire() -> bool {
    // Only writable pages count towards `ulimit -d`.
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the system picks the address, so the new pages replace nothing.
    let start = unsafe { libc::mmap(null_mut(), SIZE, protection, flags, -1, 0) };
    let is_mapped = start != libc::MAP_FAILED;
    if is_mapped {
        replace(start);
    }
    is_mapped
}

/// Makes `start` the reserve, and frees the previous one.
fn replace(start: *mut c_void) {
    let previous = RESERVE.swap(start, Ordering::Relaxed);
    if !previous.is_null() {
        // SAFETY: the swap has made this thread the only owner of these pages.
        unsafe { libc::munmap(previous, SIZE) };
    }
}

/// The system's allocator, with a second attempt after giving up the reserve.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline]
fn rescue(size: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let start = allocate();
    if !start.is_null() || size > MAX_RESCUED {
        return start;
    }
    replace(null_mut());
    allocate()
}

// SAFETY: every block comes from `System` and goes back to it. A failed call changes nothing, so it
// can be repeated.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: this function has the same contract.
        rescue(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: this function has the same contract.
        rescue(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let growth = size.saturating_sub(layout.size());
        // SAFETY: this function has the same contract.
        rescue(growth, || unsafe { System.realloc(start, layout, size) })
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: this function has the same contract.
        unsafe { System.dealloc(start, layout) }
    }
}
