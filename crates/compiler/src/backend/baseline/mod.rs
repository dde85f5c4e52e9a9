//! The baseline code generator, which makes the quick tier's machine code in one pass and without LLVM.
//!
//! Needs: an emitted module without recursion, and an x86-64 processor with AVX2.
//! Leaves: an ELF object that has no relocations and no line tables.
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

use crate::assembly::Assembly;
use code::{Code, Memory, POOL, RDI, RDX, RSI, RSP, Register};
use function::Generator;
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};
use opcodes::{ADD, STORE, SUB};
use rustc_hash::FxHashMap;
use softgen_abi::frame::STACK_SIZE;
use softgen_abi::kernel::{ENTRY_SYMBOL, Target};

/// Returns the object for `assembly`, unless that needs something which this generator lacks.
pub fn generate_object(assembly: &Assembly, target: &Target) -> Option<Vec<u8>> {
    let text = generate(assembly, target)?;
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let section = object.section_id(StandardSection::Text);
    let size = text.len() as u64;
    object.set_section_data(section, text, 64);
    object.add_symbol(Symbol {
        name: ENTRY_SYMBOL.into(),
        value: 0,
        size,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    });
    object.write().ok()
}

/// Returns position-independent code that starts with the entry point and ends with its constants.
fn generate(assembly: &Assembly, target: &Target) -> Option<Vec<u8>> {
    if !support::covers(assembly, target) {
        return None;
    }
    let mut code = Code::new();
    let functions = assembly.functions().iter();
    let starts: FxHashMap<_, _> = functions
        .map(|function| (function.signature.name.as_str(), code.label()))
        .collect();
    write_entry(&mut code, starts[ENTRY_SYMBOL]);
    let mut stack = 0;
    for function in assembly.functions() {
        stack += Generator::append(&mut code, function, &starts) as usize;
    }
    // No frame is probed, so even all of them together must stay well within the worker's stack.
    (stack < STACK_SIZE / 4).then(|| code.finish())
}

/// Writes the C function that calls the kernel. Generated functions take their arguments on the
/// stack, return in `rax`, and preserve only `rbx`, `rsp`, `rbp` and the address of the constants.
fn write_entry(code: &mut Code, kernel: code::Label) {
    let preserved = (12..16).map(Register);
    let arguments = [RDI, RSI, RDX];
    let size = 8 * arguments.len() as i32;
    preserved.clone().for_each(|register| code.push(register));
    code.with_immediate(SUB, 8, RSP, size);
    for (offset, register) in (0..).step_by(8).zip(arguments) {
        code.integer(STORE, 8, register, Memory::at(RSP, offset));
    }
    code.load_pool_address(POOL);
    code.call(kernel);
    code.with_immediate(ADD, 8, RSP, size);
    preserved.rev().for_each(|register| code.pop(register));
    code.bytes(opcodes::VZEROUPPER);
    code.bytes(opcodes::RET);
}
