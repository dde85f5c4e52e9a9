//! Building programs: the language, options, linking, binaries, the cache and the compiler process.

#[path = "../common/mod.rs"]
mod common;

mod binaries;
mod cache;
mod compiler;
mod language;
mod linking;

use common::*;
use std::ptr::null_mut;

const STORE_SEVEN: &str = "kernel void k(global int *out) { *out = 7; }";

/// How many batches of random inputs to try. `BATCHES=100` makes a longer run.
fn batches() -> usize {
    std::env::var("BATCHES").map_or(1, |count| count.parse().unwrap())
}

/// What the kernel `k(global int *out)` stores.
#[track_caller]
fn result(program: &Program) -> i32 {
    let out = program.gpu.zeroed::<i32>(1);
    program.kernel("k").run(&[&out], &[1], None);
    out.read()[0]
}

/// The value of `expression` in a kernel that follows `prefix`.
#[track_caller]
fn evaluate(gpu: &Gpu, prefix: &str, expression: &str, options: &str) -> i32 {
    let source = format!("{prefix}\nkernel void k(global int *out) {{ *out = {expression}; }}");
    result(&gpu.build(source, options))
}

#[track_caller]
fn assert_refused(program: &Program, options: &str, code: cl_int, words: &str) {
    let outcome = program.try_build(options);
    let log = program.log();
    assert_eq!(outcome, Err(code), "{log}");
    assert!(log.contains(words), "no '{words}' in the log:\n{log}");
    assert_eq!(
        build_info::<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS),
        [CL_BUILD_ERROR]
    );
}

fn build_info<T: Plain>(program: &Program, name: cl_program_build_info) -> Vec<T> {
    let device = program.gpu.device;
    // SAFETY: `query` passes valid pointers.
    query(|size, value, needed| unsafe {
        clGetProgramBuildInfo(program.raw, device, name, size, value, needed)
    })
    .unwrap()
}

fn binary(program: &Program) -> Vec<u8> {
    let mut bytes = vec![0; info::<usize>(clGetProgramInfo, program.raw, CL_PROGRAM_BINARY_SIZES)];
    let mut place = bytes.as_mut_ptr();
    // SAFETY: the program has one device, and `place` has the size that the driver asked for.
    ok(unsafe {
        clGetProgramInfo(
            program.raw,
            CL_PROGRAM_BINARIES,
            size_of_val(&place),
            (&raw mut place).cast(),
            null_mut(),
        )
    });
    bytes
}

fn load<'a>(gpu: &'a Gpu, bytes: &[u8]) -> Result<Program<'a>, cl_int> {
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
