//! Writes a vectorised kernel as an LLVM module, with one work-item in each SIMD lane.
//!
//! Needs: a kernel whose branches are all uniform, with each value's shape and range.
//! Leaves: a module whose entry point, a `frame::Entry`, runs a range of work-groups.
//!
//! The work-items that run together are a *batch*. The IR describes one work-item, so emission has
//! three things to add:
//!
//! - **The loops** over groups and over the batches of each group, and the turns that batches take
//!   at barriers (`schedule.rs`, `rounds.rs`).
//! - **The lanes.** A varying value becomes a SIMD vector, and any other stays a scalar
//!   (`values.rs`). Divergent branches have already become masks, which only accesses and operations
//!   across lanes look at. Everything else is computed in idle lanes too.
//! - **The bounds.** Each load, store and atomic becomes a ladder of ever slower and more general
//!   ways to make it, none of which leaves the access's surface (`ladder/`).
//!
//! For `y[i] = 2 * x[i]` with eight lanes, the result has this outline:
//!
//! ```text
//! for each group:
//!     for (cursor = 0; cursor < local size; cursor += 8):
//!         i = group start + cursor                    ; strided, so one scalar stands for 8 lanes
//!         from = 32 bytes at 4 * i lie inside x ? &x[i] : a copy that the driver makes
//!         twice = fmul <8 x float> (load from), 2
//!         if 32 bytes at 4 * i lie inside y: store twice, &y[i]
//!         else: have the driver store the elements that do
//! ```
//!
//! A function that was not inlined becomes an LLVM function of its own (`calls.rs`).
//!
//! `body.rs` walks the IR and hands each instruction to the file that knows it. Those files share an
//! `Environment`, and build on `simd/`, which knows the processor's SIMD instructions.
//! `docs/internals/emission.md` gives the whole picture.

mod alternatives;
mod arithmetic;
mod batch_order;
mod body;
mod calls;
mod counts;
mod edge_masks;
mod environment;
mod host_calls;
mod ladder;
mod launch;
mod lines;
mod narrow_comparisons;
mod own_vectors;
mod private;
mod probes;
mod processor;
mod rounds;
mod schedule;
mod simd;
mod sub_groups;
mod trampoline;
mod values;

pub use ladder::access_plans;

use super::program::Program;
use super::surfaces::Surfaces;
use crate::assembly::{Assembly, Param, Signature, Type, Writer};
use body::Body;
use environment::Environment;
use lines::Lines;
use probes::Probes;
use processor::function_attributes;
use softgen_abi::check::ProbeSite;
use softgen_abi::kernel::{ENTRY_SYMBOL, Target, Tier};
use std::collections::BTreeSet;

pub struct Emitted {
    pub assembly: Assembly,
    /// The bytes of scratch memory that one batch needs.
    pub batch_scratch: u64,
    /// The surfaces that the probes say are written, or `None` if that could be any.
    pub written_surfaces: Option<BTreeSet<u32>>,
}

/// Writes the module for `program`. Its probes, if it has any, are numbered as in `probes`.
pub fn emit(
    program: &Program,
    surfaces: &Surfaces,
    probes: &[ProbeSite],
    target: &Target,
    tier: Tier,
) -> Emitted {
    let mut assembly = Assembly::default();
    let probes = Probes::new(program, probes);
    let mut define =
        |number: usize, signature: Signature, write: &mut dyn FnMut(&mut Writer, &mut Body)| {
            let mut w = Writer::new(signature);
            let lines = Lines::new(
                &mut w,
                assembly.line_table_mut(),
                &program.functions[number].code.f.source,
            );
            let env = Environment::new(&mut w, program, number, surfaces, target, tier);
            let mut body = Body::new(&mut w, env, &probes, lines);
            write(&mut w, &mut body);
            assembly.define(w);
        };

    // The kernel comes last, because the size of a batch's scratch memory depends on all frames.
    let mut frame_sizes = vec![0; program.functions.len()];
    for (number, frame_size) in frame_sizes.iter_mut().enumerate().skip(1) {
        let signature = calls::signature(program, number, target);
        define(number, signature, &mut |w, body| {
            *frame_size = schedule::run_call(w, body)
        });
    }
    let params = [
        Param::named("frame", Type::POINTER),
        Param::named("first", Type::I64),
        Param::named("end", Type::I64),
    ];
    let signature = Signature::new(ENTRY_SYMBOL, Type::VOID, params)
        .with_attributes(function_attributes(target));
    let mut batch_scratch = 0;
    define(0, signature, &mut |w, body| {
        batch_scratch = schedule::run_groups(w, body, w.param(1), w.param(2), &frame_sizes);
        w.ret_void();
    });
    ladder::define_helpers(&mut assembly, program.kernel().lanes, target);
    trampoline::TRANSFER.define(&mut assembly, target);
    trampoline::PROBE.define(&mut assembly, target);
    Emitted {
        assembly,
        batch_scratch,
        written_surfaces: probes.written,
    }
}
