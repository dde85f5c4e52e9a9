//! Fills memory with junk, for the freedom `memory` of `--vary`.

use softgen_abi::settings::{Choices, Freedom};
use std::sync::LazyLock;

/// The junk repeats after this many words. The number is prime, so that rows of an array differ.
const WORDS: u64 = 4099;
/// A word with these bits is a NaN as a `float`, as two `half`s and as the top of a `double`.
const NAN: u32 = 0x7ff8_7e00;
/// A word with these bits has no byte that is zero.
const NOT_ZERO: u32 = 0x0101_0101;

pub struct Junk {
    choices: Choices,
    bytes: Vec<u8>,
}

impl Junk {
    /// Returns the junk of this process, if it takes the freedom.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        static JUNK: LazyLock<Option<Junk>> =
            LazyLock::new(|| Freedom::Memory.choices().map(Junk::new));
        JUNK.as_ref()
    }

    fn new(choices: Choices) -> Self {
        let word = |index| {
            let bits = choices.bits(index);
            let is_nan = bits >> 62 == 0;
            bits as u32 | NOT_ZERO | if is_nan { NAN } else { 0 }
        };
        let bytes = (0..WORDS).map(word).flat_map(u32::to_ne_bytes).collect();
        Self { choices, bytes }
    }

    /// Overwrites `size` bytes. The same `number` gives the same junk.
    ///
    /// # Safety
    /// The bytes from `start` on must be valid for writing.
    pub unsafe fn fill(&self, start: *mut u8, size: usize, number: u64) {
        let first_word = self.choices.index(number, WORDS as usize);
        let mut source = &self.bytes[first_word * size_of::<u32>()..];
        let mut done = 0;
        while done < size {
            let count = source.len().min(size - done);
            // SAFETY: the piece lies inside the caller's bytes, which are not the junk's own.
            unsafe {
                start
                    .add(done)
                    .copy_from_nonoverlapping(source.as_ptr(), count)
            };
            done += count;
            source = &self.bytes;
        }
    }
}
