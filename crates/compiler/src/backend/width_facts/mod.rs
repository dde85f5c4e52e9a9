//! Estimates what a kernel would ask of a GPU's registers, from which the driver chooses the SIMD
//! width that Intel's compiler would give it.
//!
//! Needs: a validated program in the front end's common form.
//!
//! The kernel is inlined and optimised much as Intel's compiler would do it. The library is not
//! linked, so a built-in counts as one instruction, as most of them are on the GPU. That also makes
//! the estimate far quicker than the generation of code.

mod divergence;
mod pressure;

use super::prepare::keep_only;
use crate::builtin::{Builtin, Exchange};
use crate::llvm::{self, Attribute, Context, Graph, Layout, Linkage, Module, Value};
use crate::{Result, frontend};
use divergence::Divergence;
use rustc_hash::FxHashMap;
use softgen_abi::program::{UNOPTIMISED_ATTRIBUTE, WidthFacts};

const SPLIT_VARIABLES: &str = "function(sroa<modify-cfg>)";
const OPTIMISE: &str = "always-inline, globaldce, function(\
    sroa<modify-cfg>, early-cse, simplifycfg, instcombine<no-verify-fixpoint>, \
    loop-mssa(loop-rotate, licm<allowspeculation>), loop(loop-unroll-full), \
    sroa<modify-cfg>, simplifycfg, loop(loop-unroll-full), sroa<modify-cfg>, \
    early-cse<memssa>, instcombine<no-verify-fixpoint>, loop-mssa(licm), \
    scalarizer, early-cse, adce\
)";
/// Leaves only reachable blocks, and loops whose values pass through a phi on their way out.
const NORMALISE: &str = "function(simplifycfg,lcssa)";

/// A kernel that would have more instructions than this, once inlined, is neither inlined nor
/// optimised. Each of its functions is measured by itself, which keeps the time linear.
const MOST_INLINED: u64 = 20_000;

/// Answers `Request::WidthFacts`.
pub fn estimate(bitcode: &[u8], name: &str) -> Result<WidthFacts> {
    llvm::tune(&super::TUNING);
    let context = Context::new();
    let mut module = Module::parse_bitcode_for(&context, bitcode, name)?;
    let missing = || format!("the program has no kernel `{name}`");
    let kernel = module.function(name).ok_or_else(missing)?;
    kernel.set_linkage(Linkage::LLVMExternalLinkage);
    let mut facts = WidthFacts {
        group_size: frontend::expected_group_size(kernel),
        is_unoptimised: kernel.string_attribute(UNOPTIMISED_ATTRIBUTE).is_some(),
        ..WidthFacts::default()
    };
    keep_only(&mut module, name)?;
    for function in module.defined_functions() {
        // Without optimisation, clang marks every function as both `optnone` and `noinline`.
        if function.has_attribute(Attribute::OptNone) {
            function.remove_attribute(Attribute::OptNone);
            function.remove_attribute(Attribute::NoInline);
        }
    }
    module.run_pipeline(SPLIT_VARIABLES, None)?;

    let kernel = module.function(name).ok_or_else(missing)?;
    let mut calls = Calls::default();
    let inlined_size = calls.inlined_size(kernel);
    facts.makes_calls = calls.some_stay;
    // Such a kernel gets the narrowest width in any case.
    let is_inlined = inlined_size <= MOST_INLINED && !facts.makes_calls;
    if is_inlined {
        for function in module.defined_functions().filter(|&each| each != kernel) {
            function.remove_attribute(Attribute::NoInline);
            function.add_attribute(Attribute::AlwaysInline);
        }
        module.run_pipeline(&OPTIMISE.replace(' ', ""), None)?;
    }
    module.run_pipeline(NORMALISE, None)?;

    for function in module.defined_functions() {
        measure(
            module.layout(),
            function,
            function.name() == name,
            &mut facts,
        );
    }
    if !is_inlined {
        facts.instructions = inlined_size;
    }
    Ok(facts)
}

/// Adds what one function needs to `facts`.
fn measure(layout: Layout, function: Value, is_kernel: bool, facts: &mut WidthFacts) {
    let graph = Graph::new(function);
    let divergence = Divergence::new(&graph, is_kernel);
    let demand = pressure::measure(layout, &graph, &divergence);
    facts.live_bytes = facts.live_bytes.max(demand.live_bytes);
    facts.array_bytes = facts.array_bytes.saturating_add(demand.array_bytes);
    facts.has_divergent_loop |= divergence.has_divergent_loop();
    for instruction in function.instructions() {
        facts.instructions += 1;
        match Builtin::called_by(instruction).map(Builtin::exchange) {
            Some(Exchange::Shuffle) => facts.shuffles = true,
            Some(Exchange::WorkGroupScan) => facts.scans_work_group = true,
            Some(Exchange::SharedLoop) => facts.has_divergent_loop = true,
            Some(Exchange::None) | None => {}
        }
    }
}

/// A walk over the functions that a kernel calls.
#[derive(Default)]
struct Calls<'m> {
    /// The size of each function that has been met, which is `None` while it is being visited.
    sizes: FxHashMap<Value<'m>, Option<u64>>,
    /// A function is recursive or `noinline`, so Intel's compiler calls it.
    some_stay: bool,
}

impl<'m> Calls<'m> {
    /// Returns the number of instructions in `function` if all its calls were inlined.
    fn inlined_size(&mut self, function: Value<'m>) -> u64 {
        if let Some(&known) = self.sizes.get(&function) {
            self.some_stay |= known.is_none();
            return known.unwrap_or(0);
        }
        self.sizes.insert(function, None);
        let mut size: u64 = 0;
        for instruction in function.instructions() {
            let own = match instruction.callee().filter(|it| !it.is_declaration()) {
                Some(callee) => {
                    self.some_stay |=
                        callee.has_attribute(Attribute::NoInline) && !callee.is_kernel();
                    self.inlined_size(callee)
                }
                None => 1,
            };
            size = size.saturating_add(own);
        }
        self.sizes.insert(function, Some(size));
        size
    }
}
