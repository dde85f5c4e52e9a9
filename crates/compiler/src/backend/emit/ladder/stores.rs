//! Writes the rungs of a store.
//!
//! Another thread may be using the bytes of idle lanes and those between the lanes' runs, so a rung
//! must not write them, not even with their old values. Only local memory is exempt.

use super::addresses::LaneAddresses;
use super::facts::SurfaceKind;
use super::guard::Guard;
use super::planner::Planner;
use super::planning::plan_store;
use super::rungs::{StoreAction, StoreMask, Test, Window};
use super::{bounds, driver, patterns, private, segments, turns};
use crate::assembly::{Operand, Writer};
use crate::backend::emit::alternatives::Alternatives;
use crate::backend::emit::environment::{BatchMemory, Environment};
use crate::backend::emit::simd::scatter::{self, store_consecutive};
use crate::backend::emit::simd::{masks, transpose};
use crate::backend::ir::Value;
use softgen_abi::frame::{Addressing, TransferKind};

/// Writes the store `value`. In code for one lane, its elements may be given as one `vector`.
pub fn store(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    planner: &Planner,
    value: Value,
    vector: Option<Operand>,
) {
    let at = &LaneAddresses::new(w, env, memory, planner, value);
    turns::by_surface(w, at, &[], |w, at| write_ladder(w, at, vector));
}

fn write_ladder(w: &mut Writer, pointer: &LaneAddresses, vector: Option<Operand>) -> Vec<Operand> {
    let at = &pointer.in_cache(w);
    let data = vector.map_or_else(
        || stored_run(w, at, at.facts.has_one_address()),
        |it| vec![it],
    );
    let ladder = Alternatives::new(w);
    for rung in plan_store(&at.facts) {
        let guard = Guard::new(&ladder, &rung.tests);
        match rung.action {
            StoreAction::Scalar(window) => scalar(w, at, guard, &data, window),
            StoreAction::Vectors(window, mask) => vectors(w, at, guard, &data, window, mask),
            StoreAction::Overhang => overhang(w, at, guard, data[0]),
            StoreAction::Pattern => patterns::store(w, at, guard, &data),
            StoreAction::Segments(length) => segments::store(w, at, guard, length, &data),
            StoreAction::Scatter => scatter(w, at, guard, &data),
            StoreAction::Private => private::store(w, pointer, guard),
            StoreAction::Driver(addressing) => by_driver(w, pointer, guard, &data, addressing),
        }
    }
    ladder.finish(w)
}

/// Returns each element of the run as a SIMD vector. For lanes that write to `one_address`, it
/// returns the scalars of the last active lane, which would remain if the work-items ran in order.
fn stored_run(w: &mut Writer, at: &LaneAddresses, one_address: bool) -> Vec<Operand> {
    let values = &at.env.values;
    let stored = |&element: &Value| {
        if !one_address {
            return values.vector(w, element);
        }
        let element = values.scalar_or_vector(w, element);
        if !element.ty.is_vector() {
            return element;
        }
        let active = at.active_bits(w);
        let lane = masks::highest_lane(w, active);
        w.extract(element, lane)
    };
    at.operands.data.iter().map(stored).collect()
}

fn scalar(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, data: &[Operand], window: Window) {
    let address = bounds::window(w, at, &mut guard, window);
    guard.then(w, |w| {
        // If the pointer may be private, only this rung can do with the last lane's data.
        let scalars = match at.facts.has_one_address() {
            true => data.to_vec(),
            false => stored_run(w, at, true),
        };
        store_consecutive(w, &scalars, address);
        Vec::new()
    });
}

/// Interleaves the elements, with padding for any gaps, and writes the window in pieces of a SIMD
/// vector. Four lanes that write `x` and `y` into structs of three floats, with lane 2 idle, give:
///
/// ```text
/// pieces   <x0 y0 . x1>  <y1 . x2 y2>  <. x3 y3 .>
/// masks    < 1  1 0  1>  < 1 0  0  0>  <0  1  1 0>
/// ```
fn vectors(
    w: &mut Writer,
    at: &LaneAddresses,
    mut guard: Guard,
    data: &[Operand],
    window: Window,
    store_mask: StoreMask,
) {
    let pitch = window.stride.unsigned_abs() as u32 / at.facts.run.element.bytes();
    let is_reversed = window.stride < 0;
    let address = bounds::window(w, at, &mut guard, window);
    guard.test(Test::AllActive, || at.all_active(w));
    guard.then(w, |w| {
        let in_order = |&column: &Operand| match is_reversed {
            true => w.reverse(column),
            false => column,
        };
        let mut columns: Vec<Operand> = data.iter().map(in_order).collect();
        columns.resize(pitch as usize, columns[0].ty.poison());
        let pieces = transpose::interleave(w, &at.env.simd, &columns);
        let store_all = |w: &mut Writer| {
            let parts = match transpose::moves_quads(&at.env.simd, pieces[0].ty, pitch) {
                true => pieces.iter().flat_map(|&piece| w.split(piece, 4)).collect(),
                false => pieces.clone(),
            };
            store_consecutive(w, &parts, address);
            Vec::new()
        };
        if !store_mask.idle_lanes && !store_mask.gaps {
            return store_all(w);
        }
        let is_local = at.facts.surface == SurfaceKind::Local;
        let stores = Alternatives::new(w);
        if !is_local && !at.facts.processor.has_mask_registers {
            // On AMD's processors AVX's masked store takes four times as long as a plain one.
            let is_full = at.all_active(w);
            stores.attempt(w, vec![is_full], store_all);
        }
        stores.otherwise(w, |w| {
            let mask = at.mask(w).filter(|_| store_mask.idle_lanes);
            let piece_masks = piece_masks(w, at, mask, pitch, is_reversed);
            for (index, (&piece, mask)) in (0..).zip(pieces.iter().zip(piece_masks)) {
                let address = w.offset_by(address, index * piece.ty.bytes());
                match is_local {
                    true => scatter::store_masked_unshared(w, &at.env.simd, piece, address, mask),
                    false => scatter::store_masked(w, piece, address, mask),
                }
            }
            Vec::new()
        })
    });
}

/// Returns, for each of the `pitch` pieces, which of its elements belong to an active lane's run.
fn piece_masks(
    w: &mut Writer,
    at: &LaneAddresses,
    mask: Option<Operand>,
    pitch: u32,
    is_reversed: bool,
) -> Vec<Operand> {
    let lanes = at.facts.lanes;
    let mask = masks::or_full(mask, lanes);
    // A gap takes the lane after the mask's last, which is the first of a vector of zeros.
    let source = |position: u32| match position / pitch {
        _ if position % pitch >= at.facts.run.count => lanes,
        lane if is_reversed => lanes - 1 - lane,
        lane => lane,
    };
    let zeros = mask.ty.constant(0);
    let piece_mask = |piece| w.shuffle(mask, zeros, lanes, |lane| source(piece * lanes + lane));
    (0..pitch).map(piece_mask).collect()
}

fn overhang(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, data: Operand) {
    let address = bounds::overhang(w, at, &mut guard);
    let mask = at.mask(w).expect("only idle lanes overhang");
    guard.then(w, |w| {
        // Even in local memory, the bytes of these idle lanes must not be read and written back.
        scatter::store_masked(w, data, address, mask);
        Vec::new()
    });
}

fn scatter(w: &mut Writer, at: &LaneAddresses, mut guard: Guard, data: &[Operand]) {
    let at = &at.near_lanes(w);
    let offsets = bounds::lane_offsets(w, at, &mut guard);
    guard.then(w, |w| {
        let host = at.host_address(w);
        let mask = at.mask(w);
        scatter::scatter(w, &at.env.simd, data, host, offsets, mask);
        Vec::new()
    });
}

fn by_driver(
    w: &mut Writer,
    at: &LaneAddresses,
    guard: Guard,
    data: &[Operand],
    addressing: Addressing,
) {
    guard.then(w, |w| {
        for (staged, &element) in driver::staged_elements(w, at).into_iter().zip(data) {
            w.store(element, staged);
        }
        driver::transfer(w, at, TransferKind::Write, addressing);
        Vec::new()
    });
}
