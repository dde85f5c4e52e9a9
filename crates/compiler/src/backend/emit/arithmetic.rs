//! Emits the instructions that work on each lane by itself.
//!
//! They have no mask. Idle lanes compute too, on whatever operands they hold, so nothing here may
//! trap, or give LLVM's poison, which would spread to the tests that involve all lanes. No no-wrap
//! flag is passed on, and every result is one number that fits its type, as the ranges require.

use super::environment::Environment;
use super::narrow_comparisons;
use super::processor::Processor;
use super::simd::operators::{binary, divide, float_to_integer, reciprocal_square_root};
use crate::assembly::{BinaryOp, CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::analysis::ranges::Range;
use crate::backend::ir::{BOOL, Bin, Cast, FloatCmp, Function, Inst, IntCmp, Math, Op, Value};

pub fn compute(w: &mut Writer, env: &Environment, value: Value) -> Operand {
    if let Some(result) = narrow_comparisons::compare(w, env, value) {
        return result;
    }
    let operands = operands(w, env, value);
    if let Op::Math(Math::Ctpop) = env.kernel.f[value].op
        && env.values.is_varying(value)
        && operands[0].ty.scalar() == Type::I32
    {
        return count_ones(w, env, env.kernel.f[value].args[0], operands[0]);
    }
    apply(w, env, &[value], &operands)
}

/// Applies the operation that `values` share to `operands`, which are scalars or vectors of any one length.
pub fn apply(w: &mut Writer, env: &Environment, values: &[Value], operands: &[Operand]) -> Operand {
    let f = &env.kernel.f;
    let inst = &f[values[0]];
    let ty = Type::from(inst.ty);
    let first = operands[0];
    match inst.op {
        Op::Bin(op) if op.divides() && env.values.is_uniform(inst.args[1]) => {
            let divisor = env.values.compact(w, inst.args[1]);
            divide(w, op, first, operands[1], Some(divisor))
        }
        // This fixes which of two zeros is the result, which would otherwise depend on the code generator.
        Op::Bin(op @ (Bin::FMin | Bin::FMax)) if env.simd.processor.is_x86 => {
            let second = operands[1];
            let extreme = extreme(w, op == Bin::FMin, first, second);
            if inst.flags.relaxed {
                return extreme;
            }
            let is_nan = w.compare(Predicate::FUno, second, second);
            w.select(is_nan, first, extreme)
        }
        Op::Bin(op) => binary(w, op, first, operands[1]),
        Op::IntCmp(test) => w.compare(integer_predicate(test), first, operands[1]),
        Op::FloatCmp(test) => w.compare(float_predicate(test), first, operands[1]),
        Op::FloatClass(classes) => w.typed_intrinsic(
            Intrinsic::IsFpClass,
            first.ty.with_element(Type::BOOL),
            &[first, Type::I32.constant(classes.into())],
        ),
        Op::Select => match as_extreme(f, inst) {
            form @ Some((is_minimum, [a, b]))
                if values.iter().all(|&it| as_extreme(f, &f[it]) == form) =>
            {
                extreme(w, is_minimum, operands[a], operands[b])
            }
            _ => w.select(first, operands[1], operands[2]),
        },
        Op::Cast(op) => cast(w, op, first, ty),
        Op::Math(op) => math(w, env.simd.processor, op, operands),
        Op::Copy | Op::Vary => first,
        op => unreachable!("`{op}` is removed before emission"),
    }
}

/// Returns the lesser or the greater number, or `b` if neither is. On x86, both code generators make one
/// instruction of this form. Unlike any other selection, that flushes denormals if the kernel does.
fn extreme(w: &mut Writer, is_minimum: bool, a: Operand, b: Operand) -> Operand {
    let order = if is_minimum {
        Predicate::FOlt
    } else {
        Predicate::FOgt
    };
    let takes_first = w.compare(order, a, b);
    w.select(takes_first, a, b)
}

/// Recognises the selections of which LLVM would make an [`extreme`]. Returns whether that is a minimum,
/// and the positions of its two numbers among the operands.
fn as_extreme(f: &Function, select: &Inst) -> Option<(bool, [usize; 2])> {
    use FloatCmp::*;
    let (test, chosen) = (&f[select.args[0]], &select.args[1..]);
    let Op::FloatCmp(order) = test.op else {
        return None;
    };
    let is_swapped = test.args[..] != *chosen;
    if is_swapped && !test.args.iter().rev().eq(chosen) {
        return None;
    }
    // Only two zeros can be equal and yet differ.
    let is_no_zero = |&it: &Value| {
        f.as_const(it)
            .is_some_and(|bits| bits << (65 - f[it].ty.bits()) != 0)
    };
    let is_strict = matches!(order, Olt | Ogt | Ule | Uge);
    let positions = match order {
        _ if !is_strict && !chosen.iter().any(is_no_zero) => return None,
        Olt | Ogt | Ole | Oge => [1, 2],
        Ult | Ugt | Ule | Uge => [2, 1],
        _ => return None,
    };
    Some((
        matches!(order, Olt | Ole | Ult | Ule) != is_swapped,
        positions,
    ))
}

/// Returns the operands of `value` in the form in which it is computed. A result that does not vary
/// is computed for the first lane only. Conditions are combined in their compact form, so that
/// those which are held as words stay words.
fn operands(w: &mut Writer, env: &Environment, value: Value) -> Vec<Operand> {
    let values = &env.values;
    let Inst { op, args, ty, .. } = &env.kernel.f[value];
    let combines_conditions =
        *ty == BOOL && matches!(op, Op::Bin(Bin::And | Bin::Or | Bin::Xor) | Op::Select);
    let operand = |(position, &arg): (usize, &Value)| {
        if *op == Op::Select && position == 0 {
            values.scalar_or_vector(w, arg)
        } else if values.is_varying(value) && !combines_conditions {
            values.vector(w, arg)
        } else {
            values.compact_like(w, arg, value)
        }
    };
    args.iter().enumerate().map(operand).collect()
}

/// Without an instruction for it, LLVM counts the bits of bytes and adds those up. That takes fewer steps
/// for halves of words, and a ballot of up to 16 lanes has only the lower one.
fn count_ones(w: &mut Writer, env: &Environment, value: Value, words: Operand) -> Operand {
    if !env.kernel.ranges[value].within(Range::new(0, u16::MAX.into()))
        || env.target.has("avx512vpopcntdq")
    {
        return w.intrinsic(Intrinsic::Ctpop, &[words]);
    }
    let (masked, lanes) = (&env.kernel.f[value], words.ty.count());
    if masked.op == Op::Bin(Bin::And) && words.ty.bytes() * 8 > env.target.vector_bits {
        // The halves of several registers share one. A ballot and a lane's mask are cheap to narrow.
        let [a, b] = [masked.args[0], masked.args[1]].map(|arg| {
            let wide = env.values.scalar_or_vector(w, arg);
            let narrow = w.cast(CastOp::Trunc, wide, Type::int(16));
            if env.values.is_uniform(arg) {
                w.splat(narrow, lanes)
            } else {
                narrow
            }
        });
        let halves = w.binary(BinaryOp::And, a, b);
        let counts = w.intrinsic(Intrinsic::Ctpop, &[halves]);
        return w.cast(CastOp::ZExt, counts, Type::I32);
    }
    let halves = w.reinterpret(words, Type::int(16).vector(2 * lanes));
    let counts = w.intrinsic(Intrinsic::Ctpop, &[halves]);
    w.reinterpret(counts, words.ty)
}

fn cast(w: &mut Writer, cast: Cast, value: Operand, to: Type) -> Operand {
    // The IR holds a `half` as its 16 bits.
    let (op, value) = match cast {
        Cast::FromHalf => (CastOp::FpExt, w.cast(CastOp::Bitcast, value, Type::HALF)),
        Cast::ToHalf => (CastOp::Bitcast, w.cast(CastOp::FpTrunc, value, Type::HALF)),
        Cast::Trunc => (CastOp::Trunc, value),
        Cast::ZExt => (CastOp::ZExt, value),
        Cast::SExt => (CastOp::SExt, value),
        Cast::FpTrunc => (CastOp::FpTrunc, value),
        Cast::FpExt => (CastOp::FpExt, value),
        Cast::FpToUi => (CastOp::FpToUi, value),
        Cast::FpToSi => (CastOp::FpToSi, value),
        Cast::UiToFp => (CastOp::UiToFp, value),
        Cast::SiToFp => (CastOp::SiToFp, value),
        Cast::Bits => (CastOp::Bitcast, value),
    };
    match op {
        CastOp::FpToSi | CastOp::FpToUi => float_to_integer(w, op, value, to),
        _ => w.cast(op, value, to),
    }
}

fn math(w: &mut Writer, processor: Processor, op: Math, args: &[Operand]) -> Operand {
    // Three intrinsics take a flag that would let them give poison for 0 or for the least integer.
    let never_poison = [args[0], Type::BOOL.constant(0)];
    let intrinsic = match op {
        Math::Neg => return w.negate_float(args[0]),
        Math::Rsqrt => return reciprocal_square_root(w, processor, args[0]),
        Math::Abs => return w.intrinsic(Intrinsic::Abs, &never_poison),
        Math::Ctlz => return w.intrinsic(Intrinsic::Ctlz, &never_poison),
        Math::Cttz => return w.intrinsic(Intrinsic::Cttz, &never_poison),
        Math::Sqrt => Intrinsic::Sqrt,
        Math::Fabs => Intrinsic::Fabs,
        Math::CopySign => Intrinsic::CopySign,
        Math::Floor => Intrinsic::Floor,
        Math::Ceil => Intrinsic::Ceil,
        Math::Truncate => Intrinsic::Trunc,
        Math::Rint => Intrinsic::Rint,
        Math::Round => Intrinsic::Round,
        Math::Fma => Intrinsic::Fma,
        Math::MulAdd => Intrinsic::FMulAdd,
        Math::Minimum => Intrinsic::Minimum,
        Math::Maximum => Intrinsic::Maximum,
        Math::Ctpop => Intrinsic::Ctpop,
        Math::Bswap => Intrinsic::Bswap,
        Math::BitReverse => Intrinsic::BitReverse,
        Math::Fshl => Intrinsic::Fshl,
        Math::Fshr => Intrinsic::Fshr,
        Math::SAddSat => Intrinsic::SAddSat,
        Math::UAddSat => Intrinsic::UAddSat,
        Math::SSubSat => Intrinsic::SSubSat,
        Math::USubSat => Intrinsic::USubSat,
    };
    w.intrinsic(intrinsic, args)
}

pub fn integer_predicate(test: IntCmp) -> Predicate {
    match test {
        IntCmp::Eq => Predicate::Eq,
        IntCmp::Ne => Predicate::Ne,
        IntCmp::Ugt => Predicate::Ugt,
        IntCmp::Uge => Predicate::Uge,
        IntCmp::Ult => Predicate::Ult,
        IntCmp::Ule => Predicate::Ule,
        IntCmp::Sgt => Predicate::Sgt,
        IntCmp::Sge => Predicate::Sge,
        IntCmp::Slt => Predicate::Slt,
        IntCmp::Sle => Predicate::Sle,
    }
}

fn float_predicate(test: FloatCmp) -> Predicate {
    match test {
        FloatCmp::False => Predicate::FFalse,
        FloatCmp::Oeq => Predicate::FOeq,
        FloatCmp::Ogt => Predicate::FOgt,
        FloatCmp::Oge => Predicate::FOge,
        FloatCmp::Olt => Predicate::FOlt,
        FloatCmp::Ole => Predicate::FOle,
        FloatCmp::One => Predicate::FOne,
        FloatCmp::Ord => Predicate::FOrd,
        FloatCmp::Uno => Predicate::FUno,
        FloatCmp::Ueq => Predicate::FUeq,
        FloatCmp::Ugt => Predicate::FUgt,
        FloatCmp::Uge => Predicate::FUge,
        FloatCmp::Ult => Predicate::FUlt,
        FloatCmp::Ule => Predicate::FUle,
        FloatCmp::Une => Predicate::FUne,
        FloatCmp::True => Predicate::FTrue,
    }
}
