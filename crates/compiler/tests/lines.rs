//! The line tables of compiled kernels, as LLVM's own symbolizer reads them from the object.

use softgen_abi::kernel::{Arch, GroupShape, Target, Tier, Variant};
use softgen_compiler::backend;
use softgen_compiler::frontend::compile_source;
use softgen_compiler::llvm::Context;
use std::collections::BTreeSet;
use std::process::Command;

const SOURCE: &str = r#"float square(float x) {
    return x * x;
}
float scale(float x, float by) {
    float y = square(x);
#line 70 "other.h"
    return y / by;
}
#line 20 "main.cl"
kernel void k(global float *out, global const float *in, float by) {
    float x = in[get_global_id(0)];
    float y = scale(x, by);
    out[get_global_id(0)] = y;
}"#;

/// More bytes than the kernel's code has.
const CODE_SIZE: u32 = 4096;

fn object(arch: Arch, tier: Tier) -> Vec<u8> {
    let module = compile_source(&Context::new(), SOURCE, 64, &[]).unwrap();
    let variant = Variant {
        group: GroupShape::Fixed([16, 1, 1]),
        sub_group_size: None,
        max_sub_group_size: None,
        lanes: Some(4),
        small_ids: true,
        has_offset: true,
        large_surfaces: false,
        interior_pointers: false,
        independent_sub_groups: false,
        constants: Vec::new(),
        checked: false,
        finds_nan: false,
        interruptible: false,
    };
    let target = Target {
        arch,
        tune: "generic".into(),
        features: match (arch, tier) {
            (Arch::X86_64, Tier::Quick) => {
                ["avx2", "fma", "f16c", "popcnt"].map(String::from).into()
            }
            _ => Vec::new(),
        },
        vector_bits: 128,
        fast_gather: false,
    };
    let kernel = backend::compile(&module.to_bitcode(), "k", &variant, &target, tier);
    kernel.unwrap().object
}

/// Returns each stack of inlined calls that some address has, as `function file:line` from the
/// innermost call outwards.
fn stacks(arch: Arch, tier: Tier) -> BTreeSet<String> {
    let path = format!("{}/lines-{arch:?}.o", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, object(arch, tier)).unwrap();
    let output = Command::new("llvm-symbolizer-19")
        .args(["--functions=short", "--obj", &path])
        .args((0..CODE_SIZE).map(|address| address.to_string()))
        .output()
        .expect("the tests need llvm-symbolizer-19");
    assert!(output.status.success(), "{output:?}");

    // A frame is a line with the function and a line with `file:line:column`.
    let frame = |lines: &[&str]| format!("{} {}", lines[0], lines[1].rsplit_once(':').unwrap().0);
    let stack = |text: &str| {
        let lines: Vec<&str> = text.lines().collect();
        lines.chunks(2).map(frame).collect::<Vec<_>>().join(", ")
    };
    let text = String::from_utf8(output.stdout).unwrap();
    text.split_terminator("\n\n").map(stack).collect()
}

// One test serves both architectures, because LLVM's options allow one compilation at a time.
#[test]
fn instructions_have_their_lines_and_inlined_calls() {
    for (arch, tier) in [
        (Arch::X86_64, Tier::Quick),
        (Arch::X86_64, Tier::Full),
        (Arch::Aarch64, Tier::Full),
    ] {
        let stacks = stacks(arch, tier);
        for expected in [
            "k main.cl:21",
            "square <source>:2, scale <source>:5, k main.cl:22",
            "scale other.h:70, k main.cl:22",
            "k main.cl:23",
        ] {
            let is_found = stacks.contains(expected);
            assert!(
                is_found,
                "{tier:?} code for {arch:?} lacks `{expected}`: {stacks:#?}"
            );
        }
    }
}
