//! The files that clang sees: those held in memory, laid over the host's current folder.

use crate::llvm::clang::Node;
use softgen_abi::file::{self, FileDependency};
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

#[derive(Default)]
pub struct Files {
    /// By normal path.
    embedded: HashMap<PathBuf, Node>,
    /// Each path is read once, so that clang and the sighting agree if the file changes meanwhile.
    seen: HashMap<PathBuf, Option<Node>>,
    sightings: Vec<FileDependency>,
    ids: HashMap<Identity, u64>,
}

/// Clang must see that two paths name one file, or `#pragma once` fails.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Embedded(PathBuf),
    Inode(u64, u64),
}

impl Files {
    /// The first file to take a name keeps it.
    pub fn embed(&mut self, name: &str, text: &[u8]) {
        let path = normal(Path::new(name));
        for (depth, path) in path.ancestors().enumerate() {
            let node = self.node(
                Identity::Embedded(path.into()),
                (depth == 0).then_some(text),
            );
            self.embedded.entry(path.into()).or_insert(node);
        }
    }

    pub fn find(&mut self, path: &Path) -> Option<Node> {
        if let Some(node) = self.embedded.get(&normal(path)) {
            return Some(node.clone());
        }
        if let Some(node) = self.seen.get(path) {
            return node.clone();
        }
        let found = file::find(path);
        self.sightings
            .push(FileDependency::new(path, found.as_ref()));
        let node = found.map(|found| {
            let identity = Identity::Inode(found.metadata.dev(), found.metadata.ino());
            self.node(identity, found.text.as_deref())
        });
        self.seen.insert(path.into(), node.clone());
        node
    }

    pub fn into_sightings(self) -> Vec<FileDependency> {
        self.sightings
    }

    fn node(&mut self, identity: Identity, text: Option<&[u8]>) -> Node {
        let next = self.ids.len() as u64;
        let id = *self.ids.entry(identity).or_insert(next);
        match text {
            Some(text) => Node::File {
                id,
                text: [text, &[0]].concat().into(),
            },
            None => Node::Directory { id },
        }
    }
}

/// Without `.`, and without `..` after a name.
fn normal(path: &Path) -> PathBuf {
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
