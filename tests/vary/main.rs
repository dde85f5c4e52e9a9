//! Tests of `--vary`. Each fault passes in a plain run, and fails under the freedom that it relies
//! on. Its mended twin passes under every freedom and seed, also in checking mode.

#[path = "../common/mod.rs"]
mod common;

mod accuracy;
mod bug_reports;
mod commands;
mod memory;
mod order;
mod sub_groups;

use common::*;
use softgen_abi::settings;

/// A program that says whether its results are right. It is told whether to be the mended twin.
type Program = fn(bool) -> bool;

/// Checks that `program` has a fault that only `variation` exposes, and that its twin has none.
#[track_caller]
fn assert_exposed(variation: &str, program: Program) {
    in_child(&[], || {
        assert!(program(false) && program(true), "it fails in a plain run");
    });
    in_child(&[(settings::VARY.name(), variation)], || {
        assert!(!program(false), "the fault stays hidden");
    });
    assert_correct(|| assert!(program(true), "the mended twin fails"));
}

/// Runs a correct program under all freedoms, with the seed that reverses and with others.
#[track_caller]
fn assert_correct(program: impl Fn()) {
    for (seed, check) in [("1", "0"), ("2", "1"), ("3", "0")] {
        let variables = [
            (settings::VARY.name(), seed),
            (settings::CHECK.name(), check),
        ];
        if let Some(printed) = in_child(&variables, &program) {
            assert!(!printed.stderr.contains("error"), "{}", printed.stderr);
        }
    }
}

/// Runs the kernel in `source` on one buffer that starts as `values`, and returns its contents.
/// The macro `MENDED` is 0 or 1.
fn run_on<T: Plain>(spec: &str, source: &str, mended: bool, values: &[T], local: usize) -> Vec<T> {
    let gpu = Gpu::new(spec);
    let kernel = gpu.kernel(source, &format!("-DMENDED={}", u8::from(mended)));
    let buffer = gpu.buffer(values);
    kernel.run(&[&buffer], &[values.len()], Some(&[local]));
    buffer.read()
}
