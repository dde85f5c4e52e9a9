//! Tests the bounds of a counted loop once, before it, in scalar code.
//!
//! Needs: one lane; split addresses; loops with a single exit.
//!
//! ```text
//! do { use a[i] } while (++i < end)   =>   if (0 <= i && i < end && end <= length(a))
//!                                              the loop, with a[i] proven
//!                                          else
//!                                              the loop
//! ```
//!
//! A vector shares a check among its lanes, but for one work-item it costs as much as the access.

use super::close_loops::close_loops;
use super::simplify::simplify;
use crate::backend::ir::*;
use rustc_hash::FxHashMap;
use softgen_abi::frame::FIRST_ARG_SURFACE;

/// In a longer loop the checks matter less, and the copy costs more build time.
const LONGEST_LOOP: usize = 100;
const MOST_COPIES: usize = 4;

/// `counter` goes up by one from `start`, for as long as it stays below `end`.
struct Count {
    counter: Value,
    start: Value,
    end: Value,
    is_signed: bool,
}

pub fn check_counted_loops_once(f: &mut Function) {
    close_loops(f);
    // Copying one innermost loop changes nothing that this says about another.
    let cfg = Cfg::new(f);
    let homes = cfg.homes(f);
    let mut room = MOST_COPIES;
    for of in cfg.loops() {
        let body = cfg.body(of);
        let insts: Vec<Value> = body
            .iter()
            .flat_map(|&block| f[block].insts.clone())
            .collect();
        let is_innermost = body[1..].iter().all(|&block| cfg.loop_at(block).is_none());
        let &[(before, entry), _] = cfg.preds(of.header) else {
            continue;
        };
        if room == 0 || !is_innermost || insts.len() > LONGEST_LOOP {
            continue;
        }
        let is_invariant = |value: Value| {
            homes
                .get(value.index())
                .copied()
                .flatten()
                .is_none_or(|home| !cfg.contains(of, home))
        };
        let enter = f[before].exit.edges()[entry].clone();
        let Some(count) = count_of(f, of, &enter).filter(|count| is_invariant(count.end)) else {
            continue;
        };

        let guard = f.add_block();
        let (accesses, tests): (Vec<Value>, Vec<Value>) = insts
            .into_iter()
            .filter_map(|value| {
                Some((
                    value,
                    stays_inside(&mut f.at(guard), value, &count, is_invariant)?,
                ))
            })
            .unzip();
        let Some(is_safe) = tests
            .into_iter()
            .reduce(|a, b| f.at(guard).bin(Bin::And, a, b))
        else {
            continue;
        };
        let checked = Edge::new(copy_blocks(f, body), enter.args.clone());
        f[guard].exit = Exit::Branch(is_safe, [enter, checked]);
        f[before].exit.edges_mut()[entry] = Edge::to(guard);
        for value in accesses {
            f[value]
                .op
                .access_mut()
                .into_iter()
                .for_each(|access| access.proven = true);
        }
        room -= 1;
    }
    simplify(f);
}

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
    let position = f[of.header]
        .params
        .iter()
        .position(|&param| param == counter)?;
    let counts =
        again.to == of.header && again.args[position] == next && f.as_const(step) == Some(1);
    (counts && f[counter].ty == I32).then(|| Count {
        counter,
        start: enter.args[position],
        end,
        is_signed: order == IntCmp::Slt,
    })
}

/// The test that `value` is inside its surface in every iteration, if it is a load or store whose
/// index is the counter, or the counter plus an invariant.
fn stays_inside(
    b: &mut Builder,
    value: Value,
    count: &Count,
    is_invariant: impl Fn(Value) -> bool,
) -> Option<Value> {
    let (Op::Load(access) | Op::Store(access), &[_, surface, base, index, ..]) =
        (b.f[value].op, &b.f[value].args[..])
    else {
        return None;
    };
    let shift = match (b.f[index].op, &b.f[index].args[..]) {
        _ if index == count.counter => b.f.constant(I32, 0),
        (Op::Bin(Bin::Add), &[x, y]) if x == count.counter && is_invariant(y) => y,
        (Op::Bin(Bin::Add), &[x, y]) if y == count.counter && is_invariant(x) => x,
        _ => return None,
    };
    let is_known =
        b.f.as_const(surface)
            .is_some_and(|id| id >= FIRST_ARG_SURFACE.into());
    if !is_known || !is_invariant(base) || !(1..=1 << 16).contains(&access.scale) {
        return None;
    }

    // Nothing here wraps in 64 bits, and an index below 2^31 is the same however it is extended.
    let length = u32::from(access.count) * b.f.element_type(value).bytes();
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

/// Gives the copy of the first block.
fn copy_blocks(f: &mut Function, blocks: &[Block]) -> Block {
    let copies: FxHashMap<Block, Block> =
        blocks.iter().map(|&block| (block, f.add_block())).collect();
    let defs: Vec<Value> = blocks.iter().flat_map(|&block| f[block].defs()).collect();
    let values: FxHashMap<Value, Value> = defs
        .into_iter()
        .map(|value| (value, f.add_value(f[value].clone())))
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
