//! Builds programs: turns each kind of input into one form, and then checks and describes that.
//!
//! ```text
//! OpenCL C         -> opencl_c -+
//! SPIR-V           -> spirv    -+-> common: link, validate, describe -> bitcode and ProgramInfo
//! binaries, SPIR   -> bitcode  -+
//! ```
//!
//! Each input has a folder, and all of them yield a module in the *common form*:
//!
//! - It is well formed and unoptimised, and its target is `spir` or `spir64`, with the address
//!   spaces of [`crate::space`].
//! - A kernel has the calling convention `spir_kernel`. Its `kernel_arg_*` metadata describes its
//!   arguments, and metadata such as `reqd_work_group_size` its attributes.
//! - A built-in is a function that is only declared, under a symbol such as clang gives it. A
//!   function that may reach a barrier is `convergent`.
//! - No function's address is taken. An enqueued block is a kernel that is passed by its name.
//! - A function that cannot run only calls one whose name gives the reason (`common/unsupported.rs`).
//! - Line tables are optional, and so is the list of remarks that `common/remarks.rs` keeps.
//!
//! `common/` and the back end rely on this form alone, and never ask where a module came from.

mod bitcode;
mod common;
mod opencl_c;
mod spirv;
mod testing;

pub use common::{SHARED_PREFIX, data_segment, describe, expected_group_size, shared_variables};
#[doc(hidden)]
pub use testing::compile_source;

use crate::Result;
use crate::llvm::{Context, Module};
use softgen_abi::program::ProgramInfo;
use softgen_abi::wire::{BuildOutput, Input, Product};

/// Answers `Request::Program`. Only an `executable` program must be complete, and gets a
/// description.
pub fn build(input: &Input, executable: bool) -> BuildOutput {
    // The back end turns this upgrade off, but bitcode from outside needs it.
    crate::llvm::tune(&["-disable-auto-upgrade-debug-info=false"]);
    let context = Context::new();
    let mut output = BuildOutput::default();
    let module = match input {
        Input::Source(source) => {
            let compilation = opencl_c::compile(&context, source);
            output.log = compilation.log;
            output.files = compilation.dependencies;
            let Some(module) = compilation.module else {
                return output;
            };
            Ok(module)
        }
        Input::Spirv(module) => spirv::read(&context, module),
        Input::Objects(objects) => {
            common::link(objects.iter().map(|object| bitcode::read(&context, object)))
        }
        Input::Finished(bitcode) => bitcode::read(&context, bitcode),
    };
    match module.and_then(|module| make_product(module, input, executable, &mut output.log)) {
        Ok(product) => output.product = Some(product),
        Err(error) => output.log += &error.to_log(),
    }
    output
}

fn make_product(
    mut module: Module,
    input: &Input,
    executable: bool,
    log: &mut String,
) -> Result<Product> {
    let mut info = None;
    if executable {
        let omitted_kernels = common::omit_unsupported_kernels(&mut module)?;
        log.extend(omitted_kernels.iter().map(|it| format!("warning: {it}\n")));
        let recursion = common::make_executable(&mut module)?.map(|cycle| cycle.to_string());
        info = Some(ProgramInfo {
            recursion,
            omitted_kernels,
            ..describe(&module)?
        });
    }
    let bitcode = match input {
        // The driver has this bitcode already.
        Input::Finished(_) => Vec::new(),
        _ => module.to_bitcode(),
    };
    let remarks = common::remarks::read(&module);
    Ok(Product {
        bitcode,
        info,
        remarks,
    })
}
