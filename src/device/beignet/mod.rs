//! What Beignet reports, from its source and from Debian's 1.3.2 over a simulated kernel interface.

mod templates;

use super::formats::{self, FormatGroup, PLAIN_TYPES, SRGB};
use super::registry::{Chip, Design, Overrides, common_info};
use super::{
    Device, Driver, GIB, ImageFormat, Info, KIB, MIB, PlatformInfo, Version, owned, present,
};
use opencl_sys::*;

/// Chips that Beignet treats alike.
pub(super) struct Template {
    name: &'static str,
    chips: &'static [(u16, &'static str)],
    generation: u32,
    version: Version,
    eus: u32,
    threads_per_eu: u32,
    subslices: u32,
    max_item_size: usize,
    max_group_size: usize,
    max_group_size_1_3: usize,
    /// The address space that the kernel gives the GPU.
    aperture: u64,
    max_allocation: u64,
    scratch_size: u64,
    fp16: bool,
    motion_estimation: bool,
    avc_motion_estimation: bool,
}

const GEN7: Template = Template {
    name: "",
    chips: &[],
    generation: 7,
    version: Version::V1_2,
    eus: 0,
    threads_per_eu: 8,
    subslices: 0,
    max_item_size: 512,
    max_group_size: 512,
    max_group_size_1_3: 512,
    aperture: 2 * GIB,
    max_allocation: 2 * GIB,
    scratch_size: 12 * KIB,
    fp16: false,
    motion_estimation: true,
    avc_motion_estimation: false,
};

const GEN75: Template = Template {
    generation: 75,
    threads_per_eu: 7,
    scratch_size: 2 * MIB,
    motion_estimation: false,
    ..GEN7
};

const GEN8: Template = Template {
    generation: 8,
    aperture: 4 * GIB,
    fp16: true,
    ..GEN75
};

/// A Gen8 part with the memory of Gen7.5.
const CHERRYVIEW: Template = Template {
    aperture: GEN75.aperture,
    ..GEN8
};

/// As the low-power parts have it.
const GEN9: Template = Template {
    generation: 9,
    version: Version::V2_0,
    threads_per_eu: 6,
    max_allocation: 4 * GIB,
    ..GEN8
};

const GEN9_CORE: Template = Template {
    threads_per_eu: 7,
    max_group_size: 256,
    ..GEN9
};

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

const EXTENSIONS_SINCE_1_4: &[&str] = &[
    "cl_intel_required_subgroup_size",
    "cl_intel_media_block_io",
    "cl_intel_planar_yuv",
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

pub(super) fn chips(driver: Driver) -> impl Iterator<Item = Chip> {
    templates::TEMPLATES.iter().flat_map(move |template| {
        template.chips.iter().map(move |&(pci_id, name)| Chip {
            pci_id,
            driver,
            generation: template.generation,
            template: template.name,
            name,
            design: Design::Beignet(template),
        })
    })
}

fn release(driver: Driver) -> &'static str {
    if driver == Driver::Beignet14 {
        "1.4"
    } else {
        "1.3"
    }
}

pub(super) fn platform(driver: Driver) -> PlatformInfo {
    let mut extensions = owned(EXTENSIONS);
    if driver == Driver::Beignet14 {
        extensions.extend(owned(EXTENSIONS_SINCE_1_4));
    }
    PlatformInfo {
        name: "Intel Gen OCL Driver".into(),
        vendor: "Intel".into(),
        version: format!("OpenCL 2.0 beignet {}", release(driver)),
        icd_suffix: "Intel".into(),
        extensions,
    }
}

pub(super) fn device(chip: &Chip, template: &Template, overrides: Overrides, ram: u64) -> Device {
    let is_final = chip.driver == Driver::Beignet14;
    let platform = platform(chip.driver);
    let avc = template.avc_motion_estimation && is_final;
    let optional = [
        ("cl_intel_motion_estimation", template.motion_estimation),
        ("cl_khr_fp16", template.fp16),
        ("cl_intel_device_side_avc_motion_estimation", avc),
    ];
    let mut extensions = platform.extensions.clone();
    extensions.extend(present(&optional));

    let round = |size: u64| size / MIB * MIB;
    let memory = round(overrides.memory.unwrap_or(template.aperture.min(ram / 2)));
    let eus = overrides.eus.unwrap_or(template.eus);
    let (version, release) = (template.version, release(chip.driver));
    let is_2_0 = version >= Version::V2_0;
    let info = Info {
        name: chip.name.into(),
        id: chip.pci_id.into(),
        version: format!("OpenCL {version} beignet {release}"),
        opencl_c_version: format!("OpenCL C {version} beignet {release}"),
        driver_version: release.into(),
        max_compute_units: eus,
        max_clock_frequency: overrides.clock.unwrap_or(1000),
        max_work_item_sizes: [template.max_item_size; 3],
        max_work_group_size: match is_final {
            true => template.max_group_size,
            false => template.max_group_size_1_3,
        },
        global_mem_size: memory,
        max_mem_alloc_size: round(template.max_allocation.min(memory / 4 * 3)),
        non_uniform_work_group_support: is_2_0,
        work_group_collective_functions_support: is_2_0,
        generic_address_space_support: is_2_0,
        ..driver_info()
    };
    Device {
        identity: Default::default(),
        spec: chip.spec(),
        index: 0,
        driver: chip.driver,
        pci_id: chip.pci_id,
        generation: chip.generation,
        template: chip.template,
        version,
        platform_info: platform,
        info,
        extensions,
        features: Vec::new(),
        built_in_kernels: Vec::new(),
        image_formats: formats::expand([&FORMATS, &SRGB]),
        queue_families: Vec::new(),
        scratch_size: template.scratch_size as u32,
        threads_per_subslice: Some((eus * template.threads_per_eu / template.subslices).max(1)),
    }
}

/// What Beignet reports for every chip, placeholders and contradictions included.
fn driver_info() -> Info {
    let fp_config = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    Info {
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
