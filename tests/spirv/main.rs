//! Programs made from SPIR-V. The modules are written as text, which `spirv-as` assembles.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "these tests use a part")]
#[path = "../programs/support.rs"]
mod support;

mod assembler;
mod damage;
mod entry_points;
mod features;
mod findings;
mod instructions;
mod matrices;
mod unrolling;
