//! Block order, dominators and loops.

use super::*;

/// A loop whose one back edge and one exit both leave its latch.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    pub latch: Block,
}

/// A snapshot of a function's control flow.
pub struct Cfg {
    /// The reachable blocks. Only back edges lead to an earlier block, and the blocks that one
    /// dominates follow it without a gap. So does a [`Loop`], from its header to its latch.
    pub order: Vec<Block>,
    position: Vec<usize>,
    /// By position: the position after the last block that this one dominates.
    subtree_end: Vec<usize>,
    idom: Vec<Block>,
    preds: Vec<Vec<(Block, usize)>>,
}

const UNREACHED: usize = usize::MAX;

impl Cfg {
    pub fn new(f: &Function) -> Self {
        let reverse_postorder = reverse_postorder(f);
        let mut preds = vec![Vec::new(); f.block_count()];
        for &block in &reverse_postorder {
            for (index, edge) in f[block].exit.edges().iter().enumerate() {
                preds[edge.to.index()].push((block, index));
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

    pub fn position(&self, block: Block) -> usize {
        self.position[block.index()]
    }

    /// The edges into `block`: where each starts, and its index there.
    pub fn preds(&self, block: Block) -> &[(Block, usize)] {
        &self.preds[block.index()]
    }

    /// What each edge into `block` passes to its parameter number `param`.
    pub fn incoming<'a>(
        &'a self,
        f: &'a Function,
        block: Block,
        param: usize,
    ) -> impl Iterator<Item = Value> + 'a {
        self.preds(block)
            .iter()
            .map(move |&(from, edge)| f[from].exit.edges()[edge].args[param])
    }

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
        let &(latch, _) = self
            .preds(header)
            .iter()
            .find(|(from, _)| self.is_back_edge(*from, header))?;
        Some(Loop { header, latch })
    }

    /// Outer loops come before those inside them.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Loop> {
        self.order.iter().filter_map(|&block| self.loop_at(block))
    }

    pub fn body(&self, of: Loop) -> &[Block] {
        &self.order[self.position(of.header)..=self.position(of.latch)]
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

    /// The block that defines each value, by value index. Literals have none.
    pub fn homes(&self, f: &Function) -> Vec<Option<Block>> {
        let mut homes = vec![None; f.value_count()];
        for &block in &self.order {
            for value in f[block].defs() {
                homes[value.index()] = Some(block);
            }
        }
        homes
    }

    /// Every instruction, in order.
    pub fn insts<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.order
            .iter()
            .flat_map(|&block| f[block].insts.iter().copied())
    }
}

impl Loop {
    /// The indices, in the latch, of the back edge and of the exit.
    pub fn edges(self, f: &Function) -> (usize, usize) {
        if f[self.latch].exit.edges()[0].to == self.header {
            (0, 1)
        } else {
            (1, 0)
        }
    }
}

fn reverse_postorder(f: &Function) -> Vec<Block> {
    let mut seen = vec![false; f.block_count()];
    let mut postorder = Vec::new();
    let mut stack = vec![(Block::ENTRY, 0)];
    seen[Block::ENTRY.index()] = true;
    while let Some((block, visited)) = stack.pop() {
        // Last edge first, so that a branch's first target comes first in the result.
        match f[block].exit.edges().iter().rev().nth(visited) {
            Some(edge) => {
                stack.push((block, visited + 1));
                if !std::mem::replace(&mut seen[edge.to.index()], true) {
                    stack.push((edge.to, 0));
                }
            }
            None => postorder.push(block),
        }
    }
    postorder.reverse();
    postorder
}

/// One sweep that ignores back edges is enough, since control flow is reducible.
fn dominators(reverse_postorder: &[Block], preds: &[Vec<(Block, usize)>]) -> Vec<Block> {
    let mut rank = vec![UNREACHED; preds.len()];
    let mut idom = vec![Block::ENTRY; preds.len()];
    for (at, &block) in reverse_postorder.iter().enumerate() {
        let earlier = preds[block.index()]
            .iter()
            .map(|&(from, _)| from)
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
