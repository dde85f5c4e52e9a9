//! The calls that SVM and USM have in common.

use super::prelude::*;
use super::transfer;
use crate::runtime::memory::Region;

pub(super) fn copy(
    queue: Arc<Queue>,
    command_type: cl_command_type,
    dst: HostDestination,
    src: HostSource,
) -> Enqueued {
    let context = queue.context();
    let (from, to) = (src.region(context)?, dst.region(context)?);
    // The conformance suite demands an error of every overlap in SVM, even of a copy in place.
    ensure!(
        command_type != CL_COMMAND_SVM_MEMCPY || !from.overlaps(&to),
        CL_MEM_COPY_OVERLAP,
        "source and destination share bytes"
    );
    let work = transfer::copy(&queue, from, to)?;
    Ok(Submission::new(queue, command_type, work))
}

pub(super) fn fill(
    queue: Arc<Queue>,
    command_type: cl_command_type,
    dst: HostDestination,
    pattern: InBytes,
) -> Enqueued {
    let work = transfer::fill(fill_region(queue.context(), dst)?, dst.address(), pattern)?;
    Ok(Submission::new(queue, command_type, work))
}

/// Returns the bytes that a fill sets. Unlike a copy, it cannot be given ordinary host memory.
pub(super) fn fill_region(context: &Context, dst: HostDestination) -> Result<Region> {
    let region = dst.region(context)?;
    check_allocated(context, dst.address(), dst.size())?;
    Ok(region)
}

/// Checks that the `size` bytes at `address` lie in one shared allocation of `context`.
pub(super) fn check_allocated(context: &Context, address: usize, size: usize) -> Result<()> {
    let allocation = context.shared_memory().containing_or_ending_at(address);
    ensure!(
        allocation.is_some_and(|allocation| size <= allocation.bytes_from(address)),
        CL_INVALID_VALUE,
        "{size} bytes at {address:#x} are not inside an SVM or USM allocation of the context"
    );
    Ok(())
}

/// Frees the allocation that starts at `address`. A null address is allowed and does nothing.
pub(super) fn free(context: &Context, address: usize) -> Result<()> {
    ensure!(
        address == 0 || context.shared_memory().free(address),
        CL_INVALID_VALUE,
        "{address:#x} is no allocation of this context"
    );
    Ok(())
}
