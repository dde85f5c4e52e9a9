//! The keys and value types of all JSON that softgen writes, and the values that scripts match.

use crate::common::succeed;
use crate::facts::{Facts, assert_still_hold};
use crate::workspace::{Workspace, printed_by};
use serde_json::Value;
use std::fs;

/// A string or number under one of these keys is fixed, so the fact holds the value itself.
const FIXED_KEYS: &[&str] = &[
    "enumvalue",
    "first_error",
    "kind",
    "reportversion",
    "result",
    "severity",
    "softgen_profile",
];

/// Adds a fact for each value in `value`, which lies at `path`.
fn describe(facts: &mut Facts, path: &str, value: &Value) {
    let type_name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(elements) => {
            for element in elements {
                describe(facts, &format!("{path}[{}]", label(element)), element);
            }
            "array"
        }
        Value::Object(members) => {
            for (key, member) in members {
                describe(facts, &format!("{path}.{key}"), member);
            }
            // The facts of its members show that it is an object.
            return;
        }
    };
    let is_fixed = path.ends_with(" .version")
        || FIXED_KEYS
            .iter()
            .any(|key| path.ends_with(&format!(".{key}")));
    facts.insert(match is_fixed {
        true => format!("{path} = {value}"),
        false => format!("{path}: {type_name}"),
    });
}

/// Tells apart the elements of an array that have different shapes: findings and device queries.
fn label(element: &Value) -> &str {
    let query_name = element.get("enumvalue").and(element.get("name"));
    let label = element.get("kind").or(query_name);
    label.and_then(Value::as_str).unwrap_or_default()
}

fn facts_of(subject: &str, text: &str) -> Facts {
    let value = serde_json::from_str(text).unwrap_or_else(|error| panic!("{subject}: {error}"));
    let mut facts = Facts::new();
    describe(&mut facts, &format!("{subject} "), &value);
    facts
}

/// Treats a file of JSON lines as an array.
fn facts_of_lines(subject: &str, text: &str) -> Facts {
    facts_of(
        subject,
        &format!("[{}]", text.trim_end().replace('\n', ",")),
    )
}

#[test]
fn devices_and_the_host() {
    let workspace = Workspace::new("json-devices");
    let mut facts = facts_of("list", &workspace.stdout("list --json"));
    facts.extend(facts_of("host", &workspace.stdout("host --json")));
    for spec in ["gen9", "gen9@neo", "0x4905"] {
        let report = workspace.stdout(&format!("info --json {spec}"));
        facts.extend(facts_of("info", &report));
        // A profile lists image formats only where they differ from those of its chip.
        let mut report: Value = serde_json::from_str(&report).unwrap();
        report["device"]["imageformats"]
            .as_array_mut()
            .unwrap()
            .pop();
        fs::write(workspace.path("report.json"), report.to_string()).unwrap();
        workspace.stdout("import report.json --index 0 -o profile.json");
        facts.extend(facts_of("import", &workspace.read("profile.json")));
        // A profile's path is a spec.
        workspace.stdout("info profile.json");
    }
    assert_still_hold("json-devices.txt", &facts);
}

#[test]
fn findings() {
    let workspace = Workspace::new("json-findings");
    let mut facts = Facts::new();
    for (scenario, seconds) in [("faults", "600"), ("hang", "0.2")] {
        let mut client = workspace.client(scenario);
        client.envs([
            ("SOFTGEN_CHECK", "1"),
            ("SOFTGEN_CHECK_LOG", "check.jsonl"),
            ("SOFTGEN_HANG_AFTER", seconds),
        ]);
        printed_by(&mut client);
        let arguments = format!("run --report report.json --hang-after {seconds}");
        printed_by(&mut workspace.softgen_with_client(&arguments, scenario));
        facts.extend(facts_of("report", &workspace.read("report.json")));
    }
    facts.extend(facts_of_lines("check-log", &workspace.read("check.jsonl")));
    assert_still_hold("json-findings.txt", &facts);
}

#[test]
fn matrix_results() {
    let workspace = Workspace::new("json-matrix");
    let mut facts = Facts::new();
    for (options, scenario) in [
        ("", "correct"),
        ("", "api-error"),
        ("", "failed-query"),
        ("", "build-error"),
        ("--check", "faults"),
        ("--hang-after 0.2", "hang"),
    ] {
        let arguments = format!("matrix -d gen9 --json --logs {scenario} {options}");
        let printed = printed_by(&mut workspace.softgen_with_client(&arguments, scenario));
        facts.extend(facts_of(scenario, &printed.stdout));
        for entry in fs::read_dir(workspace.path(scenario)).unwrap() {
            let name = entry.unwrap().file_name();
            facts.insert(format!("{scenario} leaves {}", name.display()));
        }
    }
    let check_log = workspace.read("faults/0x1912@beignet.check.jsonl");
    facts.extend(facts_of_lines("check-log", &check_log));

    let report = succeed(&mut workspace.softgen("info --json")).stdout;
    fs::write(workspace.path("report.json"), report).unwrap();
    workspace.stdout("import report.json -o profile.json");
    for (subject, arguments) in [
        ("time-out", "-d gen9 --timeout 0.1 sleep 600"),
        ("killed", "-d gen9 sh -c 'kill -KILL $$'"),
        ("profile", "-d profile.json true"),
    ] {
        let printed = printed_by(&mut workspace.softgen(&format!("matrix --json {arguments}")));
        facts.extend(facts_of(subject, &printed.stdout));
    }
    assert_still_hold("json-matrix.txt", &facts);
}
