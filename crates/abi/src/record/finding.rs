//! A finding of checking mode, as JSON and as text.
//!
//! The JSON is a released interface: `SOFTGEN_CHECK_LOG`, `run --report` and `matrix --json` all
//! hold it. Keys and kinds may be added, but not renamed or removed.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The most characters of a source line that a finding shows.
const MAX_SOURCE_CHARACTERS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The global id of the work-item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_item: Option<Vec<u64>>,
    /// The name of the argument or variable concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
}

/// What was found. Users see these names in kebab case, such as `out-of-bounds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// An access lies outside its buffer, variable or image.
    OutOfBounds,
    /// An access is not aligned for its type.
    Misaligned,
    /// A kernel writes to a `CL_MEM_READ_ONLY` object.
    ReadOnly,
    /// A kernel reads from a `CL_MEM_WRITE_ONLY` object.
    WriteOnly,
    /// A kernel reads local memory that its work-group has not written.
    Unwritten,
    /// Two work-items access one byte with no barrier in between, and one of them writes.
    Race,
    /// Only part of a work-group or sub-group reaches a call that all of it must reach.
    Divergence,
    /// A command accesses bytes in a way that the host's mapping of them forbids.
    Mapped,
    /// A launch ran for longer than `SOFTGEN_HANG_AFTER` allows.
    Hang,
    /// Objects were never released.
    Leak,
    /// A launch was too large for all of its memory to be checked for races.
    Incomplete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The finding is a fault, which fails `run --check` and `matrix`.
    Error,
    Warning,
}

/// A position in a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// The text of the line, if the driver has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Location {
    /// Makes a location, with `source` trimmed and cut to a length that suits a message.
    pub fn new(file: &str, line: u32, source: Option<String>) -> Self {
        Self {
            file: file.into(),
            line,
            source: source.map(|text| text.trim().chars().take(MAX_SOURCE_CHARACTERS).collect()),
        }
    }
}

impl FindingKind {
    pub fn severity(self) -> Severity {
        match self {
            Self::Leak | Self::Incomplete => Severity::Warning,
            _ => Severity::Error,
        }
    }
}

impl Finding {
    /// Makes a finding that has the severity of its kind and no details.
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            severity: kind.severity(),
            message: message.into(),
            kernel: None,
            location: None,
            work_item: None,
            object: None,
        }
    }

    pub fn is_fault(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} [{}]", self.severity, self.message, self.kind)?;
        if let Some(kernel) = &self.kernel {
            write!(f, "\n  in kernel `{kernel}`")?;
        }
        if let Some(id) = &self.work_item {
            write!(f, ", work-item {id:?}")?;
        }
        if let Some(Location { file, line, source }) = &self.location {
            write!(f, "\n  {file}:{line}")?;
            source.iter().try_for_each(|text| write!(f, ": {text}"))?;
        }
        Ok(())
    }
}
