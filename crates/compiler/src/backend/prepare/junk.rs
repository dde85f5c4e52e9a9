//! Fills each private variable with junk when its life begins, for the freedom `memory` of `--vary`.
//!
//! Needs: variables that are still in memory.
//!
//! LLVM would otherwise give an unset variable whichever value suits it, and that is often the very
//! one that the program forgot to store. It removes the junk again wherever the program overwrites it.

use crate::llvm::{Editor, Opcode, Type, Value};
use softgen_abi::settings::Choices;

/// A variable is filled with one of these bytes. The first makes a NaN of every floating-point
/// type, and the others make numbers that are far too large. Each is odd, so a `bool` is true.
const BYTES: [u8; 4] = [0xff, 0x7b, 0xff, 0xd5];

pub fn fill_variables(editor: &Editor, choices: Choices) {
    let instructions = editor.module().functions().flat_map(Value::instructions);
    let is_variable =
        |it: &Value| it.opcode() == Some(Opcode::LLVMAlloca) && can_hold_junk(it.value_type());
    let variables: Vec<_> = instructions.filter(is_variable).collect();
    for (number, variable) in (0..).zip(variables) {
        let byte = BYTES[choices.index(number, BYTES.len())];
        let mut starts: Vec<_> = variable.users().filter(|&user| starts_life(user)).collect();
        if starts.is_empty() {
            starts.push(variable);
        }
        for next in starts.into_iter().filter_map(Value::next_instruction) {
            fill(editor, next, variable, byte);
        }
    }
}

fn starts_life(instruction: Value) -> bool {
    let callee = instruction.callee();
    callee.is_some_and(|callee| callee.name().starts_with("llvm.lifetime.start"))
}

/// A handle, such as an image, has no bytes. A lone pointer would lose its surface for nothing,
/// because an access through an unset pointer reaches no memory in any case.
fn can_hold_junk(ty: Type) -> bool {
    fn has_handle(ty: Type) -> bool {
        let element = ty.elements().map(|(element, _)| element);
        ty.target_name().is_some() || ty.fields().chain(element).any(has_handle)
    }
    ty.address_space().is_none() && !has_handle(ty)
}

fn fill<'m>(editor: &Editor<'m>, next: Value<'m>, variable: Value<'m>, byte: u8) {
    let builder = editor.before(next);
    // Unlike a fill, a store of the variable's own type leaves it fit for a register.
    if let Some(junk) = variable.value_type().filled_with(byte) {
        return builder.store(junk, variable);
    }
    let size = editor.module().layout().size(variable.value_type());
    let is_volatile = editor.int(1, 0);
    let arguments = [
        variable,
        editor.int(8, byte.into()),
        editor.int(64, size),
        is_volatile,
    ];
    builder.call_named("llvm.memset.p0.i64", editor.void_type(), &arguments);
}
