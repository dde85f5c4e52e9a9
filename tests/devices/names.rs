//! Tests the names by which a device spec can select a chip.

use crate::common::*;
use crate::{refusal, softgen, stdout};

#[test]
fn a_product_or_code_name_selects_its_chip_in_any_case_and_spacing() {
    let cases = [
        ("arc a770", "0x56a0@neo-26.31"),
        ("ArcA770", "0x56a0@neo-26.31"),
        ("a770", "0x56a0@neo-26.31"),
        ("Intel(R) Arc(TM) A770M Graphics", "0x5690@neo-26.31"),
        ("Intel® Arc™ B580", "0xe20b@neo-26.31"),
        ("arc a770@neo-22.43,eus=8", "0x56a0@neo-22.43,eus=8"),
        ("uhd-620", "0x5917@neo"),
        ("UHD Graphics 620 @ beignet", "0x5917@beignet"),
        ("hd 620", "0x5916@neo"),
        ("HD 4000", "0x0166@beignet"),
        ("lunar-lake", "0x64a0@neo-26.31"),
        ("Lunar  Lake", "0x64a0@neo-26.31"),
        ("SKY_LAKE", "0x1912@beignet"),
        ("max 1100", "0x0bda@neo-26.31"),
        ("arc pro a50", "0x56b1@neo-26.31"),
        ("Intel(R) Graphics [0x46a6]", "0x46a6@neo-26.31"),
        ("xe2", "0xe20b@neo-26.31"),
        // An ID goes before a name that is spelt alike.
        ("a780", "0xa780@neo-26.31"),
    ];
    let names = cases.map(|case| case.0).join("+");
    let exports = stdout(&["env", "--device", &names]);
    let specs = exports.split("SOFTGEN_DEVICE=").nth(1).unwrap();
    let specs = specs.lines().next().unwrap().trim_matches(['\'', '"']);
    assert_eq!(Vec::from_iter(specs.split('+')), cases.map(|case| case.1));

    in_child(&[("SOFTGEN_DEVICE", "Arc A770")], || {
        let name = info_text(clGetDeviceInfo, devices()[0], CL_DEVICE_NAME);
        assert_eq!(name, "Intel(R) Arc(TM) A770 Graphics");
    });
}

#[test]
fn a_name_that_selects_no_chip_gets_candidates_by_name_or_family() {
    for (name, parts) in [
        ("iris xe", &["ambiguous", "0x9a40", "0x4908", "0x46a6"][..]),
        ("arc", &["ambiguous", "0x7d55", "0x64a0"]),
        ("arc a790", &["arc-a770"]),
        ("lunr lake", &["nearest: lunar-lake"]),
        ("0x46ff", &["alder-lake"]),
        ("0x4e61", &["Jasper Lake", "ice-lake"]),
        // DG1's IDs are close to this one, but it is no relative of theirs.
        ("0x48ff", &["softgen list"]),
    ] {
        let message = refusal(&mut softgen(&["info", name]));
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}
