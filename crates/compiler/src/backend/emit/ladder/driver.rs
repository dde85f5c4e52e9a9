//! The last rung of every ladder: `Frame::transfer`, which accesses the elements one at a time.
//!
//! The driver handles elements outside the surface, and flat pointers that must be looked up. What
//! differs between lanes is passed in the staging area, and the call goes through a trampoline.

use super::addresses::LaneAddresses;
use crate::assembly::{CastOp, Operand, Type, Writer};
use crate::backend::emit::trampoline::TRANSFER;
use softgen_abi::frame::{Addressing, Staging, Transfer, TransferKind};
use std::mem::offset_of;

/// Returns the address at which the driver expects or leaves each element of the run. There is a
/// SIMD vector at each, or a scalar if all lanes have the same address.
pub fn staged_elements(w: &mut Writer, at: &LaneAddresses) -> Vec<Operand> {
    let facts = &at.facts;
    let lanes = if facts.has_one_address() {
        1
    } else {
        facts.lanes
    };
    let address = |element: u32| {
        let offset = element * lanes * facts.run.element.bytes();
        let field = offset_of!(Staging, data) + offset as usize;
        at.env.launch.staging(w, field)
    };
    (0..facts.run.count).map(address).collect()
}

/// Has the driver make the access. `at` must hold the pointer as the kernel has it, in no region.
pub fn transfer(w: &mut Writer, at: &LaneAddresses, kind: TransferKind, addressing: Addressing) {
    let LaneAddresses { env, facts, .. } = *at;
    let mut lanes = facts.lanes;
    let mut active = at.active_bits(w);
    let offset = if let Addressing::Strided(stride) = addressing {
        if facts.has_one_address() {
            // One lane stands for all.
            lanes = 1;
            active = Type::I64.constant(1);
        }
        at.first_lane_offset(w, stride.into())
    } else {
        let index = env.values.vector(w, at.operands.index);
        let offsets = at.offset_at(w, index);
        let offsets = w.cast(CastOp::ZExt, offsets, Type::I64);
        let staged = env.launch.staging(w, offset_of!(Staging, offsets));
        w.store(offsets, staged);
        Type::I64.constant(0)
    };
    let element_size = facts.run.element.bytes() as u8;
    let transfer = Transfer {
        kind,
        element_size,
        part_size: at.operands.access.part_size.unwrap_or(element_size),
        elements: facts.run.count as u8,
        lanes: lanes as u8,
        addressing,
        cache: at.cache,
    };
    let transfer = Type::I64.constant(transfer.to_bits());
    let words = [transfer, at.surface, offset, active];
    TRANSFER.call(w, &env.launch, facts.processor, words);
}
