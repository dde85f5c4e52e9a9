//! Turns one kernel of a program into optimised LLVM code for one work-item.
//!
//! Needs: a validated program in the front end's common form.
//! Leaves: [`KERNEL`], and those of the program's functions that are not inlined. They call only each
//! other, primitives and LLVM's intrinsics. They have no `switch`, and their loops are reducible and
//! in LCSSA form.
//!
//! Instructions keep their source locations. The library has no line tables, so its code takes the
//! location of the call that it replaces.

mod inexact;
mod inlining;
mod junk;
mod large_objects;
mod prelude;
mod specialise;
#[cfg(test)]
mod tests;
mod unrolling;

pub use prelude::KERNEL;

use super::debugging;
use crate::check::Instrumenter;
use crate::llvm::{Attribute, DebugPlan, Linkage, Module, Value};
use crate::{Result, library};
use inlining::ProgramFunctions;
use softgen_abi::check::ProbeSite;
use softgen_abi::kernel::{Target, Variant};
use softgen_abi::program::KernelInfo;
use softgen_abi::settings::{self, Freedom};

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

const SPLIT_VARIABLES: &str = "function(sroa<modify-cfg>)";

/// Prepares `kernel` for `variant`, and returns the sites of its probes and what a debugger is to know.
pub fn prepare(
    module: &mut Module,
    kernel: &KernelInfo,
    variant: &Variant,
    target: &Target,
) -> Result<(Vec<ProbeSite>, Option<DebugPlan>)> {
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

    let debugs = *settings::DEBUG.get();
    if debugs {
        debugging::mark_statements(module);
    }
    let mut instrumenter = Instrumenter::new(&kernel.name, variant);
    instrumenter.before_linking(module)?;
    let program_functions = ProgramFunctions::new(module, variant.checked);
    if let Some(choices) = Freedom::Memory.choices() {
        module.edit(|editor| junk::fill_variables(editor, choices));
    }
    if let Some(choices) = Freedom::Accuracy.choices() {
        inexact::apply(module, choices)?;
    }
    module.edit(|editor| library::start_meetings(editor, prelude::BODY, kernel.may_wait));
    library::link(module)?;
    prelude::link(module, kernel, variant, target)?;
    keep_only(module, KERNEL)?;
    for function in module.defined_functions().filter(|f| f.name() != KERNEL) {
        clear_attributes(function);
        if kernel.observes_groups {
            // `restrict` would tell LLVM that a barrier cannot change the memory.
            function.remove_attribute_from_params(Attribute::NoAlias);
        }
    }

    // Inlining goes by the sizes of functions, which mean little while variables are in memory.
    // Unlike `sroa`, `mem2reg` keeps an access that is certain to miss its variable, for its probe.
    let promote = if variant.checked || debugs {
        "function(mem2reg)"
    } else {
        SPLIT_VARIABLES
    };
    module.run_pipeline(promote, None)?;
    mark_for_inlining(module, &program_functions)?;
    module.run_pipeline(&format!("always-inline,globaldce,{promote}"), None)?;
    let sites = instrumenter.after_inlining(module);
    let debug_plan = debugs.then(|| debugging::add_notes(module, KERNEL));
    if variant.checked || debugs {
        module.run_pipeline(SPLIT_VARIABLES, None)?;
    }
    module.edit(|editor| {
        if let Some(function) = editor.module().function(KERNEL) {
            specialise::fold_images_and_samplers(editor, function, variant);
        }
    });
    large_objects::drop_inbounds(module);
    unrolling::choose_requests(module);
    module.run_pipeline(&OPTIMISE.replace(' ', ""), None)?;
    Ok((sites, debug_plan))
}

/// Drops every function and variable that the function `root` cannot reach.
pub fn keep_only(module: &mut Module, root: &str) -> Result<()> {
    for global in module.functions().chain(module.globals()) {
        if !global.is_declaration() && !global.is_llvm_intrinsic() && global.name() != root {
            global.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    module.run_pipeline("globaldce", None)
}

/// Removes what the program says about inlining and optimising `function` and its calls, and
/// clang's assumption that it is not recursive.
fn clear_attributes(function: Value) {
    use Attribute::{AlwaysInline, NoInline, NoRecurse, OptNone};
    let calls = function.users().filter(|user| user.callee().is_some());
    for value in calls.chain([function]) {
        for attribute in [OptNone, NoInline, AlwaysInline, NoRecurse] {
            value.remove_attribute(attribute);
        }
    }
}

fn mark_for_inlining(module: &Module, program_functions: &ProgramFunctions) -> Result<()> {
    let kernel = module
        .function(KERNEL)
        .ok_or("the kernel has no function")?;
    let called = program_functions.called_functions(kernel);
    for function in module.defined_functions().filter(|&f| f != kernel) {
        function.add_attribute(match called.contains(&function) {
            // As in the kernel, an access through a null pointer must stay an access.
            true => Attribute::NullPointerIsValid,
            false => Attribute::AlwaysInline,
        });
    }
    Ok(())
}
