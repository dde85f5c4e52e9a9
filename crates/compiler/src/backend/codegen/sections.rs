//! Cuts a long function into sections, which pass values to each other through the stack.
//!
//! LLVM's register allocator spends time on a value in every block through which it is live, and
//! more than linear time on a value with many uses. A long kernel has many values that live from its
//! start to its end, such as the addresses and limits of surfaces, so that time is quadratic. Most of
//! those values end up on the stack in any case.
//!
//! A *section* is a run of consecutive blocks. A value that a distant section uses is stored once,
//! and that section loads it once, outside its loops:
//!
//! ```text
//! a = ...                     a = ...; store a, slot
//! ...                   =>    ...
//! loop { use a }; use a       b = load slot; loop { use b }; use b
//! ```
//!
//! Assumes nothing about the order of the blocks, but the result is best if each loop's blocks are
//! consecutive and only its back edges lead to an earlier block, which is how they are emitted.

use crate::llvm::{Block, Editor, Opcode, Value};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// This many values, those with the most distant uses, are left to the register allocator. Without
/// that, a loop around a `switch` of 350 cases ran 20% slower.
const KEPT_IN_REGISTERS: usize = 12;

/// Cuts `function` into sections of about `length` instructions.
pub fn cut<'m>(editor: &Editor<'m>, function: Value<'m>, length: usize) {
    let sections = Sections::new(function, length);
    // A condition is cheaper to compute again than to store and load.
    for (comparison, uses) in sections.distant_uses(is_comparison) {
        for uses in group_by(uses, |each| each.block) {
            let place = sections.place_for(&uses, uses[0].block);
            redirect(editor, &uses, editor.before(place).copy(comparison));
        }
    }
    let first = function.instructions().next();
    let first = first.expect("the function has a body");
    let mut distant = sections.distant_uses(can_be_stored);
    distant.sort_by_key(|(_, uses)| Reverse(uses.len()));
    for (value, uses) in distant.into_iter().skip(KEPT_IN_REGISTERS) {
        let slot = editor.before(first).alloca(value.ty());
        let mut later = std::iter::successors(value.next_instruction(), |i| i.next_instruction());
        let after = later.find(|&each| !is_phi(each)).unwrap_or(first);
        editor.before(after).store(value, slot);
        for uses in group_by(uses, |each| sections.root_of(each.block)) {
            let common = sections.common_dominator(uses.iter().map(|each| each.block));
            let block = sections.outside_loops(common.expect("the blocks have one root"));
            let place = sections.place_for(&uses, block);
            redirect(editor, &uses, editor.before(place).load(value.ty(), slot));
        }
    }
}

fn is_phi(value: Value) -> bool {
    value.opcode() == Some(Opcode::LLVMPHI)
}

fn is_comparison(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::LLVMICmp | Opcode::LLVMFCmp))
}

/// The address of a stack variable takes no register, and a SIMD vector of bits is slow to store.
fn can_be_stored(value: Value) -> bool {
    let elements = value.ty().elements();
    value.opcode() != Some(Opcode::LLVMAlloca)
        && elements.is_none_or(|(element, _)| element.bits() != Some(1))
}

/// One operand of an instruction.
struct Use<'m> {
    user: Value<'m>,
    operand: u32,
    /// The block that needs the value. For a phi, that is the block from which the value comes.
    block: usize,
}

fn redirect<'m>(editor: &Editor<'m>, uses: &[Use<'m>], to: Value<'m>) {
    for each in uses {
        editor.set_operand(each.user, each.operand, to);
    }
}

fn group_by<T>(items: Vec<T>, key: impl Fn(&T) -> usize) -> impl Iterator<Item = Vec<T>> {
    let mut groups: BTreeMap<usize, Vec<T>> = BTreeMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups.into_values()
}

/// The sections of one function. A block is named by its position, which indexes the lists.
struct Sections<'m> {
    blocks: Vec<Block<'m>>,
    positions: FxHashMap<Block<'m>, usize>,
    /// The number of each block's section. Two sections have consecutive numbers only if a value
    /// may pass from the one to the other in a register.
    section: Vec<usize>,
    /// A dominator of each block within its section. A block for which none is known is a *root*.
    parent: Vec<Option<usize>>,
    /// Whether the block is in a loop that is no longer than a section.
    is_in_short_loop: Vec<bool>,
}

impl<'m> Sections<'m> {
    fn new(function: Value<'m>, length: usize) -> Self {
        let blocks: Vec<Block> = function.blocks().collect();
        let positions: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        // The number of instructions before each block.
        let mut starts = vec![0];
        for (at, block) in blocks.iter().enumerate() {
            for next in block.successors() {
                predecessors[positions[&next]].push(at);
            }
            starts.push(starts[at] + block.instructions().count());
        }

        let mut sections = Self {
            blocks,
            positions,
            section: Vec::new(),
            parent: Vec::new(),
            is_in_short_loop: Vec::new(),
        };
        let (mut number, mut first, mut after_loops) = (0, 0, 0);
        for (at, from) in predecessors.iter().enumerate() {
            let latch = from.iter().copied().max().filter(|&last| last >= at);
            // A loop with a second entry, as after a barrier, counts as a long one.
            let short_latch = latch.filter(|&latch| {
                let mut inner = predecessors[at + 1..=latch].iter().flatten();
                starts[latch + 1] - starts[at] <= length
                    && inner.all(|from| (at..=latch).contains(from))
            });
            if latch != short_latch {
                // Whatever a long loop uses from before it would be live in all of it.
                (number, first) = (number + 2, at);
            } else if at >= after_loops && starts[at] - starts[first] >= length {
                (number, first) = (number + 1, at);
            }
            after_loops = after_loops.max(short_latch.map_or(0, |latch| latch + 1));

            let earlier = from.iter().copied().filter(|&from| from < at);
            let is_entered = at == first || earlier.clone().any(|from| from < first);
            let parent = sections.common_dominator(earlier).filter(|_| !is_entered);
            sections.parent.push(parent);
            sections.section.push(number);
            sections.is_in_short_loop.push(at < after_loops);
        }
        sections
    }

    /// Returns the nearest common ancestor of `blocks`, unless they have different roots.
    fn common_dominator(&self, mut blocks: impl Iterator<Item = usize>) -> Option<usize> {
        let first = blocks.next()?;
        blocks.try_fold(first, |mut a, mut b| {
            while a != b {
                let later = if a > b { &mut a } else { &mut b };
                *later = self.parent[*later]?;
            }
            Some(a)
        })
    }

    fn ancestors(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(block), |&each| self.parent[each])
    }

    fn root_of(&self, block: usize) -> usize {
        self.ancestors(block).last().unwrap_or(block)
    }

    /// Returns the nearest of `block` and its ancestors that is in no short loop, or else its root.
    fn outside_loops(&self, block: usize) -> usize {
        let mut ancestors = self.ancestors(block);
        let outside = ancestors.find(|&each| !self.is_in_short_loop[each]);
        outside.unwrap_or_else(|| self.root_of(block))
    }

    /// Returns the last instruction of `block` before which a value for all of `uses` can be made.
    fn place_for(&self, uses: &[Use<'m>], block: usize) -> Value<'m> {
        let mut inside = uses.iter().filter(|each| each.block == block);
        let first = inside.find(|each| !is_phi(each.user));
        first.map_or_else(|| self.blocks[block].terminator(), |each| each.user)
    }

    /// Returns the `wanted` values that are used outside their own section and the next, with those
    /// uses in order.
    fn distant_uses(&self, wanted: fn(Value) -> bool) -> Vec<(Value<'m>, Vec<Use<'m>>)> {
        let mut found: Vec<(Value, Vec<Use>)> = Vec::new();
        let mut indices = FxHashMap::default();
        let mut note = |value: Value<'m>, user, operand, block: usize| {
            let home = match value.block() {
                Some(home) => self.positions[&home],
                None if value.is_parameter() => 0,
                None => return,
            };
            let distance = self.section[block].wrapping_sub(self.section[home]);
            if distance > 1 && wanted(value) {
                let index = *indices.entry(value).or_insert_with(|| {
                    found.push((value, Vec::new()));
                    found.len() - 1
                });
                found[index].1.push(Use {
                    user,
                    operand,
                    block,
                });
            }
        };
        for (at, block) in self.blocks.iter().enumerate() {
            for user in block.instructions() {
                if is_phi(user) {
                    for (operand, (value, from)) in (0..).zip(user.incoming()) {
                        note(value, user, operand, self.positions[&from]);
                    }
                } else {
                    for (operand, value) in (0..).zip(user.operands()) {
                        note(value, user, operand, at);
                    }
                }
            }
        }
        found
    }
}
