//! The commands that copy and fill regions.

use super::footprint;
use super::object::Memory;
use super::region::Region;
use crate::Result;
use crate::check::Footprint;
use crate::check::unwritten;
use crate::exec::for_each_chunk;
use crate::guest::pages::is_mapped;
use crate::handle::AnyObject;
use crate::runtime::command::Work;
use std::ops::Range;

/// Moving up to this many bytes takes less time than waking a thread.
const SHORT_SIZE: usize = 64 << 10;
/// A command that moves at least this many bytes is spread over the worker threads.
const PARALLEL_SIZE: usize = 4 << 20;
/// The size of the pieces into which a long row is then cut.
const PIECE_SIZE: usize = 256 << 10;

/// A command that copies one region to another.
pub struct Transfer {
    from: Region,
    to: Region,
}

impl Transfer {
    /// # Panics
    /// Panics unless the regions have the same extent and `to` is writable.
    pub fn new(from: Region, to: Region) -> Self {
        assert!(from.extent() == to.extent() && to.is_writable());
        Self { from, to }
    }

    /// Returns whether nothing needs to move. Programs often read a `CL_MEM_USE_HOST_PTR` buffer
    /// into the very pointer that it uses.
    pub fn is_in_place(&self) -> bool {
        self.from.row(0) == self.to.row(0)
            && self.from.addresses().pitches() == self.to.addresses().pitches()
    }

    /// Returns whether the host has unmapped any of the bytes that are to be read.
    pub fn is_source_gone(&self) -> bool {
        !self.is_in_place() && !is_mapped(&self.from.addresses().bounds())
    }
}

impl Work for Transfer {
    fn run(&self) -> Result<()> {
        let Self { from, to } = self;
        if !self.is_in_place() {
            if unwritten::is_in_use() {
                for_each_piece(to, false, |row, _, size| {
                    unwritten::copied(from.row(row).addr(), to.row(row).addr(), size)
                });
            }
            for_each_piece(to, !from.overlaps(to), |row, offset, size| {
                // SAFETY: both regions are valid and have the same extent, which holds the piece.
                unsafe { std::ptr::copy(from.row(row).add(offset), to.row(row).add(offset), size) }
            });
        }
        Ok(())
    }

    fn is_short(&self) -> bool {
        self.to.size() <= SHORT_SIZE || self.is_in_place()
    }

    fn bytes_written(&self) -> usize {
        self.to.size()
    }

    fn footprint(&self) -> Footprint {
        let both = [(&self.from, false), (&self.to, true)];
        footprint::of_regions(match self.is_in_place() {
            false => &both,
            // Only the memory object takes part.
            true if self.from.owner().is_some() => &both[..1],
            true => &both[1..],
        })
    }

    fn was_given(&self, object: &AnyObject) -> bool {
        lies_in(&self.from, object) || lies_in(&self.to, object)
    }

    fn uses_mapped_bytes(&self) -> bool {
        conflicts_with_mapping(&self.from, false) || conflicts_with_mapping(&self.to, true)
    }
}

/// A command that fills each row of a region with a repeated pattern.
pub struct Fill {
    to: Region,
    pattern: Vec<u8>,
}

impl Fill {
    /// # Panics
    /// Panics if the pattern is empty or `to` is not writable.
    pub fn new(to: Region, pattern: &[u8]) -> Self {
        assert!(!pattern.is_empty() && to.is_writable());
        Self {
            to,
            pattern: pattern.to_vec(),
        }
    }
}

impl Work for Fill {
    fn run(&self) -> Result<()> {
        let Self { to, pattern } = self;
        if unwritten::is_in_use() {
            for_each_piece(to, false, |row, _, size| {
                unwritten::written(to.row(row).addr(), size)
            });
        }
        // Copying a page of patterns at a time is much faster than copying each by itself.
        let tile = pattern.repeat(to.extent()[0].min(4096).div_ceil(pattern.len()).max(1));
        // A row can be cut into pieces only if each piece starts where the pattern does.
        let may_split = PIECE_SIZE.is_multiple_of(pattern.len());
        for_each_piece(to, may_split, |row, offset, size| {
            for done in (0..size).step_by(tile.len()) {
                let count = tile.len().min(size - done);
                // SAFETY: the region is writable and holds the piece, and the tile is not in it.
                unsafe {
                    let destination = to.row(row).add(offset + done);
                    destination.copy_from_nonoverlapping(tile.as_ptr(), count);
                }
            }
        });
        Ok(())
    }

    fn is_short(&self) -> bool {
        self.to.size() <= SHORT_SIZE
    }

    fn bytes_written(&self) -> usize {
        self.to.size()
    }

    fn footprint(&self) -> Footprint {
        footprint::of_regions(&[(&self.to, true)])
    }

    fn was_given(&self, object: &AnyObject) -> bool {
        lies_in(&self.to, object)
    }

    fn uses_mapped_bytes(&self) -> bool {
        conflicts_with_mapping(&self.to, true)
    }
}

/// Covers `region` with calls of `visit`, which gets a row, an offset into that row and a size.
/// If `may_split` is set, the calls for a large region are made on several threads.
fn for_each_piece(region: &Region, may_split: bool, visit: impl Fn(usize, usize, usize) + Sync) {
    let [bytes, rows, slices] = region.extent();
    if !may_split || region.size() < PARALLEL_SIZE {
        return (0..rows * slices).for_each(|row| visit(row, 0, bytes));
    }
    let per_row = bytes.div_ceil(PIECE_SIZE);
    for_each_chunk((per_row * rows * slices) as u64, &|pieces: Range<u64>| {
        for piece in pieces.start as usize..pieces.end as usize {
            let offset = piece % per_row * PIECE_SIZE;
            visit(piece / per_row, offset, PIECE_SIZE.min(bytes - offset));
        }
    });
}

fn lies_in(region: &Region, object: &AnyObject) -> bool {
    let owner = region.owner();
    owner.is_some_and(|owner| std::ptr::addr_eq(owner, object))
}

/// Returns whether `region` is part of a memory object whose mappings forbid this use of it.
fn conflicts_with_mapping(region: &Region, writes: bool) -> bool {
    let memory = region
        .owner()
        .and_then(|owner| owner.downcast_ref::<Memory>());
    memory.is_some_and(|memory| memory.conflicts_with_mapping(region, writes))
}
