//! Tests the records that launches write for the command line and for scripts.

use crate::common::*;
use softgen_abi::record::{FindingKind, Record};
use std::path::Path;

/// Runs `body` in a child with `variables` set, and returns the records that it wrote.
#[track_caller]
fn records(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Vec<Record>> {
    let name = format!("records-{}.json", std::panic::Location::caller().line());
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, "").unwrap();
    let destination = [("SOFTGEN_RECORDS", path.to_str().unwrap())];
    in_child(&[variables, &destination].concat(), body)?;
    let lines = std::fs::read_to_string(path).unwrap();
    let parse = |line| serde_json::from_str(line).unwrap();
    Some(lines.lines().map(parse).collect())
}

#[test]
fn a_variant_and_a_finding_are_each_recorded_once() {
    let records = records(&[("SOFTGEN_CHECK", "1")], || {
        let gpu = Gpu::new(SKL_NEO);
        let source = "__attribute__((intel_reqd_sub_group_size(8)))
            kernel void k(global uint *out) { out[get_sub_group_local_id()] = 1; }";
        let kernel = gpu.kernel(source, "");
        for _ in 0..2 {
            kernel.run(&[&gpu.zeroed::<u32>(7)], &[8], Some(&[8]));
        }
    });
    let Some(mut records) = records else { return };
    records.retain(|record| *record != Record::CompilerStarted);
    let [
        Record::KernelLoaded {
            kernel,
            lanes: 8,
            sub_group_size: Some(8),
            ..
        },
        Record::Finding(finding),
    ] = &records[..]
    else {
        panic!("{records:#?}")
    };
    assert_eq!(kernel, "k");
    assert_eq!(finding.kind, FindingKind::OutOfBounds);
}

#[test]
fn a_kernel_whose_code_cannot_be_generated_is_recorded() {
    let records = records(&[], || {
        let gpu = Gpu::new(SKL_NEO);
        // The program builds, but the code generator refuses this much private memory.
        let source = "kernel void k(global uint *out) {
            volatile uint huge[1 << 29];
            huge[out[0]] = 1;
            out[0] = huge[out[0] / 2];
        }";
        let kernel = gpu.kernel(source, "");
        let result = kernel.try_run(&[&gpu.zeroed::<u32>(1)], &[1], None);
        assert_eq!(result, Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
    });
    let Some(records) = records else { return };
    let is_failure = |record: &&Record| matches!(record, Record::CodeGenerationFailed { kernel, .. } if kernel == "k");
    assert_eq!(records.iter().filter(is_failure).count(), 1, "{records:#?}");
}
