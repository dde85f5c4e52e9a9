//! Stands in for the one function that would make the executable need a glibc later than 2.34,
//! which is that of RHEL 9.

use std::hash::{BuildHasher, RandomState};

/// Returns a random number. The static LLVM and libstdc++ call this where their build machine had
/// it, and glibc has it from 2.36.
#[unsafe(no_mangle)]
extern "C" fn arc4random() -> u32 {
    // Each state has a new key, which derives from the system's random numbers.
    RandomState::new().hash_one(()) as u32
}
