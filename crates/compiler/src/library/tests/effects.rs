//! Finds out what the body of each built-in does, and compares that with its row in the table.

use crate::builtin::signature::Type;
use crate::builtin::{Barrier, Builtin, IdQuery, Primitive, Role, Signature};
use crate::llvm::{Module, Opcode, Value};
use crate::space;
use std::collections::HashSet;

/// The properties that can be seen in a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Effects {
    observes_work_group: bool,
    uses_sub_groups: bool,
    has_barrier: bool,
    accesses_pixel: bool,
}

/// These have properties that the specification gives them, although their bodies need fewer.
const CLAIM_MORE: [&str; 4] = [
    // Arriving is a part of a barrier, but only waiting does anything.
    "intel_work_group_barrier_arrive",
    // The others are the only functions of their families that never look at a lane.
    "sub_group_ballot_bit_extract",
    "sub_group_barrier",
    "work_group_broadcast",
];

/// Checks every built-in that `module` defines, and returns them.
pub fn assert_properties_match_bodies(module: &Module) -> Vec<Builtin> {
    let mut checked = Vec::new();
    for function in module.functions() {
        let Some(builtin) = Builtin::of_symbol(function.name()) else {
            continue;
        };
        let properties = builtin.properties();
        let claimed = Effects {
            observes_work_group: properties.observes_work_group,
            uses_sub_groups: properties.uses_sub_groups,
            has_barrier: properties.barrier != Barrier::None,
            accesses_pixel: properties.role == Role::PixelAccess,
        };
        let mut expected = effects_of(function);
        if CLAIM_MORE.contains(&builtin.name()) {
            assert_ne!(claimed, expected, "{builtin:?} needs no exception");
            expected.observes_work_group |= claimed.observes_work_group;
            expected.uses_sub_groups |= claimed.uses_sub_groups;
            expected.has_barrier |= claimed.has_barrier;
        }
        assert_eq!(claimed, expected, "the row of {}", function.name());
        if matches!(
            properties.role,
            Role::SubGroupBarrier
                | Role::SubGroupCollective
                | Role::PairCollective
                | Role::NamedBarrier
        ) {
            assert!(properties.uses_sub_groups, "{builtin:?}");
        }
        checked.push(builtin);
    }
    checked
}

fn effects_of(function: Value) -> Effects {
    let mut effects = Effects::default();
    let mut accesses_global_memory = false;
    for instruction in reachable_instructions(function) {
        match Primitive::called_by(instruction) {
            Some(Primitive::Id) => {
                let query = instruction.operand(0).as_u64();
                note_query(&mut effects, query.and_then(IdQuery::from_number).unwrap());
            }
            Some(Primitive::Barrier) => effects.has_barrier = true,
            // A memory fence orders the lanes too, which does not depend on the sub-group's size.
            Some(Primitive::LaneBarrier) | None => {}
            Some(primitive) => effects.uses_sub_groups |= primitive.is_collective(),
        }
        let is_access = matches!(
            instruction.opcode(),
            Some(Opcode::LLVMLoad | Opcode::LLVMStore)
        );
        for operand in instruction.operands() {
            let space = operand.ty().address_space();
            accesses_global_memory |= is_access && space == Some(space::GLOBAL);
            effects.observes_work_group |=
                operand.is_global_variable() && space == Some(space::LOCAL);
        }
    }
    effects.observes_work_group |= effects.uses_sub_groups || effects.has_barrier;

    // Block reads and writes may go beyond the edges of an image, so they have no pixel to check.
    let takes_image = Signature::demangle(function.name())
        .is_some_and(|overload| matches!(overload.params[..], [Type::Image(_), ..]));
    effects.accesses_pixel = takes_image && accesses_global_memory && !effects.uses_sub_groups;
    effects
}

fn note_query(effects: &mut Effects, query: IdQuery) {
    use IdQuery::*;
    match query {
        GlobalId | GlobalSize | GlobalOffset | WorkDim => {}
        LocalId | GroupId | LocalSize | EnqueuedLocalSize | GroupCount | LocalLinearId => {
            effects.observes_work_group = true;
        }
        SubGroupId | Lane | Lanes => effects.uses_sub_groups = true,
    }
}

/// Returns the instructions of `function` and of all that it calls, directly or not.
fn reachable_instructions(function: Value) -> Vec<Value> {
    let mut seen = HashSet::from([function]);
    let mut pending = vec![function];
    let mut instructions = Vec::new();
    while let Some(function) = pending.pop() {
        for instruction in function.instructions() {
            pending.extend(instruction.callee().filter(|&callee| seen.insert(callee)));
            instructions.push(instruction);
        }
    }
    instructions
}
