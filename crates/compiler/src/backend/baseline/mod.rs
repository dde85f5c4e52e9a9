//! The baseline code generator, which makes the quick tier's machine code in one pass and without LLVM.
//!
//! Needs: an emitted module without recursion, and an x86-64 processor with AVX2.
//! Leaves: an ELF object with line tables.
//!
//! Each instruction becomes a fixed sequence of machine instructions. A SIMD vector is cut into
//! *pieces* of 32 bytes, and the sequence is repeated for each piece. Every value can have a slot on
//! the stack, and registers only cache the latest results, so there is no register allocation:
//!
//! ```text
//! %c = fadd <16 x float> %a, %b      vmovups ymm0, [a]          ; `a` has left the registers
//!                                    vaddps  ymm3, ymm0, ymm9   ; `b` has not
//!                                    vmovups ymm0, [a + 32]
//!                                    vaddps  ymm4, ymm0, ymm10
//! ```
//!
//! What AVX2 lacks is built from other operations, or done in a loop over the lanes. `support.rs`
//! lists the few things that are left to LLVM.

mod arithmetic;
mod code;
mod control;
mod conversions;
mod dwarf;
mod elf;
mod function;
mod intrinsics;
mod lanes;
mod liveness;
mod memory;
mod opcodes;
mod registers;
mod support;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
mod values;

pub use support::serves;

use crate::assembly::Assembly;
use code::Code;
use dwarf::Placed;
use function::Generator;
use rustc_hash::FxHashMap;
use softgen_abi::frame::STACK_SIZE;
use softgen_abi::kernel::{ENTRY_SYMBOL, Target};

/// Returns the object for `assembly`, unless that needs something which this generator lacks.
pub fn generate_object(assembly: &Assembly, target: &Target) -> Option<Vec<u8>> {
    let (text, functions) = generate(assembly, target)?;
    elf::object(text, &functions, assembly.line_table())
}

/// Returns position-independent code that starts with the entry point and ends with its constants, and
/// the places of its functions.
fn generate(assembly: &Assembly, target: &Target) -> Option<(Vec<u8>, Vec<Placed>)> {
    if !support::covers(assembly, target) {
        return None;
    }
    let mut code = Code::new();
    let mut functions: Vec<_> = assembly.functions().iter().collect();
    functions.sort_by_key(|function| function.signature.name != ENTRY_SYMBOL);
    let starts: FxHashMap<_, _> = functions
        .iter()
        .map(|function| (function.signature.name.as_str(), code.label()))
        .collect();
    let (placed, frame_sizes): (Vec<_>, Vec<_>) = functions
        .iter()
        .map(|function| Generator::append(&mut code, function, &starts))
        .unzip();
    // No frame is probed, so even all of them together must stay well within the worker's stack.
    (frame_sizes.iter().sum::<usize>() < STACK_SIZE / 4).then(|| (code.finish(), placed))
}
