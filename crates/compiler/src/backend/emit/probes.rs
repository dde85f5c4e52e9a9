//! The probes of checking mode: one call of the driver for the whole vector.

use super::frame::FRAME;
use super::syntax::POINTER;
use super::*;
use softgen_abi::check::{DETAILS, PROBE, ProbeEvent, ProbedAccess};
use softgen_abi::frame::{Frame, Staging};
use std::mem::offset_of;

impl Emitter<'_> {
    pub fn probe(&mut self, value: Value) {
        let &[_, site, active, surface, offset, detail, item] = &self.f[value].args[..] else {
            unreachable!("the verifier has counted the operands");
        };
        let join = self.w.label();
        let (mask, active) = (self.mask(value), self.vector(active));
        let lanes = mask.map_or(active, |mask| self.w.bin("and", active, mask));
        let bits = self.mask_bits(Some(lanes));
        let is_idle = match self.plain_read(site, surface) {
            Some(touch) => self.is_unwatched(touch, surface, offset, lanes),
            None => self.w.compare_const("eq", bits, 0),
        };
        let watched = self.w.assume(is_idle, None);
        self.w.jump(join);
        self.w.start(watched);

        for (operand, field, ty) in [
            (surface, offset_of!(Staging, surfaces), I32),
            (offset, offset_of!(Staging, offsets), I64),
            (item, offset_of!(Staging, data), I32),
            (detail, offset_of!(Staging, data) + DETAILS, I32),
        ] {
            let (vector, place) = (self.vector(operand), self.staging(field));
            let vector = self.w.cast("zext", vector, ty);
            self.w.store(vector, place);
        }
        let (site, words) = (self.kept(site), self.spill_area());
        let site = self.w.cast("zext", site, I64);
        self.w.store(site, words);
        let second = self.w.offset_by(words, 8_u64);
        self.w.store(bits, second);
        let driver = self.field(FRAME, offset_of!(Frame, host_call), POINTER);
        self.w.inst(
            I64,
            format_args!("call i64 {driver:#}({FRAME}, i32 {PROBE}, {words})"),
        );
        self.w.jump(join);
        self.w.start(join);
    }

    /// The access of a probe, if the driver may have no interest in it.
    fn plain_read(&self, site: Value, surface: Value) -> Option<ProbedAccess> {
        let ProbeEvent::Access(touch) = self.probes[self.f.as_const(site)? as usize].event else {
            return None;
        };
        let is_local = self
            .known_surface(surface)
            .is_some_and(|id| self.surfaces.is_local(id));
        (!touch.writes && !touch.atomic && self.is_uniform(surface) && !is_local).then_some(touch)
    }

    /// Whether all of `lanes` are aligned, and below the surface's `Frame::unwatched`.
    fn is_unwatched(
        &mut self,
        touch: ProbedAccess,
        surface: Value,
        offset: Value,
        lanes: Reg,
    ) -> Reg {
        let table = self.field(FRAME, offset_of!(Frame, unwatched), POINTER);
        let size = match self.known_surface(surface) {
            Some(known) => self.field(table, known as usize * size_of::<u64>(), I64),
            None => {
                let index = self.kept(surface);
                let place = self.w.element(I64, table, index);
                self.w.load(I64, place)
            }
        };
        let last = int(I64, touch.size.saturating_sub(1).into());
        let limit = self.w.intrinsic("usub.sat", I64, &[size, last]);
        let mut limit = self.w.resize(limit, self.surfaces.pointer, false);
        let offset = if self.is_uniform(offset) {
            self.kept(offset)
        } else {
            limit = self.w.splat(limit, self.lanes);
            self.vector(offset)
        };
        let outside = self.w.compare("uge", offset, limit);
        let start = self.w.bin_const("sub", offset, touch.skew.into());
        let excess = self
            .w
            .bin_const("and", start, touch.align.saturating_sub(1).into());
        let misaligned = self.w.compare_const("ne", excess, 0);
        let mut suspect = self.w.bin("or", outside, misaligned);
        if suspect.ty.lanes.is_none() {
            suspect = self.w.splat(suspect, self.lanes);
        }
        let suspect = self.w.bin("and", suspect, lanes);
        self.w.none(suspect)
    }
}
