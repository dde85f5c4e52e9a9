//! Boxes of bytes, and the commands that copy and fill them.

use super::Memory;
use crate::Result;
use crate::exec::for_each_chunk;
use crate::handle::AnyObject;
use crate::runtime::command::Work;
use std::ops::Range;
use std::sync::Arc;

/// Up to this many bytes take less time than waking a thread.
const QUICK_SIZE: usize = 64 << 10;
/// From this many bytes on, a transfer is spread over the cores, in pieces of `PIECE`.
const PARALLEL_SIZE: usize = 4 << 20;
const PIECE: usize = 256 << 10;

/// Bytes in a row, rows in a slice, and slices.
pub type Extent = [usize; 3];
/// Bytes from one row to the next, and from one slice to the next.
pub type Pitches = [usize; 2];

/// Memory that stays valid for as long as a command may use it.
#[derive(Clone)]
pub struct Region {
    start: *mut u8,
    extent: Extent,
    pitches: Pitches,
    owner: Option<Arc<AnyObject>>,
}

// SAFETY: the memory is not tied to a thread, and the application orders the commands that use it.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

/// The offset of `origin`, if it does not overflow.
pub fn offset(origin: [usize; 3], [row, slice]: Pitches) -> Option<usize> {
    origin[2]
        .checked_mul(slice)?
        .checked_add(origin[1].checked_mul(row)?)?
        .checked_add(origin[0])
}

/// Bytes from the first of a box to behind its last, if that does not overflow.
fn reach([bytes, rows, slices]: Extent, pitches: Pitches) -> Option<usize> {
    offset(
        [bytes, rows.checked_sub(1)?, slices.checked_sub(1)?],
        pitches,
    )
}

/// The bytes that a box at `origin` spans, if they do not overflow.
pub fn bounds(origin: [usize; 3], extent: Extent, pitches: Pitches) -> Option<Range<usize>> {
    let start = offset(origin, pitches)?;
    Some(start..start.checked_add(reach(extent, pitches)?)?)
}

/// The pitches of a box without gaps.
pub fn tight([bytes, rows, _]: Extent) -> Pitches {
    [bytes, bytes * rows]
}

impl Region {
    /// # Safety
    /// The box must be valid while `owner` lives or, without one, until the command has ended. Its
    /// rows must not overlap one another, and only its width may be 0.
    pub unsafe fn new(
        start: *mut u8,
        extent: Extent,
        pitches: Pitches,
        owner: Option<Arc<AnyObject>>,
    ) -> Self {
        Self {
            start,
            extent,
            pitches,
            owner,
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    fn size(&self) -> usize {
        self.extent.iter().product()
    }

    fn row(&self, index: usize) -> *mut u8 {
        let rows = self.extent[1];
        self.start
            .wrapping_add(index % rows * self.pitches[0] + index / rows * self.pitches[1])
    }

    fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.extent[1] * self.extent[2]).map(|index| self.row(index).addr());
        starts.map(|start| start..start.saturating_add(self.extent[0]))
    }

    /// Whether the two share a byte. Boxes may interleave without doing so.
    pub fn overlaps(&self, other: &Self) -> bool {
        let end = |region: &Self| {
            let reach = reach(region.extent, region.pitches).unwrap_or(usize::MAX);
            region.start.addr().saturating_add(reach)
        };
        if self.start.addr().max(other.start.addr()) >= end(self).min(end(other)) {
            return false;
        }
        let (mut ours, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        while let (Some(a), Some(b)) = (ours.peek(), theirs.peek()) {
            if a.end <= b.start {
                ours.next();
            } else if b.end <= a.start {
                theirs.next();
            } else {
                return true;
            }
        }
        false
    }

    fn defies_mapping(&self, writes: bool) -> bool {
        let memory = self
            .owner
            .clone()
            .and_then(|owner| owner.downcast::<Memory>().ok());
        memory.is_some_and(|memory| memory.mapping_forbids(self, writes))
    }

    /// Calls `visit` with a row, an offset into it and a length, until the box is covered.
    fn for_each_piece(&self, parallel: bool, visit: impl Fn(usize, usize, usize) + Sync) {
        let [bytes, rows, slices] = self.extent;
        if !parallel || self.size() < PARALLEL_SIZE {
            return (0..rows * slices).for_each(|row| visit(row, 0, bytes));
        }
        let per_row = bytes.div_ceil(PIECE);
        for_each_chunk((per_row * rows * slices) as u64, &|pieces: Range<u64>| {
            for piece in pieces.start as usize..pieces.end as usize {
                let offset = piece % per_row * PIECE;
                visit(piece / per_row, offset, PIECE.min(bytes - offset));
            }
        });
    }
}

pub struct Transfer {
    from: Region,
    to: Region,
}

impl Transfer {
    pub fn new(from: Region, to: Region) -> Self {
        assert_eq!(from.extent, to.extent);
        Self { from, to }
    }

    /// Reading a `CL_MEM_USE_HOST_PTR` buffer into that same pointer is common, and moves nothing.
    fn is_in_place(&self) -> bool {
        self.from.start == self.to.start && self.from.pitches == self.to.pitches
    }
}

impl Work for Transfer {
    fn run(&self) -> Result<()> {
        let Self { from, to } = self;
        if !self.is_in_place() {
            to.for_each_piece(!from.overlaps(to), |row, offset, size| {
                // SAFETY: both regions are valid and have the same extent, which holds the piece.
                unsafe { std::ptr::copy(from.row(row).add(offset), to.row(row).add(offset), size) }
            });
        }
        Ok(())
    }

    fn is_quick(&self) -> bool {
        self.to.size() <= QUICK_SIZE || self.is_in_place()
    }

    fn defies_mapping(&self) -> bool {
        self.from.defies_mapping(false) || self.to.defies_mapping(true)
    }
}

pub struct Fill {
    to: Region,
    pattern: Vec<u8>,
}

impl Fill {
    /// The pattern is not empty, and a row holds a whole number of them.
    pub fn new(to: Region, pattern: &[u8]) -> Self {
        Self {
            to,
            pattern: pattern.to_vec(),
        }
    }
}

impl Work for Fill {
    fn run(&self) -> Result<()> {
        let length = self.pattern.len();
        let tile = self
            .pattern
            .repeat(self.to.extent[0].min(4096).div_ceil(length).max(1));
        // Pieces begin at the start of the pattern only if it divides them.
        self.to
            .for_each_piece(PIECE.is_multiple_of(length), |row, offset, size| {
                for done in (0..size).step_by(tile.len()) {
                    let count = tile.len().min(size - done);
                    // SAFETY: the region is valid and holds the piece, and the tile is our own.
                    unsafe {
                        self.to
                            .row(row)
                            .add(offset + done)
                            .copy_from_nonoverlapping(tile.as_ptr(), count)
                    }
                }
            });
        Ok(())
    }

    fn is_quick(&self) -> bool {
        self.to.size() <= QUICK_SIZE
    }

    fn defies_mapping(&self) -> bool {
        self.to.defies_mapping(true)
    }
}
