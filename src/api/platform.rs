//! The entry points that list the platforms and their devices, and that query a platform.

use super::device::encode;
use super::prelude::*;
use crate::device::{self, Platform};

impl Object for Platform {
    const NAME: &'static str = "platform";
    const INVALID: cl_int = CL_INVALID_PLATFORM;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn outlives_release(&self) -> bool {
        true
    }
}

/// Resolves a platform handle. The specification leaves the meaning of a null handle to the
/// implementation, and here it means the first platform.
fn platform_or_default(handle: Handle) -> Result<Arc<Platform>> {
    let given = Platform::from_optional_handle(handle)?;
    Ok(given.unwrap_or_else(|| device::platforms()[0].clone()))
}

/// The arguments of a call that lists objects.
struct Listing {
    handles: OutArray<Handle>,
    count: Out<cl_uint>,
}

impl Listing {
    fn new(handles: OutArray<Handle>, count: Out<cl_uint>) -> Result<Self> {
        ensure!(
            handles.capacity() > 0 || handles.is_null(),
            CL_INVALID_VALUE,
            "num_entries is 0, but there is a list to fill"
        );
        ensure!(
            !handles.is_null() || !count.is_null(),
            CL_INVALID_VALUE,
            "neither the list nor its length is asked for"
        );
        Ok(Self { handles, count })
    }

    /// Writes as many handles as there is room for, and the full count.
    fn fill<T: Object>(&self, objects: &[Arc<T>]) {
        self.handles.fill(objects.iter().map(T::handle));
        self.count.set(objects.len() as cl_uint);
    }
}

entry_points!(
    #[unsafe(no_mangle)]
    fn clGetPlatformIDs(
        capacity: cl_uint,
        #[len(capacity)] handles: OutArray<Handle>,
        count: Out<cl_uint>,
    ) -> Status {
        Listing::new(handles, count)?.fill(device::platforms());
        Ok(())
    }

    #[unsafe(no_mangle)]
    fn clIcdGetPlatformIDsKHR(
        capacity: cl_uint,
        #[len(capacity)] handles: OutArray<Handle>,
        count: Out<cl_uint>,
    ) -> Status {
        Listing::new(handles, count)?.fill(device::platforms());
        Ok(())
    }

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
    fn clGetPlatformInfo(platform: Handle, name: cl_platform_info) -> Answer {
        let value = platform_or_default(platform)?.answer(name);
        value.map(encode).ok_or_else(|| Info::unknown(name))
    }
);
