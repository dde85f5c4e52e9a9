//! Writes an atomic: first a ladder that finds host addresses, and then the operation on them.
//!
//! The operation is written once, whichever rung has found the addresses. For a lane that is
//! outside its surface or misaligned, the driver gives the address of some spare bytes.
//!
//! A work-group runs on one thread, so an atomic in local memory is a plain load and store.

use super::addresses::LaneAddresses;
use super::facts::SurfaceKind;
use super::guard::Guard;
use super::planner::Planner;
use super::planning::{atomic_method, plan_locate};
use super::rungs::{AtomicMethod, LocateAction, Test};
use super::{bounds, driver, turns, wide_updates};
use crate::assembly::{
    AtomicOp, AtomicOrdering, BinaryOp, CastOp, Operand, Predicate, Type, Writer,
};
use crate::backend::emit::alternatives::Alternatives;
use crate::backend::emit::environment::{BatchMemory, Environment};
use crate::backend::emit::simd::{across_lanes, each_lane, masks, operators};
use crate::backend::ir::{Atomic, Bin, Value};
use softgen_abi::frame::{Addressing, Staging, TransferKind};
use std::mem::offset_of;

/// Writes the atomic `value`. Returns what each lane found in memory, unless nothing uses that.
pub fn atomic(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    planner: &Planner,
    value: Value,
    kind: Atomic,
) -> Option<Operand> {
    let at = &LaneAddresses::new(w, env, memory, planner, value);
    let data = at.operands.data.iter();
    let data: Vec<Operand> = data.map(|&each| env.values.vector(w, each)).collect();
    let is_used = planner.is_used(value);
    match (atomic_method(&at.facts, kind, is_used), kind) {
        (AtomicMethod::EachRun, Atomic::Update(op)) => wide_updates::each_run(w, at, op, &data),
        (AtomicMethod::Packed, Atomic::Update(op)) => wide_updates::packed(w, at, op, data[0]),
        (method, _) => {
            let located = locate(w, at);
            return apply(w, at, located, (kind, method), &data, is_used);
        }
    }
    None
}

/// Has each active lane make an update by itself, at the address that the driver gives.
pub(super) fn update_by_driver(w: &mut Writer, at: &LaneAddresses, op: Bin, data: Operand) {
    let located = locate_by_driver(w, at, Addressing::Offsets);
    let how = (Atomic::Update(op), AtomicMethod::EachLane);
    apply(w, at, located, how, &[data], false);
}

/// Has each active lane make an update by itself.
pub(super) fn update_each_lane(w: &mut Writer, at: &LaneAddresses, op: Bin, data: Operand) {
    let located = locate(w, at);
    let how = (Atomic::Update(op), AtomicMethod::EachLane);
    apply(w, at, located, how, &[data], false);
}

/// Lets the lanes take their turns at the addresses that have been found.
fn apply(
    w: &mut Writer,
    at: &LaneAddresses,
    Located { start, offsets }: Located,
    (kind, method): (Atomic, AtomicMethod),
    data: &[Operand],
    is_used: bool,
) -> Option<Operand> {
    let env = at.env;
    let address_at = |w: &mut Writer, offset: Operand| {
        let offset = w.cast(CastOp::ZExt, offset, Type::I64);
        w.offset(start, offset)
    };
    let offsets_and_data = [&[offsets], data].concat();
    let one_lane = |w: &mut Writer, scalars: &[Operand]| {
        let address = address_at(w, scalars[0]);
        operate(w, at, kind, address, &scalars[1..])
    };

    match method {
        AtomicMethod::EachRun | AtomicMethod::Packed => unreachable!("only updates are wide"),
        AtomicMethod::OneLoad => Some(one_lane(w, &[offsets])),
        AtomicMethod::OneUpdate => {
            let Atomic::Update(op) = kind else {
                unreachable!("only updates are combined");
            };
            let update = |w: &mut Writer, total| one_lane(w, &[offsets, total]);
            Some(one_update(w, at, op, data[0], update))
        }
        AtomicMethod::OneExchange => {
            let address = address_at(w, offsets);
            one_exchange(w, at, kind, address, data)
        }
        AtomicMethod::EachLane => {
            let turn = |w: &mut Writer, _, scalars: &[Operand]| {
                let old = one_lane(w, scalars);
                is_used.then_some(old)
            };
            let mask = at.mask(w);
            each_lane::for_each(w, &env.simd, mask, &offsets_and_data, turn)
        }
        AtomicMethod::EachLaneUnrolled => {
            let turn = |w: &mut Writer, _, scalars: &[Operand]| {
                one_lane(w, scalars);
            };
            let mask = at.mask(w);
            each_lane::for_each_unrolled(w, &env.simd, mask, &offsets_and_data, turn);
            None
        }
    }
}

/// The lanes' host addresses.
#[derive(Clone, Copy)]
struct Located {
    start: Operand,
    /// Each lane's unsigned offset from `start`, or a scalar if all lanes have the same.
    offsets: Operand,
}

fn locate(w: &mut Writer, at: &LaneAddresses) -> Located {
    if !at.facts.surface_varies {
        return write_ladder(w, at);
    }
    let addresses = turns::by_surface(w, at, &[Type::I64], |w, turn| {
        let Located { start, offsets } = write_ladder(w, turn);
        let start = w.cast(CastOp::PtrToInt, start, Type::I64);
        let start = w.splat_like(start, offsets);
        let offsets = w.cast(CastOp::ZExt, offsets, Type::I64);
        vec![w.binary(BinaryOp::Add, start, offsets)]
    });
    Located {
        start: Type::POINTER.constant(0),
        offsets: addresses[0],
    }
}

fn write_ladder(w: &mut Writer, pointer: &LaneAddresses) -> Located {
    let at = &pointer.in_cache(w);
    let ladder = Alternatives::new(w);
    for rung in plan_locate(&at.facts) {
        let mut guard = Guard::new(&ladder, &rung.tests);
        let located = match rung.action {
            LocateAction::Scalar(window) => Located {
                start: bounds::window(w, at, &mut guard, window),
                offsets: Type::I32.constant(0),
            },
            LocateAction::Offsets => {
                let at = &at.near_lanes(w);
                Located {
                    offsets: bounds::lane_offsets(w, at, &mut guard),
                    start: at.host_address(w),
                }
            }
            LocateAction::Driver(addressing) => locate_by_driver(w, pointer, addressing),
        };
        if rung.tests.is_empty() && !matches!(rung.action, LocateAction::Driver(_)) {
            // This is the only rung, so its offsets need not be widened to match the driver's.
            return located;
        }
        guard.test(Test::Aligned, || is_aligned(w, at, located));
        guard.then(w, |w| {
            let offsets = w.cast(CastOp::ZExt, located.offsets, Type::I64);
            match offsets.ty.is_vector() {
                true => vec![located.start, offsets],
                false => vec![w.offset(located.start, offsets)],
            }
        });
    }
    let results = ladder.finish(w);
    Located {
        start: results[0],
        offsets: results.get(1).copied().unwrap_or(Type::I32.constant(0)),
    }
}

/// The driver gives whole host addresses, which serve as offsets from the null pointer.
fn locate_by_driver(w: &mut Writer, at: &LaneAddresses, addressing: Addressing) -> Located {
    driver::transfer(w, at, TransferKind::Locate, addressing);
    let staged = at.env.launch.staging(w, offset_of!(Staging, offsets));
    let lanes = (!at.facts.has_one_address()).then_some(at.facts.lanes);
    Located {
        start: Type::POINTER.constant(0),
        offsets: w.load(Type::I64.with_lanes(lanes), staged),
    }
}

fn is_aligned(w: &mut Writer, at: &LaneAddresses, located: Located) -> Operand {
    let start = w.cast(CastOp::PtrToInt, located.start, Type::I32);
    let start = w.splat_like(start, located.offsets);
    let addresses = w.binary(BinaryOp::Add, start, located.offsets);
    let low_bits = w.binary_const(BinaryOp::And, addresses, (at.facts.run.bytes() - 1).into());
    if !low_bits.ty.is_vector() {
        return w.compare_const(Predicate::Eq, low_bits, 0);
    }
    let is_misaligned = w.compare_const(Predicate::Ne, low_bits, 0);
    masks::no_active(w, &at.env.simd, is_misaligned, None)
}

/// Has `update` apply the total of the lanes' operands. A scan then works out what each lane would
/// have found: if lanes add 1, 2 and 4 to a counter of 10, it gains 7 and they get 10, 11 and 13.
fn one_update(
    w: &mut Writer,
    at: &LaneAddresses,
    op: Bin,
    operands: Operand,
    update: impl FnOnce(&mut Writer, Operand) -> Operand,
) -> Operand {
    let combine = if op == Bin::Sub { Bin::Add } else { op };
    let mask = at.mask(w);
    let total = across_lanes::reduce(w, combine, operands, mask);
    let old = update(w, total);
    let old = w.splat(old, at.facts.lanes);
    let earlier = across_lanes::exclusive_scan(w, combine, operands, mask);
    operators::binary(w, op, old, earlier)
}

/// Lets the lanes take their turns on a copy, and publishes the last value with one atomic. If
/// another thread has changed the memory in the meantime, they all start again.
fn one_exchange(
    w: &mut Writer,
    at: &LaneAddresses,
    kind: Atomic,
    address: Operand,
    data: &[Operand],
) -> Option<Operand> {
    let ty = at.facts.run.element;
    let copy = w.variable(ty);
    let retry = w.fall_through();
    let before = operate(w, at, Atomic::Load, address, &[]);
    w.store(before, copy);
    let turn =
        |w: &mut Writer, _, scalars: &[Operand]| Some(operate_plainly(w, kind, ty, copy, scalars));
    let mask = at.mask(w);
    let olds = each_lane::for_each(w, &at.env.simd, mask, data, turn);
    let after = w.load(ty, copy);
    let found = operate(w, at, Atomic::CompareExchange, address, &[before, after]);
    let has_changed = w.compare(Predicate::Ne, found, before);
    w.branch_if(has_changed, retry);
    olds
}

/// Makes one scalar operation, and returns the value that was in memory before it.
fn operate(
    w: &mut Writer,
    at: &LaneAddresses,
    kind: Atomic,
    address: Operand,
    data: &[Operand],
) -> Operand {
    let ty = at.facts.run.element;
    match kind {
        _ if at.facts.surface == SurfaceKind::Local => operate_plainly(w, kind, ty, address, data),
        Atomic::Load => w.load_atomic(ty, address, AtomicOrdering::Sequential),
        Atomic::Exchange => w.atomic_update(AtomicOp::Exchange, address, data[0]),
        Atomic::CompareExchange => {
            // An exchange that fails is only a load, which takes the line from no other core.
            let ways = Alternatives::new(w);
            let found = w.load_atomic(ty, address, AtomicOrdering::Sequential);
            let is_expected = w.compare(Predicate::Eq, found, data[0]);
            ways.attempt(w, vec![is_expected], |w| {
                vec![w.compare_exchange(address, data[0], data[1])]
            });
            ways.otherwise(w, |_| vec![found])[0]
        }
        Atomic::Update(op) => {
            let operand = as_operand_of(w, op, data[0]);
            let old = w.atomic_update(atomic_op(op), address, operand);
            w.cast(CastOp::Bitcast, old, ty)
        }
    }
}

/// Like [`operate`], for memory that no other thread uses.
fn operate_plainly(
    w: &mut Writer,
    kind: Atomic,
    ty: Type,
    address: Operand,
    data: &[Operand],
) -> Operand {
    let old = w.load(ty, address);
    let new = match kind {
        Atomic::Load => return old,
        Atomic::Exchange => data[0],
        Atomic::CompareExchange => {
            let is_expected = w.compare(Predicate::Eq, old, data[0]);
            w.select(is_expected, data[1], old)
        }
        Atomic::Update(op) => updated(w, op, old, data[0]),
    };
    w.store(new, address);
    old
}

/// Returns what an update leaves in memory. It works on scalars and on vectors.
pub(super) fn updated(w: &mut Writer, op: Bin, old: Operand, operand: Operand) -> Operand {
    let [a, b] = [old, operand].map(|bits| as_operand_of(w, op, bits));
    let new = operators::binary(w, op, a, b);
    w.cast(CastOp::Bitcast, new, old.ty.scalar())
}

/// Atomics carry their values as integers, which a floating-point update must reinterpret.
fn as_operand_of(w: &mut Writer, op: Bin, bits: Operand) -> Operand {
    let ty = match bits.ty.element_bits() {
        _ if !op.is_float() => bits.ty.scalar(),
        16 => Type::HALF,
        32 => Type::FLOAT,
        _ => Type::DOUBLE,
    };
    w.cast(CastOp::Bitcast, bits, ty)
}

fn atomic_op(op: Bin) -> AtomicOp {
    match op {
        Bin::Add => AtomicOp::Add,
        Bin::Sub => AtomicOp::Sub,
        Bin::And => AtomicOp::And,
        Bin::Or => AtomicOp::Or,
        Bin::Xor => AtomicOp::Xor,
        Bin::SMin => AtomicOp::SMin,
        Bin::SMax => AtomicOp::SMax,
        Bin::UMin => AtomicOp::UMin,
        Bin::UMax => AtomicOp::UMax,
        Bin::FAdd => AtomicOp::FAdd,
        Bin::FSub => AtomicOp::FSub,
        Bin::FMin => AtomicOp::FMin,
        Bin::FMax => AtomicOp::FMax,
        _ => unreachable!("the importer makes no atomic `{}`", op.name()),
    }
}
