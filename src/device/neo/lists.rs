//! NEO's extensions and image formats, in the order in which it reports them.

use super::architectures::Architecture;
use crate::device::description::names_where;
use crate::device::formats::{
    self, CL_DEPTH_STENCIL, CL_UNORM_INT24, FormatGroup, ImageFormat, PLAIN_TYPES, SNORM_TYPES,
    SRGB, UNORM_AND_FLOAT_TYPES,
};
use opencl_sys::*;

/// Returns the extensions that NEO 22.43 lists.
#[rustfmt::skip]
pub fn extensions_22_43(architecture: &Architecture) -> Vec<String> {
    names_where(&[
        ("cl_khr_byte_addressable_store", true),
        ("cl_khr_device_uuid", true),
        ("cl_khr_fp16", true),
        ("cl_khr_global_int32_base_atomics", true),
        ("cl_khr_global_int32_extended_atomics", true),
        ("cl_khr_icd", true),
        ("cl_khr_local_int32_base_atomics", true),
        ("cl_khr_local_int32_extended_atomics", true),
        ("cl_intel_command_queue_families", true),
        ("cl_intel_subgroups", true),
        ("cl_intel_required_subgroup_size", true),
        ("cl_intel_subgroups_short", true),
        ("cl_khr_spir", true),
        ("cl_intel_accelerator", true),
        ("cl_intel_driver_diagnostics", true),
        ("cl_khr_priority_hints", true),
        ("cl_khr_throttle_hints", true),
        ("cl_khr_create_command_queue", true),
        ("cl_intel_subgroups_char", true),
        ("cl_intel_subgroups_long", true),
        ("cl_khr_il_program", true),
        ("cl_intel_mem_force_host_memory", true),
        ("cl_khr_subgroup_extended_types", true),
        ("cl_khr_subgroup_non_uniform_vote", true),
        ("cl_khr_subgroup_ballot", true),
        ("cl_khr_subgroup_non_uniform_arithmetic", true),
        ("cl_khr_subgroup_shuffle", true),
        ("cl_khr_subgroup_shuffle_relative", true),
        ("cl_khr_subgroup_clustered_reduce", true),
        ("cl_intel_device_attribute_query", true),
        ("cl_khr_suggested_local_work_size", true),
        ("cl_intel_split_work_group_barrier", true),
        ("cl_khr_fp64", architecture.fp64),
        ("cl_khr_subgroups", architecture.independent_sub_groups),
        ("cl_intel_spirv_device_side_avc_motion_estimation", architecture.opencl_2 && architecture.motion_estimation),
        ("cl_intel_spirv_media_block_io", architecture.opencl_2),
        ("cl_intel_spirv_subgroups", architecture.opencl_2),
        ("cl_khr_spirv_no_integer_wrap_decoration", architecture.opencl_2),
        ("cl_intel_unified_shared_memory", architecture.opencl_2),
        ("cl_khr_mipmap_image", architecture.opencl_2),
        ("cl_khr_mipmap_image_writes", architecture.opencl_2),
        ("cl_intel_planar_yuv", true),
        ("cl_intel_packed_yuv", true),
        ("cl_intel_motion_estimation", architecture.motion_estimation),
        ("cl_intel_device_side_avc_motion_estimation", architecture.motion_estimation),
        ("cl_intel_advanced_motion_estimation", architecture.motion_estimation),
        ("cl_khr_int64_base_atomics", architecture.opencl_2),
        ("cl_khr_int64_extended_atomics", architecture.opencl_2),
        ("cl_khr_image2d_from_buffer", true),
        ("cl_khr_depth_images", true),
        ("cl_khr_3d_image_writes", true),
        ("cl_intel_media_block_io", true),
        ("cl_intel_va_api_media_sharing", true),
        ("cl_intel_sharing_format_query", true),
        ("cl_khr_pci_bus_info", true),
        ("cl_intel_subgroup_local_block_io", architecture.local_block_io),
    ])
}

pub(super) fn image_formats(architecture: &Architecture) -> Vec<ImageFormat> {
    let srgb = architecture.opencl_2.then_some(&SRGB);
    let rest = [&PLANAR_YUV, &DEPTH, &DEPTH_STENCIL, &PACKED_YUV];
    formats::expand([&WRITABLE, &READ_ONLY].into_iter().chain(srgb).chain(rest))
}

const ALL_BUT_FLOAT: &[cl_channel_type] = PLAIN_TYPES.split_at(PLAIN_TYPES.len() - 1).0;

const WRITABLE: FormatGroup = FormatGroup {
    image_types: ImageFormat::ALL_TYPES,
    access: ImageFormat::ANY_ACCESS,
    formats: &[
        (CL_RGBA, PLAIN_TYPES),
        (CL_BGRA, &[CL_UNORM_INT8]),
        (CL_R, &[CL_FLOAT]),
        (CL_R, ALL_BUT_FLOAT),
        (CL_A, &[CL_UNORM_INT8]),
        (CL_RG, PLAIN_TYPES),
        (CL_R, SNORM_TYPES),
        (CL_RG, SNORM_TYPES),
        (CL_RGBA, SNORM_TYPES),
    ],
};

const READ_ONLY: FormatGroup = FormatGroup {
    image_types: ImageFormat::ALL_TYPES,
    access: CL_MEM_READ_ONLY,
    formats: &[
        (CL_INTENSITY, UNORM_AND_FLOAT_TYPES),
        (CL_LUMINANCE, UNORM_AND_FLOAT_TYPES),
        (CL_A, &[CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT]),
    ],
};

const DEPTH: FormatGroup = FormatGroup {
    image_types: &[CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY],
    access: ImageFormat::ANY_ACCESS,
    formats: &[(CL_DEPTH, &[CL_FLOAT, CL_UNORM_INT16])],
};

const DEPTH_STENCIL: FormatGroup = FormatGroup {
    access: CL_MEM_READ_ONLY,
    formats: &[(CL_DEPTH_STENCIL, &[CL_UNORM_INT24, CL_FLOAT])],
    ..DEPTH
};

const PLANAR_YUV: FormatGroup = FormatGroup {
    image_types: &[CL_MEM_OBJECT_IMAGE2D],
    access: CL_MEM_READ_ONLY,
    formats: &[(CL_NV12_INTEL, &[CL_UNORM_INT8])],
};

const PACKED_YUV: FormatGroup = FormatGroup {
    formats: &[
        (CL_YUYV_INTEL, &[CL_UNORM_INT8]),
        (CL_UYVY_INTEL, &[CL_UNORM_INT8]),
        (CL_YVYU_INTEL, &[CL_UNORM_INT8]),
        (CL_VYUY_INTEL, &[CL_UNORM_INT8]),
    ],
    ..PLANAR_YUV
};
