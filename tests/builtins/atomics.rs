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
