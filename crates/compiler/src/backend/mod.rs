//! Compiles one kernel of a linked program to machine code that runs work-items in SIMD lanes.
//!
//! ```text
//! bitcode -> prepare -> import -> passes -> emit -> codegen -> object
//!            (LLVM)     (to the IR)         (to LLVM) (LLVM)
//! ```

pub mod analysis;
mod baseline;
mod codegen;
pub mod coverage;
mod debugging;
pub mod emit;
mod grouping;
mod import;
pub mod ir;
pub mod passes;
mod prepare;
pub mod program;
pub mod runner;
mod statements;
pub mod surfaces;
pub mod unit;
mod variables;
pub mod width_facts;

use crate::llvm::{self, Context, Module};
use crate::{Result, frontend};
use program::Program;
use runner::{Options, Runner};
use softgen_abi::kernel::{CompiledKernel, Target, Tier, Variant};
use softgen_abi::settings;
use surfaces::Surfaces;
use variables::SharedGlobals;

/// Options for all of LLVM, in the form of its command line.
const TUNING: [&str; 8] = [
    // LLVM would verify each module with line tables as it reads it. All of them are our own here.
    "-disable-auto-upgrade-debug-info=true",
    // Unrolling is what moves a private array into registers, so it goes further than for a CPU.
    "-unroll-threshold=600",
    // These two passes would take quadratic time in a kernel with many accesses.
    "-cgpp-huge-func=0",
    "-disable-x86-domain-reassignment",
    // This pass would move arithmetic past every later bounds test, with all its operands still live.
    // Without it, `motion` and `subgroup_gemm` are twice as fast.
    "-disable-machine-sink",
    // Without a profile, LLVM would leave the rare rungs between the blocks of a loop.
    "-force-loop-cold-block",
    // Loops start at multiples of 32 bytes, which is how much a processor fetches at once.
    "-x86-experimental-pref-innermost-loop-alignment=5",
    // The default tracking of variables for debug information analyses every register of every
    // block, although a line table has no variables.
    "-experimental-debug-variable-locations=false",
];

/// Compiles one variant of the kernel `name`.
pub fn compile(
    bitcode: &[u8],
    name: &str,
    variant: &Variant,
    target: &Target,
    tier: Tier,
) -> Result<CompiledKernel> {
    let mut runner = Runner::new(name, Options::from_settings())?;
    llvm::tune(&TUNING);
    let context = Context::new();
    let mut module = runner.stage("read", || {
        Module::parse_bitcode_for(&context, bitcode, name)
    })?;
    let info = runner.stage("describe", || frontend::describe(&module))?;
    let kernel = info
        .kernel(name)
        .ok_or_else(|| format!("the program has no kernel `{name}`"))?;
    let shared = SharedGlobals::new(&mut module)?;

    let counts = settings::COVERAGE.get().is_some();
    let coverage = counts.then(|| coverage::instrument(&mut module));
    let (probe_sites, debug_plan) = runner.stage("prepare", || {
        prepare::prepare(&mut module, kernel, variant, target)
    })?;
    runner.dump("scalar.ll", || module.print());

    let placed = shared.place(&module)?;
    let mut surfaces = Surfaces::new(info.pointer_bits, kernel, placed.variables);
    surfaces.has_large = variant.large_surfaces;
    let scalar = module
        .function(prepare::KERNEL)
        .ok_or("the kernel has no function")?;
    let functions = runner.stage("import", || {
        import::import(scalar, &placed.globals, module.layout(), &surfaces, variant)
    })?;

    let program = Program::vectorise(&mut runner, functions, &surfaces, variant, target)?;
    runner.dump("ir", || program.print(|code| code.f.to_string()));
    let tier = if program.suits_quick_tier() {
        tier
    } else {
        Tier::Full
    };
    runner.dump("ladder", || {
        program.print(|code| emit::access_plans(code, &surfaces, target, tier))
    });

    let emitted = runner.stage("emit", || {
        emit::emit(&program, &surfaces, &probe_sites, target, tier)
    });
    runner.dump("vector.ll", || emitted.assembly.to_string());
    let (assembly, plan) = (&emitted.assembly, debug_plan.as_ref());
    let object = codegen::generate_object(
        &mut runner,
        &context,
        assembly,
        plan,
        &program,
        (target, tier),
    )?;
    runner.dump("o", || &object);
    runner.report_times();

    Ok(CompiledKernel {
        object,
        tier,
        pointees: surfaces.pointees(),
        has_flat_pointers: surfaces.has_flat_pointers(),
        flat_caches: surfaces.flat_caches(),
        shadows: surfaces.shadow_use(),
        variables: surfaces.variables,
        constants: placed.constants,
        lanes: program.kernel().lanes,
        private_size: program.private_size.into(),
        batch_scratch: emitted.batch_scratch,
        suspends: !program.kernel().suspensions.is_empty(),
        streams: program.streams(),
        probe_sites,
        written_surfaces: emitted.written_surfaces,
        claims: program.claims,
        coverage,
        view_size: plan.map_or(0, llvm::DebugPlan::view_size),
    })
}
