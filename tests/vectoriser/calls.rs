//! Functions that are compiled once and called, each against the same arithmetic in Rust.

use crate::common::*;
use softgen_abi::record::Record;

const NOINLINE: &str = "#define CALLED __attribute__((noinline))\n";

/// Runs the kernel `k` over `0..count` in one buffer, and returns that buffer.
fn run(device: &str, source: &str, options: &str, count: usize, group: Option<usize>) -> Vec<u32> {
    let gpu = Gpu::new(device);
    let values = gpu.buffer(&(0..count as u32).collect::<Vec<_>>());
    let kernel = gpu.kernel(&(NOINLINE.to_owned() + source), options);
    kernel.run(
        &[&values],
        &[count],
        group.as_ref().map(std::slice::from_ref),
    );
    values.read()
}

fn for_each_id(count: u32, reference: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..count).map(reference).collect()
}

#[test]
fn a_graph_of_calls_is_compiled_once_for_each_function() {
    const DEPTH: u32 = 24;
    fn reference(depth: u32, choice: u32, x: u32) -> u32 {
        if depth == 0 {
            return x.wrapping_add(choice);
        }
        let x = x.wrapping_mul(1664525).wrapping_add(3 * depth + choice);
        x ^ reference(depth - 1, (x >> 16) % 3, x)
    }
    for attribute in ["CALLED", ""] {
        let function = |depth: u32, choice: u32| match depth.checked_sub(1) {
            None => format!("{attribute} uint f0_{choice}(uint x) {{ return x + {choice}; }}\n"),
            Some(below) => format!(
                "{attribute} uint f{depth}_{choice}(uint x) {{
                    x = x * 1664525u + 3 * {depth} + {choice};
                    uint c = (x >> 16) % 3;
                    return x ^ (c == 0 ? f{below}_0(x) : c == 1 ? f{below}_1(x) : f{below}_2(x));
                }}\n"
            ),
        };
        let levels = (0..=DEPTH).flat_map(|depth| (0..3).map(move |choice| (depth, choice)));
        let mut source: String = levels
            .map(|(depth, choice)| function(depth, choice))
            .collect();
        source += &format!(
            "kernel void k(global uint *p) {{ p[get_global_id(0)] = f{DEPTH}_0(get_global_id(0)); }}"
        );
        let expected = for_each_id(37, |x| reference(DEPTH, 0, x));
        assert_eq!(run(TGL, &source, "", 37, None), expected, "{attribute}");
    }
}

#[test]
fn only_the_lanes_that_call_have_effects() {
    let source = "CALLED void add(global uint *p, uint n) { if (n == 3) return; p[get_global_id(0)] += n; }
        CALLED uint steps(uint x) { uint n = 0; for (; x > 1; n++) x = x & 1 ? 3 * x + 1 : x / 2; return n; }
        kernel void k(global uint *p) {
            uint id = get_global_id(0);
            if (id % 3 == 0) add(p, 100);
            for (uint i = 0; i < id % 5; i++) add(p, i);
            if (id & 4) add(p, 1000 * steps(id));
        }";
    let steps = |x: u32| {
        let next = |&x: &u32| (x > 1).then(|| if x % 2 == 1 { 3 * x + 1 } else { x / 2 });
        std::iter::successors(Some(x), next).count() as u32 - 1
    };
    let expected = for_each_id(45, |id| {
        let sum: u32 = (0..id % 5).filter(|&i| i != 3).sum();
        id + 100 * u32::from(id % 3 == 0) + sum + if id & 4 != 0 { 1000 * steps(id) } else { 0 }
    });
    for device in crate::WIDTHS {
        assert_eq!(run(device, source, "", 45, Some(15)), expected, "{device}");
    }
}

#[test]
fn structs_vectors_and_pointers_pass_in_and_out() {
    let source = "typedef struct { uint a[70]; char c; } Big;
        constant uint table[4] = {5, 6, 7, 8};
        CALLED uint spoil(Big b, uint i) { b.a[i % 70] += 9; return b.a[i % 70] + b.c; }
        CALLED Big make(uint x) { Big b; for (int i = 0; i < 70; i++) b.a[i] = x + i; b.c = 2; return b; }
        CALLED uint3 spread(uint x, bool twice) { return (uint3)(x, x + 1, x + 2) << (uint)twice; }
        CALLED uint *choose(uint *a, uint *b, uint x) { return x & 1 ? a : b; }
        CALLED void bump(uint *p) { uint own[2] = {*p, 1}; *p = *choose(own, own, *p) + own[1]; }
        CALLED uint at(constant uint *p, uint i) { return p[i & 3]; }
        kernel void k(global uint *p) {
            uint id = get_global_id(0), odd = 10, even = 20;
            Big b = make(id);
            bump(choose(&odd, &even, id));
            p[id] = spoil(b, id) + b.a[id % 70] + spread(id, id & 2).z + odd * even + at(table, id);
        }";
    let expected = for_each_id(90, |id| {
        let element = id + id % 70;
        let product = if id % 2 == 1 { 11 * 20 } else { 10 * 21 };
        2 * element + 11 + ((id + 2) << (id >> 1 & 1)) + product + 5 + id % 4
    });
    for (device, options) in [(BDW, ""), (SKL_NEO, ""), (SKL_NEO, "-cl-std=CL3.0")] {
        assert_eq!(
            run(device, source, options, 90, None),
            expected,
            "{device} {options}"
        );
    }
}

#[test]
fn barriers_work_at_any_depth_of_calls() {
    let source = "CALLED uint from_neighbour(local uint *tile, uint x, uint distance) {
            uint own[3] = {x, x * 2, x * 3}, l = get_local_id(0);
            tile[l] = x;
            barrier(CLK_LOCAL_MEM_FENCE);
            uint found = tile[(l + distance) % get_local_size(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            return found + own[x % 3] - x * (x % 3 + 1);
        }
        CALLED uint twice(local uint *tile, uint x) {
            uint first = from_neighbour(tile, x, 1);
            return first * 1000 + from_neighbour(tile, x, 19);
        }
        kernel void k(global uint *p) {
            local uint tile[44];
            uint id = get_global_id(0), sum = id;
            for (uint round = 0; round < p[1] - p[0] + 2 && get_group_id(0) > 0; round++)
                sum += twice(tile, id + round);
            if (get_group_id(0) > 0) p[id] = sum;
        }";
    let expected = for_each_id(132, |id| {
        let neighbour = |distance: u32| id / 44 * 44 + (id + distance) % 44;
        let round = |round: u32| (neighbour(1) + round) * 1000 + neighbour(19) + round;
        id + if id < 44 { 0 } else { (0..3).map(round).sum() }
    });
    for device in crate::WIDTHS {
        assert_eq!(run(device, source, "", 132, Some(44)), expected, "{device}");
    }
}

#[test]
fn sub_group_functions_see_the_lanes_that_call() {
    let source =
        "CALLED uint total(uint x) { return sub_group_reduce_add(x) + get_sub_group_id(); }
        CALLED uint from_lane(uint x, uint lane) { return intel_sub_group_shuffle(x, lane); }
        __attribute__((intel_reqd_sub_group_size(8)))
        kernel void k(global uint *p) {
            uint id = get_global_id(0);
            p[id] = total(id) + (id & 1 ? from_lane(id * 1000, id & 7 ^ 2) : 0);
        }";
    let expected = for_each_id(48, |id| {
        let sum: u32 = (0..8).map(|lane| id / 8 * 8 + lane).sum();
        sum + id % 24 / 8 + id % 2 * (id ^ 2) * 1000
    });
    assert_eq!(run(SKL_NEO, source, "", 48, Some(24)), expected);
}

#[test]
fn a_sub_group_can_wait_for_another_inside_a_call() {
    let source = "CALLED uint peek(volatile local uint *turn) { return atomic_add(turn, 0); }
        CALLED void fetch(volatile local uint *turn, uint *to) { *to = *turn; }
        CALLED void await(volatile local uint *turn, uint own) { uint seen[2] = {9, 9}; do { READ; } while (seen[own & 1] != own); }
        __attribute__((intel_reqd_sub_group_size(8)))
        kernel void k(global uint *p) {
            local uint turn;
            turn = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            await(&turn, 3 - get_sub_group_id());
            if (get_sub_group_local_id() == 0) atomic_inc(&turn);
            barrier(CLK_LOCAL_MEM_FENCE);
            p[get_global_id(0)] = turn;
        }";
    for read in [
        "seen[0] = seen[1] = peek(turn)",
        "fetch(turn, seen + own % 2)",
        "seen[own * own % 2] = *turn",
    ] {
        assert_eq!(
            run(SKL_NEO, &source.replace("READ", read), "", 64, Some(32)),
            [4; 64],
            "{read}"
        );
    }
}

#[test]
fn neo_runs_recursion_with_variables_and_barriers_at_each_level() {
    let source = "uint odd(uint n, uint *parent);
        uint even(uint n, uint *parent) {
            uint own[2] = {n, *parent + 1};
            return n == 0 ? own[1] : odd(n - 1, own + 1) + own[n & 1];
        }
        uint odd(uint n, uint *parent) { return n == 0 ? *parent : even(n - 1, parent) * 3; }
        uint fibonacci(uint n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        uint sum(local uint *tile, uint half_size) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (half_size == 0) return tile[0];
            if (get_local_id(0) < half_size) tile[get_local_id(0)] += tile[get_local_id(0) + half_size];
            return sum(tile, half_size / 2) + half_size;
        }
        kernel void k(global uint *p) {
            local uint tile[64];
            uint id = get_global_id(0), root = id;
            tile[get_local_id(0)] = id;
            p[id] = even(id % 11, &root) + fibonacci(id % 13) + sum(tile, 32);
        }";
    fn even(n: u32, parent: u32) -> u32 {
        let own = [n, parent + 1];
        let odd = |n: u32| n.checked_sub(1).map_or(own[1], |n| even(n, own[1]) * 3);
        n.checked_sub(1)
            .map_or(own[1], |below| odd(below) + own[n as usize % 2])
    }
    let expected = for_each_id(128, |id| {
        let (fibonacci, _) = (0..id % 13).fold((0, 1), |(a, b), _| (b, a + b));
        let group_sum: u32 = (0..64).map(|item| id / 64 * 64 + item).sum();
        even(id % 11, id) + fibonacci + group_sum + 63
    });
    for device in [SKL_NEO, BXT_NEO] {
        assert_eq!(run(device, source, "", 128, Some(64)), expected, "{device}");
    }
}

#[test]
fn running_out_of_any_stack_fails_only_the_launch() {
    let records = records_of_child(&[], || {
        let gpu = Gpu::new(SKL_NEO);
        for body in [
            "return f(n - 1, p) * 3 ^ n;",
            "uint a[99] = {0}; a[n % 99] = n; return f(n - 1, p) + a[n * n % 99];",
            "uint a[9] = {n}; return f(n - 1, a + n % 9) + *p;",
            "barrier(CLK_LOCAL_MEM_FENCE); return f(n - 1, p) * 3 ^ n * get_local_id(0);",
        ] {
            let source = format!(
                "uint f(uint n, uint *p) {{ if (n == 0) return 1; {body} }}
                kernel void k(global uint *out, uint n) {{ uint x = 0; out[get_global_id(0)] = f(n, &x) | 1; }}"
            );
            let kernel = gpu.kernel(&source, "");
            let out = gpu.zeroed::<u32>(64);
            for (depth, succeeds) in [(u32::MAX, false), (100, true)] {
                let status = kernel.try_run(&[&out, &depth], &[64], Some(&[32]));
                assert_eq!(status.is_ok(), succeeds, "{body}: {status:?}");
            }
            assert!(out.read().iter().all(|value| value % 2 == 1));
        }
    });
    let Some(records) = records else { return };
    let is_overflow = |record: &&Record| matches!(record, Record::CommandFailed(failure) if failure.message.contains("`k` ran out of stack"));
    assert_eq!(records.iter().filter(is_overflow).count(), 4);
}

#[test]
fn a_hang_inside_a_call_is_ended() {
    in_child(&[("SOFTGEN_HANG_AFTER", "0.2")], || {
        let gpu = Gpu::new(SKL_NEO);
        let source = "CALLED void spin(volatile global uint *p) { while (*p == 0) {} }
            kernel void k(global uint *p) { spin(p); p[1] = 1; }";
        let out = gpu.zeroed::<u32>(2);
        let kernel = gpu.kernel(&(NOINLINE.to_owned() + source), "");
        assert!(kernel.try_run(&[&out], &[16], None).is_err());
        assert_eq!(out.read(), [0, 0]);
    });
}

#[test]
fn a_program_with_very_many_accesses_runs_one_work_item_at_a_time() {
    let records = records_of_child(&[], || {
        let function = |n: u32| {
            format!(
                "CALLED void f{n}(global uint *p) {{ {} }}",
                "p[*p >> 31] += 1;".repeat(20)
            )
        };
        let calls: String = (0..30)
            .map(|n| format!("f{n}(p + get_global_id(0));"))
            .collect();
        let source = (0..30).map(function).collect::<String>()
            + &format!("kernel void k(global uint *p) {{ {calls} }}");
        assert_eq!(
            run(TGL, &source, "", 20, None),
            for_each_id(20, |id| id + 600)
        );
    });
    let Some(records) = records else { return };
    assert!(
        records
            .iter()
            .any(|record| matches!(record, Record::KernelLoaded { lanes: 1, .. }))
    );
}
