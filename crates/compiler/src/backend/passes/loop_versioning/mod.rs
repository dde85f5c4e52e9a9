//! In scalar code, checks each offset that moves by a fixed step once, before its counted loop.
//!
//! Needs: one lane; split addresses; loops with a single exit.
//! Leaves: simplified code.
//!
//! ```text
//! do { use a[i] } while (++i < end)   =>   if (0 <= i && i < end && end <= length(a))
//!                                              the loop, with a[i] proven
//!                                          else
//!                                              a copy of the loop, with its checks
//! ```
//!
//! A batch shares each check among its lanes. For a single work-item, a check costs as much as the
//! access itself.
//!
//! Assumes: nothing about wrapping, since the test is exact in 64 bits and fails for a counter or
//! an index that would wrap. The test reads the same start, end and base as the loop, so it also
//! holds if one of them is `undef`. A surface keeps its size during a launch.
//!
//! Measured gain: 1.2 times on `spmv`.

mod guard;

use super::close_loops::close_loops;
use super::simplify::simplify;
use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use guard::Guard;
use rustc_hash::FxHashMap;

/// In a loop of more instructions the checks matter less, and the copy costs more build time.
const LONGEST_LOOP: usize = 250;
const MOST_COPIES: usize = 4;

pub fn run(unit: &mut Unit) -> Result<()> {
    // A debugger puts a breakpoint in only one copy of a line.
    if unit.lanes() > 1 || *softgen_abi::settings::DEBUG.get() {
        return Ok(());
    }
    let f = unit.edit(Change::Anything);
    close_loops(f);
    // These snapshots stay good enough: copying one innermost loop changes nothing about another.
    let cfg = Cfg::new(f);
    let definitions = Definitions::new(f, &cfg);
    let mut copies = 0;
    for of in cfg.loops().filter(|&of| cfg.is_innermost(of)) {
        if copies < MOST_COPIES && copy_behind_guard(f, &cfg, &definitions, of).is_some() {
            copies += 1;
        }
    }
    simplify(f);
    Ok(())
}

/// Returns `None`, and leaves the loop as it is, if no test before it can prove any of its accesses.
fn copy_behind_guard(
    f: &mut Function,
    cfg: &Cfg,
    definitions: &Definitions,
    of: Loop,
) -> Option<()> {
    let insts: Vec<Value> = f.insts_of(cfg.body(of).iter().copied()).collect();
    let entry = cfg.entry_edge(of).filter(|_| insts.len() <= LONGEST_LOOP)?;
    let is_invariant = |value: Value| !definitions.is_inside(cfg, of, value);
    let enter = f[entry].clone();
    let guard = f.add_block();
    f[guard].exit_location = f[of.latch].exit_location;
    let mut tests = Guard::new(f.at(guard), of, &enter.args, &is_invariant)?;
    let accesses: Vec<Value> = insts
        .into_iter()
        .filter(|&value| tests.cover(value))
        .collect();
    let is_safe = (!accesses.is_empty()).then(|| tests.finish())?;
    let checked = Edge::new(copy_blocks(f, cfg.body(of)), enter.args.clone());
    f[guard].exit = Exit::Branch(is_safe, [enter, checked]);
    f[entry] = Edge::to(guard);
    for value in accesses {
        let access = f.attributes_mut(value);
        access.proven = true;
        access.guarded = true;
    }
    Some(())
}

/// Copies `blocks` as rarely run code, and returns the copy of the first.
fn copy_blocks(f: &mut Function, blocks: &[Block]) -> Block {
    let copies: FxHashMap<Block, Block> =
        blocks.iter().map(|&block| (block, f.add_block())).collect();
    let defs: Vec<Value> = blocks.iter().flat_map(|&block| f[block].defs()).collect();
    let values: FxHashMap<Value, Value> = defs
        .into_iter()
        .map(|value| {
            let copy = f.add_value(f[value].clone());
            f.set_location(copy, f.location(value));
            (value, copy)
        })
        .collect();
    let rename = |value: Value| *values.get(&value).unwrap_or(&value);
    for block in blocks {
        let mut copy = f[*block].clone();
        for value in copy.params.iter_mut().chain(&mut copy.insts) {
            *value = rename(*value);
        }
        for edge in copy.exit.edges_mut() {
            edge.to = *copies.get(&edge.to).unwrap_or(&edge.to);
        }
        copy.is_rare = true;
        f[copies[block]] = copy;
        f.map_uses(copies[block], rename);
    }
    copies[&blocks[0]]
}
