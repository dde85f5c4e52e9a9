//! What the driver's records say about how a user's command went.

mod inbox;

pub use inbox::Inbox;

use anyhow::Result;
use opencl_sys::CL_DEVICE_NOT_FOUND;
use softgen_abi::record::{Failure, Finding, GroupKey, Record};
use softgen_abi::totals::Summary;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Evidence {
    /// The first finding of each group, with the count of all processes.
    pub findings: Vec<Finding>,
    groups: HashMap<GroupKey, usize>,
    /// The indices of the suppressions that have matched.
    pub used_suppressions: HashSet<usize>,
    /// The enqueued commands that failed, other than at the program's wish.
    pub failed_commands: Vec<Failure>,
    /// This is empty unless the command ran with `SOFTGEN_TOTALS`.
    pub summary: Summary,
    /// The first failure of a command, or of a call that is no query.
    first_failure: Option<String>,
    /// The last query that failed, unless the program went on to build or launch something.
    last_query: Option<FailedQuery>,
}

/// A call that asks what exists. Programs routinely ask for things that do not.
struct FailedQuery {
    call: String,
    description: String,
}

impl Evidence {
    /// Reads the records of a command that has ended.
    pub fn collect(inbox: Inbox) -> Result<Self> {
        let mut evidence = Self::default();
        evidence.summary = inbox.close(|record| evidence.add(record))?;
        Ok(evidence)
    }

    fn add(&mut self, record: Record) {
        match record {
            Record::Finding(finding) | Record::FindingRepeated(finding) => {
                let group = self.groups.entry(finding.group_key());
                let index = *group.or_insert(self.findings.len());
                match self.findings.get_mut(index) {
                    Some(first) => first.count += finding.count,
                    None => self.findings.push(finding),
                }
            }
            Record::SuppressionUsed { index } => _ = self.used_suppressions.insert(index),
            Record::ApiError { call, failure } => {
                let description = format!("{call}: {failure}");
                if call.starts_with("clGet") || failure.code == CL_DEVICE_NOT_FOUND {
                    self.last_query = Some(FailedQuery { call, description });
                } else {
                    self.first_failure.get_or_insert(description);
                }
            }
            Record::CommandFailed(failure) => {
                self.first_failure
                    .get_or_insert_with(|| describe_failed_command(&failure));
                self.failed_commands.push(failure);
            }
            Record::CompilerStarted | Record::KernelLoaded { .. } => self.last_query = None,
            _ => {}
        }
    }

    /// Returns the findings that are errors.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_fault())
    }

    /// Returns whether a command that succeeded has passed.
    pub fn is_clean(&self) -> bool {
        self.faults().next().is_none() && self.failed_commands.is_empty()
    }

    /// Returns the first OpenCL error, leaving out failed queries.
    pub fn first_failure(&self) -> Option<&str> {
        self.first_failure.as_deref()
    }

    /// Returns the call and the description of a failed query that may have ended the program.
    pub fn last_query(&self) -> Option<(&str, &str)> {
        let query = self.last_query.as_ref()?;
        Some((&query.call, &query.description))
    }
}

pub fn describe_failed_command(failure: &Failure) -> String {
    format!("a command failed: {failure}")
}
