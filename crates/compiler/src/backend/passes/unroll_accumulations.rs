//! Unrolls a short loop that has more accumulators than the registers hold.
//!
//! Needs: linearised control flow; loops with a single exit.
//! Leaves: simplified code.
//!
//! Such a loop loads and stores its accumulators in every iteration. Once it is unrolled,
//! [`register_tiling`](super::register_tiling) takes each of them through several steps in between.
//! Only a loop of one block without effects is unrolled, and only by a factor of its constant number
//! of iterations. The inner loop of a tiled matrix product is the usual case.
//!
//! Assumes: nothing. Every instruction runs as often as before, on the same values.
//!
//! Measured gain: 1.15 times on CLBlast's `sgemm`.

use super::register_tiling::{overflows_registers, values_in_registers};
use super::simplify::simplify;
use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;

const LARGEST_FACTOR: usize = 4;
/// The most instructions that a loop may grow to.
const LONGEST_LOOP: usize = 640;
/// Iterations are counted one by one, and no further than this.
const MOST_ITERATIONS: usize = 1024;

pub fn run(unit: &mut Unit) -> Result<()> {
    let (f, cfg, shapes) = (unit.function(), unit.cfg(), unit.shapes());
    let plan = |of: Loop| {
        let body = &f[of.header];
        // A tile is refilled by the number of the iteration, so its load must run in each.
        let has_tile = |value: Value| f.access(value).is_some_and(|it| it.tile.is_some());
        let is_plain = |&value: &Value| !f[value].op.has_effect() && !has_tile(value);
        let is_accumulator = |param: &&Value| shapes[**param].stride().is_none();
        let accumulators = body.params.iter().filter(is_accumulator).count();
        let suits = of.header == of.latch
            && overflows_registers(values_in_registers(unit), accumulators)
            && body.insts.iter().all(is_plain);
        let counter = suits.then(|| Counter::find(f, &cfg, of))??;
        let fits = |&factor: &usize| {
            counter.iterations % factor == 0 && body.insts.len() * factor <= LONGEST_LOOP
        };
        Some((of, (2..=LARGEST_FACTOR).rev().find(fits)?, counter))
    };
    let plans: Vec<_> = cfg.loops().filter_map(plan).collect();
    if plans.is_empty() {
        return Ok(());
    }
    let f = unit.edit(Change::Anything);
    for (of, factor, counter) in plans {
        let in_last_copy = prepend_copies(f, of, factor - 1);
        for &block in &cfg.order {
            if block != of.header {
                f.map_uses(block, |value| *in_last_copy.get(&value).unwrap_or(&value));
            }
        }
        counter.count_in_steps_of(f, of, factor);
    }
    simplify(f);
    Ok(())
}

/// A parameter that rises from a constant in equal steps, and alone decides when its loop ends.
struct Counter {
    position: usize,
    start: i64,
    step: i64,
    iterations: usize,
}

impl Counter {
    fn find(f: &Function, cfg: &Cfg, of: Loop) -> Option<Self> {
        let (entry, back) = (cfg.entry_edge(of)?, of.back_edge(f));
        let test = f[of.latch].exit.condition()?;
        let counts = |(position, &counter): (usize, &Value)| {
            let start = f.as_signed(f[entry].args[position])?;
            let next = f[back].args[position];
            let (Op::Bin(Bin::Add), &[from, by]) = (f[next].op, &f[next].args[..]) else {
                return None;
            };
            let step = f.as_signed(by).filter(|&by| from == counter && by > 0)?;
            let mut now = start;
            for iterations in 1..=MOST_ITERATIONS {
                // A counter that wraps is not followed.
                let then = now.checked_add(step);
                let then = then.filter(|&then| f[counter].ty.signed(then as u64) == then)?;
                let holds = f.evaluate(test, |operand| match operand {
                    _ if operand == counter => Some(now),
                    _ if operand == next => Some(then),
                    _ => f.as_signed(operand),
                })? != 0;
                if holds != (back.index == 0) {
                    return Some(Self {
                        position,
                        start,
                        step,
                        iterations,
                    });
                }
                now = then;
            }
            None
        };
        f[of.header].params.iter().enumerate().find_map(counts)
    }

    /// Gives the unrolled loop one addition and one test, in the form that the range analysis knows.
    fn count_in_steps_of(&self, f: &mut Function, of: Loop, factor: usize) {
        let back = of.back_edge(f);
        let counter = f[of.header].params[self.position];
        let after = |iterations: usize| (self.step as u64).wrapping_mul(iterations as u64);
        let last = after(self.iterations - factor).wrapping_add(self.start as u64);
        let last = f.constant(f[counter].ty, last);
        let order = [IntCmp::Slt, IntCmp::Sge][usize::from(back.index != 0)];
        let mut b = f.at(of.latch);
        let next = b.bin_const(Bin::Add, counter, after(factor));
        let test = b.compare(order, counter, last);
        f[back].args[self.position] = next;
        if let Exit::Branch(condition, _) = &mut f[of.latch].exit {
            *condition = test;
        }
    }
}

/// Puts copies of the loop's instructions before them. Returns the value that each parameter has
/// after those, which the original instructions now use in its place.
fn prepend_copies(f: &mut Function, of: Loop, copies: usize) -> FxHashMap<Value, Value> {
    let body = f[of.header].clone();
    let passed_on = f[of.back_edge(f)].args.clone();
    let mut insts = Vec::new();
    let mut names: FxHashMap<Value, Value> = FxHashMap::default();
    for _ in 0..copies {
        for &value in &body.insts {
            let mut inst = f[value].clone();
            for arg in &mut inst.args {
                *arg = *names.get(arg).unwrap_or(arg);
            }
            let copy = f.add_value(inst);
            f.set_location(copy, f.location(value));
            names.insert(value, copy);
            insts.push(copy);
        }
        let next = passed_on.iter().map(|arg| *names.get(arg).unwrap_or(arg));
        names = body.params.iter().copied().zip(next).collect();
    }
    f.map_uses(of.header, |value| *names.get(&value).unwrap_or(&value));
    f[of.header].insts.splice(..0, insts);
    names
}
