//! A finding of checking mode, as JSON and as text.
//!
//! The JSON is a released interface: `SOFTGEN_CHECK_LOG`, `run --report` and `matrix --json` all
//! hold it. Keys and kinds may be added, but not renamed or removed.

use super::names::{qualified_name, shortened};
use super::origin::{Frame, Launch, Origin};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The most characters of a source line that a finding shows.
const MAX_SOURCE_CHARACTERS: usize = 200;
/// Of a run of frames with no source, the text of a finding shows this many and the outermost.
const INNERMOST_FOREIGN_FRAMES: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The kernel's name in C++, if `kernel` is a mangled one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demangled_kernel: Option<String>,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The global id of the work-item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_item: Option<Vec<u64>>,
    /// The name of the argument or variable concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The chain of calls inside the kernel. It starts with the function that holds `location`,
    /// and ends with the kernel.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Frame>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<Launch>,
    /// The host's stack at the call of the API that caused the finding, innermost frame first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_stack: Vec<Frame>,
    /// The other command, if the finding concerns two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Origin>,
    /// How many like findings this one stands for.
    #[serde(default = "once", skip_serializing_if = "is_once")]
    pub count: u64,
}

fn once() -> u64 {
    1
}

fn is_once(count: &u64) -> bool {
    *count == 1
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
    /// A kernel uses data that nothing has written.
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
    /// The real driver refuses a source or an option that softgen builds.
    Refused,
    /// The real driver accepts something that the specification forbids.
    NonStandard,
    /// A call other than a query failed.
    ApiError,
    /// Two commands access one byte with nothing that orders them, and one of them writes.
    CommandRace,
    /// The host changed the memory that a non-blocking command uses, before it waited for it.
    HostMemoryChanged,
    /// The host's memory behind a command or a `CL_MEM_USE_HOST_PTR` object is no longer there.
    HostMemoryGone,
    /// Two mappings share bytes, and one of them is for writing.
    OverlappingMaps,
    /// A kernel reaches an SVM or USM allocation that the host has not declared to it.
    UndeclaredMemory,
    /// A barrier lies between two accesses, but has no fence for their address space.
    MissingFence,
    /// An asynchronous copy is not waited for, or its memory is used before the wait.
    AsyncCopy,
    /// An image function does not suit the image's channel type.
    ImageType,
    /// An operand of `mul24` or `mad24` needs more than 24 bits.
    Mul24Range,
    /// A matrix or 2D block function gets a size that it does not allow.
    MatrixSize,
    /// An integer is divided by zero.
    DivisionByZero,
    /// A kernel stores a NaN or an infinity that it made from finite values.
    Nan,
    /// A kernel is given a buffer of 4 GiB or more, but was built without the option that this needs.
    LargeBuffer,
    /// One image is two arguments of a kernel, with different access qualifiers.
    AliasedImage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The finding is a fault, which fails `run --check` and `matrix`.
    Error,
    Warning,
}

/// A position in the source of a kernel or of the host program.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// The text of the line, if the driver has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// Two findings with the same key are the same fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct GroupKey {
    kind: FindingKind,
    kernel: Option<String>,
    location: Option<Location>,
    object: Option<String>,
    /// The message counts only for a finding with no location. At one location, messages differ
    /// in details such as the offset.
    message: Option<String>,
}

impl Location {
    /// Returns false for code with no line tables, as SPIR-V often is.
    pub fn is_known(&self) -> bool {
        self.line != 0
    }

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
            Self::Leak | Self::Incomplete | Self::NonStandard | Self::ApiError => Severity::Warning,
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
            demangled_kernel: None,
            location: None,
            work_item: None,
            object: None,
            calls: Vec::new(),
            launch: None,
            host_stack: Vec::new(),
            other: None,
            count: 1,
        }
    }

    pub fn group_key(&self) -> GroupKey {
        GroupKey {
            kind: self.kind,
            kernel: self.kernel.clone(),
            location: self.location.clone(),
            object: self.object.clone(),
            message: self.location.is_none().then(|| self.message.clone()),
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
        if let Some(kernel) = self.demangled_kernel.as_ref().or(self.kernel.as_ref()) {
            write!(f, "\n  in kernel `{}`", shortened(kernel))?;
        }
        if let Some(id) = &self.work_item {
            write!(f, ", work-item {id:?}")?;
        }
        if let Some(location) = self.location.as_ref().filter(|at| at.is_known()) {
            write!(f, "\n  {location}")?;
        }
        if let [
            Frame {
                function: Some(function),
                ..
            },
            _,
            ..,
        ] = &self.calls[..]
        {
            write!(f, "\n  in function `{}`", qualified_name(function))?;
        }
        for caller in self.calls.iter().skip(1).filter(|it| it.function.is_some()) {
            write!(f, "\n  called from {caller}")?;
        }
        write_origin(f, "\n  ", self.launch.as_ref(), &self.host_stack)?;
        if let Some(other) = &self.other {
            write!(f, "\n  the other command is {}", other.command)?;
            write_origin(f, "\n    ", other.launch.as_ref(), &other.host_stack)?;
        }
        if self.count > 1 {
            write!(f, "\n  found {} times", self.count)?;
        }
        Ok(())
    }
}

/// Writes a launch and a stack of the host, with `new_line` before each line.
fn write_origin(
    f: &mut fmt::Formatter,
    new_line: &str,
    launch: Option<&Launch>,
    host_stack: &[Frame],
) -> fmt::Result {
    if let Some(launch) = launch {
        write!(f, "{new_line}{launch}")?;
        for argument in &launch.arguments {
            write!(f, "{new_line}  {} = {}", argument.name, argument.value)?;
        }
    }
    if !host_stack.is_empty() {
        write!(f, "{new_line}on the host:")?;
    }
    // Frames whose source is not at hand are mostly the inside of libraries and interpreters.
    let is_foreign = |frame: &Frame| frame.location.as_ref().is_none_or(|at| at.source.is_none());
    for frames in host_stack.chunk_by(|a, b| is_foreign(a) && is_foreign(b)) {
        let hidden = INNERMOST_FOREIGN_FRAMES..frames.len() - 1;
        for (index, frame) in frames.iter().enumerate() {
            if hidden.len() < 2 || !hidden.contains(&index) {
                write!(f, "{new_line}  {frame}")?;
            } else if index == hidden.start {
                write!(f, "{new_line}  ({} more frames)", hidden.len())?;
            }
        }
    }
    Ok(())
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.source
            .iter()
            .try_for_each(|text| write!(f, ": {text}"))
    }
}
