//! The freedom `order`: work-groups, and the sub-groups of each, run in any order.

use crate::common::*;
use crate::{assert_correct, assert_exposed, run_on};
use softgen_abi::settings;

/// Each work-item notes when it has run.
const TICKETS: &str = "kernel void k(global uint *turns, global uint *next) {
    size_t x = get_group_id(0) * get_enqueued_local_size(0) + get_local_id(0);
    size_t item = get_global_id(1) * get_global_size(0) + x;
    turns[item] = atomic_inc(next);
    barrier(CLK_GLOBAL_MEM_FENCE);
    turns[item] += item << 16;
}";

#[test]
fn a_missing_barrier_shows() {
    assert_exposed("1:order", |mended| {
        let source = "kernel void k(global int *p) {
            local int first;
            if (get_local_id(0) == 0) first = 9;
            if (MENDED) barrier(CLK_LOCAL_MEM_FENCE);
            p[get_global_id(0)] = *(volatile local int *)&first;
        }";
        run_on(TGL, source, mended, &[0; 64], 64) == [9; 64]
    });
}

#[test]
fn a_later_work_group_may_run_first() {
    assert_exposed("1:order", |mended| {
        // Each group starts from the result of the one before, or else computes that itself.
        let source = "kernel void k(global int *p) {
            int group = get_group_id(0);
            p[group] = 1 + (MENDED || group == 0 ? group : p[group - 1]);
        }";
        let in_order = |_| run_on(SKL, source, mended, &[0; 2], 1) == [1, 2];
        // A plain run may start the second group on another thread, and now and then that wins.
        (0..5).any(in_order)
    });
}

#[test]
fn every_work_item_runs_once_in_an_order_that_follows_the_seed() {
    let print_turns = || {
        let gpu = Gpu::new(SKL_NEO);
        let kernel = gpu.kernel(TICKETS, "-cl-std=CL2.0");
        for (global, local) in [
            ([700, 3], [100, 1]),
            ([45, 22], [10, 7]),
            ([96, 4], [96, 2]),
        ] {
            let items = global[0] * global[1];
            let (turns, next) = (gpu.zeroed::<u32>(items), gpu.zeroed::<u32>(1));
            kernel.run(&[&turns, &next], &global, Some(&local));
            let turns = turns.read();
            assert!((0..).zip(&turns).all(|(item, turn)| turn >> 16 == item));
            let mut sorted: Vec<_> = turns.iter().map(|turn| turn & 0xffff).collect();
            println!("{sorted:?}");
            sorted.sort();
            assert!(sorted.into_iter().eq(0..items as u32));
        }
    };
    let runs = ["1:order", "2:order", "3:order", "3:order,memory"].map(|seed| {
        in_child(&[(settings::VARY.name(), seed)], print_turns).map(|printed| printed.stdout)
    });
    if let [Some(first), Some(second), Some(third), Some(again)] = runs {
        assert!(first != second && second != third && third == again);
    }
}

#[test]
fn a_work_group_or_sub_group_may_wait_for_an_earlier_one() {
    assert_correct(|| {
        let source = "kernel void k(global int *p) {
            size_t i = get_global_id(0);
            if (i % 32 == 0) {
                int before = 0;
                while (i > 0 && (before = atomic_or(p + i - 32, 0)) == 0) {}
                atomic_xchg(p + i, before + 1);
            }
        }";
        assert_eq!(run_on(TGL, source, true, &[0; 1024], 64)[1024 - 32], 32);
    });
}
