//! Creates contexts, counts their references and answers queries about them.

use super::object::add_destructor;
use super::prelude::*;
use super::shim::{ContextCallback, ObjectCallback};
use crate::device::{self, Device, Platform, Version};
use crate::runtime::context::Notify;

impl Object for Context {
    const NAME: &'static str = "context";
    const INVALID: cl_int = CL_INVALID_CONTEXT;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Every object that was made from a context can return its handle.
    fn outlives_release(&self) -> bool {
        true
    }
}

entry_points!(
    fn clCreateContext(
        properties: InProperties<cl_context_properties>,
        count: cl_uint,
        #[len(count)] handles: InArray<Handle>,
        #[user_data(data)] callback: ContextCallback,
        data: *mut c_void,
    ) -> Created<Context> {
        let options = ContextOptions::new(properties, callback)?;
        let given = Device::from_handles(&handles.non_empty("devices")?)?;
        let platform = options
            .platform
            .clone()
            .unwrap_or_else(|| given[0].platform().clone());
        let mut devices: Vec<Arc<Device>> = Vec::new();
        for device in given {
            ensure!(
                platform.devices.iter().any(|own| Arc::ptr_eq(own, &device)),
                CL_INVALID_DEVICE,
                "device {} belongs to another platform",
                device.spec
            );
            if !devices.iter().any(|earlier| Arc::ptr_eq(earlier, &device)) {
                devices.push(device);
            }
        }
        options.create(devices)
    }

    fn clCreateContextFromType(
        properties: InProperties<cl_context_properties>,
        device_type: cl_device_type,
        #[user_data(data)] callback: ContextCallback,
        data: *mut c_void,
    ) -> Created<Context> {
        let options = ContextOptions::new(properties, callback)?;
        let platform = options.platform.as_ref().unwrap_or(&device::platforms()[0]);
        let devices = platform.devices_of_type(device_type)?;
        options.create(devices)
    }

    fn clRetainContext(context: Arc<Context>) -> Status {
        context.retain();
        Ok(())
    }

    fn clReleaseContext(context: Arc<Context>) -> Status {
        context.release()
    }

    fn clGetContextInfo(context: Arc<Context>, name: cl_context_info) -> Answer {
        let devices = context.devices();
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => Info::of::<cl_uint>(context.references()),
            CL_CONTEXT_NUM_DEVICES => Info::of::<cl_uint>(devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => Info::handles(devices),
            CL_CONTEXT_PROPERTIES => Info::list::<cl_context_properties>(&context.properties),
            _ => return Err(Info::unknown(name)),
        })
    }

    fn clSetContextDestructorCallback(
        context: Arc<Context>,
        #[user_data(data)] callback: ObjectCallback,
        data: *mut c_void,
    ) -> Status {
        require_version(&context, Version::V3_0)?;
        add_destructor(&context, &context.destructors, callback)
    }
);

/// The properties and the callback, which both calls that create a context take.
struct ContextOptions {
    platform: Option<Arc<Platform>>,
    /// The value of `CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL`.
    hint_levels: Option<u64>,
    /// The property list as the application gave it.
    list: Vec<cl_context_properties>,
    notify: Option<Notify>,
}

impl ContextOptions {
    fn new(
        properties: InProperties<cl_context_properties>,
        callback: ContextCallback,
    ) -> Result<Self> {
        let properties = properties.read(CL_INVALID_PROPERTY)?;
        let mut platform = None;
        let mut hint_levels = None;
        for (name, value) in properties.pairs() {
            match name {
                CL_CONTEXT_PLATFORM => platform = Some(Platform::from_handle(value as Handle)?),
                CL_CONTEXT_INTEROP_USER_SYNC if matches!(value, 0 | 1) => {}
                _ if name == CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL as isize => {
                    hint_levels = Some(value as u64)
                }
                _ => bail!(
                    CL_INVALID_PROPERTY,
                    "property {name:#x} with value {value:#x} is not supported"
                ),
            }
        }
        ensure!(
            !callback.is_data_only(),
            CL_INVALID_VALUE,
            "there is user_data, but no pfn_notify"
        );
        let notify = (!callback.is_null())
            .then(|| Box::new(move |message: &str| callback.call(message)) as Notify);
        Ok(Self {
            platform,
            hint_levels,
            list: properties.0,
            notify,
        })
    }

    fn create(self, devices: Vec<Arc<Device>>) -> Created<Context> {
        ensure!(
            self.hint_levels.is_none() || devices[0].has_extension("cl_intel_driver_diagnostics"),
            CL_INVALID_PROPERTY,
            "CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL needs cl_intel_driver_diagnostics"
        );
        Ok(Context::new(
            devices,
            self.list,
            self.notify,
            self.hint_levels.unwrap_or(0),
        ))
    }
}

/// Fails with `CL_INVALID_OPERATION` if the platform is older than the call's `version` of OpenCL.
pub(super) fn require_version(context: &Context, version: Version) -> Result<()> {
    let own = context.version();
    ensure!(
        own >= version,
        CL_INVALID_OPERATION,
        "the call is from OpenCL {version}, and the platform has {own}"
    );
    Ok(())
}
