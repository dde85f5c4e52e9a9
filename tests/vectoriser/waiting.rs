//! Loops that poll memory, in which a batch may stop so that others can run.

use crate::common::*;

#[test]
fn a_sub_group_can_wait_for_a_later_one() {
    let source = "kernel void k(global int *order) {
        local atomic_int turn;
        int last = get_num_sub_groups() - 1;
        if (get_local_id(0) == 0) atomic_store(&turn, last);
        barrier(CLK_LOCAL_MEM_FENCE);
        while (atomic_load(&turn) != get_sub_group_id()) {}
        if (get_sub_group_local_id() == 0) order[last - atomic_fetch_sub(&turn, 1)] = get_sub_group_id();
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 63) order[4] = atomic_load(&turn);
    }";
    let gpu = Gpu::new(SKL_NEO);
    let order = gpu.zeroed::<i32>(5);
    gpu.kernel(source, "-cl-std=CL3.0")
        .run(&[&order], &[64], Some(&[64]));
    assert_eq!(order.read(), [3, 2, 1, 0, -1]);
}

#[test]
fn a_volatile_flag_is_read_again() {
    let source = "__attribute__((intel_reqd_sub_group_size(16)))
    kernel void k(global int *out) {
        local volatile int flag;
        if (get_local_id(0) == 0) flag = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_sub_group_id() == 1) flag = 7;
        else while (!flag) {}
        out[get_local_id(0)] = flag;
    }";
    // Only the first of these promises that its sub-groups make progress independently.
    for gpu in [SKL_NEO, TGL].map(Gpu::new) {
        let out = gpu.zeroed::<i32>(32);
        gpu.kernel(source, "").run(&[&out], &[32], Some(&[32]));
        assert_eq!(out.read(), [7; 32]);
    }
}

/// Most repeats of such a loop do not stop, and so restore nothing that the barrier in it has put away.
#[test]
fn a_loop_that_polls_keeps_its_values_across_a_barrier() {
    const REPEATS: u32 = 70;
    let source = "kernel void k(global uint *values, uint repeats) {
        local uint count;
        uint own = values[get_local_id(0)] * 7, sum = 0, seen;
        if (get_local_id(0) == 0) count = 0;
        do {
            sum = sum * 3 + own;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) == 0) atomic_inc(&count);
            barrier(CLK_LOCAL_MEM_FENCE);
            seen = atomic_or(&count, 0);
        } while (seen < repeats);
        values[get_local_id(0)] = sum;
    }";
    let gpu = Gpu::new(SKL_NEO);
    let values = gpu.buffer(&Vec::from_iter(0..256_u32));
    gpu.kernel(source, "")
        .run(&[&values, &REPEATS], &[256], Some(&[256]));
    let sum = |id: u32| (0..REPEATS).fold(0_u32, |sum, _| sum.wrapping_mul(3).wrapping_add(id * 7));
    assert_eq!(values.read(), Vec::from_iter((0..256).map(sum)));
}
