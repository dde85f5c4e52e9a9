//! Compares a strided 64-bit value with a uniform one in 32-bit lanes, as in `for (size_t i = id; i < n; ...)`.
//!
//! Without AVX-512, a comparison of 64-bit lanes needs twice the registers, and its result must be
//! packed. But `first + lane * stride < bound` is the same as `lane * stride < bound - first`, where
//! the right side is a scalar that can be clamped to a few bits.

use super::alternatives::Alternatives;
use super::arithmetic::integer_predicate;
use super::edge_masks::Bound;
use super::environment::Environment;
use super::values::strided_vector;
use crate::assembly::{BinaryOp, CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::analysis::ranges::Range;
use crate::backend::ir::{I64, IntCmp, Value};
use softgen_abi::kernel::Tier;

/// Numbers below this neither wrap when the lanes are counted up, nor differ by their signedness.
const SMALL: u64 = 1 << 62;

/// Writes `value` and returns its result as words, if it is such a comparison.
pub fn compare(w: &mut Writer, env: &Environment, value: Value) -> Option<Operand> {
    let (kernel, lanes) = (env.kernel, env.simd.lanes);
    let Bound {
        order,
        operands: [a, b],
        side,
        stride,
    } = Bound::of(kernel, value)?;
    if kernel.f[a].ty != I64 || env.simd.processor.has_mask_registers || env.tier == Tier::Quick {
        return None;
    }
    let firsts = [a, b].map(|operand| env.values.compact(w, operand));
    let is_small =
        |operand: &Value| kernel.ranges[*operand].within(Range::new(0, i128::from(SMALL) - 1));
    let tests = (![a, b].iter().all(is_small)).then(|| {
        let bits = w.binary(BinaryOp::Or, firsts[0], firsts[1]);
        w.compare_const(Predicate::Ult, bits, SMALL)
    });
    let as_words = |w: &mut Writer, order: IntCmp, [a, b]: [Operand; 2]| {
        let holds = w.compare(integer_predicate(order), a, b);
        vec![w.cast(CastOp::SExt, holds, Type::I32)]
    };

    let ways = Alternatives::new(w);
    ways.attempt(w, Vec::from_iter(tests), |w| {
        let room = w.binary(BinaryOp::Sub, firsts[1 - side], firsts[side]);
        let [least, most] = [-1, stride * i64::from(lanes)].map(|it| Type::I64.constant(it as u64));
        let room = w.intrinsic(Intrinsic::SMax, &[room, least]);
        let room = w.intrinsic(Intrinsic::SMin, &[room, most]);
        let room = w.cast(CastOp::Trunc, room, Type::I32);
        let mut operands = [w.splat(room, lanes); 2];
        operands[side] = strided_vector(w, Type::I32.constant(0), stride, lanes);
        as_words(w, signed(order), operands)
    });
    if tests.is_some() {
        ways.attempt(w, Vec::new(), |w| {
            let operands = [a, b].map(|operand| env.values.vector(w, operand));
            as_words(w, order, operands)
        });
    }
    Some(ways.finish(w)[0])
}

fn signed(order: IntCmp) -> IntCmp {
    match order {
        IntCmp::Ult => IntCmp::Slt,
        IntCmp::Ule => IntCmp::Sle,
        IntCmp::Ugt => IntCmp::Sgt,
        IntCmp::Uge => IntCmp::Sge,
        other => other,
    }
}
