//! Turns one kernel of a program into a single optimised LLVM function.

mod prelude;
mod sharing;
mod specialise;

pub use prelude::{ID_FUNCTION, IDS, KERNEL};

use crate::check::Instruments;
use crate::llvm::{self, AttributeIndex, Linkage, Module};
use crate::{Result, library};
use softgen_abi::check::ProbeSite;
use softgen_abi::kernel::{Target, Variant};
use softgen_abi::program::KernelInfo;

/// LLVM optimises the code of one work-item. Passes that duplicate control flow or widen integers
/// are left out: on SIMD lanes both sides of a branch may run, and a wider index takes two registers.
const OPTIMISE: &str = "function(\
    sroa<modify-cfg>, early-cse<memssa>, simplifycfg, instcombine<no-verify-fixpoint>, simplifycfg, \
    loop-mssa(loop-rotate, licm<allowspeculation>), \
    loop(loop-deletion, loop-unroll-full), \
    sroa<modify-cfg>, early-cse, simplifycfg, loop(loop-unroll-full), \
    sroa<modify-cfg>, simplifycfg, gvn, instcombine<no-verify-fixpoint>, loop-mssa(licm<allowspeculation>), \
    dse, adce, simplifycfg<hoist-common-insts>, \
    lower-switch, fix-irreducible, lcssa\
), globaldce";

/// Leaves [`KERNEL`] as the module's only function with a body, and gives the sites of its probes.
pub fn prepare(
    module: &Module,
    kernel: &KernelInfo,
    variant: &Variant,
    target: &Target,
) -> Result<Vec<ProbeSite>> {
    let mut instruments = Instruments::new(variant);
    let body = module
        .function(&kernel.name)
        .ok_or("the kernel has no function")?;
    body.set_name(prelude::BODY);
    body.set_linkage(Linkage::LLVMExternalLinkage);
    keep_only(module, prelude::BODY)?;
    module.forget_loop_locations();

    if let Some(instruments) = &mut instruments {
        instruments.before_linking(module)?;
    }
    let own = module
        .functions()
        .filter(|function| !function.is_declaration());
    let own = own.map(|function| function.name().to_owned()).collect();
    library::link(module)?;
    prelude::link(module, kernel, variant, target)?;
    for function in module
        .functions()
        .filter(|function| !function.is_declaration() && function.name() != KERNEL)
    {
        allow_inlining(function);
        if kernel.observes_groups {
            // `restrict` would tell LLVM that a barrier cannot change the memory.
            (0..function.params().len() as u32).for_each(|param| {
                function.remove_attribute(AttributeIndex::Param(param), "noalias")
            });
        }
    }
    keep_only(module, KERNEL)?;
    let sites = instruments.map_or(Ok(Vec::new()), |instruments| {
        instruments.after_linking(module, KERNEL)
    })?;
    module.run_passes("function(sroa<modify-cfg>)", None)?;
    sharing::share_large_calls(module, prelude::BODY, &own)?;
    module.run_passes("always-inline,globaldce,function(sroa<modify-cfg>)", None)?;
    specialise::fold_images_and_samplers(module, variant);
    module.run_passes(&OPTIMISE.replace(' ', ""), None)?;
    Ok(sites)
}

fn keep_only(module: &Module, root: &str) -> Result<()> {
    let definitions = module
        .functions()
        .chain(module.globals())
        .filter(|value| !value.is_declaration());
    for value in
        definitions.filter(|value| value.name() != root && !value.name().starts_with("llvm."))
    {
        value.set_linkage(Linkage::LLVMInternalLinkage);
    }
    module.run_passes("globaldce", None)
}

fn allow_inlining(function: llvm::Value) {
    for attribute in ["optnone", "noinline"] {
        function.remove_attribute(AttributeIndex::Function, attribute);
        function
            .users()
            .filter(|user| user.callee().is_some())
            .for_each(|call| call.remove_attribute(AttributeIndex::Function, attribute));
    }
    function.add_attribute(AttributeIndex::Function, "alwaysinline");
}

/// `barrier` for the symbol of `__sg_barrier`.
pub fn library_name(symbol: &str) -> Option<&str> {
    library::split_name(symbol)
        .map_or(symbol, |(name, _)| name)
        .strip_prefix("__sg_")
}
