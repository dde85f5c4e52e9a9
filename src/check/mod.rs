//! Checking mode, which finds the faults that a GPU would hide.
//!
//! A context owns a [`Checker`] if checking mode is on. The API and the runtime tell it what the
//! application does, and it follows each launch through the probes of the kernel. Every finding
//! leaves through `report`. The [`HangCheck`] is separate, because it works without checking mode.
//!
//! `docs/internals/checking.md` explains the design.

mod arguments;
mod build;
mod checker;
mod commands;
mod cpp_names;
mod facts;
mod faults;
mod files;
mod hang;
mod host_launch;
mod host_stack;
mod launch;
mod report;
pub mod sarif;
mod suppressions;
pub mod unwritten;

pub use checker::Checker;
pub use commands::*;
pub use facts::{CommandFacts, LaunchFacts, Restrictions};
pub use hang::HangCheck;
pub use host_launch::{HostLaunch, LaunchOrigin};
pub use launch::LaunchChecker;
pub use suppressions::{Suppression, Suppressions};
