//! Every device spec, and the device that it means.

use crate::facts::{Facts, assert_still_hold};
use crate::workspace::Workspace;
use serde_json::Value;
use std::collections::BTreeSet;

/// The ways to write a spec, beside the IDs and templates that `softgen list` gives.
const OTHER_FORMS: &[&str] = &[
    "gen7",
    "gen75",
    "gen7.5",
    "gen8",
    "gen9",
    "gen11",
    "gen12",
    "GEN9",
    "gen8@neo",
    "gen9@beignet-1.4",
    "1912",
    "0X9A49",
    "8086:1912",
    "0x8086:0x1912",
    "8086:1912@neo",
    "skl-gt2@neo",
    " 0x1912 @ NEO ",
];

/// These sizes are below half of any host's memory, to which some drivers limit them.
const WITH_OVERRIDES: &[&str] = &[
    "0x1912@neo,eus=23,clock=950,mem=256M",
    "0x1912,eus=12,mem=0.25GiB",
    "gen12,clock=400,mem=67108864",
    "0x4905,mem=65536k",
];

/// A spec may name at most this many devices.
const MAX_DEVICES: usize = 512;

#[test]
fn specs_mean_the_same_devices() {
    let workspace = Workspace::new("specs");
    let mut listed: Vec<Value> = serde_json::from_str(&workspace.stdout("list --json")).unwrap();
    listed.sort_by_key(|row| row["spec"].to_string());
    let mut facts = Facts::new();
    let mut specs: BTreeSet<String> = OTHER_FORMS.iter().map(|&spec| spec.into()).collect();
    let mut described = BTreeSet::new();
    for row in &listed {
        let [spec, pci_id, template, driver] =
            ["spec", "pci_id", "template", "driver"].map(|key| row[key].as_str().unwrap());
        facts.insert(format!(
            "{spec} is {}: generation {}, template {template}, {} EUs",
            row["name"], row["generation"], row["eus"]
        ));
        specs.extend([
            spec.into(),
            pci_id.into(),
            template.into(),
            template.replace('_', "-"),
        ]);
        // The lowest ID stands for the other chips of its template under its driver.
        if described.insert((template, driver)) {
            facts.insert(reported_values(&workspace, spec));
        }
    }
    let specs = Vec::from_iter(specs);
    for specs in specs.chunks(MAX_DEVICES) {
        let full_specs = resolve(&workspace, &format!("-d '{}'", specs.join("+")));
        for (spec, full_spec) in specs.iter().zip(full_specs.split('+')) {
            facts.insert(format!("{spec:?} means {full_spec}"));
        }
    }
    facts.insert(format!("no spec means {}", resolve(&workspace, "")));
    facts.extend(
        WITH_OVERRIDES
            .iter()
            .map(|spec| reported_values(&workspace, spec)),
    );
    assert_still_hold("device-specs.txt", &facts);
}

/// Returns the full spec that `softgen env` passes to the driver for these options.
fn resolve(workspace: &Workspace, options: &str) -> String {
    let exports = workspace.stdout(&format!("env {options}"));
    let mut lines = exports.lines();
    let spec = lines.find_map(|line| line.strip_prefix("export SOFTGEN_DEVICE="));
    spec.unwrap().replace(['\'', '"'], "")
}

fn reported_values(workspace: &Workspace, spec: &str) -> String {
    let report: Value =
        serde_json::from_str(&workspace.stdout(&format!("info --json {spec}"))).unwrap();
    let entries = report["device"]["info"].as_array().unwrap();
    let mut names = vec![
        "CL_DRIVER_VERSION",
        "CL_DEVICE_VERSION",
        "CL_DEVICE_ADDRESS_BITS",
        "CL_DEVICE_MAX_WORK_GROUP_SIZE",
        "CL_DEVICE_MAX_COMPUTE_UNITS",
        "CL_DEVICE_MAX_CLOCK_FREQUENCY",
    ];
    // The default size depends on the host.
    names.extend(spec.contains("mem=").then_some("CL_DEVICE_GLOBAL_MEM_SIZE"));
    let values = names.iter().map(|name| {
        let entry = entries.iter().find(|entry| entry["name"] == *name).unwrap();
        format!(
            " {}={}",
            name.trim_start_matches("CL_DEVICE_"),
            entry["value"]
        )
    });
    format!("{spec} reports{}", values.collect::<String>())
}
