//! Collects functions into a module.

use super::function::Function;
use super::metadata::{BRANCH_NODES, LineTable};
use super::writer::Writer;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

/// A module. `to_string` gives its text in LLVM's assembly language.
#[derive(Default)]
pub struct Assembly {
    functions: Vec<Function>,
    /// What those functions refer to, by symbol.
    declarations: BTreeMap<String, String>,
    line_table: LineTable,
}

impl Assembly {
    /// Adds the function that `writer` has written.
    pub fn define(&mut self, writer: Writer) {
        let (function, declarations) = writer.finish();
        self.functions.push(function);
        for (symbol, line) in declarations {
            self.declarations.entry(symbol).or_insert(line);
        }
    }

    /// Returns the functions in the order in which they were added.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    pub fn line_table(&self) -> &LineTable {
        &self.line_table
    }

    pub fn line_table_mut(&mut self) -> &mut LineTable {
        &mut self.line_table
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty()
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
        for function in &self.functions {
            writeln!(out, "{function}")?;
        }
        for (symbol, line) in &self.declarations {
            if !self.functions.iter().any(|it| it.signature.name == *symbol) {
                writeln!(out, "{line}")?;
            }
        }
        Ok(())
    }
}
