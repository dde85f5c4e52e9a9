//! The parts of a memory object that the host has mapped.

use super::rect::Rect;
use super::spoil::Views;
use crate::Result;
use crate::error::{bail, ensure};
use opencl_sys::{CL_INVALID_OPERATION, CL_INVALID_VALUE};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Mapping {
    /// The mapped bytes, as offsets into the object.
    pub rect: Rect,
    /// The address that the application was given.
    pub address: usize,
    /// Whether the host may write the bytes.
    pub writable: bool,
}

/// The mappings of one object. A mapping counts from the call that enqueues its map to the call that
/// enqueues its unmap. A program may keep thousands, so no operation goes through them all.
#[derive(Default)]
pub struct Mappings {
    index: Mutex<Index>,
    /// Only an object without a parent uses these, for itself and for its descendants.
    pub views: Views,
}

#[derive(Default)]
struct Index {
    /// The number of mappings that were ever added, which gives each a serial number.
    added: u64,
    /// Each mapping, by its address and serial number.
    by_address: BTreeMap<(usize, u64), Mapping>,
    /// The mappings of each class, by their first offset and serial number.
    classes: BTreeMap<Class, BTreeMap<(usize, u64), Mapping>>,
}

/// Mappings of about the same length. Of these, only those that start within `reach` before some
/// bytes can overlap them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    writable: bool,
    reach: usize,
}

impl Mapping {
    fn class(&self) -> Class {
        Class {
            writable: self.writable,
            reach: self.rect.bounds().len().next_power_of_two(),
        }
    }
}

impl Index {
    fn near(&self, bytes: Range<usize>, only_writable: bool) -> impl Iterator<Item = &Mapping> {
        let classes = self.classes.iter();
        classes
            .filter(move |(class, _)| class.writable || !only_writable)
            .flat_map(move |(class, mappings)| {
                mappings.range((bytes.start.saturating_sub(class.reach), 0)..(bytes.end, 0))
            })
            .map(|(_, mapping)| mapping)
    }
}

impl Mappings {
    /// Adds a mapping, unless it would make the same bytes writable a second time.
    pub fn add(&self, new: Mapping) -> Result<()> {
        let mut index = self.index.lock();
        let bounds = new.rect.bounds();
        let conflicts = |old: &Mapping| old.rect.overlaps(&new.rect);
        ensure!(
            !(new.writable && index.near(bounds.clone(), true).any(conflicts)),
            CL_INVALID_OPERATION,
            "a part of the region is already mapped for writing"
        );
        index.added += 1;
        let serial = index.added;
        index.by_address.insert((new.address, serial), new);
        let class = index.classes.entry(new.class()).or_default();
        class.insert((bounds.start, serial), new);
        Ok(())
    }

    /// Removes the newest mapping at `address`.
    pub fn remove(&self, address: usize) -> Result<Mapping> {
        let mut index = self.index.lock();
        let mut candidates = index.by_address.range((address, 0)..=(address, u64::MAX));
        let Some((&(_, serial), &mapping)) = candidates.next_back() else {
            bail!(
                CL_INVALID_VALUE,
                "{address:#x} is no mapping of this object"
            );
        };
        index.by_address.remove(&(address, serial));
        let class = index.classes.entry(mapping.class()).or_default();
        class.remove(&(mapping.rect.bounds().start, serial));
        Ok(mapping)
    }

    pub fn count(&self) -> usize {
        self.index.lock().by_address.len()
    }

    /// Returns every mapping that overlaps the offsets `bytes`, and perhaps some of their neighbours.
    pub fn near(&self, bytes: Range<usize>) -> Vec<Mapping> {
        self.index.lock().near(bytes, false).copied().collect()
    }
}
