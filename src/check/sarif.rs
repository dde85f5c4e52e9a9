//! Writes findings in the Static Analysis Results Interchange Format (SARIF), version 2.1.0.

use serde_json::{Value, json};
use softgen_abi::record::{Finding, Frame, Location};
use std::collections::BTreeSet;
use std::path::Path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Returns a log with one run, which has these results.
pub fn document(results: Vec<Value>) -> String {
    let kinds = results
        .iter()
        .filter_map(|result| result["ruleId"].as_str());
    let rules = BTreeSet::from_iter(kinds).into_iter();
    let rules: Vec<_> = rules.map(|kind| json!({"id": kind})).collect();
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "softgen", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

/// Returns the results of a log that [`document`] wrote, with `new` ones added or put in the place of
/// those for the same fault.
pub fn merge(old_document: &[u8], new: Vec<Value>) -> Vec<Value> {
    let old: Value = serde_json::from_slice(old_document).unwrap_or_default();
    let identity = |result: &Value| result["fingerprints"].to_string();
    let replaced: BTreeSet<_> = new.iter().map(identity).collect();
    let old = old["runs"][0]["results"].as_array().into_iter().flatten();
    let kept = old.filter(|result| !replaced.contains(&identity(result)));
    kept.cloned().chain(new).collect()
}

/// `devices` are the specs on which the finding was made, if the run had several.
pub fn result(finding: &Finding, devices: &[&str]) -> Value {
    let own = Frame {
        function: finding.calls.first().and_then(|it| it.function.clone()),
        location: finding.location.clone(),
        ..Frame::default()
    };
    // The text of a program is no file that a viewer can open, but the enqueue is in one.
    let on_host = finding
        .host_stack
        .iter()
        .find(|frame| frame.location.is_some());
    let mut places = own
        .location
        .is_some()
        .then_some(&own)
        .into_iter()
        .chain(on_host)
        .map(location);
    let other = finding.other.iter().map(|other| {
        let name = format!("the other command, {}", other.command);
        (name, &other.host_stack)
    });
    let stacks = [
        ("the calls in the kernel".into(), &finding.calls),
        ("the calls on the host".into(), &finding.host_stack),
    ];
    let stacks = stacks
        .into_iter()
        .chain(other)
        .filter(|(_, frames)| !frames.is_empty());
    let stacks = stacks.map(|(name, frames)| {
        let frames: Vec<_> = frames.iter().map(stack_frame).collect();
        json!({"message": message(&name), "frames": frames})
    });
    let key = serde_json::to_vec(&finding.group_key()).unwrap_or_default();
    without_nulls(json!({
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": message(&finding.message),
        "locations": Vec::from_iter(places.next()),
        "relatedLocations": Vec::from_iter(places.next()),
        "stacks": Vec::from_iter(stacks),
        "occurrenceCount": finding.count,
        "fingerprints": {"softgenFinding/v1": blake3::hash(&key).to_hex()[..32]},
        "properties": {
            "kernel": finding.kernel,
            "demangledKernel": finding.demangled_kernel,
            "object": finding.object,
            "workItem": finding.work_item,
            "launch": finding.launch,
            "devices": (!devices.is_empty()).then_some(devices),
        },
    }))
}

/// In a message, braces mark a placeholder and brackets a link, unless they are escaped.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace("](", "\\](")})
}

fn stack_frame(frame: &Frame) -> Value {
    json!({"location": location(frame), "module": frame.module})
}

fn location(frame: &Frame) -> Value {
    let known = frame
        .location
        .as_ref()
        .filter(|at| at.line > 0 && !at.file.is_empty());
    let physical = known.map(|Location { file, line, source }| {
        let snippet = source.as_ref().map(|text| json!({"text": text}));
        json!({
            "artifactLocation": {"uri": uri(file)},
            "region": {"startLine": line, "snippet": snippet},
        })
    });
    let logical = (frame.function.as_ref()).map(|name| json!([{"name": name, "kind": "function"}]));
    json!({"physicalLocation": physical, "logicalLocations": logical})
}

/// Returns the URI of a file. One below the current folder is relative, as viewers expect of the
/// files of a project.
fn uri(file: &str) -> String {
    let folder = std::env::current_dir().unwrap_or_default();
    let below = Path::new(file).strip_prefix(folder).ok();
    let path = below.and_then(Path::to_str).unwrap_or(file);
    let escape = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(escape).collect::<String>()
}

/// SARIF allows no property to be null.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(properties) => properties
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, without_nulls(value)))
            .collect(),
        other => other,
    }
}
