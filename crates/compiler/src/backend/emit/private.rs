//! Accesses to private variables in a vector's scratch memory.

use super::*;
use crate::backend::analysis::ranges::Range;

impl Emitter<'_> {
    pub fn slot_load(&mut self, value: Value, slot: PrivateSlot) -> Reg {
        let ty = self.f[value].ty;
        let (start, offsets) = self.slot_address(slot, self.f[value].args[1], ty);
        let loaded = match offsets {
            Some(offsets) => self.gather(ty, start, offsets, None),
            None => self.w.load(Type::vector(ty, self.lanes), start),
        };
        self.w.inst(loaded.ty, format_args!("freeze {loaded}"))
    }

    pub fn slot_store(&mut self, value: Value, slot: PrivateSlot) {
        let args = &self.f[value].args;
        let (mask, data) = (self.mask(value), self.vector(args[2]));
        match (self.slot_address(slot, args[1], data.ty.scalar()), mask) {
            ((start, Some(offsets)), _) => self.scatter(&[data], start, offsets, mask),
            ((start, None), Some(mask)) => self.store_masked(data, start, mask, true),
            ((start, None), None) => self.w.store(data, start),
        }
    }

    /// An address, and each lane's offset from it unless the lanes are neighbours.
    fn slot_address(&mut self, slot: PrivateSlot, offset: Value, ty: Ty) -> (Reg, Option<Reg>) {
        let start = self.w.offset_by(self.scratch, slot.start * self.lanes);
        let is_contiguous = (slot.interleaved || self.lanes == 1) && self.is_uniform(offset);
        let last = slot.size - ty.bytes();
        let mut inside = if is_contiguous {
            self.kept(offset)
        } else {
            self.vector(offset)
        };
        if !self.kernel.ranges[offset].within(Range::new(0, last.into())) {
            inside = self.w.intrinsic(
                "umin",
                inside.ty,
                &[inside, inside.ty.constant(last.into())],
            );
        }
        let (scale, lane_stride) = if slot.interleaved {
            (self.lanes, ty.bytes())
        } else {
            (1, slot.size)
        };
        let scaled = self.w.bin_const("mul", inside, scale.into());
        if is_contiguous {
            let scaled = self.w.cast("zext", scaled, I64);
            return (self.w.offset(start, scaled), None);
        }
        let lanes = self.spread(int(I32, 0), lane_stride.into());
        (start, Some(self.w.bin("add", scaled, lanes)))
    }
}
