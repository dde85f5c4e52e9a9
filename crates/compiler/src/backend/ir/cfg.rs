//! The control-flow graph: the order of the blocks, their dominators, and the loops.

use super::*;
use crate::postorder::reverse_postorder;

/// Names an edge by the block that it leaves and its position among that block's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeRef {
    pub from: Block,
    pub index: usize,
}

/// A loop whose one back edge and one exit both leave its latch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub header: Block,
    pub latch: Block,
}

/// A snapshot of a function's control flow.
#[derive(PartialEq, Eq)]
pub struct Cfg {
    /// The reachable blocks. Only back edges lead to an earlier block. The blocks that a block
    /// dominates follow it without a gap, and so do the blocks of a [`Loop`], from header to latch.
    pub order: Vec<Block>,
    position: Vec<usize>,
    /// For the block at each position, the position after the last block that it dominates.
    subtree_end: Vec<usize>,
    idom: Vec<Block>,
    preds: Vec<Vec<EdgeRef>>,
}

const UNREACHED: usize = usize::MAX;

impl Cfg {
    pub fn new(f: &Function) -> Self {
        let reverse_postorder = block_order(f);
        let mut preds = vec![Vec::new(); f.block_count()];
        for &block in &reverse_postorder {
            for (index, edge) in f[block].exit.edges().iter().enumerate() {
                preds[edge.to.index()].push(EdgeRef { from: block, index });
            }
        }
        let idom = dominators(&reverse_postorder, &preds);

        let mut children = vec![Vec::new(); f.block_count()];
        for &block in reverse_postorder[1..].iter().rev() {
            children[idom[block.index()].index()].push(block);
        }
        let mut order = Vec::new();
        let mut position = vec![UNREACHED; f.block_count()];
        let mut stack = vec![Block::ENTRY];
        while let Some(block) = stack.pop() {
            position[block.index()] = order.len();
            order.push(block);
            stack.extend(&children[block.index()]);
        }
        let mut subtree_end: Vec<usize> = (1..=order.len()).collect();
        for (at, block) in order.iter().enumerate().rev() {
            let parent = position[idom[block.index()].index()];
            subtree_end[parent] = subtree_end[parent].max(subtree_end[at]);
        }
        Self {
            order,
            position,
            subtree_end,
            idom,
            preds,
        }
    }

    /// Where `block` stands in [`Self::order`].
    pub fn position(&self, block: Block) -> usize {
        self.position[block.index()]
    }

    /// The edges into `block`.
    pub fn edges_into(&self, block: Block) -> &[EdgeRef] {
        &self.preds[block.index()]
    }

    /// The block that each edge into `block` comes from.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.edges_into(block).iter().map(|edge| edge.from)
    }

    /// What each edge into `block` passes to its parameter number `param`.
    pub fn incoming<'a>(
        &'a self,
        f: &'a Function,
        block: Block,
        param: usize,
    ) -> impl Iterator<Item = Value> + 'a {
        self.edges_into(block)
            .iter()
            .map(move |&edge| f[edge].args[param])
    }

    /// The immediate dominator of `block`.
    pub fn idom(&self, block: Block) -> Block {
        self.idom[block.index()]
    }

    /// `block` and the blocks that it dominates.
    pub fn dominated(&self, block: Block) -> &[Block] {
        let at = self.position(block);
        &self.order[at..self.subtree_end[at]]
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let at = self.position(a);
        (at..self.subtree_end[at]).contains(&self.position(b))
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }

    /// The loop that starts at `header`, once loops have a single exit.
    pub fn loop_at(&self, header: Block) -> Option<Loop> {
        let latch = self
            .predecessors(header)
            .find(|&from| self.is_back_edge(from, header))?;
        Some(Loop { header, latch })
    }

    /// All loops, with each outer loop before those inside it.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Loop> {
        self.order.iter().filter_map(|&block| self.loop_at(block))
    }

    /// The blocks of a loop, with those of the loops inside it.
    pub fn body(&self, of: Loop) -> &[Block] {
        &self.order[self.position(of.header)..=self.position(of.latch)]
    }

    /// The blocks of a loop, without those of the loops inside it.
    pub fn own_blocks(&self, of: Loop) -> impl Iterator<Item = Block> {
        let mut next = self.position(of.header);
        std::iter::from_fn(move || {
            while next <= self.position(of.latch) {
                let block = self.order[next];
                match self.loop_at(block).filter(|&inner| inner != of) {
                    Some(inner) => next = self.position(inner.latch) + 1,
                    None => {
                        next += 1;
                        return Some(block);
                    }
                }
            }
            None
        })
    }

    pub fn is_innermost(&self, of: Loop) -> bool {
        self.body(of)[1..]
            .iter()
            .all(|&block| self.loop_at(block).is_none())
    }

    /// The edge by which a loop is entered, if there is only one.
    pub fn entry_edge(&self, of: Loop) -> Option<EdgeRef> {
        match *self.edges_into(of.header) {
            [entry, _back] => Some(entry),
            _ => None,
        }
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        (self.position(outer.header)..=self.position(outer.latch)).contains(&self.position(block))
    }

    /// The innermost loop around each block, by block index.
    pub fn innermost_loops(&self) -> Vec<Option<Loop>> {
        let mut innermost = vec![None; self.position.len()];
        for each in self.loops() {
            for block in self.body(each) {
                innermost[block.index()] = Some(each);
            }
        }
        innermost
    }

    /// Every instruction, in order.
    pub fn insts<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        f.insts_of(self.order.iter().copied())
    }
}

impl Function {
    /// The instructions of `blocks`, in order.
    pub fn insts_of(&self, blocks: impl IntoIterator<Item = Block>) -> impl Iterator<Item = Value> {
        blocks
            .into_iter()
            .flat_map(|block| self[block].insts.iter().copied())
    }
}

impl Loop {
    /// The edge from the latch to the header.
    pub fn back_edge(self, f: &Function) -> EdgeRef {
        let is_second = f[self.latch].exit.edges()[0].to != self.header;
        EdgeRef {
            from: self.latch,
            index: is_second.into(),
        }
    }

    /// The edge from the latch out of the loop.
    pub fn exit_edge(self, f: &Function) -> EdgeRef {
        EdgeRef {
            from: self.latch,
            index: 1 - self.back_edge(f).index,
        }
    }
}

/// A snapshot of the block that defines each value.
pub struct Definitions(Vec<Option<Block>>);

impl Definitions {
    pub fn new(f: &Function, cfg: &Cfg) -> Self {
        let mut blocks = vec![None; f.value_count()];
        for &block in &cfg.order {
            for value in f[block].defs() {
                blocks[value.index()] = Some(block);
            }
        }
        Self(blocks)
    }

    /// The block that defines `value`. A literal has none, and nor has a value that is newer than
    /// the snapshot.
    pub fn block(&self, value: Value) -> Option<Block> {
        *self.0.get(value.index())?
    }

    /// Whether `value` is defined inside the loop `of`.
    pub fn is_inside(&self, cfg: &Cfg, of: Loop, value: Value) -> bool {
        self.block(value)
            .is_some_and(|block| cfg.contains(of, block))
    }

    /// Brings the snapshot up to date with a new value.
    pub fn insert(&mut self, value: Value, block: Block) {
        self.0.resize(self.0.len().max(value.index() + 1), None);
        self.0[value.index()] = Some(block);
    }
}

/// A branch's first target comes first.
fn block_order(f: &Function) -> Vec<Block> {
    reverse_postorder(Block::ENTRY, |block| {
        f[block].exit.edges().iter().rev().map(|edge| edge.to)
    })
}

/// Returns each block's immediate dominator. One sweep that ignores back edges is enough, since
/// control flow is reducible.
fn dominators(reverse_postorder: &[Block], preds: &[Vec<EdgeRef>]) -> Vec<Block> {
    let mut rank = vec![UNREACHED; preds.len()];
    let mut idom = vec![Block::ENTRY; preds.len()];
    for (at, &block) in reverse_postorder.iter().enumerate() {
        // If the latest comes first, a chain of predecessors is climbed only once.
        let earlier = preds[block.index()]
            .iter()
            .rev()
            .map(|edge| edge.from)
            .filter(|from| rank[from.index()] < at);
        let common = earlier.reduce(|mut a, mut b| {
            while a != b {
                let later = if rank[a.index()] > rank[b.index()] {
                    &mut a
                } else {
                    &mut b
                };
                *later = idom[later.index()];
            }
            a
        });
        idom[block.index()] = common.unwrap_or(Block::ENTRY);
        rank[block.index()] = at;
    }
    idom
}
