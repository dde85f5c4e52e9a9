//! The arithmetic on tags that the rules share.
//!
//! The tags of a number or a pointer are an integer of its size, and those of a vector are a vector
//! of such integers. A condition has 32 bits of tags, since that is how SIMD code holds conditions.

use crate::llvm::Opcode::{LLVMAdd, LLVMAnd, LLVMLShr, LLVMOr, LLVMShl, LLVMSub};
use crate::llvm::{Builder, Layout, Type, Value};
use softgen_abi::check::shadow::{COMPUTED, ORIGIN, repeated};

/// Returns the type of the tags of a `ty`. Values of other types always count as defined.
pub fn type_for<'m>(layout: Layout, ty: Type<'m>) -> Option<Type<'m>> {
    let bits = match ty.scalar().bits() {
        Some(1) => 32,
        Some(bits @ (8 | 16 | 32 | 64)) => bits,
        None if ty.address_space().is_some() => layout.pointer_bits(),
        _ => return None,
    };
    Some(ty.with_int_elements(bits))
}

/// Is like [`type_for`], but only for types whose tags have the layout of the value in memory.
pub fn stored_type_for<'m>(layout: Layout, ty: Type<'m>) -> Option<Type<'m>> {
    type_for(layout, ty).filter(|_| !is_condition(ty))
}

pub fn is_condition(ty: Type) -> bool {
    ty.scalar().bits() == Some(1)
}

pub fn element_bits(value: Value) -> u32 {
    let bits = value.ty().scalar().bits();
    bits.expect("the value is a number or a vector")
}

/// Returns the top bit of each byte of `tags` that has an origin.
fn top_bits<'m>(b: &Builder<'_, 'm>, tags: Value<'m>) -> Value<'m> {
    let origins = b.each_const(LLVMAnd, tags, repeated(ORIGIN));
    let carried = b.each_const(LLVMAdd, origins, repeated(ORIGIN));
    b.each_const(LLVMAnd, carried, repeated(COMPUTED))
}

/// Fills each byte whose top bit is set, given nothing but top bits.
fn fill_bytes<'m>(b: &Builder<'_, 'm>, top: Value<'m>) -> Value<'m> {
    let rest = b.each(LLVMSub, top, b.each_const(LLVMLShr, top, 7));
    b.each(LLVMOr, top, rest)
}

pub fn mark_computed<'m>(b: &Builder<'_, 'm>, tags: Value<'m>) -> Value<'m> {
    b.each(LLVMOr, tags, top_bits(b, tags))
}

/// Returns a mask with all the bits of each byte of `value` that is not 0.
pub fn set_bytes<'m>(b: &Builder<'_, 'm>, value: Value<'m>) -> Value<'m> {
    let own = b.each_const(LLVMAnd, value, repeated(COMPUTED));
    fill_bytes(b, b.each(LLVMOr, own, top_bits(b, value)))
}

/// Keeps the tags of the elements for which `condition` holds.
pub fn only_if<'m>(b: &Builder<'_, 'm>, condition: Value<'m>, tags: Value<'m>) -> Value<'m> {
    match tags.is_zero() {
        true => tags,
        false => b.choose(condition, tags, tags.ty().zero()),
    }
}

/// Keeps the tags of the elements whose bytes are all alike. That is safe for any operation that
/// moves bytes within an element, wherever it moves them.
pub fn only_whole<'m>(b: &Builder<'_, 'm>, tags: Value<'m>) -> Value<'m> {
    let bits = element_bits(tags);
    if bits == 8 {
        return tags;
    }
    let upper = b.each_const(LLVMLShr, tags, 8);
    let lower = b.each_const(LLVMAnd, tags, u64::MAX >> (72 - bits));
    only_if(b, b.equals(b.each(LLVMSub, upper, lower), 0), tags)
}

/// Gives `tags` the type `ty`, for a result whose every element depends on all the bytes of the
/// matching element. If the shapes differ, it depends on all elements.
pub fn convert<'m>(b: &Builder<'_, 'm>, mut tags: Value<'m>, ty: Type<'m>) -> Value<'m> {
    if tags.is_zero() {
        return ty.zero();
    }
    let length = ty.vector_length();
    if tags.ty().vector_length() != length {
        let elements = b.elements(tags).into_iter();
        let all = elements.reduce(|all, next| b.larger(all, next));
        let all = convert(b, all.expect("no vector is empty"), ty.scalar());
        return b.broadcast(all, length);
    }
    let wanted = element_bits(ty.zero());
    while element_bits(tags) > wanted {
        let half = element_bits(tags) / 2;
        let upper = b.each_const(LLVMLShr, tags, half.into());
        tags = b.larger(b.resize_each(tags, half), b.resize_each(upper, half));
    }
    while element_bits(tags) < wanted {
        let half = element_bits(tags);
        let wide = b.resize_each(tags, 2 * half);
        tags = b.each(LLVMOr, wide, b.each_const(LLVMShl, wide, half.into()));
    }
    tags
}

/// Returns an `i32` that has some of the `tags` other than 0, if there are any.
pub fn summary<'m>(b: &Builder<'_, 'm>, tags: Value<'m>) -> Value<'m> {
    convert(b, tags, tags.ty().scalar().with_int_elements(32))
}
