//! Devices.

use super::platform::{Listing, platform_or_default};
use super::prelude::*;
use crate::device::{Device, Query, QueueFamily, Value};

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
    fn clGetDeviceIDs(
        platform: Handle,
        device_type: cl_device_type,
        capacity: cl_uint,
        #[len(capacity)] handles: OutArray<Handle>,
        count: Out<cl_uint>,
    ) -> Status {
        let platform = platform_or_default(platform)?;
        let listing = Listing::new(handles, count)?;
        let devices = platform.devices_of_type(device_type);
        // Programs that ignore the error must still find a count of 0.
        listing.fill(devices.as_deref().unwrap_or_default());
        devices.map(drop)
    }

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

    // Every device is a root device, whose count does not change.
    fn clRetainDevice(_device: Arc<Device>) -> Status {
        Ok(())
    }

    fn clReleaseDevice(_device: Arc<Device>) -> Status {
        Ok(())
    }
);

pub(super) fn encode(value: Value) -> Info {
    match value {
        Value::Bool(flag) => Info::flag(flag),
        Value::Uint(number) => Info::of::<cl_uint>(number),
        Value::Ulong(number) => Info::of::<cl_ulong>(number),
        Value::Size(number) => Info::of::<usize>(number),
        Value::Text(text) => Info::text(text),
        Value::Sizes(sizes) => Info::list::<usize>(&sizes),
        Value::Bytes(bytes) => Info::list::<u8>(&bytes),
        Value::PciAddress(address) => Info::list::<cl_uint>(&address),
        Value::Versioned(entries) => {
            let entry = |(name, version): &(String, u32)| cl_name_version {
                version: *version,
                name: fixed_name(name),
            };
            Info::list(&entries.iter().map(entry).collect::<Vec<_>>())
        }
        Value::QueueFamilies(families) => {
            Info::list(&families.iter().flat_map(family_bytes).collect::<Vec<u8>>())
        }
    }
}

/// A `cl_queue_family_properties_intel`, with its padding zeroed.
fn family_bytes(family: &QueueFamily) -> Vec<u8> {
    let mut bytes = [
        &family.properties.to_ne_bytes()[..],
        &family.capabilities.to_ne_bytes(),
        &family.count.to_ne_bytes(),
        &fixed_name::<CL_QUEUE_FAMILY_MAX_NAME_SIZE_INTEL>(family.name),
    ]
    .concat();
    bytes.resize(size_of::<cl_queue_family_properties_intel>(), 0);
    bytes
}

/// A C string in an array, cut short if need be.
fn fixed_name<const N: usize>(name: &str) -> [u8; N] {
    let mut array = [0; N];
    let length = name.len().min(N - 1);
    array[..length].copy_from_slice(&name.as_bytes()[..length]);
    array
}
