//! NEO's extensions and image formats, in the order in which it reports them.

use super::architectures::Architecture;
use crate::device::description::names_where;
use crate::device::formats::{
    self, CL_DEPTH_STENCIL, CL_UNORM_INT24, FormatGroup, ImageFormat, PLAIN_TYPES, SNORM_TYPES,
    SRGB, UNORM_AND_FLOAT_TYPES,
};
use crate::device::generation::Generation;
use opencl_sys::*;

/// Returns the extensions that NEO 22.43 lists.
#[rustfmt::skip]
pub fn extensions_22_43(architecture: &Architecture) -> Vec<String> {
    let images = architecture.images;
    let after_gen12 = architecture.generation > Generation::Gen12;
    let is_max = architecture.generation == Generation::XeHpc;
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
        ("cl_intel_spirv_media_block_io", architecture.opencl_2 && images),
        ("cl_intel_spirv_subgroups", architecture.opencl_2),
        ("cl_khr_spirv_no_integer_wrap_decoration", architecture.opencl_2),
        ("cl_intel_unified_shared_memory", architecture.opencl_2),
        ("cl_khr_mipmap_image", architecture.opencl_2 && images),
        ("cl_khr_mipmap_image_writes", architecture.opencl_2 && images),
        ("cl_intel_planar_yuv", images),
        ("cl_intel_packed_yuv", images),
        ("cl_intel_motion_estimation", architecture.motion_estimation),
        ("cl_intel_device_side_avc_motion_estimation", architecture.motion_estimation),
        ("cl_intel_advanced_motion_estimation", architecture.motion_estimation),
        ("cl_khr_int64_base_atomics", architecture.opencl_2),
        ("cl_khr_int64_extended_atomics", architecture.opencl_2),
        ("cl_khr_image2d_from_buffer", images),
        ("cl_khr_depth_images", images),
        ("cl_khr_3d_image_writes", images),
        ("cl_intel_media_block_io", images),
        ("cl_intel_bfloat16_conversions", after_gen12),
        ("cl_intel_va_api_media_sharing", images),
        ("cl_intel_sharing_format_query", true),
        ("cl_khr_pci_bus_info", !is_max),
        ("cl_intel_create_buffer_with_properties", after_gen12),
        ("cl_intel_dot_accumulate", after_gen12),
        ("cl_intel_subgroup_local_block_io", architecture.local_block_io),
        ("cl_khr_subgroup_named_barrier", is_max),
        ("cl_intel_subgroup_extended_block_read", is_max),
        ("cl_intel_subgroup_matrix_multiply_accumulate", architecture.dpas),
        ("cl_intel_subgroup_split_matrix_multiply_accumulate", architecture.dpas),
    ])
}

/// Returns the extensions that NEO 26.31 lists.
#[rustfmt::skip]
pub fn extensions_26_31(architecture: &Architecture) -> Vec<String> {
    let after_gen12 = architecture.generation > Generation::Gen12;
    let from_max = architecture.generation >= Generation::XeHpc;
    names_where(&[
        ("cl_khr_byte_addressable_store", true),
        ("cl_khr_device_uuid", true),
        ("cl_khr_fp16", true),
        ("cl_khr_global_int32_base_atomics", true),
        ("cl_khr_global_int32_extended_atomics", true),
        ("cl_khr_icd", true),
        ("cl_khr_icd_unloadable", true),
        ("cl_khr_local_int32_base_atomics", true),
        ("cl_khr_local_int32_extended_atomics", true),
        ("cl_intel_command_queue_families", true),
        ("cl_intel_subgroups", true),
        ("cl_intel_required_subgroup_size", true),
        ("cl_intel_subgroups_short", true),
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
        ("cl_khr_expect_assume", true),
        ("cl_khr_extended_bit_ops", true),
        ("cl_khr_suggested_local_work_size", true),
        ("cl_intel_split_work_group_barrier", true),
        ("cl_khr_int64_base_atomics", true),
        ("cl_khr_int64_extended_atomics", true),
        ("cl_khr_integer_dot_product", true),
        ("cl_intel_spirv_subgroups", true),
        ("cl_khr_spirv_linkonce_odr", true),
        ("cl_khr_spirv_no_integer_wrap_decoration", true),
        ("cl_khr_spirv_queries", true),
        ("cl_intel_unified_shared_memory", true),
        ("cl_ext_float_atomics", true),
        ("cl_intel_kernel_allocations_info", true),
        ("cl_khr_fp64", architecture.fp64),
        ("cl_khr_subgroups", architecture.independent_sub_groups),
        ("cl_intel_spirv_media_block_io", architecture.media_block_io),
        ("cl_khr_mipmap_image", architecture.images),
        ("cl_khr_mipmap_image_writes", architecture.images),
        ("cl_khr_external_memory", true),
        ("cl_intel_planar_yuv", architecture.images),
        ("cl_intel_packed_yuv", architecture.images),
        ("cl_khr_image2d_from_buffer", architecture.images),
        ("cl_khr_depth_images", architecture.images),
        ("cl_khr_3d_image_writes", architecture.images),
        ("cl_intel_media_block_io", architecture.media_block_io),
        ("cl_intel_bfloat16_conversions", true),
        ("cl_intel_create_buffer_with_properties", after_gen12),
        ("cl_intel_subgroup_local_block_io", true),
        ("cl_intel_subgroup_matrix_multiply_accumulate", architecture.dpas),
        ("cl_intel_subgroup_matrix_multiply_accumulate_tf32", architecture.tf32),
        ("cl_khr_subgroup_named_barrier", from_max),
        ("cl_intel_subgroup_extended_block_read", from_max),
        ("cl_intel_subgroup_2d_block_io", from_max),
        ("cl_intel_subgroup_buffer_prefetch", from_max),
        ("cl_intel_subgroup_split_matrix_multiply_accumulate", architecture.split_dpas),
        ("cl_khr_gl_sharing", architecture.images),
        ("cl_khr_gl_depth_images", architecture.images),
        ("cl_khr_gl_event", architecture.images),
        ("cl_khr_gl_msaa_sharing", architecture.images),
        ("cl_intel_va_api_media_sharing", architecture.images),
        ("cl_intel_sharing_format_query", architecture.images),
        ("cl_khr_pci_bus_info", true),
    ])
}

pub(super) fn image_formats(architecture: &Architecture) -> Vec<ImageFormat> {
    if !architecture.images {
        return Vec::new();
    }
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
