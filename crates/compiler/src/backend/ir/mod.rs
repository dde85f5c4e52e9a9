//! The vectoriser's IR: SSA form for one work-item, with parameters on blocks in place of phis.
//!
//! Every value is a scalar. The shape analysis decides which values differ between the work-items
//! of a batch, and only emission turns those into SIMD vectors.
//!
//! Values and blocks are indices into a [`Function`]. The IR can be printed, parsed and verified, so
//! a test of a pass is a small text file.
//!
//! # What values mean
//!
//! Two things are asked of the compiler. A valid kernel must give the right results, and *any*
//! kernel must stay inside its surfaces. The first may rest on what the language promises, but the
//! second may not. Each analysis and pass says in its header what it adds to these rules:
//!
//! - **Every instruction gives a value.** There is no poison and no trap. Integers wrap, and a
//!   division by zero or a conversion out of range gives some number, the same at each use.
//! - **`undef`** is a value on which no valid result depends. A pass may replace it with anything.
//!   Emission makes it 0 in the first lane.
//! - **A flag** holds in the lanes whose result a valid kernel goes on to use. It may be false in
//!   idle lanes, in an invalid kernel, and where LLVM has moved an instruction out of its branch.
//! - **Idle lanes** run every instruction that has no mask, on whatever they hold. A mask is never
//!   empty.
//! - **Surfaces may overlap**, because two arguments can be one buffer and a flat pointer can lead
//!   anywhere, into the private surface too. A surface number always has an entry in the table.
//! - **A masked operation stays in its block.** What it does depends on the lanes that run it
//!   together, and in a loop on the iteration.
//!
//! Shapes rest on flags and on `undef`, so a wrong shape may give a wrong address, but that address
//! is still tested. Only ranges and tests at run time may take the place of a bounds test.

mod builder;
mod cfg;
mod claim;
mod evaluate;
mod fold;
mod location;
mod op;
mod operands;
mod parse;
mod print;
mod verify;

pub use builder::Builder;
pub use cfg::{Cfg, Definitions, EdgeRef, Loop};
pub use claim::Claim;
pub use location::{FileId, FunctionId, Location, LocationData, SourceFunction, SourceMap};
pub use op::*;
pub use operands::{AccessOperands, TileHint};

use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

/// The result of an instruction, a parameter of a block, or a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Block {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The definition of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub args: Vec<Value>,
    pub flags: Flags,
}

impl Inst {
    pub fn new(op: Op, ty: Ty, args: &[Value]) -> Self {
        Self {
            op,
            ty,
            args: args.to_vec(),
            flags: Flags::default(),
        }
    }
}

/// A jump to a block, with an argument for each of that block's parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub to: Block,
    pub args: Vec<Value>,
}

impl Edge {
    pub fn new(to: Block, args: Vec<Value>) -> Self {
        Self { to, args }
    }

    pub fn to(to: Block) -> Self {
        Self::new(to, Vec::new())
    }
}

/// Why a batch stops and lets the other batches of its work-group run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Barrier,
    /// The batch polls memory that another batch may have to write first.
    Poll,
    /// The next block starts with a call that may stop. The batch goes on at once, but must be able
    /// to resume at that call.
    Call,
}

/// The terminator of a block.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    #[default]
    Return,
    Jump(Edge),
    /// The first edge is taken if the condition holds.
    Branch(Value, [Edge; 2]),
    /// The edge, which has no arguments, is taken when the batch runs again.
    Suspend(Wait, Edge),
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Return => &[],
            Self::Jump(edge) | Self::Suspend(_, edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Return => &mut [],
            Self::Jump(edge) | Self::Suspend(_, edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match self {
            Self::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.condition().into_iter().chain(
            self.edges()
                .iter()
                .flat_map(|edge| edge.args.iter().copied()),
        )
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(condition, _) = self {
            *condition = map(*condition);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub exit: Exit,
    pub exit_location: Option<Location>,
    /// Work-items seldom get here, as `__builtin_expect` or a pass has said.
    pub is_rare: bool,
}

impl BlockData {
    /// The parameters and then the instructions.
    pub fn defs(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(&self.insts).copied()
    }
}

/// A variable in private memory that LLVM could not keep in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrivateVariable {
    pub size: u64,
    pub align: u64,
}

/// A kernel, or a function that it calls. Blocks that the entry does not reach are ignored.
#[derive(Clone, Debug)]
pub struct Function {
    values: Vec<Inst>,
    blocks: Vec<BlockData>,
    constants: FxHashMap<(Op, Ty), Value>,
    /// The source location of each value, by its index.
    locations: Vec<Option<Location>>,
    /// For each value, by its index, the length of the source's vector that it is an element of, or 1.
    vector_lengths: Vec<u8>,
    pub source: SourceMap,
    /// The variables that [`Op::Variable`] refers to by number, until private memory is laid out.
    pub private_variables: Vec<PrivateVariable>,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            blocks: vec![BlockData::default()],
            constants: FxHashMap::default(),
            locations: Vec::new(),
            vector_lengths: Vec::new(),
            source: SourceMap::default(),
            private_variables: Vec::new(),
        }
    }
}

impl Function {
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.len() as u32).map(Value)
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    /// Makes a value that is not yet in a block.
    pub fn add_value(&mut self, inst: Inst) -> Value {
        self.values.push(inst);
        self.locations.push(None);
        self.vector_lengths.push(1);
        Value(self.values.len() as u32 - 1)
    }

    pub fn add_param(&mut self, block: Block, ty: Ty) -> Value {
        let param = self.add_value(Inst::new(Op::Param, ty, &[]));
        self[block].params.push(param);
        param
    }

    /// Returns the one value that stands for this constant.
    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        self.intern(Op::Const(ty.wrap(bits)), ty)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(BOOL, value.into())
    }

    pub fn undef(&mut self, ty: Ty) -> Value {
        self.intern(Op::Undef, ty)
    }

    pub fn variable(&mut self, number: u32) -> Value {
        self.intern(Op::Variable(number), I32)
    }

    fn intern(&mut self, op: Op, ty: Ty) -> Value {
        if let Some(&value) = self.constants.get(&(op, ty)) {
            return value;
        }
        let value = self.add_value(Inst::new(op, ty, &[]));
        self.constants.insert((op, ty), value);
        value
    }

    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_const(value).map(|bits| self[value].ty.signed(bits))
    }

    pub fn is_undef(&self, value: Value) -> bool {
        self[value].op == Op::Undef
    }

    /// Whether `value` is a literal, which belongs to no block and which every block can use.
    pub fn is_literal(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(_) | Op::Undef | Op::Variable(_))
    }

    /// Every operand in `block`, those of its exit included.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let operands = self[block]
            .insts
            .iter()
            .flat_map(|&value| self[value].args.iter().copied());
        operands.chain(self[block].exit.uses())
    }

    /// The number of uses of each value, by its index.
    pub fn use_counts(&self, cfg: &Cfg) -> Vec<u32> {
        let mut counts = vec![0; self.value_count()];
        for value in cfg.order.iter().flat_map(|&block| self.uses(block)) {
            counts[value.index()] += 1;
        }
        counts
    }

    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block.index()];
        for value in &data.insts {
            for arg in &mut self.values[value.index()].args {
                *arg = map(*arg);
            }
        }
        data.exit.map_uses(map);
    }

    /// The position of `param` among the parameters of `block`.
    pub fn param_index(&self, block: Block, param: Value) -> Option<usize> {
        self[block].params.iter().position(|&other| other == param)
    }

    /// An edge to `block` that leaves all its parameters undefined.
    pub fn undefined_edge(&mut self, block: Block) -> Edge {
        let params = self[block].params.clone();
        Edge::new(
            block,
            params
                .into_iter()
                .map(|param| self.undef(self[param].ty))
                .collect(),
        )
    }

    /// Moves the instructions and the exit of the entry block into a new block, which the entry
    /// then jumps to. Returns the new block.
    pub fn split_entry(&mut self) -> Block {
        let body = self.add_block();
        self[body] = std::mem::take(&mut self[Block::ENTRY]);
        self[Block::ENTRY].exit = Exit::Jump(Edge::to(body));
        body
    }

    /// A builder that appends to `block`. New instructions take the location of the block's end.
    pub fn at(&mut self, block: Block) -> Builder<'_> {
        let last = self[block].insts.last();
        let location = self[block]
            .exit_location
            .or_else(|| self.location(*last?))
            .or(self.source.kernel_location());
        Builder {
            f: self,
            block,
            location,
        }
    }

    /// A builder that appends to `block` the instructions that do the work of `original`.
    pub fn in_place_of(&mut self, block: Block, original: Value) -> Builder<'_> {
        Builder {
            location: self.location(original),
            f: self,
            block,
        }
    }

    /// Where the instruction `value` came from. Every instruction has a location unless the source
    /// map is empty; parameters and literals need none.
    pub fn location(&self, value: Value) -> Option<Location> {
        self.locations[value.index()]
    }

    pub fn set_location(&mut self, value: Value, location: Option<Location>) {
        self.locations[value.index()] = location;
    }

    /// The length of the vector that `value` was a part of in the source. It is only a hint.
    pub fn vector_length(&self, value: Value) -> u8 {
        self.vector_lengths[value.index()]
    }

    /// Notes that the values from number `first` on do the work of one instruction on a vector.
    pub fn set_vector_length_from(&mut self, first: usize, length: u8) {
        self.vector_lengths[first..].fill(length);
    }

    /// Passes each instruction of `block` to `rewrite`, which may insert others before it.
    /// If `rewrite` returns a value, the instruction becomes a copy of that value.
    pub fn rewrite(
        &mut self,
        block: Block,
        mut rewrite: impl FnMut(&mut Builder, Value) -> Option<Value>,
    ) {
        for value in std::mem::take(&mut self[block].insts) {
            if let Some(replacement) = rewrite(&mut self.in_place_of(block, value), value) {
                self[value] = Inst::new(Op::Copy, self[replacement].ty, &[replacement]);
            }
            self[block].insts.push(value);
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value.index()]
    }
}

impl Index<EdgeRef> for Function {
    type Output = Edge;

    fn index(&self, edge: EdgeRef) -> &Edge {
        &self[edge.from].exit.edges()[edge.index]
    }
}

impl IndexMut<EdgeRef> for Function {
    fn index_mut(&mut self, edge: EdgeRef) -> &mut Edge {
        &mut self[edge.from].exit.edges_mut()[edge.index]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }
}
