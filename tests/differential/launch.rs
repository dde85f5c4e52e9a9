//! One launch of one kernel as plain data, which can be sent to another process.

use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};

/// The bytes of each argument.
pub type Memory = Vec<Vec<u8>>;

/// How an argument's bytes reach the kernel. `host/runtime.c` has the same list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Buffer,
    /// Only the number of bytes matters.
    Local,
    Value,
    /// The bytes are in SVM, and the argument is a struct whose only member points to them.
    Indirect,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NdRange {
    pub dims: usize,
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
    pub offset: [usize; 3],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    pub device: String,
    /// A program with a kernel called `k`.
    pub source: String,
    pub options: String,
    pub range: NdRange,
    /// The size that the kernel requires.
    pub sub_group_size: Option<usize>,
    pub kinds: Vec<Kind>,
    #[serde(skip)]
    pub memory: Memory,
}

pub fn write_bytes(to: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    to.write_all(&bytes.len().to_ne_bytes())?;
    to.write_all(bytes)
}

pub fn read_bytes(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    from.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}
