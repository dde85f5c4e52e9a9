//! Tests the built-in functions, apart from the math library, against references in Rust.

#[path = "../common/mod.rs"]
mod common;

mod atomics;
mod blocks_2d;
mod conversions;
mod elementwise;
mod enqueue;
mod extras;
mod floats;
mod groups;
mod images;
mod integers;
mod matrices;
mod meetings;
mod memory;
mod pipes;
