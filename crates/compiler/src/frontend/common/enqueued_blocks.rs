//! Recognises the kernels that stand for enqueued blocks, and finds what they cannot capture.

use crate::llvm::{Module, Opcode, Value};
use crate::space;

/// Tells whether a kernel was made for an enqueued block. Such a kernel is named after the block's
/// function and, unlike any kernel in the source, has no description of its arguments.
pub fn is_enqueued_block(kernel: Value) -> bool {
    kernel.name().contains("_block_invoke") && kernel.metadata("kernel_arg_type").is_none()
}

/// Returns the first instruction by which an enqueued block uses an image that it has captured.
/// Only the address of the pixels would reach the child kernel, without their size and format.
pub fn find_captured_image(module: &Module) -> Option<Value<'_>> {
    // An image variable is private, so one in the generic space is a field of a block literal.
    let loads_captured_image = |load: &Value| {
        load.opcode() == Some(Opcode::LLVMLoad)
            && load.ty().target_name() == Some("spirv.Image")
            && load.operand(0).ty().address_space() == Some(space::GENERIC)
    };
    // The kernel does nothing but call the block's function.
    module
        .functions()
        .filter(|&function| function.is_kernel() && is_enqueued_block(function))
        .flat_map(Value::instructions)
        .filter_map(Value::callee)
        .flat_map(Value::instructions)
        .find(loads_captured_image)
}
