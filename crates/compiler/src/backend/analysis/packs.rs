//! Finds the scalars that one work-item can compute together, as the vectors that they once were.
//!
//! Import takes a `uchar16` apart, because across lanes each element needs a register of its own. Code for
//! one lane needs the vectors back. A *pack* is a list of values of one block that have the same operation.
//! The search starts from the vectors that are stored or carried round a loop, and follows their operands.
//!
//! ```text
//! x0 = add a0 b0; x1 = add a1 b1; store x0 x1   =>   <x0 x1> = add <a0 a1> <b0 b1>
//! ```
//!
//! Assumes: nothing. A pack is computed after the last of its members, from the same operands. A use that
//! comes earlier takes the scalar, and LLVM removes the scalars that have no such use.

use crate::backend::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BinaryHeap;

/// A value may occur several times in one pack, as it does after a swizzle.
pub struct Pack {
    pub members: Vec<Value>,
    /// For each operand of the members' operation, its value in each member.
    pub operands: Vec<Vec<Value>>,
}

#[derive(Default)]
pub struct Packs {
    /// The packs of instructions, by their last member.
    pub by_last: FxHashMap<Value, Vec<Pack>>,
    /// The packs of each block's parameters, as positions among them.
    pub params: FxHashMap<Block, Vec<Vec<usize>>>,
    /// The loads that read their elements as one vector, and the stores that write them so.
    pub accesses: FxHashSet<Value>,
    lengths: FxHashMap<Value, usize>,
    /// The lists that have to be put together from scalars, each with one of its users.
    pub loose: Vec<(Value, usize)>,
}

impl Packs {
    pub fn new(f: &Function, cfg: &Cfg) -> Self {
        let mut search = Search {
            f,
            cfg,
            definitions: Definitions::new(f, cfg),
            positions: cfg
                .order
                .iter()
                .flat_map(|&block| f[block].defs())
                .zip(0..)
                .collect(),
            wanted: BinaryHeap::new(),
            found: Self::default(),
        };
        for header in cfg.loops().map(|each| each.header) {
            let is_one_vector = |&a: &Value, &b: &Value| {
                f.vector_length(a) == f.vector_length(b) && f[a].ty == f[b].ty
            };
            for params in f[header].params.chunk_by(is_one_vector) {
                for vector in params.chunks_exact(f.vector_length(params[0]).into()) {
                    search.want(vector.to_vec(), vector[0]);
                }
            }
        }
        for store in cfg
            .insts(f)
            .filter(|&value| matches!(f[value].op, Op::Store(_)))
        {
            let data = f.access(store).map_or(&[][..], |operands| operands.data);
            let is_copy = data
                .iter()
                .all(|&each| matches!(f[each].op, Op::Element(_)));
            if data.len() > 1 && (f.vector_length(store) > 1 || is_copy) {
                search.found.accesses.insert(store);
                search.want(data.to_vec(), store);
            }
        }
        while let Some((_, _, values, user)) = search.wanted.pop() {
            search.visit(values, user);
        }
        search.found
    }

    /// The length of the first pack that `value` belongs to, or 1.
    pub fn length(&self, value: Value) -> usize {
        self.lengths.get(&value).copied().unwrap_or(1)
    }
}

struct Search<'a> {
    f: &'a Function,
    cfg: &'a Cfg,
    definitions: Definitions,
    positions: FxHashMap<Value, usize>,
    /// The lists that are operands of a pack, each with a user. The latest comes first, and then the one
    /// with the most different values, so that a whole vector is found before a swizzle of it.
    wanted: BinaryHeap<(usize, usize, Vec<Value>, Value)>,
    found: Packs,
}

impl Search<'_> {
    fn want(&mut self, values: Vec<Value>, user: Value) {
        let distinct = values.iter().collect::<FxHashSet<_>>().len();
        let positions = values.iter().filter_map(|value| self.positions.get(value));
        if let Some(&latest) = positions.max().filter(|_| distinct > 1) {
            self.wanted.push((latest, distinct, values, user));
        }
    }

    fn visit(&mut self, values: Vec<Value>, user: Value) {
        let f = self.f;
        let is_packed =
            |value: &Value| self.found.lengths.contains_key(value) || f.is_literal(*value);
        if values.iter().all(is_packed) {
            return;
        }
        if values
            .iter()
            .all(|&value| matches!(f[value].op, Op::Element(_)))
        {
            return self.pack_loads(&values, user);
        }
        let first = &f[values[0]];
        let block = self.definitions.block(values[0]);
        let is_alike = |&value: &Value| {
            let types = |inst: &Inst| inst.args.first().map(|&arg| f[arg].ty);
            (f[value].op, f[value].ty, f[value].flags.relaxed)
                == (first.op, first.ty, first.flags.relaxed)
                && types(&f[value]) == types(first)
                && self.definitions.block(value) == block
        };
        match (first.op, block) {
            (Op::Param, Some(block)) if values.iter().all(is_alike) => {
                self.pack_params(block, &values)
            }
            (op, _) if has_vector_form(op, first.ty) && values.iter().all(is_alike) => {
                self.pack_instructions(&values)
            }
            _ => return self.found.loose.push((user, values.len())),
        }
        for &value in &values {
            self.found.lengths.entry(value).or_insert(values.len());
        }
    }

    /// A load that gives at least two of `elements` reads a vector.
    fn pack_loads(&mut self, elements: &[Value], user: Value) {
        let load_of = |element: &Value| self.f[*element].args[0];
        for element in elements {
            let siblings = elements
                .iter()
                .filter(|other| load_of(other) == load_of(element));
            match siblings.collect::<FxHashSet<_>>().len() {
                1 => self.found.loose.push((user, 1)),
                count => {
                    self.found.accesses.insert(load_of(element));
                    self.found.lengths.insert(*element, count);
                }
            }
        }
    }

    fn pack_params(&mut self, block: Block, params: &[Value]) {
        let (f, cfg) = (self.f, self.cfg);
        let position = |&param: &Value| f.param_index(block, param);
        let positions: Vec<usize> = params.iter().filter_map(position).collect();
        for &edge in cfg.edges_into(block) {
            self.want(
                positions.iter().map(|&at| f[edge].args[at]).collect(),
                params[0],
            );
        }
        self.found.params.entry(block).or_default().push(positions);
    }

    fn pack_instructions(&mut self, members: &[Value]) {
        let f = self.f;
        let first = &f[members[0]];
        let mut operands = vec![Vec::new(); first.args.len()];
        for &member in members {
            let mut args = f[member].args.clone();
            // LLVM may have swapped the operands of some elements.
            let likeness = |a: Value, b: Value| {
                self.likeness(a, first.args[0]) + self.likeness(b, first.args[1])
            };
            if matches!(first.op, Op::Bin(op) if op.commutes())
                && likeness(args[1], args[0]) > likeness(args[0], args[1])
            {
                args.swap(0, 1);
            }
            operands
                .iter_mut()
                .zip(args)
                .for_each(|(list, arg)| list.push(arg));
        }
        let last = members
            .iter()
            .copied()
            .max_by_key(|member| self.positions[member]);
        let last = last.expect("a pack has members");
        for list in &operands {
            self.want(list.clone(), last);
        }
        let members = members.to_vec();
        self.found
            .by_last
            .entry(last)
            .or_default()
            .push(Pack { members, operands });
    }

    /// Rates how well two values would fit into one vector.
    fn likeness(&self, a: Value, b: Value) -> u32 {
        let (x, y) = (&self.f[a], &self.f[b]);
        match x.op {
            _ if a == b => 3,
            Op::Element(_) if matches!(y.op, Op::Element(_)) => 1 + u32::from(x.args == y.args),
            _ if x.op == y.op => 1 + u32::from(self.f.location(a) == self.f.location(b)),
            _ => 0,
        }
    }
}

/// The reciprocal of a square root is left out, because its vector form gives other bits.
fn has_vector_form(op: Op, ty: Ty) -> bool {
    let is_usual = ty == BOOL || matches!(ty.bits(), 8 | 16 | 32 | 64);
    match op {
        Op::Bin(op) => is_usual && !op.divides(),
        Op::Math(op) => is_usual && op != Math::Rsqrt,
        Op::Cast(_) | Op::IntCmp(_) | Op::FloatCmp(_) | Op::Select => is_usual,
        _ => false,
    }
}
