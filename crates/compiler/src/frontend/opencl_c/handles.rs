//! Repairs what clang 19 emits for handles: events, queues and pipe reservations.
//!
//! Handles have `target("spirv.*")` types, which no instruction can convert or compare. Clang still
//! treats them as pointers: it casts integers to them for `CLK_NULL_EVENT` and
//! `CLK_NULL_RESERVE_ID`, and compares them with `icmp`. Each such conversion becomes a call of a
//! cast function, which the library defines.

use crate::library::CAST_PREFIX;
use crate::llvm::{Editor, Opcode, Type, Value, ValueKind};

pub fn legalise(editor: &Editor) {
    for function in editor.module().functions() {
        for instruction in function.instructions() {
            for (index, operand) in (0..).zip(instruction.operands()) {
                if operand.ty().target_name().is_some()
                    && let Some(legal) = legal_operand(editor, function, instruction, operand)
                {
                    editor.set_operand(instruction, index, legal);
                }
            }
        }
    }
}

/// Returns what `instruction` must use in place of `handle`, or `None` if that is valid as it is.
fn legal_operand<'m>(
    editor: &Editor<'m>,
    function: Value<'m>,
    instruction: Value<'m>,
    handle: Value<'m>,
) -> Option<Value<'m>> {
    let bits = bits_of_constant(handle).map(|bits| editor.int(64, bits));
    if instruction.opcode() == Some(Opcode::LLVMICmp) {
        return bits.or_else(|| Some(cast(editor, instruction, handle, editor.int_type(64))));
    }
    // A cast at the start of the function can serve any instruction, even a phi.
    let start = function.instructions().next()?;
    Some(cast(editor, start, bits?, handle.ty()))
}

fn bits_of_constant(handle: Value) -> Option<u64> {
    match handle.opcode() {
        _ if handle.kind() == ValueKind::LLVMConstantPointerNullValueKind => Some(0),
        Some(Opcode::LLVMBitCast) if handle.is_constant() => handle.operand(0).as_u64(),
        _ => None,
    }
}

/// Converts between a handle and an `i64`, just before the instruction `before`.
fn cast<'m>(editor: &Editor<'m>, before: Value<'m>, value: Value<'m>, to: Type<'m>) -> Value<'m> {
    let name = |ty: Type<'m>| ty.target_name().unwrap_or("i64");
    let symbol = format!("{CAST_PREFIX}{}.{}", name(value.ty()), name(to));
    editor.before(before).call_named(&symbol, to, &[value])
}
