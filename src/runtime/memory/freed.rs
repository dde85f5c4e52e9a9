//! Remembers the latest shared allocations that were freed.
//!
//! A copy may be given any host memory, so a stale pointer would pass for that, and the copy would
//! crash the host or overwrite its heap.

use super::backing::{Backing, HUGE_PAGE};
use crate::guest::pages::is_mapped;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

const MAX_COUNT: usize = 64;
/// The most bytes whose return to the host is put off.
const MAX_HELD: usize = 8 << 20;

#[derive(Default)]
pub struct Freed {
    /// The addresses of each allocation, from the oldest on. A small one keeps its bytes, so that
    /// nothing else gets those addresses. A large one goes back to Linux.
    latest: VecDeque<(Range<usize>, Option<Arc<Backing>>)>,
    held: usize,
}

impl Freed {
    pub fn add(&mut self, backing: &Arc<Backing>, size: usize) {
        let start = backing.start().addr();
        let kept = (size < HUGE_PAGE).then(|| backing.clone());
        self.held += kept.as_ref().map_or(0, |_| size);
        self.latest.push_back((start..start + size, kept));
        while self.latest.len() > MAX_COUNT || self.held > MAX_HELD {
            if let Some((addresses, Some(_))) = self.latest.pop_front() {
                self.held -= addresses.len();
            }
        }
    }

    /// Returns whether `address` was in one of the allocations, and is certain to be in nothing else.
    pub fn contains(&self, address: usize) -> bool {
        self.latest.iter().any(|(addresses, kept)| {
            addresses.contains(&address) && (kept.is_some() || !is_mapped(&(address..address + 1)))
        })
    }
}
