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
use softgen_abi::wire::{BuildOutput, Input, Product};

/// Serves `Request::Program`.
pub fn build(input: &Input, executable: bool) -> BuildOutput {
    let context = Context::new();
    let mut outcome = BuildOutput::default();
    let module = match input {
        Input::Source(source) => {
            let compiled = source::compile(&context, source);
            (outcome.log, outcome.files) = (compiled.log, compiled.files);
            let Some(module) = compiled.module else {
                return outcome;
            };
            Ok(module)
        }
        Input::Objects(objects) => link::link(&context, objects),
        Input::Finished(bitcode) => link::read(&context, bitcode),
    };
    match module.and_then(|module| produce(&module, input, executable)) {
        Ok(product) => outcome.product = Some(product),
        Err(error) => outcome.log += &log_lines(&error.to_string()),
    }
    outcome
}

fn produce(module: &Module, input: &Input, executable: bool) -> Result<Product> {
    let info = executable.then(|| link::finish(module).and_then(|()| describe(module)));
    let info = info.transpose()?;
    let bitcode = match input {
        Input::Finished(_) => Vec::new(),
        _ => module.to_bitcode(),
    };
    Ok(Product { bitcode, info })
}

/// Messages that have a place in the source are in clang's form already.
fn log_lines(message: &str) -> String {
    match message.trim_end() {
        lines if lines.contains("error: ") => format!("{lines}\n"),
        cause => format!("error: {cause}\n"),
    }
}
