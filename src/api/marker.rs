//! Markers and barriers: the commands that do nothing but order others.

use super::prelude::*;
use crate::runtime::command::Nothing;

entry_points!(
    fn clEnqueueMarkerWithWaitList(queue: Arc<Queue>) -> Enqueued {
        Ok(Submission::new(queue, CL_COMMAND_MARKER, Nothing))
    }

    fn clEnqueueBarrierWithWaitList(queue: Arc<Queue>) -> Enqueued {
        Ok(Submission::new(queue, CL_COMMAND_BARRIER, Nothing))
    }

    // The remaining calls are from OpenCL 1.1. Each lacks the wait list, the event or both.
    fn clEnqueueMarker(queue: Arc<Queue>, event: Out<Handle>) -> Status {
        ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
        Submission::new(queue, CL_COMMAND_MARKER, Nothing).submit(InArray::NULL, event)
    }

    fn clEnqueueBarrier(queue: Arc<Queue>) -> Status {
        Submission::new(queue, CL_COMMAND_BARRIER, Nothing).submit(InArray::NULL, Out::NULL)
    }

    fn clEnqueueWaitForEvents(
        queue: Arc<Queue>,
        count: cl_uint,
        #[len(count)] list: InArray<Handle>,
    ) -> Status {
        // This call has its own error codes for a bad list.
        Event::from_handles(&list.non_empty("event_list")?)?;
        Submission::new(queue, CL_COMMAND_BARRIER, Nothing).submit(list, Out::NULL)
    }
);
