//! Contexts.

use super::prelude::*;
use crate::device::{self, Device, Platform, Version};
use crate::runtime::context::{Destructors, Notify};
use std::ffi::CString;

impl Object for Context {
    const NAME: &'static str = "context";
    const INVALID: cl_int = CL_INVALID_CONTEXT;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn outlives_release(&self) -> bool {
        true
    }
}

type NotifyFn = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);
pub(super) type DestructorFn = unsafe extern "C" fn(Handle, *mut c_void);

/// What both ways to create a context take.
struct Options {
    platform: Option<Arc<Platform>>,
    hint_levels: Option<u64>,
    list: Vec<cl_context_properties>,
    notify: Option<Notify>,
}

impl Options {
    fn new(
        properties: In<cl_context_properties>,
        notify: Option<NotifyFn>,
        data: UserData,
    ) -> Result<Self> {
        let properties = properties.properties(CL_INVALID_PROPERTY)?;
        let (mut platform, mut hint_levels) = (None, None);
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
            notify.is_some() || data.get().is_null(),
            CL_INVALID_VALUE,
            "there is user_data, but no pfn_notify"
        );
        let notify = notify.map(|notify| -> Notify {
            Box::new(move |text| {
                let text = CString::new(text).unwrap_or_default();
                // SAFETY: the application's callback, with the arguments that it was promised.
                unsafe { notify(text.as_ptr(), std::ptr::null(), 0, data.get()) }
            })
        });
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

/// For a call that the platform's version of OpenCL may not have.
pub(super) fn require_version(context: &Context, version: Version) -> Result<()> {
    let own = context.version();
    ensure!(
        own >= version,
        CL_INVALID_OPERATION,
        "the call is from OpenCL {version}, and the platform has {own}"
    );
    Ok(())
}

pub(super) fn add_destructor(
    list: &Destructors,
    destructor: Option<DestructorFn>,
    data: UserData,
) -> Status {
    let Some(destructor) = destructor else {
        bail!(CL_INVALID_VALUE, "pfn_notify is null");
    };
    // SAFETY: the application's callback, with the arguments that it was promised.
    list.push(Box::new(move |handle| unsafe {
        destructor(handle, data.get())
    }));
    Ok(())
}

entry_points!(
    fn clCreateContext(
        properties: In<cl_context_properties>,
        count: cl_uint,
        handles: In<Handle>,
        notify: Option<NotifyFn>,
        data: UserData,
    ) -> Created<Context> {
        let options = Options::new(properties, notify, data)?;
        let given = Device::from_handles(&handles.non_empty(count, "devices")?)?;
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
        properties: In<cl_context_properties>,
        device_type: cl_device_type,
        notify: Option<NotifyFn>,
        data: UserData,
    ) -> Created<Context> {
        let options = Options::new(properties, notify, data)?;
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
            CL_CONTEXT_DEVICES => {
                Info::list::<Handle>(&devices.iter().map(Device::handle).collect::<Vec<_>>())
            }
            CL_CONTEXT_PROPERTIES => Info::list::<cl_context_properties>(&context.properties),
            _ => return Err(Info::unknown(name)),
        })
    }

    fn clSetContextDestructorCallback(
        context: Arc<Context>,
        destructor: Option<DestructorFn>,
        data: UserData,
    ) -> Status {
        require_version(&context, Version::V3_0)?;
        add_destructor(&context.destructors, destructor, data)
    }
);
