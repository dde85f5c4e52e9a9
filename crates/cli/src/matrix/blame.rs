//! Finds out which freedom of `--vary` breaks a program, by running it with each one alone.

use super::case::{Case, CaseResult};
use softgen_abi::settings::{Freedom, Variation};

/// What is known of why a seed has failed on a device on which the plain run has passed.
pub struct Blame {
    /// The freedoms that break the program by themselves.
    pub freedoms: Vec<Freedom>,
    /// Whether every freedom was tried alone. An interruption prevents that.
    is_complete: bool,
    /// The shell command that repeats the failure, with as few freedoms as are known to do.
    pub command: String,
}

/// Returns the positions of the failed seeds. If a device's plain run has failed too, the seeds have
/// shown nothing more, and are left out.
pub fn suspects(results: &[CaseResult]) -> Vec<usize> {
    let mut plain_run_passed = false;
    let mut is_suspect = |result: &CaseResult| match result.case.variation {
        Some(_) => plain_run_passed && result.is_finished() && !result.passed(),
        None => {
            plain_run_passed = result.passed();
            false
        }
    };
    (0..results.len())
        .filter(|&index| is_suspect(&results[index]))
        .collect()
}

/// Returns a case for each freedom of `failed`, unless it has only one.
pub fn reruns(failed: &Case) -> Vec<Case> {
    let alone = |all: Variation| all.freedoms().map(move |freedom| all.with_only(freedom));
    let variations = failed.variation.into_iter().flat_map(alone);
    let others = variations.filter(|&variation| Some(variation) != failed.variation);
    others
        .map(|variation| failed.varied(Some(variation)))
        .collect()
}

impl Blame {
    /// `reruns` are the results of [`reruns`], and `command` spells the command for a case.
    pub fn new(failed: &Case, reruns: &[CaseResult], command: impl Fn(&Case) -> String) -> Self {
        let breaks = |rerun: &&CaseResult| rerun.is_finished() && !rerun.passed();
        let culprits: Vec<&Case> = match reruns {
            [] => vec![failed],
            _ => reruns
                .iter()
                .filter(breaks)
                .map(|rerun| rerun.case)
                .collect(),
        };
        let variations = culprits.iter().filter_map(|case| case.variation);
        Self {
            freedoms: variations.flat_map(Variation::freedoms).collect(),
            is_complete: reruns.iter().all(CaseResult::is_finished),
            command: command(culprits.first().unwrap_or(&failed)),
        }
    }

    /// Returns a sentence that names the freedoms, without its full stop.
    pub fn summary(&self) -> String {
        let names: Vec<_> = self
            .freedoms
            .iter()
            .map(|it| format!("`{}`", it.name()))
            .collect();
        match &names[..] {
            [] if self.is_complete => "no freedom breaks the program by itself".into(),
            [] => "the search for the freedom was interrupted".into(),
            [name] => format!("the freedom {name} breaks the program"),
            [others @ .., last] => {
                format!(
                    "the freedoms {} and {last} each break the program",
                    others.join(", ")
                )
            }
        }
    }
}
