//! Decides how one overload of a built-in gets its body.

use super::generate::adapter::Adapter;
use super::generate::function::Generator;
use super::generate::{generator, scalar_name};
use super::index::{self, Symbol};
use crate::builtin::{Body, Builtin, Signature};

pub enum Recipe {
    /// The compiled library defines this very symbol.
    Linked(&'static Symbol),
    /// The compiled library defines another overload that can do the work.
    Adapted(Adapter),
    Generated(Generator),
}

impl Recipe {
    /// Returns `None` if the symbol is not that of a built-in, or names no overload that exists.
    pub fn find(symbol: &str) -> Option<Self> {
        let builtin = Builtin::of_symbol(symbol)?;
        if let Some(symbol) = index::find(symbol) {
            return Some(Self::Linked(symbol));
        }
        let body = builtin.properties().body;
        let overload = Signature::demangle(symbol);
        let adapter = overload.as_ref().and_then(|overload| match body {
            Body::Compiled => Adapter::find(builtin.name(), overload),
            Body::Conversion => Adapter::find(&scalar_name(builtin.name()), overload),
            _ => None,
        });
        match adapter {
            Some(adapter) => Some(Self::Adapted(adapter)),
            None => generator(body, overload.as_ref()).map(Self::Generated),
        }
    }

    /// Returns the function that the recipe needs from the compiled library.
    pub fn compiled_symbol(&self) -> Option<&'static Symbol> {
        match self {
            Self::Linked(symbol) => Some(symbol),
            Self::Adapted(adapter) => Some(adapter.callee),
            Self::Generated(_) => None,
        }
    }
}
