//! Adds up the counts of kernels, and keeps the tracefile of `SOFTGEN_COVERAGE` up to date.
//!
//! Many processes share the file, and each may end without warning. So a process appends a kernel's
//! counts whenever it has reached something new, which happens only so many times. It appends the rest
//! when the program is released or the process exits, and then merges the file's records.

mod tracefile;

use super::threads::PerProcess;
use crate::logging::shared_file;
use parking_lot::Mutex;
use softgen_abi::coverage::CoverageMap;
use softgen_abi::settings;
use std::collections::HashMap;
use std::sync::Arc;
use tracefile::Tracefile;

/// A process merges the records once it has appended this many bytes more than it last left.
const MERGE_SLACK: usize = 1 << 20;

/// A forked child starts without counts, since its parent reports those.
static LEDGER: PerProcess<Mutex<Ledger>> = PerProcess::new();

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = finish;

#[derive(Default)]
struct Ledger {
    /// The totals of each variant that has run, by the address of its map.
    variants: HashMap<usize, Totals>,
    /// The bytes that this process has appended since it last merged, and those that it left then.
    appended: usize,
    merged: usize,
}

struct Totals {
    map: Arc<CoverageMap>,
    unwritten: Vec<u64>,
    was_reached: Vec<bool>,
}

/// The coverage of one variant of a kernel.
pub(super) struct Coverage(Arc<CoverageMap>);

impl Coverage {
    pub fn new(map: CoverageMap) -> Self {
        Self(Arc::new(with_absolute_paths(map)))
    }

    /// Returns the memory in which one thread counts.
    pub fn new_counts(&self) -> Vec<u64> {
        vec![0; self.0.length as usize]
    }

    /// Takes the counts of a thread whose work-items have all returned.
    pub fn add(&self, counts: &mut [u64]) {
        self.0.complete(counts);
        let mut ledger = LEDGER.get().lock();
        let totals = ledger.variants.entry(self.key()).or_insert_with(|| Totals {
            map: self.0.clone(),
            unwritten: self.new_counts(),
            was_reached: vec![false; counts.len()],
        });
        let mut has_news = false;
        for (index, &count) in counts.iter().enumerate().filter(|(_, it)| **it > 0) {
            totals.unwritten[index] += count;
            has_news |= !std::mem::replace(&mut totals.was_reached[index], true);
        }
        if has_news {
            let counts = std::mem::replace(&mut totals.unwritten, self.new_counts());
            ledger.append(&self.0, &counts);
        }
    }

    fn key(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl Drop for Coverage {
    fn drop(&mut self) {
        let mut ledger = LEDGER.get().lock();
        if let Some(totals) = ledger.variants.remove(&self.key()) {
            ledger.close(&totals);
        }
    }
}

/// Enters all the lines of a program that has been built, with the count 0.
pub fn add_program(map: CoverageMap) {
    let counts = vec![0; map.length as usize];
    (LEDGER.get().lock()).append(&with_absolute_paths(map), &counts);
}

/// An `#include` is relative to the current folder, which the reader of the file does not know.
fn with_absolute_paths(mut map: CoverageMap) -> CoverageMap {
    for file in &mut map.files {
        if let Ok(path) = std::path::absolute(&file) {
            *file = path.to_string_lossy().into();
        }
    }
    map
}

impl Ledger {
    fn close(&mut self, totals: &Totals) {
        if totals.unwritten.iter().any(|&count| count > 0) {
            self.append(&totals.map, &totals.unwritten);
        }
    }

    fn append(&mut self, map: &CoverageMap, counts: &[u64]) {
        let text = Tracefile::of(map, counts).to_string();
        shared_file::append(settings::COVERAGE.get(), text.as_bytes());
        self.appended += text.len();
        if self.appended > self.merged + MERGE_SLACK {
            self.merge();
        }
    }

    fn merge(&mut self) {
        self.appended = 0;
        shared_file::update(settings::COVERAGE.get(), |_, old| {
            let text = Tracefile::parse(&String::from_utf8_lossy(&old))?.to_string();
            self.merged = text.len();
            Ok(text.into())
        });
    }
}

extern "C" fn finish() {
    if settings::COVERAGE.get().is_none() {
        return;
    }
    let mut ledger = LEDGER.get().lock();
    for totals in std::mem::take(&mut ledger.variants).values() {
        ledger.close(totals);
    }
    if ledger.appended > 0 {
        ledger.merge();
    }
}
