//! The versions of OpenCL C that a device accepts, and the macros that it predefines.

pub mod rules;

use super::gpu::Device;
use super::version::Version;
use opencl_sys::CL_FP_FMA;
use softgen_abi::wire::ExtraBuiltins;

/// One version of OpenCL C on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Language {
    pub version: Version,
    /// The width of pointers and `size_t`, which is 32 or 64 bits.
    pub pointer_bits: u32,
    /// The extensions and, in OpenCL C 3.0, the features to enable. Each is a macro with the value
    /// 1.
    pub extensions: Vec<String>,
    /// The other macros that depend on the device, as names and values.
    pub macros: Vec<(&'static str, u32)>,
    pub extra_builtins: Vec<ExtraBuiltins>,
}

impl Device {
    /// Returns the language of a program that is built with `-cl-std=CL<requested>`, or without
    /// that option. The error is a line for the build log.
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
        let defined = flags.into_iter().filter(|&(_, is_defined)| is_defined);
        macros.extend(defined.map(|(name, _)| (name, 1)));
        if version >= Version::V2_0 {
            let size = u32::try_from(self.info.max_global_variable_size).unwrap_or(u32::MAX);
            macros.push(("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", size));
        }
        let mut extra_builtins = self.driver.rules.extra_builtins.to_vec();
        if version >= Version::V2_0 {
            use ExtraBuiltins::{EarlyCtz, EarlyGroupFunctions};
            extra_builtins.retain(|extra| !matches!(extra, EarlyCtz | EarlyGroupFunctions));
        }
        Ok(Language {
            version,
            pointer_bits: self.pointer_bits(version),
            extensions,
            macros,
            extra_builtins,
        })
    }

    /// Returns the highest value of `-cl-std`. Every lower one is accepted too, because NEO builds
    /// OpenCL C 2.0 although it does not list it.
    pub fn newest_language(&self) -> Version {
        if self.version >= Version::V3_0 {
            return Version::V3_0;
        }
        Version::find(&self.info.opencl_c_version).unwrap_or(Version::V1_2)
    }

    /// Returns the width of pointers in a program that is written in `language`.
    pub fn pointer_bits(&self, language: Version) -> u32 {
        if self.driver.rules.opencl_c_2_has_64_bit_pointers && language >= Version::V2_0 {
            64
        } else {
            self.info.address_bits
        }
    }

    /// Returns whether every kernel has 32-bit pointers, in which case SVM must lie below 4 GiB.
    pub fn always_32_bit(&self) -> bool {
        self.pointer_bits(self.newest_language()) == 32
    }
}
