//! Findings in modules as SYCL's compilers write them, with mangled names or none at all.

use crate::assembler::*;
use crate::common::*;
use softgen_abi::record::{Finding, FindingKind, Record};
use softgen_abi::settings;
use std::fs;

const KERNEL: &str = "_ZTSZ4mainE4FillIiE";
const FUNCTION: &str = "_ZN4grid3setEPi";

/// Overruns a buffer in [`FUNCTION`], which [`KERNEL`] calls.
fn overrun() {
    let text = include_str!("modules/lines.spvasm")
        .replace("\"k\"", &format!("\"{KERNEL}\""))
        .replace("\"set\"", &format!("\"{FUNCTION}\""));
    let gpu = Gpu::new(SKL_NEO);
    let kernel = build(&gpu, &text).kernel(KERNEL);
    kernel.run(&[&gpu.zeroed::<i32>(1)], &[1], None);
}

fn findings(records: Vec<Record>) -> Vec<Finding> {
    let finding = |record| match record {
        Record::Finding(finding) => Some(finding),
        _ => None,
    };
    records.into_iter().filter_map(finding).collect()
}

#[test]
fn a_finding_has_the_names_of_cpp_and_the_numbers_of_arguments() {
    let Some(records) = records_of_child(&[(settings::CHECK.name(), "1")], overrun) else {
        return;
    };
    let finding = &findings(records)[0];
    assert_eq!(finding.kernel.as_deref(), Some(KERNEL));
    assert_eq!(finding.calls[0].symbol.as_deref(), Some(FUNCTION));
    let text = finding.to_string();
    for part in [
        "at byte 4 of argument `arg0`, which",
        "in kernel `main::Fill<int>`,",
        "in function `grid::set`",
        "arg0 = 4 bytes",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_summary_has_the_names_of_cpp() {
    if let Some(printed) = in_child(&[(settings::SUMMARY.name(), "1")], overrun) {
        assert!(
            printed.stderr.contains("\n  main::Fill<int> "),
            "{printed:?}"
        );
    }
}

#[test]
fn a_work_group_function_orders_global_memory_only_in_sycl() {
    let records = records_of_child(&[(settings::CHECK.name(), "1")], || {
        let gpu = Gpu::new(SKL_NEO);
        for name in ["k", KERNEL] {
            let source = format!(
                "kernel void {name}(global int *sums, global int *totals) {{
                    int me = get_local_id(0);
                    sums[me] = work_group_scan_inclusive_add(me);
                    int first = work_group_broadcast(me, 0);
                    totals[me] = first + sums[63];
                }}"
            );
            let [sums, totals] = [(); 2].map(|()| gpu.zeroed::<i32>(64));
            let kernel = gpu.kernel(source, "-cl-std=CL2.0");
            kernel.run(&[&sums, &totals], &[64], Some(&[64]));
        }
    });
    let Some(records) = records else { return };
    let found = findings(records).into_iter().map(|it| (it.kind, it.kernel));
    let expected = [(FindingKind::MissingFence, Some("k".into()))];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn a_suppression_may_have_either_spelling() {
    for (name, key, pattern, count) in [
        ("a", "kernel", KERNEL, 0),
        ("b", "kernel", "main::Fill<*>", 0),
        ("c", "function", FUNCTION, 0),
        ("d", "function", "grid::set", 0),
        ("e", "kernel", "main::Fill<float>", 1),
    ] {
        let file = format!("{}/spelling-{name}.toml", env!("CARGO_TARGET_TMPDIR"));
        fs::write(&file, format!("[[suppress]]\n{key} = '{pattern}'")).unwrap();
        let variables = [
            (settings::CHECK.name(), "1"),
            (settings::SUPPRESS.name(), &*file),
        ];
        if let Some(records) = records_of_child(&variables, overrun) {
            assert_eq!(findings(records).len(), count, "{pattern}");
        }
    }
}

#[test]
fn a_module_without_line_tables_gives_no_place() {
    let printed = in_child(&[(settings::CHECK.name(), "1")], || {
        let body = "%beyond = OpPtrAccessChain %global %out %int_1  OpStore %beyond %int_7";
        let gpu = Gpu::new(SKL_NEO);
        let kernel = build(&gpu, &kernel("", body)).kernel("k");
        kernel.run(&[&gpu.zeroed::<i32>(1)], &[2], None);
    });
    if let Some(Printed { stderr, .. }) = printed {
        assert!(stderr.contains("found 2 times: 4-byte write"), "{stderr}");
    }
}
