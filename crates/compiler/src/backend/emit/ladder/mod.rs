//! The access ladder: how a load, store or atomic is made fast, yet kept inside its surface.
//!
//! Lane `l` of an access touches a *run* of neighbouring elements at the offset
//! `start + scale * index[l]` in a surface. An element outside the surface must read as 0 or not be
//! written. Testing each element would be slow, so an access is a ladder of *rungs*. Each rung is
//! one way to make the whole access, guarded by run-time tests that this way applies and stays
//! inside. If a test fails, the next rung is tried. The last rung has no tests: either the access
//! is proven to be inside, or the driver accesses the elements one at a time.
//!
//! The index of `x[clamp(i + 1, 0, n - 1)]` usually, but not always, rises by 1 from lane to lane:
//!
//! ```text
//! vectors stride=4   if stride-holds, window-inside    one SIMD load, for all but the edge batches
//! gather elements    if lanes-inside                   the batch in which the clamp takes effect
//! driver offsets                                       `n` is larger than the buffer
//! ```
//!
//! A ladder serves one surface. If the lanes may have different ones, they take [`turns`] at it.
//!
//! Nothing here assumes that the program is valid. An offset or index may have any bits, above all in
//! an idle lane, and may wrap; an undefined value is 0; and any two surfaces may overlap. The code
//! does rely on the shapes and proofs of the analyses, on masks that are never empty, and on each
//! active lane's surface being a number in the table.
//!
//! Deciding and writing are separate steps:
//!
//! 1. [`facts`] collects what is known about an access, as plain data.
//! 2. [`planning`] turns that into a list of [`rungs`]. It is pure, and makes every choice of
//!    rungs and tests. [`access_plans`] prints the lists for the dumps and the text tests.
//! 3. [`loads`], [`stores`] and [`atomics`] have one function that writes each rung. They take
//!    addresses and tests from [`bounds`], and a [`guard`] makes sure that no planned test is lost.

mod addresses;
mod atomics;
mod bounds;
mod driver;
mod facts;
mod guard;
mod loads;
mod patterns;
mod planner;
mod planning;
mod private;
mod rungs;
mod segments;
mod stores;
#[cfg(test)]
mod tests;
mod tiles;
mod turns;
mod wide_updates;

pub use atomics::atomic;
pub use loads::load;
pub use planner::{Planner, access_plans};
pub use stores::store;

use crate::assembly::Assembly;
use softgen_abi::kernel::Target;

/// Adds the functions that the rungs in `assembly` call.
pub fn define_helpers(assembly: &mut Assembly, lanes: u32, target: &Target) {
    if assembly.uses(tiles::FILL_FUNCTION) {
        assembly.define(tiles::fill_function(lanes, target));
    }
}
