//! The operands of copies and fills, checked: whether in an object or behind a bare pointer.

use super::prelude::*;
use crate::runtime::memory::ALIGN;
use crate::runtime::memory::region::{self, Extent, Fill, Pitches, Region, Transfer};

/// An origin or a region.
pub(super) fn triple(values: In<[usize; 3]>, name: &str) -> Result<[usize; 3]> {
    values
        .get()
        .ok_or_else(|| Error::new(CL_INVALID_VALUE, format!("{name} is null")))
}

/// A box at `origin` from a pointer of the application. If that points into SVM or USM of
/// `context`, the box is checked against the allocation and keeps it alive.
pub(super) fn host_rect(
    context: &Context,
    pointer: *mut u8,
    origin: [usize; 3],
    extent: Extent,
    pitches: Pitches,
) -> Result<Region> {
    ensure!(!pointer.is_null(), CL_INVALID_VALUE, "the pointer is null");
    let shared = context.shared_memory().containing(pointer.addr());
    let room = shared
        .as_ref()
        .map_or(usize::MAX - pointer.addr(), |block| {
            block.rest(pointer.addr())
        });
    let Some(bytes) = region::bounds(origin, extent, pitches).filter(|bytes| bytes.end <= room)
    else {
        bail!(
            CL_INVALID_VALUE,
            "region {extent:?} at {origin:?} is not inside the {room} bytes behind {pointer:p}"
        );
    };
    // SAFETY: the application must keep the memory valid until the command has ended.
    Ok(unsafe {
        Region::new(
            pointer.wrapping_add(bytes.start),
            extent,
            pitches,
            shared.map(|block| block as _),
        )
    })
}

pub(super) fn host_span(context: &Context, pointer: *mut u8, size: usize) -> Result<Region> {
    host_rect(context, pointer, [0; 3], [size, 1, 1], [size; 2])
}

/// Regions are compared by address, so sub-buffers of one buffer are caught too.
pub(super) fn copy(from: Region, to: Region) -> Result<Transfer> {
    ensure!(
        !from.overlaps(&to),
        CL_MEM_COPY_OVERLAP,
        "source and destination share bytes"
    );
    Ok(Transfer::new(from, to))
}

/// `offset` is the start of `to`, as an offset or as an address.
pub(super) fn fill(to: Region, offset: usize, pattern: In<u8>, length: usize) -> Result<Fill> {
    ensure!(
        length.is_power_of_two() && length <= ALIGN,
        CL_INVALID_VALUE,
        "pattern size {length} is no power of two up to {ALIGN}"
    );
    let Some(pattern) = pattern.slice(length) else {
        bail!(CL_INVALID_VALUE, "pattern is null");
    };
    let size = to.extent()[0];
    ensure!(
        (offset | size).is_multiple_of(length),
        CL_INVALID_VALUE,
        "start {offset:#x} or size {size} is no multiple of pattern size {length}"
    );
    Ok(Fill::new(to, &pattern))
}
