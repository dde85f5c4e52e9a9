//! Where a finding came from: the calls that led to it, and the launch that it was in.

use super::finding::Location;
use super::names::qualified_name;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The subcommand of `softgen` that gives names and lines to frames of the host. Its argument is a
/// list of frames in JSON, and it prints a list of frames for each of them. Of a frame without a
/// module, it only demangles the function's name.
pub const SYMBOLS_SUBCOMMAND: &str = "__symbols";

/// One function in a chain of calls, in a kernel or on the host.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Frame {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The mangled name, where `function` has been demangled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The line that the function had reached.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// On the host, the path of the executable or library that holds the code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// The address in `module`, as `addr2line` takes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
}

/// One launch of a kernel by the host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// The place of the launch among all that the process has enqueued, counted from 1.
    pub number: u64,
    pub global_size: Vec<u64>,
    pub local_size: Vec<u64>,
    pub global_offset: Vec<u64>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    /// The value in words, such as `64` or `a buffer of 256 bytes`.
    pub value: String,
}

/// A command, and where the host enqueued it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The command in words, such as "clEnqueueWriteBuffer on queue 2".
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<Launch>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_stack: Vec<Frame>,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.function {
            Some(function) => write!(f, "`{}`", qualified_name(function))?,
            None => f.write_str("an unnamed function")?,
        }
        match (&self.location, &self.module, self.address) {
            (Some(location), ..) if location.is_known() => write!(f, " at {location}"),
            (None, Some(module), Some(address)) => write!(f, " in {module}+{address:#x}"),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "launch {}, global size {:?}, local size {:?}",
            self.number, self.global_size, self.local_size
        )?;
        if self.global_offset.iter().any(|&offset| offset != 0) {
            write!(f, ", offset {:?}", self.global_offset)?;
        }
        Ok(())
    }
}
