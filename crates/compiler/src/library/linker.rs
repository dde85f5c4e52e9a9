//! Defines the built-ins that a module calls, and then those that their bodies call in turn.

use super::generate::function;
use super::index::{self, Symbol};
use super::recipe::Recipe;
use crate::assembly::Assembly;
use crate::builtin::{Primitive, Signature};
use crate::llvm::{Module, Value};
use crate::{Error, Result};
use std::collections::{BTreeMap, HashSet};

pub struct Linker<'m> {
    module: &'m mut Module,
    /// The symbols that have a recipe, though perhaps no body yet.
    planned: HashSet<String>,
}

impl<'m> Linker<'m> {
    pub fn new(module: &'m mut Module) -> Self {
        Self {
            module,
            planned: HashSet::new(),
        }
    }

    /// Defines every function that is used and undefined, other than primitives and intrinsics.
    pub fn complete(&mut self) -> Result<()> {
        let recipes = self.plan()?;
        if recipes.is_empty() {
            return Ok(());
        }
        self.load(
            recipes
                .iter()
                .filter_map(|(_, recipe)| recipe.compiled_symbol()),
        )?;
        // An adapter depends on the size of its callee, which includes all that the callee calls.
        self.complete()?;

        let mut assembly = Assembly::default();
        for (symbol, recipe) in &recipes {
            let declaration = self.function(symbol);
            match recipe {
                Recipe::Linked(_) => {}
                Recipe::Generated(generator) => {
                    function::define(&mut assembly, declaration, generator);
                }
                Recipe::Adapted(adapter) => {
                    let callee = self.function(adapter.callee.name);
                    function::define(&mut assembly, declaration, |w| adapter.generate(w, callee));
                }
            }
        }
        function::link(self.module, &assembly)?;
        self.complete()
    }

    /// Finds a recipe for each function that needs a body and has not been planned before.
    fn plan(&mut self) -> Result<Vec<(String, Recipe)>> {
        let mut recipes = Vec::new();
        for function in self.module.functions().filter(|&f| needs_body(f)) {
            let symbol = function.name();
            if !self.planned.insert(symbol.to_owned()) {
                continue;
            }
            // Generated code trusts the function to have the parameters that its symbol spells out.
            let has_its_params = Signature::demangle(symbol)
                .is_none_or(|overload| overload.params.len() == function.params().len());
            let recipe = Recipe::find(symbol)
                .filter(|recipe| has_its_params || matches!(recipe, Recipe::Linked(_)))
                .ok_or_else(|| Error::new(format!("undefined function '{symbol}'")))?;
            recipes.push((symbol.to_owned(), recipe));
        }
        Ok(recipes)
    }

    /// Moves functions of the compiled library into the module, opening each unit once.
    pub fn load(&mut self, symbols: impl Iterator<Item = &'static Symbol>) -> Result<()> {
        let mut units = BTreeMap::<_, Vec<_>>::new();
        for symbol in symbols {
            units.entry(symbol.unit).or_default().push(symbol.name);
        }
        for (unit, names) in units {
            let bitcode = index::bitcode(unit, self.module.layout().pointer_bits());
            self.module.link_from_library(bitcode, &names)?;
        }
        Ok(())
    }

    fn function(&self, symbol: &str) -> Value<'_> {
        let function = self.module.function(symbol);
        function.expect("planned functions are in the module")
    }
}

/// Whether `function` is used, and neither has a body nor is implemented by the back end.
pub fn needs_body(function: Value) -> bool {
    function.is_declaration()
        && function.is_used()
        && !function.is_llvm_intrinsic()
        && Primitive::of_symbol(function.name()).is_none()
}
