//! Finds the values of a function that may be undefined, so that no others get tags.
//!
//! It also finds those that may be mere copies. Any other value is a result of arithmetic for
//! certain, so its tags need the bit `COMPUTED` only when they are stored or merged with a copy's.

use super::choices::Choice;
use super::private::PrivateShadows;
use super::tags;
use crate::builtin::Primitive;
use crate::check::markers::Marker;
use crate::llvm::{Layout, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// How the result of an instruction depends on undefined data.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The result counts as defined.
    None,
    /// The result comes from memory that may be unwritten.
    Reads,
    /// The result is undefined if a divisor is 0.
    Divides,
    /// The result consists of bytes of the operands.
    Moves,
    Computes,
}

pub struct Flow<'m> {
    undefined: FxHashSet<Value<'m>>,
    copies: FxHashSet<Value<'m>>,
    /// The results of `and` and of shifts that are stored or combined with other bits. A byte of
    /// theirs that is partly defined must count as defined, since the rest may be masked away later.
    merged: FxHashSet<Value<'m>>,
}

impl<'m> Flow<'m> {
    pub fn find(
        layout: Layout,
        instructions: &[Value<'m>],
        private: &PrivateShadows<'m>,
        choices: &[Choice<'m>],
    ) -> Self {
        let mut outcomes: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for choice in choices {
            let own = outcomes.entry(choice.condition()).or_default();
            own.extend(choice.outcomes());
        }
        let role = |value| role_of(layout, private, value);
        let spread = |is_source: fn(Role) -> bool, passes_on: fn(Role) -> bool| {
            let sources = instructions.iter().copied();
            let mut pending: Vec<_> = sources.filter(|&value| is_source(role(value))).collect();
            let mut found: FxHashSet<_> = pending.iter().copied().collect();
            while let Some(value) = pending.pop() {
                let users = value.users().filter(|&user| passes_on(role(user)));
                // To be chosen by a condition is to be computed from it.
                let chosen = outcomes.get(&value).filter(|_| passes_on(Role::Computes));
                let chosen = chosen.into_iter().flatten().copied();
                let users = users.chain(chosen.filter(|&phi| role(phi) != Role::None));
                pending.extend(users.filter(|&user| found.insert(user)));
            }
            found
        };
        Self {
            undefined: spread(
                |role| matches!(role, Role::Reads | Role::Divides),
                |role| matches!(role, Role::Moves | Role::Computes),
            ),
            copies: spread(|role| role == Role::Reads, |role| role == Role::Moves),
            merged: instructions.iter().copied().filter(is_merged).collect(),
        }
    }

    pub fn may_be_undefined(&self, value: Value<'m>) -> bool {
        self.undefined.contains(&value)
    }

    pub fn may_be_copy(&self, value: Value<'m>) -> bool {
        self.copies.contains(&value)
    }

    pub fn is_merged(&self, value: Value<'m>) -> bool {
        self.merged.contains(&value)
    }
}

fn role_of<'m>(layout: Layout, private: &PrivateShadows<'m>, value: Value<'m>) -> Role {
    use Opcode::*;
    let Some(opcode) = value.opcode() else {
        return Role::None;
    };
    if tags::type_for(layout, value.ty()).is_none() {
        return Role::None;
    }
    let is_condition = tags::is_condition(value.ty());
    match opcode {
        LLVMLoad if !is_condition && private.may_give_tags(value.operand(0)) => Role::Reads,
        LLVMBitCast if is_condition || tags::is_condition(value.operand(0).ty()) => Role::None,
        LLVMPHI | LLVMSelect | LLVMFreeze | LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt
        | LLVMIntToPtr | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMExtractElement
        | LLVMInsertElement | LLVMShuffleVector | LLVMAnd | LLVMOr | LLVMShl | LLVMLShr
        | LLVMAShr => Role::Moves,
        LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMXor
        | LLVMFNeg | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMICmp | LLVMFCmp
        | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPTrunc | LLVMFPExt
        | LLVMGetElementPtr => Role::Computes,
        LLVMCall => role_of_call(value),
        _ => Role::None,
    }
}

fn role_of_call(call: Value) -> Role {
    match (Marker::called_by(call), Primitive::called_by(call)) {
        (Some(Marker::Unwritten), _) => Role::Reads,
        (Some(Marker::Quotient), _) => Role::Divides,
        (Some(Marker::Result), _) => Role::Computes,
        (_, Some(Primitive::Shuffle | Primitive::First)) => Role::Moves,
        (_, Some(Primitive::Reduce | Primitive::Scan)) => Role::Computes,
        _ if call.callee().is_some_and(Value::is_llvm_intrinsic) => Role::Computes,
        _ => Role::None,
    }
}

/// A value is not merged if it is only tested, converted, or used in arithmetic or as an index.
fn is_merged(value: &Value) -> bool {
    use Opcode::*;
    let only_reads = |user: Value| {
        matches!(
            user.opcode(),
            Some(LLVMICmp | LLVMSwitch | LLVMGetElementPtr | LLVMUIToFP | LLVMSIToFP | LLVMMul)
        )
    };
    let extends_to_read = |user: Value| {
        matches!(user.opcode(), Some(LLVMZExt | LLVMSExt)) && user.users().all(only_reads)
    };
    let is_harmless = |user| only_reads(user) || extends_to_read(user);
    matches!(
        value.opcode(),
        Some(LLVMAnd | LLVMLShr | LLVMAShr | LLVMShl)
    ) && !value.users().all(is_harmless)
}
