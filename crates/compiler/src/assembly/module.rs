//! Collects functions into the text of a module.

use super::metadata::{BRANCH_NODES, LineTable};
use super::writer::Writer;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

/// A module in LLVM's assembly language. `to_string` gives its text.
#[derive(Default)]
pub struct Assembly {
    /// The name and the text of each function, in the order in which they were added.
    definitions: Vec<(String, String)>,
    /// What those functions refer to, by symbol.
    declarations: BTreeMap<String, String>,
    line_table: LineTable,
}

impl Assembly {
    /// Adds the function that `writer` has written.
    pub fn define(&mut self, writer: Writer) {
        let definition = writer.finish();
        self.definitions.push((definition.name, definition.text));
        for (symbol, line) in definition.declarations {
            self.declarations.entry(symbol).or_insert(line);
        }
    }

    pub fn line_table(&mut self) -> &mut LineTable {
        &mut self.line_table
    }

    pub fn is_empty(&self) -> bool {
        self.definitions.is_empty()
    }

    /// Tells whether a function that has been added refers to `symbol`.
    pub fn uses(&self, symbol: &str) -> bool {
        self.declarations.contains_key(symbol)
    }
}

impl Display for Assembly {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (number, node) in BRANCH_NODES.iter().enumerate() {
            writeln!(out, "!{number} = {node}")?;
        }
        writeln!(out, "{}", self.line_table)?;
        for (_, text) in &self.definitions {
            writeln!(out, "{text}")?;
        }
        for (symbol, line) in &self.declarations {
            if !self.definitions.iter().any(|(name, _)| name == symbol) {
                writeln!(out, "{line}")?;
            }
        }
        Ok(())
    }
}
