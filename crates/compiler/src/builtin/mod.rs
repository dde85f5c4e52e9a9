//! Says what a built-in function is. Every stage of the compiler asks here, and none looks at names.
//!
//! A [`Builtin`] is a function that programs call, such as `sin` or `barrier`, with all its
//! overloads. Its [`Properties`] come from its row in `table.rs`. A [`Primitive`] is one of the few
//! operations that the bodies of built-ins are made of, and that the back end implements. A module
//! calls built-ins until `library::link` has given them their bodies, and primitives after that.

mod lanes;
mod latitude;
mod operand;
mod pattern;
mod primitive;
mod properties;
pub mod signature;
mod table;
#[cfg(test)]
mod tests;

pub use lanes::{Agreement, Exchange};
pub use latitude::{ErrorBound, Latitude};
pub use operand::{IdQuery, ImageField, LaneOperation};
pub use primitive::Primitive;
pub use properties::{
    AtomicOperation, AtomicUpdate, Barrier, Body, Declaration, Operands, Properties, Role,
    VectorLayout,
};
pub use signature::{Signature, source_name};

use crate::llvm::Value;
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::LazyLock;

/// The properties of every built-in, by its name.
static BY_NAME: LazyLock<FxHashMap<String, &Properties>> =
    LazyLock::new(|| pattern::index(table::ROWS));

/// Identifies a built-in function, whatever its overload.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Builtin {
    name: &'static str,
    properties: &'static Properties,
}

impl Builtin {
    /// Returns the built-in with exactly this name, which is not mangled.
    pub fn named(name: &str) -> Option<Self> {
        let (name, properties) = BY_NAME.get_key_value(name)?;
        Some(Self { name, properties })
    }

    /// Returns the built-in that a symbol names. A symbol that is not mangled may tell overloads
    /// apart by what follows a full stop, as LLVM's intrinsics do.
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        let is_unmangled = |it: &Self| it.properties.declaration == Declaration::Unmangled;
        match signature::split_name(symbol) {
            Some((name, _)) => Self::named(name).filter(|builtin| !is_unmangled(builtin)),
            None => Self::named(symbol.split('.').next()?).filter(is_unmangled),
        }
    }

    /// Returns the built-in that `function` declares. A function with a body is the program's own,
    /// whatever its name.
    pub fn declared_by(function: Value) -> Option<Self> {
        let is_declaration = function.is_function() && function.is_declaration();
        is_declaration.then(|| Self::of_symbol(function.name()))?
    }

    /// Returns the built-in that `instruction` calls.
    pub fn called_by(instruction: Value) -> Option<Self> {
        Self::declared_by(instruction.callee()?)
    }

    /// Returns every built-in, in no particular order.
    pub fn all() -> impl Iterator<Item = Self> {
        BY_NAME
            .iter()
            .map(|(name, properties)| Self { name, properties })
    }

    /// Returns the name without mangling.
    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn properties(self) -> &'static Properties {
        self.properties
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
