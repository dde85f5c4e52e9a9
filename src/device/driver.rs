//! What a driver consists of: a family, a release and its rules. `drivers.rs` lists the drivers.

use super::description::{ChipEntry, Description, Overrides};
use super::info::QueryValue;
use super::language::rules::LanguageRules;
use super::leniency::Leniency;
use super::version::Version;
use opencl_sys::cl_device_info;
use softgen_abi::wire::ExtraBuiltins;
use std::fmt;

/// A family of drivers: the releases that grew from one code base.
///
/// A family only identifies a driver. Code that must behave as a driver does reads its [`Rules`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Intel's first open-source OpenCL driver.
    Beignet,
    /// Intel's compute runtime, which replaced Beignet.
    Neo,
}

impl Family {
    /// Returns the family that best imitates a device with this `CL_DEVICE_VERSION`. Beignet's
    /// rules, such as 64-bit pointers only in OpenCL C 2.0, fit no other vendor's driver.
    pub fn nearest_to(device_version: &str) -> Self {
        if device_version.contains("beignet") {
            Self::Beignet
        } else {
            Self::Neo
        }
    }
}

/// The ways in which drivers behave differently, apart from the values that they report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// The SIMD width that the driver's compiler chooses for a small kernel.
    pub default_simd_width: u32,
    /// Kernels in OpenCL C 2.0 or later have 64-bit pointers, whatever `CL_DEVICE_ADDRESS_BITS`
    /// says.
    pub opencl_c_2_has_64_bit_pointers: bool,
    /// A program whose functions call themselves builds, although OpenCL C forbids that.
    pub allows_recursion: bool,
    /// The built-ins that the driver's header declares beyond the specifications.
    pub extra_builtins: &'static [ExtraBuiltins],
    /// What else the driver's compiler builds and refuses.
    pub language: &'static LanguageRules,
    /// The calls that the driver accepts against the specification.
    pub leniencies: &'static [Leniency],
    /// `enqueue_kernel` fails unless the host has created the queue that it is given.
    pub needs_device_queue: bool,
    /// The most work-items in a work-group whose size the driver chooses, if it has a limit of its
    /// own below the kernel's.
    pub max_chosen_group_size: Option<usize>,
    /// The same limit for each dimension of such a work-group.
    pub max_chosen_group_extent: Option<usize>,
    /// `CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE` and `get_max_sub_group_size` are at most the size
    /// of the work-group.
    pub group_size_caps_sub_group_size: bool,
    /// `CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL` gives the size that the compiler chose, instead of
    /// 0, for a kernel that requires none.
    pub reports_chosen_sub_group_size: bool,
    /// `CL_DEVICE_HALF_FP_CONFIG` is set even on a device without `cl_khr_fp16`.
    pub reports_half_config_without_fp16: bool,
    /// The platform's extensions are those of its device, instead of a fixed list.
    pub platform_has_device_extensions: bool,
    /// The text that follows the last name in a string of extensions.
    pub extension_string_suffix: &'static str,
    /// The number of zeros in `CL_DEVICE_PARTITION_PROPERTIES` and `CL_DEVICE_PARTITION_TYPE`.
    pub partition_list_length: usize,
    /// The version of `cl_intel_unified_shared_memory`.
    pub usm_version: Version,
    /// `CL_DEVICE_UUID_KHR` ends in the device's PCI address, instead of its position.
    pub uuid_has_pci_address: bool,
}

/// One release of a driver: the chips that it accepts, and what it reports about each.
///
/// Each family implements this once, for a struct of the values that differ between its releases.
pub trait Release: Sync {
    fn chips(&self) -> Vec<ChipEntry>;

    /// Describes one of [`Self::chips`] in a computer that has `ram` bytes of memory.
    fn describe(&self, chip: &ChipEntry, overrides: Overrides, ram: u64) -> Description;

    /// Returns the queries whose values in that description were chosen for want of evidence.
    fn assumed_queries(&self, _: &ChipEntry, _: Overrides) -> Vec<cl_device_info> {
        Vec::new()
    }
}

/// A real driver that softgen imitates.
///
/// The constants in `drivers.rs` name their family's type as `R`, so that one release can be
/// written as its differences from another. All other code holds a plain `&Driver`.
pub struct Driver<R: ?Sized = dyn Release> {
    /// The name that follows the `@` in a device's spec. No two drivers have the same.
    pub name: &'static str,
    /// The other names that a spec may use. Several drivers may share one, which then selects the
    /// first of them that accepts the chip.
    pub aliases: &'static [&'static str],
    pub family: Family,
    pub rules: Rules,
    pub(super) release: R,
}

impl Driver {
    /// Returns whether `name` is the driver's name or one of its aliases.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }

    /// Returns the version with which the driver reports an extension.
    pub fn extension_version(&self, name: &str) -> Version {
        match name {
            "cl_khr_integer_dot_product" => Version::V2_0,
            "cl_intel_unified_shared_memory" => self.rules.usm_version,
            _ => Version::V1_0,
        }
    }

    /// Returns the list in which the driver reports `extensions` with their versions.
    pub(super) fn versioned_extensions(&self, extensions: &[String]) -> QueryValue {
        let entry = |name: &String| (name.clone(), self.extension_version(name).packed());
        QueryValue::Versioned(extensions.iter().map(entry).collect())
    }

    /// Returns the string in which the driver reports `extensions`.
    pub(super) fn extension_string(&self, extensions: &[String]) -> String {
        extensions.join(" ") + self.rules.extension_string_suffix
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
