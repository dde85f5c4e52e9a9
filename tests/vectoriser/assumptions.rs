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
