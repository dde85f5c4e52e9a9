//! What the devices report, and the command line.

#[path = "../common/mod.rs"]
mod common;

mod queries;
