//! Removes the addresses of functions, which clang emits for the blocks of OpenCL C 2.0.
//!
//! A block literal holds the address of its code. Clang resolves every call of a block, so nothing
//! reads that address, and it becomes null. `enqueue_kernel` and the queries about a block are
//! given the address of the kernel that stands for the block. They get its name instead, by which
//! the driver finds it.

use crate::llvm::{Editor, Opcode, Value};

pub fn replace(editor: &Editor) {
    let is_used_address = |user: &Value| {
        user.is_constant() && user.opcode() == Some(Opcode::LLVMAddrSpaceCast) && user.is_used()
    };
    for function in editor.module().functions() {
        for address in function.users().filter(is_used_address) {
            let replacement = if function.is_kernel() {
                editor.add_string("block_name", function.name(), address.ty())
            } else {
                address.ty().null()
            };
            editor.replace_constant(address, replacement);
        }
    }
}
