//! In scalar code, checks the bounds of a counted loop once, before the loop.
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
//! Measured gain: 1.28 times on `spmv`, the only benchmark that it changes.

use super::close_loops::close_loops;
use super::simplify::simplify;
use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;
use softgen_abi::frame::FIRST_ARG_SURFACE;

/// In a loop of more instructions the checks matter less, and the copy costs more build time.
const LONGEST_LOOP: usize = 100;
const MOST_COPIES: usize = 4;

/// A loop's `counter` goes up by one from `start`, for as long as it stays below `end`.
struct Count {
    counter: Value,
    start: Value,
    end: Value,
    is_signed: bool,
}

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
    let count = count_of(f, of, &enter).filter(|count| is_invariant(count.end))?;

    let guard = f.add_block();
    let with_test = |value: Value| {
        let test = stays_inside(
            &mut f.in_place_of(guard, value),
            value,
            &count,
            is_invariant,
        )?;
        Some((value, test))
    };
    let (accesses, tests): (Vec<Value>, Vec<Value>) =
        insts.into_iter().filter_map(with_test).unzip();
    let is_safe = tests
        .into_iter()
        .reduce(|a, b| f.at(guard).bin(Bin::And, a, b))?;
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

/// Recognises a loop that counts upwards by one in 32 bits. `enter` is the edge into it.
fn count_of(f: &Function, of: Loop, enter: &Edge) -> Option<Count> {
    let Exit::Branch(test, [again, _]) = &f[of.latch].exit else {
        return None;
    };
    let (Op::IntCmp(order @ (IntCmp::Slt | IntCmp::Ult)), &[next, end]) =
        (f[*test].op, &f[*test].args[..])
    else {
        return None;
    };
    let (Op::Bin(Bin::Add), &[counter, step]) = (f[next].op, &f[next].args[..]) else {
        return None;
    };
    let position = f.param_index(of.header, counter)?;
    let counts =
        again.to == of.header && again.args[position] == next && f.as_const(step) == Some(1);
    (counts && f[counter].ty == I32).then(|| Count {
        counter,
        start: enter.args[position],
        end,
        is_signed: order == IntCmp::Slt,
    })
}

/// Appends a test that `value` is inside its surface in every iteration. Returns `None` unless it is
/// a load or store whose index is the counter, or the counter plus an invariant.
fn stays_inside(
    b: &mut Builder,
    value: Value,
    count: &Count,
    is_invariant: impl Fn(Value) -> bool,
) -> Option<Value> {
    let operands =
        b.f.access(value)
            .filter(|_| !matches!(b.f[value].op, Op::Atomic(..)))?;
    let AccessOperands {
        access,
        surface,
        base,
        index,
        ..
    } = operands;
    let length = operands.bytes();
    let shift = match (b.f[index].op, &b.f[index].args[..]) {
        _ if index == count.counter => b.f.constant(I32, 0),
        (Op::Bin(Bin::Add), &[x, y]) if x == count.counter && is_invariant(y) => y,
        (Op::Bin(Bin::Add), &[x, y]) if y == count.counter && is_invariant(x) => x,
        _ => return None,
    };
    let is_known =
        b.f.known_surface(value)
            .is_some_and(|id| id >= FIRST_ARG_SURFACE);
    if !is_known || !is_invariant(base) || !(1..=1 << 16).contains(&access.scale) {
        return None;
    }

    // Nothing here wraps in 64 bits, and an index below 2^31 is the same however it is extended.
    let shift = b.resize(shift, I64, true);
    let [first, end] = [count.start, count.end].map(|bound| {
        let bound = b.resize(bound, I64, count.is_signed);
        b.bin(Bin::Add, bound, shift)
    });
    let origin = b.bin_const(Bin::Add, base, access.displacement as u64);
    let origin = b.resize(origin, I64, false);
    let size = b.op(Op::Surface(Field::Size), I64, &[surface]);
    let room = b.bin(Bin::Sub, size, origin);
    let room = b.bin_const(Bin::Add, room, (access.scale - i64::from(length)) as u64);
    let fitting = b.bin_const(Bin::SDiv, room, access.scale as u64);
    let fitting = b.bin_const(Bin::SMin, fitting, i32::MAX as u64);
    let tests = [
        b.compare(IntCmp::Ule, origin, size),
        b.compare(IntCmp::Sle, end, fitting),
        b.compare(IntCmp::Slt, first, end),
        b.compare_const(IntCmp::Sge, first, 0),
    ];
    tests
        .into_iter()
        .reduce(|all, test| b.bin(Bin::And, all, test))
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
