//! The files of `SOFTGEN_SUPPRESS`, `SOFTGEN_WRITE_SUPPRESSIONS` and `SOFTGEN_SARIF`.
//!
//! Many processes may share these settings, so each adds to what the files hold. Under `run` and
//! `matrix` the command line writes the files instead, from the records of all processes.

use super::sarif;
use super::suppressions::{Suppression, Suppressions};
use crate::logging::shared_file::update;
use crate::logging::{records, warn_user};
use parking_lot::Mutex;
use softgen_abi::record::{Finding, Record};
use softgen_abi::settings;
use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

static SUPPRESSIONS: OnceLock<Suppressions> = OnceLock::new();
/// The indices of the suppressions that have matched.
static USED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// Reads the suppressions and creates the other files, so that a run with no finding has them too.
pub fn open() -> &'static Suppressions {
    SUPPRESSIONS.get_or_init(|| {
        let loaded = settings::SUPPRESS.get().as_deref().map(Suppressions::load);
        let loaded = loaded.transpose().inspect_err(|message| {
            warn_user(format_args!(
                "ignoring {}: {message}",
                settings::SUPPRESS.name()
            ))
        });
        add(&[]);
        loaded.ok().flatten().unwrap_or_default()
    })
}

pub fn is_suppressed(finding: &Finding) -> bool {
    let matching = open().matching(finding);
    for &index in &matching {
        if USED.lock().insert(index) {
            records::emit(|| Record::SuppressionUsed { index });
        }
    }
    !matching.is_empty()
}

/// Tells the user of the suppressions that have matched nothing in this process.
pub fn note_unused() {
    let was_used = |index| USED.lock().contains(&index);
    for note in SUPPRESSIONS
        .get()
        .iter()
        .flat_map(|all| all.notes_on_unused(was_used))
    {
        warn_user(format_args!("{note}"));
    }
}

pub fn are_written() -> bool {
    settings::SARIF.get().is_some() || settings::WRITE_SUPPRESSIONS.get().is_some()
}

/// Adds to the files those of `findings` that they lack, and brings the counts up to date.
pub fn add(findings: &[Finding]) {
    update(settings::SARIF.get(), |_, old| {
        let results = findings.iter().map(|finding| sarif::result(finding, &[]));
        Ok(sarif::document(sarif::merge(&old, results.collect())).into())
    });
    update(settings::WRITE_SUPPRESSIONS.get(), |path, mut text| {
        let old = Suppressions::parse(path, &text)?;
        let mut seen = HashSet::new();
        let new = findings
            .iter()
            .filter(|finding| old.matching(finding).is_empty());
        let new = new
            .map(Suppression::of)
            .filter(|new| seen.insert(new.clone()));
        let new = Suppression::to_toml(&new.collect::<Vec<_>>());
        text.extend((!text.is_empty() && !new.is_empty()).then_some(b'\n'));
        text.extend(new.bytes());
        Ok(text)
    });
}
