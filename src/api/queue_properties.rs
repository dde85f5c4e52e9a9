//! Checks the properties of a new command queue against what its device reports.

use super::prelude::*;
use crate::device::Device;
use crate::runtime::queue::QueueOptions;

/// The flags that a host queue can have.
const HOST_FLAGS: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
/// The flags that only a device queue can have.
const DEVICE_FLAGS: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

/// Converts the flags that `clCreateCommandQueue` takes.
pub(super) fn options_from_flags(
    device: &Device,
    flags: cl_command_queue_properties,
) -> Result<QueueOptions> {
    ensure!(
        flags & !HOST_FLAGS == 0,
        CL_INVALID_VALUE,
        "{flags:#x} is no valid set of queue properties"
    );
    check_supported(device, flags)?;
    Ok(QueueOptions {
        flags,
        ..QueueOptions::default()
    })
}

/// Converts the list that `clCreateCommandQueueWithProperties` takes.
pub(super) fn options_from_list(
    device: &Device,
    list: InProperties<cl_queue_properties>,
) -> Result<QueueOptions> {
    let properties = list.read(CL_INVALID_VALUE)?;
    let mut flags = 0;
    let mut size = None;
    let mut family = None;
    let mut index = None;
    let mut hinted = false;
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

/// Returns the queue family and the index in it. Both are 0 if the application names neither.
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
