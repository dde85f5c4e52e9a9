//! Brings SPIR 1.2 modules, which are LLVM 3.2 bitcode, into the form that clang gives today.
//!
//! LLVM's reader upgrades the instructions, and the built-in library knows SPIR's mangled names and
//! its handle types. What is left is how kernels are described, and `inline` functions.

use crate::llvm::{AttributeIndex, Linkage, Module, Value};

/// Changes nothing in a module that is up to date.
pub fn upgrade(module: &Module) {
    // Each node is a kernel and then lists such as `!{!"kernel_arg_name", !"a", !"b"}`.
    let nodes = module.named_metadata("opencl.kernels");
    for node in &nodes {
        let mut operands = node.operands();
        let Some(kernel) = operands.next().filter(|kernel| kernel.is_kernel()) else {
            continue;
        };
        for list in operands {
            let items: Vec<Value> = list.operands().collect();
            if let Some((name, values)) = items.split_first()
                && let Some(name) = name.as_str()
            {
                kernel.set_metadata(name, values);
            }
        }
    }
    if !nodes.is_empty() {
        // SPIR predates the attribute that keeps passes from duplicating a call to a barrier.
        let functions = module
            .functions()
            .filter(|function| !function.name().starts_with("llvm."));
        functions
            .for_each(|function| function.add_attribute(AttributeIndex::Function, "convergent"));
    }
    // As with source, the body of an `inline` function counts as its definition.
    for function in module.functions() {
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.set_linkage(Linkage::LLVMWeakODRLinkage);
        }
    }
}
