//! Tells the loads that leap through memory in a loop how far ahead to prefetch.
//!
//! Needs: split addresses; loops with a single exit; shapes.
//! Leaves: such a load with one more operand, a distance in bytes.
//!
//! A GPU hides the latency of `for (i = id; i < n; i += global_size)` behind other work-items. Here
//! one vector runs the whole loop, and the processor's prefetchers do not follow it across pages.

use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;

const ITERATIONS_AHEAD: u64 = 6;
/// A loop with more loads keeps the memory system busy by itself.
const MOST_LOADS: usize = 4;
/// The processor follows shorter steps.
const SHORTEST_STEP: i64 = 2048;
/// Scalar code that chases indices has too many other misses for the processor to keep its streams ahead.
const STREAM_DISTANCE: u64 = 1024;

/// `is_global` tells which surfaces can be larger than the caches.
pub fn prefetch_leaps(
    f: &mut Function,
    cfg: &Cfg,
    shapes: &Shapes,
    lanes: u32,
    is_global: impl Fn(u32) -> bool,
) {
    let (homes, innermost) = (cfg.homes(f), cfg.innermost_loops());
    for of in cfg.loops() {
        let is_global_load = |value: &Value| {
            matches!(f[*value].op, Op::Load(_))
                && f.as_const(f[*value].args[operand::SURFACE])
                    .is_some_and(|surface| is_global(surface as u32))
        };
        let own = cfg.body(of).iter().filter(|block| {
            innermost[block.index()].is_some_and(|inner| inner.header == of.header)
        });
        let loads: Vec<Value> = own
            .flat_map(|&block| f[block].insts.iter().copied())
            .filter(is_global_load)
            .collect();
        if loads.len() > MOST_LOADS {
            continue;
        }
        for load in loads {
            let (Op::Load(access), &[_, _, base, index]) = (f[load].op, &f[load].args[..]) else {
                continue;
            };
            let ty = f[base].ty;
            let mut steps = Steps {
                b: f.at(cfg.idom(of.header)),
                cfg,
                shapes,
                homes: &homes,
                of,
                ty,
            };
            let Some((base, index)) = steps.step(base, 8).zip(steps.step(index, 8)) else {
                continue;
            };
            let mut b = steps.b;
            let scaled = b.bin_const(Bin::Mul, index, access.scale as u64);
            let step = b.bin(Bin::Add, base, scaled);
            let distance = match b.f.as_signed(step) {
                Some(bytes @ 1..SHORTEST_STEP) if lanes == 1 && bytes <= 16 => {
                    b.f.constant(ty, STREAM_DISTANCE)
                }
                Some(bytes) if bytes.saturating_abs() < SHORTEST_STEP => continue,
                _ => b.bin_const(Bin::Mul, step, ITERATIONS_AHEAD),
            };
            f[load].args.push(distance);
        }
    }
}

/// Computes, before a loop, how much values grow in an iteration.
struct Steps<'a> {
    b: Builder<'a>,
    cfg: &'a Cfg,
    shapes: &'a Shapes,
    homes: &'a [Option<Block>],
    of: Loop,
    ty: Ty,
}

impl Steps<'_> {
    fn is_outside(&self, value: Value) -> bool {
        self.homes
            .get(value.index())
            .copied()
            .flatten()
            .is_none_or(|home| !self.cfg.contains(self.of, home))
    }

    fn invariant(&mut self, value: Value) -> Option<Value> {
        (self.is_outside(value) && self.shapes.is_uniform(value))
            .then(|| self.b.resize(value, self.ty, true))
    }

    fn step(&mut self, value: Value, depth: u32) -> Option<Value> {
        if self.is_outside(value) {
            return Some(self.b.f.constant(self.ty, 0));
        }
        let (Inst { op, args, .. }, depth) = (self.b.f[value].clone(), depth.checked_sub(1)?);
        match op {
            Op::Param => {
                let f = &*self.b.f;
                let position = f[self.of.header]
                    .params
                    .iter()
                    .position(|&param| param == value)?;
                let next = &f[f[self.of.latch].exit.edges()[self.of.edges(f).0].args[position]];
                let is_sum = next.op == Op::Bin(Bin::Add) && next.args.contains(&value);
                let other = next
                    .args
                    .iter()
                    .copied()
                    .find(|&arg| is_sum && arg != value)?;
                self.invariant(other)
            }
            Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc) => self.step(args[0], depth),
            Op::Bin(op @ (Bin::Add | Bin::Sub)) => {
                let (a, b) = (self.step(args[0], depth)?, self.step(args[1], depth)?);
                Some(self.b.bin(op, a, b))
            }
            Op::Bin(op @ (Bin::Mul | Bin::Shl)) => {
                let (varies, factor) = if op == Bin::Mul && self.is_outside(args[0]) {
                    (args[1], args[0])
                } else {
                    (args[0], args[1])
                };
                let (step, factor) = (self.step(varies, depth)?, self.invariant(factor)?);
                Some(self.b.bin(op, step, factor))
            }
            _ => None,
        }
    }
}
