//! Numbers the blocks of a function, and finds its loops.

use super::view::{Block, Value};
use crate::postorder::reverse_postorder;
use rustc_hash::{FxHashMap, FxHashSet};

/// The control flow of a function's reachable blocks. A loop with several entries is taken to include
/// the blocks that lead to it, so the loops serve only for estimates.
pub struct Graph<'m> {
    pub function: Value<'m>,
    /// The blocks in reverse postorder. A block's number is its position here, so an edge leads to
    /// a higher number unless it goes back to the header of a loop.
    pub blocks: Vec<Block<'m>>,
    numbers: FxHashMap<Block<'m>, usize>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// Each loop comes before those inside it.
    pub loops: Vec<Loop>,
}

pub struct Loop {
    pub header: usize,
    pub blocks: FxHashSet<usize>,
    pub is_outermost: bool,
}

impl<'m> Graph<'m> {
    pub fn new(function: Value<'m>) -> Self {
        let entry = function.blocks().next().expect("the function has a body");
        let blocks = reverse_postorder(entry, Block::successors);
        let numbers: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let targets = |block: &Block<'m>| block.successors().map(|it| numbers[&it]).collect();
        let successors: Vec<Vec<usize>> = blocks.iter().map(targets).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (block, targets) in successors.iter().enumerate() {
            for &target in targets {
                predecessors[target].push(block);
            }
        }
        Self {
            function,
            blocks,
            numbers,
            successors,
            loops: find_loops(&predecessors),
            predecessors,
        }
    }

    pub fn number(&self, block: Block<'m>) -> usize {
        self.numbers[&block]
    }

    /// Returns the number of the block that holds `value`, if that is an instruction.
    pub fn block_of(&self, value: Value<'m>) -> Option<usize> {
        value.block().map(|block| self.number(block))
    }

    /// Returns the edges that leave a loop.
    pub fn exits<'a>(&'a self, of: &'a Loop) -> impl Iterator<Item = (usize, usize)> + 'a {
        let edges = |&from: &usize| self.successors[from].iter().map(move |&to| (from, to));
        let all = of.blocks.iter().flat_map(edges);
        all.filter(|(_, to)| !of.blocks.contains(to))
    }
}

fn find_loops(predecessors: &[Vec<usize>]) -> Vec<Loop> {
    let mut loops = Vec::new();
    let mut is_in_loop = vec![false; predecessors.len()];
    for (header, sources) in predecessors.iter().enumerate() {
        let mut pending: Vec<usize> = sources.iter().copied().filter(|&it| it >= header).collect();
        if pending.is_empty() {
            continue;
        }
        let is_outermost = !is_in_loop[header];
        let mut blocks = FxHashSet::from_iter([header]);
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                is_in_loop[block] = true;
                pending.extend(&predecessors[block]);
            }
        }
        loops.push(Loop {
            header,
            blocks,
            is_outermost,
        });
    }
    loops
}
