//! Gives bodies to the built-in functions that a program calls.
//!
//! OpenCL C has over ten thousand overloads, and a program uses a handful. So the library's source,
//! in `builtins/`, defines most functions only for scalars and one address space, and a call gets
//! its body in one of three ways:
//!
//! ```text
//! sin(float)                   linked: the library defines this very symbol
//! sincos(float4, local ...)    adapted: a wrapper applies the scalar function to each element
//! vload4(size_t, global ...)   generated: the name and the types determine the code
//! ```

mod casts;
mod generate;
mod headers;
mod index;
mod intrinsics;
mod linker;
mod meetings;
mod recipe;
#[cfg(test)]
mod tests;

pub use headers::Header;
pub use intrinsics::builtin_for;
pub use meetings::start_meetings;

use crate::Result;
use crate::llvm::{Linkage, Module};
use generate::printf;
use linker::Linker;
use recipe::Recipe;
use std::collections::HashSet;

/// Starts the symbols of the built-in `__handle_cast`, which converts to or from an opaque type.
/// What follows tells the overloads apart. Program binaries hold these symbols.
pub(crate) const CAST_PREFIX: &str = "__handle_cast.";

/// Whether [`link`] can define the function with this symbol.
pub fn provides(symbol: &str) -> bool {
    symbol == printf::SYMBOL || Recipe::find(symbol).is_some()
}

/// Defines, with internal linkage, every built-in that `module` calls. Only primitives and LLVM's
/// intrinsics stay undefined.
pub fn link(module: &mut Module) -> Result<()> {
    // A program may define a function with a built-in's symbol, but the library must go on calling
    // its own.
    module.edit(|editor| {
        for function in editor.module().defined_functions() {
            if !function.is_kernel() && provides(function.name()) {
                editor.rename(function, &format!("{}.program", function.name()));
            }
        }
    });
    module.edit(casts::saturate);
    module.edit(intrinsics::lower);
    module.expand_atomic_nand();
    let program_functions = module.defined_functions().map(|f| f.name().to_owned());
    let program_functions: HashSet<String> = program_functions.collect();

    printf::lower(module)?;
    Linker::new(module).complete()?;
    for function in module.defined_functions() {
        if !program_functions.contains(function.name()) {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    Ok(())
}
