//! What the tests of programs share.

use crate::common::*;
use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

pub const STORE_SEVEN: &str = "kernel void k(global int *out) { *out = 7; }";

/// Returns how many rounds of random inputs to try. `BATCHES=100` makes a longer run.
pub fn rounds() -> usize {
    std::env::var("BATCHES").map_or(1, |count| count.parse().unwrap())
}

/// Runs the kernel `k(global int *out)` and returns what it stores.
#[track_caller]
pub fn stored_value(program: &Program) -> i32 {
    let out = program.gpu.zeroed::<i32>(1);
    program.kernel("k").run(&[&out], &[1], None);
    out.read()[0]
}

/// Returns the value of `expression` in a kernel that follows `prefix`.
#[track_caller]
pub fn evaluate(gpu: &Gpu, prefix: &str, expression: &str, options: &str) -> i32 {
    let source = format!("{prefix}\nkernel void k(global int *out) {{ *out = {expression}; }}");
    stored_value(&gpu.build(source, options))
}

#[track_caller]
pub fn assert_refused(program: &Program, options: &str, code: cl_int, words: &str) {
    let built = program.try_build(options);
    let log = program.log();
    assert_eq!(built, Err(code), "{log}");
    assert!(log.contains(words), "no '{words}' in the log:\n{log}");
    assert_eq!(
        build_info::<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS),
        [CL_BUILD_ERROR]
    );
}

pub fn build_info<T: Plain>(program: &Program, name: cl_program_build_info) -> Vec<T> {
    let device = program.gpu.device;
    // SAFETY: `query` passes valid pointers.
    query(|size, value, needed| unsafe {
        clGetProgramBuildInfo(program.raw, device, name, size, value, needed)
    })
    .unwrap()
}

pub fn binary(program: &Program) -> Vec<u8> {
    let mut bytes = vec![0; info::<usize>(clGetProgramInfo, program.raw, CL_PROGRAM_BINARY_SIZES)];
    let mut destination = bytes.as_mut_ptr();
    // SAFETY: the program has one device, and `destination` has the size that the driver asked for.
    ok(unsafe {
        clGetProgramInfo(
            program.raw,
            CL_PROGRAM_BINARIES,
            size_of_val(&destination),
            (&raw mut destination).cast(),
            null_mut(),
        )
    });
    bytes
}

pub fn load<'a>(gpu: &'a Gpu, bytes: &[u8]) -> Result<Program<'a>, cl_int> {
    let mut status = 1;
    // SAFETY: each list has one element.
    let raw = created(|e| unsafe {
        clCreateProgramWithBinary(
            gpu.context,
            1,
            &gpu.device,
            &bytes.len(),
            &bytes.as_ptr(),
            &mut status,
            e,
        )
    });
    assert_eq!(checked(status), raw.map(drop));
    Ok(Program { raw: raw?, gpu })
}

/// Returns an empty folder in the test's own process, and the same path untouched in its children.
pub fn workspace(name: &str) -> PathBuf {
    match std::env::var_os(CHILD) {
        Some(_) => Path::new(env!("CARGO_TARGET_TMPDIR")).join(name),
        None => fresh_folder(name),
    }
}

pub fn run_seven() {
    assert_eq!(stored_value(&Gpu::new(BDW).build(STORE_SEVEN, "")), 7);
}

pub fn compile(program: &Program, options: &str, headers: &[(&str, &str)]) -> Result<(), cl_int> {
    let programs: Vec<_> = headers
        .iter()
        .map(|(_, text)| program.gpu.program(text))
        .collect();
    let handles: Vec<_> = programs.iter().map(|header| header.raw).collect();
    let names: Vec<_> = headers
        .iter()
        .map(|(name, _)| CString::new(*name).unwrap())
        .collect();
    let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let (handles, names) = match headers {
        [] => (null(), null()),
        _ => (handles.as_ptr(), names.as_ptr()),
    };
    let options = CString::new(options).unwrap();
    let count = headers.len() as u32;
    // SAFETY: both lists have `count` elements.
    checked(unsafe {
        clCompileProgram(
            program.raw,
            0,
            null(),
            options.as_ptr(),
            count,
            handles,
            names,
            None,
            null_mut(),
        )
    })
}

#[track_caller]
pub fn object<'a>(gpu: &'a Gpu, source: &str, options: &str) -> Program<'a> {
    let program = gpu.program(source);
    assert_eq!(compile(&program, options, &[]), Ok(()), "{}", program.log());
    program
}

pub fn link<'a>(inputs: &[&Program<'a>], options: &str) -> (cl_int, Option<Program<'a>>) {
    let gpu = inputs[0].gpu;
    let options = CString::new(options).unwrap();
    let handles: Vec<_> = inputs.iter().map(|input| input.raw).collect();
    let count = handles.len() as u32;
    let mut status = 1;
    // SAFETY: the list has `count` elements.
    let raw = unsafe {
        clLinkProgram(
            gpu.context,
            0,
            null(),
            options.as_ptr(),
            count,
            handles.as_ptr(),
            None,
            null_mut(),
            &mut status,
        )
    };
    (status, (!raw.is_null()).then(|| Program { raw, gpu }))
}
