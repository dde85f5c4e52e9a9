//! Provides the files that clang sees. Those that the request carries hide those on disk.

use crate::llvm::clang::FileNode;
use softgen_abi::file::{self, FileDependency};
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

#[derive(Default)]
pub struct Files {
    /// The files that are held in memory, and their folders, by normalised path.
    embedded: HashMap<PathBuf, FileNode>,
    /// The paths that have been looked up on disk. Each is read once, so that clang and the
    /// dependency agree even if the file changes during the build.
    on_disk: HashMap<PathBuf, Option<FileNode>>,
    dependencies: Vec<FileDependency>,
    ids: HashMap<Identity, u64>,
}

/// What makes two paths the same file. Clang must know that, or `#pragma once` fails.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Embedded(PathBuf),
    Inode(u64, u64),
}

impl Files {
    /// Adds a file that is held in memory. If two have one name, the first keeps it.
    pub fn embed(&mut self, name: &str, text: &[u8]) {
        let path = normalise(Path::new(name));
        for (depth, path) in path.ancestors().enumerate() {
            let node = self.node(
                Identity::Embedded(path.into()),
                (depth == 0).then_some(text),
            );
            self.embedded.entry(path.into()).or_insert(node);
        }
    }

    pub fn find(&mut self, path: &Path) -> Option<FileNode> {
        if let Some(node) = self.embedded.get(&normalise(path)) {
            return Some(node.clone());
        }
        if let Some(node) = self.on_disk.get(path) {
            return node.clone();
        }
        let found = file::read(path);
        self.dependencies
            .push(FileDependency::new(path, found.as_ref()));
        let node = found.map(|found| {
            let identity = Identity::Inode(found.metadata.dev(), found.metadata.ino());
            self.node(identity, found.text.as_deref())
        });
        self.on_disk.insert(path.into(), node.clone());
        node
    }

    pub fn into_dependencies(self) -> Vec<FileDependency> {
        self.dependencies
    }

    fn node(&mut self, identity: Identity, text: Option<&[u8]>) -> FileNode {
        let next = self.ids.len() as u64;
        let id = *self.ids.entry(identity).or_insert(next);
        FileNode::new(id, text)
    }
}

/// Removes each `.`, and each `..` together with the name before it.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => (),
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
