//! Writes the rungs of a load.
//!
//! A load has no effect, so idle lanes may read anything that is inside the surface. A rung that
//! has tested its whole window therefore ignores the mask.

use super::addresses::LaneAddresses;
use super::facts::Run;
use super::guard::Guard;
use super::planner::Planner;
use super::planning::plan_load;
use super::rungs::{GatherUnit, LoadAction, Test, Window};
use super::tiles::Tile;
use super::{bounds, driver, patterns, private, segments, turns};
use crate::assembly::{Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::emit::alternatives::Alternatives;
use crate::backend::emit::environment::{BatchMemory, Environment};
use crate::backend::emit::simd::{gather, masks, transpose};
use crate::backend::ir::Value;
use softgen_abi::frame::{Addressing, TransferKind};

/// Writes the load `value`, and returns each element of its run: as a scalar if all lanes have the
/// same address, and otherwise as a SIMD vector. A load that `is_packed` returns one vector of its run.
pub fn load(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    planner: &Planner,
    value: Value,
    is_packed: bool,
) -> Vec<Operand> {
    let at = &LaneAddresses::new(w, env, memory, planner, value);
    let elements = vec![at.facts.run.element; at.facts.run.count as usize];
    turns::by_surface(w, at, &elements, |w, at| write_ladder(w, at, is_packed))
}

fn write_ladder(w: &mut Writer, pointer: &LaneAddresses, is_packed: bool) -> Vec<Operand> {
    let at = &pointer.in_cache(w);
    let plan = plan_load(&at.facts);
    let yields_address = matches!(plan[0].action, LoadAction::InPlace(_));
    let has_tile = plan
        .iter()
        .any(|rung| matches!(rung.action, LoadAction::Tile));
    let ladder = Alternatives::new(w);
    let tile = has_tile.then(|| Tile::start_iteration(w, at));
    for rung in &plan {
        let guard = Guard::new(&ladder, &rung.tests);
        match rung.action {
            LoadAction::InPlace(window) => in_place(w, at, guard, window),
            LoadAction::Overhang => overhang(w, at, guard, yields_address),
            LoadAction::Scalar(window) => scalar(w, at, guard, window),
            LoadAction::Vectors(window) => vectors(w, at, guard, window),
            LoadAction::Apart(window) => apart(w, at, guard, window),
            LoadAction::Tile => tile.expect("it was made above").load(w, at, guard),
            LoadAction::Pattern => patterns::load(w, at, guard),
            LoadAction::Segments(length) => segments::load(w, at, guard, length),
            LoadAction::Gather(unit) => gather(w, at, guard, unit),
            LoadAction::Private => private::load(w, pointer, guard),
            LoadAction::Driver(addressing) => {
                by_driver(w, pointer, guard, addressing, yields_address)
            }
        }
    }
    let results = ladder.finish(w);
    let Run { element, count } = at.facts.run;
    match (yields_address, is_packed) {
        (true, true) => vec![w.load(element.vector(count), results[0])],
        (true, false) => load_consecutive(w, result_type(at), count, results[0]),
        (false, true) => vec![w.build_vector(&results)],
        (false, false) => results,
    }
}

/// Returns the type in which one element of the run is loaded for the whole batch.
fn result_type(at: &LaneAddresses) -> Type {
    let lanes = (!at.facts.has_one_address()).then_some(at.facts.lanes);
    at.facts.run.element.with_lanes(lanes)
}

fn load_consecutive(w: &mut Writer, ty: Type, count: u32, start: Operand) -> Vec<Operand> {
    let load = |index: u32| {
        let address = w.offset_by(start, index * ty.bytes());
        w.load(ty, address)
    };
    (0..count).map(load).collect()
}

/// Yields the window's address. The load itself comes after the ladder, in the block that uses it,
/// where LLVM can make it the memory operand of another instruction.
fn in_place(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, window: Window) {
    let address = bounds::window(w, at, &mut guard, window);
    guard.then(w, |_| vec![address]);
}

/// Reads the active lanes. With `yields_address`, it leaves them in the staging area.
fn overhang(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, yields_address: bool) {
    let staged = driver::staged_elements(w, at)[0];
    let address = bounds::overhang(w, at, &mut guard);
    guard.then(w, |w| {
        let mask = at.mask(w).expect("only idle lanes overhang");
        let ty = result_type(at);
        let align = Type::I32.constant(1);
        let args = [address, align, mask, ty.constant(0)];
        let loaded = w.typed_intrinsic(Intrinsic::MaskedLoad, ty, &args);
        if !yields_address {
            return vec![loaded];
        }
        w.store(loaded, staged);
        vec![staged]
    });
}

fn scalar(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, window: Window) {
    let address = bounds::window(w, at, &mut guard, window);
    guard.then(w, |w| {
        let Run { element, count } = at.facts.run;
        let scalars = load_consecutive(w, element, count, address);
        if at.facts.has_one_address() {
            return scalars;
        }
        // The lanes agree only on this rung, and the others yield SIMD vectors.
        let splat = |scalar| w.splat(scalar, at.facts.lanes);
        scalars.into_iter().map(splat).collect()
    });
}

/// Reads the window in pieces of a SIMD vector and deinterleaves them. The *pitch* is the stride in
/// elements. Four lanes that read `x` and `y` from structs of three floats have a pitch of 3:
///
/// ```text
/// window    x0 y0 .  x1 y1 .  x2 y2 .  x3 y3
/// pieces    <x0 y0 . x1>  <y1 . x2 y2>  <. x3 y3 ?>
/// columns   <x0 x1 x2 x3>  <y0 y1 y2 y3>  and a third, which is dropped
/// ```
///
/// If the runs overlap, as they do for `x[i] + x[i + 1]`, one pass gives too few columns, and the
/// next starts that many elements further on.
fn vectors(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, window: Window) {
    let Run { element, count } = at.facts.run;
    let lanes = at.facts.lanes;
    let pitch = window.stride.unsigned_abs() as u32 / element.bytes();
    let length = window.span / element.bytes();
    let address = bounds::window(w, at, &mut guard, window);
    let load_piece = |w: &mut Writer, start: u32| {
        // A piece that would end beyond the window is read from further back and moved down.
        let excess = (start + lanes).saturating_sub(length);
        let piece_address = w.offset_by(address, (start - excess) * element.bytes());
        let ty = element.vector(lanes);
        let length = if transpose::moves_quads(&at.env.simd, ty, pitch) {
            4
        } else {
            lanes
        };
        let parts = load_consecutive(w, element.vector(length), lanes / length, piece_address);
        let piece = w.concat(&parts);
        match excess {
            0 => piece,
            _ => w.permute(piece, lanes, |lane| lane + excess),
        }
    };
    guard.then(w, |w| {
        let mut columns = Vec::new();
        for first in (0..count).step_by(pitch as usize) {
            let starts = (0..pitch).map(|number| first + number * lanes);
            let pieces: Vec<Operand> = starts.map(|start| load_piece(w, start)).collect();
            columns.extend(transpose::deinterleave(w, &at.env.simd, &pieces));
        }
        columns.truncate(count as usize);
        if window.stride < 0 {
            for column in &mut columns {
                *column = w.reverse(*column);
            }
        }
        columns
    });
}

/// Serves lanes that rise evenly, but too steeply for [`vectors`].
fn apart(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, window: Window) {
    let address = bounds::window(w, at, &mut guard, window);
    let of_lane = |w: &mut Writer, lane: u32| w.offset_by(address, lane * window.stride as u32);
    guard.then(w, |w| segments::read(w, at, 1, of_lane));
}

fn gather(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, unit: GatherUnit) {
    let at = &at.near_lanes(w);
    let simd = &at.env.simd;
    let run = at.facts.run;
    let is_short = unit != GatherUnit::Runs || run.bytes() == 8;
    if !(simd.processor.gathers(simd.lanes) && is_short) {
        return load_each_lane(w, at, guard);
    }
    let offsets = bounds::lane_offsets(w, at, &mut guard);
    // A proof covers the idle lanes too, so they may read at their own offsets.
    let mask = at.mask(w).filter(|_| !at.facts.is_proven);
    let host = at.host_address(w);
    match unit {
        GatherUnit::Elements => guard.then(w, |w| {
            let gather_element = |index: u32| {
                let start = w.offset_by(host, index * run.element.bytes());
                gather::gather_unsigned(w, simd, run.element, start, offsets, mask)
            };
            (0..run.count).map(gather_element).collect()
        }),
        GatherUnit::Runs => guard.then(w, |w| {
            let pairs = gather::gather_unsigned(w, simd, Type::I64, host, offsets, mask);
            let lane_after_lane = w.reinterpret(pairs, run.element.vector(2 * simd.lanes));
            let pieces = w.split(lane_after_lane, simd.lanes);
            transpose::deinterleave(w, simd, &pieces)
        }),
        GatherUnit::Words => {
            let limit = at.limit(w, Type::I32.bytes());
            guard.test(Test::WordFits, || w.compare_const(Predicate::Ne, limit, 0));
            guard.then(w, |w| {
                let count = run.bytes().div_ceil(Type::I32.bytes());
                let words = gather::gather_words(w, simd, count, host, offsets, limit);
                transpose::unpack(w, &words, run.element, run.count)
            });
        }
    }
}

/// Gathers with ordinary loads. Idle lanes read at the start of the surface, and so need no branch.
fn load_each_lane(w: &mut Writer, at: &LaneAddresses, mut guard: Guard) {
    let (start, positions, scale) = if !at.facts.is_proven && bounds::counts_in_units_of_scale(at) {
        let (start, positions) = bounds::lane_positions(w, at, &mut guard);
        (start, positions, at.facts.scale as u32)
    } else {
        let offsets = bounds::lane_offsets(w, at, &mut guard);
        // A proof covers the idle lanes too, so they may read at their own offsets.
        let mask = at.mask(w).filter(|_| !at.facts.is_proven);
        (
            at.host_address(w),
            masks::fill_idle(w, offsets, mask, offsets.ty.constant(0)),
            1,
        )
    };
    guard.then(w, |w| {
        let address = gather::lane_addresses(w, &at.env.simd, start, positions, scale);
        segments::read(w, at, 1, address)
    });
}

/// Has the driver read into the staging area. With `yields_address`, the elements are left there.
fn by_driver(
    w: &mut Writer,
    at: &LaneAddresses,
    guard: Guard,
    addressing: Addressing,
    yields_address: bool,
) {
    guard.then(w, |w| {
        if yields_address {
            let staged = driver::staged_elements(w, at)[0];
            driver::transfer(w, at, TransferKind::Read, addressing);
            return vec![staged];
        }
        driver::transfer(w, at, TransferKind::Read, addressing);
        let staged = driver::staged_elements(w, at).into_iter();
        staged.map(|from| w.load(result_type(at), from)).collect()
    });
}
