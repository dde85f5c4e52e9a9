//! Anonymous pages of memory, which cost nothing until they are first used.

use super::error::{Error, Result};
use softgen_abi::rlimit;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

/// The largest page size of any supported host.
pub const MAX_PAGE: usize = 64 << 10;

/// Owns pages that came from `mmap`.
pub struct Pages {
    start: *mut u8,
    len: usize,
}

// SAFETY: the value owns its pages, which are not tied to a thread.
unsafe impl Send for Pages {}
// SAFETY: a shared reference gives only a raw pointer to the pages.
unsafe impl Sync for Pages {}

impl Pages {
    /// Allocates at least `len` writable zeros. `purpose` appears in the error message.
    pub fn new(len: usize, purpose: &str) -> Result<Self> {
        Self::with_flags(len, 0, purpose)
    }

    /// Allocates `len` zeros, and lets `fill` write them at their final address.
    pub fn filled<T>(
        len: usize,
        purpose: &str,
        fill: impl FnOnce(&mut [u8]) -> Result<T>,
    ) -> Result<(Self, T)> {
        let pages = Self::new(len, purpose)?;
        // SAFETY: the pages are new, so they are writable and nothing else refers to them.
        let value = fill(unsafe { std::slice::from_raw_parts_mut(pages.start, len) })?;
        Ok((pages, value))
    }

    /// Allocates a stack of `len` bytes, with a guard at its low end.
    pub fn stack(len: usize) -> Result<Self> {
        let flags = libc::MAP_NORESERVE | libc::MAP_STACK;
        let mut stack = Self::with_flags(len, flags, "a kernel's stack")?;
        // Without this advice, the first push may clear a whole huge page.
        // SAFETY: the pages are ours, and the advice does not change their contents.
        unsafe { libc::madvise(stack.start.cast(), len, libc::MADV_NOHUGEPAGE) };
        stack.protect(MAX_PAGE, libc::PROT_NONE)?;
        Ok(stack)
    }

    fn with_flags(len: usize, flags: libc::c_int, purpose: &str) -> Result<Self> {
        let len = len.max(1);
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the system picks the address, so the new pages replace nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), len, protection, flags, -1, 0) };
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

    /// Makes the pages executable and read-only.
    pub fn make_executable(&mut self) -> Result<()> {
        #[cfg(target_arch = "aarch64")]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *mut u8, end: *mut u8);
            }
            // The instruction cache of AArch64 does not see writes by itself.
            // SAFETY: the range is that of our own pages.
            unsafe { __clear_cache(self.start, self.start.add(self.len)) };
        }
        let protection = libc::PROT_READ | libc::PROT_EXEC;
        self.protect(self.len, protection).or_else(|Error(refusal)| {
            self.replace_by_file(protection).map_err(|cause| {
                Error(format!(
                    "this process may not run generated code: {refusal}, and so did mapping a file: {cause}"
                ))
            })
        })
    }

    /// Replaces the pages by a file in memory that has the same contents. `PR_SET_MDWE` and systemd's
    /// `MemoryDenyWriteExecute` let no page become executable, but a file may be mapped so.
    fn replace_by_file(&mut self, protection: libc::c_int) -> io::Result<()> {
        rlimit::check_file_size(self.len as u64)?;
        // SAFETY: the name is a C string, and nothing else owns the new descriptor.
        let file = unsafe {
            match libc::memfd_create(c"softgen-kernel".as_ptr(), libc::MFD_CLOEXEC) {
                -1 => return Err(io::Error::last_os_error()),
                descriptor => File::from_raw_fd(descriptor),
            }
        };
        // A copy never has the number of a standard stream, which the host may have closed and
        // still print to.
        let copy = file.try_clone()?;
        drop(file);
        // SAFETY: the pages are ours and readable, and `self` is borrowed exclusively.
        let contents = unsafe { std::slice::from_raw_parts(self.start, self.len) };
        copy.write_all_at(contents, 0)?;
        let (start, flags) = (self.start.cast(), libc::MAP_PRIVATE | libc::MAP_FIXED);
        // SAFETY: the mapping replaces exactly our own pages, to which no reference exists.
        match unsafe { libc::mmap(start, self.len, protection, flags, copy.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    /// Sets the protection of the first `len` bytes.
    fn protect(&mut self, len: usize, protection: libc::c_int) -> Result<()> {
        // SAFETY: the pages are ours, and no reference to them exists.
        match unsafe { libc::mprotect(self.start.cast(), len.min(self.len), protection) } {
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

    #[expect(clippy::len_without_is_empty, reason = "there is always a byte")]
    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `with_flags` allocated exactly these pages, and their owner is done with them.
        unsafe { libc::munmap(self.start.cast(), self.len) };
    }
}
