//! Kernels whose work the compiler or the driver merges, reorders or shares out in another way.

use super::WIDTHS;
use crate::common::*;

#[test]
fn updates_of_adjacent_bins_are_all_made_also_at_the_edge_of_local_memory() {
    const BINS: usize = 43;
    let source = "kernel void k(global const uint *keys, global uint *totals, local uint *bins, int shift) {
        uint l = get_local_id(0), key = keys[get_global_id(0)];
        if (l < 43) bins[l] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (key % 7) for (int i = 0; i < 6; i++) atomic_add(bins + (int)(key % 9 * 5) + i, keys[i] + l);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < 43) atomic_add(totals + shift + l, bins[l]);
        atomic_max(totals + 64 + l, key);
    }";
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<u32> = (0..64 * 500).map(|_| random.u32(..1 << 20)).collect();
    for (spec, shift) in WIDTHS.into_iter().flat_map(|spec| [(spec, 0), (spec, 1)]) {
        let mut expected = [0_u32; 128];
        for (id, &key) in keys.iter().enumerate() {
            let first = key as usize % 9 * 5;
            for i in (0..6).filter(|i| key % 7 != 0 && first + i < BINS) {
                let total = &mut expected[shift + first + i];
                *total = total.wrapping_add(keys[i] + id as u32 % 64);
            }
            expected[64 + id % 64] = key.max(expected[64 + id % 64]);
        }
        let gpu = Gpu::new(spec);
        let totals = gpu.zeroed::<u32>(128);
        let args: [&dyn Arg; 4] = [
            &gpu.buffer(&keys),
            &totals,
            &Local(BINS * 4),
            &(shift as i32),
        ];
        gpu.kernel(source, "")
            .run(&args, &[keys.len()], Some(&[64]));
        assert_eq!(totals.read(), expected, "{spec} {shift}");
    }
}

#[test]
fn many_accumulators_each_take_their_steps_in_order() {
    let source = "__attribute__((intel_reqd_sub_group_size(16)))
    kernel void k(global const float *in, global float *out, int rounds) {
        int l = get_local_id(0);
        float sums[24] = {0};
        for (int round = 0; round < rounds; round++) {
            float shared[2] = {in[round * 32 + l], in[round * 32 + 16 + l]};
            #pragma unroll
            for (int step = 0; step < 5; step++)
                #pragma unroll
                for (int i = 0; i < 24; i++)
                    sums[i] = fma(sub_group_broadcast(shared[i % 2], (i + step) % 16), in[step * 16 + l], sums[i]);
        }
        for (int i = 0; i < 24; i++) out[i * 16 + l] = sums[i];
    }";
    let input: Vec<f32> = (0..96).map(|i| (i as f32).sin() * 1e3).collect();
    let expected = (0..24 * 16).map(|at| {
        let (i, lane) = (at / 16, at % 16);
        (0..15).fold(0.0, |sum, turn| {
            let (round, step) = (turn / 5, turn % 5);
            input[round * 32 + i % 2 * 16 + (i + step) % 16].mul_add(input[step * 16 + lane], sum)
        })
    });
    let gpu = Gpu::new(TGL);
    let out = gpu.zeroed::<f32>(24 * 16);
    gpu.kernel(source, "-cl-std=CL3.0")
        .run(&[&gpu.buffer(&input), &out, &3], &[16], Some(&[16]));
    assert_eq!(out.read(), Vec::from_iter(expected));
}

#[test]
fn a_kernel_of_wide_vectors_keeps_each_element_in_its_place() {
    let source = "kernel void k(global const uchar *in, global uchar *out) {
        int i = get_global_id(0);
        uchar16 a = vload16(i, in), b = vload16(i, in + 3);
        ushort16 product = convert_ushort16(a) * convert_ushort16(b.s33337777bbbbffff);
        vstore16(add_sat(convert_uchar16(product >> (ushort)8), min(a, b)), i, out);
    }";
    // The last work-item reads and writes beyond the end.
    let mut random = fastrand::Rng::with_seed(2);
    let input: Vec<u8> = (0..16 * 100 - 5).map(|_| random.u8(..)).collect();
    let read = |at: usize| input.get(at).copied().unwrap_or(0);
    let expected = (0..input.len()).map(|at| {
        let product = u16::from(read(at)) * u16::from(read((at | 3) + 3));
        ((product >> 8) as u8).saturating_add(read(at).min(read(at + 3)))
    });
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<u8>(input.len());
        gpu.kernel(source, "")
            .run(&[&gpu.buffer(&input), &out], &[100], None);
        assert_eq!(out.read(), Vec::from_iter(expected.clone()), "{spec}");
    }
}

#[test]
fn a_loop_with_many_results_gives_each_lane_those_of_its_last_iteration() {
    let source = "kernel void k(global uint *out) {
        uint id = get_global_id(0), v[7] = {1, 2, 3, 4, 5, 6, 7}, turns = 0;
        do {
            for (int i = 0; i < 7; i++) v[i] = v[i] * 5 + v[(i + 1) % 7] + turns;
        } while (++turns < id * 7 % 11);
        for (int i = 0; i < 7; i++) out[id * 7 + i] = v[i];
    }";
    let expected = (0..50_u32).flat_map(|id| {
        let mut v = [1_u32, 2, 3, 4, 5, 6, 7];
        for (turn, i) in (0..(id * 7 % 11).max(1)).flat_map(|turn| (0..7).map(move |i| (turn, i))) {
            v[i] = v[i]
                .wrapping_mul(5)
                .wrapping_add(v[(i + 1) % 7])
                .wrapping_add(turn);
        }
        v
    });
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<u32>(350);
    gpu.kernel(source, "").run(&[&out], &[50], None);
    assert_eq!(out.read(), Vec::from_iter(expected));
}

#[test]
fn a_volatile_variable_holds_its_latest_value() {
    let source = "kernel void k(global int *out) {
        int id = get_global_id(0), sum = 0;
        volatile int once = id * 2, twice = 1, in_loop;
        if (id % 3) twice = 2;
        for (int i = 0; i <= id % 4; i++) { in_loop = i; sum += in_loop; }
        out[id] = once * 1000 + twice * 100 + sum * 10 + in_loop;
    }";
    let gpu = Gpu::new(BDW);
    let out = gpu.zeroed::<i32>(40);
    gpu.kernel(source, "").run(&[&out], &[40], None);
    let expected = |id: i32| {
        id * 2000 + (1 + i32::from(id % 3 != 0)) * 100 + (0..=id % 4).sum::<i32>() * 10 + id % 4
    };
    assert_eq!(out.read(), Vec::from_iter((0..40).map(expected)));
}

#[test]
fn later_launches_run_every_work_item_once_in_their_new_groups() {
    let source = "kernel void slow(global uint *out, int steps) {
        uint at = get_global_id(1) * get_global_size(0) + get_global_id(0), x = at;
        for (int i = 0; i < steps; i++) x = (x ^ x >> 7) * 9 + 1;
        out[at] += x;
    }
    kernel void streaming(global uint *out, int steps) {
        uint at = get_global_id(1) * get_global_size(0) + get_global_id(0);
        out[at] += at + steps;
    }";
    let gpu = Gpu::new(SKL_NEO);
    let program = gpu.build(source, "");
    let cases = [
        ("slow", [7, 1], 400_000),
        ("slow", [3, 10], 200_000),
        ("streaming", [1001, 37], 0),
    ];
    for (name, size, steps) in cases {
        let out = gpu.zeroed::<u32>(size[0] * size[1]);
        for _ in 0..3 {
            program.kernel(name).run(&[&out, &steps], &size, None);
            gpu.finish();
        }
        let step = |x: u32, _| (x ^ x >> 7).wrapping_mul(9).wrapping_add(1);
        let expected =
            (0..(size[0] * size[1]) as u32).map(|at| (0..steps).fold(at, step).wrapping_mul(3));
        assert_eq!(out.read(), Vec::from_iter(expected), "{name} {size:?}");
    }
}

#[test]
fn a_gathered_struct_is_read_whole_or_up_to_the_edge() {
    const RECORDS: i32 = 20;
    let picks: Vec<i32> = (0..45).map(|i| i * 7 % (RECORDS + 6) - 3).collect();
    for (spec, count) in WIDTHS.into_iter().cycle().zip([3, 5, 6, 7, 9, 12, 15]) {
        let source = format!(
            "typedef struct {{ int a[{count}]; }} Record;
            kernel void k(global const int *picks, global const int *words, global Record *out, int skip) {{
                int i = get_global_id(0);
                if (i % 6 != 5) out[i] = ((global const Record *)(words + skip))[picks[i]];
            }}"
        );
        let gpu = Gpu::new(spec);
        let kernel = gpu.kernel(&source, "");
        let words: Vec<i32> = (1..=RECORDS * count).collect();
        for (skip, limits) in [(0, 0..=RECORDS - 1), (1, 0..=RECORDS - 2), (-2, -9..=99)] {
            let picks = Vec::from_iter(
                picks
                    .iter()
                    .map(|&it| it.clamp(*limits.start(), *limits.end())),
            );
            let out = gpu.zeroed::<i32>(picks.len() * count as usize);
            let args: [&dyn Arg; 4] = [&gpu.buffer(&picks), &gpu.buffer(&words), &out, &skip];
            kernel.run(&args, &[picks.len()], None);
            let expected = (0..picks.len())
                .flat_map(|i| (0..count).map(move |at| (i, at)))
                .map(|(i, at)| {
                    let word = words.get((skip + picks[i] * count + at) as usize);
                    word.filter(|_| i % 6 != 5).copied().unwrap_or(0)
                });
            assert_eq!(
                out.read(),
                Vec::from_iter(expected),
                "{spec} {count} {skip}"
            );
        }
    }
}

#[test]
fn an_update_by_zero_sees_what_a_later_sub_group_writes() {
    let source = "kernel void k(global int *out) {
        local int flag;
        if (get_local_id(0) == 0) flag = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 63) { atomic_add(out, 5); atomic_xchg(&flag, 1); }
        if (get_sub_group_id() == 0) {
            while (!atomic_or(&flag, 0)) {}
            if (get_local_id(0) == 0) out[1] = atomic_add(out, 0);
        }
    }";
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<i32>(2);
    gpu.kernel(source, "-cl-std=CL3.0")
        .run(&[&out], &[64], Some(&[64]));
    assert_eq!(out.read(), [5, 5]);
}
