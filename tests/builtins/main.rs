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

#[test]
fn the_other_tests_also_pass_in_the_quick_tier() {
    use softgen_abi::{kernel::Tier, settings};
    common::run_other_tests_with(settings::TIER.assign(Tier::Quick));
}
