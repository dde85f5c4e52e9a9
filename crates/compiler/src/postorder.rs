//! Orders the blocks of any kind of function.

use rustc_hash::FxHashSet;
use std::hash::Hash;

/// Returns the blocks that `entry` leads to, each before its successors unless the edge closes a loop.
/// Of two successors that do not lead to each other, the one that is given later comes first.
pub fn reverse_postorder<Block: Copy + Eq + Hash, Successors: Iterator<Item = Block>>(
    entry: Block,
    successors: impl Fn(Block) -> Successors,
) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([entry]);
    let mut path = vec![(entry, successors(entry))];
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => path.push((next, successors(next))),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
