//! The text of one function while it is written: its names, its blocks and their phis.
//!
//! The methods that add instructions are in `instructions.rs`, `shuffles.rs` and `control.rs`.

use super::metadata::Metadata;
use super::operand::{Name, Operand};
use super::signature::Signature;
use super::types::{Type, list};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, Write};

/// The name of a basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

impl Display for Label {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "label %b{}", self.0)
    }
}

/// A block that has parameters. They become phis at the end, when all edges to it are known.
#[derive(Default)]
struct Join {
    /// The position in the body at which the phis belong.
    position: usize,
    params: Vec<Operand>,
    /// Each predecessor, with the arguments that it passes.
    edges: Vec<(Label, Vec<Operand>)>,
}

/// Writes the body of one function, from top to bottom.
pub struct Writer {
    signature: Signature,
    /// The start of the entry block, which can be added to at any time.
    preamble: String,
    body: String,
    /// The number of the last result or label.
    last_name: u32,
    current: Label,
    /// The value of `last_name` when the current block started.
    block_start: u32,
    joins: FxHashMap<Label, Join>,
    /// The functions and variables that the body refers to, by symbol.
    declarations: BTreeMap<String, String>,
    /// The function of the source that this one stands for, if there is a line table.
    source_function: Option<Metadata>,
    /// The source location of the instructions that are written next.
    location: Option<Metadata>,
    /// The words that each result of [`Self::conditions_of`] was made from.
    pub(super) words: FxHashMap<Operand, Operand>,
}

/// The text of a complete function.
pub(super) struct Definition {
    pub name: String,
    pub text: String,
    pub declarations: BTreeMap<String, String>,
}

impl Writer {
    /// Starts a function at its entry block.
    pub fn new(signature: Signature) -> Self {
        Self {
            signature,
            preamble: String::new(),
            body: String::new(),
            last_name: 0,
            current: Label(0),
            block_start: 0,
            joins: FxHashMap::default(),
            declarations: BTreeMap::new(),
            source_function: None,
            location: None,
            words: FxHashMap::default(),
        }
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    pub fn param(&self, position: usize) -> Operand {
        self.signature.param(position)
    }

    pub fn params(&self) -> Vec<Operand> {
        let positions = 0..self.signature.params.len();
        positions.map(|position| self.param(position)).collect()
    }

    /// Presents this function as the one that `LineTable::function` has described.
    pub fn set_source_function(&mut self, function: Metadata) {
        self.source_function = Some(function);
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
        std::mem::swap(&mut self.preamble, &mut self.body);
        let result = write(self);
        std::mem::swap(&mut self.preamble, &mut self.body);
        self.location = location;
        result
    }

    /// Names a block that is yet to be written.
    pub fn label(&mut self) -> Label {
        self.last_name += 1;
        Label(self.last_name)
    }

    /// Starts a block. The one before it must have ended with a branch or a return.
    pub fn start(&mut self, label: Label) {
        writeln!(self.body, "b{}:", label.0).expect("a string takes any text");
        self.current = label;
        self.block_start = self.last_name;
    }

    /// Starts a block that [`Self::jump_with`] has jumped to, and returns its parameters.
    pub fn start_join(&mut self, label: Label) -> Vec<Operand> {
        self.start(label);
        let mut join = self.joins.remove(&label).expect("an edge leads here");
        let (_, args) = &join.edges[0];
        let params: Vec<Operand> = args.iter().map(|arg| self.temporary(arg.ty)).collect();
        join.position = self.body.len();
        join.params = params.clone();
        self.joins.insert(label, join);
        params
    }

    /// Returns roughly how many instructions the current block has.
    pub fn block_length(&self) -> u32 {
        self.last_name - self.block_start
    }

    /// Records the arguments that the current block passes to the parameters of `to`.
    pub(super) fn pass(&mut self, to: Label, args: Vec<Operand>) {
        let edges = &mut self.joins.entry(to).or_default().edges;
        edges.push((self.current, args));
    }

    /// Adds an instruction that has no result.
    pub(super) fn statement(&mut self, text: fmt::Arguments) {
        let written = match self.location {
            Some(location) => writeln!(self.body, "  {text}, !dbg {location}"),
            None => writeln!(self.body, "  {text}"),
        };
        written.expect("a string takes any text");
    }

    /// Adds an instruction whose result has type `ty`, which may be `void`.
    pub(super) fn instruction(&mut self, ty: Type, text: fmt::Arguments) -> Operand {
        if ty == Type::VOID {
            self.statement(text);
            return ty.poison();
        }
        let result = self.temporary(ty);
        self.statement(format_args!("{result:#} = {text}"));
        result
    }

    fn temporary(&mut self, ty: Type) -> Operand {
        self.last_name += 1;
        let name = Name::Temporary(self.last_name);
        Operand { ty, name }
    }

    /// Notes a symbol that the body uses, with the line that introduces it to a module.
    pub(super) fn declare(&mut self, symbol: &str, line: impl FnOnce() -> String) {
        if !self.declarations.contains_key(symbol) {
            self.declarations.insert(symbol.to_owned(), line());
        }
    }

    pub(super) fn finish(self) -> Definition {
        let linkage = if self.signature.is_internal {
            "internal "
        } else {
            ""
        };
        let mut head = self.signature.head();
        if let Some(function) = self.source_function {
            head += &format!(" !dbg {function}");
        }
        let mut text = format!("define {linkage}{head} {{\nb0:\n{}", self.preamble);
        let mut joins: Vec<Join> = self.joins.into_values().collect();
        joins.sort_by_key(|join| join.position);
        let mut copied = 0;
        for join in joins {
            text += &self.body[copied..join.position];
            copied = join.position;
            for (index, param) in join.params.into_iter().enumerate() {
                let edges = join.edges.iter();
                let incoming =
                    edges.map(|(from, args)| format!("[{:#}, %b{}]", args[index], from.0));
                text += &format!("  {param:#} = phi {} {}\n", param.ty, list(incoming));
            }
        }
        Definition {
            name: self.signature.name,
            text: text + &self.body[copied..] + "}\n",
            declarations: self.declarations,
        }
    }
}
