//! One setting: what the table declares about it, and how its value is read and passed on.

use super::syntax::{Parser, Value};
use crate::stderr::warn_user;
use std::env;
use std::ffi::OsString;
use std::sync::OnceLock;

/// An environment variable's name and value, as `Command::envs` takes them.
pub type Assignment = (&'static str, OsString);

/// What the table says about a setting, whatever the type of its value.
pub struct Declaration {
    /// The name of the environment variable.
    pub name: &'static str,
    /// What the setting does, in Markdown.
    pub help: &'static str,
    /// The valid values, in words that can follow "expected".
    pub expected: &'static str,
    pub default: Fallback,
    pub role: Role,
}

/// What applies when a variable is unset, blank or invalid.
#[derive(Clone, Copy)]
pub enum Fallback {
    /// The value is parsed from this text, as if the variable held it.
    Parsed(&'static str),
    /// The value is `None` or an empty list. The text tells users what happens then.
    Unset(&'static str),
    /// The function makes the variable's text from other settings, as the words tell users.
    Derived(&'static str, fn() -> OsString),
}

/// Who reads a setting, and whether it changes the generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Only the command line reads it.
    CommandLine,
    /// The driver reads it, and the generated code does not depend on it.
    Driver,
    /// The driver reads it and changes the code by asking for another variant or target. Both are
    /// part of a kernel's cache key.
    Variant,
    /// The compiler reads it, and the generated code does not depend on it.
    Compiler,
    /// The compiler reads it and generates other code, so its value is part of a kernel's cache key.
    CodeGeneration,
}

impl Role {
    pub fn is_read_by_compiler(self) -> bool {
        matches!(self, Self::Compiler | Self::CodeGeneration)
    }
}

/// A setting whose value has the type `T`.
pub struct Setting<T> {
    declaration: Declaration,
    parse: Parser<T>,
    reading: OnceLock<Reading<T>>,
}

/// What the environment held when a setting was first used.
struct Reading<T> {
    /// The variable's text, unless it was unset or blank.
    text: Option<OsString>,
    value: T,
}

impl<T: Value> Setting<T> {
    pub(super) const fn new(declaration: Declaration, parse: Parser<T>) -> Self {
        Self {
            declaration,
            parse,
            reading: OnceLock::new(),
        }
    }

    /// Returns the name of the environment variable.
    pub const fn name(&self) -> &'static str {
        self.declaration.name
    }

    /// Returns the value. The first call reads the variable and warns if it is invalid, so a
    /// process says nothing about settings that it does not use.
    #[inline]
    pub fn get(&self) -> &T {
        &self.reading().value
    }

    /// Returns whether the user has given the variable a value.
    pub fn is_set(&self) -> bool {
        self.reading().text.is_some()
    }

    /// Returns the value that applies when the variable is unset.
    pub fn default_value(&self) -> T {
        match self.declaration.default {
            Fallback::Parsed(text) => (self.parse)(text.as_ref()).unwrap_or_default(),
            Fallback::Unset(_) => T::default(),
            Fallback::Derived(_, text) => (self.parse)(&text()).unwrap_or_default(),
        }
    }

    /// Returns the variable that gives this setting `value` in another process.
    pub fn assign(&self, value: impl Into<T>) -> Assignment {
        (self.name(), value.into().to_text())
    }

    /// Gives the usual warning about a value that only the caller can tell is invalid.
    pub fn reject(&self, expected: &str) {
        if let Some(text) = &self.reading().text {
            self.warn(text, expected);
        }
    }

    #[inline]
    fn reading(&self) -> &Reading<T> {
        self.reading.get_or_init(|| {
            let text = env::var_os(self.name())
                .filter(|text| !text.as_encoded_bytes().trim_ascii().is_empty());
            let value = text.as_ref().and_then(|text| {
                let value = (self.parse)(text);
                if value.is_none() {
                    self.warn(text, self.declaration.expected);
                }
                value
            });
            Reading {
                value: value.unwrap_or_else(|| self.default_value()),
                text,
            }
        })
    }

    fn warn(&self, text: &OsString, expected: &str) {
        warn_user(format_args!(
            "ignoring {}={}: expected {expected}",
            self.name(),
            text.display()
        ));
    }
}

/// A setting of any type, for code that walks the whole table.
pub trait AnySetting: Sync {
    fn declaration(&self) -> &Declaration;

    /// Returns the variable that gives another process the value that this one uses.
    fn current(&self) -> Assignment;

    /// Returns whether `text` is a valid value.
    fn accepts(&self, text: &str) -> bool;
}

impl<T: Value> AnySetting for Setting<T> {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn current(&self) -> Assignment {
        (self.name(), self.get().to_text())
    }

    fn accepts(&self, text: &str) -> bool {
        (self.parse)(text.as_ref()).is_some()
    }
}
