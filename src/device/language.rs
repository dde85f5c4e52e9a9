//! What a device's compiler accepts and predefines.

use super::{Device, Driver};
use opencl_sys::CL_FP_FMA;
use std::fmt;

/// A version of OpenCL or of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const V1_0: Self = Self::new(1, 0);
    pub const V1_1: Self = Self::new(1, 1);
    pub const V1_2: Self = Self::new(1, 2);
    pub const V2_0: Self = Self::new(2, 0);
    pub const V2_1: Self = Self::new(2, 1);
    pub const V3_0: Self = Self::new(3, 0);

    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// Reads `1.2`.
    pub fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.split_once('.')?;
        Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
    }

    /// The first version in a string such as `OpenCL C 1.2 beignet 1.3`.
    pub fn find(text: &str) -> Option<Self> {
        text.split_whitespace().find_map(Self::parse)
    }

    /// As a `cl_version`.
    pub fn packed(self) -> u32 {
        u32::from(self.major) << 22 | u32::from(self.minor) << 12
    }

    /// As `__OPENCL_VERSION__` has it: 120.
    pub fn number(self) -> u32 {
        u32::from(self.major) * 100 + u32::from(self.minor) * 10
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// One version of OpenCL C on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Language {
    pub version: Version,
    /// Width of pointers and `size_t`: 32 or 64.
    pub pointer_bits: u32,
    /// The extensions and, in OpenCL C 3.0, the features to enable. Each is a macro with the value 1.
    pub extensions: Vec<String>,
    /// The other macros that depend on the device, as names and values.
    pub macros: Vec<(&'static str, u32)>,
}

impl Device {
    /// The language of a program built with `-cl-std=CL<requested>` or without the option. The
    /// error is a line for the build log.
    pub fn language(&self, requested: Option<Version>) -> Result<Language, String> {
        let newest = self.newest_language();
        let version = requested.unwrap_or(newest.min(Version::V1_2));
        if version > newest {
            return Err(format!(
                "-cl-std=CL{version} is newer than this device's OpenCL C {newest}"
            ));
        }
        let mut extensions = self.extensions.clone();
        if version >= Version::V3_0 {
            extensions.extend(self.features.iter().cloned());
        }
        let fma = |config| config & CL_FP_FMA != 0;
        let has_half = self.has_extension("cl_khr_fp16");
        let flags = [
            ("__ENDIAN_LITTLE__", true),
            ("__IMAGE_SUPPORT__", self.info.image_support),
            ("FP_FAST_FMAF", fma(self.info.single_fp_config)),
            ("FP_FAST_FMA", fma(self.info.double_fp_config)),
            (
                "FP_FAST_FMA_HALF",
                has_half && fma(self.info.half_fp_config),
            ),
        ];
        let mut macros = vec![("__OPENCL_VERSION__", self.version.number())];
        macros.extend(flags.iter().filter(|flag| flag.1).map(|flag| (flag.0, 1)));
        if version >= Version::V2_0 {
            let size = u32::try_from(self.info.max_global_variable_size).unwrap_or(u32::MAX);
            macros.push(("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", size));
        }
        Ok(Language {
            version,
            pointer_bits: self.pointer_bits(version),
            extensions,
            macros,
        })
    }

    /// The highest `-cl-std`. All below it are accepted: NEO builds 2.0 although it does not list it.
    pub fn newest_language(&self) -> Version {
        if self.version >= Version::V3_0 {
            return Version::V3_0;
        }
        Version::find(&self.info.opencl_c_version).unwrap_or(Version::V1_2)
    }

    /// Beignet reports 32 address bits, yet compiles OpenCL C 2.0 for 64.
    pub fn pointer_bits(&self, language: Version) -> u32 {
        if self.driver != Driver::Neo && language >= Version::V2_0 {
            64
        } else {
            self.info.address_bits
        }
    }
}
