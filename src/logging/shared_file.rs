//! Changes a file that many processes may share, under a lock that keeps the others out.
//!
//! Each function takes the value of a setting, does nothing if that is unset, and warns if it fails.

use super::warn_user;
use softgen_abi::rlimit;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// Replaces the contents of a file.
pub fn update(
    path: &Option<PathBuf>,
    change: impl FnOnce(&PathBuf, Vec<u8>) -> Result<Vec<u8>, String>,
) {
    with_lock(path, |path, mut file| {
        let mut old = Vec::new();
        file.read_to_end(&mut old)?;
        let new = change(path, old).map_err(io::Error::other)?;
        rlimit::check_file_size(new.len() as u64)?;
        file.write_all_at(&new, 0)?;
        file.set_len(new.len() as u64)
    });
}

pub fn append(path: &Option<PathBuf>, bytes: &[u8]) {
    with_lock(path, |_, file| {
        let end = file.metadata()?.len();
        rlimit::check_file_size(end + bytes.len() as u64)?;
        file.write_all_at(bytes, end)
    });
}

fn with_lock(path: &Option<PathBuf>, work: impl FnOnce(&PathBuf, &File) -> io::Result<()>) {
    let Some(path) = path else { return };
    let attempt = || {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let file = options.open(path)?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is no ordinary file"));
        }
        file.lock()?;
        let result = work(path, &file);
        // Closing the file would leave the lock with any child that the host has forked meanwhile.
        file.unlock().and(result)
    };
    if let Err(error) = attempt() {
        warn_user(format_args!("cannot write {}: {error}", path.display()));
    }
}
