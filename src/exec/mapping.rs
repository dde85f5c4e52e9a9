//! Anonymous pages, which cost nothing until they are touched.

use super::{Error, Result};
use std::io;

/// The largest page of any supported host.
pub const MAX_PAGE: usize = 64 << 10;

pub struct Mapping {
    start: *mut u8,
    len: usize,
}

// SAFETY: a mapping owns its pages, and hands out only raw pointers to them.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// At least `len` writable zeros. `purpose` is for the error message.
    pub fn new(len: usize, purpose: &str) -> Result<Self> {
        Self::with_flags(len, 0, purpose)
    }

    fn with_flags(len: usize, flags: libc::c_int, purpose: &str) -> Result<Self> {
        let len = len.max(1);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping at an address that the kernel picks disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), len, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            let cause = io::Error::last_os_error();
            return Err(Error(format!(
                "cannot map {len} bytes for {purpose}: {cause}"
            )));
        }
        Ok(Self {
            start: start.cast(),
            len,
        })
    }

    /// A stack of `len` bytes, with a guard at its low end.
    pub fn stack(len: usize) -> Result<Self> {
        let stack = Self::with_flags(
            len,
            libc::MAP_NORESERVE | libc::MAP_STACK,
            "a kernel's stack",
        )?;
        // SAFETY: advice on our own pages. Without it, the first push may clear a whole huge page.
        unsafe { libc::madvise(stack.start.cast(), len, libc::MADV_NOHUGEPAGE) };
        stack.protect(MAX_PAGE, libc::PROT_NONE)?;
        Ok(stack)
    }

    /// Makes the pages executable, and no longer writable.
    pub fn seal(&self) -> Result<()> {
        self.protect(self.len, libc::PROT_READ | libc::PROT_EXEC)
    }

    fn protect(&self, len: usize, access: libc::c_int) -> Result<()> {
        // SAFETY: the pages are ours, and no reference to them exists.
        match unsafe { libc::mprotect(self.start.cast(), len.min(self.len), access) } {
            0 => Ok(()),
            _ => Err(Error(format!(
                "mprotect failed: {}",
                io::Error::last_os_error()
            ))),
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `new` mapped exactly these pages, and their owner is done with them.
        unsafe { libc::munmap(self.start.cast(), self.len) };
    }
}
