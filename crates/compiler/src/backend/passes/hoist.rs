//! Moves the computations that are the same for all batches of a work-group into the entry block.
//!
//! Needs: linearised control flow.
//! Leaves: an entry block that runs once for each work-group, and jumps to the code for one batch.
//!
//! A value that is defined in the entry block need not be saved at barriers either.
//!
//! Assumes: a pure instruction is harmless even if no lane would have reached it. It cannot trap,
//! and every surface number has an entry in the table. Nothing that reads the kernel's memory or
//! has a mask is moved.
//!
//! Measured gain: 1.26 times on `reduce`, and about 1.15 on `transpose`, `scan` and `resample`. It
//! loses up to 4% elsewhere, and the mean over all 28 benchmarks is 1.01.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};

/// A hoisted value stays live through the whole kernel, which costs the register allocator time in
/// every block.
const MOST_HOISTED: usize = 128;

/// Makes the empty entry block that emission expects even if nothing is hoisted into it.
pub fn split_entry(unit: &mut Unit) -> Result<()> {
    unit.edit(Change::Anything).split_entry();
    Ok(())
}

pub fn run(unit: &mut Unit) -> Result<()> {
    // The entry block of a called function runs at every call.
    if unit.caller.is_some() {
        return Ok(());
    }
    let cfg = unit.cfg();
    let f = unit.edit(Change::Instructions);
    let mut is_hoisted = vec![false; f.value_count()];
    for &block in &cfg.order[1..] {
        for value in std::mem::take(&mut f[block].insts) {
            let inst = &f[value];
            let has_room = f[Block::ENTRY].insts.len() < MOST_HOISTED || inst.args.is_empty();
            let is_invariant = inst.op.is_pure()
                && !matches!(inst.op, Op::Id(Id::Cursor, _))
                && inst
                    .args
                    .iter()
                    .all(|&arg| f.is_literal(arg) || is_hoisted[arg.index()]);
            is_hoisted[value.index()] = has_room && is_invariant;
            let destination = if is_hoisted[value.index()] {
                Block::ENTRY
            } else {
                block
            };
            f[destination].insts.push(value);
        }
    }
    Ok(())
}
