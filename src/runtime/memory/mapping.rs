//! The parts of a memory object that the host has mapped.

use super::region::{Region, Transfer};
use super::{Memory, Place};
use crate::Result;
use crate::error::{bail, ensure};
use crate::runtime::command::{Nothing, Work};
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Mapping {
    place: Place,
    /// The region in the host's view. It has no owner, as that would be this object.
    host: Region,
    writes: bool,
}

impl Memory {
    /// Records a mapping. Gives its address, and the command that brings it up to date.
    pub fn map(
        self: &Arc<Self>,
        place: Place,
        flags: cl_map_flags,
    ) -> Result<(*mut u8, Box<dyn Work>)> {
        let view = self.host_view()?;
        let host = self.region_in(view, place, false);
        let writes = flags != CL_MAP_READ;
        let mut mappings = self.mappings.lock();
        let clash = writes
            && mappings
                .iter()
                .any(|other| other.writes && other.host.overlaps(&host));
        ensure!(
            !clash,
            CL_INVALID_OPERATION,
            "a part of the region is already mapped for writing"
        );
        let address = host.start();
        mappings.push(Mapping {
            place,
            host,
            writes,
        });
        if flags == CL_MAP_WRITE_INVALIDATE_REGION {
            return Ok((address, Box::new(Nothing)));
        }
        Ok((
            address,
            Box::new(Transfer::new(
                self.region(place),
                self.region_in(view, place, true),
            )),
        ))
    }

    /// Forgets the latest mapping at `address`. Gives the command that writes it back.
    pub fn unmap(self: &Arc<Self>, address: *mut u8) -> Result<Box<dyn Work>> {
        let mut mappings = self.mappings.lock();
        let Some(index) = mappings
            .iter()
            .rposition(|mapping| mapping.host.start() == address)
        else {
            bail!(CL_INVALID_VALUE, "{address:p} is no mapping of this object");
        };
        let Mapping { place, writes, .. } = mappings.remove(index);
        if !writes {
            return Ok(Box::new(Nothing));
        }
        Ok(Box::new(Transfer::new(
            self.region_in(self.host_view()?, place, true),
            self.region(place),
        )))
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }

    /// Nothing may write mapped bytes, or read those that are mapped for writing.
    pub(super) fn mapping_forbids(self: &Arc<Self>, region: &Region, writes: bool) -> bool {
        std::iter::successors(Some(self), |object| object.parent()).any(|object| {
            let forbids = |mapping: &Mapping| {
                (writes || mapping.writes) && object.region(mapping.place).overlaps(region)
            };
            object.mappings.lock().iter().any(forbids)
        })
    }

    /// The bytes of this object that its own and its parents' mappings span, and which are written.
    pub fn mapped_ranges(&self) -> Vec<(Range<usize>, bool)> {
        let mut ranges = Vec::new();
        for object in std::iter::successors(Some(self), |object| object.parent.as_deref()) {
            let own = |offset: usize| {
                (object.offset + offset)
                    .saturating_sub(self.offset)
                    .min(self.size)
            };
            for Mapping { place, writes, .. } in object.mappings.lock().iter() {
                let bytes = place.bytes();
                ranges.push((own(bytes.start)..own(bytes.end), *writes));
            }
        }
        ranges.retain(|(range, _)| !range.is_empty());
        ranges
    }
}
