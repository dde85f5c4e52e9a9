//! Translates arithmetic and the conversions of numbers.

use super::binary::Operands;
use super::builtin_calls::{scalar_of, width_suffix};
use super::composites;
use super::fault::{Fault, Result, require};
use super::translator::Translator;
use super::types::Type;
use super::value::Value;
use crate::builtin::signature::Class;
use spirv::{Decoration, FPFastMathMode, FPRoundingMode};

/// Each row has a permission that an instruction may be decorated with, and LLVM's flag for it.
const FAST_MATH: [(FPFastMathMode, &str); 7] = [
    (FPFastMathMode::NOT_NAN, " nnan"),
    (FPFastMathMode::NOT_INF, " ninf"),
    (FPFastMathMode::NSZ, " nsz"),
    (FPFastMathMode::ALLOW_RECIP, " arcp"),
    (FPFastMathMode::FAST, " fast"),
    (FPFastMathMode::ALLOW_CONTRACT, " contract"),
    (FPFastMathMode::ALLOW_REASSOC, " reassoc"),
];

/// Returns an integer operation with the promises that the current instruction makes.
fn with_wrap_flags(t: &Translator, name: &str) -> String {
    let mut operation = name.to_owned();
    for (decoration, flag) in [
        (Decoration::NoUnsignedWrap, " nuw"),
        (Decoration::NoSignedWrap, " nsw"),
    ] {
        if matches!(name, "add" | "sub" | "mul" | "shl") && t.index.has(t.result, decoration) {
            operation += flag;
        }
    }
    operation
}

/// Returns the suffix that names a rounding mode in a built-in.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    Ok(match Operands(&[mode]).case(0, FPRoundingMode::from_u32)? {
        FPRoundingMode::RTE => "_rte",
        FPRoundingMode::RTZ => "_rtz",
        FPRoundingMode::RTP => "_rtp",
        FPRoundingMode::RTN => "_rtn",
    })
}

/// Fails if the device cannot compute a result of the type `ty` as the current instruction asks.
pub fn check_float_result(t: &Translator, ty: &Type) -> Result<()> {
    if !t.input.has_fp64 && t.body.is_some() && *ty.scalar() == Type::float(64) {
        return Err(Fault::unavailable("the device has no double precision"));
    }
    match t.index.decoration(t.result, Decoration::FPRoundingMode) {
        Some(mode) if mode != FPRoundingMode::RTE as u32 => {
            Err(Fault::unsupported("arithmetic with directed rounding"))
        }
        _ => Ok(()),
    }
}

/// Applies a floating-point operator, with the liberties that the current instruction allows.
fn float_binary(t: &mut Translator, name: &str, left: &Value, right: &Value) -> Result<Value> {
    if !left.is_constant() || !right.is_constant() {
        check_float_result(t, &left.ty)?;
    }
    let mode = t.index.decoration(t.result, Decoration::FPFastMathMode);
    let mut mode = FPFastMathMode::from_bits_truncate(mode.unwrap_or(0));
    if t.contracts && !t.index.has(t.result, Decoration::NoContraction) {
        mode |= FPFastMathMode::ALLOW_CONTRACT;
    }
    let flags = FAST_MATH.iter().filter(|row| mode.contains(row.0));
    let operation = flags.fold(name.to_owned(), |text, row| text + row.1);
    t.binary(&operation, left, right)
}

pub fn operator(t: &mut Translator, name: &str, operands: Operands) -> Result<Value> {
    // Events are compared with `CLK_NULL_EVENT` as if they were integers.
    let [left, right] = t
        .operands(operands)?
        .map(|value| match value.ty.as_handle() {
            Some(_) => t.reinterpret(&value, &Type::int(64)),
            None => Ok(value),
        });
    t.binary(&with_wrap_flags(t, name), &left?, &right?)
}

pub fn float_operator(t: &mut Translator, name: &str, operands: Operands) -> Result<Value> {
    let [left, right] = t.operands(operands)?;
    float_binary(t, name, &left, &right)
}

/// A shift by the width or more gives some number in SPIR-V, but poison in LLVM. So the distance is
/// taken modulo the width, as the GPU does.
pub fn shift(t: &mut Translator, name: &str, operands: Operands) -> Result<Value> {
    let [value, distance] = t.operands(operands)?;
    let bits = value.ty.bits()?;
    let mut distance = t.resize(&distance, bits, false)?;
    if bits.is_power_of_two() {
        distance = t.binary_with("and", &distance, (bits - 1).into())?;
    }
    t.binary(&with_wrap_flags(t, name), &value, &distance)
}

pub fn negate(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let value = t.operand(operands, 0)?;
    if !ty.is_float() {
        return t.binary(&with_wrap_flags(t, "sub"), &Value::zero(ty), &value);
    }
    if !value.is_constant() {
        return t.emit(&value.ty, format_args!("fneg {value}"));
    }
    let bits = as_integer(t, &value)?;
    let negated = t.binary_with("xor", &bits, 1 << (ty.bits()? - 1))?;
    t.cast("bitcast", &negated, ty)
}

fn as_integer(t: &mut Translator, value: &Value) -> Result<Value> {
    let ty = value.ty.with_scalar(&Type::int(value.ty.bits()?));
    t.cast("bitcast", value, &ty)
}

pub fn not(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let value = t.operand(operands, 0)?;
    t.binary_with("xor", &value, u64::MAX)
}

/// Applies an intrinsic to the bits of an integer.
pub fn bit_operation(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    name: &str,
) -> Result<Value> {
    let value = t.operand(operands, 0)?;
    require!(value.ty.is_int(), "it takes an integer, not {}", value.ty);
    let result = t.intrinsic(name, &value.ty.clone(), &[value])?;
    t.resize(&result, ty.bits()?, false)
}

/// The result has the sign of the divisor.
pub fn signed_modulo(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let [dividend, divisor] = t.operands(operands)?;
    let remainder = t.binary("srem", &dividend, &divisor)?;
    let signs = t.binary("xor", &remainder, &divisor)?;
    let signs_differ = t.binary_with("icmp slt", &signs, 0)?;
    let is_inexact = t.binary_with("icmp ne", &remainder, 0)?;
    let needs_step = t.binary("and", &signs_differ, &is_inexact)?;
    let stepped = t.binary("add", &remainder, &divisor)?;
    t.select(&needs_step, &stepped, &remainder)
}

/// The result has the sign of the divisor.
pub fn float_modulo(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [dividend, divisor] = t.operands(operands)?;
    let remainder = call(t, "fmod", Class::Float, [&dividend, &divisor])?;
    let signed = call(t, "copysign", Class::Float, [&remainder, &divisor])?;
    let needs_step = t.binary("fcmp one", &remainder, &signed)?;
    let stepped = t.binary("fadd", &remainder, &divisor)?;
    check_float_result(t, ty)?;
    t.select(&needs_step, &stepped, &signed)
}

/// Calls a built-in that takes two numbers and returns another of their type.
fn call(t: &mut Translator, name: &str, class: Class, values: [&Value; 2]) -> Result<Value> {
    let [first, second] = values.map(|value| t.argument(value.clone(), class));
    t.builtin(name, &values[0].ty, &[first?, second?])
}

pub fn add_with_carry(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [left, right] = t.operands(operands)?;
    let sum = t.binary("add", &left, &right)?;
    let carry = t.binary("icmp ult", &sum, &left)?;
    let carry = t.resize(&carry, sum.ty.bits()?, false)?;
    t.compose(ty, vec![sum, carry])
}

pub fn subtract_with_borrow(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [left, right] = t.operands(operands)?;
    let difference = t.binary("sub", &left, &right)?;
    let borrow = t.binary("icmp ult", &left, &right)?;
    let borrow = t.resize(&borrow, difference.ty.bits()?, false)?;
    t.compose(ty, vec![difference, borrow])
}

pub fn wide_product(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    class: Class,
) -> Result<Value> {
    let [left, right] = t.operands(operands)?;
    let low = t.binary("mul", &left, &right)?;
    let high = call(t, "mul_hi", class, [&left, &right])?;
    t.compose(ty, vec![low, high])
}

pub fn scale(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let [vector, factor] = t.operands(operands)?;
    let factors = t.compose(&vector.ty, vec![factor; vector.ty.width() as usize])?;
    float_binary(t, "fmul", &vector, &factors)
}

pub fn dot(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let [left, right] = t.operands(operands)?;
    if left.ty.width() <= 4 {
        let [first, second] = [&left, &right].map(|it| t.argument(it.clone(), Class::Float));
        return t.builtin("dot", left.ty.scalar(), &[first?, second?]);
    }
    let products = float_binary(t, "fmul", &left, &right)?;
    composites::reduce(t, "fadd", &products)
}

/// Tests whether `number` is in one of `classes`, which has the bits of `llvm.is.fpclass`.
pub fn classify(t: &mut Translator, number: &Value, classes: u32) -> Result<Value> {
    require!(number.ty.is_float(), "it cannot classify {}", number.ty);
    let ty = number.ty.with_scalar(&Type::bool());
    let arguments = [number.clone(), Value::int(classes & 0x3ff)];
    t.intrinsic("is.fpclass", &ty, &arguments)
}

pub fn sign_bit(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let number = t.operand(operands, 0)?;
    let bits = as_integer(t, &number)?;
    t.binary_with("icmp slt", &bits, 0)
}

pub fn reinterpret(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let value = t.operand(operands, 0)?;
    t.reinterpret(&value, ty)
}

/// Rounds to what a `half` can hold as a normal number.
pub fn quantise(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    const SUBNORMAL: u32 = 0x090;
    let value = t.operand(operands, 0)?;
    let half = t.cast("fptrunc", &value, &ty.with_scalar(&Type::float(16)))?;
    let is_subnormal = classify(t, &half, SUBNORMAL)?;
    let rounded = t.cast("fpext", &half, ty)?;
    t.select(&is_subnormal, &Value::zero(ty), &rounded)
}

/// A conversion that saturates or names its rounding is a built-in, and any other is a cast.
pub fn convert(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    from: Class,
    to: Class,
) -> Result<Value> {
    use Class::{Float, Signed, Unsigned};
    let value = t.operand(operands, 0)?;
    let is_of = |ty: &Type, class| {
        if class == Float {
            ty.is_float()
        } else {
            ty.is_int()
        }
    };
    require!(
        is_of(&value.ty, from) && is_of(ty, to) && value.ty.width() == ty.width(),
        "it cannot convert {} to {ty}",
        value.ty
    );
    let has_float = from == Float || to == Float;
    let is_decorated = t.index.has(t.result, Decoration::SaturatedConversion);
    let saturates = to != Float && (is_decorated || !has_float && from != to);
    let mode = t.index.decoration(t.result, Decoration::FPRoundingMode);
    let mode = mode.filter(|_| has_float);
    if saturates || mode.is_some() {
        let name = format!(
            "convert_{}{}{}{}",
            scalar_of(ty, to)?.name().unwrap_or_default(),
            width_suffix(ty),
            if saturates { "_sat" } else { "" },
            mode.map_or(Ok(""), rounding_suffix)?,
        );
        let argument = t.argument(value, from)?;
        return t.builtin(&name, ty, &[argument]);
    }
    let operation = match (from, to) {
        (Float, Float) if value.ty.bits()? < ty.bits()? => "fpext",
        (Float, Float) => "fptrunc",
        (Float, Signed) => "fptosi",
        (Float, Unsigned) => "fptoui",
        (Signed, Float) => "sitofp",
        (Unsigned, Float) => "uitofp",
        _ => return t.resize(&value, ty.bits()?, from == Signed),
    };
    t.cast(operation, &value, ty)
}
