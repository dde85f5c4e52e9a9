//! The checks that all copies and fills share, whether of buffers, images, SVM or USM.

use super::memory_flags::{check_host_may_read, check_host_may_write};
use super::prelude::*;
use crate::runtime::memory::{ALIGN, Fill, Region, Transfer};

/// The `origin` or `region` parameter of a call: three `size_t`.
pub(super) type Triple = In<[usize; 3], *const usize>;

pub(super) fn read_triple(triple: Triple, name: &str) -> Result<[usize; 3]> {
    match triple.get() {
        Some(values) => Ok(values),
        None => bail!(CL_INVALID_VALUE, "{name} is null"),
    }
}

/// The direction in which a command moves bytes between a memory object and the host.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    ToHost,
    FromHost,
}

impl Direction {
    /// Returns the command, if the flags of `memory` allow it. `object` is a region of `memory`.
    pub fn transfer(self, memory: &Memory, object: Region, host: Region) -> Result<Transfer> {
        match self {
            Self::ToHost => check_host_may_read(memory).map(|()| Transfer::new(object, host)),
            Self::FromHost => check_host_may_write(memory).map(|()| Transfer::new(host, object)),
        }
    }
}

/// Returns a copy between two regions, which must not overlap.
pub(super) fn copy(queue: &Queue, from: Region, to: Region) -> Result<Transfer> {
    let overlaps = from.overlaps(&to);
    let copy = Transfer::new(from, to);
    ensure!(
        !overlaps || copy.is_in_place(),
        CL_MEM_COPY_OVERLAP,
        "source and destination share bytes"
    );
    ensure_or_tolerate!(
        queue.device(),
        CopyInPlace,
        !overlaps,
        CL_MEM_COPY_OVERLAP,
        "the source and destination of a copy are the same bytes"
    );
    Ok(copy)
}

/// Returns a fill of one row. `start` is where `to` begins, as an offset or as an address.
pub(super) fn fill(to: Region, start: usize, pattern: InBytes) -> Result<Fill> {
    let length = pattern.len();
    ensure!(
        length.is_power_of_two() && length <= ALIGN,
        CL_INVALID_VALUE,
        "pattern size {length} is no power of two up to {ALIGN}"
    );
    let Some(pattern) = pattern.get() else {
        bail!(CL_INVALID_VALUE, "pattern is null");
    };
    let size = to.extent()[0];
    ensure!(
        start.is_multiple_of(length) && size.is_multiple_of(length),
        CL_INVALID_VALUE,
        "start {start:#x} or size {size} is no multiple of pattern size {length}"
    );
    Ok(Fill::new(to, &pattern))
}
