//! Kernels that lean on what the analyses and passes assume: about unset variables, idle lanes,
//! wrapping, aliasing and convergence.

use crate::WIDTHS;
use crate::common::*;

#[test]
fn a_skipped_branch_leaves_no_stride_behind() {
    let source = "constant int table[16 * 100000 + 2] = {7};
    kernel void k(global int *out, global const int *kind) {
        int l = get_local_id(0), i = 0;
        if (kind[l] & 1) {
            if (kind[l] > 5) {
                i = (kind[0] & 1) + (16 - l) * 100000;
                out[100 + l] = 1;
            } else if (kind[l] < 3) {
                out[200 + l] = out[300 + l] = 2;
            }
            out[l] = table[i];
        }
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let (out, kinds) = (gpu.zeroed::<i32>(400), gpu.buffer(&[1, 0].repeat(8)));
        gpu.kernel(source, "")
            .run(&[&out, &kinds], &[16], Some(&[16]));
        assert_eq!(out.read()[..16], [7, 0].repeat(8), "{spec}");
    }
}

#[test]
fn a_private_array_is_the_same_by_name_and_through_a_table() {
    let bodies = [
        ("int x = p[0]; a[1] = 100; x += p[1];", 101),
        ("p[0] = 50; int x = a[0] + b[0]; p[1] = 60;", 53),
        (
            "p[0] = 50; a[0] = 9; p[1] = 60; int x = table[zero[g + 1]][zero[g + 2]];",
            9,
        ),
    ];
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (body, expected) in bodies {
            let source = format!(
                "kernel void k(global int *out, global const int *zero) {{
                    int g = get_global_id(0), a[2] = {{1, 2}}, b[2] = {{3, 4}};
                    int *table[2] = {{a, b}}, *p = table[zero[g]];
                    {body}
                    out[g] = x;
                }}"
            );
            let out = gpu.zeroed::<i32>(64);
            gpu.kernel(&source, "")
                .run(&[&out, &gpu.zeroed::<i32>(66)], &[64], None);
            assert_eq!(out.read(), [expected; 64], "{spec}: {body}");
        }
    }
}

#[test]
fn a_move_may_overlap_itself_under_another_name() {
    let source = "kernel void k(global int *data, int n, int to, int from) {
        global int *row = data + 10 * get_global_id(0), *volatile stored = row;
        __builtin_memmove(row + to, stored + from, 4 * n);
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (to, from) in [(1, 0), (0, 1)] {
            let mut expected: Vec<i32> = (0..50).collect();
            let data = gpu.buffer(&expected);
            gpu.kernel(source, "")
                .run(&[&data, &9, &(to as i32), &(from as i32)], &[5], None);
            for row in expected.chunks_mut(10) {
                row.copy_within(from..from + 9, to);
            }
            assert_eq!(data.read(), expected, "{spec}");
        }
    }
}

#[test]
fn one_buffer_may_be_two_arguments() {
    let bodies = [
        ("int x = a[0]; b[1] = 7; x += a[1];", 8),
        ("a[0] = 5; int x = b[0]; a[1] = 6;", 5),
        (
            "int x = 0; for (int k = 0; k < n; k++) x += a[k], b[k + 1] = 2;",
            1 + 2 * 29,
        ),
        // The inner loop reads in tiles, which must not outlive it.
        (
            "int x = 0; for (int r = 0; r < n / 10; r++) { for (int k = 0; k < n - 23; k++) x += a[k]; b[2] = 0; }",
            7 + 6 + 6,
        ),
    ];
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (body, expected) in bodies {
            let source = format!(
                "kernel void k(global int *a, global int *b, int n, global int *out) {{
                    int g = get_global_id(0);
                    a += 64 * g, b += 64 * g;
                    {body}
                    out[g] = x;
                }}"
            );
            let (data, out) = (gpu.buffer(&[1; 64 * 50]), gpu.zeroed::<i32>(50));
            gpu.kernel(&source, "")
                .run(&[&data, &data, &30, &out], &[50], None);
            assert_eq!(out.read(), [expected; 50], "{spec}: {body}");
        }
    }
}

/// Each body tempts an optimiser to move, merge or repeat an operation across lanes.
#[test]
fn a_sub_group_function_sees_the_lanes_that_reach_it() {
    type Expected = fn(i32) -> i32;
    let bodies: [(&str, Expected); 9] = [
        (
            "if (l & 1) x = ACTIVE + 1; else if (l & 2) x = ACTIVE + 1; else x = ACTIVE + 1;",
            |l| [5, 9][l as usize & 1],
        ),
        ("x = ACTIVE; if (l < 4) x += ACTIVE;", |l| {
            if l < 4 { 20 } else { 16 }
        }),
        ("int all = ACTIVE; if (l < 4) x = all;", |l| {
            if l < 4 { 16 } else { 0 }
        }),
        ("for (int k = 0; k <= l; k++) x += ACTIVE;", |l| {
            (16 - l..=16).sum()
        }),
        ("for (int k = 0; k <= l; k++) x += called();", |l| {
            (16 - l..=16).sum()
        }),
        ("int k = 0; do x = ACTIVE; while (k++ < l);", |l| 16 - l),
        (
            "int k = 0; while (k < n) { x += ACTIVE; if (l + ++k & 1) continue; out[l] = k; }",
            |_| 64,
        ),
        (
            "switch (l % 4) { case 0: out[l] = 1; case 1: x = ACTIVE; }",
            |l| if l % 4 < 2 { 8 } else { 0 },
        ),
        (
            "while (!x) if (sub_group_broadcast_first(l % 3) == l % 3) x = ACTIVE;",
            |l| if l % 3 == 0 { 6 } else { 5 },
        ),
    ];
    let gpu = Gpu::new(TGL);
    for (body, expected) in bodies {
        let source = format!(
            "#define ACTIVE popcount(sub_group_ballot(1).x)
            __attribute__((noinline)) int called(void) {{ return ACTIVE; }}
            __attribute__((intel_reqd_sub_group_size(16)))
            kernel void k(global int *out, int n) {{
                int l = get_sub_group_local_id(), x = 0;
                {body}
                out[l] = x;
            }}"
        );
        let out = gpu.zeroed::<i32>(16);
        gpu.kernel(&source, "-cl-std=CL3.0")
            .run(&[&out, &4], &[16], Some(&[16]));
        assert_eq!(
            out.read(),
            (0..16).map(expected).collect::<Vec<_>>(),
            "{body}"
        );
    }
}

#[test]
fn a_shuffle_reads_the_iteration_in_which_it_stands() {
    let source = "__attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(global float *out, global const int *rounds) {
        int lane = get_sub_group_local_id(), left = rounds[lane];
        uint mine = as_uint(1.0f) + lane, seen;
        do {
            mine += 0x00800000;
            seen = intel_sub_group_shuffle(mine, 0);
        } while (--left > 0);
        out[lane] = as_float(seen) + 0.5f;
    }";
    let gpu = Gpu::new(SKL_NEO);
    let rounds = [8, 7, 6, 5, 4, 3, 2, 1];
    let out = gpu.zeroed::<f32>(8);
    gpu.kernel(source, "")
        .run(&[&out, &gpu.buffer(&rounds)], &[8], Some(&[8]));
    assert_eq!(out.read(), rounds.map(|n| 2_f32.powi(n) + 0.5));
}

#[test]
fn an_index_may_wrap_in_idle_lanes() {
    const ITEMS: usize = 100;
    // The first two indices pass their type's end after the last work-item, and the others do so
    // before the first.
    let cases = [
        ("int", "i - first", i32::MAX as u32 - 99),
        ("uint", "i - first", u32::MAX - 99),
        ("int", "first + 99 - i", i32::MAX as u32 - 99),
        ("int", "i - first", i32::MIN as u32),
    ];
    let input: Vec<i32> = (1..=ITEMS as i32).collect();
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (ty, index, first) in cases {
            let source = format!(
                "kernel void k(global int *out, global const int *in, {ty} first) {{
                    uint id = get_global_id(0) - 3;
                    {ty} i = id + first;
                    if (id < {ITEMS}) out[{index}] = in[{index}];
                }}"
            );
            let out = gpu.zeroed::<i32>(ITEMS);
            gpu.kernel(&source, "")
                .run(&[&out, &gpu.buffer(&input), &first], &[ITEMS + 5], None);
            assert_eq!(out.read(), input, "{spec}: {ty} {index} from {first}");
        }
    }
}

/// The broadcasts hide from LLVM that both arms are equal, so the index counts as varying until the
/// arms have become one block. The accesses reach the driver, because they end outside the buffer.
#[test]
fn an_index_may_turn_out_uniform_only_at_the_end() {
    let source = "kernel void k(global int *data, global int4 *out, uint n) {
        uint l = get_local_id(0), i;
        if (l & 1) i = n ^ sub_group_broadcast(1, 0);
        else i = (n ^ sub_group_broadcast(1, 1)) + sub_group_broadcast(0, 0);
        out[l] = vload4(0, data + i);
        if (l == 5) vstore4((int4)(10, 20, 30, 40), 0, data + i);
    }";
    let gpu = Gpu::new(SKL_NEO);
    let (data, out) = (gpu.buffer(&[0, 1, 2, 3, 4]), gpu.zeroed::<[i32; 4]>(16));
    gpu.kernel(source, "-cl-std=CL3.0")
        .run(&[&data, &out, &3_u32], &[16], Some(&[16]));
    assert_eq!(out.read(), [[2, 3, 4, 0]; 16]);
    assert_eq!(data.read(), [0, 1, 10, 20, 30]);
}

#[test]
fn pointers_keep_their_order_in_a_buffer_of_more_than_2_gib() {
    const SIZE: u32 = 2560 << 20;
    let source = "kernel void k(global const uchar *data, uint n, global uint *out) {
        uint count = 0;
        for (global const uchar *p = data + get_global_id(0); p < data + n; p += 1 << 20) count++;
        out[0] = count;
        out[1] = (size_t)(data + n) > (size_t)(data + out[1]);
    }";
    let gpu = Gpu::new(SKL);
    // The buffer is never touched, so it takes no memory.
    // SAFETY: the context is alive, and no host memory is passed.
    let data = created(|error| unsafe {
        clCreateBuffer(gpu.context, 0, SIZE as usize, std::ptr::null_mut(), error)
    })
    .unwrap();
    let out = gpu.zeroed::<u32>(2);
    gpu.kernel(source, "")
        .run(&[&data, &SIZE, &out], &[1], None);
    assert_eq!(out.read(), [2560, 1]);
    // SAFETY: this is the one reference.
    ok(unsafe { clReleaseMemObject(data) });
}

#[test]
fn pointers_that_are_cast_to_integers_keep_their_order() {
    let source = "#define ORDER(type, p) ((type)(p + i) < (type)(p + j)) + 2 * ((type)(p + i) >= (type)(p + j))
    #define BOTH(p) ORDER(intptr_t, p) + 4 * (ORDER(uintptr_t, p))
    kernel void k(global int *data, local int *tile, global const int *picks, global int4 *out) {
        int g = get_global_id(0), i = picks[g / 8], j = picks[g % 8], own[8];
        out[g] = (int4)(BOTH(data), BOTH(tile), BOTH(own), BOTH(picks));
    }";
    let expected = |g: usize| [if g / 8 < g % 8 { 5 } else { 10 }; 4];
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let (data, out) = (gpu.zeroed::<i32>(8), gpu.zeroed::<[i32; 4]>(64));
        let picks = gpu.buffer(&[0, 1, 2, 3, 4, 5, 6, 7]);
        gpu.kernel(source, "")
            .run(&[&data, &Local(32), &picks, &out], &[64], None);
        assert_eq!(
            out.read(),
            (0..64).map(expected).collect::<Vec<_>>(),
            "{spec}"
        );
    }
}

/// C does not allow a pointer before its array, but on a GPU this common loop ends all the same.
#[test]
fn a_pointer_that_steps_back_past_the_start_is_below_it() {
    const ROW: usize = 50_000;
    let source = "kernel void k(global const int *data, int row, global int *out) {
        int count = 0, i = get_global_id(0);
        for (global const int *p = data + 2 * row + i; p >= data && count < 9; p -= row + count)
            count++;
        out[i] = count;
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let (data, out) = (gpu.zeroed::<i32>(3 * ROW), gpu.zeroed::<i32>(8));
        gpu.kernel(source, "")
            .run(&[&data, &(ROW as i32), &out], &[8], None);
        assert_eq!(out.read(), [2, 2, 2, 3, 3, 3, 3, 3], "{spec}");
    }
}

#[test]
fn idle_lanes_do_not_multiply_a_large_private_array() {
    const WORDS: u32 = 2 << 20;
    let fill = format!(
        "uint fill(uint n, uint pick) {{
            uint big[{WORDS}];
            for (uint i = 0; i < n; i++) big[i] = i * 3 ^ get_global_id(0);
            return big[pick % n];
        }}
        kernel void k(global uint *p, uint n) {{ p[get_global_id(0)] = fill(n, p[get_global_id(0)]); }}"
    );
    let records = records_of_child(&[], || {
        let gpu = Gpu::new(SKL_NEO);
        for attribute in ["", "__attribute__((noinline)) "] {
            let pick = gpu.buffer(&[WORDS - 1]);
            gpu.kernel(attribute.to_owned() + &fill, "")
                .run(&[&pick, &WORDS], &[1], None);
            assert_eq!(pick.read(), [(WORDS - 1) * 3]);
        }
    });
    let lanes = records.iter().flatten().filter_map(|record| match record {
        softgen_abi::record::Record::KernelLoaded { lanes, .. } => Some(*lanes),
        _ => None,
    });
    assert_eq!(lanes.map(|lanes| lanes <= 2).collect::<Vec<_>>(), [true; 2]);
}
