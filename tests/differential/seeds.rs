//! The variable `SEEDS`, which chooses the random kernels.

use std::ops::Range;

pub fn chosen() -> Option<Range<u64>> {
    let text = std::env::var("SEEDS").ok()?;
    let (first, end) = text.split_once("..").expect("SEEDS is FIRST..END");
    Some(first.parse().unwrap()..end.parse().unwrap())
}
