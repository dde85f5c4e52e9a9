//! The passes between import and emission, in the order in which they run.
//!
//! Each pass's file opens with what the pass needs, what it leaves and why it works. The header of
//! an optional pass also gives its gain, as `make bench-passes` measures it.

mod check_proofs;
mod close_loops;
mod forward_stores;
mod fuse_products;
mod hoist;
mod lanes;
mod linearise;
mod loop_versioning;
mod lower_ids;
mod merge_accesses;
mod merge_atomics;
mod privacy;
mod private_memory;
mod prove_bounds;
mod register_tiling;
mod simplify;
mod single_exit;
mod split_addresses;
mod split_ids;
mod split_inductions;
mod suspend;
mod tile_loads;
mod unroll_accumulations;
mod widen_accesses;

use super::unit::Unit;
use crate::Result;

/// One step of the pipeline.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Unit) -> Result<()>,
    /// The pass only makes the code faster, so `SOFTGEN_SKIP_PASSES` may name it.
    pub is_optional: bool,
}

const SIMPLIFY: Pass = required("simplify", simplify::run);
/// The shape analysis needs closed loops, and `simplify` opens them again.
const CLOSE_LOOPS: Pass = required("close_loops", close_loops::run);

pub const PIPELINE: &[Pass] = &[
    // Bring the kernel into the form that the other passes expect.
    required("single_exit", single_exit::run),
    required("lower_ids", lower_ids::run),
    SIMPLIFY,
    required("fuse_products", fuse_products::run),
    required("private_memory", private_memory::run),
    optional("forward_stores", forward_stores::run),
    SIMPLIFY,
    CLOSE_LOOPS,
    // Find the structure of the memory accesses.
    optional("split_inductions", split_inductions::run),
    SIMPLIFY,
    CLOSE_LOOPS,
    required("split_addresses", split_addresses::run),
    SIMPLIFY,
    optional("merge_accesses", merge_accesses::run),
    SIMPLIFY,
    CLOSE_LOOPS,
    // Choose the size of a batch, and turn divergent branches into masks.
    required("choose_lanes", lanes::choose),
    optional("widen_batch", lanes::widen),
    optional("split_ids", lanes::split),
    optional("single_lane", lanes::fall_back_to_one),
    optional("widen_accesses", widen_accesses::run),
    SIMPLIFY,
    CLOSE_LOOPS,
    optional("merge_atomics", merge_atomics::run),
    optional("tile_loads", tile_loads::run),
    required("check_joins", check_proofs::at_joins),
    required("linearise", linearise::run),
    SIMPLIFY,
    // Remove work from the code that each batch runs.
    optional("loop_versioning", loop_versioning::run),
    optional("unroll_accumulations", unroll_accumulations::run),
    optional("register_tiling", register_tiling::run),
    required("split_entry", hoist::split_entry),
    optional("hoist", hoist::run),
    optional("prove_bounds", prove_bounds::run),
    required("check_proofs", check_proofs::run),
    // Let the batches of a work-group take turns. No pass that adds a value may follow.
    required("yield_when_polling", suspend::yield_when_polling),
    required("split_at_barriers", suspend::split_at_barriers),
];

const fn required(name: &'static str, run: fn(&mut Unit) -> Result<()>) -> Pass {
    Pass {
        name,
        run,
        is_optional: false,
    }
}

const fn optional(name: &'static str, run: fn(&mut Unit) -> Result<()>) -> Pass {
    Pass {
        name,
        run,
        is_optional: true,
    }
}

/// The pass called `name`.
pub fn find(name: &str) -> Option<&'static Pass> {
    PIPELINE.iter().find(|pass| pass.name == name)
}

/// The names of the passes that may be skipped, in order.
pub fn optional_names() -> impl Iterator<Item = &'static str> {
    PIPELINE
        .iter()
        .filter(|pass| pass.is_optional)
        .map(|pass| pass.name)
}
