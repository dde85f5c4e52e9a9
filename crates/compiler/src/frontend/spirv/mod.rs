//! Translates a SPIR-V module into the common form.
//!
//! ```text
//! bytes -> binary -> index -> translator -> LLVM's text form -> parse and verify
//! ```
//!
//! SPIR-V for OpenCL is close to LLVM's IR. Most instructions become one instruction of LLVM's, or
//! one call of an OpenCL C built-in, and `table.rs` says which. The translator writes text, and so
//! needs no `unsafe`. It has types and values of its own, because those of `assembly/` are made for
//! machine code and have no structs, pointees or constant expressions.
//!
//! Nothing in a module is trusted. The translator checks what it relies on, and leaves the other
//! rules to LLVM's parser and verifier, whose complaints are traced back to an instruction. It does
//! not ask for capabilities or extensions to be declared, because real modules leave some out.

mod arithmetic;
mod binary;
mod builtin_calls;
mod builtin_variables;
mod composites;
mod control;
mod dot_products;
mod enqueue;
mod fault;
mod fold;
mod functions;
mod globals;
mod groups;
mod images;
mod imports;
mod index;
mod kernels;
mod large_values;
mod lines;
mod matrices;
mod memory;
mod opencl_std;
mod table;
mod translator;
mod types;
mod value;
mod writer;

use crate::Result;
use crate::llvm::{Context, Module};
use binary::Instruction;
use fault::Fault;
use index::Index;
use softgen_abi::wire::Spirv;
use translator::{Translation, Translator};

/// Returns the module in the common form, or an error that names the faulty instruction.
pub fn read(context: &Context, input: &Spirv) -> Result<Module> {
    let words = binary::words(input.bytes)?;
    let instructions = binary::instructions(&words)?;
    let index = Index::new(&instructions)?;
    let Translation { code, line_table } = Translator::new(&index, input).translate()?;

    let blame = |error: crate::Error| blame(&error.to_string(), &instructions);
    // LLVM's parser ends the process if a module that announces a line table is not well formed.
    // Without the announcement it drops the table, so the first reading leaves that out.
    let unannounced = line_table.split("\n!llvm.module.flags").next();
    let text = format!("{code}{}", unannounced.unwrap_or_default());
    let module = Module::parse_text(context, &text).map_err(blame)?;
    module.verify().map_err(blame)?;
    if line_table.is_empty() {
        return Ok(module);
    }
    drop((module, text));
    Module::parse_text(context, &(code + &line_table))
}

/// Turns a complaint of LLVM's into a fault of the instruction that it quotes. The parser quotes a
/// line, which ends with the instruction's offset, and the verifier quotes values, whose names start
/// with it.
fn blame(complaint: &str, instructions: &[Instruction]) -> Fault {
    let (first_line, quoted) = complaint.split_once('\n').unwrap_or((complaint, ""));
    let cause = ["error: ", "module: "]
        .iter()
        .find_map(|lead| Some(first_line.split_once(lead)?.1));
    let fault = Fault::invalid(format!(
        "it breaks a rule of types or control flow ({})",
        cause.unwrap_or(first_line)
    ));
    let marked = quoted
        .rsplit_once(writer::LINE_MARK)
        .or_else(|| quoted.split_once(writer::VALUE_MARK));
    let culprit = marked.and_then(|(_, rest)| {
        let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        let offset: u32 = digits.parse().ok()?;
        instructions.iter().find(|it| it.offset == offset)
    });
    match culprit {
        Some(instruction) => fault.at(instruction),
        None => fault,
    }
}
