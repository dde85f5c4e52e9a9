//! The resource limits of this process, which a user sets with `ulimit`.

use std::io;

/// Returns the limit on `resource` that is in force, if there is one.
pub fn current(resource: libc::__rlimit_resource_t) -> Option<u64> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: `limit` is valid for writes.
    unsafe { libc::getrlimit(resource, &mut limit) };
    Some(limit.rlim_cur).filter(|&limit| limit != libc::RLIM_INFINITY)
}

/// Fails unless a file may grow to `size` bytes. The driver asks before it writes, because a write
/// past the limit raises `SIGXFSZ`, which ends the host.
pub fn check_file_size(size: u64) -> io::Result<()> {
    match current(libc::RLIMIT_FSIZE) {
        Some(limit) if size > limit => Err(io::Error::from_raw_os_error(libc::EFBIG)),
        _ => Ok(()),
    }
}
