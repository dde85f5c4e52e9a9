//! A range of a file that is written through memory.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

pub struct FileMapping {
    pages: *mut u8,
    /// The range starts this far into the first page.
    lead: usize,
    size: usize,
}

// SAFETY: the mapping belongs to the process, and writing to it takes a unique reference.
unsafe impl Send for FileMapping {}

impl FileMapping {
    /// Maps bytes that this process has just written, so the disk already has room for them.
    pub fn new(file: &File, offset: u64, size: usize) -> io::Result<Self> {
        // SAFETY: the call has no preconditions.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
        let lead = (offset % page_size as u64) as usize;
        // SAFETY: the system picks the address, so the new pages replace nothing.
        let pages = unsafe {
            libc::mmap(
                null_mut(),
                lead + size,
                libc::PROT_READ | libc::PROT_WRITE,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                (offset - lead as u64) as libc::off_t,
            )
        };
        if pages == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: these are the new pages. The advice only spares a fault on each of them.
        unsafe { libc::madvise(pages, lead + size, libc::MADV_POPULATE_WRITE) };
        let pages = pages.cast();
        Ok(Self { pages, lead, size })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// # Panics
    /// Panics unless the bytes fit into the range.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.size);
        // SAFETY: the destination lies in the mapping, to which no reference exists.
        unsafe {
            let destination = self.pages.add(self.lead + offset);
            destination.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
    }
}

impl Drop for FileMapping {
    fn drop(&mut self) {
        // SAFETY: `new` mapped these pages, and nothing points into them.
        unsafe { libc::munmap(self.pages.cast(), self.lead + self.size) };
    }
}
