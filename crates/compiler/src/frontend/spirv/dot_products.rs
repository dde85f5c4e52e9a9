//! Translates the instructions of `SPV_KHR_integer_dot_product`.

use super::binary::Operands;
use super::fault::{Result, require};
use super::translator::Translator;
use super::types::Type;
use super::value::Value;
use crate::builtin::signature::Class;

/// Returns the dot product of the first two operands, whose elements have these `classes`.
pub fn dot(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    classes: [Class; 2],
) -> Result<Value> {
    require!(ty.is_int() && !ty.is_vector(), "the result is no integer");
    let left = widened(t, ty, operands, 0, classes[0])?;
    let right = widened(t, ty, operands, 1, classes[1])?;
    let products = t.binary("mul", &left, &right)?;
    let mut sum = Value::zero(ty);
    for product in t.members(&products)? {
        sum = t.binary("add", &sum, &product)?;
    }
    Ok(sum)
}

/// Adds the third operand to the dot product. Only that last addition saturates.
pub fn accumulate(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    classes: [Class; 2],
) -> Result<Value> {
    let terms = [dot(t, ty, operands, classes)?, t.operand(operands, 2)?];
    require!(
        terms[1].ty == *ty,
        "the accumulator has another type than the result"
    );
    let [product, accumulator] = terms.map(|term| t.argument(term, classes[0]));
    t.builtin("add_sat", ty, &[product?, accumulator?])
}

/// Returns an operand as a vector of `ty`. A scalar holds four bytes.
fn widened(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    at: usize,
    class: Class,
) -> Result<Value> {
    let mut vector = t.operand(operands, at)?;
    require!(vector.ty.is_int(), "a factor has no integers");
    if !vector.ty.is_vector() {
        require!(
            vector.ty == Type::int(32),
            "a packed factor does not have 32 bits"
        );
        vector = t.reinterpret(&vector, &Type::vector(&Type::int(8), 4))?;
    }
    t.resize(&vector, ty.bits()?, class == Class::Signed)
}
