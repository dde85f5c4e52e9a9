//! Finds the branches that only choose between values, as in `a > b ? a : b` or `if (x) found = true`.
//!
//! Such a branch is a `select` that the optimiser has yet to make. So an undefined condition is no
//! fault there. It makes the chosen value undefined, and the program may still discard that.

use crate::builtin::Primitive;
use crate::check::values::is_phi;
use crate::llvm::{Block, Opcode, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most blocks between a choice and its end.
const MOST_BLOCKS: usize = 16;

pub struct Choice<'m> {
    pub branch: Value<'m>,
    /// The block of the branch, and then those between it and the end. They have no effects and no
    /// loop, and only the branch leads to them.
    pub blocks: Vec<Block<'m>>,
    /// The block in which the two sides meet.
    pub end: Block<'m>,
}

impl<'m> Choice<'m> {
    pub fn condition(&self) -> Value<'m> {
        self.branch.operand(0)
    }

    /// Returns the values that the choice may give to `phi`, which is at its end.
    pub fn alternatives(&self, phi: Value<'m>) -> Vec<Value<'m>> {
        let own = phi
            .incoming()
            .filter(|(_, from)| self.blocks.contains(from));
        own.map(|(value, _)| value).collect()
    }

    /// Returns the phis whose value depends on the condition.
    pub fn outcomes(&self) -> impl Iterator<Item = Value<'m>> {
        let phis = self.end.instructions().take_while(is_phi);
        phis.filter(|&phi| {
            self.alternatives(phi)
                .windows(2)
                .any(|two| two[0] != two[1])
        })
    }
}

pub fn find<'m>(function: Value<'m>, instructions: &[Value<'m>]) -> Vec<Choice<'m>> {
    let position: FxHashMap<Block, usize> = function.blocks().zip(0..).collect();
    let mut entries: FxHashMap<Block, usize> = FxHashMap::default();
    for next in function.blocks().flat_map(Block::successors) {
        *entries.entry(next).or_default() += 1;
    }
    let is_pure: FxHashMap<Block, bool> = (function.blocks())
        .map(|block| (block, block.instructions().all(has_no_effect)))
        .collect();

    // Only edges that lead forwards are followed, so each block is visited after its predecessors.
    let choice = |&branch: &Value<'m>| {
        let mut blocks = vec![branch.block()?];
        // The blocks that have been reached, by position, each with the number of edges to it.
        let mut reached: BTreeMap<usize, (Block, usize)> = BTreeMap::new();
        while blocks.len() <= MOST_BLOCKS {
            let last = *blocks.last()?;
            for next in last.successors() {
                let at = Some(position[&next]).filter(|&at| at > position[&last])?;
                reached.entry(at).or_insert((next, 0)).1 += 1;
            }
            let (_, (next, edges)) = reached.pop_first()?;
            if reached.is_empty() {
                return Some(Choice {
                    branch,
                    blocks,
                    end: next,
                });
            }
            blocks.push(Some(next).filter(|next| is_pure[next] && edges == entries[next])?);
        }
        None
    };
    let is_fork =
        |value: &&Value| value.opcode() == Some(Opcode::LLVMBr) && value.operand_count() > 1;
    instructions
        .iter()
        .filter(is_fork)
        .filter_map(choice)
        .collect()
}

fn has_no_effect(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(LLVMLoad) => !instruction.is_atomic() && !instruction.is_volatile_load(),
        Some(LLVMCall) => {
            let writes = instruction.is_memory_copy() || instruction.is_memory_fill();
            let primitive = Primitive::called_by(instruction);
            matches!(primitive, Some(Primitive::Marker | Primitive::ReadId))
                || matches!(primitive, Some(Primitive::Count | Primitive::Statement))
                || !writes && instruction.callee().is_some_and(Value::is_llvm_intrinsic)
        }
        Some(LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence) => false,
        Some(LLVMRet | LLVMUnreachable) => false,
        _ => true,
    }
}
