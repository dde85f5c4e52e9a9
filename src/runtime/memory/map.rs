//! The commands that map and unmap a memory object.
//!
//! Both copy between the device's bytes and those that the host sees. Unless the object has a
//! mirror, those are the same bytes, and the copy moves nothing.

use super::mapping::Mapping;
use super::object::Memory;
use super::rect::Rect;
use super::transfer::Transfer;
use crate::Result;
use crate::runtime::command::{Nothing, Work};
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
        self.mappings.add(Mapping {
            rect,
            address: pointer.addr(),
            writable: flags != CL_MAP_READ,
        })?;
        self.open_view(&host);
        if flags == CL_MAP_WRITE_INVALIDATE_REGION {
            return Ok((pointer, self.then_spoil(Box::new(Nothing), rect, false)?));
        }
        Ok((pointer, Box::new(Transfer::new(self.region(rect), host))))
    }

    /// Removes the newest mapping at `address`. Returns the command that writes its bytes back.
    pub fn unmap(self: &Arc<Self>, address: usize) -> Result<Box<dyn Work>> {
        let Mapping { rect, writable, .. } = self.mappings.remove(address)?;
        let work: Box<dyn Work> = match writable {
            true => Box::new(Transfer::new(self.host_region(rect)?, self.region(rect))),
            false => Box::new(Nothing),
        };
        self.then_spoil(work, rect, true)
    }
}
