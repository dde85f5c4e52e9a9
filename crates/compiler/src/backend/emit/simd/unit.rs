//! What the SIMD operations of one kernel share.

use crate::assembly::{Operand, Type, Writer};
use crate::backend::emit::processor::Processor;
use softgen_abi::frame::{MAX_ACCESS, MAX_LANES};
use std::cell::OnceCell;

/// The room in the spill area for one lane's operands: the largest access, and its offset.
const OPERAND_BYTES: u32 = MAX_ACCESS as u32 + 8;

pub struct Simd {
    /// The number of work-items in a batch, a power of two.
    pub lanes: u32,
    pub processor: Processor,
    /// The number of lanes that the spill area has room for.
    spill_lanes: u32,
    spill_area: OnceCell<Operand>,
}

impl Simd {
    pub fn new(lanes: u32, processor: Processor, is_called: bool) -> Self {
        Self {
            lanes,
            processor,
            // Each call of a function takes a spill area, so there it is no larger than it must be.
            spill_lanes: if is_called { lanes } else { MAX_LANES as u32 },
            spill_area: OnceCell::new(),
        }
    }

    /// Returns stack space in which an instruction can take its SIMD vectors apart. All
    /// instructions share it.
    pub fn spill_area(&self, w: &mut Writer) -> Operand {
        let size = self.spill_lanes * (OPERAND_BYTES + Type::I32.bytes());
        let reserve = || w.aligned_variable(Type::I8.array(size.into()), 64);
        *self.spill_area.get_or_init(reserve)
    }

    /// Returns room for one `i32` from each lane, in an otherwise unused part of the spill area.
    pub fn spilled_offsets(&self, w: &mut Writer) -> Operand {
        let area = self.spill_area(w);
        w.offset_by(area, self.spill_lanes * OPERAND_BYTES)
    }
}
