//! The driver in a host that is confined, short of resources or watched by a sanitizer.

#[path = "../common/mod.rs"]
mod common;

mod confinement;
mod glibc;
mod limits;
mod sanitizer;

use common::*;

const NO_CACHE: (&str, &str) = ("SOFTGEN_CACHE_DIR", "off");

/// Builds and runs a kernel that stores `expression`, and returns its value.
fn evaluate(gpu: &Gpu, prefix: &str, expression: &str) -> i32 {
    let source = format!("{prefix}\nkernel void k(global int *out) {{ *out = {expression}; }}");
    let out = gpu.zeroed::<i32>(1);
    gpu.kernel(source, "-I .").run(&[&out], &[1], None);
    out.read()[0]
}
