//! The answers of `cl_khr_spirv_queries`, which follow from a device's extensions and features.

use super::gpu::Device;
use super::info::QueryValue;
use std::ffi::CStr;

/// An OpenCL extension or feature, and the SPIR-V extensions and capabilities that come with it.
/// The capabilities have their numbers from the SPIR-V specification.
type Row = (&'static str, &'static [&'static CStr], &'static [u32]);

/// Addresses, Float16Buffer, Int16, Int8, Kernel, Linkage and Vector16.
const REQUIRED_CAPABILITIES: &[u32] = &[4, 8, 22, 39, 6, 5, 7];

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("__opencl_c_int64", &[], &[11]),
    ("__opencl_c_images", &[], &[44, 13, 47, 20, 43, 46]),
    ("__opencl_c_read_write_images", &[], &[14]),
    ("__opencl_c_generic_address_space", &[], &[38]),
    ("__opencl_c_work_group_collective_functions", &[], &[18]),
    ("__opencl_c_pipes", &[], &[17]),
    ("__opencl_c_subgroups", &[], &[18, 58]),
    ("cl_khr_expect_assume", &[c"SPV_KHR_expect_assume"], &[5629]),
    ("cl_khr_extended_bit_ops", &[c"SPV_KHR_bit_instructions"], &[6025]),
    ("cl_khr_fp16", &[], &[9]),
    ("cl_khr_fp64", &[], &[10]),
    ("cl_khr_int64_base_atomics", &[], &[12]),
    ("cl_khr_integer_dot_product", &[c"SPV_KHR_integer_dot_product"], &[6019, 6018, 6017]),
    ("cl_khr_mipmap_image_writes", &[], &[15]),
    ("cl_khr_spirv_linkonce_odr", &[c"SPV_KHR_linkonce_odr"], &[]),
    ("cl_khr_spirv_no_integer_wrap_decoration", &[c"SPV_KHR_no_integer_wrap_decoration"], &[]),
    ("cl_khr_subgroup_ballot", &[], &[64]),
    ("cl_khr_subgroup_clustered_reduce", &[], &[67]),
    ("cl_khr_subgroup_named_barrier", &[], &[59]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[], &[63]),
    ("cl_khr_subgroup_non_uniform_vote", &[], &[61, 62]),
    ("cl_khr_subgroup_shuffle", &[], &[65]),
    ("cl_khr_subgroup_shuffle_relative", &[], &[66]),
    ("__opencl_c_ext_fp32_global_atomic_add", &[c"SPV_EXT_shader_atomic_float_add"], &[6033]),
    ("__opencl_c_ext_fp32_global_atomic_min_max", &[c"SPV_EXT_shader_atomic_float_min_max"], &[5612]),
    ("__opencl_c_ext_fp16_global_atomic_min_max", &[], &[5616]),
    ("__opencl_c_ext_fp64_global_atomic_add", &[], &[6034]),
    ("__opencl_c_ext_fp64_global_atomic_min_max", &[], &[5613]),
    ("cl_intel_bfloat16_conversions", &[c"SPV_INTEL_bfloat16_conversion"], &[6115]),
    ("cl_intel_spirv_media_block_io", &[c"SPV_INTEL_media_block_io"], &[5579]),
    ("cl_intel_spirv_subgroups", &[c"SPV_INTEL_subgroups"], &[5569, 5570, 5568]),
    ("cl_intel_split_work_group_barrier", &[c"SPV_INTEL_split_barrier"], &[6141]),
    ("cl_intel_subgroup_buffer_prefetch", &[c"SPV_INTEL_subgroup_buffer_prefetch"], &[6220]),
];

fn rows(device: &Device) -> impl Iterator<Item = &Row> {
    let has = |name| device.has_extension(name) || device.features.iter().any(|own| own == name);
    ROWS.iter().filter(move |row| has(row.0))
}

pub(super) fn instruction_sets(_: &Device) -> QueryValue {
    QueryValue::Names(vec![c"OpenCL.std"])
}

pub(super) fn extensions(device: &Device) -> QueryValue {
    QueryValue::Names(rows(device).flat_map(|row| row.1).copied().collect())
}

pub(super) fn capabilities(device: &Device) -> QueryValue {
    let mut capabilities = REQUIRED_CAPABILITIES.to_vec();
    for capability in rows(device).flat_map(|row| row.2) {
        if !capabilities.contains(capability) {
            capabilities.push(*capability);
        }
    }
    QueryValue::Uints(capabilities)
}
