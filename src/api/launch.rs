//! The entry points that launch a kernel, or ask what local size a launch would get.

use super::prelude::*;
use crate::runtime::kernel::Kernel;
use crate::runtime::launch::{self, Launch};
use crate::runtime::launch_range::LaunchSizes;
use crate::runtime::motion::Search;

entry_points!(
    fn clEnqueueNDRangeKernel(
        queue: Arc<Queue>,
        kernel: Arc<Kernel>,
        dims: cl_uint,
        #[len(dims)] offset: InArray<usize>,
        #[len(dims)] global: InArray<usize>,
        #[len(dims)] local: InArray<usize>,
    ) -> Enqueued {
        let sizes = read_sizes(dims, offset, global, Some(local))?;
        enqueue(queue, &kernel, CL_COMMAND_NDRANGE_KERNEL, &sizes)
    }

    fn clEnqueueTask(queue: Arc<Queue>, kernel: Arc<Kernel>) -> Enqueued {
        enqueue(queue, &kernel, CL_COMMAND_TASK, &LaunchSizes::TASK)
    }

    fn clGetKernelSuggestedLocalWorkSizeKHR(
        queue: Arc<Queue>,
        kernel: Arc<Kernel>,
        dims: cl_uint,
        #[len(dims)] offset: InArray<usize>,
        #[len(dims)] global: InArray<usize>,
        #[len(dims)] local: OutArray<usize>,
    ) -> Status {
        suggest(
            &queue,
            &kernel,
            read_sizes(dims, offset, global, None)?,
            local,
        )
    }

    fn clGetKernelSuggestedLocalWorkSizeINTEL(
        queue: Arc<Queue>,
        kernel: Arc<Kernel>,
        dims: cl_uint,
        #[len(dims)] offset: InArray<usize>,
        #[len(dims)] global: InArray<usize>,
        #[len(dims)] local: OutArray<usize>,
    ) -> Status {
        suggest(
            &queue,
            &kernel,
            read_sizes(dims, offset, global, None)?,
            local,
        )
    }
);

fn enqueue(
    queue: Arc<Queue>,
    kernel: &Kernel,
    command_type: cl_command_type,
    sizes: &LaunchSizes,
) -> Enqueued {
    if kernel.program().is_built_in() {
        let work = Search::new(&queue, kernel, sizes)?;
        return Ok(Submission::new(queue, command_type, work));
    }
    let work = Launch::new(&queue, kernel, sizes)?;
    Ok(Submission::new(queue, command_type, work))
}

/// Reads the application's arrays, and pads them to three dimensions. A null global size counts as
/// an empty range.
fn read_sizes(
    dims: cl_uint,
    offset: InArray<usize>,
    global: InArray<usize>,
    local: Option<InArray<usize>>,
) -> Result<LaunchSizes> {
    ensure!(
        (1..=3).contains(&dims),
        CL_INVALID_WORK_DIMENSION,
        "work_dim {dims} is not 1, 2 or 3"
    );
    let dims = dims as usize;
    let padded = |given: InArray<usize>, unused: usize| {
        let given = given.get()?;
        Some(std::array::from_fn(|dim| {
            given.get(dim).copied().unwrap_or(unused)
        }))
    };
    Ok(LaunchSizes {
        dims,
        offset: padded(offset, 0).unwrap_or_default(),
        global: padded(global, 1).unwrap_or_default(),
        local: local.and_then(|local| padded(local, 1)),
    })
}

fn suggest(queue: &Queue, kernel: &Kernel, sizes: LaunchSizes, out: OutArray<usize>) -> Status {
    let local = launch::suggest_local_size(queue, kernel, &sizes)?;
    ensure!(
        !out.is_null(),
        CL_INVALID_VALUE,
        "suggested_local_work_size is null"
    );
    out.fill(local);
    Ok(())
}
