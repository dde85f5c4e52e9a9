//! Takes each access's offset apart into a uniform base, a constant and one scaled index.
//!
//! Needs: closed loops; each access with its whole offset in its base, or split before.
//! Leaves: each access with a uniform base.
//!
//! ```text
//! load [4 * sext(row + x + 1)]   =>   load [4 * sext(row)] + 4 + 4 * sext(x)
//! ```
//!
//! Only the index then differs between lanes, and it keeps its 32 bits. If the index is strided, the
//! access becomes one scalar comparison and a SIMD move. Adjacent accesses end up with equal
//! operands, which is how `merge_accesses` finds them.
//!
//! Assumes: sums of a pointer's width wrap, so they may be rearranged freely. A 32-bit sum is taken
//! out of its extension only if a flag says that it does not wrap. That holds in the lanes that
//! make the access, but not in idle ones, and the new index itself may wrap anywhere. If a kernel
//! breaks a flag, it gets another address, which is tested like any other.

use crate::Result;
use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let shapes = unit.shapes();
    let f = unit.edit(Change::Instructions);
    for &block in &cfg.order {
        f.rewrite(block, |b, value| {
            split(b, &shapes, value);
            None
        });
    }
    Ok(())
}

fn split(b: &mut Builder, shapes: &Shapes, access: Value) -> Option<()> {
    let AccessOperands {
        access: old,
        base,
        index,
        ..
    } = b.f.access(access)?;
    let ty = b.ty(base);
    let zero = b.f.constant(ty, 0);
    let whole = |value: Value| Term {
        value,
        scale: 1,
        extension: None,
    };
    let extension = match old.signed_index {
        true => Cast::SExt,
        false => Cast::ZExt,
    };
    let old_index = Term {
        value: index,
        scale: old.scale,
        extension: (b.ty(index) != ty).then_some(extension),
    };
    let mut sum = Sum {
        b,
        shapes,
        base: zero,
        displacement: old.displacement,
    };
    let index = match [whole(base), old_index].map(|term| sum.add(term)) {
        [Some(_), Some(_)] => return None,
        [first, second] => first.or(second).unwrap_or(whole(zero)),
    };
    let Sum {
        base, displacement, ..
    } = sum;

    b.f.set_address(access, base, index.value);
    let attributes = b.f.attributes_mut(access);
    attributes.displacement = ty.signed(displacement as u64);
    attributes.scale = ty.signed(index.scale as u64);
    attributes.signed_index = index.extension == Some(Cast::SExt);
    Some(())
}

/// The part `scale * extension(value)` of an offset.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    scale: i64,
    extension: Option<Cast>,
}

/// Collects the uniform terms of an offset.
struct Sum<'a, 'f> {
    b: &'a mut Builder<'f>,
    shapes: &'a Shapes,
    base: Value,
    displacement: i64,
}

impl Sum<'_, '_> {
    /// Adds the uniform parts of `term` to the sum, and returns the rest.
    fn add(&mut self, mut term: Term) -> Option<Term> {
        while !self.shapes.is_uniform(term.value) {
            let parts = self.parts(term);
            let (uniform, others): (Vec<Term>, Vec<Term>) = parts
                .iter()
                .partition(|part| self.shapes.is_uniform(part.value));
            let [rest] = others[..] else {
                return Some(term);
            };
            uniform.into_iter().for_each(|part| self.add_uniform(part));
            term = rest;
        }
        self.add_uniform(term);
        None
    }

    fn add_uniform(&mut self, term: Term) {
        if let Some(constant) = self.constant(term) {
            self.displacement = self
                .displacement
                .wrapping_add(constant.wrapping_mul(term.scale));
        } else if self.holds_constant(term, 4) {
            self.parts(term)
                .into_iter()
                .for_each(|part| self.add_uniform(part));
        } else {
            let wide = self.b.resize(
                term.value,
                self.b.ty(self.base),
                term.extension == Some(Cast::SExt),
            );
            let scaled = self.b.bin_const(Bin::Mul, wide, term.scale as u64);
            self.base = self.b.bin(Bin::Add, self.base, scaled);
        }
    }

    fn constant(&self, term: Term) -> Option<i64> {
        match term.extension {
            Some(Cast::ZExt) => self.b.f.as_const(term.value).map(|bits| bits as i64),
            _ => self.b.f.as_signed(term.value),
        }
    }

    /// Whether taking `term` apart, at most `depth` times, would reveal a constant.
    fn holds_constant(&self, term: Term, depth: u32) -> bool {
        self.constant(term).is_some()
            || depth > 0
                && self
                    .parts(term)
                    .into_iter()
                    .any(|part| self.holds_constant(part, depth - 1))
    }

    /// Returns terms that add up to `term`, from the operands of its instruction. The list is empty if
    /// the instruction cannot be taken apart.
    fn parts(&self, term: Term) -> Vec<Term> {
        let Inst {
            op,
            args,
            flags,
            ty,
        } = &self.b.f[term.value];
        // An extension distributes over an operation only if the operation does not wrap.
        let distributes = match term.extension {
            Some(Cast::SExt) => flags.no_signed_wrap,
            Some(_) => flags.no_unsigned_wrap,
            None => true,
        };
        let part = |index: usize, factor: i64| Term {
            value: args[index],
            scale: term.scale.wrapping_mul(factor),
            ..term
        };
        let factor = || self.constant(part(1, 1));
        match *op {
            Op::Cast(cast @ (Cast::SExt | Cast::ZExt))
                if *ty == I64 && self.b.ty(args[0]) == I32 =>
            {
                vec![Term {
                    extension: Some(cast),
                    ..part(0, 1)
                }]
            }
            _ if !distributes => Vec::new(),
            Op::Bin(Bin::Add) => vec![part(0, 1), part(1, 1)],
            Op::Bin(Bin::Sub) => vec![part(0, 1), part(1, -1)],
            Op::Bin(Bin::Mul) => factor().map(|factor| part(0, factor)).into_iter().collect(),
            Op::Bin(Bin::Shl) => factor()
                .filter(|by| (0..31).contains(by))
                .map(|by| part(0, 1 << by))
                .into_iter()
                .collect(),
            _ => Vec::new(),
        }
    }
}
