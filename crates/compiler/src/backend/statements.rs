//! Tells the instructions that do what the source says from those that only the compiler needs.

use crate::check::SourceLines;
use crate::llvm::{DebugLocation, Opcode, Value};

/// Returns the location of `instruction`, unless a reader would find nothing to run there.
pub fn location_of<'m>(
    instruction: Value<'m>,
    lines: &mut SourceLines,
) -> Option<DebugLocation<'m>> {
    let location = instruction.debug_location().filter(|at| at.line() != 0)?;
    let callee = instruction.callee().map_or("", Value::name);
    let is_idle = match instruction.opcode()? {
        Opcode::LLVMAlloca | Opcode::LLVMPHI | Opcode::LLVMUnreachable => true,
        Opcode::LLVMBr => is_closing_brace(location, lines),
        _ => callee.starts_with("llvm.lifetime."),
    };
    (!is_idle).then_some(location)
}

/// Clang gives the jump at the end of a block the position of its brace.
pub fn is_closing_brace(location: DebugLocation, lines: &mut SourceLines) -> bool {
    lines.byte_at(location) == Some(b'}')
}

/// Returns `location`, and then each call through which it was inlined.
pub fn with_calls(location: DebugLocation) -> impl Iterator<Item = DebugLocation> {
    std::iter::successors(Some(location), |each| each.inlined_at())
}
