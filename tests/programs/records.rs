//! The records that building and launching leave in the file of `SOFTGEN_RECORDS`.

use crate::common::*;
use crate::support::*;
use softgen_abi::record::Record;

#[test]
fn a_loaded_kernel_has_its_lanes_and_sub_group_size() {
    let records = records_of_child(&[("SOFTGEN_CACHE_DIR", "off")], || {
        let source = "__attribute__((intel_reqd_sub_group_size(16)))
            kernel void k(global int *out) { *out = get_max_sub_group_size() > 0; }";
        assert_eq!(stored_value(&Gpu::new(SKL_NEO).build(source, "")), 1);
    });
    let Some(records) = records else { return };
    let [
        Record::CompilerStarted,
        Record::KernelLoaded {
            kernel,
            lanes: 16,
            sub_group_size: Some(16),
            compile_seconds,
            ..
        },
    ] = &records[..]
    else {
        panic!("{records:?}");
    };
    assert!(kernel == "k" && *compile_seconds > 0.0);
}

#[test]
fn a_failed_build_has_its_log_and_then_its_first_error() {
    let records = records_of_child(&[], || {
        let gpu = Gpu::new(BDW);
        let program = gpu.program("#warning first\n#error second\n#error third");
        assert_refused(&program, "", CL_BUILD_PROGRAM_FAILURE, "third");
    });
    let Some(records) = records else { return };
    let [
        ..,
        Record::BuildFailed { device, log },
        Record::ApiError { call, failure },
    ] = &records[..]
    else {
        panic!("{records:?}");
    };
    assert!(device == "0x1616@beignet" && log.contains("first") && log.contains("third"));
    assert_eq!(
        (&**call, failure.code),
        ("clBuildProgram", CL_BUILD_PROGRAM_FAILURE)
    );
    assert_eq!(
        failure.to_string(),
        "CL_BUILD_PROGRAM_FAILURE: <source>:2:2: error: second"
    );
}

#[test]
fn a_kernel_without_machine_code_is_named() {
    let records = records_of_child(&[], || {
        // The private array is beyond the limit, which only code generation finds out.
        let source =
            "kernel void k(global int *out) { int a[1 << 24]; a[*out] = 1; *out = a[out[1]]; }";
        let gpu = Gpu::new(BDW);
        let launched = gpu
            .kernel(source, "")
            .try_run(&[&gpu.zeroed::<i32>(2)], &[1], None);
        assert!(launched.is_err());
    });
    let Some(records) = records else { return };
    let names_kernel = |record: &Record| matches!(record, Record::CodeGenerationFailed { kernel, .. } if kernel == "k");
    assert!(records.iter().any(names_kernel), "{records:?}");
}
