//! The calls that SVM and USM have in common.

use super::prelude::*;
use super::transfer;

pub(super) fn copy(
    queue: Arc<Queue>,
    command_type: cl_command_type,
    dst: HostDestination,
    src: HostSource,
) -> Enqueued {
    let context = queue.context();
    let work = transfer::copy(src.region(context)?, dst.region(context)?)?;
    Ok(Submission::new(queue, command_type, work))
}

pub(super) fn fill(
    queue: Arc<Queue>,
    command_type: cl_command_type,
    dst: HostDestination,
    pattern: InBytes,
) -> Enqueued {
    let work = transfer::fill(dst.region(queue.context())?, dst.address(), pattern)?;
    Ok(Submission::new(queue, command_type, work))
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
