//! Makes a line table of a module's debug information, so that findings can name the source.
//!
//! `OpLine` or `DebugLine` gives a position. The debug sets add the function whose source it is, and
//! the calls through which that was inlined. Nothing else of them is read. They change no result,
//! so a record that makes no sense only leaves a position unknown.

use super::binary::{Id, Operands};
use super::fault::Result;
use super::index::{Function, InstructionSet};
use super::translator::Translator;
use crate::assembly::{LineTable, Metadata};
use crate::builtin::source_name;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{NonsemanticShaderDebuginfo100Op as Record, Op};

/// The most scopes around a position, and the most inlined calls that lead to it.
const MAX_DEPTH: usize = 256;
/// The most files that a module can name. The line table looks each one up among the others.
const MAX_FILES: usize = 4096;

#[derive(Default)]
pub struct Lines {
    pub table: LineTable,
    position: Position,
    /// The node of the function that is being translated, if it names any line.
    own: Option<Metadata>,
    files: FxHashSet<Id>,
    /// The node of each function that has been inlined, by its record.
    inlined: FxHashMap<Id, Metadata>,
    /// The scope for each record of an inlined function, or 0 for the function itself, and file.
    scopes: FxHashMap<(Id, Id), Metadata>,
    locations: FxHashMap<Position, Metadata>,
}

/// The ids are those of a string and two records, or 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Position {
    file: Id,
    line: u32,
    column: u32,
    scope: Id,
    inlined_at: Id,
}

impl Lines {
    /// A position holds only until the end of its block.
    pub fn forget_position(&mut self) {
        self.position = Position::default();
    }
}

pub fn line(t: &mut Translator, operands: Operands) -> Result<()> {
    let position = &mut t.lines.position;
    position.file = operands.word(0)?;
    (position.line, position.column) = (operands.word(1)?, operands.word(2)?);
    Ok(())
}

pub fn no_line(t: &mut Translator, _: Operands) -> Result<()> {
    (t.lines.position.line, t.lines.position.column) = (0, 0);
    Ok(())
}

/// An instruction of a debug set. The sets agree on the operands that are read here.
#[derive(Clone, Copy)]
struct Debug<'m> {
    kind: Record,
    operands: Operands<'m>,
    has_literals: bool,
}

impl<'m> Translator<'m> {
    /// `operands` start with the set.
    fn parse_debug<'o>(&self, operands: Operands<'o>) -> Option<Debug<'o>> {
        let &InstructionSet::Debug { has_literals } = self.index.sets.get(&operands.get(0)?)?
        else {
            return None;
        };
        Some(Debug {
            kind: Record::from_u32(operands.get(1)?)?,
            operands: operands.from(2),
            has_literals,
        })
    }

    fn record(&self, id: Id) -> Option<Debug<'m>> {
        self.parse_debug(*self.index.debug_records.get(&id)?)
    }

    fn debug_number(&self, record: Debug, position: usize) -> Option<u32> {
        let word = record.operands.get(position)?;
        match record.has_literals {
            true => Some(word),
            false => self.constant(word).ok().map(|number| number as u32),
        }
    }

    /// Returns the string that names the file of the `DebugSource` at `position`. In a `DebugLine`,
    /// DPC++ has the string itself there.
    fn debug_file(&self, record: Debug, position: usize) -> Option<Id> {
        let source = record.operands.get(position)?;
        match self.record(source) {
            Some(source) => source.operands.get(0),
            None => Some(source),
        }
    }

    /// Follows an instruction that sets the position. `operands` start with the set.
    pub fn debug_instruction(&mut self, operands: Operands) {
        let Some(record) = self.parse_debug(operands) else {
            return;
        };
        let mut position = self.lines.position;
        match record.kind {
            Record::DebugScope => {
                position.scope = record.operands.get(0).unwrap_or(0);
                position.inlined_at = record.operands.get(1).unwrap_or(0);
            }
            Record::DebugNoScope => (position.scope, position.inlined_at) = (0, 0),
            Record::DebugLine => {
                position.file = self.debug_file(record, 0).unwrap_or(0);
                position.line = self.debug_number(record, 1).unwrap_or(0);
                position.column = self.debug_number(record, 3).unwrap_or(0);
            }
            Record::DebugNoLine => (position.line, position.column) = (0, 0),
            _ => {}
        }
        self.lines.position = position;
    }

    /// Returns the record of the function around `scope`, and the file that `scope` is in.
    fn enclosing_function(&self, mut scope: Id) -> Option<(Id, Id)> {
        let mut file = None;
        for _ in 0..MAX_DEPTH {
            let record = self.record(scope)?;
            let parent = match record.kind {
                Record::DebugFunction => {
                    return Some((scope, file.or(self.debug_file(record, 2))?));
                }
                Record::DebugLexicalBlock => 3,
                Record::DebugLexicalBlockDiscriminator => 2,
                _ => return None,
            };
            file = file.or(self.debug_file(record, 0));
            scope = record.operands.get(parent)?;
        }
        None
    }

    /// Returns the position of the call that the record `id` describes.
    fn inlined_call(&self, id: Id) -> Option<Position> {
        let record = self
            .record(id)
            .filter(|it| it.kind == Record::DebugInlinedAt)?;
        // Version 200 of the set has a column after the line.
        let column = self
            .debug_number(record, 1)
            .filter(|_| !record.has_literals);
        let rest = record.operands.from(1 + usize::from(column.is_some()));
        let scope = rest.get(0)?;
        Some(Position {
            file: self.enclosing_function(scope)?.1,
            line: self.debug_number(record, 0)?,
            column: column.unwrap_or(0),
            scope,
            inlined_at: rest.get(1).unwrap_or(0),
        })
    }

    fn file_name(&mut self, id: Id) -> &'m str {
        let files = &mut self.lines.files;
        if files.len() < MAX_FILES {
            files.insert(id);
        }
        let name = self.index.strings.get(&id).filter(|_| files.contains(&id));
        name.map_or("", String::as_str)
    }

    /// Makes a node for the function that the record `id` describes.
    fn function_node(&mut self, id: Id) -> Option<Metadata> {
        let record = self.record(id)?;
        let name = self.index.strings.get(&record.operands.get(0)?)?;
        let (file, line) = (self.debug_file(record, 2)?, self.debug_number(record, 3)?);
        let file = self.file_name(file);
        self.spend(name.len() as u64).ok()?;
        Some(self.lines.table.function(name, file, line))
    }

    /// Starts a function, and returns its node if it names any line.
    pub fn start_lines(&mut self, function: &Function, symbol: &str) -> Option<Metadata> {
        self.lines.own = None;
        self.lines.scopes = FxHashMap::default();
        self.lines.locations = FxHashMap::default();
        self.lines.forget_position();
        let mut instructions = function.blocks.iter().flat_map(|block| block.instructions);
        let is_complete = |position: Position, has_records: bool| {
            position.line != 0 && (position.scope != 0 || !has_records)
        };
        let mut first = Position::default();
        while !is_complete(first, !self.index.debug_records.is_empty()) {
            match instructions.next() {
                Some(it) if it.is(Op::Line) => line(self, it.operands).ok()?,
                Some(it) if it.is(Op::ExtInst) => self.debug_instruction(it.operands.from(2)),
                Some(_) => {}
                None => break,
            }
            if self.lines.position.line != 0 {
                first = self.lines.position;
            }
        }
        self.lines.forget_position();
        if first.line == 0 {
            return None;
        }
        let calls = std::iter::successors(Some(first), |it| self.inlined_call(it.inlined_at));
        let outermost = calls.take(MAX_DEPTH).last()?;
        let record = self.enclosing_function(outermost.scope);
        let described = record.and_then(|(record, _)| self.function_node(record));
        self.lines.own = described.or_else(|| {
            let (name, file) = (source_name(symbol), self.file_name(outermost.file));
            Some(self.lines.table.function(name, file, outermost.line))
        });
        self.lines.own
    }

    /// Returns the node for the current position. LLVM wants one on each call in a function that
    /// has any, so an unknown position has the line 0.
    pub fn location(&mut self) -> Option<Metadata> {
        let own = self.lines.own?;
        Some(self.location_of(self.lines.position, own, 0))
    }

    /// The outermost call is always placed in `own`, as LLVM demands, whatever the records say.
    fn location_of(&mut self, position: Position, own: Metadata, depth: usize) -> Metadata {
        if let Some(&known) = self.lines.locations.get(&position) {
            return known;
        }
        let inlined = self
            .inlined_function(position)
            .filter(|_| depth < MAX_DEPTH);
        let (record, function, call) = match inlined {
            Some((record, node, call)) => {
                (record, node, Some(self.location_of(call, own, depth + 1)))
            }
            None => (0, own, None),
        };
        let scope = match self.lines.scopes.get(&(record, position.file)) {
            Some(&known) => known,
            None if position.file == 0 => function,
            None => {
                let file = self.file_name(position.file);
                let scope = self.lines.table.part_in_file(function, file);
                self.lines.scopes.insert((record, position.file), scope);
                scope
            }
        };
        let Position { line, column, .. } = position;
        let location = self.lines.table.location(scope, line, column, call);
        self.lines.locations.insert(position, location);
        location
    }

    /// If `position` is in a function that was inlined, returns its record, its node and the call.
    fn inlined_function(&mut self, position: Position) -> Option<(Id, Metadata, Position)> {
        let call = self.inlined_call(position.inlined_at)?;
        let (record, _) = self.enclosing_function(position.scope)?;
        let node = match self.lines.inlined.get(&record) {
            Some(&known) => known,
            None => self.function_node(record)?,
        };
        self.lines.inlined.insert(record, node);
        Some((record, node, call))
    }
}
