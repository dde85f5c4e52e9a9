//! Finds the values that differ between the work-items of a sub-group, and the loops that they
//! leave at different times.
//!
//! A value varies if it is made from one that does, or if it is a phi at which the paths from a
//! varying branch meet. The vectoriser has a finer analysis of this kind, but only for its own IR,
//! which exists once the library has been linked.

use crate::builtin::{Agreement, Builtin};
use crate::llvm::{Graph, Loop, Opcode, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Intel's compiler disregards the divergence of a loop that takes fewer turns than this.
const FEW_TURNS: i64 = 100;

pub struct Divergence<'g, 'm> {
    graph: &'g Graph<'m>,
    varying: FxHashSet<Value<'m>>,
    /// The varying values whose users are still to be followed.
    pending: Vec<Value<'m>>,
}

/// A variable that grows by the same uniform step in each turn of a loop.
struct Counter<'m> {
    start: Value<'m>,
    current: Value<'m>,
    step: Value<'m>,
    next: Value<'m>,
}

impl<'g, 'm> Divergence<'g, 'm> {
    /// A kernel's parameters are uniform, and those of any other function are taken to vary.
    pub fn new(graph: &'g Graph<'m>, is_kernel: bool) -> Self {
        let mut found = Self {
            graph,
            varying: FxHashSet::default(),
            pending: Vec::new(),
        };
        let params = graph.function.params().filter(|_| !is_kernel);
        let sources = graph
            .function
            .instructions()
            .filter(|&it| always_varies(it));
        params.chain(sources).for_each(|value| found.mark(value));
        while let Some(value) = found.pending.pop() {
            match (value.opcode(), graph.block_of(value)) {
                (Some(Opcode::LLVMBr | Opcode::LLVMSwitch), Some(block)) => {
                    found.follow_branch(block)
                }
                _ => value.users().for_each(|user| found.follow_use(user)),
            }
        }
        found
    }

    /// For a private variable, this tells whether its contents vary.
    pub fn varies(&self, value: Value<'m>) -> bool {
        self.varying.contains(&value)
    }

    /// Whether there is a loop of the kind for which Intel's compiler forgoes its widest code. It
    /// looks only at outermost loops, and makes exceptions for counted ones.
    pub fn has_divergent_loop(&self) -> bool {
        let mut outermost = self.graph.loops.iter().filter(|it| it.is_outermost);
        outermost.any(|it| self.diverges(it))
    }

    fn mark(&mut self, value: Value<'m>) {
        if self.varying.insert(value) {
            self.pending.push(value);
        }
    }

    fn follow_use(&mut self, user: Value<'m>) {
        if Builtin::called_by(user).is_none_or(|it| it.agreement() != Agreement::Always) {
            self.mark(user);
        }
        if user.opcode() == Some(Opcode::LLVMStore) || user.callee().is_some() {
            let written = user.operands().filter_map(variable_behind);
            written.for_each(|variable| self.mark(variable));
        }
    }

    /// Marks the phis that depend on the varying branch at the end of `block`.
    fn follow_branch(&mut self, block: usize) {
        let graph = self.graph;
        let leaves = |of: &Loop| {
            graph.successors[block]
                .iter()
                .any(|it| !of.blocks.contains(it))
        };
        for left in &graph.loops {
            if left.blocks.contains(&block) && leaves(left) {
                graph.exits(left).for_each(|(_, exit)| self.mark_phis(exit));
            }
        }
        // Each block ahead is labelled with the path by which it is reached. Where two paths meet,
        // a new one starts, and the search is over when only one block is left.
        let forward = |from: usize| graph.successors[from].iter().filter(move |&&to| to > from);
        let mut ahead: BTreeMap<usize, usize> = forward(block).map(|&to| (to, to)).collect();
        while ahead.len() > 1
            && let Some((from, path)) = ahead.pop_first()
        {
            for &to in forward(from) {
                let label = ahead.entry(to).or_insert(path);
                if *label != path {
                    *label = to;
                    self.mark_phis(to);
                }
            }
        }
    }

    fn mark_phis(&mut self, block: usize) {
        phis(self.graph, block).for_each(|phi| self.mark(phi));
    }

    fn diverges(&self, of: &Loop) -> bool {
        let branches = self
            .graph
            .exits(of)
            .map(|(from, _)| self.graph.blocks[from].terminator());
        let conditions: Vec<_> = branches.map(|branch| branch.operand(0)).collect();
        let mut varying = conditions.iter().filter(|&&it| self.varies(it));
        // Intel's compiler too looks no further than the first counter.
        match phis(self.graph, of.header).find_map(|phi| self.counter(of, phi)) {
            Some(counter) => {
                varying.any(|&it| !self.is_strided(&counter, it))
                    && !conditions.iter().any(|&it| ends_soon(&counter, it))
            }
            None => varying.next().is_some(),
        }
    }

    fn counter(&self, of: &Loop, current: Value<'m>) -> Option<Counter<'m>> {
        let from = |inside: bool| {
            let is_inside = |block| of.blocks.contains(&self.graph.number(block));
            let found = current.incoming().find(|&(_, it)| is_inside(it) == inside);
            found.map(|(value, _)| value)
        };
        let next = from(true)?;
        let step = addend(next, current).filter(|&step| !self.varies(step))?;
        Some(Counter {
            start: from(false)?,
            current,
            step,
            next,
        })
    }

    /// Whether `condition` compares the counter with a uniform end, or with one that lies a
    /// uniform distance from its start. The work-items then differ by one turn at most.
    fn is_strided(&self, counter: &Counter<'m>, condition: Value<'m>) -> bool {
        end_of(counter, condition).is_some_and(|end| {
            !self.varies(end) || addend(end, counter.start).is_some_and(|it| !self.varies(it))
        })
    }
}

fn always_varies(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => true,
        _ => instruction.callee().is_some_and(|callee| {
            let builtin = Builtin::declared_by(callee);
            !callee.is_declaration() || builtin.is_some_and(|it| it.agreement() == Agreement::Never)
        }),
    }
}

/// Returns the private variable that `pointer` plainly points into.
pub fn variable_behind(mut pointer: Value<'_>) -> Option<Value<'_>> {
    loop {
        match pointer.opcode()? {
            Opcode::LLVMAlloca => return Some(pointer),
            Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast => pointer = pointer.operand(0),
            _ => return None,
        }
    }
}

fn phis<'m>(graph: &Graph<'m>, block: usize) -> impl Iterator<Item = Value<'m>> + use<'m> {
    let instructions = graph.blocks[block].instructions();
    instructions.take_while(|it| it.opcode() == Some(Opcode::LLVMPHI))
}

/// Returns what `sum` adds to `base`, if it is such a sum.
fn addend<'m>(sum: Value<'m>, base: Value<'m>) -> Option<Value<'m>> {
    let is_sum = sum.opcode() == Some(Opcode::LLVMAdd) || sum.is_disjoint_or();
    is_sum.then(|| other_operand(sum, |it| it == base))?
}

/// Returns the value with which `condition` compares the counter, if it is such a comparison.
fn end_of<'m>(counter: &Counter<'m>, condition: Value<'m>) -> Option<Value<'m>> {
    let is_counter = |it: Value<'m>| {
        let is_widened = matches!(it.opcode(), Some(Opcode::LLVMSExt | Opcode::LLVMZExt));
        let narrow = if is_widened { it.operand(0) } else { it };
        narrow == counter.current || narrow == counter.next
    };
    (condition.opcode() == Some(Opcode::LLVMICmp)).then(|| other_operand(condition, is_counter))?
}

/// Whether `condition` ends the loop after a constant number of turns, which are few.
fn ends_soon<'m>(counter: &Counter<'m>, condition: Value<'m>) -> bool {
    let turns = |comparison: Value<'m>| {
        let end = end_of(counter, comparison)?.as_i64()?;
        let distance = end.checked_sub(counter.start.as_i64()?)?;
        distance.checked_div(counter.step.as_i64()?)
    };
    let is_conjunction = matches!(
        condition.opcode(),
        Some(Opcode::LLVMAnd | Opcode::LLVMSelect)
    );
    let parts = condition.operands().filter(|_| is_conjunction);
    let mut all = parts.chain([condition]).filter_map(turns);
    all.any(|turns| (0..FEW_TURNS).contains(&turns))
}

fn other_operand<'m>(binary: Value<'m>, is_one: impl Fn(Value<'m>) -> bool) -> Option<Value<'m>> {
    let one = (0..2).find(|&index| is_one(binary.operand(index)))?;
    Some(binary.operand(1 - one))
}
