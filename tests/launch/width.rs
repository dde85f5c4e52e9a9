//! A kernel gets the SIMD width that Intel's compiler gives it, and the sizes that NEO reports.
//!
//! The expected values are the answers of NEO 22.43 for Tiger Lake. Its widths for Skylake are the
//! same.

use crate::common::*;

const CL_KERNEL_SPILL_MEM_SIZE_INTEL: cl_uint = 0x4109;

/// Expressions of the work-item's value `v` and the buffer `p`, with the width of a kernel that
/// stores one.
const CALLS: &[(&str, usize)] = &[
    ("v", 32),
    ("get_sub_group_size()", 32),
    ("get_max_sub_group_size()", 32),
    ("get_sub_group_local_id()", 32),
    ("get_sub_group_id()", 32),
    ("get_num_sub_groups()", 32),
    ("(sub_group_barrier(CLK_GLOBAL_MEM_FENCE), p[1])", 32),
    ("sub_group_any(v)", 32),
    ("sub_group_reduce_add(v)", 32),
    ("sub_group_reduce_max(v)", 32),
    ("sub_group_scan_inclusive_add(v)", 32),
    ("sub_group_scan_exclusive_add(v)", 32),
    ("sub_group_ballot(v).x", 32),
    ("sub_group_elect()", 32),
    ("sub_group_non_uniform_reduce_add(v)", 32),
    ("sub_group_clustered_reduce_add(v, 4)", 32),
    ("work_group_reduce_add(v)", 32),
    ("work_group_broadcast(v, 1)", 32),
    ("sub_group_broadcast(v, 1)", 16),
    ("sub_group_broadcast_first(v)", 16),
    ("sub_group_non_uniform_all_equal(v)", 16),
    (SHUFFLE, 16),
    ("intel_sub_group_shuffle_xor(v, 1)", 16),
    ("intel_sub_group_shuffle_down(v, v, 1)", 16),
    ("intel_sub_group_shuffle_up(v, v, 1)", 16),
    ("intel_sub_group_block_read(p)", 16),
    ("(intel_sub_group_block_write(p + 64, v), v)", 16),
    ("sub_group_shuffle(v, v)", 16),
    ("sub_group_shuffle_xor(v, 1)", 16),
    ("work_group_scan_inclusive_add(v)", 16),
    ("far(p, v)", 8),
    ("depth(v)", 8),
];
const SHUFFLE: &str = "intel_sub_group_shuffle(v, v)";

/// Required work-group sizes, with the width of a plain kernel and of one that shuffles.
const GROUPS: &[(&str, usize, usize)] = &[
    ("8, 1, 1", 8, 8),
    ("1, 8, 1", 8, 8),
    ("4, 1, 1", 8, 8),
    ("16, 1, 1", 16, 16),
    ("8, 2, 1", 16, 16),
    ("8, 4, 1", 32, 16),
    ("8, 8, 1", 32, 16),
    ("16, 8, 1", 32, 16),
    ("32, 1, 1", 32, 16),
];

const FUNCTIONS: &str = "
    __attribute__((noinline)) uint far(global uint *p, uint v) { return p[v] * p[v + 9]; }
    uint depth(uint v) { return v < 2 ? v : depth(v - 1) + depth(v - 2); }";

/// A kernel's attribute, the statements that change `v`, and its width.
type Probe = (String, String, usize);

fn source(probes: &[Probe]) -> String {
    let kernel = |(index, (attribute, body, _)): (usize, &Probe)| {
        format!(
            "__attribute__(({attribute})) kernel void k{index}(global uint *p, uint n) {{
                uint id = get_global_id(0), v = p[id]; {body}; p[id] = 1 + v;
            }}\n"
        )
    };
    FUNCTIONS.to_owned() + &probes.iter().enumerate().map(kernel).collect::<String>()
}

/// Tiger Lake prefers work-groups of twice the width.
fn width(kernel: &Kernel) -> usize {
    kernel.group_info::<usize>(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) / 2
}

fn assert_widths(probes: &[Probe], options: &str) {
    let gpu = Gpu::new(TGL);
    let program = gpu.build(source(probes), &format!("-cl-std=CL3.0 {options}"));
    for (index, probe) in probes.iter().enumerate() {
        let kernel = program.kernel(&format!("k{index}"));
        assert_eq!(width(&kernel), probe.2, "{probe:?}");
    }
}

/// Returns statements that keep `count` values of four bytes live through a loop.
fn keep_live(count: usize) -> String {
    format!(
        "uint a[{count}];
        _Pragma(\"unroll\") for (int i = 0; i < {count}; i++) a[i] = p[id + 64 * i];
        for (uint turn = 0; turn < n; turn++)
            _Pragma(\"unroll\") for (int i = 0; i < {count}; i++) a[i] = a[i] * a[i] + turn;
        _Pragma(\"unroll\") for (int i = 0; i < {count}; i++) v ^= a[i]"
    )
}

#[test]
fn the_width_follows_from_calls_and_work_groups() {
    let probe = |attribute: &str, value, width| (attribute.into(), format!("v = {value}"), width);
    let mut probes: Vec<_> = CALLS.iter().map(|&(it, n)| probe("", it, n)).collect();
    for &(size, plain, shuffling) in GROUPS {
        let attribute = format!("reqd_work_group_size({size})");
        probes.push(probe(&attribute, "v", plain));
        probes.push(probe(&attribute, SHUFFLE, shuffling));
    }
    probes.push(probe("work_group_size_hint(8, 1, 1)", "v", 8));
    probes.push(probe("intel_reqd_sub_group_size(32)", SHUFFLE, 32));
    assert_widths(&probes, "");
}

#[test]
fn the_width_follows_from_loops_and_live_values() {
    let bodies = [
        ("while (v > 9) v = p[v]".into(), 16),
        ("for (uint i = 0; i < v; i++) p[i] ^= id".into(), 16),
        (
            "for (uint i = id; i < n; i += get_global_size(0)) p[i]++".into(),
            32,
        ),
        (
            "if (id < n) for (uint i = 0; i < n; i++) v += p[i + id]".into(),
            32,
        ),
        (
            "for (uint i = 0; i < n; i++) while (v > i) v = p[v]".into(),
            32,
        ),
        (keep_live(8), 32),
        (keep_live(28), 16),
        (keep_live(90), 8),
    ];
    assert_widths(&bodies.map(|(body, n)| (String::new(), body, n)), "");
}

#[test]
fn a_launch_has_the_width_that_the_queries_report() {
    let gpu = Gpu::new(TGL);
    for (statement, size) in [("", 32), ("v = sub_group_broadcast(v, 0);", 16)] {
        let source = format!(
            "kernel void k(global uint *p) {{
                uint v = p[get_global_id(0)]; {statement}
                p[get_global_id(0)] = sub_group_reduce_add(v);
            }}"
        );
        let kernel = gpu.kernel(source, "");
        let values = gpu.buffer(&[1u32; 64]);
        kernel.run(&[&values], &[64], Some(&[64]));
        assert_eq!(values.read(), [size; 64]);
        assert_eq!(width(&kernel), size as usize);
    }
}

#[test]
fn neo_counts_private_arrays_as_spill_and_rounds_local_variables_up() {
    let gpu = Gpu::new(TGL);
    for (length, private, spill) in [
        (8, 0, 0),
        (65, 0, 16384),
        (16384, 0, 2 << 20),
        (20000, 0, 2 << 20),
    ] {
        let source = format!(
            "kernel void k(global int *p) {{
                local int shared[9];
                int a[{length}], id = get_global_id(0);
                for (int i = 0; i < p[0]; i++) a[p[i + id]] = i;
                shared[p[1]] = a[p[id]];
                barrier(CLK_LOCAL_MEM_FENCE);
                p[id] = shared[p[2]];
            }}"
        );
        let kernel = gpu.kernel(source, "");
        let queries = [
            CL_KERNEL_PRIVATE_MEM_SIZE,
            CL_KERNEL_SPILL_MEM_SIZE_INTEL,
            CL_KERNEL_LOCAL_MEM_SIZE,
        ];
        let sizes = queries.map(|name| kernel.group_info::<u64>(name));
        assert_eq!(sizes, [private, spill, 64], "{length}");
    }
}

#[test]
fn a_kernel_that_is_not_optimised_is_narrow() {
    assert_widths(&[(String::new(), String::new(), 8)], "-cl-opt-disable");
}

#[test]
fn a_sub_group_shares_local_memory_without_a_barrier() {
    let source = "kernel void k(global int *p) {
        local int tile[16][17];
        int id = get_local_id(2);
        for (int j = 0; j < 4; j++) {
            int4 row = vload4(4 * id + j, p);
            for (int i = 0; i < 4; i++)
                tile[4 * j + i][id] = row[i];
        }
        for (int j = 0; j < 4; j++)
            vstore4(vload4(j, tile[id]), 4 * id + j, p);
    }";
    let transposed = Vec::from_iter((0..256).map(|at| at % 16 * 16 + at / 16));
    for spec in [HSW, TGL] {
        let gpu = Gpu::new(spec);
        let matrix = gpu.buffer(&Vec::from_iter(0..256));
        gpu.kernel(source, "")
            .run(&[&matrix], &[1, 1, 16], Some(&[1, 1, 16]));
        assert_eq!(matrix.read(), transposed, "{spec}");
    }
}

#[test]
fn lock_step_does_not_narrow_a_kernel_under_beignet() {
    let source = "__attribute__((reqd_work_group_size(8, 64, 1)))
    kernel void k(global int *p) {
        local int own[512];
        int id = 8 * get_local_id(1) + get_local_id(0);
        own[id] = id;
        p[id] = own[id + p[id]];
    }";
    let gpu = Gpu::new(SKL);
    let out = gpu.zeroed::<i32>(512);
    gpu.kernel(source, "")
        .run(&[&out], &[8, 64], Some(&[8, 64]));
    assert_eq!(out.read(), Vec::from_iter(0..512));
}
