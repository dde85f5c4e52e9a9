//! Names and writes the files in the folder of `SOFTGEN_SAVE_PROGRAMS`.
//!
//! A program's file is named after a hash of its contents. So the driver, the compiler and every
//! process of a run arrive at the same path, and no text of the user's becomes part of it.

use crate::rlimit;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, io, process};

const PREFIX: &str = "program-";
const HASH_DIGITS: usize = 16;
const SOURCE_EXTENSION: &str = "cl";

/// Returns the path at which a program with these bytes is saved.
pub fn path(folder: &Path, bytes: &[u8], extension: &str) -> PathBuf {
    let hash = &blake3::hash(bytes).to_hex()[..HASH_DIGITS];
    folder.join(format!("{PREFIX}{hash}.{extension}"))
}

/// Returns the path at which this text of OpenCL C is saved.
pub fn source_path(folder: &Path, text: &[u8]) -> PathBuf {
    path(folder, text, SOURCE_EXTENSION)
}

/// Returns whether [`source_path`] can have given `path`.
pub fn is_source_path(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let parts = name.strip_prefix(PREFIX).and_then(|it| it.split_once('.'));
    parts.is_some_and(|(hash, extension)| {
        let is_hash = hash.len() == HASH_DIGITS && hash.bytes().all(|it| it.is_ascii_hexdigit());
        is_hash && extension == SOURCE_EXTENSION
    })
}

/// Makes `path` hold `bytes`, and creates its folder. A reader never sees a part of the file.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    if path.is_file() && fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    rlimit::check_file_size(bytes.len() as u64)?;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let number = DRAFTS.fetch_add(1, Relaxed);
    let draft = path.with_file_name(format!(".draft-{}-{number}", process::id()));
    let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
    written.inspect_err(|_| _ = fs::remove_file(&draft))
}
