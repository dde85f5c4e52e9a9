//! Pins the JSON of records, which the scripts of the test suites read.

use serde_json::{Value, json};
use softgen_abi::record::{Finding, FindingKind, Frame, Location, Record};

#[test]
fn each_record_is_read_and_written_unchanged() {
    for value in [
        json!({"record": "api-error", "call": "clFinish", "code": -36, "error": "CL_X", "message": "m"}),
        json!({"record": "command-failed", "code": -5, "error": "CL_X", "message": "m"}),
        json!({"record": "build-failed", "device": "0x1912@neo", "log": "a\nb"}),
        json!({"record": "compiler-started"}),
        json!({"record": "kernel-loaded", "kernel": "k", "lanes": 8, "sub_group_size": null, "tier": "quick", "compile_seconds": 0.5, "code_hash": "ab"}),
        json!({"record": "kernel-ran", "kernel": "k", "seconds": 0.25}),
        json!({"record": "code-generation-failed", "kernel": "k", "message": "m"}),
        json!({"record": "finding", "kind": "incomplete", "severity": "warning", "message": "m"}),
        json!({"record": "finding", "kind": "race", "severity": "error", "message": "m", "file": "f", "line": 1}),
    ] {
        let record: Record = serde_json::from_value(value.clone()).unwrap();
        assert_eq!(serde_json::to_value(record).unwrap(), value);
    }
}

#[test]
fn a_finding_has_its_details_in_text_and_in_json() {
    let finding = Finding {
        kernel: Some("k".into()),
        location: Some(Location::new("<source>", 3, Some("  p[i] = 1; ".into()))),
        work_item: Some(vec![4, 5]),
        object: Some("p".into()),
        ..Finding::new(FindingKind::OutOfBounds, "too far")
    };
    assert_eq!(
        finding.to_string(),
        "error: too far [out-of-bounds]\n  in kernel `k`, work-item [4, 5]\n  <source>:3: p[i] = 1;"
    );
    let expected: Value = json!({
        "kind": "out-of-bounds", "severity": "error", "message": "too far", "kernel": "k",
        "file": "<source>", "line": 3, "source": "p[i] = 1;", "work_item": [4, 5], "object": "p",
    });
    assert_eq!(serde_json::to_value(finding).unwrap(), expected);
}

#[test]
fn an_incomplete_check_is_no_fault() {
    assert!(!Finding::new(FindingKind::Incomplete, "").is_fault());
}

#[test]
fn messages_tell_findings_apart_only_without_a_location() {
    let key = |message: &str, line: Option<u32>| {
        let finding = Finding {
            location: line.map(|line| Location::new("a.cl", line, None)),
            ..Finding::new(FindingKind::Race, message)
        };
        finding.group_key()
    };
    assert_eq!(key("at byte 0", Some(1)), key("at byte 4", Some(1)));
    assert_ne!(key("at byte 0", Some(1)), key("at byte 0", Some(2)));
    assert_ne!(key("at byte 0", None), key("at byte 4", None));
}

#[test]
fn the_text_leaves_out_an_unknown_line_and_the_inside_of_a_library() {
    let frame = |address| Frame {
        module: Some("lib.so".into()),
        address: Some(address),
        ..Frame::default()
    };
    let finding = Finding {
        location: Some(Location::new("", 0, None)),
        host_stack: (1..=9).map(frame).collect(),
        ..Finding::new(FindingKind::Race, "m")
    };
    let line = |address| format!("\n    an unnamed function in lib.so+{address:#x}");
    let innermost = [1, 2, 3, 4].map(line).concat();
    let stack = format!("{innermost}\n    (4 more frames){}", line(9));
    assert_eq!(
        finding.to_string(),
        format!("error: m [race]\n  on the host:{stack}")
    );
}
