//! Finds the pages of an allocation that anything has touched.
//!
//! The driver cannot see the host write to shared memory. But a fresh page that Linux has neither in
//! memory nor in swap is certain to be unwritten.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// The bits of an entry of `/proc/self/pagemap` that say that the page is present or swapped.
const EXISTS: u64 = 0b11 << 62;

/// Returns the part of `bytes` in each page that has been touched, or `None` if Linux will not tell.
pub fn touched_pages(bytes: Range<usize>) -> Option<Vec<Range<usize>>> {
    // SAFETY: the call only reads a setting of the system.
    let size = usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).ok()?;
    let pages = bytes.start / size..bytes.end.div_ceil(size);
    let mut entries = vec![0; pages.len() * size_of::<u64>()];
    let map = File::open("/proc/self/pagemap").ok()?;
    let position = |page: usize| (page * size_of::<u64>()) as u64;
    map.read_exact_at(&mut entries, position(pages.start))
        .ok()?;

    // A sandbox may answer with zeros, even for the page that has just been read into.
    let mut own = [0; size_of::<u64>()];
    map.read_exact_at(&mut own, position(entries.as_ptr().addr() / size))
        .ok()?;
    let exists = |entry: [u8; 8]| u64::from_ne_bytes(entry) & EXISTS != 0;
    let (entries, _) = entries.as_chunks();
    let touched = pages.zip(entries).filter(|&(_, &entry)| exists(entry));
    let part = |(page, _)| bytes.start.max(page * size)..bytes.end.min((page + 1) * size);
    exists(own).then(|| touched.map(part).collect())
}
