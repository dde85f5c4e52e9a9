//! The files that a build looks at. The compiler notes them, and the cache checks them again.

use crate::wire::MAX_SOURCE_SIZE;
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// What a path names, as far as `#include` is concerned.
pub struct Found {
    pub metadata: Metadata,
    /// `None` for a folder.
    pub text: Option<Vec<u8>>,
}

/// Devices, pipes and files beyond the limit on sources count as missing: reading them may not end.
pub fn find(path: &Path) -> Option<Found> {
    let metadata = fs::metadata(path).ok()?;
    if metadata.is_dir() {
        return Some(Found {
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
    Some(Found {
        metadata,
        text: Some(text),
    })
}

/// One answer of [`find`]. A miss matters too: a new file there would hide the one that was used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileDependency {
    /// As the source and the options spelled it, so possibly relative to the current folder.
    #[serde(with = "serde_bytes")]
    path: Vec<u8>,
    content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Content {
    Missing,
    Folder,
    File([u8; 32]),
}

impl FileDependency {
    pub fn new(path: &Path, found: Option<&Found>) -> Self {
        let content = match found.map(|found| &found.text) {
            None => Content::Missing,
            Some(None) => Content::Folder,
            Some(Some(text)) => Content::File(blake3::hash(text).into()),
        };
        let path = path.as_os_str().as_bytes().to_vec();
        Self { path, content }
    }

    pub fn still_holds(&self) -> bool {
        let path = Path::new(OsStr::from_bytes(&self.path));
        *self == Self::new(path, find(path).as_ref())
    }
}
