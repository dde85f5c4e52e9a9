//! The results of a matrix as a table and as JSON.

use super::case::CaseResult;
use crate::table;
use serde_json::{Value, json};
use std::path::Path;

fn failures(results: &[CaseResult]) -> usize {
    results.iter().filter(|result| !result.passed()).count()
}

pub fn print_table(results: &[CaseResult], logs: &Path) {
    let mut rows = vec![["DEVICE", "RESULT", "TIME", "LAUNCHES", "FIRST ERROR"].map(String::from)];
    rows.extend(results.iter().map(|result| {
        [
            result.case.label(),
            result.verdict(),
            format!("{:.1} s", result.time.as_secs_f64()),
            result.evidence.summary.launch_count().to_string(),
            result.cause().unwrap_or_default(),
        ]
    }));
    table::print(&rows);
    for result in results {
        if let Some(blame) = &result.blame {
            say!(
                "\n{}: {}. To repeat it, run:",
                result.case.label(),
                blame.summary()
            );
            say!("    {}", blame.command);
        }
    }
    say!(
        "\n{} of {} passed; the logs are in {}",
        results.len() - failures(results),
        results.len(),
        logs.display()
    );
}

pub fn json(results: &[CaseResult]) -> Value {
    let entries = results.iter().map(|result| {
        let blame = result.blame.as_ref();
        let freedoms = blame.iter().flat_map(|blame| &blame.freedoms);
        json!({
            "device": result.case.spec,
            "vary": result.case.variation.map(|variation| variation.to_string()),
            "freedoms": Value::from_iter(freedoms.map(|freedom| freedom.name())),
            "repeat": blame.map(|blame| &blame.command),
            "pci_id": result.case.pci_id,
            "name": result.case.name,
            "passed": result.passed(),
            "result": result.verdict(),
            "exit_status": result.exit_code(),
            "seconds": result.time.as_secs_f64(),
            "launches": result.evidence.summary.launch_count(),
            "first_error": result.first_error(),
            "failed_commands": result.evidence.failed_commands,
            "findings": result.evidence.findings,
            "log": result.case.log.to_string_lossy(),
            "output": result.output,
        })
    });
    json!({
        "version": 1,
        "failures": failures(results),
        "interrupted": !results.iter().all(CaseResult::is_finished),
        "results": Value::from_iter(entries),
    })
}
