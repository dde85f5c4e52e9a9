//! Chooses the driver's settings. A process reads them once, so a round of seeds shares them.

use fastrand::Rng;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// The number of consecutive seeds that make a round.
pub const ROUND: u64 = 25;

/// Enough rounds to have every number of lanes, every instruction set and checking mode.
pub const QUICK_SEEDS: Range<u64> = 0..11 * ROUND;

/// Rounds take these in turn. An empty value leaves the choice to the driver. The lengths have
/// no common factor, so every pair comes up. Many lanes and old instruction sets come up less often,
/// because their code takes several times as long to generate.
const LANES: [&str; 19] = [
    "", "1", "4", "8", "16", "32", "64", "", "4", "8", "", "1", "4", "8", "", "16", "4", "1", "8",
];
const LEVELS: [&str; 6] = match cfg!(target_arch = "x86_64") {
    true => ["", "sse4.2", "avx2", "sse2", "", "avx2"],
    false => ["", "armv8", "", "armv8.2", "", ""],
};
const TIERS: [&str; 5] = ["full", "quick", "full", "quick", "full"];

/// Whether a round's kernels are careless. Such a kernel need not end, because a compiler may drop
/// the exit of a loop that something undefined follows. So these rounds have a short time limit.
pub fn is_careless(round: u64) -> bool {
    round % 7 == 3
}

/// Returns the variables for a round. `passes` names the driver's optional passes.
pub fn variables(round: u64, passes: &[String]) -> Vec<(&'static str, String)> {
    let mut rng = Rng::with_seed(round);
    let skipped_in_8 = rng.choice([0, 0, 1, 2, 4, 8]).unwrap();
    // Each pass has its own draw, so that a new pass changes nothing about the others.
    let is_skipped = |pass: &&str| {
        let mut hasher = DefaultHasher::new();
        (round, pass).hash(&mut hasher);
        hasher.finish() % 8 < skipped_in_8
    };
    let skipped: Vec<_> = passes
        .iter()
        .map(String::as_str)
        .filter(is_skipped)
        .collect();
    let in_turn = |values: &[&str]| values[round as usize % values.len()].to_string();
    let hang_after = match is_careless(round) {
        true => "1",
        // This limit is never reached, but it changes the code of every loop.
        false if round % 7 == 6 => "3600",
        false => "",
    };
    vec![
        ("SOFTGEN_LANES", in_turn(&LANES)),
        ("SOFTGEN_HOST_CPU", in_turn(&LEVELS)),
        ("SOFTGEN_SKIP_PASSES", skipped.join(",")),
        ("SOFTGEN_THREADS", rng.usize(1..=3).to_string()),
        ("SOFTGEN_CHECK", u8::from(round % 11 == 9).to_string()),
        ("SOFTGEN_TIER", in_turn(&TIERS)),
        ("SOFTGEN_HANG_AFTER", hang_after.into()),
    ]
}
