//! Emits the calls of `Frame::host_call`: the driver's services, and the probes of checking mode.

use super::environment::{BatchMemory, Environment};
use super::launch::limit_for;
use super::simd::{each_lane, masks};
use crate::assembly::BinaryOp::{Add, And, Mul, Or, Sub};
use crate::assembly::{CastOp, Likelihood, Operand, Predicate, Type, Writer};
use crate::backend::ir::Value;
use softgen_abi::addresses::Windows;
use softgen_abi::check::{DETAILS, PROBE, ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::{FLAT_SURFACE, Frame, PRIVATE_SURFACE, PRIVATE_WORD, Staging};
use std::mem::offset_of;

/// Calls a service, such as `printf`, once for each active lane, and returns the lanes' results.
pub fn call_service(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    value: Value,
) -> Operand {
    let mask = env.values.mask(w, value);
    let operands: [Value; 7] = env.kernel.f.operands(value);
    let service_and_args = operands.map(|operand| env.values.vector(w, operand));
    let host_call = env.launch.pointer(w, offset_of!(Frame, host_call));
    let words = w.variable(Type::I64.vector(8));
    let private = env.launch.staging(w, offset_of!(Staging, private));
    let call = |w: &mut Writer, lane: Operand, scalars: &[Operand]| {
        store_words(w, &scalars[1..], words);
        // A service expects the private memory of the calling work-item, and not that of the batch.
        let before = w.binary_const(Mul, lane, PRIVATE_WORD.into());
        let own = w.offset(memory.surface, before);
        w.store(own, private);
        let args = [env.launch.frame, scalars[0], words];
        Some(w.call_pointer(host_call, Type::I64, &args))
    };
    let results = each_lane::for_each(w, &env.simd, mask, &service_and_args, call);
    w.store(memory.surface, private);
    results.expect("each call gives a result")
}

fn store_words(w: &mut Writer, words: &[Operand], array: Operand) {
    for (index, &word) in (0..).zip(words) {
        let address = w.offset_by(array, index * word.ty.bytes());
        w.store(word, address);
    }
}

/// Tells the driver of an event, with one call for the whole batch. The call is skipped if no lane
/// takes part, or if the event is a read that cannot lead to a finding. A lane whose access is inside
/// the private surface takes no part.
pub fn probe(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    probes: &[ProbeSite],
    value: Value,
) {
    let values = &env.values;
    let [site, active, surface, offset, detail, item] = env.kernel.f.operands(value);
    let after = w.label();
    let mask = values.mask(w, value);
    let active = values.vector(w, active);
    let mut active = masks::only_active(w, active, mask);
    let access = probed_access(env, probes, site);
    let number = env.kernel.f.as_const(surface);
    if let Some(access) = access
        && env.program.private_size > 0
        && number.is_none_or(|number| number <= PRIVATE_SURFACE.into())
    {
        let is_elsewhere = is_outside_private(w, env, memory, access, surface, offset);
        active = w.binary(And, active, is_elsewhere);
    }
    let active_bits = masks::active_bits(w, env.simd.lanes, Some(active));
    let can_skip = match access.filter(|&access| is_plain_read(env, access, surface)) {
        Some(read) => is_unwatched(w, env, read, surface, offset, active),
        None => w.compare_const(Predicate::Eq, active_bits, 0),
    };
    let report = w.branch_unless(can_skip, Likelihood::Unknown);
    w.jump(after);

    w.start(report);
    for (operand, field, ty) in [
        (surface, offset_of!(Staging, surfaces), Type::I32),
        (offset, offset_of!(Staging, offsets), Type::I64),
        (item, offset_of!(Staging, data), Type::I32),
        (detail, offset_of!(Staging, data) + DETAILS, Type::I32),
    ] {
        let vector = values.vector(w, operand);
        let address = env.launch.staging(w, field);
        let vector = w.cast(CastOp::ZExt, vector, ty);
        w.store(vector, address);
    }
    let site = values.compact(w, site);
    let words = env.simd.spill_area(w);
    let site = w.cast(CastOp::ZExt, site, Type::I64);
    store_words(w, &[site, active_bits], words);
    let host_call = env.launch.pointer(w, offset_of!(Frame, host_call));
    let args = [env.launch.frame, Type::I32.constant(PROBE.into()), words];
    w.call_pointer(host_call, Type::I64, &args);
    w.jump(after);
    w.start(after);
}

fn probed_access(env: &Environment, probes: &[ProbeSite], site: Value) -> Option<ProbedAccess> {
    match probes[env.kernel.f.as_const(site)? as usize].event {
        ProbeEvent::Access(access) => Some(access),
        _ => None,
    }
}

/// Tells for each lane whether its access misses the part of the private surface that is in use, which
/// holds the variables of the running function and of its callers.
fn is_outside_private(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    access: ProbedAccess,
    surface: Value,
    offset: Value,
) -> Operand {
    let own_size = env.kernel.private.addressable.into();
    let end = w.binary_const(Add, memory.private_start, own_size);
    let end = w.cast(CastOp::ZExt, end, Type::I64);
    let limit = limit_for(w, end, access.size);
    let [surface, offset] = [surface, offset].map(|part| env.values.vector(w, part));
    let limit = w.resize(limit, offset.ty.scalar(), false);
    let limit = w.splat_like(limit, offset);
    let base = Windows::new(offset.ty.element_bits()).private_base();
    let is_flat = w.compare_const(Predicate::Eq, surface, FLAT_SURFACE.into());
    let base = w.select(is_flat, offset.ty.constant(base), offset.ty.constant(0));
    let offset = w.binary(Sub, offset, base);
    let is_beyond = w.compare(Predicate::Uge, offset, limit);
    let is_other = w.compare_const(Predicate::Ugt, surface, PRIVATE_SURFACE.into());
    w.binary(Or, is_other, is_beyond)
}

/// Tells whether `Frame::unwatched` can exempt an access: it must be a read that is not atomic, of one
/// surface that is not local memory.
fn is_plain_read(env: &Environment, access: ProbedAccess, surface: Value) -> bool {
    let number = env.kernel.f.as_const(surface);
    let is_local = number.is_some_and(|number| env.surfaces.is_local(number as u32));
    !access.writes && !access.atomic && env.values.is_uniform(surface) && !is_local
}

/// Tells whether every `active` lane reads aligned bytes below the surface's `Frame::unwatched`.
fn is_unwatched(
    w: &mut Writer,
    env: &Environment,
    read: ProbedAccess,
    surface: Value,
    offset: Value,
    active: Operand,
) -> Operand {
    let table = env.launch.pointer(w, offset_of!(Frame, unwatched));
    let surface = env.values.compact(w, surface);
    let size = match surface.as_constant() {
        Some(number) => {
            let entry = number as usize * size_of::<u64>();
            env.launch.field(w, table, entry, Type::I64)
        }
        None => {
            let address = w.element_address(Type::I64, table, surface);
            w.load(Type::I64, address)
        }
    };
    let limit = limit_for(w, size, read.size);
    let mut limit = w.resize(limit, env.surfaces.pointer.into(), false);
    if !env.values.is_uniform(offset) {
        limit = w.splat(limit, env.simd.lanes);
    }
    let offset = env.values.scalar_or_vector(w, offset);
    let is_watched = w.compare(Predicate::Uge, offset, limit);
    let object_start = w.binary_const(Sub, offset, read.skew.into());
    let excess = w.binary_const(And, object_start, read.align.saturating_sub(1).into());
    let is_misaligned = w.compare_const(Predicate::Ne, excess, 0);
    let mut is_suspect = w.binary(Or, is_watched, is_misaligned);
    if !is_suspect.ty.is_vector() {
        is_suspect = w.splat(is_suspect, env.simd.lanes);
    }
    masks::no_active(w, is_suspect, Some(active))
}
