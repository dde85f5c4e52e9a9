//! Delivers a finding to stderr and to the file that `SOFTGEN_CHECK_LOG` names.

use crate::exec::warn_user;
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::Write;

/// The most characters of a source line that a report shows.
const MAX_SOURCE: usize = 200;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub kind: &'static str,
    /// `error` or `warning`.
    pub severity: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The global id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_item: Option<Vec<u64>>,
    /// The name of an argument or a variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Place {
    pub fn new(file: &str, line: u32, source: Option<String>) -> Self {
        let source = source.map(|text| text.trim().chars().take(MAX_SOURCE).collect());
        Self {
            file: file.into(),
            line,
            source,
        }
    }
}

impl Report {
    pub fn new(kind: &'static str, message: String) -> Self {
        Self {
            kind,
            severity: "error",
            message,
            ..Self::default()
        }
    }

    pub fn warning(kind: &'static str, message: String) -> Self {
        Self {
            severity: "warning",
            ..Self::new(kind, message)
        }
    }

    /// Does nothing if the same fault has been reported for the same place.
    pub fn emit(self) {
        static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let Self {
            kind,
            kernel,
            place,
            object,
            message,
            ..
        } = &self;
        let detail = place.is_none().then_some(message);
        if !SEEN
            .lock()
            .insert(format!("{:?}", (kind, kernel, place, object, detail)))
        {
            return;
        }
        warn_user(format_args!("{self}"));
        if let Some(path) = std::env::var_os("SOFTGEN_CHECK_LOG") {
            // One write, since several processes may share the file.
            let line = serde_json::to_string(&self).unwrap_or_default() + "\n";
            let file = File::options().append(true).create(true).open(&path);
            if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
                warn_user(format_args!("cannot write {}: {error}", path.display()));
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} [{}]", self.severity, self.message, self.kind)?;
        if let Some(kernel) = &self.kernel {
            write!(f, "\n  in kernel `{kernel}`")?;
        }
        if let Some(id) = &self.work_item {
            write!(f, ", work-item {id:?}")?;
        }
        if let Some(Place { file, line, source }) = &self.place {
            write!(f, "\n  {file}:{line}")?;
            source.iter().try_for_each(|text| write!(f, ": {text}"))?;
        }
        Ok(())
    }
}
