//! Command queues, and the commands that only order others.

use super::enqueue::Admission;
use super::prelude::*;
use crate::device::{Device, Version};
use crate::runtime::command::Nothing;
use crate::runtime::queue::QueueOptions;
use crate::runtime::scheduler::Scheduler;

impl Object for Queue {
    const NAME: &'static str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn outlives_release(&self) -> bool {
        true
    }
}

const HOST_FLAGS: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
const DEVICE_FLAGS: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

fn read_options(device: &Device, list: In<cl_queue_properties>) -> Result<QueueOptions> {
    let properties = list.properties(CL_INVALID_VALUE)?;
    let (mut flags, mut size, mut family, mut index, mut hinted) = (0, None, None, None, false);
    let has_families = !device.queue_families.is_empty();
    for (name, value) in properties.pairs() {
        // Both hints have the levels high, medium and low, as bits.
        let is_hint = |extension| device.has_extension(extension) && matches!(value, 1 | 2 | 4);
        match name {
            _ if name == u64::from(CL_QUEUE_PROPERTIES) => flags = value,
            _ if name == u64::from(CL_QUEUE_SIZE) => size = Some(value),
            CL_QUEUE_PRIORITY_KHR if is_hint("cl_khr_priority_hints") => hinted = true,
            CL_QUEUE_THROTTLE_KHR if is_hint("cl_khr_throttle_hints") => hinted = true,
            CL_QUEUE_FAMILY_INTEL if has_families => family = Some(value),
            CL_QUEUE_INDEX_INTEL if has_families => index = Some(value),
            _ => bail!(
                CL_INVALID_VALUE,
                "property {name:#x} with value {value:#x} is not supported"
            ),
        }
    }

    let on_device = flags & CL_QUEUE_ON_DEVICE != 0;
    let consistent = match on_device {
        true => flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        false => flags & CL_QUEUE_ON_DEVICE_DEFAULT == 0,
    };
    ensure!(
        flags & !(HOST_FLAGS | DEVICE_FLAGS) == 0 && consistent,
        CL_INVALID_VALUE,
        "{flags:#x} is no valid set of queue properties"
    );
    ensure!(
        on_device || size.is_none(),
        CL_INVALID_VALUE,
        "only a device queue has a CL_QUEUE_SIZE"
    );
    ensure!(
        !(on_device && hinted),
        CL_INVALID_QUEUE_PROPERTIES,
        "a device queue takes no hints"
    );
    check_supported(device, flags)?;

    let limit = device.info.queue_on_device_max_size;
    let size = size.unwrap_or(device.info.queue_on_device_preferred_size.into());
    ensure!(
        !on_device || size <= u64::from(limit),
        CL_INVALID_VALUE,
        "queue size {size} is over this device's {limit}"
    );
    let (family, index) = choose_family(device, family, index)?;
    Ok(QueueOptions {
        flags,
        size: size as u32,
        family,
        index,
        list: properties.0,
    })
}

fn choose_family(device: &Device, family: Option<u64>, index: Option<u64>) -> Result<(u32, u32)> {
    match (family, index) {
        (None, None) => Ok((0, 0)),
        (Some(family), Some(index)) => {
            let count = device
                .queue_families
                .get(family as usize)
                .map_or(0, |family| family.count);
            ensure!(
                index < u64::from(count),
                CL_INVALID_VALUE,
                "this device has no queue {index} in a family {family}"
            );
            Ok((family as u32, index as u32))
        }
        _ => bail!(
            CL_INVALID_VALUE,
            "a queue's family and index must be given together"
        ),
    }
}

fn check_supported(device: &Device, flags: cl_command_queue_properties) -> Result<()> {
    let supported = match flags & CL_QUEUE_ON_DEVICE != 0 && device.supports_device_enqueue() {
        true => device.info.queue_on_device_properties | DEVICE_FLAGS,
        false => device.info.queue_on_host_properties,
    };
    ensure!(
        flags & !supported == 0,
        CL_INVALID_QUEUE_PROPERTIES,
        "queue properties {flags:#x} are not among this device's {supported:#x}"
    );
    Ok(())
}

fn create(
    context: Arc<Context>,
    device: Arc<Device>,
    list: In<cl_queue_properties>,
) -> Created<Queue> {
    context.check_device(&device)?;
    let options = read_options(&device, list)?;
    Queue::create(&context, device, options)
}

/// A marker or barrier of OpenCL 1.1, which has no wait list.
fn enqueue_plain(queue: &Arc<Queue>, command_type: cl_command_type, event: Out<Handle>) -> Status {
    Admission::new(queue, command_type, 0, In::null(), event)?.submit(Box::new(Nothing), false)
}

entry_points!(
    fn clCreateCommandQueue(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: cl_command_queue_properties,
    ) -> Created<Queue> {
        context.check_device(&device)?;
        ensure!(
            flags & !HOST_FLAGS == 0,
            CL_INVALID_VALUE,
            "{flags:#x} is no valid set of queue properties"
        );
        check_supported(&device, flags)?;
        Queue::create(
            &context,
            device,
            QueueOptions {
                flags,
                ..QueueOptions::default()
            },
        )
    }

    fn clCreateCommandQueueWithProperties(
        context: Arc<Context>,
        device: Arc<Device>,
        list: In<cl_queue_properties>,
    ) -> Created<Queue> {
        create(context, device, list)
    }

    fn clCreateCommandQueueWithPropertiesKHR(
        context: Arc<Context>,
        device: Arc<Device>,
        list: In<cl_queue_properties>,
    ) -> Created<Queue> {
        create(context, device, list)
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
        queue.release()
    }

    fn clGetCommandQueueInfo(queue: Arc<Queue>, name: cl_command_queue_info) -> Answer {
        let (context, device, options) = (queue.context(), queue.device(), &queue.options);
        let since = |version| context.version() >= version;
        let is = |query: cl_queue_properties| {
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
            _ if is(CL_QUEUE_FAMILY_INTEL) => Info::of::<cl_uint>(options.family),
            _ if is(CL_QUEUE_INDEX_INTEL) => Info::of::<cl_uint>(options.index),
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
        Scheduler::get().flush();
        Ok(())
    }

    fn clFinish(queue: Arc<Queue>) -> Status {
        queue.check_on_host()?;
        queue.finish()
    }

    fn clEnqueueMarkerWithWaitList(queue: Arc<Queue>) -> Enqueued {
        Ok(Submission::new(queue, CL_COMMAND_MARKER, Nothing))
    }

    fn clEnqueueBarrierWithWaitList(queue: Arc<Queue>) -> Enqueued {
        Ok(Submission::new(queue, CL_COMMAND_BARRIER, Nothing))
    }

    fn clEnqueueMarker(queue: Arc<Queue>, event: Out<Handle>) -> Status {
        ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
        enqueue_plain(&queue, CL_COMMAND_MARKER, event)
    }

    fn clEnqueueBarrier(queue: Arc<Queue>) -> Status {
        enqueue_plain(&queue, CL_COMMAND_BARRIER, Out::null())
    }

    fn clEnqueueWaitForEvents(queue: Arc<Queue>, count: cl_uint, list: In<Handle>) -> Status {
        // This call has its own codes for a bad list.
        Event::from_handles(&list.non_empty(count, "event_list")?)?;
        Submission::new(queue, CL_COMMAND_BARRIER, Nothing).submit(count, list, Out::null())
    }
);
