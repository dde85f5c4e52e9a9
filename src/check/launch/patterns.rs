//! Remembers the patterns of accesses to local memory that have proved free of races.
//!
//! Between two barriers that fence it, local memory has a history of its own. Whether that holds a
//! race depends only on who accesses which bytes, and most kernels repeat the same few patterns in
//! every iteration and every work-group. So each is recorded once, and later known by a hash.

use super::log::Entry;
use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

/// A thread remembers this many patterns. A kernel with more has addresses that depend on its data.
const MOST_PATTERNS: usize = 1 << 14;

/// These are the first bits of the fractional parts of the golden ratio and of pi.
const KEYS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0x243f_6a88_85a3_08d3];

/// Combines two words, so that each bit of the result depends on most bits of both.
#[inline]
pub fn mix(one: u64, other: u64) -> u64 {
    let product = u128::from(one ^ KEYS[0]) * u128::from(other ^ KEYS[1]);
    product as u64 ^ (product >> 64) as u64
}

/// The hash of a sequence of entries.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Pattern(u64);

impl Pattern {
    /// Adds an entry. The details of an access are left out: they stand for the values written.
    #[inline]
    pub fn add(&mut self, entry: &Entry, is_access: bool) {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let header = entry.header;
        let detail = if is_access { 0 } else { entry.first().detail };
        let what = pair(header.site, header.surface);
        let how = pair(header.stride as u32, detail);
        let who = mix(pair(header.offset, header.item), header.mask);
        let mut hash = mix(what, how).rotate_left(17) ^ who;
        let (quartets, rest) = entry.offsets.as_chunks();
        for &[a, b, c, d] in quartets {
            hash = hash
                .rotate_left(17)
                .wrapping_add(mix(pair(a, b), pair(c, d)));
        }
        hash = (rest.iter().chain(entry.high_words))
            .fold(hash, |hash, &offset| mix(hash, offset.into()));
        self.0 = mix(self.0, hash);
    }
}

/// Hashes a [`Pattern`] as itself.
#[derive(Default)]
struct Unchanged(u64);

impl Hasher for Unchanged {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .first_chunk()
            .map_or(0, |&word| u64::from_ne_bytes(word));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub struct Patterns(HashSet<Pattern, BuildHasherDefault<Unchanged>>);

impl Patterns {
    #[inline]
    pub fn contains(&self, pattern: Pattern) -> bool {
        self.0.contains(&pattern)
    }

    pub fn insert(&mut self, pattern: Pattern) {
        if self.0.len() < MOST_PATTERNS {
            self.0.insert(pattern);
        }
    }
}
