//! The passes between import and emission.

mod addresses;
mod bounds;
mod carry;
mod close_loops;
mod cost;
mod counted;
mod hoist;
mod ids;
mod linearise;
mod neighbours;
mod prefetch;
mod private;
mod rows;
mod simplify;
mod single_exit;
mod steps;
mod suspend;
#[cfg(test)]
mod tests;
mod walks;
mod width;
mod words;

pub use private::{PrivateLayout, PrivateVariable};
pub use suspend::Suspension;

use super::analysis::{guesses::Guesses, ranges::Ranges, shapes::Shapes};
use super::grouping::Grouping;
use super::import::Imported;
use super::ir::{Block, Cfg, Function};
use super::surfaces::Surfaces;
use crate::{Error, Result};
use softgen_abi::kernel::{Target, Variant};

/// A smaller tile is not worth transposing.
const FEWEST_ROW_LANES: u32 = 4;

/// A kernel whose branches are all uniform, with all that emission needs to know about it.
pub struct Vectorised {
    pub f: Function,
    pub cfg: Cfg,
    pub shapes: Shapes,
    pub guesses: Guesses,
    pub ranges: Ranges,
    pub grouping: Grouping,
    pub lanes: u32,
    pub private: PrivateLayout,
    pub suspensions: Vec<Suspension>,
}

pub fn vectorise(
    imported: Imported,
    surfaces: &Surfaces,
    variant: &Variant,
    target: &Target,
) -> Result<Vectorised> {
    let Imported {
        mut f,
        end,
        private_variables,
    } = imported;
    let grouping = Grouping::new(variant);

    single_exit::single_exit(&mut f, end);
    ids::lower_ids(&mut f, grouping);
    simplify::simplify(&mut f);
    carry::carry_repeated_values(&mut f);
    let private = private::lay_out_private(&mut f, &private_variables)?;

    if surfaces.pointer.bits() == 64 {
        let (cfg, shapes) = analyse(&mut f);
        walks::split_walking_pointers(&mut f, &cfg, &shapes);
    }
    let (cfg, shapes) = analyse(&mut f);
    addresses::split_addresses(&mut f, &cfg, &shapes);
    simplify::simplify(&mut f);
    neighbours::merge_neighbours(&mut f);
    let (cfg, shapes) = analyse(&mut f);
    words::move_as_words(&mut f, &cfg, &shapes);

    simplify::simplify(&mut f);
    close_loops::close_loops(&mut f);
    hoist::split_entry(&mut f);
    let cfg = Cfg::new(&f);
    let shapes = Shapes::new(&f, &cfg);
    let lanes = width::choose_lanes(&f, &cfg, &shapes, grouping, target, |surface| {
        surfaces.is_local(surface)
    });
    if lanes >= FEWEST_ROW_LANES {
        rows::mark_rows(&mut f, &cfg, &shapes);
    }
    let whole = ids::work_item_mask(&mut f, Block::ENTRY, grouping, lanes);
    let shapes = Shapes::for_lanes(&f, &cfg, lanes);
    prefetch::prefetch_leaps(&mut f, &cfg, &shapes, |surface| surfaces.is_buffer(surface));
    linearise::linearise(&mut f, &cfg, &shapes, whole);
    simplify::simplify(&mut f);
    if lanes == 1 {
        counted::check_counted_loops_once(&mut f);
    }
    hoist::hoist_group_invariants(&mut f);

    // These analyses want loops in their usual form, and the passes after them add no values.
    let cfg = Cfg::new(&f);
    let shapes = Shapes::for_lanes(&f, &cfg, lanes);
    let guesses = Guesses::new(&f, &cfg, &shapes, lanes);
    let ranges = bounds::ranges(&f, &cfg, grouping, lanes);
    bounds::prove_bounds(&mut f, &cfg, &ranges, |surface| {
        surfaces.constant_size(surface)
    });
    if variant.independent_sub_groups && surfaces.kernel.observes_groups {
        suspend::yield_when_polling(&mut f);
    }
    suspend::split_at_barriers(&mut f);

    let cfg = Cfg::new(&f);
    f.verify()
        .map_err(|problem| Error::new(format!("internal error in the vectoriser: {problem}")))?;
    if cfg.order.iter().any(|&block| shapes.diverges(&f, block)) {
        return Err(Error::new(
            "internal error in the vectoriser: a branch still diverges",
        ));
    }
    let suspensions = suspend::suspensions(&f, &cfg);
    Ok(Vectorised {
        f,
        cfg,
        shapes,
        guesses,
        ranges,
        grouping,
        lanes,
        private,
        suspensions,
    })
}

fn analyse(f: &mut Function) -> (Cfg, Shapes) {
    simplify::simplify(f);
    close_loops::close_loops(f);
    let cfg = Cfg::new(f);
    let shapes = Shapes::new(f, &cfg);
    (cfg, shapes)
}
