//! Asks clang which functions a header declares.

use crate::llvm::{Context, Module};
use std::io::Write;
use std::process::{Command, Stdio};

const EXTENSIONS: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_3d_image_writes cl_khr_depth_images \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics cl_khr_subgroups cl_intel_subgroups cl_intel_subgroups_short";
/// These are the extensions that clang knows only as macros.
const MACROS: &str = "cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote \
    cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle \
    cl_khr_subgroup_shuffle_relative cl_khr_subgroup_clustered_reduce cl_intel_subgroups_char \
    cl_intel_subgroups_long cl_intel_subgroup_local_block_io cl_intel_media_block_io \
    cl_intel_split_work_group_barrier cl_intel_bfloat16_conversions \
    cl_khr_mipmap_image cl_khr_mipmap_image_writes \
    cl_khr_work_group_uniform_arithmetic cl_khr_extended_bit_ops cl_khr_integer_dot_product \
    __opencl_c_integer_dot_product_input_4x8bit __opencl_c_integer_dot_product_input_4x8bit_packed \
    cl_khr_subgroup_named_barrier cl_intel_subgroup_buffer_prefetch cl_intel_subgroup_2d_block_io \
    cl_intel_subgroup_matrix_multiply_accumulate cl_intel_subgroup_matrix_multiply_accumulate_tf32 \
    cl_intel_subgroup_split_matrix_multiply_accumulate";

/// Runs clang's driver for a device that has every extension, and returns what it prints.
fn clang(triple: &str, args: &[&str], source: &str) -> String {
    let extensions: Vec<_> = EXTENSIONS.split_whitespace().collect();
    let mut child = Command::new(concat!(env!("SOFTGEN_LLVM_BIN"), "/clang"))
        .args([
            "-w",
            "-target",
            triple,
            "-cl-no-stdinc",
            "-U__SPIR__",
            "-Xclang",
        ])
        .arg(format!("-cl-ext=-all,+{}", extensions.join(",+")))
        .args(MACROS.split_whitespace().map(|name| format!("-D{name}")))
        .args(args)
        .args(["-x", "cl", "-", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// Returns a module that declares, and refers to, every function of `header`. To save time it
/// leaves out most vector overloads that differ from another only in their width.
pub fn refer_to_all(triple: &str, standard: &str, header: &str) -> Module {
    // Clang leaves out unused declarations, so they are first given a body.
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    let preprocessed = clang(triple, &[standard, "-E", "-P"], header);
    let lines: Vec<_> = preprocessed
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    for statement in lines.join("\n").split(';') {
        let other_widths = ["2 ", "4 ", "8 ", "16 "]
            .iter()
            .any(|width| statement.contains(width));
        let irregular = [
            "image", "_block_", "_ballot", "_mask", "bfloat16", "tfloat32", "_matrix_", "dot_acc",
        ]
        .iter()
        .any(|family| statement.contains(family));
        if !statement.contains("overloadable") {
            source.extend([statement, ";"]);
        } else if irregular || !other_widths {
            source.extend([statement, "{}"]);
        }
    }

    let mut text = String::new();
    let mut names = Vec::new();
    for line in clang(triple, &[standard, "-O0", "-S", "-emit-llvm"], &source).lines() {
        if let Some((head, _)) = line
            .strip_prefix("define ")
            .and_then(|rest| rest.rsplit_once(" #"))
        {
            text += &format!("declare {head}\n");
            names.extend(
                head.split(['@', '('])
                    .find(|part| part.starts_with("_Z"))
                    .map(|name| format!("ptr @{name}")),
            );
        } else if line.starts_with("target ") || line.starts_with("%struct") {
            text.extend([line, "\n"]);
        }
    }
    text += &format!(
        "@all = global [{} x ptr] [{}]",
        names.len(),
        names.join(", ")
    );
    Module::parse_text(&Context::new(), &text).unwrap()
}
