//! Runs random kernels at each SIMD width, width 1 included, and on each level of the host's
//! instruction set. Every run must give what an interpreter of the kernel's syntax tree gives.
//!
//! `SEEDS=FIRST..END` chooses the kernels. A kernel that fails is reduced and saved.

#[path = "../common/mod.rs"]
mod common;

mod ast;
mod generate;
mod interpret;
mod print;
mod reduce;

use ast::{Outputs, Program};
use common::*;
use std::ptr::{null, null_mut};

fn launch(gpu: &Gpu, program: &Program) -> Result<Outputs, String> {
    let built = gpu.program(program.to_string());
    let options = if program.is_uniform() {
        "-w"
    } else {
        "-w -cl-std=CL3.0"
    };
    built
        .try_build(options)
        .map_err(|_| format!("the build failed: {}", built.log()))?;
    let kernel = built.kernel("k");
    let blank = program.blank_outputs();
    let (variables, sums) = (gpu.buffer(&blank.variables), gpu.buffer(&blank.sums));
    let (rows, own) = (gpu.buffer(&blank.rows), gpu.buffer(&blank.own));
    let [in0, in1, in2] = program.inputs.each_ref().map(|input| gpu.buffer(input));
    let args: [&dyn Arg; 9] = [
        &variables,
        &rows,
        &own,
        &sums,
        &in0,
        &in1,
        &in2,
        &program.parameter,
        &0u32,
    ];
    for (index, arg) in (0..).zip(args) {
        kernel.try_set(index, arg).unwrap();
    }
    let [offset, global, local] =
        [&program.offset, &program.global, &program.local].map(|sizes| sizes.as_ptr());
    let dims = program.dims as u32;
    // SAFETY: each of the three arrays has at least `dims` entries.
    let status = unsafe {
        clEnqueueNDRangeKernel(
            gpu.queue,
            kernel.raw,
            dims,
            offset,
            global,
            local,
            0,
            null(),
            null_mut(),
        )
    };
    // SAFETY: the queue is valid.
    let finished = checked(unsafe { clFinish(gpu.queue) });
    checked(status)
        .and(finished)
        .map_err(|status| format!("the launch failed with {status}"))?;
    Ok(Outputs {
        variables: variables.read(),
        rows: rows.read(),
        own: own.read(),
        sums: sums.read(),
    })
}

fn check(gpu: &Gpu, program: &Program) -> Result<(), String> {
    interpret::check(
        program,
        gpu.info(CL_DEVICE_ADDRESS_BITS),
        &launch(gpu, program)?,
    )
}

/// Even seeds run with 64-bit pointers and may have sub-groups and non-uniform groups; odd ones with 32 bits.
fn check_seeds(variables: &[(&str, &str)]) -> Option<Printed> {
    in_child(
        &[variables, &[("SOFTGEN_CACHE_DIR", "off")]].concat(),
        || {
            let gpus = [Gpu::new(SKL_NEO), Gpu::new(BDW)];
            let mut failures = Vec::new();
            for seed in generate::seeds() {
                let gpu = &gpus[seed as usize % 2];
                let program = generate::program(seed, seed % 2 == 0);
                // For the case that the process dies.
                eprintln!("seed {seed}");
                if check(gpu, &program).is_err() {
                    let program = reduce::reduce(program, |smaller| check(gpu, smaller).is_err());
                    let path = format!("{}/seed-{seed}.cl", env!("CARGO_TARGET_TMPDIR"));
                    std::fs::write(&path, program.to_string()).unwrap();
                    failures.push((path, check(gpu, &program)));
                }
            }
            assert_eq!(failures, []);
        },
    )
}

#[test]
fn checking_mode_finds_only_the_accesses_out_of_bounds() {
    if let Some(printed) = check_seeds(&[("SOFTGEN_CHECK", "1"), ("SOFTGEN_HANG_AFTER", "60")]) {
        let reports: Vec<_> = printed
            .stderr
            .lines()
            .filter(|line| line.starts_with("softgen: error"))
            .collect();
        assert!(!reports.is_empty());
        reports
            .iter()
            .for_each(|line| assert!(line.ends_with("[out-of-bounds]"), "{line}"));
    }
}

macro_rules! configurations {
    ($($name:ident: $($variable:literal = $value:literal),*;)*) => {$(
        #[test]
        fn $name() {
            check_seeds(&[$(($variable, $value)),*]);
        }
    )*};
}

configurations! {
    chosen_width: ;
    width_1: "SOFTGEN_LANES" = "1";
    width_4: "SOFTGEN_LANES" = "4";
    width_8: "SOFTGEN_LANES" = "8";
    width_16: "SOFTGEN_LANES" = "16";
    width_32: "SOFTGEN_LANES" = "32";
    width_64: "SOFTGEN_LANES" = "64";
}

#[cfg(target_arch = "x86_64")]
configurations! {
    avx2: "SOFTGEN_HOST_CPU" = "avx2";
    sse42: "SOFTGEN_HOST_CPU" = "sse4.2";
}
