//! Prepares the blocks of OpenCL C 2.0.

use crate::llvm::{Module, Opcode, Value, edit};
use crate::{Result, space};

/// Removes the addresses of functions. A block literal holds that of its code, but clang resolves
/// every call of a block, so nothing reads it. `enqueue_kernel` and its kin are given the kernel
/// that stands for a block; they get its name instead, by which the driver finds it.
pub fn replace_addresses(module: &Module) {
    let is_address =
        |user: &Value| user.is_constant() && user.opcode() == Some(Opcode::LLVMAddrSpaceCast);
    for function in module.functions() {
        let name = function.is_kernel().then(|| function.name());
        let addresses: Vec<_> = function.users().filter(is_address).collect();
        for address in addresses.into_iter().filter(|address| address.is_used()) {
            address.replace_all_uses(edit::string_pointer(module, name, address.ty()));
        }
    }
}

/// Refuses an enqueued block that captures an image. Only the address of the pixels would reach
/// the child, without their size and format.
pub fn check_captures(module: &Module) -> Result<()> {
    // An image variable is private, so one in the generic space is a field of a block literal.
    let is_captured_image = |load: &Value| {
        load.opcode() == Some(Opcode::LLVMLoad)
            && load.ty().target_name() == Some("spirv.Image")
            && load.operand(0).ty().address_space() == Some(space::GENERIC)
    };
    let is_block =
        |function: &Value| function.is_kernel() && function.name().contains("_block_invoke");
    let bodies = module
        .functions()
        .filter(is_block)
        .flat_map(Value::instructions)
        .filter_map(Value::callee);
    match bodies.flat_map(Value::instructions).find(is_captured_image) {
        None => Ok(()),
        Some(load) => {
            let place = load
                .location()
                .map_or(String::new(), |place| format!("{place}: "));
            Err(
                format!("{place}error: softgen cannot enqueue a block that captures an image")
                    .into(),
            )
        }
    }
}
