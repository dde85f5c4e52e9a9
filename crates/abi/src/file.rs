//! Reads the files that a program includes. The compiler records what it found at each path, and
//! the driver uses a cached build only if it finds the same there again.

use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// The most bytes in a program's source, or in one file that it includes.
pub const MAX_SOURCE_SIZE: usize = 32 << 20;

/// A file or a folder.
pub struct FileEntry {
    pub metadata: Metadata,
    /// The file's contents, or `None` for a folder.
    pub text: Option<Vec<u8>>,
}

/// Returns what `path` names. A device, a pipe or a file over [`MAX_SOURCE_SIZE`] counts as
/// missing, because reading it might never end.
pub fn read(path: &Path) -> Option<FileEntry> {
    let metadata = fs::metadata(path).ok()?;
    if metadata.is_dir() {
        return Some(FileEntry {
            metadata,
            text: None,
        });
    }
    if !metadata.is_file() || metadata.len() > MAX_SOURCE_SIZE as u64 {
        return None;
    }
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
        .ok()?;
    let mut text = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(metadata.len()).read_to_end(&mut text).ok()?;
    Some(FileEntry {
        metadata,
        text: Some(text),
    })
}

/// Returns line `number` of a file, counted from 1.
pub fn line(path: &Path, number: u32) -> Option<String> {
    let text = read(path)?.text?;
    let mut lines = text.split(|&byte| byte == b'\n');
    let line = lines.nth(number.checked_sub(1)? as usize)?;
    Some(String::from_utf8_lossy(line).into())
}

/// A path and what [`read`] found there. A missing file matters too, since a new file at that path
/// would hide the one that the build used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileDependency {
    /// The path as the source and the options spell it, which may be relative to the current
    /// folder.
    #[serde(with = "serde_bytes")]
    path: Vec<u8>,
    content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Content {
    Missing,
    Folder,
    /// A file whose contents have this BLAKE3 hash.
    File([u8; 32]),
}

impl FileDependency {
    pub fn new(path: &Path, found: Option<&FileEntry>) -> Self {
        let content = match found.map(|found| &found.text) {
            None => Content::Missing,
            Some(None) => Content::Folder,
            Some(Some(text)) => Content::File(blake3::hash(text).into()),
        };
        let path = path.as_os_str().as_bytes().to_vec();
        Self { path, content }
    }

    /// Tells whether the path still leads to the same contents.
    pub fn still_holds(&self) -> bool {
        let path = Path::new(OsStr::from_bytes(&self.path));
        *self == Self::new(path, read(path).as_ref())
    }
}
