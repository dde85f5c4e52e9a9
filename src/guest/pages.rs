//! Asks Linux whether the host's memory is still there.

use std::io;
use std::ops::Range;
use std::ptr::without_provenance_mut;

/// Returns whether all the pages that hold these addresses are mapped.
pub fn is_mapped(bytes: &Range<usize>) -> bool {
    // SAFETY: `sysconf` takes any name. With `MS_ASYNC`, `msync` only looks up the pages.
    let result = unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = bytes.start / page * page;
        libc::msync(
            without_provenance_mut(start),
            bytes.end - start,
            libc::MS_ASYNC,
        )
    };
    result == 0 || io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM)
}
