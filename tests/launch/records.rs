//! Tests the records that launches write for the command line and for scripts.

use crate::common::*;
use softgen_abi::record::{FindingKind, Record};

#[test]
fn a_variant_and_a_finding_are_each_recorded_once() {
    let records = records_of_child(&[("SOFTGEN_CHECK", "1")], || {
        let gpu = Gpu::new(SKL_NEO);
        let source = "__attribute__((intel_reqd_sub_group_size(8)))
            kernel void k(global uint *out) { out[get_sub_group_local_id()] = 1; }";
        let kernel = gpu.kernel(source, "");
        for _ in 0..2 {
            kernel.run(&[&gpu.zeroed::<u32>(7)], &[8], Some(&[8]));
        }
    });
    let Some(mut records) = records else { return };
    records
        .retain(|record| !matches!(record, Record::CompilerStarted | Record::FindingRepeated(_)));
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
    let records = records_of_child(&[], || {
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

#[test]
fn each_launch_is_timed_on_request_and_the_hash_follows_the_code() {
    let records = records_of_child(&[("SOFTGEN_TIME_KERNELS", "1")], || {
        let gpu = Gpu::new(SKL_NEO);
        for value in [1, 1, 2] {
            let source = format!("kernel void k(global uint *out) {{ *out = {value}; }}");
            gpu.kernel(&source, "")
                .run(&[&gpu.zeroed::<u32>(1)], &[1], None);
        }
    });
    let Some(records) = records else { return };
    let mut hashes = Vec::new();
    let mut launches = 0;
    for record in records {
        match record {
            Record::KernelLoaded { code_hash, .. } => hashes.push(code_hash),
            Record::KernelRan { seconds, .. } if seconds > 0.0 => launches += 1,
            _ => {}
        }
    }
    assert_eq!(launches, 3);
    assert!(
        hashes[0] == hashes[1] && hashes[1] != hashes[2],
        "{hashes:?}"
    );
}
