//! Decides whether a finding is delivered. Every finding of the driver passes through here.

use crate::logging::records;
use parking_lot::Mutex;
use softgen_abi::record::{Finding, FindingKind, Location};
use std::collections::BTreeSet;

/// Two findings with the same key are the same fault.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    kind: FindingKind,
    kernel: Option<String>,
    location: Option<Location>,
    object: Option<String>,
    /// The message counts only for a finding with no location. At one location, messages differ
    /// in details such as the offset.
    message: Option<String>,
}

impl Key {
    fn of(finding: &Finding) -> Self {
        Self {
            kind: finding.kind,
            kernel: finding.kernel.clone(),
            location: finding.location.clone(),
            object: finding.object.clone(),
            message: finding.location.is_none().then(|| finding.message.clone()),
        }
    }
}

/// Delivers a finding, unless this process has already reported the same fault in any context.
pub fn report(finding: &Finding) {
    static REPORTED: Mutex<BTreeSet<Key>> = Mutex::new(BTreeSet::new());
    let is_new = REPORTED.lock().insert(Key::of(finding));
    if is_new {
        records::emit_finding(finding);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_tell_findings_apart_only_without_a_location() {
        let key = |message: &str, line: Option<u32>| {
            Key::of(&Finding {
                location: line.map(|line| Location::new("a.cl", line, None)),
                ..Finding::new(FindingKind::Race, message)
            })
        };
        assert!(key("at byte 0", Some(1)) == key("at byte 4", Some(1)));
        assert!(key("at byte 0", Some(1)) != key("at byte 0", Some(2)));
        assert!(key("at byte 0", None) != key("at byte 4", None));
    }
}
