//! Turns the emitted module into an object file, with LLVM unless the baseline generator can do it.

mod sections;

use super::baseline;
use super::program::Program;
use super::runner::Runner;
use crate::Result;
use crate::assembly::Assembly;
use crate::llvm::{self, Context, DebugPlan, Editor, Module, TargetMachine};
use softgen_abi::kernel::{Target, Tier};
use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;

/// The emitted code is already SIMD code in its final shape, and needs only a light clean-up.
/// `instcombine` would undo the form in which it keeps masks. Dead code goes first, or a rare path
/// would share what it computes with that.
const CLEAN_UP: &str = "function(mem2reg,dce,early-cse,simplifycfg<no-speculate-blocks>,dce)";
/// A loop's exits have been joined into one, with a flag that tells them apart. Scalar code does better
/// with the separate exits, which this gives back.
const THREAD: &str = "function(jump-threading,simplifycfg<no-speculate-blocks>)";
/// Hoisting keeps too much live in a long kernel. There it is left to the code generator, which
/// counts registers.
const HOIST: &str = "function(loop-mssa(licm<allowspeculation>),early-cse)";
/// A kernel of more IR instructions than this is long.
const LONG_KERNEL: usize = 1500;
/// A function of more LLVM instructions than this is huge, and is cut into sections.
const HUGE_FUNCTION: usize = 12_000;
/// The number of LLVM instructions in a section.
const SECTION_LENGTH: usize = 1500;
/// These passes of LLVM take quadratic time, and gain little in a kernel of over the given length.
/// None of them runs if a function is huge.
const SKIPPED_WHEN_LONGER: [(&str, usize); 5] = [
    ("lsr", LONG_KERNEL),
    // This one moves every constant out of the loop over batches, where it is live in every block.
    ("machine-licm", 3 * LONG_KERNEL),
    // These two share a constant between all its uses, and so between sections.
    ("constant-hoisting", usize::MAX),
    ("machine-cse", usize::MAX),
    // This scheduler compares each access of the stack with every other in its block.
    ("post-ra", usize::MAX),
];

/// Compiles `assembly`, which was emitted from `program`.
pub fn generate_object(
    runner: &mut Runner,
    context: &Context,
    assembly: &Assembly,
    debug_plan: Option<&DebugPlan>,
    program: &Program,
    (target, tier): (&Target, Tier),
) -> Result<Vec<u8>> {
    if tier == Tier::Quick
        && debug_plan.is_none()
        && let Some(object) =
            runner.stage("baseline", || baseline::generate_object(assembly, target))
    {
        if runner.options.verify {
            runner.stage("verify", || {
                Module::parse_text(context, &assembly.to_string())?.verify()
            })?;
        }
        return Ok(object);
    }
    let machine = runner.stage("target_machine", || machine_for(target, tier))?;
    let mut module = runner.stage("parse", || {
        Module::parse_text(context, &assembly.to_string())
    })?;
    machine.adopt(&module);
    if let Some(plan) = debug_plan {
        module.describe_for_debugger(plan);
    }
    if runner.options.verify {
        runner.stage("verify", || module.verify())?;
    }
    runner.stage("clean_up", || module.run_pipeline(CLEAN_UP, Some(&machine)))?;
    if tier == Tier::Full {
        optimise(runner, &mut module, &machine, program)?;
    }
    runner.stage("machine_code", || machine.generate_object(&mut module))
}

/// Readies the module for the optimising code generator, and chooses that generator's passes.
fn optimise(
    runner: &mut Runner,
    module: &mut Module,
    machine: &TargetMachine,
    program: &Program,
) -> Result<()> {
    let length = program.lengths().max().unwrap_or(0);
    if length <= LONG_KERNEL {
        if program.kernel().lanes == 1 {
            runner.stage("clean_up", || module.run_pipeline(THREAD, Some(machine)))?;
        }
        runner.stage("clean_up", || module.run_pipeline(HOIST, Some(machine)))?;
    }
    let has_sections = runner.stage("sections", || module.edit(cut_huge_functions));
    if has_sections && runner.options.verify {
        runner.stage("verify", || module.verify())?;
    }
    llvm::tune(
        &SKIPPED_WHEN_LONGER
            .map(|(pass, longest)| format!("-disable-{pass}={}", has_sections || length > longest)),
    );
    // The scheduler would undo the order that `register_tiling` has chosen.
    let is_tiled = program
        .functions
        .iter()
        .any(|it| it.code.has_tiled_registers);
    llvm::tune(&[format!("-enable-misched={}", !is_tiled)]);
    Ok(())
}

/// Returns whether any function was huge.
fn cut_huge_functions(editor: &Editor) -> bool {
    let functions = editor.module().defined_functions();
    let mut found = false;
    for function in functions.filter(|f| f.instructions().count() > HUGE_FUNCTION) {
        sections::cut(editor, function, SECTION_LENGTH);
        found = true;
    }
    found
}

/// Reuses target machines, because their tables for the processor take milliseconds to build.
fn machine_for(target: &Target, tier: Tier) -> Result<Rc<TargetMachine>> {
    thread_local!(static MADE: RefCell<HashMap<(Target, Tier), Rc<TargetMachine>>> = RefCell::default());
    MADE.with_borrow_mut(|made| match made.entry((target.clone(), tier)) {
        Entry::Occupied(entry) => Ok(entry.get().clone()),
        Entry::Vacant(entry) => Ok(entry
            .insert(TargetMachine::new(target, tier)?.into())
            .clone()),
    })
}
