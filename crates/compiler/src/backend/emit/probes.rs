//! The probes of checking mode: one call of the driver for the whole vector.

use super::frame::FRAME;
use super::syntax::POINTER;
use super::*;
use softgen_abi::check::{DETAILS, PROBE};
use softgen_abi::frame::{Frame, Staging};
use std::mem::offset_of;

impl Emitter<'_> {
    pub fn probe(&mut self, value: Value) {
        let &[_, site, active, surface, offset, detail, item] = &self.f[value].args[..] else {
            unreachable!("the verifier has counted the operands");
        };
        let (mask, active) = (self.mask(value), self.vector(active));
        let lanes = mask.map_or(active, |mask| self.w.bin("and", active, mask));
        let bits = self.mask_bits(Some(lanes));
        let any = self.w.compare_const("ne", bits, 0);
        let after = self.w.assume(any, Some(true));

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
        self.w.jump(after);
        self.w.start(after);
    }
}
