//! Fuses a product with the one sum that uses it, where the program allows that.
//!
//! ```text
//! p = fmul contract a b; fsub contract p c   =>   fmuladd a b (fneg c)
//! ```
//!
//! LLVM would do this by itself, but only in optimised code and only within one of its blocks. A result
//! would then depend on the tier, so LLVM is never told that it may.
//!
//! Assumes: an operand of the product has the same value at the sum. That holds for each lane, since
//! the product's definition dominates the sum.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let f = unit.edit(Change::Instructions);
    let use_counts = f.use_counts(&cfg);
    for &block in &cfg.order {
        f.rewrite(block, |b, value| {
            let sum = b.f[value].clone();
            let Op::Bin(op @ (Bin::FAdd | Bin::FSub)) = sum.op else {
                return None;
            };
            let can_fuse = |&arg: &Value| {
                b.f[arg].op == Op::Bin(Bin::FMul)
                    && b.f[arg].flags.contract
                    && use_counts[arg.index()] == 1
            };
            let side = sum
                .args
                .iter()
                .position(can_fuse)
                .filter(|_| sum.flags.contract)?;
            let factors = &b.f[sum.args[side]].args;
            let mut operands = [factors[0], factors[1], sum.args[1 - side]];
            if op == Bin::FSub {
                let subtracted = &mut operands[[2, 0][side]];
                *subtracted = b.math(Math::Neg, &[*subtracted]);
            }
            b.f[value].op = Op::Math(Math::MulAdd);
            b.f[value].args = operands.into();
            None
        });
    }
    Ok(())
}
