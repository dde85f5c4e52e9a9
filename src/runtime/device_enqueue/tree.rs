//! Serves the enqueue functions that kernels call, and runs the launches that they ask for.

use super::child::{self, Child};
use super::graph::Graph;
use super::operands::{read_request, read_words};
use crate::Result;
use crate::check::Checker;
use crate::check::unwritten;
use crate::error::{bail, ensure};
use crate::exec::{CallerMemory, Enqueuer, InheritedMemory, TimeLimit};
use crate::runtime::context::Context;
use crate::runtime::job::PreparedJob;
use crate::runtime::kernel::KernelBuild;
use crate::runtime::queue::Queue;
use opencl_sys::*;
use parking_lot::Mutex;
use softgen_abi::record::{Finding, FindingKind};
use softgen_abi::service::{NULL_EVENT, Service};
use std::collections::HashMap;
use std::sync::Arc;

/// The specification allows this one code for every failure. The log has the cause.
const CLK_ENQUEUE_FAILURE: i64 = -101;
/// The bytes of its queue that a marker takes. A kernel takes those of its block literal, which is
/// the least that any driver could need.
const MARKER_SIZE: usize = 16;
/// What `get_default_queue` returns if the host has created no default queue.
const NULL_QUEUE: u64 = 0;

/// A launch by the host, with all the commands that it enqueues and that those enqueue in turn.
pub struct LaunchTree {
    context: Arc<Context>,
    /// The kernel that the host launched. All the enqueued blocks are in its program.
    root: KernelBuild,
    default_queue: Option<Arc<Queue>>,
    state: Mutex<State>,
}

struct State {
    graph: Graph<DeviceCommand>,
    /// The bytes that are left in each device queue, by its handle.
    free_bytes: HashMap<u64, usize>,
}

/// A command in a device queue.
struct DeviceCommand {
    /// The handle of the queue.
    queue: u64,
    /// This is `None` for a marker.
    child: Option<Child>,
}

impl DeviceCommand {
    /// Returns the bytes that the command takes in its queue.
    fn size(&self) -> usize {
        self.child.as_ref().map_or(MARKER_SIZE, Child::literal_size)
    }
}

impl LaunchTree {
    /// Returns `None` if the device or the kernel's pointer width rules out device-side enqueue.
    pub fn new(context: &Arc<Context>, root: &KernelBuild) -> Option<Arc<Self>> {
        let device = &root.device;
        if !device.supports_device_enqueue() || root.state.pointer_bits != 64 {
            return None;
        }
        let queues = context.queues.on_device(device).into_iter();
        let free_bytes = queues.map(|queue| (queue.identity.number(), queue.options.size as usize));
        let mut free_bytes: HashMap<_, _> = free_bytes
            .filter(|&(handle, _)| handle != NULL_QUEUE)
            .collect();
        let default_queue = context.queues.default_for(device);
        if default_queue.is_none() && !device.driver.rules.needs_device_queue {
            free_bytes.insert(NULL_QUEUE, device.info.queue_on_device_max_size as usize);
        }
        Some(Arc::new(Self {
            context: context.clone(),
            root: root.clone(),
            default_queue,
            state: Mutex::new(State {
                graph: Graph::new(),
                free_bytes,
            }),
        }))
    }

    /// Returns whether the program has anything that the kernel could enqueue.
    pub fn has_blocks(&self) -> bool {
        !self.root.built.executable.info.blocks.is_empty()
    }

    /// Runs `root`, which is the host's launch, and then its descendants.
    ///
    /// # Safety
    ///
    /// `root` must meet the conditions of [`PreparedJob::run`] until this returns.
    pub unsafe fn run(
        self: &Arc<Self>,
        root: &PreparedJob,
        mut time_limit: Option<&mut TimeLimit>,
    ) -> Result<()> {
        // SAFETY: the bindings are valid until this function returns, and every job that gets the
        // inherited memory is dropped before then.
        let inherited = Arc::new(unsafe { InheritedMemory::new(&root.job) });
        inherited.add_constants(&root.job);
        // SAFETY: the caller vouches for the job.
        unsafe { root.run(time_limit.as_deref_mut()) }?;

        let mut status = CL_COMPLETE;
        let mut first_error = None;
        while let Some(child) = self.advance(status, &inherited) {
            let result = child.map_or(Ok(()), |child| {
                child.run(
                    &self.context,
                    root,
                    self.clone(),
                    &inherited,
                    time_limit.as_deref_mut(),
                )
            });
            status = result
                .as_ref()
                .err()
                .map_or(CL_COMPLETE, |error| error.code);
            first_error = first_error.or(result.err());
        }
        let name = &self.root.info().name;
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

    /// Ends the running command with `status`, and starts the next one. Returns `None` if no command
    /// is ready, and `Some(None)` for a marker or for a command whose wait list has failed.
    fn advance(&self, status: cl_int, inherited: &InheritedMemory) -> Option<Option<Child>> {
        let State { graph, free_bytes } = &mut *self.state.lock();
        graph.finish(status);
        for (address, times) in graph.due_times.drain(..) {
            inherited.write(address, times.as_flattened());
            unwritten::written(address as usize, size_of_val(&times));
        }
        let (command, may_run) = graph.start()?;
        *free_bytes.entry(command.queue).or_default() += command.size();
        Some(command.child.filter(|_| may_run))
    }

    /// Serves `enqueue_kernel` or `enqueue_marker`, whose operands are at `address`.
    fn enqueue(&self, address: u64, memory: &mut dyn CallerMemory) -> Result<()> {
        let request = read_request(memory, address)?;
        let is_marker = request.block == 0;
        ensure!(
            (request.wait_count == 0) == (request.wait_list == 0)
                && !(is_marker && request.wait_count == 0),
            CL_INVALID_EVENT_WAIT_LIST,
            "the wait list does not match its length of {}",
            request.wait_count
        );
        let wait_list = read_words(memory, request.wait_list, request.wait_count, "wait list")?;
        let child = (!is_marker).then(|| Child::new(&self.root, &request, memory));
        let command = DeviceCommand {
            queue: request.queue,
            child: child.transpose()?,
        };

        let State { graph, free_bytes } = &mut *self.state.lock();
        let Some(free_bytes) = free_bytes.get_mut(&request.queue) else {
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
            command.size() <= *free_bytes,
            CL_OUT_OF_RESOURCES,
            "the queue is full"
        );
        let with_event = request.event != 0;
        if with_event {
            self.check_event_limit(graph)?;
        }
        if request.queue == NULL_QUEUE {
            Checker::report_call(|| {
                let message =
                    "a kernel enqueues a command, but the host has created no default device queue";
                Finding {
                    kernel: Some(self.root.info().name.clone()),
                    ..Finding::new(FindingKind::NonStandard, message)
                }
            });
        }
        *free_bytes -= command.size();
        let event = graph.enqueue(command, &wait_list, with_event);
        if with_event && memory.write(request.event, &event.to_le_bytes()).is_none() {
            graph.release(event);
        }
        Ok(())
    }

    fn check_event_limit(&self, graph: &Graph<DeviceCommand>) -> Result<()> {
        let limit = self.root.device.info.max_on_device_events as usize;
        ensure!(
            graph.held_events < limit,
            CL_OUT_OF_RESOURCES,
            "this device allows {limit} events in use"
        );
        Ok(())
    }

    /// Performs a service, whose operands [`Service`] describes.
    fn try_serve(
        &self,
        service: Service,
        [first, second]: [u64; 2],
        memory: &mut dyn CallerMemory,
    ) -> Result<u64> {
        let graph = || parking_lot::MutexGuard::map(self.state.lock(), |state| &mut state.graph);
        match service {
            Service::Enqueue => self.enqueue(first, memory)?,
            Service::RetainEvent => graph().retain(first),
            Service::ReleaseEvent => graph().release(first),
            Service::SetUserEventStatus => graph().set_user_event(first, second as cl_int),
            Service::CaptureEventTimes => {
                let mut graph = graph();
                graph.capture_times(first, second);
                // The caller may read the times of a complete command at once.
                for (address, times) in graph.due_times.drain(..) {
                    memory.write(address, times.as_flattened());
                    unwritten::written(address as usize, size_of_val(&times));
                }
            }
            Service::IsValidEvent => return Ok(graph().is_event(first).into()),
            Service::CreateUserEvent => {
                let mut graph = graph();
                self.check_event_limit(&graph)?;
                return Ok(graph.create_user_event());
            }
            Service::DefaultQueue => {
                return Ok(self
                    .default_queue
                    .as_ref()
                    .map_or(NULL_QUEUE, |queue| queue.identity.number()));
            }
            Service::BlockGroupSize => {
                return Ok(child::find_block(&self.root, first, memory)?.max_group_size as u64);
            }
            Service::BlockGroupMultiple => {
                let block = child::find_block(&self.root, first, memory)?;
                return Ok(block.preferred_group_multiple() as u64);
            }
            Service::Printf | Service::Deadlock => bail!(
                CL_INVALID_OPERATION,
                "{service:?} is no service of device-side enqueue"
            ),
        }
        Ok(0)
    }
}

impl Enqueuer for LaunchTree {
    fn serve(&self, service: Service, operands: [u64; 2], memory: &mut dyn CallerMemory) -> u64 {
        self.try_serve(service, operands, memory)
            .unwrap_or_else(|error| {
                log::warn!(
                    "device-side enqueue under kernel `{}`: {}",
                    self.root.info().name,
                    error.message
                );
                match service {
                    Service::CreateUserEvent => NULL_EVENT,
                    _ => CLK_ENQUEUE_FAILURE as u64,
                }
            })
    }
}
