//! Removes the addresses of functions, which blocks bring into a program.
//!
//! A block literal holds the address of its code, but clang resolves every call of a block, so
//! nothing reads it. `enqueue_kernel` and its kin are given the kernel that stands for a block;
//! they get its name instead, by which the driver finds it.

use super::edit;
use crate::llvm::{Module, Opcode, Value};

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
