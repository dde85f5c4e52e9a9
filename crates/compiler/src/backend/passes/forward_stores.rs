//! Replaces the loads of a private integer that is stored only once with the value that was stored.
//!
//! Needs: private memory laid out.
//!
//! Kernels for GPUs declare an id `volatile`, so that the GPU's compiler computes addresses again
//! instead of holding them in registers. Whatever is read from memory counts as varying, so each
//! access by such an id would be a gather.
//!
//! Assumes: nothing else can reach an interleaved slot. A floating-point number stays in memory,
//! because a program makes it `volatile` to keep a product from being fused with a sum.
//!
//! Measured gain: 1.2 times on CLBlast's `sgemm` for `0x1912@neo`.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let f = unit.function();
    let mut store_counts: FxHashMap<PrivateSlot, usize> = FxHashMap::default();
    for value in cfg.insts(f) {
        if let Op::SlotStore(slot @ PrivateSlot::Interleaved { .. }) = f[value].op {
            *store_counts.entry(slot).or_default() += 1;
        }
    }

    // These are the stores that have been passed, so each comes before the later loads of its block.
    let mut stores: FxHashMap<PrivateSlot, (Block, [Value; 2])> = FxHashMap::default();
    let mut forwarded = Vec::new();
    for &block in &cfg.order {
        for &value in &f[block].insts {
            match f[value].op {
                Op::SlotStore(slot) if store_counts.get(&slot) == Some(&1) => {
                    stores.insert(slot, (block, f.operands(value)));
                }
                Op::SlotLoad(slot) => {
                    if let Some(&(source, [offset, data])) = stores.get(&slot)
                        && cfg.dominates(source, block)
                        && f.as_const(offset).is_some()
                        && f.operands(value) == [offset]
                        && f[data].ty == f[value].ty
                        && !f[data].ty.is_float()
                        && f[data].op != Op::Cast(Cast::Bits)
                    {
                        forwarded.push((value, data));
                    }
                }
                _ => {}
            }
        }
    }
    for (load, data) in forwarded {
        let f = unit.edit(Change::Instructions);
        f[load] = Inst::new(Op::Copy, f[data].ty, &[data]);
    }
    Ok(())
}
