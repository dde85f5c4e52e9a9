//! One function while it is written: its names and its blocks.
//!
//! The methods that add instructions are in `instructions.rs`, `shuffles.rs` and `control.rs`.

use super::function::{Block, Function, Instruction, Label, Op};
use super::metadata::Metadata;
use super::operand::{Name, Operand};
use super::signature::Signature;
use super::types::Type;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Writes the body of one function, from top to bottom.
pub struct Writer {
    /// The function so far, whose last block is the current one.
    function: Function,
    /// The start of the entry block, which can be added to at any time.
    preamble: Vec<Instruction>,
    is_in_preamble: bool,
    /// The number of LLVM instructions that have a result in the current block.
    block_length: u32,
    /// The types of the parameters of each block that has been jumped to with arguments.
    joins: FxHashMap<Label, Vec<Type>>,
    /// The functions and variables that the body refers to, by symbol.
    declarations: BTreeMap<String, String>,
    /// The source location of the instructions that are written next.
    location: Option<Metadata>,
    /// The words that each result of [`Self::conditions_of`] was made from.
    pub(super) words: FxHashMap<Operand, Operand>,
}

impl Writer {
    /// Starts a function at its entry block.
    pub fn new(signature: Signature) -> Self {
        Self {
            function: Function {
                signature,
                blocks: vec![Block::new(Label(0))],
                names: 1,
                operands: Vec::new(),
                source: None,
            },
            preamble: Vec::new(),
            is_in_preamble: false,
            block_length: 0,
            joins: FxHashMap::default(),
            declarations: BTreeMap::new(),
            location: None,
            words: FxHashMap::default(),
        }
    }

    pub fn signature(&self) -> &Signature {
        &self.function.signature
    }

    pub fn param(&self, position: usize) -> Operand {
        self.signature().param(position)
    }

    pub fn params(&self) -> Vec<Operand> {
        self.signature().param_operands()
    }

    /// Presents this function as the one that `LineTable::function` has described.
    pub fn set_source_function(&mut self, function: Metadata) {
        self.function.source = Some(function);
    }

    /// Gives the instructions that are written next a location from `LineTable::location`.
    pub fn set_location(&mut self, location: Metadata) {
        self.location = Some(location);
    }

    /// Lets `write` add instructions at the start of the function, where they run once and dominate
    /// every block. It must not branch, nor use a result from outside the preamble.
    pub fn in_preamble<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        // Many statements may share what the preamble computes, so it belongs to none of them.
        let location = self.location.take();
        let was_in_preamble = std::mem::replace(&mut self.is_in_preamble, true);
        let result = write(self);
        self.is_in_preamble = was_in_preamble;
        self.location = location;
        result
    }

    /// Names a block that is yet to be written.
    pub fn label(&mut self) -> Label {
        Label(self.new_name())
    }

    /// Starts a block. The one before it must have ended with a branch or a return.
    pub fn start(&mut self, label: Label) {
        self.function.blocks.push(Block::new(label));
        self.block_length = 0;
    }

    /// Starts a block that [`Self::jump_with`] has jumped to, and returns its parameters.
    pub fn start_join(&mut self, label: Label) -> Vec<Operand> {
        self.start(label);
        let types = self.joins.remove(&label).expect("an edge leads here");
        let params: Vec<Operand> = types.into_iter().map(|ty| self.temporary(ty)).collect();
        self.current_block().params = params.clone();
        params
    }

    /// Returns roughly how many of LLVM's instructions the current block has.
    pub fn block_length(&self) -> u32 {
        self.block_length
    }

    /// Notes that the current block will pass `args` to the parameters of `to`.
    pub(super) fn pass(&mut self, to: Label, args: &[Operand]) {
        let types = || args.iter().map(|arg| arg.ty).collect();
        self.joins.entry(to).or_insert_with(types);
    }

    /// Adds an instruction that has no result.
    pub(super) fn statement(&mut self, op: Op, operands: &[Operand]) {
        self.instruction(Type::VOID, op, operands);
    }

    /// Adds an instruction whose result has type `ty`, which may be `void`.
    pub(super) fn instruction(&mut self, ty: Type, op: Op, operands: &[Operand]) -> Operand {
        let result = match ty {
            Type::VOID => ty.poison(),
            _ => self.temporary(ty),
        };
        self.block_length += match op {
            Op::BuildVector => operands.len() as u32 - 1,
            Op::Splat => 1,
            _ => 0,
        };
        let first = self.function.operands.len() as u32;
        self.function.operands.extend_from_slice(operands);
        let instruction = Instruction {
            op,
            result,
            operands: first..first + operands.len() as u32,
            location: self.location,
        };
        match self.is_in_preamble {
            true => self.preamble.push(instruction),
            false => self.current_block().instructions.push(instruction),
        }
        result
    }

    fn current_block(&mut self) -> &mut Block {
        let blocks = &mut self.function.blocks;
        blocks.last_mut().expect("a function has an entry block")
    }

    fn temporary(&mut self, ty: Type) -> Operand {
        self.block_length += 1;
        let name = Name::Temporary(self.new_name());
        Operand { ty, name }
    }

    fn new_name(&mut self) -> u32 {
        self.function.names += 1;
        self.function.names - 1
    }

    /// Notes a symbol that the body uses, with the line that introduces it to a module.
    pub(super) fn declare(&mut self, symbol: &str, line: impl FnOnce() -> String) {
        if !self.declarations.contains_key(symbol) {
            self.declarations.insert(symbol.to_owned(), line());
        }
    }

    /// Returns the complete function, and the declarations that it needs.
    pub(super) fn finish(mut self) -> (Function, BTreeMap<String, String>) {
        let entry = &mut self.function.blocks[0].instructions;
        entry.splice(..0, self.preamble);
        (self.function, self.declarations)
    }
}
