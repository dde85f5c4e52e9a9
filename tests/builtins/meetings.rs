//! Tests the functions in which only some sub-groups of a work-group wait for each other.

use crate::common::*;

/// Two teams of sub-groups, of three and of two, pass values round at different paces. The last
/// sub-group goes straight to the work-group's barrier, which must not open early.
const TEAMS: &str = "
    __attribute__((noinline))
    void pass_on(local NamedBarrier_t *team, local int *values, int first, int size) {
        int i = get_local_id(0), next = values[first + (i - first + 16) % size];
        work_group_named_barrier(team, CLK_LOCAL_MEM_FENCE);
        values[i] = next + 1000;
        work_group_named_barrier(team, CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    }
    __attribute__((intel_reqd_sub_group_size(16)))
    kernel void k(global int *out) {
        local int values[96];
        int i = get_local_id(0);
        values[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        local NamedBarrier_t *three = named_barrier_init(3), *two = named_barrier_init(2);
        if (get_sub_group_id() < 3)
            for (int turn = 0; turn < 7; turn++) pass_on(three, values, 0, 48);
        else if (get_sub_group_id() < 5)
            for (int turn = 0; turn < 3; turn++) pass_on(two, values, 48, 32);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = values[95 - i];
    }";

fn run_teams() {
    let gpu = Gpu::new(BMG);
    let out = gpu.zeroed::<i32>(3 * 96);
    gpu.kernel(TEAMS, "-cl-std=CL3.0")
        .run(&[&out], &[3 * 96], Some(&[96]));
    let value = |i| match i {
        0..48 => (i + 7 * 16) % 48 + 7000,
        48..80 => 48 + (i - 48 + 3 * 16) % 32 + 3000,
        _ => i,
    };
    assert_eq!(
        out.read(),
        Vec::from_iter((0..96).rev().map(value)).repeat(3)
    );
}

#[test]
fn named_barriers_hold_only_their_own_sub_groups() {
    run_teams();
    let variables = [("SOFTGEN_CHECK", "1"), ("SOFTGEN_VARY", "3")];
    if let Some(printed) = in_child(&variables, run_teams) {
        assert!(!printed.stderr.contains("error"), "{}", printed.stderr);
    }
}

#[test]
fn a_sub_group_that_never_arrives_fails_the_launch() {
    let bodies = [
        (
            BMG,
            16,
            "local NamedBarrier_t *all = named_barrier_init(2);
            if (get_sub_group_id() == 0) work_group_named_barrier(all, 0);",
        ),
        (
            DG2,
            8,
            "if (get_sub_group_id() == 1) *p = intel_sub_group_i8_i8_split_matrix_mad_k32(1, (int8)1, *p);",
        ),
    ];
    let launches = || {
        for (spec, lanes, body) in bodies {
            let source = format!(
                "__attribute__((intel_reqd_sub_group_size({lanes}))) kernel void k(global int2 *p) {{ {body} }}"
            );
            let gpu = Gpu::new(spec);
            let kernel = gpu.kernel(source, "-cl-std=CL3.0");
            let status = kernel.try_run(&[&gpu.zeroed::<i32>(2)], &[2 * lanes], Some(&[2 * lanes]));
            assert!(status.is_err(), "{body}");
        }
    };
    if let Some(printed) = in_child(&[], launches) {
        assert_eq!(
            printed.stderr.matches("is in a deadlock").count(),
            2,
            "{}",
            printed.stderr
        );
    }
}
