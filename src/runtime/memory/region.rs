//! A rectangle of bytes together with the proof that a command may use them.

use super::rect::{Extent, Rect};
use crate::handle::AnyObject;
use std::sync::Arc;

/// An operand of a copy or a fill: bytes that stay valid for as long as the region exists.
pub struct Region {
    base: *mut u8,
    rect: Rect,
    writable: bool,
    owner: Option<Arc<AnyObject>>,
}

// SAFETY: the memory is not tied to a thread, and the application orders the commands that use it.
unsafe impl Send for Region {}
// SAFETY: a shared region gives out only raw pointers.
unsafe impl Sync for Region {}

impl Region {
    /// Makes a region of the bytes of `rect`, counted from `base`. The region keeps `owner` alive.
    ///
    /// # Safety
    /// The bytes must be valid for reading, and for writing if `writable` is set, for as long as
    /// `owner` lives. Without an owner, they must be so for as long as the region is in use.
    pub unsafe fn new(
        base: *mut u8,
        rect: Rect,
        writable: bool,
        owner: Option<Arc<AnyObject>>,
    ) -> Self {
        Self {
            base,
            rect,
            writable,
            owner,
        }
    }

    pub fn extent(&self) -> Extent {
        self.rect.extent()
    }

    /// Returns whether the two share a byte. Addresses are compared, so this also holds for two
    /// sub-buffers of one buffer.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.addresses().overlaps(&other.addresses())
    }

    /// Returns the number of bytes, without the gaps between rows.
    pub(super) fn size(&self) -> usize {
        self.extent().iter().product()
    }

    pub(super) fn is_writable(&self) -> bool {
        self.writable
    }

    pub(super) fn owner(&self) -> Option<&AnyObject> {
        self.owner.as_deref()
    }

    /// Returns the reference with which the region keeps its owner alive.
    pub(super) fn keeper(&self) -> Option<&Arc<AnyObject>> {
        self.owner.as_ref()
    }

    /// Returns the rectangle with addresses in place of offsets.
    pub(super) fn addresses(&self) -> Rect {
        self.rect.at(self.base.addr())
    }

    /// Returns the first byte of a row. The rows are numbered through all slices.
    pub(super) fn row(&self, index: usize) -> *mut u8 {
        self.base.wrapping_add(self.rect.row_start(index))
    }
}
