//! Kernels whose work-groups wait for one another, although they never name their groups.

use crate::common::*;

/// Each body makes the work-items take turns to add 1 to `state[0]`. `id` is the global id.
const TURNS: [&str; 10] = [
    "while (atomic_cmpxchg(state + 1, 0, 1)) {} ++*state; atomic_xchg(state + 1, 0);",
    "while (atomic_add(state, 0) != id) {} atomic_inc(state);",
    "while (*state != id) {} *state = id + 1;",
    "again: if (*state < id) goto again; ++*state;",
    "bool done = false; while (!done) if (*state == id) done = true; ++*state;",
    "while (peek(state) != id) {} ++*state;",
    "int seen; do peek_into(&seen, state); while (differ(seen, id)); ++*state;",
    "for (;;) { Box box = *(volatile global Box *)state; if (box.v[0] == id) break; } ++*state;",
    "int ticket = atomic_inc(state + 1); while (*state != ticket) {} ++*state;",
    "int seen;
     do {
         seen = id;
         atomic_compare_exchange_strong((volatile global atomic_int *)state, &seen, id + 1);
     } while (seen != id);",
];

const HELPERS: &str = "typedef struct { int v[2]; } Box;
    int peek(volatile global int *p) { return atomic_or(p, 0); }
    void peek_into(int *to, volatile global int *p) { *to = peek(p); }
    bool differ(int a, int b) { return a != b; }\n";

/// The time limit turns a deadlock into a failed launch.
const VARIABLES: [(&str, &str); 2] = [("SOFTGEN_HANG_AFTER", "20"), ("SOFTGEN_THREADS", "1")];

#[test]
fn groups_of_one_work_item_can_take_turns() {
    in_child(&VARIABLES, || {
        let gpu = Gpu::new(SKL_NEO);
        for body in TURNS {
            let source = format!(
                "{HELPERS}kernel void k(volatile global int *state) {{
                    int id = get_global_id(0);
                    {body}
                }}"
            );
            let state = gpu.zeroed::<i32>(2);
            let kernel = gpu.kernel(source, "-cl-std=CL2.0");
            let result = kernel.try_run(&[&state], &[100], Some(&[1]));
            assert_eq!((result, state.read()[0]), (Ok(()), 100), "{body}");
        }
    });
}

#[test]
fn a_row_of_groups_can_wait_for_the_row_above() {
    in_child(&VARIABLES, || {
        let source = "kernel void k(volatile global int *rows) {
            int x = get_global_id(0), y = get_global_id(1);
            if (x == 0)
                while (atomic_add(rows, 0) < y) {}
            if (x == get_global_size(0) - 1)
                atomic_inc(rows);
        }";
        let gpu = Gpu::new(HSW);
        let rows = gpu.zeroed::<i32>(1);
        let kernel = gpu.kernel(source, "");
        kernel.run(&[&rows], &[1024, 32], Some(&[64, 1]));
        assert_eq!(rows.read(), [32]);
    });
}
