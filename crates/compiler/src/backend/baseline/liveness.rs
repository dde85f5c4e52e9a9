//! Orders a function's blocks, and finds for how long each temporary must be kept.
//!
//! The blocks are in reverse post-order, so a temporary is defined before every point at which it is
//! live. It is kept from there to its last use. If that use lies in a loop which the definition is
//! outside of, it is kept to the end of that loop.

use crate::assembly::{Block, Function, Label, Operand};
use crate::postorder::reverse_postorder;

/// Counts instructions from 1, in the order of [`Liveness::blocks`]. One more follows each block.
pub type Position = u32;

pub struct Liveness<'f> {
    /// The blocks that can be reached.
    pub blocks: Vec<&'f Block>,
    /// The place in `blocks` of each label.
    pub places: Vec<usize>,
    /// The number of edges that lead to each of `blocks`.
    pub predecessors: Vec<u32>,
    /// The last position at which each temporary is needed, or 0 if it never is.
    ends: Vec<Position>,
}

impl<'f> Liveness<'f> {
    pub fn new(function: &'f Function) -> Self {
        let blocks = block_order(function);
        let mut liveness = Self {
            places: places(function, blocks.iter().copied()),
            predecessors: vec![0; blocks.len()],
            ends: vec![0; function.names as usize],
            blocks,
        };
        let lengths = liveness
            .blocks
            .iter()
            .map(|it| it.instructions.len() as u32 + 1);
        let block_ends: Vec<Position> = lengths
            .scan(0, |end, length| {
                *end += length;
                Some(*end)
            })
            .collect();
        liveness.find_last_uses(function, &block_ends);
        liveness.extend_over_loops(&block_ends);
        liveness
    }

    /// Returns the last position at which `temporary` is needed, if it ever is.
    pub fn end(&self, temporary: Operand) -> Option<Position> {
        Some(self.ends[temporary.number()?]).filter(|&end| end > 0)
    }

    /// Goes backwards, so that the uses by instructions that are themselves unused do not count.
    fn find_last_uses(&mut self, function: &Function, block_ends: &[Position]) {
        for (place, &end) in block_ends.iter().enumerate().rev() {
            let block = self.blocks[place];
            for (instruction, position) in block.instructions.iter().rev().zip((1..end).rev()) {
                if let Some((to, args @ [_, ..])) = function.passed(instruction) {
                    let to = self.places[to.number()];
                    for (&param, &arg) in self.blocks[to].params.iter().zip(args) {
                        // A jump back writes the parameter's slot, which must still be its own.
                        if to <= place {
                            self.note_use(param, end);
                        }
                        if self.end(param).is_some() {
                            self.note_use(arg, position);
                        }
                    }
                } else if instruction.op.has_effect() || self.end(instruction.result).is_some() {
                    for &operand in function.operands(instruction) {
                        self.note_use(operand, position);
                    }
                }
            }
        }
    }

    fn note_use(&mut self, operand: Operand, position: Position) {
        if let Some(number) = operand.number() {
            self.ends[number] = self.ends[number].max(position);
        }
    }

    fn extend_over_loops(&mut self, block_ends: &[Position]) {
        // For each block, the end of the last block that jumps back to it.
        let mut loop_ends = vec![0; self.blocks.len()];
        for (place, block) in self.blocks.iter().enumerate() {
            for to in block.successors() {
                let to = self.places[to.number()];
                self.predecessors[to] += 1;
                if to <= place {
                    loop_ends[to] = block_ends[place];
                }
            }
        }
        // These are the first and last positions of the stretches after the current block that loops
        // cover, with the nearest stretch last. Loops that overlap make one stretch.
        let mut stretches: Vec<(Position, Position)> = Vec::new();
        for (place, block) in self.blocks.iter().enumerate().rev() {
            let results = block.instructions.iter().map(|it| it.result);
            for number in results
                .chain(block.params.iter().copied())
                .filter_map(Operand::number)
            {
                let end = &mut self.ends[number];
                let after = stretches.partition_point(|&(first, _)| first > *end);
                *end = stretches
                    .get(after)
                    .map_or(*end, |&(_, last)| last.max(*end));
            }
            let mut last = loop_ends[place];
            if last > 0 {
                while let Some((_, other)) = stretches.pop_if(|(first, _)| *first <= last) {
                    last = last.max(other);
                }
                stretches.push((block_ends[place] - block.instructions.len() as u32, last));
            }
        }
    }
}

fn places<'f>(function: &Function, blocks: impl Iterator<Item = &'f Block>) -> Vec<usize> {
    let mut places = vec![0; function.names as usize];
    for (place, block) in blocks.enumerate() {
        places[block.label.number()] = place;
    }
    places
}

/// Each block is followed by its likeliest successor, unless another edge leads there later.
fn block_order(function: &Function) -> Vec<&Block> {
    let places = places(function, function.blocks.iter());
    let block = |label: Label| &function.blocks[places[label.number()]];
    let successors = |label| block(label).successors().into_iter().rev();
    let order = reverse_postorder(function.blocks[0].label, successors);
    order.into_iter().map(block).collect()
}
