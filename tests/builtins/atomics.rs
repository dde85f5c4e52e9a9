//! Tests the atomic functions, called from many work-groups at once.

use crate::common::*;

const ITEMS: usize = 6000;

/// Runs the kernel, whose buffer starts with these values, and returns the buffer.
fn run<T: Plain>(device: &str, source: &str, options: &str, start: &[T]) -> Vec<T> {
    let gpu = Gpu::new(device);
    let data = gpu.buffer(start);
    gpu.kernel(source, options)
        .run(&[&data], &[ITEMS], Some(&[60]));
    data.read()
}

#[test]
fn opencl_1_functions_in_global_and_local_memory() {
    let source = "kernel void k(global int *p) {
        local int count;
        int i = get_global_id(0);
        count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(p, atom_inc(&count));
        atomic_sub(p + 1, i);
        atomic_dec(p + 2);
        atomic_min(p + 3, i - 5);
        atomic_max((global uint *)p + 4, i - 5);
        atomic_and(p + 5, ~(1 << i % 8));
        atom_or(p + 6, 1 << i % 8);
        atomic_xor(p + 7, i == 77 ? 6 : 0);
        atomic_add(p + 9, (int)atomic_xchg((global float *)p + 8, 2.0f));
        for (int seen = 0, old; (old = atomic_cmpxchg(p + 10, seen, seen + 3)) != seen;)
            seen = old;
    }";
    let n = ITEMS as i32;
    let two = 2f32.to_bits() as i32;
    let expected = [
        n * 59 / 2,
        -n * (n - 1) / 2,
        -n,
        -5,
        -1,
        -256,
        255,
        5,
        two,
        2 * n - 2,
        3 * n,
    ];
    assert_eq!(
        run(IVB, source, "", &[0, 0, 0, 0, 0, -1, 0, 3, 0, 0, 0]),
        expected
    );
}

#[test]
fn c11_and_64_bit_functions() {
    let source = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
    kernel void k(global atomic_long *p) {
        long i = get_global_id(0);
        atomic_fetch_add_explicit(p, 1L << 33, memory_order_relaxed, memory_scope_device);
        atomic_fetch_min(p + 1, -i << 32);
        atom_max((global ulong *)p + 2, -i);
        if (!atomic_flag_test_and_set((atomic_flag *)(p + 3)))
            atomic_fetch_sub(p + 4, 1);
        atomic_double *sum = (atomic_double *)(p + 5);
        double seen = atomic_load(sum);
        while (!atomic_compare_exchange_weak(sum, &seen, seen + 0.5))
            ;
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
        atomic_store(p + 6, 9);
    }";
    let n = ITEMS as i64;
    let expected = [
        n << 33,
        (1 - n) << 32,
        -1,
        1,
        -1,
        (n as f64 / 2.0).to_bits() as i64,
        9,
    ];
    assert_eq!(run(SKL_NEO, source, "-cl-std=CL3.0", &[0i64; 7]), expected);
}

/// Adding 1 to 2^24 changes nothing, in whatever order the work-items do it. A total of several
/// work-items' operands would.
#[test]
fn floating_point_updates_round_at_each_step() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
    kernel void k(global atomic_float *p) {
        local atomic_float count;
        int i = get_global_id(0);
        atomic_init(&count, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add(p, 1.0f);
        atomic_fetch_add(p + 1, atomic_fetch_add(&count, 1.0f));
        atomic_fetch_sub_explicit(p + 2 + i % 2, 0.25f, memory_order_relaxed);
        atomic_fetch_min(p + 4, i == 9 ? NAN : -i);
        atomic_fetch_max((atomic_float *)p + 5, i * 0.5f);
        atomic_fetch_add((global atomic_double *)(p + 6), 0.125);
        atomic_fetch_max((global atomic_half *)(p + 8) + 1, (half)(i % 3));
    }";
    let n = ITEMS as f32;
    let mut start = [0f32; 9];
    start[0] = 2f32.powi(24);
    let double = f32::from_bits(((f64::from(n) / 8.0).to_bits() >> 32) as u32);
    let two_as_upper_half = f32::from_bits(0x4000 << 16);
    let expected = [
        start[0],
        n * 29.5,
        -n / 8.0,
        -n / 8.0,
        1.0 - n,
        (n - 1.0) / 2.0,
        0.0,
        double,
        two_as_upper_half,
    ];
    for options in ["-cl-std=CL2.0", "-cl-std=CL3.0"] {
        assert_eq!(run(BMG, source, options, &start), expected);
    }
}

#[test]
fn halves_are_loaded_stored_and_exchanged() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global atomic_half *p) {
        local atomic_half least;
        atomic_store(&least, (half)100);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_min_explicit(&least, (half)get_local_id(0) + (half)3, memory_order_relaxed);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_max((atomic_half *)p + 1, atomic_exchange(p, atomic_load(&least)));
    }";
    let [start, expected] =
        [[7.0, 0.0, 5.0], [3.0, 7.0, 5.0]].map(|all| all.map(half::f16::from_f32));
    assert_eq!(run(DG2, source, "-cl-std=CL3.0", &start), expected);
}
