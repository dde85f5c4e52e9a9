//! The outer form of a SPIR-V module, which both the driver and the compiler walk through.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// The most bytes in a module.
pub const MAX_SIZE: usize = 64 << 20;
/// The number of words before the first instruction.
pub const HEADER_WORDS: usize = 5;
const MAGIC: u32 = 0x0723_0203;

/// A kernel that was left out of its program, so that the others can run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OmittedKernel {
    pub name: String,
    pub reason: String,
}

impl fmt::Display for OmittedKernel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "kernel '{}' cannot run: {}", self.name, self.reason)
    }
}

/// Whether `bytes` start as a module does, in either byte order.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// Fails unless `bytes` start as a module does and are within the limit. The error is a clause.
pub fn check_outline(bytes: &[u8]) -> Result<(), String> {
    if !has_magic(bytes) {
        return Err("it does not start with SPIR-V's magic number".into());
    }
    match bytes.len() {
        ..=MAX_SIZE => Ok(()),
        size => Err(format!("it has {size} bytes, over the limit of {MAX_SIZE}")),
    }
}

/// Returns a module's words in the host's byte order. The error is a clause.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>, String> {
    check_outline(bytes)?;
    let (words, rest) = bytes.as_chunks();
    // Applications that read a file as text pass its final NUL along.
    if rest.iter().any(|&byte| byte != 0) {
        return Err(format!(
            "it ends within the word at byte {:#x}",
            4 * words.len()
        ));
    }
    let read = match bytes.starts_with(&MAGIC.to_le_bytes()) {
        true => u32::from_le_bytes,
        false => u32::from_be_bytes,
    };
    Ok(words.iter().copied().map(read).collect())
}

/// Returns the opcode of each instruction, and where in `words` its operands are. It stops at an
/// instruction whose length is impossible.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = (u16, Range<usize>)> {
    let mut start = HEADER_WORDS;
    std::iter::from_fn(move || {
        let first = *words.get(start)?;
        let operands = start + 1..start + (first >> 16) as usize;
        words.get(operands.clone())?;
        start = operands.end;
        Some((first as u16, operands))
    })
}
