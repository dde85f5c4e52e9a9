//! Under `perf`, maps each kernel from a file, in which `perf report` finds its name and its lines.
//!
//! The file must outlast the process, so no other run writes one.

use super::image;
use super::link::ObjectFile;
use crate::exec::pages::Pages;
use softgen_abi::{rlimit, settings};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::time::UNIX_EPOCH;
use std::{env, process};

/// `perf` sets this variable for each command that it starts.
const SET_BY_PERF: &str = "PERF_BUILDID_DIR";

/// `pages` hold the linked code of `object`, and are executable. They are the same afterwards.
pub fn map_from_file(object: &ObjectFile, pages: &mut Pages, name: &str) {
    // `perf` looks at the map of that setting only for code that has no file.
    if env::var_os(SET_BY_PERF).is_some()
        && !settings::PERF_MAP.is_set()
        && let Err(error) = remap(object, pages, name)
    {
        log::warn!("cannot write the code of `{name}` for perf: {error}");
    }
}

fn remap(object: &ObjectFile, pages: &mut Pages, name: &str) -> io::Result<()> {
    // SAFETY: the pages are readable, and nothing changes them.
    let code = unsafe { std::slice::from_raw_parts(pages.start(), pages.len()) };
    let image = image::for_profiler(object, code, name);
    let (image, offset) = image.ok_or(io::ErrorKind::InvalidData)?;
    rlimit::check_file_size(image.len() as u64)?;
    let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let path = env::temp_dir().join(format!("softgen-{}-{time:x}.so", process::id()));
    let mut options = File::options();
    options.read(true).write(true).create_new(true).mode(0o400);
    let mut file = options.open(path)?;
    file.write_all(&image)?;
    // SAFETY: the new mapping replaces pages that the caller owns, with the same bytes. A file system
    // that forbids execution refuses before the old pages are touched.
    let mapped = unsafe {
        libc::mmap(
            pages.start().cast(),
            pages.len(),
            libc::PROT_READ | libc::PROT_EXEC,
            libc::MAP_PRIVATE | libc::MAP_FIXED,
            file.as_raw_fd(),
            offset as libc::off_t,
        )
    };
    match mapped {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
