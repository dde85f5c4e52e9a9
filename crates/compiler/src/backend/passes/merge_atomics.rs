//! Merges atomic updates of adjacent elements of local memory, if nothing uses their results.
//!
//! Needs: split addresses, simplified; closed loops.
//!
//! A work-item that adds a vector or a struct to a bin then makes one SIMD update, with one bounds
//! check. The updates move down to the last of them.
//!
//! Assumes: a work-group runs on one thread, so no other work-item can look at local memory between
//! two updates. Only loads of buffers are passed, and no buffer overlaps local memory.
//!
//! Measured gain: 1.2 times on the SYCL application `clusters`.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashSet;

const MOST_ELEMENTS: usize = 16;

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let f = unit.function();
    if !cfg.insts(f).any(|value| updates_local_memory(unit, value)) {
        return Ok(());
    }
    let shapes = unit.shapes();
    let used: FxHashSet<Value> = cfg.order.iter().flat_map(|&block| f.uses(block)).collect();
    let can_merge = |value: Value| {
        let varies = |update: AccessOperands| !shapes.is_uniform(update.index);
        updates_local_memory(unit, value)
            && !used.contains(&value)
            && f.access(value).is_some_and(varies)
    };
    let mut merges: Vec<(Block, Vec<Value>)> = Vec::new();
    for &block in &cfg.order {
        let insts = f[block].insts.iter().copied();
        let obstacles: Vec<Value> = insts.filter(|&value| !can_be_passed(unit, value)).collect();
        for mut run in obstacles.chunk_by(|&a, &b| can_merge(a) && can_merge(b) && follows(f, a, b))
        {
            // A SIMD update has a power of two of elements.
            while run.len() > 1 {
                let (piece, rest) = run.split_at(1 << run.len().min(MOST_ELEMENTS).ilog2());
                merges.push((block, piece.to_vec()));
                run = rest;
            }
        }
    }
    let mut merged = FxHashSet::default();
    for (_, updates) in &merges {
        let f = unit.edit(Change::Instructions);
        let operands = updates.iter().filter_map(|&update| f.access(update));
        let data = operands.map(|update| update.data[0]).collect();
        let (&last, earlier) = updates.split_last().expect("a piece has two updates");
        f.attributes_mut(last).displacement = f.attributes_mut(updates[0]).displacement;
        f.set_data(last, data);
        merged.extend(earlier.iter().copied());
    }
    merges.dedup_by_key(|(block, _)| *block);
    for (block, _) in merges {
        let insts = &mut unit.edit(Change::Instructions)[block].insts;
        insts.retain(|value| !merged.contains(value));
    }
    Ok(())
}

fn updates_local_memory(unit: &Unit, value: Value) -> bool {
    let f = unit.function();
    let is_local = |number: u32| unit.surfaces.is_local(number);
    matches!(f[value].op, Op::Atomic(Atomic::Update(_), _))
        && f.known_surface(value).is_some_and(is_local)
}

fn can_be_passed(unit: &Unit, value: Value) -> bool {
    let f = unit.function();
    let is_buffer = |number: u32| unit.surfaces.is_buffer(number);
    match f[value].op {
        Op::Load(_) => f.known_surface(value).is_some_and(is_buffer),
        op => !op.has_effect(),
    }
}

/// Whether `second` does to the next element what `first` does to its own.
fn follows(f: &Function, first: Value, second: Value) -> bool {
    let (Op::Atomic(kind, access), Some(a), Some(b)) =
        (f[first].op, f.access(first), f.access(second))
    else {
        return false;
    };
    let mut next = access;
    next.displacement = access.displacement.wrapping_add(a.bytes().into());
    f[second].op == Op::Atomic(kind, next)
        && a.element == b.element
        && [a.mask, a.surface, a.base, a.index] == [b.mask, b.surface, b.base, b.index]
}
