//! What all `clEnqueue*` calls share: the wait list, the event, and the queue family's limits.

use super::prelude::*;
use crate::check::CommandFacts;
use crate::runtime::command::Work;
use crate::runtime::queue::Command;

/// The result of an entry point that enqueues a command. Its C function also takes
/// `num_events_in_wait_list`, `event_wait_list` and `event`, which go to [`Submission::submit`].
pub type Enqueued = Result<Submission>;

/// A command whose own arguments have been validated.
pub struct Submission {
    queue: Arc<Queue>,
    command: Command,
}

impl Submission {
    pub fn new(
        queue: Arc<Queue>,
        command_type: cl_command_type,
        work: impl Work + 'static,
    ) -> Self {
        let command = Command {
            command_type,
            work: Box::new(work),
            blocking: false,
        };
        Self { queue, command }
    }

    pub fn blocking(mut self, blocking: bool) -> Self {
        self.command.blocking = blocking;
        self
    }

    pub fn submit(self, list: InArray<Handle>, event: Out<Handle>) -> Result<()> {
        let Command {
            command_type,
            work,
            blocking,
        } = self.command;
        if let Some(checker) = self.queue.context().checker() {
            checker.command_enqueued(&CommandFacts {
                uses_mapped_bytes: work.uses_mapped_bytes(),
            });
        }
        Admission::new(&self.queue, command_type, list, event)?.submit(work, blocking)
    }
}

/// The proof that a queue will accept a command of some type with some wait list. Calls that change
/// something before they enqueue get this first, so that they cannot fail afterwards.
pub struct Admission<'a> {
    queue: &'a Arc<Queue>,
    command_type: cl_command_type,
    wait_list: Vec<Arc<Event>>,
    event: Out<Handle>,
}

impl<'a> Admission<'a> {
    pub fn new(
        queue: &'a Arc<Queue>,
        command_type: cl_command_type,
        list: InArray<Handle>,
        event: Out<Handle>,
    ) -> Result<Self> {
        queue.check_on_host()?;
        let list = tolerate_empty_list(queue, command_type, list)?;
        let handles = list.list("event_wait_list", CL_INVALID_EVENT_WAIT_LIST)?;
        let wait_list = Event::from_handles(&handles)
            .map_err(|error| error.with_code(CL_INVALID_EVENT_WAIT_LIST))?;
        for earlier in &wait_list {
            queue.context().check_same(earlier.context(), "event")?;
            check_cross_queue_event(queue, earlier)?;
        }
        ensure!(
            has_capability(queue, required_capability(command_type)),
            CL_INVALID_OPERATION,
            "queue family {} does not run commands of type {command_type:#x}",
            queue.options.family
        );
        Ok(Self {
            queue,
            command_type,
            wait_list,
            event,
        })
    }

    pub fn submit(self, work: Box<dyn Work>, blocking: bool) -> Result<()> {
        let command = Command {
            command_type: self.command_type,
            work,
            blocking,
        };
        let is_wanted = !self.event.is_null();
        let publish = is_wanted.then_some(|event: &Arc<Event>| self.event.set(event.retain()));
        self.queue.submit(command, &self.wait_list, publish)
    }
}

/// Replaces a wait list of no events by a null one, if the driver allows that for the command.
fn tolerate_empty_list(
    queue: &Queue,
    command_type: cl_command_type,
    list: InArray<Handle>,
) -> Result<InArray<Handle>> {
    let moves_data = matches!(
        command_type,
        CL_COMMAND_READ_BUFFER..=CL_COMMAND_UNMAP_MEM_OBJECT
            | CL_COMMAND_READ_BUFFER_RECT..=CL_COMMAND_COPY_BUFFER_RECT
    );
    if list.is_null() || list.len() > 0 || !moves_data {
        return Ok(list);
    }
    tolerate(queue.device(), Leniency::EmptyWaitList, || {
        let message = "event_wait_list is not null, but its length is 0";
        Error::new(CL_INVALID_EVENT_WAIT_LIST, message)
    })?;
    Ok(InArray::NULL)
}

/// Returns whether the queue's queue family has at least one of `capabilities`.
fn has_capability(queue: &Queue, capabilities: cl_command_queue_capabilities_intel) -> bool {
    let queue_family = queue
        .device()
        .queue_families
        .get(queue.options.family as usize);
    queue_family.is_none_or(|queue_family| {
        queue_family.capabilities == CL_QUEUE_DEFAULT_CAPABILITIES_INTEL
            || queue_family.capabilities & capabilities != 0
    })
}

/// Checks that a command in `queue` may wait for `earlier`, which may come from another queue.
fn check_cross_queue_event(queue: &Arc<Queue>, earlier: &Event) -> Result<()> {
    let source = earlier.queue().filter(|source| !Arc::ptr_eq(source, queue));
    let allowed = source.is_none_or(|source| {
        has_capability(source, CL_QUEUE_CAPABILITY_CREATE_CROSS_QUEUE_EVENTS_INTEL)
            && has_capability(queue, CL_QUEUE_CAPABILITY_CROSS_QUEUE_EVENT_WAIT_LIST_INTEL)
    });
    ensure!(
        allowed,
        CL_INVALID_EVENT_WAIT_LIST,
        "the families of the two queues allow no event between them"
    );
    Ok(())
}

/// Returns the capability of `cl_intel_command_queue_families` that a command needs. A command
/// that has none runs only in a queue family with the default capabilities.
fn required_capability(command_type: cl_command_type) -> cl_command_queue_capabilities_intel {
    match command_type {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_WRITE_BUFFER | CL_COMMAND_COPY_BUFFER => {
            CL_QUEUE_CAPABILITY_TRANSFER_BUFFER_INTEL
        }
        CL_COMMAND_READ_BUFFER_RECT
        | CL_COMMAND_WRITE_BUFFER_RECT
        | CL_COMMAND_COPY_BUFFER_RECT => CL_QUEUE_CAPABILITY_TRANSFER_BUFFER_RECT_INTEL,
        CL_COMMAND_READ_IMAGE | CL_COMMAND_WRITE_IMAGE | CL_COMMAND_COPY_IMAGE => {
            CL_QUEUE_CAPABILITY_TRANSFER_IMAGE_INTEL
        }
        CL_COMMAND_MAP_BUFFER => CL_QUEUE_CAPABILITY_MAP_BUFFER_INTEL,
        CL_COMMAND_MAP_IMAGE => CL_QUEUE_CAPABILITY_MAP_IMAGE_INTEL,
        CL_COMMAND_UNMAP_MEM_OBJECT => {
            CL_QUEUE_CAPABILITY_MAP_BUFFER_INTEL | CL_QUEUE_CAPABILITY_MAP_IMAGE_INTEL
        }
        CL_COMMAND_FILL_BUFFER => CL_QUEUE_CAPABILITY_FILL_BUFFER_INTEL,
        CL_COMMAND_FILL_IMAGE => CL_QUEUE_CAPABILITY_FILL_IMAGE_INTEL,
        CL_COMMAND_COPY_BUFFER_TO_IMAGE => CL_QUEUE_CAPABILITY_TRANSFER_BUFFER_IMAGE_INTEL,
        CL_COMMAND_COPY_IMAGE_TO_BUFFER => CL_QUEUE_CAPABILITY_TRANSFER_IMAGE_BUFFER_INTEL,
        CL_COMMAND_MARKER => CL_QUEUE_CAPABILITY_MARKER_INTEL,
        CL_COMMAND_BARRIER => CL_QUEUE_CAPABILITY_BARRIER_INTEL,
        CL_COMMAND_NDRANGE_KERNEL | CL_COMMAND_TASK => CL_QUEUE_CAPABILITY_KERNEL_INTEL,
        _ => 0,
    }
}
