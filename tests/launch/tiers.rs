//! Tests when a kernel gets quick and full code, and that its results are the same in both.

use crate::common::*;
use softgen_abi::kernel::Tier::{self, Full, Quick};
use softgen_abi::record::Record;

/// Its results depend on which operations are fused, and on gathers, scatters and barriers.
const MIXER: &str = "kernel void k(global float *out, global const float *in, int rounds) {
    local float tile[64];
    uint id = get_global_id(0), l = get_local_id(0), at = id;
    float x = in[id % 1024];
    for (int i = 0; i < rounds; i++) {
        at = at * 1664525 + 1013904223;
        tile[l * 5 % 64] = x * 0.999f + in[at >> 22];
        barrier(CLK_LOCAL_MEM_FENCE);
        x = mad(tile[at >> 26], 0.37f, sin(x)) / 1.1f;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[id] = x;
}";

const NO_CACHE: (&str, &str) = ("SOFTGEN_CACHE_DIR", "off");
/// The driver then chooses the tier, which is fixed for the other tests.
const ANY_TIER: (&str, &str) = ("SOFTGEN_TIER", "");

/// Launches the mixer `launches` times, and returns the bits of its results.
fn mix(items: usize, rounds: i32, launches: usize) -> Vec<u32> {
    let gpu = Gpu::new(SKL_NEO);
    let input = gpu.buffer(&(0..1024).map(|i| (i as f32).sqrt()).collect::<Vec<_>>());
    let out = gpu.zeroed::<u32>(items);
    let kernel = gpu.kernel(MIXER, "");
    for _ in 0..launches {
        kernel.run(&[&out, &input, &rounds], &[items], Some(&[64]));
    }
    out.read()
}

fn tiers(records: Vec<Record>) -> Vec<Tier> {
    let tier = |record| match record {
        Record::KernelLoaded { tier, .. } => Some(tier),
        _ => None,
    };
    records.into_iter().filter_map(tier).collect()
}

/// Returns the tiers that a child loads while it runs `body`.
#[track_caller]
fn tiers_of_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Vec<Tier>> {
    records_of_child(variables, body).map(tiers)
}

#[test]
fn one_short_launch_gets_only_quick_code() {
    if let Some(tiers) = tiers_of_child(&[NO_CACHE, ANY_TIER], || drop(mix(64, 2, 1))) {
        assert_eq!(tiers, [Quick]);
    }
}

#[test]
fn many_launches_earn_full_code() {
    if let Some(tiers) = tiers_of_child(&[NO_CACHE, ANY_TIER], || drop(mix(512, 4000, 20))) {
        assert_eq!(tiers, [Quick, Full]);
    }
}

#[test]
fn a_launch_that_may_loop_for_long_in_one_group_starts_with_full_code() {
    if let Some(tiers) = tiers_of_child(&[NO_CACHE, ANY_TIER], || drop(mix(64, 1 << 18, 1))) {
        assert_eq!(tiers, [Full]);
    }
}

#[test]
fn a_long_launch_changes_its_code_on_the_way_and_the_cache_then_gives_full_code() {
    let cache = format!("{}/tiers", env!("CARGO_TARGET_TMPDIR"));
    if std::env::var_os(CHILD).is_none() {
        fresh_folder("tiers");
    }
    let variables = [
        ("SOFTGEN_CACHE_DIR", &*cache),
        ANY_TIER,
        ("SOFTGEN_THREADS", "2"),
    ];
    let cold = tiers_of_child(&variables, || drop(mix(1 << 16, 1500, 1)));
    let warm = tiers_of_child(&variables, || drop(mix(64, 2, 1)));
    if let Some(tiers) = cold.zip(warm) {
        assert_eq!(tiers, (vec![Quick, Full], vec![Full]));
    }
}

#[test]
fn results_have_the_same_bits_in_each_tier_and_across_a_change() {
    let printed = ["quick", "full", ""].map(|tier| {
        let variables = [NO_CACHE, ("SOFTGEN_TIER", tier), ("SOFTGEN_LOG", "warn")];
        in_child(&variables, || {
            let bytes: Vec<u8> = mix(2048, 1000, 8)
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .collect();
            eprintln!("{}", blake3::hash(&bytes));
        })
    });
    if let [Some(quick), Some(full), Some(both)] = printed {
        assert_eq!(quick.stderr.len(), 65, "{quick:?}");
        assert_eq!([&quick.stderr, &both.stderr], [&full.stderr; 2]);
    }
}

#[test]
fn a_product_that_may_be_fused_is_fused_in_each_tier() {
    let source = "kernel void k(global float *x) {
        float shared = x[0] * x[0];
        x[2] = shared - x[1];
        float own = x[4 + get_global_id(0)];
        own *= own;
        x[12 + get_global_id(0)] = x[1] - own;
    }";
    for tier in ["quick", "full"] {
        in_child(&[("SOFTGEN_TIER", tier)], || {
            let gpu = Gpu::new(SKL_NEO);
            let mut numbers = [1.0 + 0.5_f32.powi(12); 20];
            numbers[1] = 1.0 + 0.5_f32.powi(11);
            let x = gpu.buffer(&numbers);
            gpu.kernel(source, "-cl-fast-relaxed-math")
                .run(&[&x], &[8], None);
            // Without an instruction that fuses, the product is rounded and both differences are 0.
            #[cfg(target_arch = "x86_64")]
            let fuses = is_x86_feature_detected!("fma");
            #[cfg(not(target_arch = "x86_64"))]
            let fuses = true;
            let rest = if fuses { 0.5_f32.powi(24) } else { 0.0 };
            assert_eq!([x.read()[2], x.read()[19]], [rest, -rest], "{tier}");
        });
    }
}

#[test]
fn results_that_opencl_leaves_open_are_the_same_in_each_tier() {
    let source = "kernel void k(global const float *in, global ulong *out) {
        size_t id = get_global_id(0);
        float x = in[id], other = in[id ^ 1], zero = other * 0;
        ulong results[] = {
            (char)x, (uchar)x, (short)x, (ushort)x, (int)x, (uint)x, (long)x, (ulong)x,
            convert_char(x), convert_short(x), convert_int((double)x), convert_long((double)x),
            as_uint(fmax(x * 0, 0.0f)) & 0xbf800000, as_uint(fmin(zero, (float)(id >> 9))),
            (uchar)id / (uchar)(id & 1), (uint)id / (uint)(id & 1),
            as_uint(x < 0 ? 0 : x), as_uint(x > other ? other : x), as_uint(x >= other ? x : other),
            as_uint(x <= 1 ? x : 1), as_uint(!(x > other) ? x : other), as_uint(x >= 1 ? 1 : x),
        };
        for (int i = 0; i < 22; i++) out[id * 22 + i] = results[i];
    }";
    let printed = ["quick", "full"].map(|tier| {
        in_child(&[("SOFTGEN_TIER", tier)], || {
            let gpu = Gpu::new(SKL_NEO);
            let sizes = [0.0, 1e-40, 300.0, 7e4, 3e9, 5e9, 1e19, 1e30];
            let input = gpu.buffer(sizes.map(|size: f32| [size, -size]).as_flattened());
            let out = gpu.zeroed::<u64>(16 * 22);
            for options in ["", "-cl-denorms-are-zero"] {
                gpu.kernel(source, options)
                    .run(&[&input, &out], &[16], None);
                eprintln!("{:x?}", out.read());
            }
        })
    });
    if let [Some(quick), Some(full)] = printed {
        assert_eq!(quick.stderr, full.stderr);
    }
}

#[test]
fn each_way_to_select_the_lesser_or_the_greater_number_keeps_its_meaning() {
    type Test = fn(f32, f32) -> bool;
    let tests: [(&str, Test); 4] = [
        ("<", |a, b| a < b),
        ("<=", |a, b| a <= b),
        (">", |a, b| a > b),
        (">=", |a, b| a >= b),
    ];
    let numbers = [0.0, -0.0, 1.0, 2.0, f32::NAN];
    let pairs: Vec<[f32; 2]> = numbers
        .iter()
        .flat_map(|&a| numbers.map(|b| [a, b]))
        .collect();
    let mut source = "kernel void k(global const float *in, global float *out) {
        size_t id = get_global_id(0), count = get_global_size(0);
        float a = in[2 * id], b = in[2 * id + 1];\n"
        .to_string();
    let mut expected = Vec::new();
    for (operator, holds) in tests {
        for (second, constant) in [("b", None), ("1.0f", Some(1.0)), ("0.0f", Some(0.0))] {
            for (not, is_swapped) in [("", false), ("", true), ("!", false), ("!", true)] {
                let [yes, no] = if is_swapped {
                    [second, "a"]
                } else {
                    ["a", second]
                };
                source += &format!(
                    "out[id] = {not}(a {operator} {second}) ? {yes} : {no}; out += count;\n"
                );
                expected.extend(pairs.iter().map(|&[a, b]| {
                    let b = constant.unwrap_or(b);
                    let takes_first = holds(a, b) ^ (not == "!") ^ is_swapped;
                    if takes_first { a } else { b }.to_bits()
                }));
            }
        }
    }
    source += "}";
    for tier in ["quick", "full"] {
        in_child(&[("SOFTGEN_TIER", tier)], || {
            let gpu = Gpu::new(SKL_NEO);
            let (input, out) = (
                gpu.buffer(pairs.as_flattened()),
                gpu.zeroed::<u32>(expected.len()),
            );
            gpu.kernel(&source, "")
                .run(&[&input, &out], &[pairs.len()], None);
            assert_eq!(out.read(), expected, "{tier}");
        });
    }
}

#[test]
fn a_selection_of_vectors_may_be_a_minimum_in_only_some_components() {
    let source = "kernel void k(global float4 *v) {
        float4 a = v[0], b = v[1];
        v[2] = a < b ? a.xzyw : b;
        v[3] = a < b ? a.yxwz : b;
    }";
    in_child(&[("SOFTGEN_LANES", "1")], || {
        let gpu = Gpu::new(SKL_NEO);
        let v = gpu.buffer([[1.0_f32, 2.0, 9.0, 4.0], [5.0; 4], [0.0; 4], [0.0; 4]].as_flattened());
        gpu.kernel(source, "").run(&[&v], &[1], None);
        assert_eq!(v.read()[8..], [1.0, 9.0, 5.0, 4.0, 2.0, 1.0, 5.0, 9.0]);
    });
}

/// LLVM stands in for whatever the baseline generator lacks, so only the time would show such a gap.
#[cfg(target_arch = "x86_64")]
#[test]
fn the_quick_code_of_an_ordinary_kernel_is_not_left_to_llvm() {
    let source =
        "kernel void k(global const int *places, global float4 *values, global int *total) {
        local float shared[16];
        int id = get_local_id(0);
        float sum = 0;
        for (int i = 0; i <= places[id]; i++) sum += sin(values[places[i]].y);
        shared[id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(total, (int)shared[15 - id] + 1);
    }";
    for checks in ["0", "1"] {
        let variables = [
            ("SOFTGEN_TIER", "quick"),
            ("SOFTGEN_HOST_CPU", "avx2"),
            ("SOFTGEN_CHECK", checks),
            ("SOFTGEN_TIME_PASSES", "1"),
            ("SOFTGEN_CACHE_DIR", "off"),
        ];
        let printed = in_child(&variables, || {
            let gpu = Gpu::new(SKL_NEO);
            let (places, values) = (gpu.buffer(&[0_i32; 16]), gpu.buffer(&[0_f32; 4]));
            let total = gpu.buffer(&[0_i32]);
            gpu.kernel(source, "")
                .run(&[&places, &values, &total], &[16], Some(&[16]));
            assert_eq!(total.read(), [16]);
        });
        if let Some(Printed { stderr, .. }) = printed {
            let is_left_to_llvm = stderr.contains("machine_code");
            assert!(stderr.contains("baseline"), "{stderr}");
            assert_eq!(
                is_left_to_llvm,
                !is_x86_feature_detected!("avx2"),
                "{stderr}"
            );
        }
    }
}
