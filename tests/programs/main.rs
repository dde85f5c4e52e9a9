//! Building programs: the language, options, linking, binaries, the cache and the compiler process.

#[path = "../common/mod.rs"]
mod common;

mod binaries;
mod cache;
mod compiler;
mod language;
mod linking;
mod overloads;
mod records;
mod settings;
mod support;
mod verdicts;
mod waiting;
