//! Runs the front end without a driver or a device, for the tests of the compiler.

use super::{common, opencl_c};
use crate::Result;
use crate::llvm::{Context, Module};
use softgen_abi::wire::{Bytes, Dialect, RealCompiler, Source};

/// Builds an executable program for a device that has every extension.
/// `options` go to clang as they are, and `-cl-std=CL2.0` among them picks that language.
pub fn compile_source(
    context: &Context,
    text: &str,
    pointer_bits: u32,
    options: &[&str],
) -> Result<Module> {
    let extensions = "cl_khr_fp16 cl_khr_fp64 cl_khr_3d_image_writes cl_khr_depth_images \
        cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
        cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
        cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups \
        cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot \
        cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle \
        cl_khr_subgroup_shuffle_relative cl_khr_subgroup_clustered_reduce cl_intel_subgroups \
        cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long \
        cl_intel_required_subgroup_size cl_intel_media_block_io cl_intel_split_work_group_barrier";
    let source = Source {
        text: Bytes::new(text.as_bytes()),
        headers: Vec::new(),
        dialect: Dialect {
            version: if options.contains(&"-cl-std=CL2.0") {
                (2, 0)
            } else {
                (1, 2)
            },
            pointer_bits,
            extra_builtins: Vec::new(),
            extensions: extensions.split_whitespace().map(String::from).collect(),
            macros: vec![
                ("__OPENCL_VERSION__".into(), 200),
                ("__IMAGE_SUPPORT__".into(), 1),
            ],
        },
        real_compiler: RealCompiler::default(),
        options: options.iter().map(|&option| option.into()).collect(),
    };
    let compilation = opencl_c::compile(context, &source);
    let mut module = compilation.module.ok_or(compilation.log)?;
    common::make_executable(&mut module)?;
    Ok(module)
}
