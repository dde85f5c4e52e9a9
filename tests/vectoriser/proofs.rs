//! The mode in which a kernel tests at run time what was proved about it.

use crate::common::*;
use softgen_abi::record::Record;
use softgen_abi::settings;

/// The checks change the code around them, so each test must pass both with them and without.
#[test]
fn the_other_tests_also_pass_with_proofs_checked() {
    run_other_tests_with(settings::CHECK_PROOFS.assign(true));
}

#[test]
fn a_false_claim_of_each_sort_fails_the_launch_and_names_its_maker() {
    // Each statement is on line 3, and runs with `l` from 0 to 7 and `n` equal to 8.
    let cases = [
        (
            "join",
            "shapes",
            "int x = 1; if (p[l]) { x = 2; atomic_inc(p); } p[l] = x;",
        ),
        ("uniform", "shapes", "p[l] = l * l;"),
        ("stride", "shapes", "p[l] = n + 3 * l;"),
        ("range", "ranges", "tile[p[l] & 7] = l;"),
        (
            "range",
            "ranges",
            "int own[8] = {}; own[l] = 1; *p = own[n - 1];",
        ),
        ("mask", "linearise", "if (l == 0) p[0] = 1;"),
        (
            "surface",
            "import",
            "int *either = l & 1 ? (int *)tile : (int *)p; either[l] = l;",
        ),
        (
            "shared",
            "private_memory",
            "int own = l; int *volatile to = &own; p[l] = *to;",
        ),
        ("inside", "prove_bounds", "tile[p[l] & 7] = l;"),
        (
            "inside_loop",
            "loop_versioning",
            "for (int i = l; i < n; i++) p[i] += i;",
        ),
    ];
    for (number, (claim, maker, statement)) in cases.into_iter().enumerate() {
        let lanes = if claim == "inside_loop" { "1" } else { "8" };
        // The statement is in the kernel, and then in a function that is really called.
        for attribute in ["always_inline", "noinline"] {
            let source = format!(
                "__attribute__(({attribute}))
                void work(global int *p, local int *tile, int n) {{
                    int l = get_local_id(0) & 7; {statement}
                }}
                kernel void prover(global int *p, int n) {{
                    local int tile[8];
                    work(p, tile, n);
                    barrier(CLK_LOCAL_MEM_FENCE);
                    if (n == 0) p[0] = tile[p[1]];
                }}"
            );
            let launch = || {
                let gpu = Gpu::new(SKL_NEO);
                let data = gpu.buffer(&[0, 1, 2, 3, 4, 5, 6, 7]);
                let kernel = gpu.kernel(&source, "-cl-std=CL3.0");
                kernel.try_run(&[&data, &8], &[8], Some(&[8]))
            };
            let case = format!("{number} {attribute}");
            let checked = [
                (settings::CHECK_PROOFS.name(), "1"),
                (settings::LANES.name(), lanes),
                ("CASE", &case),
            ];
            in_child(&checked, || launch().unwrap());
            let overstated = [&checked[..], &[(settings::OVERSTATE.name(), claim)]].concat();
            let Some(records) = records_of_child(&overstated, || assert!(launch().is_err())) else {
                continue;
            };
            let message = records.iter().find_map(|record| match record {
                Record::CommandFailed(failure) => Some(&failure.message),
                _ => None,
            });
            let message = message.expect("the failure has a record");
            for part in [
                "kernel `prover`",
                "false proof",
                &format!("`{maker}`"),
                ":3",
            ] {
                assert!(message.contains(part), "{claim}, {attribute}: {message}");
            }
        }
    }
}

#[test]
fn the_shadow_of_a_flat_pointer_to_private_memory_is_not_private() {
    let variables = [
        (settings::CHECK.name(), "1"),
        (settings::CHECK_PROOFS.name(), "1"),
    ];
    in_child(&variables, || {
        let source = "kernel void k(global int *out, int n) {
            int l = get_local_id(0), own[2] = {l, l};
            int *table[2] = {out + l, own};
            int *chosen = l < 1 ? table[n % 2] : own;
            chosen[1] = 7;
            out[l] = own[n];
        }";
        let gpu = Gpu::new(SKL_NEO);
        let out = gpu.zeroed::<i32>(8);
        let kernel = gpu.kernel(source, "-cl-std=CL2.0");
        kernel.run(&[&out, &1], &[8], Some(&[8]));
        assert_eq!(out.read(), [7; 8]);
    });
}
