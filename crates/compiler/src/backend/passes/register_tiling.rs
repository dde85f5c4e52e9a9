//! Orders long chains of arithmetic so that only as many are in progress as the registers hold.
//!
//! Needs: linearised control flow.
//!
//! A kernel for a GPU updates dozens of accumulators, one step of each at a time. On a processor with
//! 16 registers, every step would load its accumulator and store it again. This pass finishes a few
//! chains, a *tile*, before it starts the next few, so only their shared operands wait in memory:
//!
//! ```text
//! a1 b1 c1 d1  a2 b2 c2 d2  a3 b3 c3 d3   =>   a1 b1  a2 b2  a3 b3  c1 d1  c2 d2  c3 d3
//! ```
//!
//! The loads come first, because each bounds test ends a block, and LLVM spills accumulators that live
//! through many blocks. Any other instruction moves to just before its first use. A broadcast of one
//! lane costs only a load, so it is made again for each later use.
//!
//! Assumes: instructions without an effect may run in any order between two that have one. No
//! operation changes, and no instruction leaves its block.
//!
//! Measured gain: 2.2 times on OpenVINO's residual net, and 1.8 on its depthwise net and transformer.

use super::simplify::remove_unused;
use crate::Result;
use crate::backend::analysis::shapes::Shapes;
use crate::backend::analysis::width::{native_lanes, register_count};
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

/// A chain has at least this many steps of arithmetic.
const SHORTEST_CHAIN: usize = 2;
/// Grouping the chains takes time that is quadratic in their number.
const MOST_CHAINS: usize = 256;

pub fn run(unit: &mut Unit) -> Result<()> {
    let (cfg, shapes) = (unit.cfg(), unit.shapes());
    let room = values_in_registers(unit);
    let use_counts = unit.function().use_counts(&cfg);
    for &block in &cfg.order {
        let f = unit.function();
        let insts = f[block].insts.clone();
        let moves =
            |value: Value| !f[value].op.has_effect() && !matches!(f[value].op, Op::Output(_));
        let stretches: Vec<(&[Value], Vec<Chain>)> = insts
            .chunk_by(|&a, &b| moves(a) && moves(b))
            .map(|stretch| (stretch, find_chains(f, &shapes, &use_counts, stretch)))
            .collect();
        let overflows = |chains: &[Chain]| overflows_registers(room, chains.len());
        if !stretches.iter().any(|(_, chains)| overflows(chains)) {
            continue;
        }
        unit.has_tiled_registers = true;
        let f = unit.edit(Change::Instructions);
        let mut order = Vec::new();
        for (stretch, chains) in stretches {
            match overflows(&chains) {
                true => order.extend(reorder(f, stretch, rounds(chains, (room / 2).max(1)))),
                false => order.extend(stretch),
            }
        }
        f[block].insts = order;
    }
    if unit.has_tiled_registers {
        // LLVM would keep the broadcasts that copies have replaced, because their loads are volatile.
        remove_unused(unit.edit(Change::Instructions));
    }
    Ok(())
}

/// How many varying 32-bit values the registers hold.
pub fn values_in_registers(unit: &Unit) -> usize {
    let registers_per_value = unit.lanes().div_ceil(native_lanes(unit.target));
    (register_count(unit.target) / registers_per_value) as usize
}

/// Whether so many chains are put into tiles. A quarter of the `room` is needed for operands.
pub fn overflows_registers(room: usize, chains: usize) -> bool {
    (room * 3 / 4 + 1..=MOST_CHAINS).contains(&chains)
}

/// The instructions that serve only one result of a stretch, which is the last of them.
struct Chain {
    /// Each step of arithmetic, with the number of such steps from it to the result.
    steps: Vec<(usize, Value)>,
    /// The values that it shares with other chains.
    shared: FxHashSet<Value>,
}

fn is_step(f: &Function, shapes: &Shapes, value: Value) -> bool {
    matches!(f[value].op, Op::Bin(_) | Op::Math(_))
        && f[value].ty != BOOL
        && shapes[value].stride().is_none()
}

fn find_chains(f: &Function, shapes: &Shapes, use_counts: &[u32], stretch: &[Value]) -> Vec<Chain> {
    /// What is known of a value from the uses in the stretch that have been seen so far.
    struct Uses {
        count: u32,
        /// The one chain that uses it, or `None` if there are several.
        chain: Option<usize>,
        distance: usize,
    }
    let mut seen: FxHashMap<Value, Uses> = FxHashMap::default();
    let mut chains: Vec<Chain> = Vec::new();
    for &value in stretch.iter().rev() {
        let (chain, mut distance) = match seen.get(&value) {
            Some(uses) if uses.count == use_counts[value.index()] => (uses.chain, uses.distance),
            Some(_) => (None, 0),
            None => {
                let (steps, shared) = Default::default();
                chains.push(Chain { steps, shared });
                (Some(chains.len() - 1), 0)
            }
        };
        if let Some(chain) = chain
            && is_step(f, shapes, value)
        {
            chains[chain].steps.push((distance, value));
            distance += 1;
        }
        for &arg in f[value].args.iter().filter(|&&arg| !f.is_literal(arg)) {
            let uses = seen.entry(arg).or_insert(Uses {
                count: 0,
                chain,
                distance,
            });
            uses.count += 1;
            uses.chain = uses.chain.filter(|_| uses.chain == chain);
            uses.distance = uses.distance.max(distance);
        }
    }
    chains.retain(|chain| chain.steps.len() >= SHORTEST_CHAIN);
    chains.reverse();
    for chain in &mut chains {
        let operands = chain.steps.iter().flat_map(|&(_, step)| &f[step].args);
        let is_shared = |arg: &&Value| seen.get(arg).is_some_and(|uses| uses.chain.is_none());
        chain.shared = operands.filter(is_shared).copied().collect();
    }
    chains
}

/// Groups the chains into tiles that share many operands. Returns the *rounds* of one tile after
/// another. A round has a step of each chain, so that no step waits for the one before it.
fn rounds(mut chains: Vec<Chain>, size: usize) -> Vec<Vec<Value>> {
    let mut rounds = Vec::new();
    while !chains.is_empty() {
        let mut tile = chains.remove(0);
        for _ in 1..size.min(chains.len() + 1) {
            let new_operands = |&each: &usize| chains[each].shared.difference(&tile.shared).count();
            let closest = (0..chains.len()).min_by_key(new_operands).unwrap_or(0);
            let chain = chains.remove(closest);
            tile.steps.extend(chain.steps);
            tile.shared.extend(chain.shared);
        }
        tile.steps
            .sort_by_key(|&(distance, _)| std::cmp::Reverse(distance));
        let by_distance = tile.steps.chunk_by(|a, b| a.0 == b.0);
        rounds.extend(by_distance.map(|round| round.iter().map(|&(_, step)| step).collect()));
    }
    rounds
}

/// Returns the instructions of `stretch` in their new order, with copies of its broadcasts.
fn reorder(f: &mut Function, stretch: &[Value], rounds: Vec<Vec<Value>>) -> Vec<Value> {
    let mut order = Order {
        pending: stretch.iter().copied().collect(),
        placed: Vec::new(),
    };
    for &value in stretch {
        if matches!(f[value].op, Op::Load(_) | Op::Element(_)) {
            order.place(f, value);
        }
    }
    for round in rounds {
        let mut broadcasts: FxHashMap<Inst, Value> = FxHashMap::default();
        for step in round {
            for position in 0..f[step].args.len() {
                let arg = f[step].args[position];
                if order.pending.contains(&arg) && is_broadcast(f, arg) {
                    let own = *broadcasts.entry(f[arg].clone()).or_insert_with(|| {
                        let copy = f.add_value(f[arg].clone());
                        f.set_location(copy, f.location(arg));
                        order.pending.insert(copy);
                        copy
                    });
                    f[step].args[position] = own;
                }
            }
            order.place(f, step);
        }
    }
    stretch.iter().for_each(|&value| order.place(f, value));
    order.placed
}

fn is_broadcast(f: &Function, value: Value) -> bool {
    f[value].op == Op::Shuffle && f.is_literal(f[value].args[2])
}

struct Order {
    pending: FxHashSet<Value>,
    placed: Vec<Value>,
}

impl Order {
    /// Places `value` next, after those of its operands that are still pending.
    fn place(&mut self, f: &Function, value: Value) {
        let mut stack = vec![value];
        while let Some(&value) = stack.last() {
            let is_pending = |arg: &&Value| self.pending.contains(arg);
            match f[value].args.iter().find(is_pending) {
                Some(&operand) => stack.push(operand),
                None => {
                    self.placed.extend(self.pending.take(&value));
                    stack.pop();
                }
            }
        }
    }
}
