//! Device-side enqueue. A family is a launch by the host with all that it enqueues, and all that
//! these enqueue in turn.
//!
//! The whole family runs inside the host's command, one launch at a time and each on all threads.
//! A child starts only when its parent has run to its end, which satisfies every enqueue flag.

mod child;
mod graph;

use super::context::Context;
use super::kernel::KernelBuild;
use super::queue::Queue;
use crate::error::{bail, ensure};
use crate::exec::check::HangCheck;
use crate::exec::{CallerMemory, Enqueuer, Inheritance, Job};
use crate::{Error, Result};
use child::Child;
use graph::Graph;
use opencl_sys::*;
use parking_lot::Mutex;
use softgen_abi::service::{self, Enqueue, NULL_EVENT};
use std::collections::HashMap;
use std::sync::Arc;

/// The specification allows this one code for every failure. The log has the cause.
const CLK_ENQUEUE_FAILURE: i64 = -101;
/// The bytes of its queue that a marker takes. A kernel takes those of its block literal, which is
/// the least that any driver could need.
const MARKER_SIZE: usize = 16;

pub struct Family {
    context: Arc<Context>,
    /// The kernel that the host launched. All the blocks are in its program.
    first: KernelBuild,
    default_queue: Option<Arc<Queue>>,
    state: Mutex<State>,
}

struct State {
    graph: Graph<Command>,
    /// The bytes that are left in each device queue, by its handle.
    room: HashMap<u64, usize>,
}

struct Command {
    queue: u64,
    /// `None` for a marker.
    child: Option<Child>,
}

impl Command {
    fn size(&self) -> usize {
        self.child.as_ref().map_or(MARKER_SIZE, Child::literal_size)
    }
}

impl Family {
    /// `None` if the kernel cannot have children.
    pub fn of(context: &Arc<Context>, first: &KernelBuild) -> Option<Arc<Self>> {
        let device = &first.device;
        if !device.supports_device_enqueue() || first.state.pointer_bits != 64 {
            return None;
        }
        let queues = context.queues.all().into_iter();
        let queues = queues
            .filter(|queue| queue.has(CL_QUEUE_ON_DEVICE) && queue.device().index == device.index);
        let room =
            queues.map(|queue| (queue.identity.handle() as u64, queue.options.size as usize));
        Some(Arc::new(Self {
            context: context.clone(),
            first: first.clone(),
            default_queue: context.queues.default_for(device),
            state: Mutex::new(State {
                graph: Graph::new(),
                room: room.collect(),
            }),
        }))
    }

    /// Whether there is any block that it could enqueue.
    pub fn has_blocks(&self) -> bool {
        !self.first.built.executable.info.blocks.is_empty()
    }

    /// Runs `job`, which is the host's launch, and then its descendants.
    ///
    /// # Safety
    ///
    /// As for [`Job::run`].
    pub unsafe fn run(self: &Arc<Self>, job: &Job, hang_check: &mut HangCheck) -> Result<()> {
        // SAFETY: the caller's promise covers this function, after which nothing uses it.
        let inheritance = Arc::new(unsafe { Inheritance::new(job) });
        inheritance.add_constants(job);
        // SAFETY: the caller's promise.
        unsafe { job.run(hang_check) }?;

        let (mut status, mut first_error) = (CL_COMPLETE, None);
        while let Some(child) = self.next(status, &inheritance) {
            let result = child.map_or(Ok(()), |child| child.run(self, &inheritance, hang_check));
            status = result
                .as_ref()
                .err()
                .map_or(CL_COMPLETE, |error| error.code);
            first_error = first_error.or(result.err());
        }
        let name = &self.first.info().name;
        match (first_error, self.state.lock().graph.status()) {
            (Some(error), _) => Err(error),
            (None, Some(CL_COMPLETE)) => Ok(()),
            (None, Some(status)) => bail!(
                status,
                "a child of kernel `{name}` waits for an event that failed"
            ),
            (None, None) => bail!(
                CL_OUT_OF_RESOURCES,
                "a child of kernel `{name}` waits for an event that cannot complete"
            ),
        }
    }

    /// Ends the running command with `status` and starts another, giving what it has to run.
    fn next(&self, status: cl_int, inheritance: &Inheritance) -> Option<Option<Child>> {
        let State { graph, room } = &mut *self.state.lock();
        graph.finish(status);
        for (address, times) in graph.captured.drain(..) {
            inheritance.write(address, times.as_flattened());
        }
        let (command, may_run) = graph.start()?;
        *room.entry(command.queue).or_default() += command.size();
        Some(command.child.filter(|_| may_run))
    }

    fn enqueue(&self, address: u64, memory: &mut dyn CallerMemory) -> Result<()> {
        let request = read(memory, address, size_of::<Enqueue>() as u64, "request")?;
        // SAFETY: there are enough bytes, and any are a value of this structure of integers.
        let request = unsafe { request.as_ptr().cast::<Enqueue>().read_unaligned() };
        let is_marker = request.block == 0;
        ensure!(
            (request.wait_count == 0) == (request.wait_list == 0)
                && !(is_marker && request.wait_count == 0),
            CL_INVALID_EVENT_WAIT_LIST,
            "the wait list does not match its length of {}",
            request.wait_count
        );
        let wait_list = read_words(memory, request.wait_list, request.wait_count, "wait list")?;
        let child = (!is_marker).then(|| Child::new(&self.first, &request, memory));
        let command = Command {
            queue: request.queue,
            child: child.transpose()?,
        };

        let State { graph, room } = &mut *self.state.lock();
        let Some(room) = room.get_mut(&request.queue).filter(|_| request.queue != 0) else {
            bail!(
                CL_INVALID_DEVICE_QUEUE,
                "the queue is no device queue of this context and device"
            );
        };
        ensure!(
            wait_list.iter().all(|&event| graph.is_event(event)),
            CL_INVALID_EVENT_WAIT_LIST,
            "the wait list has an invalid event"
        );
        ensure!(
            command.size() <= *room,
            CL_OUT_OF_RESOURCES,
            "the queue is full"
        );
        let with_event = request.event != 0;
        if with_event {
            self.check_event_limit(graph)?;
        }
        *room -= command.size();
        let event = graph.enqueue(command, &wait_list, with_event);
        if with_event && memory.write(request.event, &event.to_le_bytes()).is_none() {
            graph.release(event);
        }
        Ok(())
    }

    fn check_event_limit(&self, graph: &Graph<Command>) -> Result<()> {
        let limit = self.first.device.info.max_on_device_events as usize;
        ensure!(
            graph.held_events < limit,
            CL_OUT_OF_RESOURCES,
            "this device allows {limit} events in use"
        );
        Ok(())
    }

    fn answer(&self, service: u32, [a, b]: [u64; 2], memory: &mut dyn CallerMemory) -> Result<u64> {
        let graph = || parking_lot::MutexGuard::map(self.state.lock(), |state| &mut state.graph);
        match service {
            service::ENQUEUE => self.enqueue(a, memory)?,
            service::RETAIN_EVENT => graph().retain(a),
            service::RELEASE_EVENT => graph().release(a),
            service::SET_USER_EVENT_STATUS => graph().set_user_event(a, b as cl_int),
            service::CAPTURE_EVENT_TIMES => {
                let mut graph = graph();
                graph.capture_times(a, b);
                // The caller may read the times of a complete command at once.
                for (address, times) in graph.captured.drain(..) {
                    memory.write(address, times.as_flattened());
                }
            }
            service::IS_VALID_EVENT => return Ok(graph().is_event(a).into()),
            service::CREATE_USER_EVENT => {
                let mut graph = graph();
                self.check_event_limit(&graph)?;
                return Ok(graph.create_user_event());
            }
            service::DEFAULT_QUEUE => {
                return Ok(self
                    .default_queue
                    .as_ref()
                    .map_or(0, |queue| queue.identity.handle() as u64));
            }
            service::BLOCK_GROUP_SIZE => {
                return Ok(child::find_block(&self.first, a, memory)?.max_group_size as u64);
            }
            service::BLOCK_GROUP_MULTIPLE => {
                let block = child::find_block(&self.first, a, memory)?;
                return Ok(block.device.preferred_group_multiple(block.info()) as u64);
            }
            _ => bail!(CL_INVALID_OPERATION, "there is no service {service}"),
        }
        Ok(0)
    }
}

impl Enqueuer for Family {
    fn serve(&self, service: u32, operands: [u64; 2], memory: &mut dyn CallerMemory) -> u64 {
        self.answer(service, operands, memory)
            .unwrap_or_else(|error| {
                log::warn!(
                    "device-side enqueue under kernel `{}`: {}",
                    self.first.info().name,
                    error.message
                );
                match service {
                    service::CREATE_USER_EVENT => NULL_EVENT,
                    _ => CLK_ENQUEUE_FAILURE as u64,
                }
            })
    }
}

fn read(memory: &mut dyn CallerMemory, address: u64, size: u64, what: &str) -> Result<Vec<u8>> {
    let stray = || {
        Error::new(
            CL_INVALID_VALUE,
            format!("the {what} is outside the kernel's memory"),
        )
    };
    if size == 0 {
        Ok(Vec::new())
    } else {
        memory.read(address, size).ok_or_else(stray)
    }
}

fn read_words(
    memory: &mut dyn CallerMemory,
    address: u64,
    count: u64,
    what: &str,
) -> Result<Vec<u64>> {
    let bytes = read(memory, address, count.saturating_mul(8), what)?;
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_le_bytes)
        .collect())
}
