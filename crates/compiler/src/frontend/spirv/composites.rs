//! Translates the instructions that build vectors, arrays and structs, and take them apart.

use super::binary::Operands;
use super::fault::{Result, require};
use super::translator::Translator;
use super::types::Type;
use super::value::{Value, list};

/// The index by which a shuffle leaves an element undefined.
const NO_ELEMENT: u32 = u32::MAX;

/// A vector may be put together from shorter ones.
pub fn construct(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let mut members = Vec::new();
    for value in t.values(operands)? {
        match ty.is_vector() && value.ty.is_vector() {
            true => members.extend(t.members(&value)?),
            false => members.push(value),
        }
    }
    t.compose(ty, members)
}

pub fn extract(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let whole = t.value_of_any_size(operands.word(0)?)?;
    let mut path = operands.from(1).0.iter();
    path.try_fold(whole, |value, &at| t.extract(&value, at.into()))
}

pub fn insert(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let [member, whole] = t.operands(operands)?;
    replace(t, &whole, operands.from(2).0, member)
}

/// Returns `whole` with `member` at the end of `path`.
fn replace(t: &mut Translator, whole: &Value, path: &[u32], member: Value) -> Result<Value> {
    match *path {
        [] => Ok(member),
        [at] => t.insert(whole, at.into(), &member),
        [at, ref rest @ ..] => {
            let part = t.extract(whole, at.into())?;
            let part = replace(t, &part, rest, member)?;
            t.insert(whole, at.into(), &part)
        }
    }
}

pub fn extract_dynamic(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let [vector, index] = t.operands(operands)?;
    let ty = vector.ty.scalar();
    t.emit(ty, format_args!("extractelement {vector}, {index}"))
}

pub fn insert_dynamic(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let [vector, element, index] = t.operands(operands)?;
    let text = format!("insertelement {vector}, {element}, {index}");
    t.emit(&vector.ty, text)
}

pub fn shuffle(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [first, second] = t.operands(operands)?;
    let choices = operands.from(2).0;
    require!(
        choices.len() == ty.width() as usize && first.ty.scalar() == ty.scalar(),
        "it does not make a {ty}"
    );
    if first.ty == second.ty && ty.is_vector() && t.body.is_some() {
        let index = Type::int(32);
        let mask = list(choices.iter().map(|&choice| match choice {
            NO_ELEMENT => Value::undefined(&index),
            _ => Value::int(choice),
        }));
        let mask = format!("{} <{mask}>", ty.with_scalar(&index));
        return t.emit(ty, format_args!("shufflevector {first}, {second}, {mask}"));
    }
    // LLVM's instruction takes neither vectors of two widths nor constants.
    let elements = choices
        .iter()
        .map(|&choice| match choice.checked_sub(first.ty.width()) {
            _ if choice == NO_ELEMENT => Ok(Value::undefined(ty.scalar())),
            None => t.extract(&first, choice.into()),
            Some(beyond) => t.extract(&second, beyond.into()),
        });
    let elements = elements.collect::<Result<_>>()?;
    t.compose(ty, elements)
}

pub fn copy_logical(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let value = t.operand(operands, 0)?;
    copy_members(t, &value, ty)
}

/// Copies an array or a struct into one of another type that has the same members.
fn copy_members(t: &mut Translator, value: &Value, ty: &Type) -> Result<Value> {
    if value.ty == *ty || !ty.is_aggregate() {
        return Ok(value.clone());
    }
    let members = (0..).zip(t.members(value)?);
    let members = members.map(|(at, member)| copy_members(t, &member, ty.member(at)?));
    let members = members.collect::<Result<_>>()?;
    t.compose(ty, members)
}

pub fn select(t: &mut Translator, _: &Type, operands: Operands) -> Result<Value> {
    let [condition, yes, no] = t.operands(operands)?;
    require!(condition.ty.is_bool(), "its condition is no truth value");
    t.select(&condition, &yes, &no)
}

/// Combines the elements of a vector with an operator.
pub fn reduce(t: &mut Translator, operation: &str, vector: &Value) -> Result<Value> {
    vector.ty.bits()?;
    let elements = t.members(vector)?;
    let mut others = elements[1..].iter();
    others.try_fold(elements[0].clone(), |so_far, element| {
        t.binary(operation, &so_far, element)
    })
}

pub fn reduce_operand(t: &mut Translator, operation: &str, operands: Operands) -> Result<Value> {
    let vector = t.operand(operands, 0)?;
    reduce(t, operation, &vector)
}
