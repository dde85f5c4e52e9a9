//! Joins compiled objects and libraries into one program.

use crate::Result;
use crate::llvm::Module;

/// Links the modules in order, and stops at the first error.
pub fn link(mut modules: impl Iterator<Item = Result<Module>>) -> Result<Module> {
    let mut program = modules.next().ok_or("there is nothing to link")??;
    for module in modules {
        let module = module?;
        if module.layout().pointer_bits() != program.layout().pointer_bits() {
            return Err("objects with 32-bit and 64-bit pointers cannot be linked: \
                compile all with the same -cl-std"
                .into());
        }
        program.link_all(module)?;
    }
    Ok(program)
}
