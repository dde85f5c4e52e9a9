//! Emits the calls of `Frame::host_call`: the driver's services, and the probes of checking mode.

use super::environment::{BatchMemory, Environment};
use super::launch::limit_for;
use super::simd::{each_lane, masks};
use crate::assembly::BinaryOp::{And, Mul, Or, Sub};
use crate::assembly::{CastOp, Likelihood, Operand, Predicate, Type, Writer};
use crate::backend::ir::Value;
use softgen_abi::check::{DETAILS, PROBE, ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::{Frame, Staging};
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
        let before = w.binary_const(Mul, lane, env.program.private_size.into());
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
/// takes part, or if the event is a read that cannot lead to a finding.
pub fn probe(w: &mut Writer, env: &Environment, probes: &[ProbeSite], value: Value) {
    let values = &env.values;
    let [site, active, surface, offset, detail, item] = env.kernel.f.operands(value);
    let after = w.label();
    let mask = values.mask(w, value);
    let active = values.vector(w, active);
    let active = masks::only_active(w, active, mask);
    let active_bits = masks::active_bits(w, env.simd.lanes, Some(active));
    let can_skip = match plain_read(env, probes, site, surface) {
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

/// Returns a probe's access if it is one that `Frame::unwatched` can exempt: a read that is not
/// atomic, of one surface that is not local memory.
fn plain_read(
    env: &Environment,
    probes: &[ProbeSite],
    site: Value,
    surface: Value,
) -> Option<ProbedAccess> {
    let f = &env.kernel.f;
    let ProbeEvent::Access(access) = probes[f.as_const(site)? as usize].event else {
        return None;
    };
    let number = f.as_const(surface);
    let is_local = number.is_some_and(|number| env.surfaces.is_local(number as u32));
    let is_plain = !access.writes && !access.atomic;
    (is_plain && env.values.is_uniform(surface) && !is_local).then_some(access)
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
