//! Describes chips as the releases of Beignet do.
//!
//! The values come from Beignet's source, and from running Debian's 1.3.2 over a simulated kernel
//! interface.

mod templates;

pub(super) use templates::{TEMPLATES, Template};

use super::description::{
    ChipEntry, Description, Overrides, PlatformInfo, common_info, names_where,
};
use super::driver;
use super::formats::{self, FormatGroup, ImageFormat, PLAIN_TYPES, SRGB};
use super::info::DeviceInfo;
use super::units::{KIB, MIB};
use super::version::Version;
use opencl_sys::*;

/// The values that differ between the releases of Beignet.
pub(super) struct Release {
    /// The release's number, as its version strings show it.
    pub number: &'static str,
    pub templates: &'static [Template],
    /// The extensions that the release lists for every chip, after those that all releases list.
    pub added_extensions: &'static [&'static str],
    /// Whether the release offers AVC motion estimation on the chips that have it.
    pub avc_motion_estimation: bool,
    /// Selects the release's work-group limit from a template.
    pub max_group_size: fn(&Template) -> usize,
}

/// The extensions that every release lists for every chip.
const EXTENSIONS: &[&str] = &[
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_byte_addressable_store",
    "cl_khr_3d_image_writes",
    "cl_khr_image2d_from_buffer",
    "cl_khr_depth_images",
    "cl_khr_spir",
    "cl_khr_icd",
    "cl_intel_accelerator",
    "cl_intel_subgroups",
    "cl_intel_subgroups_short",
];

const FORMATS: FormatGroup = FormatGroup {
    image_types: ImageFormat::ALL_TYPES,
    access: ImageFormat::ANY_ACCESS,
    formats: &[
        (CL_R, PLAIN_TYPES),
        (CL_RG, &[CL_UNORM_INT8, CL_UNORM_INT16]),
        (CL_RG, &[CL_UNSIGNED_INT8, CL_UNSIGNED_INT16]),
        (CL_RGBA, PLAIN_TYPES),
        (CL_BGRA, &[CL_UNORM_INT8]),
    ],
};

impl driver::Release for Release {
    fn chips(&self) -> Vec<ChipEntry> {
        let templates = self.templates.iter().enumerate();
        let chips = templates.flat_map(|(template_index, template)| {
            template.chips.iter().map(move |&(pci_id, name)| ChipEntry {
                pci_id,
                name,
                generation: template.generation,
                template: template.name,
                template_index,
            })
        });
        chips.collect()
    }

    fn describe(&self, chip: &ChipEntry, overrides: Overrides, ram: u64) -> Description {
        let template = &self.templates[chip.template_index];
        let platform_info = self.platform_info();
        let avc = template.avc_motion_estimation && self.avc_motion_estimation;
        let mut extensions = platform_info.extensions.clone();
        extensions.extend(names_where(&[
            ("cl_intel_motion_estimation", template.motion_estimation),
            ("cl_khr_fp16", template.fp16),
            ("cl_intel_device_side_avc_motion_estimation", avc),
        ]));

        let round = |size: u64| size / MIB * MIB;
        let memory = round(overrides.memory.unwrap_or(template.aperture.min(ram / 2)));
        let eus = overrides.eus.unwrap_or(template.eus);
        let version = template.version;
        let is_2_0 = version >= Version::V2_0;
        let info = DeviceInfo {
            name: chip.name.into(),
            id: chip.pci_id.into(),
            version: format!("OpenCL {version} beignet {}", self.number),
            opencl_c_version: format!("OpenCL C {version} beignet {}", self.number),
            driver_version: self.number.into(),
            max_compute_units: eus,
            max_clock_frequency: overrides.clock.unwrap_or(1000),
            max_work_item_sizes: [template.max_item_size; 3],
            max_work_group_size: (self.max_group_size)(template),
            global_mem_size: memory,
            max_mem_alloc_size: round(template.max_allocation.min(memory / 4 * 3)),
            non_uniform_work_group_support: is_2_0,
            work_group_collective_functions_support: is_2_0,
            generic_address_space_support: is_2_0,
            ..family_info()
        };
        Description {
            version,
            platform_info,
            info,
            extensions,
            image_formats: formats::expand([&FORMATS, &SRGB]),
            queue_families: Vec::new(),
            scratch_size: template.scratch_size as u32,
            simd: None,
            threads_per_subslice: Some((eus * template.threads_per_eu / template.subslices).max(1)),
        }
    }
}

impl Release {
    fn platform_info(&self) -> PlatformInfo {
        let extensions = EXTENSIONS.iter().chain(self.added_extensions);
        PlatformInfo {
            name: "Intel Gen OCL Driver".into(),
            vendor: "Intel".into(),
            version: format!("OpenCL 2.0 beignet {}", self.number),
            icd_suffix: "Intel".into(),
            extensions: extensions.map(|&name| name.into()).collect(),
        }
    }
}

/// Returns what Beignet reports for every chip, placeholders and contradictions included.
fn family_info() -> DeviceInfo {
    let fp_config = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    DeviceInfo {
        vendor: "Intel".into(),
        partition_max_sub_devices: 1,
        preferred_work_group_size_multiple: 16,
        sub_group_sizes: vec![8, 16],
        preferred_vector_width_long: 2,
        preferred_vector_width_float: 4,
        native_vector_width_char: 8,
        native_vector_width_long: 2,
        native_vector_width_float: 4,
        native_vector_width_double: 2,
        half_fp_config: fp_config,
        single_fp_config: fp_config,
        address_bits: 32,
        global_variable_preferred_total_size: 65536,
        global_mem_cache_size: 8 * KIB,
        max_constant_buffer_size: 128 * MIB,
        max_parameter_size: 1024,
        printf_buffer_size: MIB as usize,
        image_max_buffer_size: 65536,
        image_base_address_alignment: 4096,
        image_pitch_alignment: 1,
        image2d_max_width: 8192,
        image2d_max_height: 8192,
        planar_yuv_max_width: 8192,
        planar_yuv_max_height: 8192,
        image3d_max_width: 8192,
        image3d_max_height: 8192,
        max_write_image_args: 8,
        max_read_write_image_args: 8,
        queue_on_host_properties: CL_QUEUE_PROFILING_ENABLE,
        queue_on_device_properties: CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            | CL_QUEUE_PROFILING_ENABLE,
        queue_on_device_preferred_size: 16384,
        queue_on_device_max_size: 262144,
        max_on_device_queues: 1,
        max_on_device_events: 1024,
        profiling_timer_resolution: 80,
        execution_capabilities: CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL,
        spir_versions: "1.2".into(),
        ..common_info()
    }
}
