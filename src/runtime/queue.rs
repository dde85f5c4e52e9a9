//! Command queues. A queue holds no commands: it only gives each the dependencies that its order
//! implies, and the event graph does the rest.

use super::command::Work;
use super::context::Context;
use super::event::{Dependency, Event};
use super::scheduler::Scheduler;
use crate::device::Device;
use crate::error::ensure;
use crate::handle::Identity;
use crate::{Error, Result};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

pub struct Queue {
    pub identity: Identity,
    pub options: QueueOptions,
    context: Arc<Context>,
    device: Arc<Device>,
    order: Mutex<Order>,
    /// The failure of a command whose event the application did not ask for.
    fault: Mutex<Option<Error>>,
}

#[derive(Default)]
pub struct QueueOptions {
    pub flags: cl_command_queue_properties,
    /// Of a device queue, in bytes.
    pub size: u32,
    pub family: u32,
    pub index: u32,
    /// The property list as it was given.
    pub list: Vec<cl_queue_properties>,
}

/// An event that has not ended is always alive, so a dead `Weak` stands for one that has.
#[derive(Default)]
struct Order {
    count: u64,
    /// What every later command waits for: the last barrier or, in order, the last command.
    fence: Weak<Event>,
    /// Every command is one of these, or ends before one of these does.
    last: Vec<Weak<Event>>,
}

/// A command on its way into a queue.
pub struct Command {
    pub command_type: cl_command_type,
    pub work: Box<dyn Work>,
    /// The enqueue call returns only when the command has ended.
    pub blocking: bool,
}

impl Queue {
    /// A new queue or, if the default device queue is asked for and exists, that one.
    pub fn create(
        context: &Arc<Context>,
        device: Arc<Device>,
        options: QueueOptions,
    ) -> Result<Arc<Self>> {
        let mut lists = context.queues.0.lock();
        lists.all.retain(|queue| queue.strong_count() > 0);
        let is_default = options.flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
        if is_default && let Some(queue) = device_queues(&lists.defaults, &device).next() {
            return Ok(queue);
        }
        let limit = device.info.max_on_device_queues;
        ensure!(
            options.flags & CL_QUEUE_ON_DEVICE == 0
                || device_queues(&lists.all, &device).count() < limit as usize,
            CL_OUT_OF_RESOURCES,
            "this device allows {limit} device queues in a context"
        );
        let queue = Arc::new(Self {
            identity: Identity::default(),
            options,
            context: context.clone(),
            device,
            order: Mutex::default(),
            fault: Mutex::default(),
        });
        lists.all.push(Arc::downgrade(&queue));
        if is_default {
            lists.set_default(&queue);
        }
        Ok(queue)
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn has(&self, flag: cl_command_queue_properties) -> bool {
        self.options.flags & flag != 0
    }

    /// The error is `CL_INVALID_OPERATION` unless the device has the feature.
    pub fn require(&self, feature: &str, has: impl Fn(&Device) -> bool) -> Result<()> {
        ensure!(
            has(&self.device),
            CL_INVALID_OPERATION,
            "this device has no {feature}"
        );
        Ok(())
    }

    pub fn check_on_host(&self) -> Result<()> {
        ensure!(
            !self.has(CL_QUEUE_ON_DEVICE),
            CL_INVALID_COMMAND_QUEUE,
            "it is a device queue"
        );
        Ok(())
    }

    /// Enqueues `command` to run after the events `after`. Before it can run, `publish` is given
    /// its event. An error is that of a blocking command.
    pub fn submit(
        self: &Arc<Self>,
        command: Command,
        after: &[Arc<Event>],
        publish: impl FnOnce(&Arc<Event>),
    ) -> Result<()> {
        let Command {
            command_type,
            work,
            blocking,
        } = command;
        let run_here = blocking || work.is_quick();
        let event = self.append(command_type, work, after.is_empty());
        for earlier in after {
            event.follow(earlier, Dependency::Result);
        }
        publish(&event);
        if event.meet(false) {
            if run_here {
                Scheduler::get().run(event.clone(), |_| false);
            } else {
                Scheduler::get().post(vec![event.clone()]);
            }
        }
        if blocking {
            Event::wait_for_all(&[event])?;
            self.take_fault()?;
        }
        Ok(())
    }

    fn append(
        self: &Arc<Self>,
        command_type: cl_command_type,
        work: Box<dyn Work>,
        lists_no_events: bool,
    ) -> Arc<Event> {
        let in_order = !self.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let synchronises = matches!(command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);

        let mut order = self.order.lock();
        order.count += 1;
        let event = Event::command(self.clone(), order.count, command_type, work);
        let follow = |earlier: &Weak<Event>| {
            if let Some(earlier) = earlier.upgrade() {
                event.follow(&earlier, Dependency::Order);
            }
        };
        if in_order || (synchronises && lists_no_events) {
            order.last.drain(..).for_each(|earlier| follow(&earlier));
        } else {
            follow(&order.fence);
        }
        if command_type == CL_COMMAND_BARRIER {
            order.fence = Arc::downgrade(&event);
        }
        if order.last.len() == order.last.capacity() {
            order
                .last
                .retain(|event| event.upgrade().is_some_and(|event| !event.has_ended()));
            // Room for as many again, so that pruning takes constant time for each command.
            let kept = order.last.len();
            order.last.reserve(kept);
        }
        order.last.push(Arc::downgrade(&event));
        event
    }

    /// Returns when every command that was enqueued so far has ended.
    pub fn drain(&self) {
        let last: Vec<_> = self
            .order
            .lock()
            .last
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        // The newest first, as a wait helps with all earlier commands.
        last.iter()
            .rev()
            .for_each(|event| Scheduler::get().wait(event));
    }

    /// `clFinish`.
    pub fn finish(&self) -> Result<()> {
        self.drain();
        Scheduler::get().await_callbacks();
        self.take_fault()
    }

    pub(super) fn note_fault(&self, error: Error) {
        self.fault.lock().get_or_insert(error);
    }

    fn take_fault(&self) -> Result<()> {
        self.fault.lock().take().map_or(Ok(()), |error| {
            Err(Error::new(
                CL_OUT_OF_RESOURCES,
                format!("an earlier command failed: {error}"),
            ))
        })
    }
}

/// The queues of a context.
#[derive(Default)]
pub struct Queues(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    all: Vec<Weak<Queue>>,
    /// The default device queues, of which each device has at most one.
    defaults: Vec<Weak<Queue>>,
}

fn device_queues(queues: &[Weak<Queue>], device: &Device) -> impl Iterator<Item = Arc<Queue>> {
    let alive = queues.iter().filter_map(Weak::upgrade);
    alive.filter(|queue| queue.has(CL_QUEUE_ON_DEVICE) && queue.device.index == device.index)
}

impl Queues {
    pub fn all(&self) -> Vec<Arc<Queue>> {
        self.0.lock().all.iter().filter_map(Weak::upgrade).collect()
    }

    pub fn default_for(&self, device: &Device) -> Option<Arc<Queue>> {
        device_queues(&self.0.lock().defaults, device).next()
    }

    pub fn set_default(&self, queue: &Arc<Queue>) {
        self.0.lock().set_default(queue);
    }
}

impl Lists {
    fn set_default(&mut self, queue: &Arc<Queue>) {
        let of_other_device = |other: Arc<Queue>| other.device.index != queue.device.index;
        self.defaults
            .retain(|other| other.upgrade().is_some_and(of_other_device));
        self.defaults.push(Arc::downgrade(queue));
    }
}
