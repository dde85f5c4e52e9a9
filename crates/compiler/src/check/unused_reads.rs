//! Finds the work-items that read a value and are certain not to use it.
//!
//! ```text
//! uint saved = *word;                     every work-item reads,
//! if (id == 0) *word = atomic_inc(p);     and only the first one's write races with the others,
//! ...
//! x = id ? table[id] : saved;             which drop what they have read
//! ```
//!
//! Such a race changes nothing, and a compiler may as well move the read into the branch. It is
//! recognised if each use of the value has a *guard*: a condition that depends only on ids, arguments
//! and constants, and so can be computed again at the read.

use super::probe::Prober;
use crate::builtin::Primitive;
use crate::llvm::{BinaryOp, Block, Opcode, Value};
use rustc_hash::FxHashMap;

/// The most instructions between a read and a guarded use, and in the computation of a guard.
const USE_DEPTH: u32 = 3;
const GUARD_DEPTH: u32 = 8;
/// The most branches between a guard and the use, and the most guards of one read.
const MOST_BRANCHES: usize = 8;
const MOST_GUARDS: usize = 4;

/// A use happens only if `condition` is `holds`.
#[derive(Clone, Copy)]
pub struct Guard<'m> {
    condition: Value<'m>,
    holds: bool,
}

pub struct GuardFinder<'m> {
    /// For each block that has predecessors, the only one, or `None` if it has several.
    predecessors: FxHashMap<Block<'m>, Option<Block<'m>>>,
}

impl<'m> GuardFinder<'m> {
    pub fn new(blocks: impl Iterator<Item = Block<'m>>) -> Self {
        let mut predecessors = FxHashMap::default();
        for block in blocks {
            for next in block.successors() {
                let only = predecessors.entry(next);
                only.and_modify(|only| *only = None).or_insert(Some(block));
            }
        }
        Self { predecessors }
    }

    /// Returns a guard for each use of what `load` reads. There may be no use at all.
    pub fn guards_of(&self, load: Value<'m>) -> Option<Vec<Guard<'m>>> {
        let mut guards = Vec::new();
        let is_guarded = load.opcode() == Some(Opcode::LLVMLoad)
            && !load.is_atomic()
            && !load.is_volatile_load()
            && self.collect(load, load, USE_DEPTH, &mut guards);
        is_guarded.then_some(guards)
    }

    /// Adds the guards of the uses of `value`, which comes from `load`. Tells whether all have one.
    fn collect(
        &self,
        load: Value<'m>,
        value: Value<'m>,
        depth: u32,
        guards: &mut Vec<Guard<'m>>,
    ) -> bool {
        value
            .users()
            .all(|user| match self.guard_of(load, value, user) {
                Some(guard) => {
                    guards.push(guard);
                    guards.len() <= MOST_GUARDS
                }
                None => {
                    let passes_it_on =
                        is_arithmetic(user) || user.opcode() == Some(Opcode::LLVMPHI);
                    passes_it_on && depth > 0 && self.collect(load, user, depth - 1, guards)
                }
            })
    }

    fn guard_of(&self, load: Value<'m>, value: Value<'m>, user: Value<'m>) -> Option<Guard<'m>> {
        let mut to = user.block()?;
        let only_predecessor = |block| {
            let is_after_load = Some(block) != load.block();
            self.predecessors
                .get(&block)
                .filter(|_| is_after_load)
                .copied()
                .flatten()
        };
        let mut from = match user.opcode()? {
            Opcode::LLVMPHI => {
                let mut edges = user.incoming().filter(|&(incoming, _)| incoming == value);
                edges
                    .next()
                    .filter(|_| edges.next().is_none())
                    .map(|(_, block)| block)
            }
            Opcode::LLVMSelect
                if user.operand(1) != user.operand(2)
                    && is_known_early(user.operand(0), GUARD_DEPTH) =>
            {
                let (condition, holds) = (user.operand(0), user.operand(1) == value);
                return Some(Guard { condition, holds });
            }
            _ => only_predecessor(to),
        };
        for _ in 0..MOST_BRANCHES {
            let branch = from?.terminator();
            if let [yes, no] = from?.successors().collect::<Vec<_>>()[..]
                && branch.opcode() == Some(Opcode::LLVMBr)
                && yes != no
                && is_known_early(branch.operand(0), GUARD_DEPTH)
            {
                let (condition, holds) = (branch.operand(0), yes == to);
                return Some(Guard { condition, holds });
            }
            to = from?;
            from = only_predecessor(to);
        }
        None
    }
}

/// Tells whether an instruction gives a scalar from its operands alone, and cannot be undefined.
fn is_arithmetic(value: Value) -> bool {
    use Opcode::*;
    let is_simple = matches!(
        value.opcode(),
        Some(
            LLVMAdd
                | LLVMSub
                | LLVMMul
                | LLVMAnd
                | LLVMOr
                | LLVMXor
                | LLVMTrunc
                | LLVMZExt
                | LLVMSExt
                | LLVMBitCast
                | LLVMICmp
                | LLVMSelect
        )
    );
    is_simple && value.block().is_some() && value.ty().bits().is_some()
}

/// Tells whether `value` can be computed anywhere in its function.
fn is_known_early(value: Value, depth: u32) -> bool {
    let is_computed =
        is_arithmetic(value) || Primitive::called_by(value) == Some(Primitive::ReadId);
    value.is_constant()
        || value.is_parameter()
        || is_computed && depth > 0 && value.operands().all(|each| is_known_early(each, depth - 1))
}

impl<'m> Prober<'_, 'm> {
    /// Computes the condition that some guard lets the value be used, and then its negation.
    pub fn is_used_and_unused(&self, guards: &[Guard<'m>]) -> [Value<'m>; 2] {
        // For one bit, adding 1 negates and a product is a conjunction.
        let one = self.editor.int(1, 1);
        let negate = |bit| self.builder.binary(BinaryOp::Add, bit, one);
        let is_unused = guards.iter().fold(one, |is_unused, guard| {
            let condition = self.compute_again(guard.condition);
            let blocks = if guard.holds {
                negate(condition)
            } else {
                condition
            };
            self.builder.binary(BinaryOp::Mul, is_unused, blocks)
        });
        [negate(is_unused), is_unused]
    }

    fn compute_again(&self, value: Value<'m>) -> Value<'m> {
        if value.block().is_none() {
            return value;
        }
        let operands: Vec<_> = value
            .operands()
            .map(|each| self.compute_again(each))
            .collect();
        let copy = self.builder.copy(value);
        for (index, operand) in (0..).zip(operands) {
            self.editor.set_operand(copy, index, operand);
        }
        copy
    }
}
