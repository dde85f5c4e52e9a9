//! The OpenCL C compiler. It runs in a child process of the driver.

pub mod backend;
pub mod frontend;
pub mod library;
pub mod llvm;
