//! The IR's binary operators and `rsqrt`, for scalars and SIMD vectors alike.
//!
//! In the IR every operator gives some value for any operands. LLVM's division can trap and its
//! shifts and conversions can give poison, so those are guarded here. No flag is passed on to LLVM,
//! since it could make a result poison or depend on the tier.

use crate::assembly::{BinaryOp, CastOp, Intrinsic, Operand, Predicate, Type, Writer};
use crate::backend::emit::processor::Processor;
use crate::backend::ir::Bin;

pub fn binary(w: &mut Writer, op: Bin, a: Operand, b: Operand) -> Operand {
    match op {
        Bin::Add => w.binary(BinaryOp::Add, a, b),
        Bin::Sub => w.binary(BinaryOp::Sub, a, b),
        Bin::Mul => w.binary(BinaryOp::Mul, a, b),
        Bin::UDiv | Bin::SDiv | Bin::URem | Bin::SRem => divide(w, op, a, b, None),
        Bin::Shl => shift(w, BinaryOp::Shl, a, b),
        Bin::LShr => shift(w, BinaryOp::LShr, a, b),
        Bin::AShr => shift(w, BinaryOp::AShr, a, b),
        Bin::And => w.binary(BinaryOp::And, a, b),
        Bin::Or => w.binary(BinaryOp::Or, a, b),
        Bin::Xor => w.binary(BinaryOp::Xor, a, b),
        Bin::SMin => w.intrinsic(Intrinsic::SMin, &[a, b]),
        Bin::SMax => w.intrinsic(Intrinsic::SMax, &[a, b]),
        Bin::UMin => w.intrinsic(Intrinsic::UMin, &[a, b]),
        Bin::UMax => w.intrinsic(Intrinsic::UMax, &[a, b]),
        Bin::FAdd => w.binary(BinaryOp::FAdd, a, b),
        Bin::FSub => w.binary(BinaryOp::FSub, a, b),
        Bin::FMul => w.binary(BinaryOp::FMul, a, b),
        Bin::FDiv => w.binary(BinaryOp::FDiv, a, b),
        Bin::FRem => w.binary(BinaryOp::FRem, a, b),
        Bin::FMin => w.intrinsic(Intrinsic::MinNum, &[a, b]),
        Bin::FMax => w.intrinsic(Intrinsic::MaxNum, &[a, b]),
    }
}

/// Shifts by `count` modulo the width of `value`.
pub fn shift(w: &mut Writer, op: BinaryOp, value: Operand, count: Operand) -> Operand {
    let bits = u64::from(value.ty.element_bits());
    let count = match count.as_constant() {
        Some(constant) if constant < bits => count,
        _ if bits.is_power_of_two() => w.binary_const(BinaryOp::And, count, bits - 1),
        _ => w.binary_const(BinaryOp::URem, count, bits),
    };
    w.binary(op, value, count)
}

/// Returns a quotient or a remainder. `uniform_divisor` is `b` as a scalar, if all lanes share it.
pub fn divide(
    w: &mut Writer,
    op: Bin,
    a: Operand,
    b: Operand,
    uniform_divisor: Option<Operand>,
) -> Operand {
    let (instruction, is_signed) = match op {
        Bin::UDiv => (BinaryOp::UDiv, false),
        Bin::SDiv => (BinaryOp::SDiv, true),
        Bin::URem => (BinaryOp::URem, false),
        Bin::SRem => (BinaryOp::SRem, true),
        _ => unreachable!("`{}` does not divide", op.name()),
    };
    let can_trap = b == b.ty.constant(0) || is_signed && b == b.ty.constant(u64::MAX);
    if b.as_constant().is_some() && !can_trap {
        // LLVM turns this into a multiplication.
        return w.binary(instruction, a, b);
    }
    if !a.ty.is_vector() || a.ty.element_bits() > 32 {
        let divisor = harmless_divisor(w, a, b, is_signed);
        return w.binary(instruction, a, divisor);
    }
    let quotient = divide_as_floats(w, a, uniform_divisor.unwrap_or(b), is_signed);
    if matches!(op, Bin::UDiv | Bin::SDiv) {
        return quotient;
    }
    let multiple = w.binary(BinaryOp::Mul, quotient, b);
    w.binary(BinaryOp::Sub, a, multiple)
}

/// Replaces the divisor with 1 where the division would trap: by 0, or of the least integer by -1.
fn harmless_divisor(w: &mut Writer, a: Operand, b: Operand, is_signed: bool) -> Operand {
    let one = b.ty.constant(1);
    let mut traps = w.compare_const(Predicate::Eq, b, 0);
    if is_signed {
        let is_minus_one = w.compare_const(Predicate::Eq, b, u64::MAX);
        let least = w.binary_const(BinaryOp::Shl, one, (a.ty.element_bits() - 1).into());
        let is_least = w.compare(Predicate::Eq, a, least);
        let overflows = w.binary(BinaryOp::And, is_minus_one, is_least);
        traps = w.binary(BinaryOp::Or, traps, overflows);
    }
    w.select(traps, one, b)
}

/// Divides a SIMD vector of integers of up to 32 bits by another, or by a scalar. The processor
/// has no such instruction, but a floating-point quotient with bits to spare truncates to the same.
fn divide_as_floats(w: &mut Writer, a: Operand, b: Operand, is_signed: bool) -> Operand {
    let (float, nudge) = match a.ty.element_bits() {
        ..=16 => (Type::FLOAT, 0.5_f64.powi(20)),
        _ => (Type::DOUBLE, 0.5_f64.powi(40)),
    };
    let [to_float, to_integer] = match is_signed {
        true => [CastOp::SiToFp, CastOp::FpToSi],
        false => [CastOp::UiToFp, CastOp::FpToUi],
    };
    let [dividend, divisor] = [a, b].map(|operand| w.cast(to_float, operand, float));
    let quotient = if divisor.ty.is_vector() {
        w.binary(BinaryOp::FDiv, dividend, divisor)
    } else {
        // A product with the reciprocal could fall just short of a whole quotient. The nudge is
        // larger than the rounding errors, yet too small to lift any other to the next integer.
        let reciprocal = w.binary(BinaryOp::FDiv, float.float_constant(1.0 + nudge), divisor);
        let reciprocals = w.splat_like(reciprocal, dividend);
        w.binary(BinaryOp::FMul, dividend, reciprocals)
    };
    float_to_integer(w, to_integer, quotient, a.ty)
}

/// Truncates floats to integers. One that is out of range gives some number, the same at each use.
///
/// Code generators differ in that number, except for signed integers of 32 and 64 bits, for which the
/// processor has instructions. So the other conversions are built from those.
pub fn float_to_integer(w: &mut Writer, op: CastOp, floats: Operand, element: Type) -> Operand {
    let bits = element.element_bits();
    let whole = Type::int(bits.next_power_of_two().max(32));
    let mut integers = truncate_to_signed(w, floats, whole);
    if op == CastOp::FpToUi && bits == whole.element_bits() {
        let limit = floats.ty.float_constant(2.0_f64.powi(bits as i32 - 1));
        let is_large = w.compare(Predicate::FOge, floats, limit);
        let excess = w.binary(BinaryOp::FSub, floats, limit);
        let excess = truncate_to_signed(w, excess, whole);
        let sign_bit = w.binary_const(BinaryOp::Shl, excess.ty.constant(1), (bits - 1).into());
        let large = w.binary(BinaryOp::Or, excess, sign_bit);
        integers = w.select(is_large, large, integers);
    }
    w.cast(CastOp::Trunc, integers, element)
}

/// LLVM calls a result that is out of range poison. Freezing it is not enough if the float turns out to
/// be a constant, because the code generator reads a frozen constant poison from a register that it
/// never sets or preserves. The fence, which costs no instruction, hides constants from LLVM.
fn truncate_to_signed(w: &mut Writer, floats: Operand, element: Type) -> Operand {
    let hidden = w.intrinsic(Intrinsic::ArithmeticFence, &[floats]);
    let truncated = w.cast(CastOp::FpToSi, hidden, element);
    w.freeze(truncated)
}

/// Returns `1 / sqrt(x)` for `float`s, within 2 ulp. AVX-512 estimates 14 bits of it, also for
/// denormals, and one step of Newton's method supplies the rest.
pub fn reciprocal_square_root(w: &mut Writer, processor: Processor, x: Operand) -> Operand {
    let one = x.ty.constant(1.0_f32.to_bits().into());
    if !processor.has_mask_registers || x.ty.count() < 8 {
        let root = w.intrinsic(Intrinsic::Sqrt, &[x]);
        return w.binary(BinaryOp::FDiv, one, root);
    }
    let (instruction, width) = match x.ty.count() {
        16.. if processor.register_bits == 512 => (Intrinsic::X86Rsqrt512, 16),
        _ => (Intrinsic::X86Rsqrt256, 8),
    };
    let all_lanes = Type::int(width).constant(u64::MAX);
    let mut pieces = w.split(x, width);
    for piece in &mut pieces {
        *piece = w.intrinsic(instruction, &[*piece, piece.ty.constant(0), all_lanes]);
    }
    let estimate = w.concat(&pieces);

    // The step is `y + y / 2 * (1 - x * y * y)`, where `y` is the estimate.
    let root = w.binary(BinaryOp::FMul, x, estimate);
    let negated_root = w.negate_float(root);
    let error = w.intrinsic(Intrinsic::Fma, &[negated_root, estimate, one]);
    // For 0 and infinity the error is a NaN. Any positive number in its place keeps the estimate,
    // which is then exact.
    let is_number = w.compare(Predicate::FOlt, error, one);
    let error = w.select(is_number, error, one);
    let half = w.binary(BinaryOp::FMul, estimate, x.ty.float_constant(0.5));
    w.intrinsic(Intrinsic::Fma, &[half, error, estimate])
}
