//! Finds the plain accesses that a program means as atomic ones.
//!
//! OpenCL C 1.2 has no atomic load or store, so programs write plain ones in their place:
//!
//! ```text
//! do old = *sum; while (atomic_cmpxchg(sum, old, f(old)) != old);    a peek
//! while (*flag == 0) {}                                              a poll, which is volatile
//! mem_fence(CLK_GLOBAL_MEM_FENCE); *flag = 1;                        a signal, which is volatile
//! ```
//!
//! These do not race with atomics or with each other. A poll also acquires, and a signal releases.
//! In global memory any other volatile read counts as a peek, and so does one that a branch tests, as
//! in a search that marks vertices. In local memory those more often show that a barrier is missing.

use crate::builtin::Primitive;
use crate::llvm::{Opcode, Value};
use crate::space;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::hash::{Hash, Hasher};

/// The most instructions through which an address or a loaded value is followed.
const DEPTH: u32 = 10;
/// The most instructions that one search of the control flow visits.
const REACH: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Idiom {
    Peek,
    Poll,
    Signal,
}

/// Returns the idiom of each access among `instructions` that has one.
pub fn find<'m>(instructions: &[Value<'m>]) -> FxHashMap<Value<'m>, Idiom> {
    let all = || instructions.iter().copied();
    let updated: FxHashSet<u64> = all().filter_map(updated_address).collect();
    let mut idioms: FxHashMap<_, _> = all()
        .filter(|each| each.opcode() == Some(Opcode::LLVMLoad) && !each.is_atomic())
        .filter_map(|load| Some((load, idiom_of_load(load, &updated)?)))
        .collect();

    if all().any(Value::is_volatile_store) {
        // Where nothing polls, the one use of a signal is to open a lock that atomics close.
        let has_poll = idioms.values().any(|&idiom| idiom == Idiom::Poll);
        let is_fence = |each: &Value| match Primitive::called_by(*each) {
            Some(Primitive::LaneBarrier) => true,
            primitive => has_poll && primitive == Some(Primitive::Barrier),
        };
        for fence in all().filter(is_fence) {
            follow(fence, |next| {
                if next.is_volatile_store() && (has_poll || next.operand(0).is_constant()) {
                    idioms.insert(next, Idiom::Signal);
                }
                next.opcode() != Some(Opcode::LLVMStore) || is_in(next.operand(1), space::PRIVATE)
            });
        }
    }
    idioms
}

fn idiom_of_load<'m>(load: Value<'m>, updated: &FxHashSet<u64>) -> Option<Idiom> {
    let pointer = load.operand(0);
    if is_in(pointer, space::PRIVATE) {
        return None;
    }
    // Past one of these phis, the same instructions give another address.
    let reaches = |goal: &dyn Fn(Value<'m>) -> bool| {
        let mut phis = FxHashSet::default();
        collect_phis(pointer, DEPTH, &mut phis);
        leads_to(load, goal, |next| phis.contains(&next))
    };
    if !updated.is_empty()
        && let address = fingerprint(pointer)
        && updated.contains(&address)
        && reaches(&|next| updated_address(next) == Some(address))
    {
        return Some(Idiom::Peek);
    }
    let is_local = is_in(pointer, space::LOCAL);
    if !load.is_volatile_load() {
        let is_test = !is_local && !updated.is_empty() && decides_branch(load, DEPTH / 3);
        return is_test.then_some(Idiom::Peek);
    }
    if decides_branch(load, DEPTH / 2) && reaches(&|next| next == load) {
        return Some(Idiom::Poll);
    }
    (!is_local).then_some(Idiom::Peek)
}

/// Tells whether `pointer` has, or was cast from, the address space `wanted`.
fn is_in(mut pointer: Value, wanted: u32) -> bool {
    while matches!(
        pointer.opcode(),
        Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMGetElementPtr)
    ) {
        pointer = pointer.operand(0);
    }
    pointer.ty().address_space() == Some(wanted)
}

/// Returns the fingerprint of the address that an atomic update changes.
fn updated_address(instruction: Value) -> Option<u64> {
    let is_update = matches!(
        instruction.opcode()?,
        Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg
    );
    is_update.then(|| fingerprint(instruction.operand(0)))
}

/// Returns a number that is the same for two addresses that are computed in the same way. The code
/// is not optimised yet, so each mention of `a[i]` has instructions of its own.
fn fingerprint(pointer: Value) -> u64 {
    fn add(value: Value, depth: u32, hasher: &mut FxHasher) {
        match value.opcode() {
            Some(Opcode::LLVMAddrSpaceCast) => add(value.operand(0), depth, hasher),
            None | Some(Opcode::LLVMPHI | Opcode::LLVMAlloca) => value.hash(hasher),
            Some(opcode) => {
                (opcode as u32).hash(hasher);
                for operand in value.operands().filter(|_| depth > 0) {
                    add(operand, depth - 1, hasher);
                }
            }
        }
    }
    let mut hasher = FxHasher::default();
    add(pointer, DEPTH, &mut hasher);
    hasher.finish()
}

/// Adds to `phis` those that `value` is computed from.
fn collect_phis<'m>(value: Value<'m>, depth: u32, phis: &mut FxHashSet<Value<'m>>) {
    match value.opcode() {
        Some(Opcode::LLVMPHI) => drop(phis.insert(value)),
        Some(_) if depth > 0 => {
            (value.operands()).for_each(|operand| collect_phis(operand, depth - 1, phis));
        }
        _ => {}
    }
}

fn decides_branch(value: Value, depth: u32) -> bool {
    value.users().any(|user| {
        user.opcode() == Some(Opcode::LLVMBr) || depth > 0 && decides_branch(user, depth - 1)
    })
}

/// Tells whether control can flow from `start` to a `goal`, without a barrier or an `obstacle`.
fn leads_to<'m>(
    start: Value<'m>,
    goal: impl Fn(Value<'m>) -> bool,
    obstacle: impl Fn(Value<'m>) -> bool,
) -> bool {
    let mut found = false;
    follow(start, |next| {
        found |= goal(next);
        !found && !obstacle(next) && Primitive::called_by(next) != Some(Primitive::Barrier)
    });
    found
}

/// Visits the instructions that may run after `start`, nearest blocks first. A path ends where
/// `visit` returns false.
fn follow<'m>(start: Value<'m>, mut visit: impl FnMut(Value<'m>) -> bool) {
    let mut entered = FxHashSet::default();
    let mut pending = std::collections::VecDeque::from_iter(start.next_instruction());
    for _ in 0..REACH {
        let Some(instruction) = pending.pop_front() else {
            return;
        };
        if !visit(instruction) {
            continue;
        }
        if let Some(next) = instruction.next_instruction() {
            pending.push_front(next);
        } else if let Some(block) = instruction.block() {
            let successors = block.successors().filter(|&next| entered.insert(next));
            pending.extend(successors.filter_map(|next| next.instructions().next()));
        }
    }
}
