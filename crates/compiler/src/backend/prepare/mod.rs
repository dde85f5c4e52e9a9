//! Turns one kernel of a program into a single optimised LLVM function, for one work-item.
//!
//! Needs: a validated program in the front end's common form.
//! Leaves: [`KERNEL`] as the only function with a body. It calls nothing but primitives and LLVM's
//! intrinsics, has no `switch`, and its loops are reducible and in LCSSA form.
//!
//! Instructions keep their source locations. The library has no line tables, so its code takes the
//! location of the call that it replaces.

mod prelude;
mod sharing;
mod specialise;
#[cfg(test)]
mod tests;

pub use prelude::KERNEL;

use crate::check::Instrumenter;
use crate::llvm::{Attribute, Linkage, Module, Value};
use crate::{Result, library};
use softgen_abi::check::ProbeSite;
use softgen_abi::kernel::{Target, Variant};
use softgen_abi::program::KernelInfo;

/// The passes that optimise the code of one work-item. Those that duplicate control flow or widen
/// integers are left out: in SIMD lanes both sides of a branch may run, and a wider index takes two
/// registers.
const OPTIMISE: &str = "function(\
    sroa<modify-cfg>, early-cse<memssa>, simplifycfg, instcombine<no-verify-fixpoint>, simplifycfg, \
    loop-mssa(loop-rotate, licm<allowspeculation>), \
    loop(loop-deletion, loop-unroll-full), \
    sroa<modify-cfg>, early-cse, simplifycfg, loop(loop-unroll-full), \
    sroa<modify-cfg>, simplifycfg, gvn, instcombine<no-verify-fixpoint>, loop-mssa(licm<allowspeculation>), \
    dse, adce, simplifycfg<hoist-common-insts>, \
    lower-switch, fix-irreducible, lcssa\
), globaldce";

/// Prepares `kernel` for `variant`, and returns the sites of its probes.
pub fn prepare(
    module: &mut Module,
    kernel: &KernelInfo,
    variant: &Variant,
    target: &Target,
) -> Result<Vec<ProbeSite>> {
    module
        .edit(|editor| {
            let body = editor.module().function(&kernel.name)?;
            body.set_linkage(Linkage::LLVMExternalLinkage);
            editor.rename(body, prelude::BODY);
            Some(())
        })
        .ok_or("the kernel has no function")?;
    keep_only(module, prelude::BODY)?;
    module.forget_loop_locations();

    let mut instrumenter = Instrumenter::new(variant);
    instrumenter.before_linking(module)?;
    let program_functions = module
        .defined_functions()
        .map(|f| f.name().to_owned())
        .collect();
    library::link(module)?;
    prelude::link(module, kernel, variant, target)?;
    for function in module.defined_functions().filter(|f| f.name() != KERNEL) {
        force_inlining(function);
        if kernel.observes_groups {
            // `restrict` would tell LLVM that a barrier cannot change the memory.
            function.remove_attribute_from_params(Attribute::NoAlias);
        }
    }
    keep_only(module, KERNEL)?;
    let sites = instrumenter.after_linking(module, KERNEL)?;

    // Sharing goes by the sizes of functions, which mean little while variables are in memory.
    module.run_pipeline("function(sroa<modify-cfg>)", None)?;
    sharing::share_large_calls(module, prelude::BODY, &program_functions)?;
    module.run_pipeline("always-inline,globaldce,function(sroa<modify-cfg>)", None)?;
    module.edit(|editor| {
        if let Some(function) = editor.module().function(KERNEL) {
            specialise::fold_images_and_samplers(editor, function, variant);
        }
    });
    module.run_pipeline(&OPTIMISE.replace(' ', ""), None)?;
    Ok(sites)
}

/// Drops every function and variable that the function `root` cannot reach.
fn keep_only(module: &mut Module, root: &str) -> Result<()> {
    for global in module.functions().chain(module.globals()) {
        if !global.is_declaration() && !global.is_llvm_intrinsic() && global.name() != root {
            global.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    module.run_pipeline("globaldce", None)
}

/// Marks `function` to be inlined everywhere, whatever the program says of it or of its calls.
fn force_inlining(function: Value) {
    let calls = function.users().filter(|user| user.callee().is_some());
    for value in calls.chain([function]) {
        value.remove_attribute(Attribute::OptNone);
        value.remove_attribute(Attribute::NoInline);
    }
    function.add_attribute(Attribute::AlwaysInline);
}
