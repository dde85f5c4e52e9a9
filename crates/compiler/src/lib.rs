//! The OpenCL C compiler. It runs in a child process of the driver.

pub mod assembly;
pub mod backend;
pub mod builtin;
mod check;
mod error;
pub mod frontend;
pub mod library;
pub mod llvm;
pub mod server;
mod space;

pub use error::{Error, Result};
