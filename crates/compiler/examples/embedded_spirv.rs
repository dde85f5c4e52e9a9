//! Builds every SPIR-V module that is embedded in the given files, such as dpnp's libraries, and
//! compiles the kernels of an evenly spread sample to machine code. Nothing is run.
//!
//! Usage: `embedded_spirv SAMPLE_SIZE FILE...`. `make spirv-modules` runs it.

use softgen_abi::kernel::{Arch, GroupShape, Target, Tier, Variant};
use softgen_abi::program::KernelInfo;
use softgen_abi::spirv as format;
use softgen_abi::wire::{Bytes, Input, Product, Spirv};
use softgen_compiler::{backend, frontend};
use spirv::Op;
use std::process::ExitCode;

/// The first word of `OpCapability`, with which the instructions of every module start.
const FIRST_INSTRUCTION: [u8; 4] = (2 << 16 | Op::Capability as u32).to_le_bytes();

/// Returns the module at the start of `bytes`. Nothing records its length, so it is taken to end at
/// the first word that cannot go on with it.
fn module_at(bytes: &[u8]) -> Option<&[u8]> {
    let mut end = 4 * format::HEADER_WORDS;
    if !format::has_magic(bytes) || !bytes.get(end..)?.starts_with(&FIRST_INSTRUCTION) {
        return None;
    }
    let mut previous = Op::Nop;
    while let Some(&[low, high, length @ ..]) = bytes[end..].first_chunk::<4>() {
        let size = 4 * usize::from(u16::from_le_bytes(length));
        let op = Op::from_u32(u16::from_le_bytes([low, high]).into()).unwrap_or(Op::Nop);
        let is_between_functions = matches!((op, size), (Op::Function, 20) | (Op::Line, 16));
        if op == Op::Nop
            || !(1..=bytes.len() - end).contains(&size)
            || previous == Op::FunctionEnd && !is_between_functions
        {
            break;
        }
        (previous, end) = (op, end + size);
    }
    Some(&bytes[..end])
}

/// The error is the build log. A kernel that is left out counts as a failure too.
fn build(module: &[u8], executable: bool) -> Result<Product, String> {
    let input = Input::Spirv(Spirv {
        bytes: Bytes::new(module),
        uniform_groups: true,
        has_fp64: true,
    });
    let output = frontend::build(&input, executable);
    let product = output.product.filter(|_| output.log.is_empty());
    product.ok_or(output.log)
}

/// Compiles a kernel for AVX2, and for work-groups of any size.
fn compile(bitcode: &[u8], kernel: &KernelInfo) -> Result<(), String> {
    let sub_group_size = kernel.required_sub_group_size.unwrap_or(16);
    let variant = Variant {
        group: GroupShape::Any {
            dim: 0,
            whole: false,
        },
        sub_group_size: kernel.uses_sub_groups.then_some(sub_group_size),
        max_sub_group_size: None,
        lanes: None,
        small_ids: true,
        has_offset: true,
        large_surfaces: false,
        interior_pointers: true,
        independent_sub_groups: true,
        constants: Vec::new(),
        checked: false,
        finds_nan: false,
        interruptible: false,
    };
    let target = Target {
        arch: Arch::X86_64,
        tune: "generic".into(),
        features: ["avx2", "fma", "f16c"].map(String::from).into(),
        vector_bits: 256,
        fast_gather: false,
    };
    let compiled = backend::compile(bitcode, &kernel.name, &variant, &target, Tier::Full);
    compiled.map(drop).map_err(|error| error.to_log())
}

/// Returns whether the module is complete. One that imports from another is only translated.
fn check(module: &[u8], is_in_sample: bool) -> Result<bool, String> {
    let product = match build(module, true) {
        Err(log) if log.lines().all(|line| line.ends_with("' is not defined")) => {
            return build(module, false).map(|_| false);
        }
        other => other?,
    };
    let kernels = product.info.iter().flat_map(|info| &info.kernels);
    for kernel in kernels.filter(|_| is_in_sample) {
        compile(&product.bitcode, kernel)?;
    }
    Ok(true)
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let Some(Ok(sample_size)) = arguments.next().map(|text| text.parse::<usize>()) else {
        eprintln!("usage: embedded_spirv SAMPLE_SIZE FILE...");
        return ExitCode::FAILURE;
    };
    let read = |path: String| match std::fs::read(&path) {
        Ok(bytes) => (path, bytes),
        Err(error) => panic!("{path}: {error}"),
    };
    let files: Vec<_> = arguments.map(read).collect();
    let mut modules = Vec::new();
    for (path, bytes) in &files {
        let starts = (0..bytes.len()).filter(|&start| bytes[start] == 0x03);
        modules.extend(starts.filter_map(|start| Some((path, start, module_at(&bytes[start..])?))));
    }

    let (mut incomplete, mut compiled, mut failed) = (0, 0, 0);
    for (position, &(path, start, module)) in modules.iter().enumerate() {
        let is_in_sample = compiled * modules.len() < (position + 1) * sample_size;
        match check(module, is_in_sample) {
            Ok(true) => compiled += usize::from(is_in_sample),
            Ok(false) => incomplete += 1,
            Err(log) => {
                print!("{path}, {} bytes at {start}:\n{log}", module.len());
                failed += 1;
            }
        }
    }
    println!(
        "{} modules: {failed} failed, {incomplete} import from others, {compiled} were compiled \
         to machine code",
        modules.len()
    );
    ExitCode::from(u8::from(failed > 0 || modules.is_empty()))
}
