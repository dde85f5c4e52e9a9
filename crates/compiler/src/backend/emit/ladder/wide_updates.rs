//! Writes the atomic updates that change several elements at once. Nothing uses their results.

use super::addresses::LaneAddresses;
use super::atomics::{update_by_driver, update_each_lane, updated};
use super::bounds;
use super::guard::Guard;
use super::planning::{PACKED_BYTES, plan_locate, plan_packed};
use super::rungs::Test;
use crate::assembly::{BinaryOp, CastOp, Operand, Predicate, Type, Writer};
use crate::backend::emit::alternatives::Alternatives;
use crate::backend::emit::simd::scatter;
use crate::backend::ir::Bin;

/// Has each lane update its run of local memory with one SIMD operation. If a run is not wholly inside
/// the surface, the driver looks at each element by itself.
pub fn each_run(w: &mut Writer, at: &LaneAddresses, op: Bin, data: &[Operand]) {
    let ladder = Alternatives::new(w);
    let tests = &plan_locate(&at.facts)[0].tests;
    let mut guard = Guard::new(&ladder, tests);
    let update = |w: &mut Writer, operands: Operand, address: Operand| {
        let old = w.load(operands.ty, address);
        let new = updated(w, op, old, operands);
        w.store(new, address);
    };
    let offsets = bounds::lane_offsets(w, at, &mut guard);
    guard.then(w, |w| {
        let places = (at.host_address(w), offsets);
        let mask = at.mask(w);
        scatter::for_each_run(w, &at.env.simd, data, places, mask, update);
        Vec::new()
    });
    if !tests.is_empty() {
        ladder.attempt(w, Vec::new(), |w| {
            let mut element = *at;
            element.facts.run.count = 1;
            for &operands in data {
                update_by_driver(w, &element, op, operands);
                let size = element.facts.run.bytes();
                element.start = w.binary_const(BinaryOp::Add, element.start, size.into());
            }
            Vec::new()
        });
    }
    ladder.finish(w);
}

/// Updates the elements of contiguous lanes 16 bytes at a time. A locked instruction takes about as
/// long for those as for one element.
pub fn packed(w: &mut Writer, pointer: &LaneAddresses, op: Bin, data: Operand) {
    let at = &pointer.in_cache(w);
    let ladder = Alternatives::new(w);
    let (window, tests) = plan_packed(&at.facts);
    let mut guard = Guard::new(&ladder, &tests);
    let start = bounds::window(w, at, &mut guard, window);
    guard.test(Test::AllActive, || at.all_active(w));
    guard.test(Test::Aligned, || {
        let address = w.cast(CastOp::PtrToInt, start, Type::I32);
        let low_bits = w.binary_const(BinaryOp::And, address, (PACKED_BYTES - 1).into());
        w.compare_const(Predicate::Eq, low_bits, 0)
    });
    guard.then(w, |w| {
        let pieces = w.split(data, PACKED_BYTES / at.facts.run.bytes());
        for (number, operands) in (0..).zip(pieces) {
            let address = w.offset_by(start, number * PACKED_BYTES);
            exchange_until_unchanged(w, op, address, operands);
        }
        Vec::new()
    });
    ladder.otherwise(w, |w| {
        update_each_lane(w, pointer, op, data);
        Vec::new()
    });
}

fn exchange_until_unchanged(w: &mut Writer, op: Bin, address: Operand, operands: Operand) {
    let retry = w.fall_through();
    // This load is only a guess, which the exchange tests.
    let old = w.load_volatile(operands.ty, address);
    let new = updated(w, op, old, operands);
    let [old, new] = [old, new].map(|vector| w.reinterpret(vector, Type::int(PACKED_BYTES * 8)));
    let found = w.compare_exchange(address, old, new);
    let has_changed = w.compare(Predicate::Ne, found, old);
    w.branch_if(has_changed, retry);
}
