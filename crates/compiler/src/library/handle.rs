//! Values of OpenCL's opaque types: images, samplers, events, queues and reservations.
//!
//! Clang gives them `target("spirv.*")` types, which no instruction converts. `__sg_cast_*` does.

use super::Generator;
use super::signature::mangle;
use super::text::{Function, Operand};
use crate::llvm::{Module, Opcode, Type, Value, ValueKind, edit};

/// Clang calls this to make a sampler of its bits. OpenCL C has no way to define it.
const SAMPLER_INITIALIZER: &str = "__translate_sampler_initializer";
/// Starts the names of the functions that [`mend`] calls.
pub const CAST_PREFIX: &str = "__handle_cast.";

/// Generates the functions that return their argument as another type.
pub fn generator(symbol: &str) -> Option<Generator> {
    let cast = |f: &mut Function| {
        if let [value] = &f.params.clone()[..] {
            let value = coerce(f, value, &f.result.clone());
            f.ret(&value);
        }
    };
    let is_cast = symbol == SAMPLER_INITIALIZER || symbol.starts_with(CAST_PREFIX);
    is_cast.then(|| Box::new(cast) as Generator)
}

/// Turns a pointer or an opaque value into one of type `ty`.
pub fn coerce(f: &mut Function, value: &Operand, ty: &str) -> Operand {
    let types = [value.ty.as_str(), ty];
    if types.iter().all(|ty| ty.starts_with("ptr")) {
        f.cast("addrspacecast", value, ty)
    } else if value.ty != ty && types.iter().any(|ty| ty.starts_with("target")) {
        let pair = types
            .join("_to_")
            .replace(|c: char| !c.is_alphanumeric() && c != '_', "");
        let symbol = mangle(&format!("__sg_cast_{pair}"), "v");
        let pure = "nounwind willreturn memory(none)";
        f.call_with(pure, ty, &symbol, std::slice::from_ref(value))
    } else {
        value.clone()
    }
}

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
