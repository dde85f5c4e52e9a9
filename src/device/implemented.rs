//! The list of what softgen implements.
//!
//! The drivers' tables and users' profiles say what a real device reports. [`restrict`] removes
//! whatever is not listed here, so that a device never reports something that does not work. Adding
//! an entry makes it appear on exactly the devices that really have it.

use super::formats::{
    CL_DEPTH_STENCIL, CL_UNORM_INT24, FormatGroup, ImageFormat, PLAIN_TYPES, SNORM_TYPES,
    UNORM_AND_FLOAT_TYPES,
};
use super::gpu::Device;
use super::query::Query;
use super::units::MIB;
use opencl_sys::*;

pub(super) const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_create_command_queue",
    "cl_khr_depth_images",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_icd",
    "cl_khr_icd_unloadable",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_mipmap_image",
    "cl_khr_mipmap_image_writes",
    "cl_khr_pci_bus_info",
    "cl_khr_priority_hints",
    "cl_khr_spir",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_named_barrier",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroups",
    "cl_khr_suggested_local_work_size",
    "cl_khr_throttle_hints",
    "cl_ext_float_atomics",
    "cl_intel_accelerator",
    "cl_intel_bfloat16_conversions",
    "cl_intel_command_queue_families",
    "cl_intel_create_buffer_with_properties",
    "cl_intel_device_attribute_query",
    "cl_intel_driver_diagnostics",
    "cl_intel_kernel_allocations_info",
    "cl_intel_media_block_io",
    "cl_intel_mem_force_host_memory",
    "cl_intel_motion_estimation",
    "cl_intel_packed_yuv",
    "cl_intel_planar_yuv",
    "cl_intel_required_subgroup_size",
    "cl_intel_spirv_media_block_io",
    "cl_intel_spirv_subgroups",
    "cl_intel_split_work_group_barrier",
    "cl_intel_subgroup_2d_block_io",
    "cl_intel_subgroup_buffer_prefetch",
    "cl_intel_subgroup_local_block_io",
    "cl_intel_subgroup_matrix_multiply_accumulate",
    "cl_intel_subgroup_matrix_multiply_accumulate_tf32",
    "cl_intel_subgroup_split_matrix_multiply_accumulate",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
    "cl_intel_unified_shared_memory",
];

/// The optional features of OpenCL C 3.0.
pub(super) const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

pub(super) const BUILT_IN_KERNELS: &[&str] = &["block_motion_estimate_intel"];

/// The intermediate languages that `clCreateProgramWithIL` takes, as `CL_DEVICE_IL_VERSION` names
/// them.
const INTERMEDIATE_LANGUAGES: &[&str] = &[
    "SPIR-V_1.0",
    "SPIR-V_1.1",
    "SPIR-V_1.2",
    "SPIR-V_1.3",
    "SPIR-V_1.4",
    "SPIR-V_1.5",
];

const SUB_GROUP_SIZES: &[usize] = &[8, 16, 32];

const IMAGE_FORMATS: &[FormatGroup] = &[
    FormatGroup {
        image_types: ImageFormat::ALL_TYPES,
        access: ImageFormat::ANY_ACCESS,
        formats: &[
            (CL_R, PLAIN_TYPES),
            (CL_R, SNORM_TYPES),
            (CL_RG, PLAIN_TYPES),
            (CL_RG, SNORM_TYPES),
            (CL_RGBA, PLAIN_TYPES),
            (CL_RGBA, SNORM_TYPES),
            (CL_BGRA, &[CL_UNORM_INT8]),
            (CL_A, &[CL_UNORM_INT8]),
        ],
    },
    FormatGroup {
        image_types: ImageFormat::ALL_TYPES,
        access: CL_MEM_READ_ONLY,
        formats: &[
            (CL_A, UNORM_AND_FLOAT_TYPES),
            (CL_INTENSITY, UNORM_AND_FLOAT_TYPES),
            (CL_LUMINANCE, UNORM_AND_FLOAT_TYPES),
            (CL_sRGBA, &[CL_UNORM_INT8]),
            (CL_sBGRA, &[CL_UNORM_INT8]),
        ],
    },
    FormatGroup {
        image_types: &[CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY],
        access: ImageFormat::ANY_ACCESS,
        formats: &[(CL_DEPTH, &[CL_FLOAT, CL_UNORM_INT16])],
    },
    FormatGroup {
        image_types: &[CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY],
        access: CL_MEM_READ_ONLY,
        formats: &[(CL_DEPTH_STENCIL, &[CL_UNORM_INT24, CL_FLOAT])],
    },
    FormatGroup {
        image_types: &[CL_MEM_OBJECT_IMAGE2D],
        access: CL_MEM_READ_ONLY,
        formats: &[
            (CL_NV12_INTEL, &[CL_UNORM_INT8]),
            (CL_YUYV_INTEL, &[CL_UNORM_INT8]),
            (CL_UYVY_INTEL, &[CL_UNORM_INT8]),
            (CL_YVYU_INTEL, &[CL_UNORM_INT8]),
            (CL_VYUY_INTEL, &[CL_UNORM_INT8]),
        ],
    },
];

const USM_ACCESS: u64 =
    CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;

/// The bits that softgen implements in each of these bit fields.
#[rustfmt::skip]
const CAPABILITIES: &[(cl_device_info, u64)] = &[
    (CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
    (CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
    (CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    // Device-side enqueue is offered only on OpenCL 2 devices, which do not have this query.
    (CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 0),
    (CL_DEVICE_FEATURE_CAPABILITIES_INTEL, CL_DEVICE_FEATURE_FLAG_DP4A_INTEL | CL_DEVICE_FEATURE_FLAG_DPAS_INTEL),
    (CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, USM_ACCESS),
    (CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, USM_ACCESS),
    (CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, USM_ACCESS),
    (CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, USM_ACCESS),
    (CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, 0),
];

const MAX_GROUP_SIZE: u64 = 8192;
const MAX_IMAGE_EXTENT: u64 = 1 << 20;

/// The greatest value that softgen supports for each of these limits.
const CEILINGS: &[(cl_device_info, u64)] = &[
    (CL_DEVICE_MAX_WORK_GROUP_SIZE, MAX_GROUP_SIZE),
    (CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, MAX_GROUP_SIZE),
    // The compiler does not lay out larger variables.
    (CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 256 * MIB),
    // With 32-bit pointers, local memory has 15 MiB of addresses.
    (CL_DEVICE_LOCAL_MEM_SIZE, 8 * MIB),
    (CL_DEVICE_PRINTF_BUFFER_SIZE, 64 * MIB),
    (CL_DEVICE_MAX_PARAMETER_SIZE, MIB),
    (CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, i32::MAX as u64),
    (CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE2D_MAX_WIDTH, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE2D_MAX_HEIGHT, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE3D_MAX_WIDTH, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE3D_MAX_HEIGHT, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE3D_MAX_DEPTH, MAX_IMAGE_EXTENT),
];

/// What [`restrict`] took away from a device.
pub(super) struct Removals {
    pub numbers: Vec<LoweredNumber>,
    pub sub_group_sizes: Vec<usize>,
    pub extensions: Vec<String>,
    /// The formats that lost some or all of their access flags.
    pub image_formats: Vec<ImageFormat>,
}

/// A limit that was lowered, or a bit field that lost bits.
pub(super) struct LoweredNumber {
    pub query: Query,
    pub claimed: u64,
    pub offered: u64,
}

/// Removes from `device` everything that softgen does not implement.
pub(super) fn restrict(device: &mut Device) -> Removals {
    let lacks_extension = |name: &mut String| !EXTENSIONS.contains(&name.as_str());
    let lacks_size = |size: &mut usize| !SUB_GROUP_SIZES.contains(size);
    let removals = Removals {
        numbers: restrict_numbers(device),
        sub_group_sizes: device
            .info
            .sub_group_sizes
            .extract_if(.., lacks_size)
            .collect(),
        extensions: device.extensions.extract_if(.., lacks_extension).collect(),
        image_formats: restrict_formats(&mut device.image_formats),
    };
    keep_listed(&mut device.platform_info.extensions, EXTENSIONS);
    let languages = device.info.il_version.split_inclusive(' ');
    let implemented = languages.filter(|name| INTERMEDIATE_LANGUAGES.contains(&name.trim_end()));
    device.info.il_version = implemented.collect();
    update_derived_lists(device);
    removals
}

/// Derives the features and built-in kernels from the device's present values, and keeps those that
/// softgen implements.
pub(super) fn update_derived_lists(device: &mut Device) {
    device.derive_lists();
    keep_listed(&mut device.features, FEATURES);
    keep_listed(&mut device.built_in_kernels, BUILT_IN_KERNELS);
}

fn keep_listed(names: &mut Vec<String>, list: &[&str]) {
    names.retain(|name| list.contains(&name.as_str()));
}

fn restrict_numbers(device: &mut Device) -> Vec<LoweredNumber> {
    let mut lowered = Vec::new();
    let mut lower = |id, offer: &dyn Fn(u64) -> u64| {
        let query = Query::by_id(id).expect("the tables above name known queries");
        let value = query.get(device);
        let claimed = value.number().expect("the tables above name integers");
        let offered = offer(claimed);
        if offered != claimed {
            query.set(&mut device.info, value.with_number(offered));
            lowered.push(LoweredNumber {
                query,
                claimed,
                offered,
            });
        }
    };
    for &(id, ceiling) in CEILINGS {
        lower(id, &|claimed| claimed.min(ceiling));
    }
    for &(id, bits) in CAPABILITIES {
        lower(id, &|claimed| claimed & bits);
    }
    lowered
}

fn restrict_formats(formats: &mut Vec<ImageFormat>) -> Vec<ImageFormat> {
    let mut reduced = Vec::new();
    formats.retain_mut(|format| {
        let groups = IMAGE_FORMATS.iter().filter(|group| group.contains(format));
        let offered = groups.fold(0, |access, group| access | group.access);
        if format.access & !offered != 0 {
            reduced.push(*format);
        }
        format.access &= offered;
        format.access != 0
    });
    reduced
}
