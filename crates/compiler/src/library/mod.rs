//! Gives the built-in functions that a program calls their bodies.
//!
//! OpenCL C has tens of thousands of overloads, and a program uses a handful. So the library, in
//! `builtins/`, defines each function for scalars and one address space only, and a call gets its
//! body in one of three ways:
//!
//! ```text
//! sin(float)                 linked: the library defines this very symbol
//! sincos(float4, local ...)  adapted: a wrapper applies the scalar function to each element
//! vload4(size_t, global ...) generated: the name says all that there is to know
//! ```

mod adapt;
mod atomic;
mod block;
mod convert;
mod group;
mod handle;
mod index;
mod memory;
mod printf;
mod shuffle;
#[cfg(test)]
mod tests;
mod text;

use crate::builtin::signature;
use crate::llvm::{Linkage, Module, Value, edit};
use crate::{Error, Result};
use adapt::Adapter;
use index::Symbol;
use signature::Signature;
use std::collections::{BTreeMap, HashSet};
use text::{Function, Text};

pub(crate) use handle::CAST_PREFIX;
pub(crate) use signature::split_name;

pub use block::check_captures;

/// Declares the built-ins that clang lacks. It goes after `opencl-c-base.h`.
pub fn declarations() -> &'static str {
    include_str!("../../builtins/declarations.h")
}

/// Rewrites what clang has just emitted for OpenCL 2.0's handles and blocks into the forms that the
/// library takes.
pub fn mend(module: &Module) {
    handle::mend(module);
    block::replace_addresses(module);
}

/// Whether [`link`] can define the function with this symbol.
pub fn provides(symbol: &str) -> bool {
    symbol == printf::SYMBOL || Recipe::find(symbol).is_some()
}

/// Defines, with internal linkage, every built-in that `module` calls. Only `__sg_*` and `llvm.*`
/// functions stay undefined.
pub fn link(module: &Module) -> Result<()> {
    let defined = || module.functions().filter(|f| !f.is_declaration());
    let own: HashSet<Value> = defined().collect();
    // A program may overload a built-in's name, but the library must go on calling its own.
    for function in defined().filter(|f| !f.is_kernel() && provides(f.name())) {
        function.set_name(&format!("{}.program", function.name()));
    }

    printf::lower(module)?;
    Linker::new(module).complete()?;
    for function in defined().filter(|function| !own.contains(function)) {
        function.set_linkage(Linkage::LLVMInternalLinkage);
    }
    Ok(())
}

/// Writes the body of a function.
type Generator = Box<dyn Fn(&mut Function)>;

enum Recipe {
    Linked(&'static Symbol),
    Adapted(Adapter),
    Generated(Generator),
}

impl Recipe {
    fn find(symbol: &str) -> Option<Self> {
        if let Some(symbol) = index::find(symbol) {
            return Some(Self::Linked(symbol));
        }
        if let Some(generator) = handle::generator(symbol) {
            return Some(Self::Generated(generator));
        }
        let call = Signature::demangle(symbol)?;
        let families = [
            convert::generator,
            memory::generator,
            atomic::generator,
            shuffle::generator,
            group::generator,
        ];
        let scalar_name = convert::scalar_name(call.name);
        match Adapter::find(scalar_name.as_deref().unwrap_or(call.name), &call) {
            Some(adapter) => Some(Self::Adapted(adapter)),
            None => families
                .iter()
                .find_map(|find| find(&call))
                .map(Self::Generated),
        }
    }

    /// What it takes from the compiled library.
    fn symbol(&self) -> Option<&'static Symbol> {
        match self {
            Self::Linked(symbol) => Some(symbol),
            Self::Adapted(adapter) => Some(adapter.callee),
            Self::Generated(_) => None,
        }
    }
}

struct Linker<'m> {
    module: &'m Module,
    /// Functions that have a recipe, though perhaps no body yet.
    planned: HashSet<String>,
}

impl<'m> Linker<'m> {
    fn new(module: &'m Module) -> Self {
        let planned = HashSet::new();
        Self { module, planned }
    }

    /// Defines what is undefined, and then whatever that calls.
    fn complete(&mut self) -> Result<()> {
        let recipes = self.plan()?;
        if recipes.is_empty() {
            return Ok(());
        }
        self.load(recipes.iter().filter_map(|(_, recipe)| recipe.symbol()))?;
        // An adapter depends on the size of its callee, with all that this calls in turn.
        self.complete()?;

        let mut text = Text::default();
        for (name, recipe) in &recipes {
            match recipe {
                Recipe::Linked(_) => {}
                Recipe::Generated(generator) => text.define(self.function(name), generator),
                Recipe::Adapted(adapter) => {
                    let callee = self.function(adapter.callee.name);
                    text.define(self.function(name), |f| adapter.generate(f, callee));
                }
            }
        }
        text.link_into(self.module)?;
        self.complete()
    }

    fn plan(&mut self) -> Result<Vec<(String, Recipe)>> {
        let mut recipes = Vec::new();
        for function in self.module.functions() {
            let name = function.name();
            let wanted = function.is_declaration() && function.is_used() && !is_intrinsic(name);
            if !wanted || !self.planned.insert(name.to_owned()) {
                continue;
            }
            // A generator trusts the parameters that the symbol spells out.
            let arity = Signature::demangle(name).map(|call| call.params.len());
            let recipe = Recipe::find(name).filter(|recipe| {
                matches!(recipe, Recipe::Linked(_))
                    || arity.is_none_or(|n| n == function.params().len())
            });
            let undefined = || Error::new(format!("undefined function '{name}'"));
            recipes.push((name.to_owned(), recipe.ok_or_else(undefined)?));
        }
        Ok(recipes)
    }

    fn load(&self, symbols: impl Iterator<Item = &'static Symbol>) -> Result<()> {
        let mut units = BTreeMap::<_, Vec<_>>::new();
        for symbol in symbols {
            units.entry(symbol.unit).or_default().push(symbol.name);
        }
        for (unit, names) in units {
            let bitcode = index::bitcode(unit, self.module.layout().pointer_bits());
            let unit = Module::parse_lazy(self.module.context(), bitcode)?;
            for name in names {
                let definition = unit
                    .function(name)
                    .expect("the index lists what units define");
                if self.module.function(name).is_none() {
                    edit::declare(self.module, name, definition.value_type());
                }
            }
            edit::copy_target(self.module, &unit);
            self.module.link_needed(unit)?;
        }
        Ok(())
    }

    fn function(&self, name: &str) -> Value<'m> {
        self.module
            .function(name)
            .expect("planned functions are in the module")
    }
}

fn is_intrinsic(symbol: &str) -> bool {
    let name = signature::split_name(symbol).map_or(symbol, |(name, _)| name);
    name.starts_with("llvm.") || name.starts_with("__sg_")
}
