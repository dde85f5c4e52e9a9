//! The commands that map and unmap a memory object.
//!
//! Both copy between the device's bytes and those that the host sees. Unless the object has a
//! mirror, those are the same bytes, and the copy moves nothing.

use super::footprint;
use super::mapping::Mapping;
use super::object::Memory;
use super::rect::Rect;
use super::shared::SharedAllocation;
use super::transfer::Transfer;
use crate::Result;
use crate::check::{Footprint, MapChange, MappingName, Operand, unwritten};
use crate::runtime::command::Work;
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, cl_map_flags};
use std::sync::Arc;

impl Memory {
    /// Records a mapping of `rect`. Returns its address, and the command that brings it up to date.
    pub fn map(
        self: &Arc<Self>,
        rect: Rect,
        flags: cl_map_flags,
    ) -> Result<(*mut u8, Box<dyn Work>)> {
        let host = self.host_region(rect)?;
        let pointer = host.row(0);
        let mapping = Mapping {
            rect,
            address: pointer.addr(),
            writable: flags != CL_MAP_READ,
        };
        self.mappings.add(mapping)?;
        self.open_view(&host);
        let copies = flags != CL_MAP_WRITE_INVALIDATE_REGION;
        let work = Box::new(ObjectMap {
            memory: self.clone(),
            mapping,
            change: MapChange::Map,
            copy: copies.then(|| Transfer::new(self.region(rect), host)),
        });
        match copies {
            true => Ok((pointer, work)),
            false => Ok((pointer, self.then_spoil(work, rect, false)?)),
        }
    }

    /// Removes the newest mapping at `address`. Returns the command that writes its bytes back.
    pub fn unmap(self: &Arc<Self>, address: usize) -> Result<Box<dyn Work>> {
        let mapping @ Mapping { rect, writable, .. } = self.mappings.remove(address)?;
        let host = writable.then(|| self.host_region(rect)).transpose()?;
        let work = ObjectMap {
            memory: self.clone(),
            mapping,
            change: MapChange::Unmap,
            copy: host.map(|host| Transfer::new(host, self.region(rect))),
        };
        self.then_spoil(Box::new(work), rect, true)
    }
}

/// A command that begins or ends a mapping of a memory object.
struct ObjectMap {
    memory: Arc<Memory>,
    mapping: Mapping,
    change: MapChange,
    copy: Option<Transfer>,
}

impl Work for ObjectMap {
    fn run(&self) -> Result<()> {
        if self.mapping.writable && self.change == MapChange::Map {
            let bytes = self.mapping.rect.bounds();
            unwritten::mapped(self.memory.data().addr() + bytes.start, bytes.len());
        }
        // Programs free a `CL_MEM_USE_HOST_PTR` object's memory without waiting for its last unmap.
        // That is a fault, but no crash on a GPU, whose driver has pinned the pages.
        let is_skipped = |copy: &Transfer| self.change == MapChange::Unmap && copy.is_source_gone();
        let copy = self.copy.as_ref().filter(|copy| !is_skipped(copy));
        copy.map_or(Ok(()), Transfer::run)
    }

    fn is_short(&self) -> bool {
        self.copy.as_ref().is_none_or(Transfer::is_short)
    }

    fn footprint(&self) -> Footprint {
        let Self {
            memory, mapping, ..
        } = self;
        let mut footprint =
            footprint::of_regions(&[(&memory.region(mapping.rect), mapping.writable)]);
        footprint.operands.retain(|_| self.change == MapChange::Map);
        let name = MappingName {
            allocation: memory.allocation(),
            object: Arc::as_ptr(memory).addr(),
            pointer: mapping.address,
        };
        footprint.mapping = Some((name, self.change));
        footprint
    }
}

/// A command that begins or ends a mapping of SVM. It moves nothing.
pub struct SharedMap {
    pub allocation: Option<Arc<SharedAllocation>>,
    pub pointer: usize,
    /// The size and the flags of a map. An unmap has none.
    pub request: Option<(usize, cl_map_flags)>,
}

impl Work for SharedMap {
    fn run(&self) -> Result<()> {
        if let Some((size, _)) = self.request.filter(|&(_, flags)| flags != CL_MAP_READ) {
            unwritten::mapped(self.pointer, size);
        }
        Ok(())
    }

    fn is_short(&self) -> bool {
        true
    }

    fn footprint(&self) -> Footprint {
        let Some(allocation) = self.allocation.as_ref().map(SharedAllocation::allocation) else {
            return Footprint::default();
        };
        let operand = self.request.map(|(size, flags)| Operand {
            allocation: Some(allocation.clone()),
            rows: Vec::from_iter(Some(self.pointer..self.pointer + size)),
            writes: flags != CL_MAP_READ,
        });
        let change = self.request.map_or(MapChange::Unmap, |_| MapChange::Map);
        let name = MappingName {
            allocation,
            object: 0,
            pointer: self.pointer,
        };
        Footprint {
            operands: Vec::from_iter(operand),
            mapping: Some((name, change)),
            ..Footprint::default()
        }
    }
}
