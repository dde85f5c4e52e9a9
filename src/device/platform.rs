//! The platforms and devices that this process sees.

use super::info::versioned;
use super::{Device, Driver, Value, Version, beignet, spec, withheld};
use crate::Result;
use crate::error::ensure;
use crate::handle::Identity;
use crate::logging::warn_user;
use opencl_sys::*;
use std::sync::{Arc, OnceLock};

/// How a driver presents itself.
#[derive(Clone, Debug, PartialEq)]
pub struct PlatformInfo {
    pub name: String,
    pub vendor: String,
    /// As the real driver has it, without softgen's mark.
    pub version: String,
    pub icd_suffix: String,
    /// The platform lists those of these that all its devices have.
    pub extensions: Vec<String>,
}

/// The devices of one driver.
#[derive(Debug)]
pub struct Platform {
    pub identity: Identity,
    pub driver: Driver,
    pub info: PlatformInfo,
    pub devices: Vec<Arc<Device>>,
}

impl Platform {
    /// Numbers `devices` and sorts them into one platform for each driver.
    pub fn group(devices: Vec<Device>) -> Vec<Self> {
        let mut platforms: Vec<Self> = Vec::new();
        for (index, mut device) in devices.into_iter().enumerate() {
            device.index = index;
            let info = &device.platform_info;
            let same = |p: &Self| p.info.name == info.name && p.info.version == info.version;
            let position = platforms.iter().position(same).unwrap_or_else(|| {
                platforms.push(Self::empty(device.driver, info.clone()));
                platforms.len() - 1
            });
            let platform = &mut platforms[position];
            platform
                .info
                .extensions
                .retain(|name| device.has_extension(name));
            platform.devices.push(Arc::new(device));
        }
        platforms
    }

    fn empty(driver: Driver, info: PlatformInfo) -> Self {
        Self {
            identity: Identity::default(),
            driver,
            info,
            devices: Vec::new(),
        }
    }

    /// What `clGetDeviceIDs` finds, which is at least one device.
    pub fn devices_of_type(&self, device_type: cl_device_type) -> Result<Vec<Arc<Device>>> {
        const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
        let valid = device_type == CL_DEVICE_TYPE_ALL || (1..=KNOWN).contains(&device_type);
        ensure!(
            valid,
            CL_INVALID_DEVICE_TYPE,
            "{device_type:#x} is no device type"
        );
        let wanted = |(position, device): &(usize, &Arc<Device>)| {
            let default = if *position == 0 {
                CL_DEVICE_TYPE_DEFAULT
            } else {
                0
            };
            (device.info.device_type | default) & device_type != 0
        };
        let found = self.devices.iter().enumerate().filter(wanted);
        let found: Vec<_> = found.map(|(_, device)| device.clone()).collect();
        ensure!(
            !found.is_empty(),
            CL_DEVICE_NOT_FOUND,
            "the platform has no device of type {device_type:#x}"
        );
        Ok(found)
    }

    pub fn version(&self) -> Version {
        Version::find(&self.info.version).unwrap_or(Version::V1_2)
    }

    /// What `clGetPlatformInfo` reports, or nothing if the platform does not know the query.
    pub fn answer(&self, query: cl_platform_info) -> Option<Value> {
        let info = &self.info;
        let since = |version| self.version() >= version;
        Some(match query {
            CL_PLATFORM_PROFILE => Value::Text("FULL_PROFILE".into()),
            CL_PLATFORM_NAME => Value::Text(info.name.clone()),
            CL_PLATFORM_VENDOR => Value::Text(info.vendor.clone()),
            // The one deliberate mark, so that no log passes for one from real hardware.
            CL_PLATFORM_VERSION => Value::Text(format!(
                "{} (softgen {})",
                info.version.trim_end(),
                env!("CARGO_PKG_VERSION")
            )),
            CL_PLATFORM_EXTENSIONS => Value::Text(self.driver.join_extensions(&info.extensions)),
            CL_PLATFORM_ICD_SUFFIX_KHR => Value::Text(info.icd_suffix.clone()),
            CL_PLATFORM_HOST_TIMER_RESOLUTION if since(Version::V2_1) => Value::Ulong(1),
            CL_PLATFORM_NUMERIC_VERSION if since(Version::V3_0) => {
                Value::Uint(self.version().packed())
            }
            CL_PLATFORM_EXTENSIONS_WITH_VERSION if since(Version::V3_0) => {
                versioned(&info.extensions, Version::V1_0)
            }
            _ => return None,
        })
    }
}

impl Device {
    /// For a device of this process's [`platforms`].
    pub fn platform(&self) -> &'static Arc<Platform> {
        let owns =
            |platform: &&Arc<Platform>| platform.devices.iter().any(|d| d.index == self.index);
        platforms().iter().find(owns).unwrap_or(&platforms()[0])
    }
}

/// What `SOFTGEN_DEVICE` selects, read once. There is always a platform: like Beignet on a chip that
/// it does not know, a bad spec gives one without devices.
pub fn platforms() -> &'static [Arc<Platform>] {
    static PLATFORMS: OnceLock<Vec<Arc<Platform>>> = OnceLock::new();
    PLATFORMS.get_or_init(|| match spec::parse(&spec::from_environment()) {
        Ok(devices) => Platform::group(devices).into_iter().map(Arc::new).collect(),
        Err(error) => {
            warn_user(format_args!("{}: {error}", spec::VARIABLE));
            let mut info = beignet::platform(Driver::Beignet13);
            info.extensions.retain(|name| !withheld::contains(name));
            vec![Arc::new(Platform::empty(Driver::Beignet13, info))]
        }
    })
}
