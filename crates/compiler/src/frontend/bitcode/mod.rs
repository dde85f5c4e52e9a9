//! Reads bitcode that comes from outside this process: softgen's own binaries, and SPIR 1.2.

mod spir;

use crate::Result;
use crate::llvm::{Context, Module};

/// Returns the module in the common form, or an error if it is damaged or not for SPIR.
pub fn read(context: &Context, bitcode: &[u8]) -> Result<Module> {
    let mut module = Module::parse_bitcode(context, bitcode)
        .map_err(|error| format!("the binary is damaged: {error}"))?;
    module.verify()?;
    module.edit(spir::upgrade);
    let triple = module.triple();
    match (triple.split('-').next(), module.layout().pointer_bits()) {
        (Some("spir"), 32) | (Some("spir64"), 64) => Ok(module),
        _ => Err(format!("the binary is for the target '{triple}', not for SPIR").into()),
    }
}
