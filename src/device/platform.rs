//! The platforms and devices that this process sees, and the platforms' answers to queries.

use super::description::PlatformInfo;
use super::driver::Driver;
use super::gpu::Device;
use super::info::QueryValue;
use super::spec;
use super::version::Version;
use crate::Result;
use crate::error::ensure;
use crate::handle::Identity;
use crate::logging::warn_user;
use opencl_sys::*;
use softgen_abi::settings;
use std::sync::{Arc, OnceLock};

/// An OpenCL platform, which holds the devices of one driver.
#[derive(Debug)]
pub struct Platform {
    pub identity: Identity,
    pub driver: &'static Driver,
    pub info: PlatformInfo,
    pub devices: Vec<Arc<Device>>,
}

impl Platform {
    /// Numbers `devices` and sorts them into platforms. Devices share a platform if their
    /// platforms have the same name and version.
    pub fn group(devices: Vec<Device>) -> Vec<Self> {
        let mut platforms: Vec<Self> = Vec::new();
        for (index, mut device) in devices.into_iter().enumerate() {
            device.index = index;
            let info = &device.platform_info;
            let same = |p: &Self| p.info.name == info.name && p.info.version == info.version;
            let position = platforms.iter().position(same).unwrap_or_else(|| {
                platforms.push(Self::empty_like(&device));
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

    /// Returns the platform that `device` belongs in, without any device.
    fn empty_like(device: &Device) -> Self {
        Self {
            identity: Identity::default(),
            driver: device.driver,
            info: device.platform_info.clone(),
            devices: Vec::new(),
        }
    }

    /// Returns the devices that `clGetDeviceIDs` lists. Finding none is an error.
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

    /// Returns what `clGetPlatformInfo` reports, or `None` if the platform does not know the query.
    pub fn answer(&self, query: cl_platform_info) -> Option<QueryValue> {
        let info = &self.info;
        let since = |version| self.version() >= version;
        let has = |name| info.extensions.iter().any(|own| own == name);
        Some(match query {
            CL_PLATFORM_PROFILE => QueryValue::Text("FULL_PROFILE".into()),
            CL_PLATFORM_NAME => QueryValue::Text(info.name.clone()),
            CL_PLATFORM_VENDOR => QueryValue::Text(info.vendor.clone()),
            // This mark keeps a log from being mistaken for one from real hardware.
            CL_PLATFORM_VERSION => QueryValue::Text(format!(
                "{} (softgen {})",
                info.version.trim_end(),
                env!("CARGO_PKG_VERSION")
            )),
            CL_PLATFORM_EXTENSIONS => {
                QueryValue::Text(self.driver.extension_string(&info.extensions))
            }
            CL_PLATFORM_ICD_SUFFIX_KHR => QueryValue::Text(info.icd_suffix.clone()),
            CL_PLATFORM_HOST_TIMER_RESOLUTION if since(Version::V2_1) => QueryValue::Ulong(1),
            CL_PLATFORM_NUMERIC_VERSION if since(Version::V3_0) => {
                QueryValue::Uint(self.version().packed())
            }
            CL_PLATFORM_EXTENSIONS_WITH_VERSION if since(Version::V3_0) => {
                self.driver.versioned_extensions(&info.extensions)
            }
            CL_PLATFORM_UNLOADABLE_KHR if has("cl_khr_icd_unloadable") => QueryValue::Bool(true),
            _ => return None,
        })
    }
}

impl Device {
    /// Returns the platform of this device, which must be one of those in [`platforms`].
    pub fn platform(&self) -> &'static Arc<Platform> {
        let owns =
            |platform: &&Arc<Platform>| platform.devices.iter().any(|d| d.index == self.index);
        platforms().iter().find(owns).unwrap_or(&platforms()[0])
    }
}

/// Returns the platforms that `SOFTGEN_DEVICE` selects. There is always at least one: a bad spec
/// gives a platform without devices, as Beignet does on a chip that it does not know.
pub fn platforms() -> &'static [Arc<Platform>] {
    static PLATFORMS: OnceLock<Vec<Arc<Platform>>> = OnceLock::new();
    PLATFORMS.get_or_init(|| match spec::parse(settings::DEVICE.get()) {
        Ok(devices) => Platform::group(devices).into_iter().map(Arc::new).collect(),
        Err(error) => {
            warn_user(format_args!("{}: {error}", settings::DEVICE.name()));
            let default = spec::parse(&settings::DEVICE.default_value());
            let default = default.expect("the default spec is valid");
            vec![Arc::new(Platform::empty_like(&default[0]))]
        }
    })
}
