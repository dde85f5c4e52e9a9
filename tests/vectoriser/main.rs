//! The paths of the back end that random kernels seldom reach, each against arithmetic in Rust.

#[path = "../common/mod.rs"]
mod common;

mod accumulators;
mod assumptions;
mod calls;
mod containment;
mod ids;
mod large;
mod proofs;
mod reshaped;
mod rows;
mod vectors;
mod waiting;

use common::*;
use softgen_abi::kernel::Tier;
use softgen_abi::settings;

/// One device for each pointer width.
const WIDTHS: [&str; 2] = [BDW, SKL_NEO];

#[test]
fn the_other_tests_also_pass_in_the_quick_tier() {
    run_other_tests_with(settings::TIER.assign(Tier::Quick));
}

#[test]
fn a_deep_tree_of_calls_is_not_inlined_leaf_by_leaf() {
    const DEPTH: u32 = 17;
    fn reference(depth: u32, x: u32) -> u32 {
        match depth {
            0 => x.wrapping_mul(3).wrapping_add(1) ^ x >> 3,
            _ => reference(depth - 1, reference(depth - 1, x).wrapping_add(depth)),
        }
    }
    let by_value = |depth: u32| {
        format!(
            "uint f{depth}(uint x) {{ return f{0}(f{0}(x) + {depth}); }}",
            depth - 1
        )
    };
    let by_pointer = |depth: u32| {
        format!(
            "void g{depth}(uint *x) {{ uint y = *x; g{0}(&y); *x = y + {depth}; g{0}(x); }}",
            depth - 1
        )
    };
    let source = format!(
        "uint f0(uint x) {{ return x * 3 + 1 ^ x >> 3; }}
        void g0(uint *x) {{ *x = f0(*x); }}
        {}
        kernel void by_value(global uint *p) {{ p[get_global_id(0)] = f{DEPTH}(p[get_global_id(0)]); }}
        kernel void by_pointer(global uint *p) {{ uint x = p[get_global_id(0)]; g{DEPTH}(&x); p[get_global_id(0)] = x; }}",
        (1..=DEPTH).map(|depth| by_value(depth) + &by_pointer(depth)).collect::<String>(),
    );
    let gpu = Gpu::new(BDW);
    let program = gpu.build(&source, "");
    for name in ["by_value", "by_pointer"] {
        let values = gpu.buffer(&[0_u32, 1, 2]);
        program.kernel(name).run(&[&values], &[3], None);
        assert_eq!(
            values.read(),
            [0, 1, 2].map(|x| reference(DEPTH, x)),
            "{name}"
        );
    }
}

#[test]
fn division_by_a_shared_divisor_is_exact() {
    let source = "kernel void k(global const int *a, int b, global int4 *out) {
        int i = get_global_id(0);
        out[i] = (int4)(a[i] / b, (uint)a[i] / (uint)b, a[i] % b, (ushort)a[i] / (ushort)(b | 1));
    }";
    let gpu = Gpu::new(BDW);
    let (kernel, mut random) = (gpu.kernel(source, ""), fastrand::Rng::with_seed(1));
    let divisors = [1, 3, 7, 49, 65_535, 1 << 30, i32::MAX, i32::MIN, -3, -2];
    for b in divisors
        .into_iter()
        .chain((0..40).map(|bits| fastrand::Rng::with_seed(bits).i32(2..=i32::MAX >> (bits % 30))))
    {
        // Multiples of the divisor and their neighbours are where a rounded reciprocal fails.
        let near = |at: i32| {
            (random.i32(..) / b)
                .wrapping_mul(b)
                .wrapping_add(at % 3 - 1)
        };
        let a: Vec<i32> = (0..252)
            .map(near)
            .chain([i32::MIN, i32::MAX, -1, 0])
            .collect();
        let out = gpu.zeroed::<i32>(a.len() * 4);
        kernel.run(&[&gpu.buffer(&a), &b, &out], &[a.len()], None);
        let expected = |&a: &i32| {
            [
                a / b,
                (a as u32 / b as u32) as i32,
                a % b,
                (a as u16 / (b | 1) as u16).into(),
            ]
        };
        assert_eq!(
            out.read(),
            a.iter().flat_map(expected).collect::<Vec<_>>(),
            "{b}"
        );
    }
}

#[test]
fn strided_runs_move_exactly_their_elements() {
    const ITEMS: i32 = 70;
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        for (stride, count) in [
            (1_i32, 1),
            (-1, 1),
            (2, 1),
            (3, 3),
            (4, 3),
            (-4, 4),
            (6, 2),
            (8, 8),
            (17, 2),
            (20, 4),
        ] {
            let source = format!(
                "kernel void k(global const short *in, global short *out, global const int *wide, global int *wide_out) {{
                    int i = get_global_id(0), at = {stride} * ({stride} > 0 ? i : i - {ITEMS} + 1);
                    if (i % 5 == 3) return;
                    short a[{count}]; int b[{count}];
                    for (int k = 0; k < {count}; k++) a[k] = in[at + k], b[k] = wide[at + k];
                    for (int k = 0; k < {count}; k++) out[at + k] = a[{count} - 1 - k];
                    for (int k = 0; k < {count}; k++) wide_out[at + k] = b[{count} - 1 - k];
                }}"
            );
            let wide: Vec<i32> = (1..=stride.abs() * (ITEMS - 1) + count).collect();
            let mut expected = vec![0; wide.len()];
            for i in (0..ITEMS).filter(|i| i % 5 != 3) {
                let at = stride * if stride > 0 { i } else { i - ITEMS + 1 };
                (0..count).for_each(|k| expected[(at + k) as usize] = at + count - k);
            }
            let narrow =
                |values: &[i32]| values.iter().map(|&value| value as i16).collect::<Vec<_>>();
            let (out, wide_out) = (gpu.zeroed::<i16>(wide.len()), gpu.zeroed::<i32>(wide.len()));
            gpu.kernel(&source, "").run(
                &[
                    &gpu.buffer(&narrow(&wide)),
                    &out,
                    &gpu.buffer(&wide),
                    &wide_out,
                ],
                &[ITEMS as usize],
                None,
            );
            assert_eq!(wide_out.read(), expected, "{spec} {stride} {count}");
            assert_eq!(out.read(), narrow(&expected), "{spec} {stride} {count}");
        }
    }
}

#[test]
fn idle_lanes_may_hang_over_both_ends_of_local_memory() {
    let source = "kernel void k(global int *out, int shift) {
        local int small[5];
        int l = get_local_id(0);
        if (l >= shift && l < shift + 5) small[l - shift] = l;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l >= 2 && l < 8) out[l] = small[l - 2] + 100;
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<i32>(9);
        gpu.kernel(source, "")
            .run(&[&out, &30_i32], &[64], Some(&[64]));
        assert_eq!(
            out.read(),
            [0, 0, 130, 131, 132, 133, 134, 100, 0],
            "{spec}"
        );
    }
}

#[test]
fn a_pointer_made_from_a_number_follows_its_buffer() {
    let source = "kernel void k(global int *a, global int *b, global int *out) {
        volatile size_t addresses[] = {(size_t)a, (size_t)b};
        int i = get_global_id(0), sum = 0;
        for (int turn = 0; turn < 6; turn++)
            sum = sum * 10 + ((global int *)addresses[turn / 2 % 2])[i];
        ((global int *)addresses[i % 2])[i] = 9;
        out[i] = sum;
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let (a, b, out) = (
            gpu.buffer(&[1_i32; 200]),
            gpu.buffer(&[2_i32; 200]),
            gpu.zeroed::<i32>(200),
        );
        gpu.kernel(source, "").run(&[&a, &b, &out], &[200], None);
        assert_eq!(out.read(), [112_211; 200], "{spec}");
        assert_eq!(
            (a.read(), b.read()),
            ([9, 1].repeat(100), [2, 9].repeat(100)),
            "{spec}"
        );
    }
}

#[test]
fn an_unsigned_index_that_wraps_is_far_outside() {
    let source = "kernel void k(global const int *in, global int *out) {
        uint up = get_global_id(0) - 1, down = 1 - get_global_id(0);
        out[get_global_id(0)] = (in + up)[0] + (in + up)[1] + 10 * (in + 100 + down)[0];
    }";
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<i32>(64);
    gpu.kernel(source, "")
        .run(&[&gpu.buffer(&[1_i32; 200]), &out], &[64], None);
    assert_eq!(out.read()[..4], [10, 12, 2, 2]);
}

#[test]
fn an_id_turns_negative_as_an_int() {
    let gpu = Gpu::new(BDW);
    let source =
        "kernel void k(global long *out) { out[get_local_id(0)] = (int)get_global_id(0); }";
    let (kernel, out) = (gpu.kernel(source, ""), gpu.zeroed::<i64>(16));
    // This first launch sets the argument.
    kernel.run(&[&out], &[16], Some(&[16]));
    let (offset, size) = (0x7fff_fffc_usize, 16_usize);
    let none = std::ptr::null_mut();
    // SAFETY: the handles are alive, and each pointer is to one size.
    ok(unsafe {
        clEnqueueNDRangeKernel(
            gpu.queue, kernel.raw, 1, &offset, &size, &size, 0, none, none,
        )
    });
    assert!(
        out.read()
            .into_iter()
            .eq((offset..offset + size).map(|id| i64::from(id as i32)))
    );
}

#[test]
fn many_calls_of_built_ins_stay_straight_code() {
    let folder = fresh_folder("straight");
    let variables = [
        ("SOFTGEN_DUMP_DIR", folder.to_str().unwrap()),
        ("SOFTGEN_CACHE_DIR", "off"),
    ];
    let printed = in_child(&variables, || {
        let source = format!(
            "kernel void k(global uint *p) {{ uint x = 0; {} p[get_global_id(0)] = x; }}",
            "x = x * 3 + get_global_id(0);".repeat(400)
        );
        let gpu = Gpu::new(BDW);
        let out = gpu.zeroed::<u32>(2);
        gpu.kernel(&source, "").run(&[&out], &[2], None);
        assert_eq!(
            out.read(),
            [
                0,
                (0..400).fold(0_u32, |x, _| x.wrapping_mul(3).wrapping_add(1))
            ]
        );
    });
    if printed.is_some() {
        assert!(
            !std::fs::read_to_string(folder.join("k.ir"))
                .unwrap()
                .contains("branch")
        );
    }
}

#[test]
fn exchanges_at_one_place_lose_nothing() {
    const ITEMS: u32 = 50_000;
    let source = "kernel void k(global uint *cell, global uint *taken) {
        uint i = get_global_id(0), seen;
        taken[i] = atomic_xchg(cell, i + 1);
        do seen = cell[1]; while (atomic_cmpxchg(cell + 1, seen, seen + 3) != seen);
    }";
    let gpu = Gpu::new(BDW);
    let (cell, taken) = (gpu.zeroed::<u32>(2), gpu.zeroed::<u32>(ITEMS as usize));
    gpu.kernel(source, "")
        .run(&[&cell, &taken], &[ITEMS as usize], None);
    let (cell, mut all) = (cell.read(), taken.read());
    all.push(cell[0]);
    all.sort_unstable();
    assert!(all.into_iter().eq(0..=ITEMS));
    assert_eq!(cell[1], 3 * ITEMS);
}

#[test]
fn private_arrays_may_swap_roles() {
    let source = "kernel void k(global uint *out, int n) {
        uint id = get_global_id(0), a[9], b[9], *old = a, *new = b;
        for (int i = 0; i < n; i++) old[i] = id + i;
        for (uint round = 0; round < id % 5; round++) {
            for (int i = 0; i < n; i++) new[i] = old[(i + 1) % n] * 3 + old[i];
            uint *spare = old; old = new; new = spare;
        }
        out[id] = old[id % n];
    }";
    let expected = |id: u32| {
        let next = |old: [u32; 9], _| std::array::from_fn(|i| old[(i + 1) % 9] * 3 + old[i]);
        (0..id % 5).fold(std::array::from_fn(|i| id + i as u32), next)[id as usize % 9]
    };
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<u32>(100);
        gpu.kernel(source, "").run(&[&out, &9], &[100], None);
        assert_eq!(
            out.read(),
            (0..100).map(expected).collect::<Vec<_>>(),
            "{spec}"
        );
    }
}

#[test]
fn scalar_code_goes_on_after_an_atomic_that_the_driver_has_located() {
    in_child(&[("SOFTGEN_LANES", "1")], || {
        let source = "kernel void k(global uint *out, int far) {
            local uint counters[8];
            counters[get_local_id(0)] = 5;
            barrier(CLK_LOCAL_MEM_FENCE);
            uint old = atomic_add(counters + get_local_id(0) + far, 1);
            out[get_global_id(0)] = old + counters[get_local_id(0)];
        }";
        for device in WIDTHS {
            let gpu = Gpu::new(device);
            let out = gpu.zeroed::<u32>(8);
            for (far, expected) in [(0, 11), (-100, 5)] {
                gpu.kernel(source, "").run(&[&out, &far], &[8], Some(&[8]));
                assert_eq!(out.read(), [expected; 8], "{device} {far}");
            }
        }
    });
}
