//! Describes the memory that commands use, for checking mode.

use super::object::Memory;
use super::rect::Rect;
use super::region::Region;
use super::shared::{SharedAllocation, SharedKind};
use crate::check::{Allocation, AllocationKind, Borrowed, Footprint, Operand, Role, Rows};
use opencl_sys::CL_MEM_TYPE_DEVICE_INTEL;
use std::sync::Arc;

/// Returns the footprint of a command that uses `regions`, each with whether it is written.
pub(super) fn of_regions(regions: &[(&Region, bool)]) -> Footprint {
    let mut footprint = Footprint::default();
    for &(region, writes) in regions {
        let rows = rows_of(region.addresses());
        let owner = region.keeper();
        let allocation = match owner.cloned().map(Arc::downcast::<Memory>) {
            Some(Ok(memory)) => {
                footprint.borrowed.extend(memory.borrowed(|| Role::Object));
                Some(memory.allocation())
            }
            Some(Err(other)) => other
                .downcast()
                .ok()
                .as_ref()
                .map(SharedAllocation::allocation),
            None => {
                footprint
                    .borrowed
                    .push(Borrowed::new(rows.clone(), Role::Pointer));
                None
            }
        };
        footprint.operands.push(Operand {
            allocation,
            rows,
            writes,
        });
    }
    footprint
}

fn rows_of(rect: Rect) -> Rows {
    let bounds = rect.bounds();
    match bounds.len() {
        0 => Vec::new(),
        size if size == rect.extent().iter().product::<usize>() => vec![bounds],
        _ => rect.rows().collect(),
    }
}

impl Memory {
    /// Returns the allocation that holds the object's bytes.
    pub fn allocation(self: &Arc<Self>) -> Allocation {
        if let Some(parent) = self.parent() {
            return parent.allocation();
        }
        let start = self.data().addr();
        match self.context().shared_memory().containing(start) {
            Some(shared) => shared.allocation(),
            None => Allocation {
                owner: Arc::downgrade(self) as _,
                bytes: start..start + self.size(),
                kind: AllocationKind::MemoryObject,
            },
        }
    }

    /// Returns the application's memory behind the object, if it has any.
    pub fn borrowed(&self, role: impl FnOnce() -> Role) -> Option<Borrowed> {
        let start = self.host_pointer()?.addr();
        let bytes = start..start + self.size();
        Some(Borrowed::new(vec![bytes], role()))
    }
}

impl SharedAllocation {
    pub fn allocation(self: &Arc<Self>) -> Allocation {
        let start = self.start().addr();
        Allocation {
            owner: Arc::downgrade(self) as _,
            bytes: start..start + self.size(),
            kind: match &self.kind {
                SharedKind::Usm(usm) if usm.memory_type == CL_MEM_TYPE_DEVICE_INTEL => {
                    AllocationKind::DeviceUsm
                }
                _ => AllocationKind::Shared,
            },
        }
    }
}
