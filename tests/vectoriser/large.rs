//! Programs so large that the compiler treats them differently, each against arithmetic in Rust.

use crate::common::*;

const ITEMS: u32 = 48;

fn repeat(steps: u32, statement: impl Fn(u32) -> String) -> String {
    (1..=steps).map(statement).collect()
}

fn random_words(seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..1024).map(|_| random.u32(..)).collect()
}

#[test]
fn each_of_many_exits_keeps_its_own_results() {
    const EXITS: u32 = 20;
    // The exits pass on different numbers of values, among them a pointer into either buffer.
    let exit = |n: u32| {
        let tail = match n % 4 {
            0 => "y = *p;",
            1 => "y += x;",
            2 => "y = (uint)f + p[1];",
            _ => "p = a; y = k;",
        };
        format!(
            "x = x * 5 + a[k + {n}]; f += 1; p = (x & 64 ? a : b) + x % 1000;
            if (x % 97 == {n}) {{ {tail} break; }}"
        )
    };
    let [a, b] = [1, 2].map(random_words);
    let reference = |mut x: u32| {
        let (mut p, mut f) = (&a[..], 0_u32);
        for (k, n) in (0..6).flat_map(|k| (1..=EXITS).map(move |n| (k, n))) {
            x = x.wrapping_mul(5).wrapping_add(a[(k + n) as usize]);
            f += 1;
            p = &(if x & 64 != 0 { &a } else { &b })[x as usize % 1000..];
            if x % 97 == n {
                return match n % 4 {
                    0 => p[0] ^ p[2],
                    1 => x.wrapping_add(7) ^ p[2],
                    2 => f.wrapping_add(p[1]) ^ p[2],
                    _ => k ^ a[2],
                };
            }
        }
        7 ^ p[2]
    };
    // With a divisor of 1 the lanes leave by different exits, and with a large one all by the same.
    for (device, start, divisor) in [
        (BDW, "get_global_id(0)", 1),
        (SKL_NEO, "get_global_id(0)", 1),
        (SKL_NEO, "get_group_id(0)", 16),
    ] {
        let source = format!(
            "kernel void k(global uint *a, global uint *b, global uint *out, int n) {{
                uint x = {start}, y = 7; float f = 0; global uint *p = a;
                for (int k = 0; k < n; k++) {{ {} }}
                out[get_global_id(0)] = y ^ p[2];
            }}",
            repeat(EXITS, exit)
        );
        let gpu = Gpu::new(device);
        let out = gpu.zeroed::<u32>(ITEMS as usize);
        gpu.kernel(&source, "").run(
            &[&gpu.buffer(&a), &gpu.buffer(&b), &out, &6],
            &[ITEMS as usize],
            Some(&[16]),
        );
        let expected: Vec<u32> = (0..ITEMS).map(|id| reference(id / divisor)).collect();
        assert_eq!(out.read(), expected, "{device} {start}");
    }
}

#[test]
fn each_case_of_a_large_switch_changes_only_its_own_variables() {
    const CASES: u32 = 14;
    // Some cases fall through, one has a loop, and one takes a branch on which all lanes agree.
    let case = |n: u32| {
        let rest = match n % 5 {
            0 => "",
            1 => "if (k & 1) v1 += 5; break;",
            2 => "for (uint j = 0; j < id % 3; j++) v2 += j + 1; continue;",
            _ => "break;",
        };
        format!("case {n}: v{n} = v{n} * 3 + k; {rest}\n")
    };
    let source = format!(
        "kernel void k(global uint *a, global uint *out, int n) {{
            uint id = get_global_id(0), x = 0; {}
            for (int k = 0; k < n; k++) {{ switch (a[id + k] % 16) {{ {} }} x++; }}
            {} out[id] = x;
        }}",
        repeat(CASES, |n| format!("uint v{n} = {n};")),
        repeat(CASES, case),
        repeat(CASES, |n| format!("x = x * 7 + v{n};"))
    );
    let a = random_words(4);
    let reference = |id: u32| {
        let (mut v, mut x): (Vec<u32>, u32) = ((0..=CASES).collect(), 0);
        for k in 0..20 {
            let first = a[(id + k) as usize] % 16;
            x += 1;
            for n in (first..=CASES).take_while(|&n| n > 0) {
                v[n as usize] = v[n as usize].wrapping_mul(3).wrapping_add(k);
                match n % 5 {
                    0 => continue,
                    1 => v[1] += 5 * (k & 1),
                    2 => (v[2], x) = (v[2] + (1..=id % 3).sum::<u32>(), x - 1),
                    _ => {}
                }
                break;
            }
        }
        let mix = |x: u32, &each: &u32| x.wrapping_mul(7).wrapping_add(each);
        v[1..].iter().fold(x, mix)
    };
    let gpu = Gpu::new(BDW);
    let out = gpu.zeroed::<u32>(ITEMS as usize);
    gpu.kernel(&source, "")
        .run(&[&gpu.buffer(&a), &out, &20], &[ITEMS as usize], None);
    assert_eq!(out.read(), (0..ITEMS).map(reference).collect::<Vec<_>>());
}

#[test]
fn values_reach_the_far_end_of_a_long_kernel() {
    const STEPS: u32 = 100;
    // Each step uses a value and a condition from before the long loop, and one of the loop's own.
    let step = |n: u32| {
        let barrier = if n.is_multiple_of(30) {
            "barrier(0);"
        } else {
            ""
        };
        format!(
            "if (is_odd != (x % 3 == 0)) x += a[(x + v{n}) % 1024];
            for (uint j = 0; j < x % 3; j++) y += a[j + {n}] ^ first;
            x ^= y; {barrier}"
        )
    };
    let source = format!(
        "kernel void k(global uint *a, global uint *out, int n) {{
            uint id = get_global_id(0), x = id, y = 0; bool is_odd = a[id] & 1;
            {}
            for (int k = 0; k < n; k++) {{ uint first = x * 9; {} }}
            out[id] = x + v1;
        }}",
        repeat(STEPS, |n| format!("uint v{n} = a[id + 2 * {n}];")),
        repeat(STEPS, step)
    );
    let a = random_words(3);
    let word = |index: u32| a[index as usize % 1024];
    let reference = |id: u32| {
        let (mut x, mut y) = (id, 0_u32);
        for _ in 0..3 {
            let first = x.wrapping_mul(9);
            for n in 1..=STEPS {
                if (word(id) & 1 == 1) != x.is_multiple_of(3) {
                    x = x.wrapping_add(word(x.wrapping_add(word(id + 2 * n))));
                }
                y = (0..x % 3).fold(y, |y, j| y.wrapping_add(word(j + n) ^ first));
                x ^= y;
            }
        }
        x.wrapping_add(word(id + 2))
    };
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<u32>(ITEMS as usize);
    gpu.kernel(&source, "")
        .run(&[&gpu.buffer(&a), &out, &3], &[ITEMS as usize], Some(&[24]));
    assert_eq!(out.read(), (0..ITEMS).map(reference).collect::<Vec<_>>());
}

#[test]
fn a_kernel_gets_all_that_it_needs_from_a_program_of_many() {
    let kernel = |n: u32| {
        let last = n - 1;
        format!(
            "global uint g{n} = {n}; constant uint c{n}[2] = {{{n}, 2 * {n}}};
            uint f{n}(uint x) {{ return f{last}(x) + c{n}[x & 1]; }}
            kernel void k{n}(global uint *p) {{ k{last}(p); p[1] += g{n}++; p[0] = f{n}(p[2]); }}"
        )
    };
    let source = "uint f0(uint x) { return x; } kernel void k0(global uint *p) {}".to_owned();
    let gpu = Gpu::new(SKL_NEO);
    let program = gpu.build(&(source + &repeat(12, kernel)), "-cl-std=CL2.0");
    for (name, expected) in [("k3", [13, 6, 1]), ("k1", [3, 2, 1]), ("k5", [31, 19, 1])] {
        let values = gpu.buffer(&[0_u32, 0, 1]);
        program.kernel(name).run(&[&values], &[1], None);
        assert_eq!(values.read(), expected, "{name}");
    }
}
