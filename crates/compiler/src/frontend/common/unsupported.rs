//! Leaves out the kernels that need something which softgen lacks, so that the others can run.
//!
//! A C++ source file becomes one module with all its kernels, and a run may launch only a few.

use super::references::{reachable, references};
use crate::llvm::{Module, Value};
use crate::{Diagnostic, Error, Result};
use softgen_abi::spirv::OmittedKernel;

/// A function that could not be translated calls one whose name is this, followed by the reason.
pub const UNSUPPORTED_PREFIX: &str = "softgen.unsupported: ";

/// Erases each kernel that can reach such a call. It is an error if that leaves no kernel.
pub fn omit_unsupported_kernels(module: &mut Module) -> Result<Vec<OmittedKernel>> {
    let reason = |function: Value| Some(function.name().strip_prefix(UNSUPPORTED_PREFIX)?.into());
    if module.functions().all(|f| reason(f).is_none()) {
        return Ok(Vec::new());
    }
    let omitted: Vec<OmittedKernel> = module.edit(|editor| {
        let kernels = editor.module().defined_functions();
        let omit = |kernel| {
            let mut reached = reachable([kernel], references).into_iter();
            let reason = reached.find_map(reason)?;
            let name = kernel.name().into();
            editor.erase(kernel);
            Some(OmittedKernel { name, reason })
        };
        kernels.filter(|f| f.is_kernel()).filter_map(omit).collect()
    });
    if omitted.is_empty() || module.defined_functions().any(Value::is_kernel) {
        return Ok(omitted);
    }
    let faults = omitted
        .iter()
        .map(|it| Diagnostic::new(None, it.to_string()));
    Err(Error::Invalid(faults.collect()))
}
