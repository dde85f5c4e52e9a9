//! Finds how far the address of a load moves in one iteration of a loop.
//!
//! Assumes: an index of 32 bits or more does not wrap between two iterations whose accesses are both
//! inside their surface, since it would jump by 4 GiB. Narrower values do wrap, and have no step.

use crate::backend::ir::*;

/// The most instructions that are followed from an address towards the loop's counters.
const DEPTH: u32 = 8;

/// Answers questions about the loads of one loop.
pub struct Steps<'a> {
    pub f: &'a Function,
    pub cfg: &'a Cfg,
    pub definitions: &'a Definitions,
    pub of: Loop,
}

impl Steps<'_> {
    /// The bytes by which the address of `load` moves, if that is a constant.
    pub fn of_address(&self, load: &AccessOperands) -> Option<i64> {
        let base = self.of_value(load.base, DEPTH)?;
        let index = self.of_value(load.index, DEPTH)?;
        Some(base.wrapping_add(index.wrapping_mul(load.access.scale)))
    }

    fn of_value(&self, value: Value, depth: u32) -> Option<i64> {
        if !self.definitions.is_inside(self.cfg, self.of, value) {
            return Some(0);
        }
        let f = self.f;
        let Inst { op, args, ty, .. } = &f[value];
        let depth = depth
            .checked_sub(1)
            .filter(|_| matches!(ty, Ty::Int(32 | 64)))?;
        let step = |operand: usize| self.of_value(args[operand], depth);
        match *op {
            Op::Param => {
                let position = f.param_index(self.of.header, value)?;
                let next = &f[f[self.of.back_edge(f)].args[position]];
                let is_counted = next.op == Op::Bin(Bin::Add) && next.args[0] == value;
                is_counted.then(|| f.as_signed(next.args[1]))?
            }
            Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc) => step(0),
            Op::Bin(Bin::Add) => Some(step(0)?.wrapping_add(step(1)?)),
            Op::Bin(Bin::Sub) => Some(step(0)?.wrapping_sub(step(1)?)),
            Op::Bin(Bin::Mul | Bin::Shl) if step(0)? == 0 && step(1)? == 0 => Some(0),
            Op::Bin(Bin::Mul) => Some(step(0)?.wrapping_mul(f.as_signed(args[1])?)),
            Op::Bin(Bin::Shl) => step(0)?.checked_shl(f.as_const(args[1])?.try_into().ok()?),
            _ => None,
        }
    }
}
