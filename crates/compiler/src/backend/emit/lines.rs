//! Passes the IR's source locations on to LLVM, which writes them into the object as DWARF.
//!
//! Only line tables and inlined calls are described, not variables or types. A location, and the
//! function that it lies in, is described when an instruction first uses it, because most of a
//! kernel's source map belongs to code that has been optimised away.

use crate::assembly::{LineTable, Metadata, Writer};
use crate::backend::ir::{FunctionId, Location, SourceMap};
use rustc_hash::FxHashMap;

pub struct Lines<'a> {
    source: &'a SourceMap,
    table: &'a mut LineTable,
    functions: FxHashMap<FunctionId, Metadata>,
    locations: FxHashMap<Location, Metadata>,
}

impl<'a> Lines<'a> {
    /// Presents the function that `w` writes as the kernel. If `source` is empty, the module gets
    /// no debug information at all.
    pub fn new(w: &mut Writer, table: &'a mut LineTable, source: &'a SourceMap) -> Self {
        let mut lines = Self {
            source,
            table,
            functions: FxHashMap::default(),
            locations: FxHashMap::default(),
        };
        if let Some(kernel) = source.kernel_location() {
            w.set_source_function(lines.function(source[kernel].function));
            lines.move_to_kernel(w);
        }
        lines
    }

    /// Gives the instructions that are written next this location. With `None`, they keep the last.
    pub fn move_to(&mut self, w: &mut Writer, location: Option<Location>) {
        if let Some(location) = location {
            w.set_location(self.location(location));
        }
    }

    /// Attributes what is written next to the kernel's declaration, and not to any statement.
    pub fn move_to_kernel(&mut self, w: &mut Writer) {
        self.move_to(w, self.source.kernel_location());
    }

    fn function(&mut self, id: FunctionId) -> Metadata {
        let function = &self.source[id];
        *self.functions.entry(id).or_insert_with(|| {
            let file = &self.source[function.file];
            self.table.function(&function.name, file, function.line)
        })
    }

    fn location(&mut self, location: Location) -> Metadata {
        if let Some(&known) = self.locations.get(&location) {
            return known;
        }
        let source = self.source;
        let data = source[location];
        let call = data.inlined_at.map(|call| self.location(call));
        // LLVM requires every chain of inlined calls to end in the function that is being written.
        let function = match (call, source.kernel_location()) {
            (None, Some(kernel)) => source[kernel].function,
            _ => data.function,
        };
        let mut scope = self.function(function);
        if data.file != source[function].file {
            scope = self.table.part_in_file(scope, &source[data.file]);
        }
        let node = self.table.location(scope, data.line, data.column, call);
        self.locations.insert(location, node);
        node
    }
}
