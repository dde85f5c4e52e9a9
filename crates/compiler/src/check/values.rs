//! What the checks that a kernel makes by itself need to know about LLVM's values, and how they call
//! primitives.

use crate::builtin::Primitive;
use crate::llvm::{Attribute, Block, Builder, Effects, Opcode, Type, Value};
use rustc_hash::FxHashSet;

pub use super::access::assigned_components;

pub fn is_phi(value: &Value) -> bool {
    value.opcode() == Some(Opcode::LLVMPHI)
}

pub fn is_lifetime_hint(value: Value) -> bool {
    let callee = value.callee();
    callee.is_some_and(|callee| callee.name().starts_with("llvm.lifetime."))
}

/// Returns the pointer that `pointer` was derived from by offsets and casts.
pub fn root_of(mut pointer: Value) -> Value {
    while let Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) = pointer.opcode() {
        pointer = pointer.operand(0);
    }
    pointer
}

/// Returns the blocks that can run, each after those that dominate it.
pub fn blocks_in_order(function: Value) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending: Vec<_> = function.blocks().take(1).collect();
    // A block is found through a predecessor, and so after all the blocks that dominate it.
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            order.push(block);
            pending.extend(block.successors());
        }
    }
    order
}

/// Shuffles `first` and `second` as the instruction `shuffle` does its operands. An element that it
/// leaves open, such as the fourth of a `float3`, is 0.
pub fn shuffle_like<'m>(
    b: &Builder<'_, 'm>,
    shuffle: Value<'m>,
    first: Value<'m>,
    second: Value<'m>,
) -> Value<'m> {
    let picks: Vec<_> = shuffle.shuffle_mask().map(|at| at.unwrap_or(0)).collect();
    let picked = b.shuffle(first, second, &picks);
    let kept = shuffle.shuffle_mask().enumerate();
    let kept: Vec<_> = kept
        .map(|(at, pick)| pick.map_or(picks.len(), |_| at))
        .collect();
    b.shuffle(picked, picked.ty().zero(), &kept)
}

/// Calls the overload of the function `name` that has the types of `arguments` and of `result`.
pub fn call_overload<'m>(
    b: &Builder<'_, 'm>,
    name: &str,
    arguments: &[Value<'m>],
    result: Type<'m>,
) -> Value<'m> {
    let ty = Type::function(result, arguments.iter().map(|argument| argument.ty()));
    let types = format!("{ty:?}").replace(|c: char| !c.is_alphanumeric(), "_");
    b.call_named(&format!("{name}.{types}"), result, arguments)
}

pub fn call_primitive<'m>(
    b: &Builder<'_, 'm>,
    primitive: Primitive,
    arguments: &[Value<'m>],
    result: Type<'m>,
    effects: Effects,
) -> Value<'m> {
    let call = call_overload(b, primitive.name(), arguments, result);
    let callee = call.callee().expect("the call is direct");
    callee.set_effects(effects);
    call
}

/// Calls a primitive that moves or combines the values of lanes.
pub fn across_lanes<'m>(
    b: &Builder<'_, 'm>,
    primitive: Primitive,
    arguments: &[Value<'m>],
    result: Type<'m>,
) -> Value<'m> {
    let call = call_overload(b, primitive.name(), arguments, result);
    let callee = call.callee().expect("the call is direct");
    callee.add_attribute(Attribute::Convergent);
    callee.add_attribute(Attribute::NoUnwind);
    call
}
