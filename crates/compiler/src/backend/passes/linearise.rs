//! Turns the branches on which lanes may disagree into masks, and keeps the other branches.
//!
//! Needs: closed loops; the number of lanes.
//! Leaves: only uniform branches; every masked operation with its mask, which is never empty.
//! Assumes: the branches that the shape analysis calls uniform are so. `Unit::finish` analyses the
//! result afresh, and refuses one that is not. A lane that waits for no block passes `false` for its
//! mask, and `undef` or the usual ones for its arguments. Idle lanes run every unmasked instruction.
//!
//! ```text
//! if (v) x = a(); else x = b();   =>   if (any(m & v))  p = a() under m & v;
//!                                      if (any(m & !v)) q = b() under m & !v;
//!                                      x = select(m & !v, q, p)
//! ```
//!
//! The method is that of Moll and Hack, "Partial Control-Flow Linearization" (PLDI 2018). Blocks are
//! visited in the order of [`Cfg`]. Each new edge carries the set of blocks that lanes are waiting
//! for, with the mask and the arguments of those lanes, and it leads to the first of those blocks. A
//! varying branch adds both its targets to the set, and a uniform branch adds only the one it takes.
//!
//! The blocks that a block dominates follow it without a gap. Skipping a block therefore skips all
//! the blocks that use its values, and definitions still dominate their uses.
//!
//! A loop that lanes leave at different times runs for as long as any lane is in it. The lanes that
//! have left go on computing under the mask, so their results are saved at the latch.
//!
//! Each edge into a block costs a select for each of its arguments. After a large `switch` that would
//! be quadratic, although most cases leave most variables as they are. There the lanes that are not
//! yet waiting hold each parameter's *usual* argument, so an edge that passes it needs no select.

use super::lower_ids::work_item_mask;
use crate::Result;
use crate::backend::analysis::shapes::{Shape, Shapes};
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use std::collections::BTreeMap;

/// Up to this many instructions cost less than a test for skipping them.
const CHEAP_BLOCK: usize = 12;
/// A loop with more results than this saves them only in the iterations in which some lane leaves.
const FEW_RESULTS: usize = 4;
/// Only a block with more edges into it than this has usual arguments.
const FEW_EDGES: usize = 8;

/// Maps the position of each block that lanes are waiting for to a list of values: the mask of those
/// lanes, and then the arguments that they pass to the block.
type Waiting = BTreeMap<usize, Vec<Value>>;

/// A loop whose header has been visited and whose latch has not.
struct OpenLoop {
    of: Loop,
    /// The block that jumps to its header.
    gate: Block,
    /// The lanes that entered the loop.
    entered: Value,
    /// The lanes that are in the current iteration.
    running: Value,
    /// The lanes that wait for blocks after the loop.
    outside: Waiting,
}

/// The state of the pass. Its lists are indexed by a block's position in the order of `cfg`.
struct Lineariser<'a> {
    f: &'a mut Function,
    cfg: &'a Cfg,
    shapes: &'a Shapes,
    definitions: Definitions,
    post_dominator: Vec<usize>,
    /// The usual argument of each of the block's parameters, if it has one.
    usual: Vec<Vec<Option<Value>>>,
    /// The blocks whose jump to this block is still to be made.
    arrivals: Vec<Vec<(Block, Waiting)>>,
    masks: Vec<Value>,
    /// Whether the block sends its lanes two ways, so that either way may get none.
    splits: Vec<bool>,
    /// The lanes that run the function.
    whole: Value,
    open: Vec<OpenLoop>,
}

pub fn run(unit: &mut Unit) -> Result<()> {
    let grouping = unit.grouping;
    let lanes = unit.lanes();
    // The mask of the whole function needs a block of its own, before any masked operation.
    let caller = unit.caller;
    let f = unit.edit(Change::Anything);
    f.split_entry();
    let whole = match caller {
        None => work_item_mask(f, Block::ENTRY, grouping, lanes),
        Some(caller) if caller.has_full_mask => f.boolean(true),
        Some(_) => f
            .at(Block::ENTRY)
            .op(Op::Input(MASK_INPUT, Passing::Varying), BOOL, &[]),
    };

    let cfg = &unit.cfg();
    let shapes = &unit.shapes();
    let f = unit.edit(Change::Anything);
    let count = cfg.order.len();
    let definitions = Definitions::new(f, cfg);
    let usual = |&block: &Block| usual_arguments(f, cfg, shapes, &definitions, block);
    let mut pass = Lineariser {
        usual: cfg.order.iter().map(usual).collect(),
        definitions,
        post_dominator: post_dominators(f, cfg),
        f,
        cfg,
        shapes,
        arrivals: vec![Vec::new(); count],
        masks: vec![whole; count],
        splits: vec![false; count],
        whole,
        open: Vec::new(),
    };
    for &block in &cfg.order {
        let others = if block == Block::ENTRY {
            Waiting::new()
        } else {
            pass.enter(block)
        };
        let mask = pass.masks[cfg.position(block)];
        for value in pass.f[block].insts.clone() {
            if pass.f[value].op.is_masked() {
                pass.f.set_mask(value, mask);
            }
        }
        pass.leave(block, mask, others);
    }
    Ok(())
}

/// Returns the position of each block's immediate post-dominator, ignoring back edges.
fn post_dominators(f: &Function, cfg: &Cfg) -> Vec<usize> {
    let end = cfg.order.len();
    let mut next = vec![end; end];
    for (at, &block) in cfg.order.iter().enumerate().rev() {
        let targets = f[block]
            .exit
            .edges()
            .iter()
            .map(|edge| cfg.position(edge.to))
            .filter(|&to| to > at);
        let common = targets.reduce(|mut a, mut b| {
            while a != b {
                let earlier = if a < b { &mut a } else { &mut b };
                *earlier = next[*earlier];
            }
            a
        });
        next[at] = common.unwrap_or(end);
    }
    next
}

/// Returns for each parameter of `block` the argument that most edges pass, if that is defined before
/// the paths to the block part. A parameter that does not vary has none, since a select would make it.
fn usual_arguments(
    f: &Function,
    cfg: &Cfg,
    shapes: &Shapes,
    definitions: &Definitions,
    block: Block,
) -> Vec<Option<Value>> {
    let usual = |(index, &param): (usize, &Value)| {
        if cfg.edges_into(block).len() <= FEW_EDGES || shapes[param] != Shape::Varying {
            return None;
        }
        let mut args: Vec<Value> = cfg.incoming(f, block, index).collect();
        args.sort_unstable();
        let commonest = args.chunk_by(Value::eq).max_by_key(|same| same.len())?;
        let source = definitions.block(commonest[0]);
        let is_early = source.is_none_or(|source| cfg.dominates(source, cfg.idom(block)));
        (is_early && 2 * commonest.len() > args.len()).then_some(commonest[0])
    };
    f[block].params.iter().enumerate().map(usual).collect()
}

impl Lineariser<'_> {
    /// Builds the way into `block`, and returns the lanes that wait for later blocks.
    fn enter(&mut self, block: Block) -> Waiting {
        let at = self.cfg.position(block);
        let (mut gate, mut others) = self.gather(at);
        let mut args = others
            .remove(&at)
            .expect("an edge leads to a block that lanes wait for");
        let arrived = args.remove(0);

        let idom = self.cfg.idom(block);
        let region = self.open.last().map_or(self.whole, |open| open.running);
        let mask = if others.is_empty() {
            // No lane waits for anything else, so all lanes of the loop or kernel are here.
            region
        } else if self.cfg.edges_into(block).len() == 1 && !self.splits[self.cfg.position(idom)] {
            // The lanes of the predecessor have come together, so the mask is not empty.
            arrived
        } else if self.post_dominator[self.cfg.position(idom)] == at {
            // All lanes that ran the dominator have joined again.
            self.masks[self.cfg.position(idom)]
        } else {
            if !self.is_cheap(block) {
                let any = self.f.at(gate).op(Op::Any, BOOL, &[arrived]);
                let [run, skip] = self.branch(gate, any);
                self.proceed(skip, others.clone());
                self.f[run].is_rare = self.f[block].is_rare;
                gate = run;
            }
            arrived
        };

        self.masks[at] = mask;
        if let Some(of) = self.cfg.loop_at(block) {
            args.push(mask);
            self.masks[at] = self.f.add_param(block, BOOL);
            self.open.push(OpenLoop {
                of,
                gate,
                entered: mask,
                running: self.masks[at],
                outside: std::mem::take(&mut others),
            });
        }
        self.f[gate].exit = Exit::Jump(Edge::new(block, args));
        others
    }

    /// Makes a block where all the jumps to position `at` meet. Returns it with the lanes that are
    /// waiting there, whose values are its parameters wherever the jumps differ.
    fn gather(&mut self, at: usize) -> (Block, Waiting) {
        let arrivals = std::mem::take(&mut self.arrivals[at]);
        let gate = self.add_block_after(arrivals[0].0);
        let mut passed = vec![Vec::new(); arrivals.len()];
        let mut merged: Waiting = arrivals
            .iter()
            .flat_map(|(_, waiting)| waiting.clone())
            .collect();
        for (target, values) in &mut merged {
            for (index, value) in values.iter_mut().enumerate() {
                let ty = self.f[*value].ty;
                let absent = if index == 0 {
                    self.f.boolean(false)
                } else {
                    self.usual[*target][index - 1].unwrap_or_else(|| self.f.undef(ty))
                };
                let given = arrivals
                    .iter()
                    .map(|(_, waiting)| waiting.get(target).map_or(absent, |values| values[index]));
                if given.clone().any(|other| other != *value) {
                    passed
                        .iter_mut()
                        .zip(given)
                        .for_each(|(args, arg)| args.push(arg));
                    *value = self.f.add_param(gate, ty);
                }
            }
        }
        for ((from, _), args) in arrivals.into_iter().zip(passed) {
            self.f[from].exit = Exit::Jump(Edge::new(gate, args));
        }
        (gate, merged)
    }

    /// Whether running `block` for no lane at all is harmless, and cheaper than a test.
    fn is_cheap(&self, block: Block) -> bool {
        let insts = &self.f[block].insts;
        let is_cheap =
            |op: Op| op.is_pure() && !matches!(op, Op::Bin(op) if op.divides() || op == Bin::FRem);
        matches!(self.f[block].exit, Exit::Jump(_))
            && self.cfg.dominated(block).len() == 1
            && !self.f[block].is_rare
            && insts.len() <= CHEAP_BLOCK
            && insts.iter().all(|&value| is_cheap(self.f[value].op))
    }

    /// Replaces the exit of `block`, which the lanes of `mask` have run.
    fn leave(&mut self, block: Block, mask: Value, mut others: Waiting) {
        if let Some(open) = self.open.pop_if(|open| open.of.latch == block) {
            return self.close(open);
        }
        match self.f[block].exit.clone() {
            Exit::Jump(edge) => self.wait(block, &mut others, &edge, mask),
            Exit::Branch(condition, edges) if self.shapes.is_uniform(condition) => {
                for (side, edge) in self.branch(block, condition).into_iter().zip(&edges) {
                    self.f[side].is_rare = self.f[edge.to].is_rare;
                    let mut waiting = others.clone();
                    self.wait(side, &mut waiting, edge, mask);
                    self.proceed(side, waiting);
                }
                return;
            }
            Exit::Branch(condition, edges) => {
                self.splits[self.cfg.position(block)] = true;
                let opposite = self.f.at(block).not(condition);
                for (side, edge) in [condition, opposite].into_iter().zip(&edges) {
                    let lanes = self.f.at(block).bin(Bin::And, mask, side);
                    self.wait(block, &mut others, edge, lanes);
                }
            }
            Exit::Return | Exit::Suspend(..) => return,
        }
        self.proceed(block, others);
    }

    /// Rewrites the latch of a loop, so that the loop repeats while any lane stays in it.
    fn close(&mut self, mut open: OpenLoop) {
        let OpenLoop { of, running, .. } = open;
        let back = of.back_edge(self.f).index;
        let exit = of.exit_edge(self.f).index;
        let Exit::Branch(condition, mut edges) = self.f[of.latch].exit.clone() else {
            unreachable!("a latch has an exit")
        };
        let mut again = condition;
        let mut staying = running;
        if !self.shapes.is_uniform(condition) {
            let mut b = self.f.at(of.latch);
            let stays = if back == 0 {
                condition
            } else {
                b.not(condition)
            };
            staying = b.bin(Bin::And, running, stays);
            again = b.op(Op::Any, BOOL, &[staying]);
            if back == 1 {
                again = b.not(again);
            }
        }
        edges[back].args.push(staying);
        let mut latch = of.latch;
        if !self.shapes.is_uniform(condition) {
            let is_result = |arg: &&mut Value| self.definitions.is_inside(self.cfg, of, **arg);
            let mut onward = std::mem::take(&mut edges[exit].args);
            let results: Vec<&mut Value> = onward.iter_mut().filter(is_result).collect();
            let mut saves: Vec<Value> = results.iter().map(|result| **result).collect();
            latch = self.save_results(&open, staying, &mut saves);
            for (result, &saved) in results.into_iter().zip(&saves) {
                *result = saved;
            }
            edges[exit].args = onward;
            edges[back].args.extend(saves);
        }

        let after = self.add_block_after(latch);
        let onward = std::mem::replace(&mut edges[exit], Edge::to(after));
        self.f[latch].exit = Exit::Branch(again, edges);
        self.wait(after, &mut open.outside, &onward, open.entered);
        self.proceed(after, open.outside);
    }

    /// Replaces each of `results` with the value that it had in each lane's last iteration, which the
    /// back edge must pass on. Returns the block that now ends the loop.
    fn save_results(&mut self, open: &OpenLoop, staying: Value, results: &mut [Value]) -> Block {
        let Loop { header, latch } = open.of;
        let mut earlier = Vec::new();
        for &result in &*results {
            let ty = self.f[result].ty;
            earlier.push(self.f.add_param(header, ty));
            let unset = self.f.undef(ty);
            self.f[open.gate].exit.edges_mut()[0].args.push(unset);
        }
        let save_in = |f: &mut Function, block: Block, results: &mut [Value]| {
            for (result, &earlier) in results.iter_mut().zip(&earlier) {
                *result = f.at(block).select(open.running, *result, earlier);
            }
        };
        if results.len() <= FEW_RESULTS {
            save_in(self.f, latch, results);
            return latch;
        }
        let mut b = self.f.at(latch);
        let leaving = b.bin(Bin::Xor, open.running, staying);
        let any_leaves = b.op(Op::Any, BOOL, &[leaving]);
        let [save, skip] = self.branch(latch, any_leaves);
        let end = self.add_block_after(latch);
        save_in(self.f, save, results);
        self.f[save].is_rare = true;
        self.f[save].exit = Exit::Jump(Edge::new(end, results.to_vec()));
        self.f[skip].exit = Exit::Jump(Edge::new(end, earlier));
        for result in results {
            *result = self.f.add_param(end, self.f[*result].ty);
        }
        end
    }

    /// Makes an empty block that has the source location of the end of `block`.
    fn add_block_after(&mut self, block: Block) -> Block {
        let new = self.f.add_block();
        self.f[new].exit_location = self.f.at(block).location;
        new
    }

    /// Ends `block` with a branch to two new blocks.
    fn branch(&mut self, block: Block, condition: Value) -> [Block; 2] {
        let sides = [self.add_block_after(block), self.add_block_after(block)];
        self.f[block].exit = Exit::Branch(condition, sides.map(Edge::to));
        sides
    }

    /// Adds `lanes`, which take `edge`, to those that wait for its target.
    fn wait(&mut self, block: Block, waiting: &mut Waiting, edge: &Edge, lanes: Value) {
        let mut values = [&[lanes], &edge.args[..]].concat();
        let target = self.cfg.position(edge.to);
        let earlier = waiting.get(&target);
        let mut b = self.f.at(block);
        if let Some(earlier) = earlier {
            values[0] = b.bin(Bin::Or, earlier[0], lanes);
        }
        for (index, &usual) in (1..).zip(&self.usual[target]) {
            let arg = values[index];
            values[index] = match earlier.map(|earlier| earlier[index]).or(usual) {
                Some(old) if usual == Some(arg) => old,
                Some(old) => b.select(lanes, arg, old),
                None => arg,
            };
        }
        waiting.insert(target, values);
    }

    /// Lets `block` go on to the first block that lanes wait for.
    fn proceed(&mut self, block: Block, waiting: Waiting) {
        let (&next, _) = waiting
            .first_key_value()
            .expect("lanes that have not returned wait for a block");
        self.arrivals[next].push((block, waiting));
    }
}
