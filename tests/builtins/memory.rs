//! Tests vector loads and stores, shuffles, asynchronous copies, address spaces and `printf`.

use crate::common::*;
use half::f16;

#[test]
fn vectors_move_between_all_address_spaces_at_element_alignment() {
    let gpu = Gpu::new(IVB);
    let source = "kernel void k(constant short *in, global short *out, local short *shared) {
        size_t i = get_local_id(0);
        short own[4];
        vstore3(vload3(i, in + 1), 0, own + 1);
        vstore3(vload3(0, own + 1), 15 - i, shared + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < 3)
            vstore16(vload16(i, shared + 1), i, out + 1);
    }";
    let input = gpu.buffer(&Vec::from_iter(0..49i16));
    let output = gpu.buffer(&[-1i16; 50]);
    gpu.kernel(source, "")
        .run(&[&input, &output, &Local(98)], &[16], Some(&[16]));
    let reversed = (0..16)
        .rev()
        .flat_map(|vector| [1, 2, 3].map(|k| 3 * vector + k));
    assert_eq!(
        output.read(),
        [vec![-1], reversed.collect(), vec![-1]].concat()
    );
}

#[test]
fn halves_load_and_store_without_the_half_extension() {
    let gpu = Gpu::new(IVB);
    let source = "kernel void k(global half *in, global half *out) {
        float3 x = vloada_half3(1, in) + vload_half(0, in);
        vstore_half3_rtz(x, 0, out);
        vstore_half3_rtp(x, 1, out);
        vstorea_half3_rtn(x, 2, out);
        vstore_half2(vload_half2(2, in) * 1.0005f, 6, out);
    }";
    let halves = |values: &[f32]| values.iter().map(|&x| f16::from_f32(x)).collect::<Vec<_>>();
    let input = gpu.buffer(&halves(&[
        0.5, 0.0, 0.0, 0.0, 1024.0, -2048.0, 65504.0, 0.0,
    ]));
    let output = gpu.buffer(&halves(&[7.0; 14]));
    gpu.kernel(source, "").run(&[&input, &output], &[1], None);
    let expected: [&[f32]; 4] = [
        &[1024.0, -2047.0, 65504.0],
        &[1025.0, -2047.0, f32::INFINITY, 7.0, 7.0],
        &[1024.0, -2048.0, 65504.0, 7.0],
        &[1025.0, -2050.0],
    ];
    assert_eq!(output.read(), halves(&expected.concat()));
}

#[test]
fn shuffles_use_the_low_bits_of_the_mask() {
    let gpu = Gpu::new(IVB);
    let source = "kernel void k(global uint4 *masks, global float8 *out) {
        size_t i = get_global_id(0);
        float8 low = (float8)(0, 1, 2, 3, 4, 5, 6, 7);
        out[i] = (float8)(shuffle(low.s01, masks[i]), shuffle2(low, low + 8, masks[i]));
    }";
    let mut random = fastrand::Rng::with_seed(7);
    let masks: Vec<[u32; 4]> = (0..50).map(|_| [(); 4].map(|()| random.u32(..))).collect();
    let output = gpu.zeroed::<[[f32; 4]; 2]>(masks.len());
    gpu.kernel(source, "")
        .run(&[&gpu.buffer(&masks), &output], &[masks.len()], None);
    let expected = masks
        .iter()
        .map(|mask| [2, 16].map(|size| mask.map(|m| (m % size) as f32)));
    assert_eq!(output.read(), expected.collect::<Vec<_>>());
}

#[test]
fn asynchronous_copies_stride_on_the_global_side() {
    let source = "kernel void k(global int3 *in, global int3 *out) {
        local int3 tile[74];
        event_t done = async_work_group_strided_copy(tile, in, 37, 3, 0);
        done = async_work_group_copy(tile + 37, in, 37, done);
        prefetch(out, 4);
        wait_group_events(1, &done);
        done = async_work_group_strided_copy(out, tile, 74, 2, 0);
        wait_group_events(1, &done);
    }";
    for device in [IVB, TGL] {
        let gpu = Gpu::new(device);
        let input = gpu.buffer(&Vec::from_iter((1..=111).map(|n| [n; 4])));
        let output = gpu.zeroed::<[i32; 4]>(148);
        gpu.kernel(source, "")
            .run(&[&input, &output], &[5, 3], Some(&[5, 3]));
        let tile = (1..=111).step_by(3).chain(1..=37);
        assert_eq!(
            output.read(),
            Vec::from_iter(tile.flat_map(|n| [[n; 4], [0; 4]]))
        );
    }
}

#[test]
fn a_generic_pointer_knows_its_address_space() {
    let gpu = Gpu::new(SKL_NEO);
    let source = "kernel void k(global int4 *out, local int *shared) {
        size_t i = get_global_id(0);
        int own = 0, *choices[] = {(global int *)out, shared, &own}, *p = choices[i];
        if (to_private(p))
            *to_private(p) = 5;
        out[i] = (int4)(to_global(p) != NULL, to_local(p) != NULL, own, get_fence(p));
    }";
    let output = gpu.zeroed::<[i32; 4]>(3);
    gpu.kernel(source, "-cl-std=CL3.0")
        .run(&[&output, &Local(4)], &[3], None);
    assert_eq!(output.read(), [[1, 0, 0, 2], [0, 1, 0, 1], [0, 0, 5, 0]]);
}

#[test]
fn printf_packs_every_kind_of_argument() {
    let source = r#"kernel void k(int n) {
        if (get_global_id(0) == 1 && printf("plain\n") == 0)
            printf("%c %s %ld %.2f %v3hhd %.1v2hlf\n", 'a', "text", -1L << 40, n / 4.0f,
                   (char3)(1, -2, n), (float2)(n, 0.5f));
    }"#;
    let printed = in_child(&[], || {
        for device in [IVB, SKL_NEO] {
            Gpu::new(device).kernel(source, "").run(&[&3], &[4], None);
        }
    });
    if let Some(Printed { stdout, .. }) = printed {
        let expected = "plain\na text -1099511627776 0.75 1,-2,3 3.0,0.5\n";
        assert!(stdout.contains(&expected.repeat(2)), "{stdout}");
    }
}
