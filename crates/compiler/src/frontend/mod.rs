//! From OpenCL C to bitcode: compiling, linking and describing programs.

mod calls;
mod data;
mod describe;
mod files;
mod link;
mod source;
mod spir;
mod testing;

pub use data::{data, referents, shared_globals};
pub use describe::describe;
#[doc(hidden)]
pub use testing::compile_source;

use crate::Result;
use crate::llvm::{Context, Module};
use softgen_abi::wire::{Input, Outcome, Product};

/// SPIR's numbers for the address spaces.
pub mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

/// Serves `Request::Program`.
pub fn build(input: &Input, executable: bool) -> Outcome {
    let context = Context::new();
    let (module, mut log, files) = match input {
        Input::Source(source) => {
            let compiled = source::compile(&context, source);
            (Ok(compiled.module), compiled.log, compiled.files)
        }
        Input::Objects(objects) => (
            link::link(&context, objects).map(Some),
            String::new(),
            Vec::new(),
        ),
        Input::Finished(bitcode) => (
            link::read(&context, bitcode).map(Some),
            String::new(),
            Vec::new(),
        ),
    };
    let produce = |module: Module| {
        let info = executable.then(|| link::finish(&module).and_then(|()| describe(&module)));
        let info = info.transpose()?;
        let bitcode = match input {
            Input::Finished(_) => Vec::new(),
            _ => module.to_bitcode(),
        };
        Ok(Product { bitcode, info })
    };
    let product = module.and_then(|module| module.map(produce).transpose());
    let product = product.unwrap_or_else(|error| {
        let message = error.to_string();
        let prefix = if message.contains("error: ") {
            ""
        } else {
            "error: "
        };
        log += &format!("{prefix}{}\n", message.trim_end());
        None
    });
    Outcome {
        product,
        log,
        files,
    }
}
