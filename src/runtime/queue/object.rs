//! The queue object: its context, its device and its properties.

use super::failure::Failures;
use super::order::Order;
use crate::Result;
use crate::activity::QueueTracks;
use crate::check::QueueWatch;
use crate::device::Device;
use crate::error::ensure;
use crate::handle::Identity;
use crate::runtime::context::Context;
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;

pub struct Queue {
    pub identity: Identity,
    pub options: QueueOptions,
    context: Arc<Context>,
    device: Arc<Device>,
    pub(super) order: Mutex<Order>,
    pub(in crate::runtime) failures: Failures,
    pub(in crate::runtime) tracks: QueueTracks,
    /// This is set in checking mode, unless it is a device queue.
    pub(super) watch: Option<QueueWatch>,
}

#[derive(Default)]
pub struct QueueOptions {
    pub flags: cl_command_queue_properties,
    /// The size of a device queue, in bytes.
    pub size: u32,
    /// The queue family of `cl_intel_command_queue_families`.
    pub family: u32,
    /// The index of the queue in its queue family.
    pub index: u32,
    /// The property list as the application gave it.
    pub list: Vec<cl_queue_properties>,
}

impl Queue {
    /// Creates a queue. If the options ask for the default device queue and the device has one
    /// already, returns that instead.
    pub fn create(
        context: &Arc<Context>,
        device: Arc<Device>,
        options: QueueOptions,
    ) -> Result<Arc<Self>> {
        let is_out_of_order = options.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
        let checker = context.checker();
        let checker = checker.filter(|_| options.flags & CL_QUEUE_ON_DEVICE == 0);
        context.queues.add(Self {
            watch: checker.map(|checker| checker.commands().queue_created(is_out_of_order)),
            identity: Identity::default(),
            options,
            context: context.clone(),
            device,
            order: Mutex::default(),
            failures: Failures::default(),
            tracks: QueueTracks::default(),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// Returns whether the queue was created with `flag`.
    pub fn has(&self, flag: cl_command_queue_properties) -> bool {
        self.options.flags & flag != 0
    }

    /// Fails with `CL_INVALID_OPERATION` unless the queue's device has the feature.
    pub fn require(&self, feature: &str, has: impl Fn(&Device) -> bool) -> Result<()> {
        ensure!(
            has(&self.device),
            CL_INVALID_OPERATION,
            "this device has no {feature}"
        );
        Ok(())
    }

    /// Checks that this is a queue for the host's commands, and not one that kernels enqueue to.
    pub fn check_on_host(&self) -> Result<()> {
        ensure!(
            !self.has(CL_QUEUE_ON_DEVICE),
            CL_INVALID_COMMAND_QUEUE,
            "it is a device queue"
        );
        Ok(())
    }
}
