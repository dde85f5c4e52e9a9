//! Splits a module's bytes into instructions, and reads their operands.

use super::fault::{Fault, Result, require};
use softgen_abi::spirv::{self as format, HEADER_WORDS};
use spirv::Op;
use std::fmt;

/// The number by which a module names a type, a value, a function or a block.
pub type Id = u32;

/// SPIR-V 1.6 adds only hints to what OpenCL uses of 1.5.
const NEWEST_MINOR_VERSION: u8 = 6;

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub opcode: u16,
    /// The distance from the start of the module, in bytes.
    pub offset: u32,
    pub operands: Operands<'m>,
}

/// The words of an instruction that follow its opcode, or the last ones of them.
#[derive(Clone, Copy, Default)]
pub struct Operands<'m>(pub &'m [u32]);

/// Returns the module's words in the host's byte order, once its header has been checked.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    let words = format::words(bytes).map_err(Fault::invalid)?;
    require!(words.len() >= HEADER_WORDS, "it ends within its header");
    let [_, major, minor, _] = words[1].to_be_bytes();
    require!(
        major == 1 && minor <= NEWEST_MINOR_VERSION,
        "it has version {major}.{minor}, and softgen reads 1.0 to 1.{NEWEST_MINOR_VERSION}"
    );
    Ok(words)
}

pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let mut instructions = Vec::new();
    let mut end = HEADER_WORDS;
    let at = |opcode, start: usize, operands| Instruction {
        opcode,
        offset: 4 * start as u32,
        operands: Operands(operands),
    };
    for (opcode, range) in format::instructions(words) {
        instructions.push(at(opcode, range.start - 1, &words[range.clone()]));
        end = range.end;
    }
    // A module that was embedded in a program may be padded with zeros.
    if words[end..].iter().all(|&word| word == 0) {
        return Ok(instructions);
    }
    let fault = match words[end] >> 16 {
        0 => Fault::invalid("its length is 0"),
        _ => Fault::invalid("the module ends within this instruction"),
    };
    Err(fault.at(&at(words[end] as u16, end, &[])))
}

impl Instruction<'_> {
    /// Returns `None` if no published specification has the opcode.
    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode.into())
    }

    pub fn is(&self, op: Op) -> bool {
        u32::from(self.opcode) == op as u32
    }
}

/// The offset is the one that `spirv-dis --offsets` shows.
impl fmt::Display for Instruction<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.op() {
            Some(op) => write!(out, "Op{op:?}")?,
            None => write!(out, "opcode {}", self.opcode)?,
        }
        write!(out, " at byte {:#x}", self.offset)
    }
}

impl<'m> Operands<'m> {
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn get(self, position: usize) -> Option<u32> {
        self.0.get(position).copied()
    }

    pub fn word(self, position: usize) -> Result<u32> {
        self.get(position)
            .ok_or_else(|| Fault::invalid("it has too few operands"))
    }

    /// Reads an operand that is a case of an enumeration, with that enumeration's `from_u32`.
    pub fn case<T>(self, position: usize, from_number: fn(u32) -> Option<T>) -> Result<T> {
        let number = self.word(position)?;
        from_number(number).ok_or_else(|| {
            let enumeration = std::any::type_name::<T>().trim_start_matches("spirv::");
            Fault::invalid(format!("{number} is no {enumeration}"))
        })
    }

    /// Returns the operands from `position` on, of which there may be none.
    pub fn from(self, position: usize) -> Self {
        Self(self.0.get(position..).unwrap_or_default())
    }

    /// Reads a literal number of up to 64 bits, which takes one word or two.
    pub fn number(self, position: usize, bits: u32) -> Result<u64> {
        let high = match bits > 32 {
            true => self.word(position + 1)?,
            false => 0,
        };
        Ok(u64::from(high) << 32 | u64::from(self.word(position)?))
    }

    /// Reads the string at `position`, and returns it with the operands after it.
    pub fn string(self, position: usize) -> Result<(String, Self)> {
        let words = self.from(position).0;
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        require!(bytes.len() < 4 * words.len(), "a string has no end");
        let rest = self.from(position + bytes.len() / 4 + 1);
        Ok((String::from_utf8_lossy(&bytes).into_owned(), rest))
    }
}
