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
//! `body.rs` walks the IR and hands each instruction to the file that knows it. Those files share an
//! `Environment`, and build on `simd/`, which knows the processor's SIMD instructions.
//! `docs/internals/emission.md` gives the whole picture.

mod alternatives;
mod arithmetic;
mod body;
mod environment;
mod host_calls;
mod ladder;
mod launch;
mod lines;
mod private;
mod processor;
mod rounds;
mod schedule;
mod simd;
mod sub_groups;
mod values;

pub use ladder::access_plans;

use super::surfaces::Surfaces;
use super::unit::Vectorised;
use crate::assembly::{Assembly, Param, Signature, Type, Writer};
use body::Body;
use environment::Environment;
use lines::Lines;
use processor::function_attributes;
use softgen_abi::check::ProbeSite;
use softgen_abi::kernel::{ENTRY_SYMBOL, Target};

pub struct Emitted {
    /// The text of the LLVM module.
    pub assembly: String,
    /// The bytes of scratch memory that one batch needs.
    pub batch_scratch: u64,
}

/// Writes the module for `kernel`. Its probes, if it has any, are numbered as in `probes`.
pub fn emit(
    kernel: &Vectorised,
    surfaces: &Surfaces,
    probes: &[ProbeSite],
    target: &Target,
) -> Emitted {
    let params = [
        Param::named("frame", Type::POINTER),
        Param::named("first", Type::I64),
        Param::named("end", Type::I64),
    ];
    let signature = Signature::new(ENTRY_SYMBOL, Type::VOID, params);
    let mut w = Writer::new(signature.with_attributes(function_attributes(target)));
    let [frame, first, end] = [0, 1, 2].map(|position| w.param(position));

    let mut assembly = Assembly::default();
    let lines = Lines::new(&mut w, assembly.line_table(), &kernel.f.source);
    let env = Environment::new(&mut w, kernel, surfaces, target, frame);
    let mut body = Body::new(&mut w, env, probes, lines);
    let batch_scratch = schedule::run_groups(&mut w, &mut body, first, end);
    w.ret_void();
    assembly.define(w);
    ladder::define_helpers(&mut assembly, kernel.lanes, target);
    Emitted {
        assembly: assembly.to_string(),
        batch_scratch: batch_scratch.into(),
    }
}
