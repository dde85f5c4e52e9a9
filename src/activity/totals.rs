//! Adds up launches, transfers and builds, and delivers the totals as records and as a summary.
//!
//! A record for the command line's inbox is written when its subject first occurs, with room for
//! the numbers to grow, and is then kept up to date in place. Other records wait for the exit.

use super::WANTED;
use super::mapping::FileMapping;
use crate::compile::symbols::cpp_names;
use crate::exec::{PerProcess, fork_count};
use crate::logging::warn_user;
use parking_lot::Mutex;
use softgen_abi::totals::{Subject, Summary, Totals};
use softgen_abi::{delivery, settings};
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

/// This many shapes of one kernel's launches are told apart, so that the table stays small.
const MAX_SHAPES: usize = 8;
/// Each record that is kept up to date takes one of the process's limited number of mappings.
const MAX_LIVE_RECORDS: usize = 4096;
/// A record starts with these, each followed by a field for one number.
const PARTS: [&str; 3] = [
    r#"{"record":"totals","totals":{"count":"#,
    r#","nanoseconds":"#,
    r#","bytes":"#,
];
const FIELD_WIDTH: usize = u64::MAX.ilog10() as usize + 1;

#[derive(Default)]
struct Table {
    rows: Vec<(Totals, Option<FileMapping>)>,
    indices: HashMap<Subject, usize>,
    /// The number of shapes that have a row, by the name of the kernel.
    shapes: HashMap<String, usize>,
}

static TABLE: PerProcess<Mutex<Table>> = PerProcess::new();

/// The place of a subject in the table. It keeps to that table even if the process forks.
pub struct Row(&'static Mutex<Table>, usize);

/// Adds to the totals of `subject`, if totals are wanted.
pub fn add(subject: &Subject, more: Totals) -> Option<Row> {
    let shared = WANTED.totals.then(|| TABLE.get())?;
    let mut table = shared.lock();
    let index = table.index_of(subject);
    table.add(index, more);
    Some(Row(shared, index))
}

impl Row {
    pub fn add_time(self, nanoseconds: u64) {
        let more = Totals {
            nanoseconds,
            ..Totals::default()
        };
        if std::ptr::eq(self.0, TABLE.get()) {
            self.0.lock().add(self.1, more);
        }
    }
}

impl Table {
    fn index_of(&mut self, subject: &Subject) -> usize {
        if let Some(&index) = self.indices.get(subject) {
            return index;
        }
        if let Subject::Launch {
            kernel,
            shape: Some(_),
        } = subject
        {
            let shapes = self.shapes.entry(kernel.clone()).or_default();
            if *shapes == MAX_SHAPES {
                let (kernel, shape) = (kernel.clone(), None);
                return self.index_of(&Subject::Launch { kernel, shape });
            }
            *shapes += 1;
        }
        let index = self.rows.len();
        let live = (index < MAX_LIVE_RECORDS).then(|| start_live_record(subject));
        self.rows.push((Totals::default(), live.flatten()));
        self.indices.insert(subject.clone(), index);
        index
    }

    fn add(&mut self, index: usize, more: Totals) {
        let (totals, live) = &mut self.rows[index];
        *totals += more;
        let Some(live) = live else { return };
        let mut offset = 0;
        for (part, number) in PARTS.iter().zip(numbers(totals)) {
            offset += part.len();
            live.write(offset, &field(number));
            offset += FIELD_WIDTH;
        }
    }
}

fn field(mut number: u64) -> [u8; FIELD_WIDTH] {
    let mut text = [b' '; FIELD_WIDTH];
    for digit in text.iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
        if number == 0 {
            break;
        }
    }
    text
}

fn records_path() -> Option<&'static Path> {
    settings::RECORDS
        .get()
        .as_deref()
        .filter(|_| *settings::TOTALS.get())
}

/// Returns the line of a [`TotalsRecord`](softgen_abi::totals::TotalsRecord).
fn record(subject: &Subject, totals: &Totals) -> Vec<u8> {
    let mut line = Vec::new();
    for (part, number) in PARTS.iter().zip(numbers(totals)) {
        line.extend(part.bytes().chain(field(number)));
    }
    line.extend(br#"},"of":"#);
    line.extend(serde_json::to_vec(subject).unwrap_or_default());
    line.extend(b"}\n");
    line
}

fn numbers(totals: &Totals) -> [u64; 3] {
    [totals.count, totals.nanoseconds, totals.bytes]
}

fn start_live_record(subject: &Subject) -> Option<FileMapping> {
    let (path, line) = (records_path()?, record(subject, &Totals::default()));
    let (file, offset) = delivery::append_for_update(path, &line)?;
    FileMapping::new(&file, offset, line.len()).ok()
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = deliver;

extern "C" fn deliver() {
    if LazyLock::get(&WANTED).is_none_or(|wanted| !wanted.totals) {
        return;
    }
    let table = TABLE.get().lock();
    let mut summary = Summary::default();
    for (subject, &index) in &table.indices {
        let (totals, live) = &table.rows[index];
        if let (None, Some(path)) = (live, records_path())
            && let Err(error) = delivery::append(path, &record(subject, totals))
        {
            warn_user(format_args!("cannot write {}: {error}", path.display()));
        }
        summary.add(subject.clone(), *totals);
    }
    // Most forked children have nothing to do with OpenCL.
    if *settings::SUMMARY.get() && (fork_count() == 0 || !table.rows.is_empty()) {
        summary.demangle(|kernels| cpp_names(kernels.into_iter()));
        warn_user(format_args!("{summary}"));
    }
}
