//! Finds out whether optimisation removes the calls of functions that are not defined.
//!
//! Intel's compiler optimises before it links, so such a call does no harm in a branch that is
//! never taken.

use crate::Result;
use crate::llvm::{Linkage, Module, Value};

const FOLD_BRANCHES: &str = "function(sroa,early-cse,simplifycfg),ipsccp,\
    cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,sccp,simplifycfg)),\
    function(gvn,simplifycfg,adce),globaldce";

/// LLVM would take a name such as `sqrtf` for C's function, and replace a live call of it.
const NEUTRAL_NAME: &str = "softgen.undefined";

/// Erases the functions `symbols` and their calls if none of those can run, and tells whether it
/// has.
pub fn erase(module: &mut Module, symbols: &[String]) -> Result<bool> {
    let mut copy = Module::parse_bitcode(module.context(), &module.to_bitcode())?;
    copy.edit(|editor| {
        let copy = editor.module();
        for function in copy.defined_functions().filter(|f| !f.is_kernel()) {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
        for function in symbols.iter().filter_map(|symbol| copy.function(symbol)) {
            editor.rename(function, NEUTRAL_NAME);
        }
    });
    copy.run_pipeline(FOLD_BRANCHES, None)?;
    let is_live = |function: Value| function.name().starts_with(NEUTRAL_NAME) && function.is_used();
    if copy.functions().any(is_live) {
        return Ok(false);
    }
    module.edit(|editor| {
        for function in symbols.iter().filter_map(|it| editor.module().function(it)) {
            for call in function.users().filter(|user| user.callee().is_some()) {
                editor.erase(call);
            }
            editor.erase(function);
        }
    });
    Ok(true)
}
