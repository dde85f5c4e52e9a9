//! Tests kernel objects and launches: their errors, the device's limits, surfaces, and the host process.

#[path = "../common/mod.rs"]
mod common;

mod arguments;
mod checking;
mod checking_matrices;
mod checking_pointers;
mod checking_values;
mod guest;
mod limits;
mod pointers;
mod races;
mod records;
mod surfaces;
mod tiers;
mod width;
