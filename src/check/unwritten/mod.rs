//! Keeps track of which bytes of global memory have been written.
//!
//! Kernels follow unwritten data by themselves, with the [tags](softgen_abi::check::shadow) that they get
//! from here, and commands tell this module what they copy and fill. Memory is known by its host
//! address, so a buffer, its sub-buffers and the images made from it share their tags. Memory that is
//! not followed counts as written.

mod allocation;
mod untouched;

use crate::exec::Shadow;
use allocation::Allocation;
use parking_lot::{Mutex, RwLock};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The allocations of all contexts, by their first address.
static ALLOCATIONS: RwLock<BTreeMap<usize, Arc<Allocation>>> = RwLock::new(BTreeMap::new());
/// Until this is set, commands need not take the lock.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// How the host can write an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostWrites {
    /// It does so only with commands and in mappings.
    Announced,
    /// It should map the memory first, but on an integrated GPU a write works without that.
    Mapped,
    /// It may do so at any time.
    Freely,
}

/// An allocation whose bytes are followed for as long as this value lives. It must be dropped before
/// they are freed.
pub struct Followed(usize);

impl Followed {
    /// Starts to follow `size` unwritten bytes at `start`.
    pub fn new(start: *mut u8, size: usize, host: HostWrites) -> Self {
        let allocation = Allocation::new(start.addr()..start.addr() + size, host);
        ALLOCATIONS.write().insert(start.addr(), allocation.into());
        IS_IN_USE.store(true, Relaxed);
        Self(start.addr())
    }
}

impl Drop for Followed {
    fn drop(&mut self) {
        ALLOCATIONS.write().remove(&self.0);
    }
}

/// Tells whether any memory is followed, which it is only in checking mode.
pub fn is_in_use() -> bool {
    IS_IN_USE.load(Relaxed)
}

fn allocation_at(address: usize) -> Option<Arc<Allocation>> {
    let allocations = is_in_use().then(|| ALLOCATIONS.read())?;
    let (_, allocation) = allocations.range(..=address).next_back()?;
    let holds = allocation.bytes.contains(&address);
    holds.then(|| allocation.clone())
}

/// Notes that `len` bytes at `address` have been written.
pub fn written(address: usize, len: usize) {
    if let Some(allocation) = allocation_at(address) {
        allocation.write(address..address + len);
    }
}

/// Notes that the host may write `len` bytes at `address`, through a mapping.
pub fn mapped(address: usize, len: usize) {
    if let Some(allocation) = allocation_at(address) {
        allocation.map(address..address + len);
    }
}

/// Notes that `len` bytes are about to be copied, together with any that are unwritten.
pub fn copied(from: usize, to: usize, len: usize) {
    let Some(destination) = allocation_at(to) else {
        return;
    };
    match allocation_at(from).and_then(|source| source.tags_of(from..from + len)) {
        Some((tags, offset)) => destination.copy(to..to + len, &tags, offset),
        None => destination.write(to..to + len),
    }
}

/// The shadows that one launch has asked for. All its threads must get the same.
#[derive(Default)]
pub struct LaunchTags(Mutex<BTreeMap<usize, Shadow>>);

impl LaunchTags {
    /// Serves `Observer::shadow`. `may_wait` tells whether the kernel may read what the host writes meanwhile.
    pub fn find(
        &self,
        address: usize,
        takes_copies: bool,
        may_wait: impl FnOnce() -> bool,
    ) -> Option<Shadow> {
        let allocation = allocation_at(address)?;
        let mut known = self.0.lock();
        let shadow = known
            .entry(allocation.bytes.start)
            .or_insert_with(|| Shadow {
                bytes: allocation.bytes.clone(),
                tags: allocation.tags_for_launch(takes_copies, may_wait),
            });
        Some(shadow.clone())
    }
}
