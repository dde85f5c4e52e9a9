//! Conditions such as `id < n`, which hold in every lane except at the edge of a range.
//!
//! Nearly every kernel starts with one. It is not held in a SIMD register, but computed again from its
//! scalars wherever its lanes are needed. Most batches ask only whether any or all lanes are active,
//! and scalar comparisons of the outermost lanes answer that.

use super::arithmetic::integer_predicate;
use super::values::Values;
use crate::assembly::{BinaryOp, Operand, Predicate, Writer};
use crate::backend::ir::{Bin, IntCmp, Op, Ty, Value};
use crate::backend::unit::Vectorised;

/// The most `and` instructions that are followed from a mask to its comparisons.
const DEPTH: u32 = 2;
const LONGEST_STRIDE: i64 = 1 << 16;

/// A comparison of a value that rises from lane to lane with a uniform bound.
#[derive(Clone, Copy)]
pub struct Bound {
    pub order: IntCmp,
    pub operands: [Value; 2],
    /// The position of the rising operand.
    pub side: usize,
    pub stride: i64,
}

impl Bound {
    pub fn of(kernel: &Vectorised, value: Value) -> Option<Self> {
        let (Op::IntCmp(order), &[a, b]) = (kernel.f[value].op, &kernel.f[value].args[..]) else {
            return None;
        };
        let (side, stride) = match [kernel.shapes[a].stride()?, kernel.shapes[b].stride()?] {
            [stride @ 1..=LONGEST_STRIDE, 0] => (0, stride),
            [0, stride @ 1..=LONGEST_STRIDE] => (1, stride),
            _ => return None,
        };
        let is_order = !matches!(order, IntCmp::Eq | IntCmp::Ne);
        (is_order && matches!(kernel.f[a].ty, Ty::Int(32 | 64))).then_some(Self {
            order,
            operands: [a, b],
            side,
            stride,
        })
    }

    fn holds_in_lane(&self, w: &mut Writer, values: &Values, lane: u32) -> Operand {
        let mut operands = self.operands.map(|operand| values.compact(w, operand));
        let ahead = self.stride as u64 * u64::from(lane);
        operands[self.side] = w.binary_const(BinaryOp::Add, operands[self.side], ahead);
        w.compare(integer_predicate(self.order), operands[0], operands[1])
    }

    /// Tests that the rising operand does not wrap before the `last` lane, and that the comparison
    /// holds in the lane in which it would fail first.
    fn holds_throughout(&self, w: &mut Writer, values: &Values, last: u32) -> Operand {
        use IntCmp::*;
        let first = values.compact(w, self.operands[self.side]);
        let sign_bits = u32::from(matches!(self.order, Slt | Sle | Sgt | Sge));
        let greatest = u64::MAX >> (u64::BITS - first.ty.element_bits() + sign_bits);
        let at_most = [Predicate::Ule, Predicate::Sle][sign_bits as usize];
        let fits = w.compare_const(
            at_most,
            first,
            greatest - self.stride as u64 * u64::from(last),
        );
        let is_upper_bound = matches!(self.order, Ult | Ule | Slt | Sle) == (self.side == 0);
        let holds = self.holds_in_lane(w, values, if is_upper_bound { last } else { 0 });
        w.binary(BinaryOp::And, fits, holds)
    }
}

/// The bounds whose conjunction is a mask.
pub struct EdgeMask(Vec<Bound>);

impl EdgeMask {
    pub fn of(kernel: &Vectorised, value: Value) -> Option<Self> {
        fn collect(kernel: &Vectorised, value: Value, depth: u32) -> Option<Vec<Bound>> {
            let Op::Bin(Bin::And) = kernel.f[value].op else {
                return Some(vec![Bound::of(kernel, value)?]);
            };
            let side = |position| {
                collect(
                    kernel,
                    kernel.f[value].args[position],
                    depth.checked_sub(1)?,
                )
            };
            Some([side(0)?, side(1)?].concat())
        }
        // A batch that stops keeps the mask, and not what it was made from.
        let edges = kernel
            .suspensions
            .is_empty()
            .then(|| collect(kernel, value, DEPTH));
        edges.flatten().map(Self)
    }

    /// Returns the condition of each lane.
    pub fn lanes(&self, w: &mut Writer, values: &Values) -> Operand {
        self.conjunction(w, |w, bound| {
            let [a, b] = bound.operands.map(|operand| values.vector(w, operand));
            w.compare(integer_predicate(bound.order), a, b)
        })
    }

    pub fn holds_in_first_lane(&self, w: &mut Writer, values: &Values) -> Operand {
        self.conjunction(w, |w, bound| bound.holds_in_lane(w, values, 0))
    }

    /// If this holds, all `lanes` are active. They may also be if it does not, where a value wraps.
    pub fn is_surely_full(&self, w: &mut Writer, values: &Values, lanes: u32) -> Operand {
        self.conjunction(w, |w, bound| bound.holds_throughout(w, values, lanes - 1))
    }

    fn conjunction(
        &self,
        w: &mut Writer,
        test: impl Fn(&mut Writer, &Bound) -> Operand,
    ) -> Operand {
        let first = test(w, &self.0[0]);
        self.0[1..].iter().fold(first, |all, bound| {
            let holds = test(w, bound);
            w.binary(BinaryOp::And, all, holds)
        })
    }
}
