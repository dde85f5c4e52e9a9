//! Computes, before a loop, how far an address moves in an iteration.
//!
//! The result is an estimate: it takes no account of values that wrap.

use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;

/// `None` if the step is not the same for all lanes and iterations, or `load` has been given a hint.
pub fn step_in_bytes(
    f: &mut Function,
    cfg: &Cfg,
    shapes: &Shapes,
    homes: &[Option<Block>],
    of: Loop,
    load: Value,
) -> Option<Value> {
    let (Op::Load(access), &[_, _, base, index]) = (f[load].op, &f[load].args[..]) else {
        return None;
    };
    let (ty, b) = (f[base].ty, f.at(cfg.idom(of.header)));
    let mut steps = Steps {
        b,
        cfg,
        shapes,
        homes,
        of,
        ty,
    };
    let (base, index) = steps.step(base, 8).zip(steps.step(index, 8))?;
    let scaled = steps.b.bin_const(Bin::Mul, index, access.scale as u64);
    Some(steps.b.bin(Bin::Add, base, scaled))
}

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
