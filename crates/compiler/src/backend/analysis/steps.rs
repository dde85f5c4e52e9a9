//! Finds how far the address of a load moves in one iteration of a loop.
//!
//! The result is an estimate, because it takes no account of values that wrap. Only hints, which
//! cannot change a result, may depend on it.

use super::shapes::Shapes;
use crate::backend::ir::*;

/// The most instructions that are followed from an address towards the loop's counters.
const DEPTH: u32 = 8;

/// A number of bytes, as an expression in values that are known before the loop.
pub enum Step {
    Constant(i64),
    /// A uniform value from outside the loop.
    Invariant(Value),
    Binary(Bin, Box<Step>, Box<Step>),
}

impl Step {
    /// Appends the instructions that compute the step as a value of type `ty`.
    pub fn build(&self, b: &mut Builder, ty: Ty) -> Value {
        match self {
            Self::Constant(bytes) => b.f.constant(ty, *bytes as u64),
            Self::Invariant(value) => b.resize(*value, ty, true),
            Self::Binary(op, left, right) => {
                let (left, right) = (left.build(b, ty), right.build(b, ty));
                b.bin(*op, left, right)
            }
        }
    }
}

/// Answers questions about the loads of one loop.
pub struct Steps<'a> {
    pub f: &'a Function,
    pub cfg: &'a Cfg,
    pub shapes: &'a Shapes,
    pub definitions: &'a Definitions,
    pub of: Loop,
}

impl Steps<'_> {
    /// The step of the address of `load`, if it is the same for all lanes and all iterations.
    pub fn of_address(&self, load: &AccessOperands) -> Option<Step> {
        let ty = self.f[load.base].ty;
        let base = self.of_value(load.base, ty, DEPTH)?;
        let index = self.of_value(load.index, ty, DEPTH)?;
        let scaled = combine(Bin::Mul, ty, index, Step::Constant(load.access.scale));
        Some(combine(Bin::Add, ty, base, scaled))
    }

    fn is_outside(&self, value: Value) -> bool {
        !self.definitions.is_inside(self.cfg, self.of, value)
    }

    fn invariant(&self, value: Value) -> Option<Step> {
        let constant = self.f.as_signed(value).map(Step::Constant);
        (self.is_outside(value) && self.shapes.is_uniform(value))
            .then(|| constant.unwrap_or(Step::Invariant(value)))
    }

    fn of_value(&self, value: Value, ty: Ty, depth: u32) -> Option<Step> {
        if self.is_outside(value) {
            return Some(Step::Constant(0));
        }
        let f = self.f;
        let Inst { op, args, .. } = &f[value];
        let depth = depth.checked_sub(1)?;
        let step = |value: Value| self.of_value(value, ty, depth);
        match *op {
            Op::Param => {
                let position = f.param_index(self.of.header, value)?;
                let next = &f[f[self.of.back_edge(f)].args[position]];
                if next.op != Op::Bin(Bin::Add) || !next.args.contains(&value) {
                    return None;
                }
                self.invariant(*next.args.iter().find(|&&arg| arg != value)?)
            }
            Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc) => step(args[0]),
            Op::Bin(op @ (Bin::Add | Bin::Sub)) => {
                Some(combine(op, ty, step(args[0])?, step(args[1])?))
            }
            Op::Bin(op @ (Bin::Mul | Bin::Shl)) => {
                let factor = usize::from(op != Bin::Mul || !self.is_outside(args[0]));
                Some(combine(
                    op,
                    ty,
                    step(args[1 - factor])?,
                    self.invariant(args[factor])?,
                ))
            }
            _ => None,
        }
    }
}

/// Returns `left op right`, as a constant if it is one.
fn combine(op: Bin, ty: Ty, left: Step, right: Step) -> Step {
    let folded = match (op, &left, &right) {
        (Bin::Mul | Bin::Shl, Step::Constant(0), _) | (Bin::Mul, _, Step::Constant(0)) => Some(0),
        (_, &Step::Constant(a), &Step::Constant(b)) => evaluate(op, ty, a as u64, b as u64),
        _ => None,
    };
    match folded {
        Some(bits) => Step::Constant(ty.signed(bits)),
        None => Step::Binary(op, left.into(), right.into()),
    }
}
