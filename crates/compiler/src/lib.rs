//! The compiler, which runs in a process of its own and answers the driver's requests.
//!
//! [`frontend`] builds a program into bitcode, and [`backend`] compiles one variant of one kernel
//! from that bitcode into machine code. [`server`] is the process around the two.

mod assembly;
pub mod backend;
pub mod builtin;
mod check;
mod error;
pub mod frontend;
pub mod library;
pub mod llvm;
mod location;
mod postorder;
pub mod server;
mod space;

pub use error::{Diagnostic, Error, Result};
pub use location::Location;
