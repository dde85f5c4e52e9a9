//! Repairs the casts and comparisons of opaque types that clang emits.

use super::CAST_PREFIX;
use crate::llvm::{Module, Opcode, Type, Value, ValueKind, edit};

/// Makes valid what clang 19 emits for `CLK_NULL_EVENT`, `CLK_NULL_RESERVE_ID` and comparisons of
/// handles: it casts integers to these types, and compares them, as if they were still pointers.
pub fn mend(module: &Module) {
    let is_handle = |value: Value| value.ty().target_name().is_some();
    let integer = edit::long_type(module);
    let cast = |value, to, before| {
        let name = |ty: Type<'_>| ty.target_name().unwrap_or("i64").to_owned();
        let symbol = format!("{CAST_PREFIX}{}.{}", name(Value::ty(value)), name(to));
        edit::call_before(module, before, &symbol, to, value)
    };
    let bits_of_constant = |value: Value| match value.opcode() {
        _ if value.kind() == ValueKind::LLVMConstantPointerNullValueKind => Some(0),
        Some(Opcode::LLVMBitCast) if value.is_constant() => value.operand(0).as_u64(),
        _ => None,
    };

    for function in module.functions() {
        for instruction in function.instructions() {
            let operands = (0..).zip(instruction.operands());
            for (index, operand) in operands.filter(|&(_, operand)| is_handle(operand)) {
                let bits = bits_of_constant(operand).map(|bits| integer.integer(bits));
                let mended = match bits {
                    _ if instruction.opcode() == Some(Opcode::LLVMICmp) => {
                        bits.unwrap_or_else(|| cast(operand, integer, instruction))
                    }
                    // The start of the function also suits an operand of a phi.
                    Some(bits) => {
                        let start = function.instructions().next().unwrap_or(instruction);
                        cast(bits, operand.ty(), start)
                    }
                    None => continue,
                };
                edit::set_operand(instruction, index, mended);
            }
        }
    }
}
