//! The entry points that take a device, and the C layout of the answers to its queries.

use super::prelude::*;
use crate::device::{Device, Query, QueryValue, QueueFamily};

impl Object for Device {
    const NAME: &'static str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn outlives_release(&self) -> bool {
        true
    }
}

entry_points!(
    #[unsafe(no_mangle)]
    fn clGetDeviceInfo(device: Arc<Device>, name: cl_device_info) -> Answer {
        Ok(match name {
            CL_DEVICE_PLATFORM => Info::of::<Handle>(device.platform().handle()),
            CL_DEVICE_PARENT_DEVICE => Info::of::<Handle>(std::ptr::null_mut()),
            _ => {
                let value = Query::by_id(name).and_then(|query| device.answer(query));
                encode(value.ok_or_else(|| Info::unknown(name))?)
            }
        })
    }

    fn clCreateSubDevices(
        _device: Arc<Device>,
        _properties: *const cl_device_partition_property,
        capacity: cl_uint,
        #[len(capacity)] _handles: OutArray<Handle>,
        _count: Out<cl_uint>,
    ) -> Status {
        bail!(CL_INVALID_VALUE, "the device supports no partition type")
    }

    // Every device is a root device, whose reference count does not change.
    fn clRetainDevice(_device: Arc<Device>) -> Status {
        Ok(())
    }

    fn clReleaseDevice(_device: Arc<Device>) -> Status {
        Ok(())
    }
);

/// Lays out the answer to a device or platform query as its C type.
pub(super) fn encode(value: QueryValue) -> Info {
    match value {
        QueryValue::Bool(flag) => Info::flag(flag),
        QueryValue::Uint(number) => Info::of::<cl_uint>(number),
        QueryValue::Ulong(number) => Info::of::<cl_ulong>(number),
        QueryValue::Size(number) => Info::of::<usize>(number),
        QueryValue::Text(text) => Info::text(text),
        QueryValue::Sizes(sizes) => Info::list::<usize>(&sizes),
        QueryValue::Uints(numbers) => Info::list::<cl_uint>(&numbers),
        QueryValue::Names(names) => {
            let addresses = names.iter().map(|name| name.as_ptr() as usize);
            Info::list::<usize>(&addresses.collect::<Vec<_>>())
        }
        QueryValue::Bytes(bytes) => Info::list::<u8>(&bytes),
        QueryValue::PciAddress(address) => Info::list::<cl_uint>(&address),
        QueryValue::Versioned(entries) => {
            let entry = |(name, version): &(String, u32)| cl_name_version {
                version: *version,
                name: fixed_name(name),
            };
            Info::list(&entries.iter().map(entry).collect::<Vec<_>>())
        }
        QueryValue::QueueFamilies(families) => Info::list(
            &families
                .iter()
                .flat_map(queue_family_bytes)
                .collect::<Vec<u8>>(),
        ),
    }
}

/// Returns the bytes of a `cl_queue_family_properties_intel`, with its padding zeroed.
fn queue_family_bytes(queue_family: &QueueFamily) -> Vec<u8> {
    let mut bytes = [
        &queue_family.properties.to_ne_bytes()[..],
        &queue_family.capabilities.to_ne_bytes(),
        &queue_family.count.to_ne_bytes(),
        &fixed_name::<CL_QUEUE_FAMILY_MAX_NAME_SIZE_INTEL>(queue_family.name),
    ]
    .concat();
    bytes.resize(size_of::<cl_queue_family_properties_intel>(), 0);
    bytes
}

/// Returns `name` as a C string in an array, cut short if it does not fit.
fn fixed_name<const N: usize>(name: &str) -> [u8; N] {
    let mut array = [0; N];
    let length = name.len().min(N - 1);
    array[..length].copy_from_slice(&name.as_bytes()[..length]);
    array
}
