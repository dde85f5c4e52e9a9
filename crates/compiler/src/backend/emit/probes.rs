//! Emits the probes of checking mode. `softgen_abi::check` says what the driver receives.
//!
//! A probe takes the first of these ways that is open to it:
//!
//! 1. The kernel finds that nothing can be wrong, and does no more.
//! 2. It finds that only a race can be, and appends one entry to the log for the whole batch.
//! 3. It calls the driver, through a trampoline that preserves every register.
//!
//! A test of evenly spaced lanes is scalar work, and their entry has no list of offsets. The tests
//! only choose among these ways. The access itself has its own, so memory safety does not rest on them.

use super::environment::{BatchMemory, Environment};
use super::launch::limit_for;
use super::simd::masks;
use super::trampoline::PROBE;
use crate::assembly::BinaryOp::{Add, And, Mul, Or, Sub};
use crate::assembly::{CastOp, Likelihood, Operand, Predicate, Type, Writer};
use crate::backend::ir::{Field, Op, Value};
use crate::backend::program::Program;
use softgen_abi::addresses::Windows;
use softgen_abi::check::log::{EntryHeader, LISTED, ProbeLog, SurfaceLimits};
use softgen_abi::check::{Axis, DETAILS, ProbeEvent, ProbeSite, ProbedAccess};
use softgen_abi::frame::{FLAT_SURFACE, Frame, ImageLayout, PRIVATE_SURFACE, Staging};
use std::collections::BTreeSet;
use std::mem::offset_of;

/// What is known about all the probes of a program.
pub struct Probes<'a> {
    sites: &'a [ProbeSite],
    /// The surfaces that they may write, or `None` if that could be any.
    pub written: Option<BTreeSet<u32>>,
}

impl<'a> Probes<'a> {
    pub fn new(program: &Program, sites: &'a [ProbeSite]) -> Self {
        let mut written = Vec::new();
        for code in (program.functions.iter().map(|each| &each.code)).filter(|_| !sites.is_empty())
        {
            let f = &code.f;
            for probe in code.cfg.insts(f).filter(|&value| f[value].op == Op::Probe) {
                let [site, _, surface, _, _, _] = f.operands(probe);
                let may_write = f.as_const(site).is_none_or(|site| {
                    matches!(sites[site as usize].event, ProbeEvent::Access(access) if access.writes)
                });
                let number = f.as_const(surface).map(|number| number as u32);
                written.extend(may_write.then_some(number.filter(|&it| it != FLAT_SURFACE)));
            }
        }
        Self {
            sites,
            written: written.into_iter().collect(),
        }
    }
}

/// Writes the probe `value`. A lane whose access is inside the private surface takes no part.
pub fn probe(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    probes: &Probes,
    value: Value,
) {
    let (f, values) = (&env.kernel.f, &env.values);
    let [site, condition, surface, offset, detail, item] = f.operands(value);
    let event = f
        .as_const(site)
        .map(|site| &probes.sites[site as usize].event);
    let mask = values.mask(w, value);
    let mut condition = (f.as_const(condition) != Some(1)).then(|| values.vector(w, condition));
    if let Some(&ProbeEvent::Access(access)) = event
        && env.program.private_size > 0
        && (f.as_const(surface)).is_none_or(|number| number <= PRIVATE_SURFACE.into())
    {
        let is_elsewhere = is_outside_private(w, env, memory, access, surface, offset);
        condition = Some(masks::only_active(w, is_elsewhere, condition));
    }
    let active = condition.map_or(mask, |holds| Some(masks::only_active(w, holds, mask)));
    let probe = BatchProbe {
        env,
        site,
        surface,
        offset,
        detail,
        item,
        active,
        bits: masks::active_bits(w, env.simd.lanes, active),
    };

    let after = w.label();
    let leave_if = |w: &mut Writer, is_done: Operand, likelihood, last: &dyn Fn(&mut Writer)| {
        let otherwise = w.branch_unless(is_done, likelihood);
        last(w);
        w.jump(after);
        w.start(otherwise);
    };
    let skip_if = |w: &mut Writer, is_harmless, likelihood| {
        leave_if(w, is_harmless, likelihood, &|_| ());
    };
    let log_if = |w: &mut Writer, is_valid: Operand, end: usize| {
        let log = env.launch.pointer(w, offset_of!(Frame, log));
        let next = w.load(Type::POINTER, log);
        let end = env.launch.field(w, log, end, Type::POINTER);
        let has_room = w.compare(Predicate::Ult, next, end);
        let may_log = w.binary(And, is_valid, has_room);
        leave_if(w, may_log, Likelihood::Likely, &|w| {
            probe.append(w, log, next)
        });
    };
    if condition.is_some() {
        let is_empty = w.compare_const(Predicate::Eq, probe.bits, 0);
        skip_if(w, is_empty, Likelihood::Likely);
    }
    let always = Type::BOOL.constant(1);
    let end = offset_of!(ProbeLog, end);
    let number = f.as_const(surface).map(|number| number as u32);
    let is_in_table = values.is_uniform(surface) && number.is_none_or(|it| it > PRIVATE_SURFACE);
    match event {
        Some(&ProbeEvent::Access(access)) if is_in_table => {
            let written = probes.written.as_ref();
            // If this is not known, it depends on the launch whether the surface is watched.
            let is_written = number.and_then(|number| match env.surfaces.is_local(number) {
                true => Some(true),
                false => written.map(|written| written.contains(&number)),
            });
            let is_plain_read = !access.writes && !access.atomic;
            if is_plain_read && is_written != Some(true) {
                let is_unwatched = probe.is_below(w, access, offset_of!(SurfaceLimits, unwatched));
                let likelihood = is_written.map_or(Likelihood::Unknown, |_| Likelihood::Likely);
                skip_if(w, is_unwatched, likelihood);
            }
            if !is_plain_read || is_written != Some(false) {
                let limit = match (access.reads, access.writes) {
                    (true, true) => offset_of!(SurfaceLimits, update),
                    (false, true) => offset_of!(SurfaceLimits, write),
                    (_, false) => offset_of!(SurfaceLimits, read),
                };
                let is_valid = probe.is_below(w, access, limit);
                log_if(w, is_valid, end);
            }
        }
        Some(&ProbeEvent::Coordinate(axis)) if is_in_table => {
            let is_inside = probe.is_inside_image(w, axis);
            skip_if(w, is_inside, Likelihood::Likely);
        }
        Some(ProbeEvent::SubGroupFunction) => {
            let all = u64::MAX >> (64 - env.simd.lanes);
            let is_whole = w.compare_const(Predicate::Eq, probe.bits, all);
            skip_if(w, is_whole, Likelihood::Likely);
        }
        Some(ProbeEvent::Barrier) => log_if(w, always, offset_of!(ProbeLog, barrier_end)),
        // An entry that the kernel writes has only the low 32 bits of each offset.
        Some(ProbeEvent::Atomic(_)) if env.surfaces.may_be_large(number) => {}
        Some(ProbeEvent::Atomic(_)) if is_in_table && number.is_some() => log_if(w, always, end),
        Some(event) if event.is_only_logged() && values.is_uniform(surface) => {
            log_if(w, always, end)
        }
        _ => {}
    }
    probe.call_driver(w);
    w.jump(after);
    w.start(after);
}

/// The operands of one probe.
struct BatchProbe<'a> {
    env: &'a Environment<'a>,
    site: Value,
    surface: Value,
    offset: Value,
    detail: Value,
    item: Value,
    /// The lanes that take part, or `None` if that is all of them.
    active: Option<Operand>,
    /// The same as an `i64`.
    bits: Operand,
}

impl BatchProbe<'_> {
    /// Returns the distance between the lanes' offsets, if it is constant and an entry can hold it.
    fn stride(&self) -> Option<i16> {
        let stride = self.env.kernel.shapes[self.offset].stride()?;
        let stride = self.env.surfaces.pointer.signed(stride as u64);
        i16::try_from(stride)
            .ok()
            .filter(|&stride| stride != LISTED)
    }

    /// Tells whether every active lane is aligned, and lies below the limit at `field` in the
    /// surface's [`SurfaceLimits`].
    fn is_below(&self, w: &mut Writer, access: ProbedAccess, field: usize) -> Operand {
        let env = self.env;
        let log = env.launch.pointer(w, offset_of!(Frame, log));
        let table = (env.launch).field(w, log, offset_of!(ProbeLog, limits), Type::POINTER);
        let surface = env.values.compact(w, self.surface);
        let size = match surface.as_constant() {
            Some(number) => {
                let position = number as usize * size_of::<SurfaceLimits>() + field;
                env.launch.field(w, table, position, Type::I64)
            }
            None => {
                let entry = Type::I8.array(size_of::<SurfaceLimits>() as u64);
                let entry = w.element_address(entry, table, surface);
                let address = w.offset_by(entry, field as u64);
                w.load(Type::I64, address)
            }
        };
        let limit = limit_for(w, size, access.size);
        let limit = w.resize(limit, env.surfaces.pointer.into(), false);
        let excess_bits = access.align.saturating_sub(1);
        let is_suspect = |w: &mut Writer, offset: Operand| {
            let limit = w.splat_like(limit, offset);
            let is_outside = w.compare(Predicate::Uge, offset, limit);
            let object_start = w.binary_const(Sub, offset, access.skew.into());
            let excess = w.binary_const(And, object_start, excess_bits.into());
            let is_misaligned = w.compare_const(Predicate::Ne, excess, 0);
            w.binary(Or, is_outside, is_misaligned)
        };
        let Some(stride) = (self.stride()).filter(|&stride| stride as u32 & excess_bits == 0)
        else {
            let offsets = env.values.vector(w, self.offset);
            let suspects = is_suspect(w, offsets);
            return masks::no_active(w, &self.env.simd, suspects, self.active);
        };
        // The outermost active lanes stand for all.
        let first = env.values.compact(w, self.offset);
        let ends = match self.active {
            _ if stride == 0 => vec![Type::I64.constant(0)],
            None => [0, env.simd.lanes - 1]
                .map(|lane| Type::I64.constant(lane.into()))
                .into(),
            Some(_) => vec![
                masks::lowest_lane(w, self.bits),
                masks::highest_lane(w, self.bits),
            ],
        };
        let mut has_suspect = Type::BOOL.constant(0);
        for lane in ends {
            let lane = w.resize(lane, first.ty, false);
            let distance = w.binary_const(Mul, lane, stride as u64);
            let offset = w.binary(Add, first, distance);
            let is_suspect = is_suspect(w, offset);
            has_suspect = w.binary(Or, has_suspect, is_suspect);
        }
        w.compare_const(Predicate::Eq, has_suspect, 0)
    }

    /// Tells whether the coordinate of every active lane, which is its detail, lies inside the image.
    fn is_inside_image(&self, w: &mut Writer, axis: Axis) -> Operand {
        let env = self.env;
        let field = match axis {
            Axis::X => offset_of!(ImageLayout, width),
            Axis::Y => offset_of!(ImageLayout, height),
            Axis::Z => offset_of!(ImageLayout, depth),
            Axis::Layer => offset_of!(ImageLayout, array_size),
        };
        let field = Field::Image((field / size_of::<u32>()) as u8);
        let surface = env.values.compact(w, self.surface);
        let extent = (env.launch).surface_field(w, &env.simd, surface, field, Type::I32);
        let coordinates = env.values.vector(w, self.detail);
        let extent = w.splat_like(extent, coordinates);
        let is_outside = w.compare(Predicate::Uge, coordinates, extent);
        masks::no_active(w, &self.env.simd, is_outside, self.active)
    }

    /// Returns the low 32 bits of `value` in lane 0.
    fn first_word(&self, w: &mut Writer, value: Value) -> Operand {
        let mut compact = self.env.values.compact(w, value);
        if compact.ty.is_vector() {
            compact = w.extract_at(compact, 0);
        }
        w.resize(compact, Type::I32, false)
    }

    /// Writes the probe's entry at `next`, and moves the end of the log past it.
    fn append(&self, w: &mut Writer, log: Operand, next: Operand) {
        let values = &self.env.values;
        let put = |w: &mut Writer, position: usize, value: Operand| {
            let address = w.offset_by(next, position as u64);
            w.store(value, address);
        };
        let mut length = size_of::<EntryHeader>();
        let stride = self.stride();
        for (value, field, is_listed) in [
            (self.site, offset_of!(EntryHeader, site), false),
            (self.surface, offset_of!(EntryHeader, surface), false),
            (self.item, offset_of!(EntryHeader, item), false),
            (
                self.offset,
                offset_of!(EntryHeader, offset),
                stride.is_none(),
            ),
            (
                self.detail,
                offset_of!(EntryHeader, detail),
                !values.is_uniform(self.detail),
            ),
        ] {
            let mut word = Type::I32.constant(0);
            if is_listed {
                let list = values.vector(w, value);
                let list = w.resize(list, Type::I32, false);
                put(w, length, list);
                length += self.env.simd.lanes as usize * size_of::<u32>();
            } else {
                word = self.first_word(w, value);
            }
            put(w, field, word);
        }
        let stride = Type::int(16).constant((stride.unwrap_or(LISTED) as u16).into());
        put(w, offset_of!(EntryHeader, stride), stride);
        let words = Type::int(16).constant((length / size_of::<u32>()) as u64);
        put(w, offset_of!(EntryHeader, words), words);
        put(w, offset_of!(EntryHeader, mask), self.bits);
        let end = w.offset_by(next, length as u64);
        const { assert!(offset_of!(ProbeLog, next) == 0) };
        w.store(end, log);
    }

    fn call_driver(&self, w: &mut Writer) {
        let Environment { values, launch, .. } = self.env;
        for (operand, field, ty) in [
            (self.surface, offset_of!(Staging, surfaces), Type::I32),
            (self.offset, offset_of!(Staging, offsets), Type::I64),
            (self.detail, offset_of!(Staging, data) + DETAILS, Type::I32),
        ] {
            let vector = values.vector(w, operand);
            let address = launch.staging(w, field);
            let vector = w.cast(CastOp::ZExt, vector, ty);
            w.store(vector, address);
        }
        let item = self.first_word(w, self.item);
        let address = launch.staging(w, offset_of!(Staging, data));
        w.store(item, address);
        let site = self.first_word(w, self.site);
        PROBE.call(w, launch, self.env.simd.processor, [self.bits, site]);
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
