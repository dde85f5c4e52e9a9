//! Reads the flags and properties of new memory, with those that only Intel's driver knows.
//!
//! Intel's flags are hints about caches, compression and layout, which change nothing here, apart
//! from the one that lifts the limit on an allocation's size.

use super::context::require_version;
use super::prelude::*;
use crate::device::{Device, Version};

const CL_MEM_FLAGS_INTEL: cl_mem_properties = 0x10001;
const CL_MEM_DEVICE_ID_INTEL: cl_mem_properties = 0x10011;

const LOCALLY_UNCACHED: cl_mem_flags = 1 << 18;
const FORCE_LINEAR_STORAGE: cl_mem_flags = 1 << 19;
/// The hints that ask for compression and against it.
const COMPRESSION: cl_mem_flags = 1 << 21 | 1 << 22;
const ALLOW_UNRESTRICTED_SIZE: cl_mem_flags = 1 << 23;
const UNCACHED_SURFACE_STATE: cl_mem_flags = 1 << 25;
const ADDRESS_OF_48_BITS: cl_mem_flags = 1 << 26;

/// The flags that only `CL_MEM_FLAGS_INTEL` can hold.
const ONLY_AS_PROPERTY: cl_mem_flags =
    LOCALLY_UNCACHED | UNCACHED_SURFACE_STATE | ADDRESS_OF_48_BITS;
/// Those of Intel's flags that can stand among the standard ones, for each kind of memory.
pub(super) const BUFFER_FLAGS: cl_mem_flags = COMPRESSION | ALLOW_UNRESTRICTED_SIZE;
pub(super) const IMAGE_FLAGS: cl_mem_flags = COMPRESSION | FORCE_LINEAR_STORAGE;
pub(super) const SVM_FLAGS: cl_mem_flags = ALLOW_UNRESTRICTED_SIZE;

/// What the application asks of a new memory object or shared allocation.
#[derive(Default)]
pub(super) struct MemoryRequest {
    /// The call's flags, with those of a `CL_MEM_FLAGS` property.
    pub flags: cl_mem_flags,
    /// The value of the `CL_MEM_FLAGS_INTEL` property.
    intel_flags: cl_mem_flags,
    /// The property list as the application gave it.
    pub properties: Vec<cl_mem_properties>,
}

impl MemoryRequest {
    pub fn of_flags(flags: cl_mem_flags) -> Self {
        Self {
            flags,
            ..Self::default()
        }
    }

    /// Reads the arguments of a call of OpenCL 3.0, which itself defines no property.
    pub fn read(
        context: &Context,
        list: InProperties<cl_mem_properties>,
        flags: cl_mem_flags,
    ) -> Result<Self> {
        require_version(context, Version::V3_0)?;
        let properties = list.read(CL_INVALID_PROPERTY)?;
        let mut request = Self::of_flags(flags);
        for (name, value) in properties.pairs() {
            request.add_property(context, name, value)?;
        }
        request.properties = properties.0;
        Ok(request)
    }

    /// Reads the arguments of one of Intel's forerunners of those calls.
    pub fn read_for_intel(
        context: &Context,
        list: InProperties<cl_mem_properties>,
        flags: cl_mem_flags,
    ) -> Result<Self> {
        let device = &context.devices()[0];
        ensure_or_tolerate!(
            device,
            IntelMemory,
            device.has_extension("cl_intel_create_buffer_with_properties"),
            CL_INVALID_OPERATION,
            "clCreateBufferWithPropertiesINTEL and clCreateImageWithPropertiesINTEL belong to no \
             extension of this device"
        );
        Self::read(context, list, flags)
    }

    /// Adds one of Intel's properties, and refuses any other.
    pub fn add_property(&mut self, context: &Context, name: u64, value: u64) -> Result<()> {
        let shown = match name {
            _ if name == u64::from(CL_MEM_FLAGS) => {
                self.flags |= value;
                "CL_MEM_FLAGS"
            }
            CL_MEM_FLAGS_INTEL if value & !(ONLY_AS_PROPERTY | BUFFER_FLAGS) == 0 => {
                self.intel_flags = value;
                "CL_MEM_FLAGS_INTEL"
            }
            CL_MEM_ALLOC_FLAGS_INTEL => "CL_MEM_ALLOC_FLAGS_INTEL",
            CL_MEM_DEVICE_ID_INTEL if is_device_of(context, value) => "CL_MEM_DEVICE_ID_INTEL",
            _ => bail!(
                CL_INVALID_PROPERTY,
                "property {name:#x} with value {value:#x} is not supported"
            ),
        };
        tolerate(&context.devices()[0], Leniency::IntelMemory, || {
            let message = format!("property {shown} belongs to no extension of this device");
            Error::new(CL_INVALID_PROPERTY, message)
        })
    }

    /// Checks Intel's flags, of which those in `known` suit this kind of memory. Returns the others
    /// of the request's flags.
    pub fn standard_flags(&self, context: &Context, known: cl_mem_flags) -> Result<cl_mem_flags> {
        let unsuitable = self.intel_flags & !(known | ONLY_AS_PROPERTY);
        ensure!(
            unsuitable == 0,
            CL_INVALID_PROPERTY,
            "flag {unsuitable:#x} of CL_MEM_FLAGS_INTEL does not suit this kind of memory"
        );
        let own = self.flags & known;
        ensure!(
            (own | self.intel_flags) & COMPRESSION != COMPRESSION,
            CL_INVALID_VALUE,
            "the flags in {COMPRESSION:#x} exclude each other"
        );
        ensure_or_tolerate!(
            &context.devices()[0],
            IntelMemory,
            own == 0,
            CL_INVALID_VALUE,
            "{own:#x} is no standard memory flag"
        );
        Ok(self.flags & !known)
    }

    /// Checks the size of a new buffer or shared allocation against a device's `limit`.
    pub fn check_size(&self, size: usize, limit: u64) -> Result<()> {
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "size is 0");
        let is_unrestricted = (self.flags | self.intel_flags) & ALLOW_UNRESTRICTED_SIZE != 0;
        ensure!(
            size as u64 <= limit || is_unrestricted,
            CL_INVALID_BUFFER_SIZE,
            "size {size} is over this device's {limit}"
        );
        Ok(())
    }
}

fn is_device_of(context: &Context, handle: u64) -> bool {
    Device::from_handle(handle as Handle).is_ok_and(|device| context.check_device(&device).is_ok())
}
