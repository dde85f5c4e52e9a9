//! Keeps LLVM from assuming that no object is larger than half of the address space.
//!
//! Clang marks pointer arithmetic `inbounds`, which promises that the offset fits in a signed number
//! of a pointer's width. LLVM then turns `p + i < p + n` into the signed comparison `i < n`. But a
//! device with 32-bit pointers may have buffers of more than 2 GiB, for which that is wrong.
//!
//! The importer ignores the mark, and only the order of pointers depends on it. A function that
//! cannot observe that order therefore keeps its marks, and the optimisations that they allow.

use crate::llvm::{IntPredicate, Module, Opcode, Value};
use crate::space;

/// Must run after inlining, and before the passes that simplify comparisons.
pub fn drop_inbounds(module: &Module) {
    if module.layout().pointer_bits() > 32 {
        return;
    }
    for function in module.defined_functions() {
        if function.instructions().any(orders_pointers) {
            let steps = function
                .instructions()
                .filter(|inst| inst.opcode() == Some(Opcode::LLVMGetElementPtr));
            steps
                .filter(|&step| may_point_into_buffer(step))
                .for_each(Value::drop_offset_flags);
        }
    }
}

/// A pointer that is cast to an integer counts too, because LLVM compares the pointers instead.
fn orders_pointers(inst: Value) -> bool {
    let tests_equality = || {
        matches!(
            inst.int_predicate(),
            IntPredicate::LLVMIntEQ | IntPredicate::LLVMIntNE
        )
    };
    match inst.opcode() {
        Some(Opcode::LLVMICmp) => !tests_equality() && may_point_into_buffer(inst.operand(0)),
        Some(Opcode::LLVMPtrToInt) => may_point_into_buffer(inst.operand(0)),
        _ => false,
    }
}

fn may_point_into_buffer(value: Value) -> bool {
    use space::{CONSTANT, GENERIC, GLOBAL};
    matches!(
        value.ty().address_space(),
        Some(GLOBAL | CONSTANT | GENERIC)
    )
}
