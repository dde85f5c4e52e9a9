//! Translates LLVM's debug locations into a [`SourceMap`].

use crate::backend::ir::{FunctionId, Location, LocationData, SourceFunction, SourceMap};
use crate::llvm::{self, DebugLocation};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Locations<'m> {
    pub map: SourceMap,
    locations: FxHashMap<DebugLocation<'m>, Location>,
    functions: FxHashMap<llvm::SourceFunction<'m>, FunctionId>,
}

impl<'m> Locations<'m> {
    /// Starts the map with the kernel's declaration. The map stays empty if no instruction of the
    /// kernel has a location.
    pub fn new(kernel: llvm::Value<'m>) -> Self {
        let mut this = Self::default();
        let mut instructions = kernel.blocks().flat_map(|block| block.instructions());
        let any = instructions.find_map(llvm::Value::debug_location);
        let outermost = std::iter::successors(any, |location| location.inlined_at()).last();
        if let Some(source) = outermost.and_then(DebugLocation::function) {
            let function = this.function(source);
            this.map.add_location(LocationData {
                function,
                file: this.map[function].file,
                line: source.line(),
                column: 0,
                inlined_at: None,
            });
        }
        this
    }

    /// The location of `instruction`, if LLVM has kept one.
    pub fn of(&mut self, instruction: llvm::Value<'m>) -> Option<Location> {
        self.map.kernel_location()?;
        self.location(instruction.debug_location()?)
    }

    fn location(&mut self, source: DebugLocation<'m>) -> Option<Location> {
        if let Some(&known) = self.locations.get(&source) {
            return Some(known);
        }
        let inlined_at = match source.inlined_at() {
            Some(call) => Some(self.location(call)?),
            None => None,
        };
        let data = LocationData {
            function: self.function(source.function()?),
            file: self.map.add_file(source.file()),
            line: source.line(),
            column: source.column(),
            inlined_at,
        };
        let location = self.map.add_location(data);
        self.locations.insert(source, location);
        Some(location)
    }

    fn function(&mut self, source: llvm::SourceFunction<'m>) -> FunctionId {
        *self.functions.entry(source).or_insert_with(|| {
            let file = self.map.add_file(source.file());
            let name = source.name().into();
            self.map.add_function(SourceFunction {
                name,
                file,
                line: source.line(),
            })
        })
    }
}
