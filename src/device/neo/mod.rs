//! What NEO 22.43 reports, from the real driver over a simulated kernel interface.

mod configs;
mod lists;

use super::registry::{Chip, Design, FULL_FP_CONFIG, Overrides, common_info};
use super::{Device, Driver, GIB, Info, KIB, MIB, PlatformInfo, QueueFamily, Version};
use opencl_sys::*;

/// Chips of one family with the same number of EUs.
pub(super) struct Config {
    name: &'static str,
    family: &'static Family,
    eus: u32,
    slices: u32,
    /// In each slice.
    subslices: u32,
    cache_kib: u64,
    /// Each name stands between `Intel(R)` and the ID.
    chips: &'static [(u16, &'static str)],
}

struct Family {
    generation: u32,
    revision: u32,
    /// The most that the family has, whatever the chip.
    eus_per_subslice: u32,
    threads_per_eu: u32,
    /// In MHz. A PCI ID does not fix it, so this is one that such parts are known to have.
    clock: u32,
    timer_resolution: usize,
    max_group_size: usize,
    preferred_multiple: usize,
    image3d_size: usize,
    address_bits: u32,
    max_memory: u64,
    max_allocation: u64,
    /// Memory on the card, for a discrete GPU.
    own_memory: Option<u64>,
    /// The optional features that came with OpenCL 2: the generic address space, C11 atomics,
    /// work-group functions and program-scope variables.
    opencl_2: bool,
    pipes: bool,
    /// Sub-groups make independent forward progress, which `cl_khr_subgroups` requires.
    independent_sub_groups: bool,
    fp64: bool,
    motion_estimation: bool,
    local_block_io: bool,
    dp4a: bool,
}

const GEN9_CORE: Family = Family {
    generation: 9,
    revision: 0,
    eus_per_subslice: 8,
    threads_per_eu: 7,
    clock: 1150,
    timer_resolution: 83,
    max_group_size: 256,
    preferred_multiple: 32,
    image3d_size: 16384,
    address_bits: 64,
    max_memory: u64::MAX,
    max_allocation: 4 * GIB - 8 * KIB,
    own_memory: None,
    opencl_2: true,
    pipes: true,
    independent_sub_groups: true,
    fp64: true,
    motion_estimation: true,
    local_block_io: false,
    dp4a: false,
};

const BDW: Family = Family {
    generation: 8,
    clock: 950,
    timer_resolution: 80,
    image3d_size: 2048,
    max_allocation: 2 * GIB - 8 * KIB,
    motion_estimation: false,
    ..GEN9_CORE
};

/// Broxton and Gemini Lake.
const BXT: Family = Family {
    eus_per_subslice: 6,
    threads_per_eu: 6,
    clock: 750,
    timer_resolution: 52,
    address_bits: 32,
    max_memory: 3_435_970_560,
    opencl_2: false,
    pipes: false,
    independent_sub_groups: false,
    ..GEN9_CORE
};

const ICL: Family = Family {
    generation: 11,
    clock: 1100,
    timer_resolution: 52,
    fp64: false,
    local_block_io: true,
    ..GEN9_CORE
};

const TGL: Family = Family {
    generation: 12,
    eus_per_subslice: 16,
    clock: 1300,
    max_group_size: 512,
    preferred_multiple: 64,
    image3d_size: 2048,
    pipes: false,
    independent_sub_groups: false,
    motion_estimation: false,
    dp4a: true,
    ..ICL
};

const DG1: Family = Family {
    revision: 1,
    clock: 1650,
    own_memory: Some(4 * GIB),
    ..TGL
};

const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

const RENDER_ENGINE: QueueFamily = QueueFamily {
    name: "rcs",
    count: 1,
    properties: QUEUE_PROPERTIES,
    capabilities: CL_QUEUE_DEFAULT_CAPABILITIES_INTEL,
};

/// Copies and fills buffers, but runs no kernel.
const COPY_ENGINE: QueueFamily = QueueFamily {
    name: "bcs",
    capabilities: 0x300_270d,
    ..RENDER_ENGINE
};

pub(super) fn chips() -> impl Iterator<Item = Chip> {
    configs::CONFIGS.iter().flat_map(|config| {
        config.chips.iter().map(move |&(pci_id, name)| Chip {
            pci_id,
            driver: Driver::Neo,
            generation: config.family.generation,
            template: config.name,
            name,
            design: Design::Neo(config),
        })
    })
}

pub(super) fn device(chip: &Chip, config: &Config, overrides: Overrides, ram: u64) -> Device {
    let family = config.family;
    let usable = match family.own_memory {
        Some(size) => size * 95 / 100,
        None => (ram * 8 / 10).min(family.max_memory),
    };
    let memory = overrides.memory.unwrap_or(usable) / 4096 * 4096;
    let allocation = (memory / 2).min(family.max_allocation);
    let info = Info {
        name: format!("Intel(R) {} [{:#06x}]", chip.name, chip.pci_id),
        id: chip.pci_id.into(),
        max_compute_units: overrides.eus.unwrap_or(config.eus),
        max_clock_frequency: overrides.clock.unwrap_or(family.clock),
        num_slices: config.slices,
        num_sub_slices_per_slice: config.subslices,
        global_mem_cache_size: config.cache_kib * KIB,
        global_mem_size: memory,
        max_mem_alloc_size: allocation,
        max_constant_buffer_size: allocation,
        global_variable_preferred_total_size: only_if(family.opencl_2, allocation as usize),
        image_max_buffer_size: allocation as usize / 16,
        ..family_info(family)
    };
    let extensions = lists::extensions(family);
    let mut queue_families = vec![RENDER_ENGINE];
    queue_families.extend(family.own_memory.map(|_| COPY_ENGINE));
    Device {
        identity: Default::default(),
        spec: chip.spec(),
        index: 0,
        driver: chip.driver,
        pci_id: chip.pci_id,
        generation: chip.generation,
        template: chip.template,
        version: Version::V3_0,
        platform_info: PlatformInfo {
            name: "Intel(R) OpenCL HD Graphics".into(),
            vendor: info.vendor.clone(),
            version: "OpenCL 3.0 ".into(),
            icd_suffix: "INTEL".into(),
            extensions: extensions.clone(),
        },
        info,
        extensions,
        features: Vec::new(),
        built_in_kernels: Vec::new(),
        image_formats: lists::image_formats(family),
        queue_families,
        scratch_size: 2 * MIB as u32,
        threads_per_subslice: None,
    }
}

fn only_if<T: Default>(condition: bool, value: T) -> T {
    if condition { value } else { T::default() }
}

fn family_info(family: &Family) -> Info {
    let base = driver_info();
    let minimal_atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    let c11_atomics = only_if(
        family.opencl_2,
        CL_DEVICE_ATOMIC_ORDER_ACQ_REL
            | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
            | CL_DEVICE_ATOMIC_SCOPE_DEVICE
            | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
    );
    Info {
        ip_version: family.generation << 16 | family.revision,
        num_eus_per_sub_slice: family.eus_per_subslice,
        num_threads_per_eu: family.threads_per_eu,
        feature_capabilities: only_if(family.dp4a, CL_DEVICE_FEATURE_FLAG_DP4A_INTEL),
        max_work_item_sizes: [family.max_group_size; 3],
        max_work_group_size: family.max_group_size,
        preferred_work_group_size_multiple: family.preferred_multiple,
        max_num_sub_groups: only_if(family.opencl_2, family.max_group_size as u32 / 8),
        sub_group_independent_forward_progress: family.independent_sub_groups,
        work_group_collective_functions_support: family.opencl_2,
        generic_address_space_support: family.opencl_2,
        single_fp_config: FULL_FP_CONFIG
            | only_if(family.fp64, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        double_fp_config: only_if(family.fp64, FULL_FP_CONFIG),
        address_bits: family.address_bits,
        host_unified_memory: family.own_memory.is_none(),
        atomic_memory_capabilities: minimal_atomics | c11_atomics,
        atomic_fence_capabilities: minimal_atomics
            | c11_atomics
            | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
            | only_if(family.opencl_2, CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        max_global_variable_size: only_if(family.opencl_2, base.max_global_variable_size),
        image3d_max_width: family.image3d_size,
        image3d_max_height: family.image3d_size,
        pipe_support: family.pipes,
        max_pipe_args: only_if(family.pipes, base.max_pipe_args),
        pipe_max_active_reservations: only_if(family.pipes, base.pipe_max_active_reservations),
        pipe_max_packet_size: only_if(family.pipes, base.pipe_max_packet_size),
        profiling_timer_resolution: family.timer_resolution,
        ..base
    }
}

/// What NEO reports for every chip. The trailing spaces are its own.
fn driver_info() -> Info {
    let usm = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    Info {
        vendor: "Intel(R) Corporation".into(),
        version: "OpenCL 3.0 NEO ".into(),
        driver_version: "22.43.24595".into(),
        opencl_c_version: "OpenCL C 1.2 ".into(),
        latest_conformance_version_passed: "v2022-04-22-00".into(),
        il_version: "SPIR-V_1.2 ".into(),
        spir_versions: "1.2 ".into(),
        sub_group_sizes: vec![8, 16, 32],
        non_uniform_work_group_support: true,
        preferred_vector_width_long: 1,
        preferred_vector_width_half: 8,
        preferred_vector_width_float: 1,
        preferred_vector_width_double: 1,
        native_vector_width_char: 16,
        native_vector_width_long: 1,
        native_vector_width_float: 1,
        native_vector_width_double: 1,
        half_fp_config: FULL_FP_CONFIG,
        preferred_platform_atomic_alignment: 64,
        preferred_global_atomic_alignment: 64,
        preferred_local_atomic_alignment: 64,
        max_parameter_size: 2048,
        printf_buffer_size: 4 * MIB as usize,
        image_base_address_alignment: 4,
        image_pitch_alignment: 4,
        image2d_max_width: 16384,
        image2d_max_height: 16384,
        max_write_image_args: 128,
        max_read_write_image_args: 128,
        queue_on_host_properties: QUEUE_PROPERTIES,
        execution_capabilities: CL_EXEC_KERNEL,
        host_mem_capabilities: usm,
        device_mem_capabilities: usm,
        single_device_shared_mem_capabilities: usm,
        ..common_info()
    }
}
