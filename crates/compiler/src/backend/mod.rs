//! From one kernel of a linked program to machine code that runs work-items in SIMD lanes.
//!
//! ```text
//! prepare (LLVM) -> import -> passes -> emit -> LLVM -> object
//! ```

mod analysis;
mod emit;
mod grouping;
mod import;
pub mod ir;
mod passes;
mod prepare;
mod surfaces;
mod variables;

use crate::llvm::{self, Context, Module, TargetMachine};
use crate::{Result, frontend};
use softgen_abi::kernel::{CompiledKernel, Target, Variant};
use std::cell::Cell;
use std::path::Path;
use std::rc::Rc;
use surfaces::Surfaces;
use variables::SharedGlobals;

/// The emitted code is already vector code in its final shape. `instcombine` would undo the way in
/// which it keeps masks.
const CLEAN_UP: &str = "function(mem2reg,early-cse,simplifycfg<no-speculate-blocks>,dce)";
/// In a longer kernel this keeps too much alive, and is left to the code generator, which counts registers.
const HOIST: &str = "function(loop-mssa(licm<allowspeculation>),early-cse)";
const LONG_KERNEL: usize = 1500;
/// These passes take quadratic time, and gain little in a kernel of over this length.
const SKIPPED_PASSES: [(&str, usize); 3] = [
    ("lsr", LONG_KERNEL),
    ("machine-sink", LONG_KERNEL),
    // It moves every constant out of the loop over vectors, to stay alive in every block.
    ("machine-licm", 3 * LONG_KERNEL),
];

const TUNING: [&str; 3] = [
    // Unrolling is what moves a private array into registers, so it goes further than for a CPU.
    "-unroll-threshold=600",
    // These two would take quadratic time in a kernel with many accesses.
    "-cgpp-huge-func=0",
    "-disable-x86-domain-reassignment",
];

/// A machine keeps tables for its processor that take milliseconds to build.
fn machine_for(target: &Target) -> Result<Rc<TargetMachine>> {
    thread_local!(static LAST: Cell<Option<(Target, Rc<TargetMachine>)>> = const { Cell::new(None) });
    let machine = match LAST.take() {
        Some((last, machine)) if last == *target => machine,
        _ => Rc::new(TargetMachine::new(target)?),
    };
    LAST.set(Some((target.clone(), machine.clone())));
    Ok(machine)
}

pub fn compile(
    bitcode: &[u8],
    name: &str,
    variant: &Variant,
    target: &Target,
) -> Result<CompiledKernel> {
    let dump = |extension: &str, contents: &dyn Fn() -> Vec<u8>| {
        if let Some(folder) = std::env::var_os("SOFTGEN_DUMP_DIR") {
            // A developer's aid must not fail a build.
            let _ = std::fs::write(
                Path::new(&folder).join(format!("{name}.{extension}")),
                contents(),
            );
        }
    };
    llvm::tune(&TUNING);
    let context = Context::new();
    let module = Module::parse_bitcode(&context, bitcode)?;
    let program = frontend::describe(&module)?;
    let kernel = program
        .kernel(name)
        .ok_or_else(|| format!("the program has no kernel `{name}`"))?;
    let shared = SharedGlobals::new(&module)?;

    let sites = prepare::prepare(&module, kernel, variant, target)?;
    dump("scalar.ll", &|| module.print().into());

    let placed = shared.place(&module)?;
    let surfaces = Surfaces {
        pointer: ir::Ty::int(program.pointer_bits),
        kernel,
        variables: placed.variables,
    };
    let function = module
        .function(prepare::KERNEL)
        .ok_or("the kernel has no function")?;
    let imported = import::import(
        function,
        &placed.globals,
        module.layout(),
        &surfaces,
        variant,
    )?;
    let vectorised = passes::vectorise(imported, &surfaces, variant, target)?;
    dump("ir", &|| vectorised.f.to_string().into());

    let emitted = emit::emit(&vectorised, &surfaces, &sites, target);
    dump("vector.ll", &|| emitted.assembly.clone().into());
    let machine = machine_for(target)?;
    let vector_module = Module::parse_text(&context, &emitted.assembly)?;
    machine.adopt(&vector_module);
    if cfg!(debug_assertions) {
        vector_module.verify()?;
    }
    vector_module.run_passes(CLEAN_UP, Some(&machine))?;
    let length = vectorised.cfg.insts(&vectorised.f).count();
    if length <= LONG_KERNEL {
        vector_module.run_passes(HOIST, Some(&machine))?;
    }
    llvm::tune(
        &SKIPPED_PASSES.map(|(pass, longest)| format!("-disable-{pass}={}", length > longest)),
    );
    let object = machine.emit_object(&vector_module)?;
    dump("o", &|| object.clone());

    Ok(CompiledKernel {
        object,
        variables: surfaces.variables,
        constants: placed.constants,
        lanes: vectorised.lanes,
        private_size: vectorised.private.addressable.into(),
        vector_scratch: emitted.vector_scratch,
        suspends: !vectorised.suspensions.is_empty(),
        sites,
    })
}
