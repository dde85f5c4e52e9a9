//! Creates command queues, answers queries about them, and flushes and finishes them.

use super::prelude::*;
use super::queue_properties::{options_from_flags, options_from_list};
use crate::device::{Device, Version};
use crate::runtime::queue::Deferral;

impl Object for Queue {
    const NAME: &'static str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    /// An event can still return its queue's handle.
    fn outlives_release(&self) -> bool {
        true
    }
}

entry_points!(
    fn clCreateCommandQueue(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: cl_command_queue_properties,
    ) -> Created<Queue> {
        context.check_device(&device)?;
        let options = options_from_flags(&device, flags)?;
        Queue::create(&context, device, options)
    }

    fn clCreateCommandQueueWithProperties(
        context: Arc<Context>,
        device: Arc<Device>,
        list: InProperties<cl_queue_properties>,
    ) -> Created<Queue> {
        create_with_properties(context, device, list)
    }

    fn clCreateCommandQueueWithPropertiesKHR(
        context: Arc<Context>,
        device: Arc<Device>,
        list: InProperties<cl_queue_properties>,
    ) -> Created<Queue> {
        create_with_properties(context, device, list)
    }

    fn clSetDefaultDeviceCommandQueue(
        context: Arc<Context>,
        device: Arc<Device>,
        queue: Handle,
    ) -> Status {
        context.check_device(&device)?;
        let replaceable = device.supports_device_enqueue()
            && device.info.device_enqueue_capabilities & CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT != 0;
        ensure!(
            replaceable && device.version >= Version::V2_1,
            CL_INVALID_OPERATION,
            "this device has no default queue that can be replaced"
        );
        let queue = Queue::from_handle(queue)?;
        let fits = queue.has(CL_QUEUE_ON_DEVICE)
            && Arc::ptr_eq(queue.device(), &device)
            && Arc::ptr_eq(queue.context(), &context);
        ensure!(
            fits,
            CL_INVALID_COMMAND_QUEUE,
            "it is no device queue of that device and context"
        );
        context.queues.set_default(&queue);
        Ok(())
    }

    fn clRetainCommandQueue(queue: Arc<Queue>) -> Status {
        queue.retain();
        Ok(())
    }

    fn clReleaseCommandQueue(queue: Arc<Queue>) -> Status {
        if let Some(deferral) = Deferral::get() {
            deferral.flush(&queue);
        }
        queue.release()
    }

    fn clGetCommandQueueInfo(queue: Arc<Queue>, name: cl_command_queue_info) -> Answer {
        let context = queue.context();
        let device = queue.device();
        let options = &queue.options;
        let since = |version| context.version() >= version;
        let is_family_query = |query: cl_queue_properties| {
            query == u64::from(name) && !device.queue_families.is_empty()
        };
        Ok(match name {
            CL_QUEUE_CONTEXT => Info::of::<Handle>(context.handle()),
            CL_QUEUE_DEVICE => Info::of::<Handle>(device.handle()),
            CL_QUEUE_REFERENCE_COUNT => Info::of::<cl_uint>(queue.references()),
            CL_QUEUE_PROPERTIES => Info::of::<cl_command_queue_properties>(options.flags),
            CL_QUEUE_SIZE => {
                ensure!(
                    queue.has(CL_QUEUE_ON_DEVICE),
                    CL_INVALID_COMMAND_QUEUE,
                    "only a device queue has a size"
                );
                Info::of::<cl_uint>(options.size)
            }
            CL_QUEUE_DEVICE_DEFAULT if since(Version::V2_1) => {
                Info::handle(context.queues.default_for(device).as_ref())
            }
            CL_QUEUE_PROPERTIES_ARRAY if since(Version::V3_0) => {
                Info::list::<cl_queue_properties>(&options.list)
            }
            _ if is_family_query(CL_QUEUE_FAMILY_INTEL) => Info::of::<cl_uint>(options.family),
            _ if is_family_query(CL_QUEUE_INDEX_INTEL) => Info::of::<cl_uint>(options.index),
            _ => return Err(Info::unknown(name)),
        })
    }

    fn clSetCommandQueueProperty(
        _queue: Arc<Queue>,
        _flags: cl_command_queue_properties,
        _enable: bool,
        _old_flags: Out<cl_command_queue_properties>,
    ) -> Status {
        bail!(
            CL_INVALID_OPERATION,
            "only OpenCL 1.0 lets the properties of a queue change"
        )
    }

    fn clFlush(queue: Arc<Queue>) -> Status {
        queue.check_on_host()?;
        queue.flush();
        Ok(())
    }

    fn clFinish(queue: Arc<Queue>) -> Status {
        queue.check_on_host()?;
        queue.finish()
    }
);

fn create_with_properties(
    context: Arc<Context>,
    device: Arc<Device>,
    list: InProperties<cl_queue_properties>,
) -> Created<Queue> {
    context.check_device(&device)?;
    let options = options_from_list(&device, list)?;
    Queue::create(&context, device, options)
}
