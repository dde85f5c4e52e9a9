//! Appends records and findings, as lines of JSON, to the files that the settings name.

use serde::Serialize;
use softgen_abi::delivery;
use softgen_abi::record::{Finding, Record};
use softgen_abi::settings::{self, Setting};
use softgen_abi::stderr::warn_user;
use std::io;
use std::path::{Path, PathBuf};

/// Appends a record to the file of `SOFTGEN_RECORDS`. Without that setting, `record` is not called.
#[inline]
pub fn emit(record: impl FnOnce() -> Record) {
    append_if_set(&settings::RECORDS, record);
}

/// Whether [`emit`] writes anything.
pub fn are_wanted() -> bool {
    settings::RECORDS.get().is_some()
}

/// Delivers a finding to stderr, to the file of `SOFTGEN_CHECK_LOG` and to the records.
pub fn emit_finding(finding: &Finding) {
    warn_user(format_args!("{finding}"));
    append_if_set(&settings::CHECK_LOG, || finding);
    emit(|| Record::Finding(finding.clone()));
    softgen_finding(std::ptr::from_ref(finding).cast());
}

/// Does nothing. A breakpoint here stops a debugger at each finding, just after it has been printed.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn softgen_finding(finding: *const ()) {
    // The operand keeps the optimiser from merging this function with another.
    std::hint::black_box(finding);
}

fn append_if_set<T: Serialize>(file: &Setting<Option<PathBuf>>, value: impl FnOnce() -> T) {
    if let Some(path) = file.get()
        && let Err(error) = append(path, &value())
    {
        warn_user(format_args!("cannot write {}: {error}", path.display()));
    }
}

fn append(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    delivery::append(path, &line)
}
