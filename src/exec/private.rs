//! Reaches one work-item's part of the private surface, whose words lie among those of other lanes.

use softgen_abi::frame::{PRIVATE_WORD, TransferKind};

const WORD: usize = PRIVATE_WORD as usize;

/// The private variables of one work-item whose address escapes.
#[derive(Clone, Copy)]
pub struct PrivateMemory {
    first_word: *mut u8,
    lanes: usize,
}

impl PrivateMemory {
    /// Returns the part of `lane`, in a batch of `lanes` whose private surface starts at `batch`.
    pub fn new(batch: *mut u8, lane: usize, lanes: u32) -> Self {
        Self {
            first_word: batch.wrapping_add(lane * WORD),
            lanes: lanes as usize,
        }
    }

    fn byte(self, offset: usize) -> *mut u8 {
        let within = offset % WORD;
        let word = self.first_word.wrapping_add((offset - within) * self.lanes);
        word.wrapping_add(within)
    }
}

/// Where some bytes that a kernel has asked for start.
#[derive(Clone, Copy)]
pub enum Place {
    Host(*mut u8),
    /// They are at this offset in the private surface.
    Private(usize),
}

impl Place {
    pub fn after(self, bytes: usize) -> Self {
        match self {
            Self::Host(host) => Self::Host(host.wrapping_add(bytes)),
            Self::Private(offset) => Self::Private(offset + bytes),
        }
    }

    /// Returns the host address of `len` bytes, if they lie side by side there.
    pub fn contiguous(self, len: usize, private: PrivateMemory) -> Option<*mut u8> {
        match self {
            Self::Host(host) => Some(host),
            Self::Private(offset) => (offset % WORD + len <= WORD).then(|| private.byte(offset)),
        }
    }

    /// Copies from here to `staged` for a read, and the other way for a write.
    ///
    /// # Safety
    ///
    /// The place must have been found for at least `staged.len()` bytes, which must not overlap
    /// `staged`. `private` must be that of a running work-item.
    #[inline(always)]
    pub unsafe fn copy(self, kind: TransferKind, private: PrivateMemory, mut staged: &mut [u8]) {
        let copy = |host: *mut u8, staged: &mut [u8]| {
            // SAFETY: each call below passes bytes that the caller vouches for.
            unsafe {
                match kind {
                    TransferKind::Read => {
                        host.copy_to_nonoverlapping(staged.as_mut_ptr(), staged.len())
                    }
                    _ => host.copy_from_nonoverlapping(staged.as_ptr(), staged.len()),
                }
            }
        };
        let mut offset = match self {
            Self::Host(host) => return copy(host, staged),
            Self::Private(offset) => offset,
        };
        while !staged.is_empty() {
            let (piece, rest) = staged.split_at_mut(staged.len().min(WORD - offset % WORD));
            copy(private.byte(offset), piece);
            offset += piece.len();
            staged = rest;
        }
    }
}
