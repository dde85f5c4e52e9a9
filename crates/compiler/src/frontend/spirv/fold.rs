//! Computes operations on constants. A specialisation constant may be an expression of others, and
//! LLVM has no constant expressions for arithmetic.
//!
//! Operations have LLVM's names. Each function returns `None` if it cannot give the result.

use super::types::{Shape, Type};
use super::value::{Form, Value};

/// Applies an operator or a comparison, whose result has the type `ty`.
pub fn binary(operation: &str, ty: &Type, left: &Value, right: &Value) -> Option<Value> {
    if ty.is_vector() {
        return each(ty, |at| {
            binary(
                operation,
                ty.scalar(),
                &left.member(at)?,
                &right.member(at)?,
            )
        });
    }
    // A shuffle leaves elements undefined, and any value will do for them.
    let [left, right] = &[left, right].map(|operand| match operand.form {
        Form::Undefined => Value::zero(&operand.ty),
        _ => operand.clone(),
    });
    let (a, b) = (left.bits()?, right.bits()?);
    let mut words = operation.split(' ');
    let name = words.next()?;
    if left.ty.is_float() {
        let (a, b) = (as_float(left)?, as_float(right)?);
        // A `double` has enough bits for the result to round to the right `float`.
        let result = match name {
            "fadd" => a + b,
            "fsub" => a - b,
            "fmul" => a * b,
            "fdiv" => a / b,
            _ => return None,
        };
        return from_float(ty, result);
    }
    let (signed_a, signed_b) = (as_signed(left)?, as_signed(right)?);
    let shift = u32::try_from(b).ok();
    let bits = match if name == "icmp" { words.next()? } else { name } {
        "add" => a.wrapping_add(b),
        "sub" => a.wrapping_sub(b),
        "mul" => a.wrapping_mul(b),
        "udiv" => a.checked_div(b)?,
        "urem" => a.checked_rem(b)?,
        "sdiv" => signed_a.checked_div(signed_b)? as u64,
        "srem" => signed_a.checked_rem(signed_b)? as u64,
        "shl" => a.checked_shl(shift?)?,
        "lshr" => a.checked_shr(shift?)?,
        "ashr" => signed_a.checked_shr(shift?)? as u64,
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "eq" => (a == b).into(),
        "ne" => (a != b).into(),
        "ult" => (a < b).into(),
        "ule" => (a <= b).into(),
        "ugt" => (a > b).into(),
        "uge" => (a >= b).into(),
        "slt" => (signed_a < signed_b).into(),
        "sle" => (signed_a <= signed_b).into(),
        "sgt" => (signed_a > signed_b).into(),
        "sge" => (signed_a >= signed_b).into(),
        _ => return None,
    };
    Some(Value::number(ty, bits))
}

pub fn cast(operation: &str, value: &Value, to: &Type) -> Option<Value> {
    if to.is_vector() && to.width() == value.ty.width() {
        return each(to, |at| cast(operation, &value.member(at)?, to.scalar()));
    }
    let bits = value.bits()?;
    let bits = match (operation, to.shape()) {
        ("bitcast", Shape::Int(_) | Shape::Float(_)) if to.size() == value.ty.size() => bits,
        ("zext" | "trunc", Shape::Int(_)) => bits,
        ("sext", Shape::Int(_)) => as_signed(value)? as u64,
        ("fptosi", Shape::Int(_)) => within(as_float(value)?, to, true)? as i64 as u64,
        ("fptoui", Shape::Int(_)) => within(as_float(value)?, to, false)? as u64,
        ("sitofp", Shape::Float(32)) => (as_signed(value)? as f32).to_bits().into(),
        ("uitofp", Shape::Float(32)) => (bits as f32).to_bits().into(),
        ("sitofp", _) => return from_float(to, as_signed(value)? as f64),
        ("uitofp", _) => return from_float(to, bits as f64),
        ("fpext" | "fptrunc", _) => return from_float(to, as_float(value)?),
        _ => return None,
    };
    Some(Value::number(to, bits))
}

pub fn select(condition: &Value, yes: &Value, no: &Value) -> Option<Value> {
    if condition.ty.is_vector() {
        return each(&yes.ty, |at| {
            select(&condition.member(at)?, &yes.member(at)?, &no.member(at)?)
        });
    }
    Some(if condition.bits()? != 0 { yes } else { no }.clone())
}

/// Makes a vector of the elements that `element` returns.
fn each(ty: &Type, element: impl Fn(u64) -> Option<Value>) -> Option<Value> {
    let elements: Option<_> = (0..ty.width().into()).map(element).collect();
    Some(Value::new(ty, Form::Members(elements?)))
}

pub fn as_signed(value: &Value) -> Option<i64> {
    let unused = 64 - value.ty.bits().ok()?;
    Some((value.bits()? << unused) as i64 >> unused)
}

fn as_float(value: &Value) -> Option<f64> {
    match value.ty.shape() {
        Shape::Float(32) => Some(f32::from_bits(value.bits()? as u32).into()),
        Shape::Float(64) => Some(f64::from_bits(value.bits()?)),
        _ => None,
    }
}

fn from_float(ty: &Type, number: f64) -> Option<Value> {
    match ty.shape() {
        Shape::Float(32) => Some(Value::number(ty, (number as f32).to_bits().into())),
        Shape::Float(64) => Some(Value::number(ty, number.to_bits())),
        _ => None,
    }
}

/// Returns `number` if the integer type `ty` can hold it.
fn within(number: f64, ty: &Type, is_signed: bool) -> Option<f64> {
    let end = 2_f64.powi(ty.bits().ok()? as i32 - i32::from(is_signed));
    let start = if is_signed { -end } else { 0.0 };
    (start..end).contains(&number.trunc()).then_some(number)
}
