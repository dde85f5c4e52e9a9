//! The results of a matrix as a table, as JSON and as JUnit XML.

use super::case::Outcome;
use crate::table;
use serde_json::{Value, json};
use std::path::Path;

fn failures(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| !outcome.passed()).count()
}

pub fn print_table(outcomes: &[Outcome], logs: &Path) {
    let mut rows = vec![["DEVICE", "RESULT", "TIME", "FIRST ERROR"].map(String::from)];
    rows.extend(outcomes.iter().map(|outcome| {
        [
            outcome.case.spec.clone(),
            outcome.verdict(),
            format!("{:.1} s", outcome.time.as_secs_f64()),
            outcome.cause().unwrap_or_default().into(),
        ]
    }));
    table::print(&rows);
    let (all, logs) = (outcomes.len(), logs.display());
    say!(
        "\n{} of {all} passed; the logs are in {logs}",
        all - failures(outcomes)
    );
}

pub fn json(outcomes: &[Outcome]) -> Value {
    let results = outcomes.iter().map(|outcome| {
        json!({
            "device": outcome.case.spec,
            "pci_id": outcome.case.pci_id,
            "name": outcome.case.name,
            "passed": outcome.passed(),
            "result": outcome.verdict(),
            "exit_status": outcome.status.and_then(|status| status.code()),
            "seconds": outcome.time.as_secs_f64(),
            "first_error": outcome.first_error,
            "findings": outcome.findings,
            "log": outcome.case.log.to_string_lossy(),
            "output": outcome.output,
        })
    });
    json!({ "version": 1, "failures": failures(outcomes), "results": Value::from_iter(results) })
}

pub fn junit(outcomes: &[Outcome]) -> String {
    let cases: String = outcomes.iter().map(test_case).collect();
    let time: f64 = outcomes
        .iter()
        .map(|outcome| outcome.time.as_secs_f64())
        .sum();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  \
         <testsuite name=\"softgen matrix\" tests=\"{}\" failures=\"{}\" errors=\"0\" time=\"{time:.3}\">\n\
         {cases}  </testsuite>\n</testsuites>\n",
        outcomes.len(),
        failures(outcomes)
    )
}

fn test_case(outcome: &Outcome) -> String {
    let name = escape(&format!("{} {}", outcome.case.spec, outcome.case.name));
    let time = outcome.time.as_secs_f64();
    let mut xml =
        format!("    <testcase classname=\"softgen\" name=\"{name}\" time=\"{time:.3}\">\n");
    if !outcome.passed() {
        let verdict = outcome.verdict();
        let message = outcome.cause().map(|cause| format!("{verdict}: {cause}"));
        xml += &format!(
            "      <failure message=\"{}\"/>\n",
            escape(&message.unwrap_or(verdict))
        );
    }
    let output = escape(&outcome.output);
    xml + &format!("      <system-out>{output}</system-out>\n    </testcase>\n")
}

/// XML 1.0 has no way to write most control characters, so they become U+FFFD.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\t' | '\n' | '\r' => escaped.push(c),
            ..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}
