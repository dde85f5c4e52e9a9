//! The list of the parts of a memory object that the host has mapped.

use super::rect::Rect;
use crate::Result;
use crate::error::{bail, ensure};
use opencl_sys::{CL_INVALID_OPERATION, CL_INVALID_VALUE};
use parking_lot::Mutex;

#[derive(Clone, Copy)]
pub struct Mapping {
    /// The mapped bytes, as offsets into the object.
    pub rect: Rect,
    /// The address that the application was given.
    pub address: usize,
    /// Whether the host may write the bytes.
    pub writable: bool,
}

/// The mappings of one object, from the oldest to the newest. A mapping counts from the call that
/// enqueues its map to the call that enqueues its unmap.
#[derive(Default)]
pub struct Mappings(Mutex<Vec<Mapping>>);

impl Mappings {
    /// Adds a mapping, unless it would make the same bytes writable a second time.
    pub fn add(&self, new: Mapping) -> Result<()> {
        let mut mappings = self.0.lock();
        let conflicts = |old: &Mapping| old.writable && old.rect.overlaps(&new.rect);
        ensure!(
            !(new.writable && mappings.iter().any(conflicts)),
            CL_INVALID_OPERATION,
            "a part of the region is already mapped for writing"
        );
        mappings.push(new);
        Ok(())
    }

    /// Removes the newest mapping at `address`.
    pub fn remove(&self, address: usize) -> Result<Mapping> {
        let mut mappings = self.0.lock();
        let newest = mappings
            .iter()
            .rposition(|mapping| mapping.address == address);
        let Some(index) = newest else {
            bail!(
                CL_INVALID_VALUE,
                "{address:#x} is no mapping of this object"
            );
        };
        Ok(mappings.remove(index))
    }

    pub fn to_vec(&self) -> Vec<Mapping> {
        self.0.lock().clone()
    }
}
