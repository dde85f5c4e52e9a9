//! What a release of a driver says about a chip, and the parts of it that all drivers share.

use super::formats::ImageFormat;
use super::generation::Generation;
use super::info::{DeviceInfo, QueueFamily};
use super::simd::SimdFigures;
use super::version::Version;
use opencl_sys::*;

/// A chip as a release's table of templates lists it. A template is a set of chips that a driver
/// treats alike.
#[derive(Clone, Copy, Debug)]
pub struct ChipEntry {
    pub pci_id: u16,
    /// The name in the table, from which the release forms `CL_DEVICE_NAME`.
    pub name: &'static str,
    pub generation: Generation,
    /// The name of the chip's template.
    pub template: &'static str,
    /// The position of that template in the release's table.
    pub template_index: usize,
}

/// The values that a device spec sets. Most are those that a PCI ID does not fix, for which the
/// real drivers ask the operating system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// The number of execution units (EUs), which are the compute units of an Intel GPU.
    pub eus: Option<u32>,
    /// The clock frequency, in MHz.
    pub clock: Option<u32>,
    /// The size of global memory, in bytes. The other sizes follow from it.
    pub memory: Option<u64>,
    /// Whether the device reports its matrix units (XMX). It does so unless this is false.
    pub xmx: Option<bool>,
}

/// The names and extensions of a driver's platform.
#[derive(Clone, Debug, PartialEq)]
pub struct PlatformInfo {
    pub name: String,
    pub vendor: String,
    /// The version string of the real driver, without softgen's mark.
    pub version: String,
    pub icd_suffix: String,
    /// The platform reports those of these extensions that all of its devices have.
    pub extensions: Vec<String>,
}

/// Everything that a real driver reports about a chip. The fields become those of a `Device`.
pub struct Description {
    pub version: Version,
    pub platform_info: PlatformInfo,
    pub info: DeviceInfo,
    pub extensions: Vec<String>,
    pub image_formats: Vec<ImageFormat>,
    pub queue_families: Vec<QueueFamily>,
    pub scratch_size: u32,
    pub simd: Option<&'static SimdFigures>,
    pub threads_per_subslice: Option<u32>,
}

/// The floating-point capabilities that OpenCL requires of `double`.
pub(super) const FULL_FP_CONFIG: cl_device_fp_config = CL_FP_DENORM
    | CL_FP_INF_NAN
    | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO
    | CL_FP_ROUND_TO_INF
    | CL_FP_FMA;

/// Returns the names whose condition holds.
pub(super) fn names_where(names: &[(&str, bool)]) -> Vec<String> {
    let present = names.iter().filter(|(_, condition)| *condition);
    present.map(|&(name, _)| name.to_owned()).collect()
}

/// Returns the values that every driver reports, unless its own tables say otherwise.
pub(super) fn common_info() -> DeviceInfo {
    DeviceInfo {
        device_type: CL_DEVICE_TYPE_GPU,
        vendor_id: 0x8086,
        profile: "FULL_PROFILE".into(),
        preferred_vector_width_char: 16,
        preferred_vector_width_short: 8,
        preferred_vector_width_int: 4,
        native_vector_width_short: 8,
        native_vector_width_int: 4,
        native_vector_width_half: 8,
        host_unified_memory: true,
        svm_capabilities: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        min_data_type_align_size: 128,
        mem_base_addr_align: 1024,
        global_mem_cache_type: CL_READ_WRITE_CACHE,
        global_mem_cacheline_size: 64,
        local_mem_type: CL_LOCAL,
        local_mem_size: 65536,
        max_constant_args: 8,
        max_global_variable_size: 65536,
        image_support: true,
        max_samplers: 16,
        max_read_image_args: 128,
        image_max_array_size: 2048,
        image3d_max_depth: 2048,
        pipe_support: true,
        max_pipe_args: 16,
        pipe_max_active_reservations: 1,
        pipe_max_packet_size: 1024,
        preferred_interop_user_sync: true,
        ..DeviceInfo::default()
    }
}
