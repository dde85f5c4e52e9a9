//! Brings SPIR 1.2 modules, which are LLVM 3.2 bitcode, into the common form.
//!
//! LLVM's reader upgrades the instructions, and the built-in library knows SPIR's mangled names and
//! its handle types. That leaves the description of kernels, convergence and `inline` functions.

use crate::llvm::{Attribute, Editor, Linkage, Value};

/// Upgrades a module. One that is in the common form already stays as it is.
pub fn upgrade(editor: &Editor) {
    let module = editor.module();
    let kernel_nodes = module.named_metadata("opencl.kernels");
    for &node in &kernel_nodes {
        attach_description(editor, node);
    }
    for function in module.functions() {
        // SPIR is older than the attribute that keeps passes from duplicating a call of a barrier.
        if !kernel_nodes.is_empty() && !function.is_llvm_intrinsic() {
            function.add_attribute(Attribute::Convergent);
        }
        // As in source, the body of an `inline` function counts as its definition.
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.set_linkage(Linkage::LLVMWeakODRLinkage);
        }
    }
}

/// Copies a kernel's description to the kernel itself. `node` holds the kernel, followed by lists
/// such as `!{!"kernel_arg_name", !"a", !"b"}`.
fn attach_description<'m>(editor: &Editor<'m>, node: Value<'m>) {
    let mut operands = node.operands();
    let Some(kernel) = operands.next().filter(|kernel| kernel.is_kernel()) else {
        return;
    };
    for list in operands {
        let items: Vec<Value> = list.operands().collect();
        if let Some((name, values)) = items.split_first()
            && let Some(name) = name.as_str()
        {
            editor.set_metadata(kernel, name, values);
        }
    }
}
