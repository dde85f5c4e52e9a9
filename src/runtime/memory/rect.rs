//! The geometry of the bytes that a command touches: rows of bytes, in slices of rows.

use crate::Result;
use crate::error::ensure;
use opencl_sys::CL_INVALID_VALUE;
use std::ops::Range;

/// The number of bytes in a row, of rows in a slice, and of slices.
pub type Extent = [usize; 3];
/// The distance in bytes from one row to the next, and from one slice to the next.
pub type Pitches = [usize; 2];

/// A three-dimensional rectangle of bytes, as offsets from some base. Its rows do not overlap, and
/// none of its offsets overflows. A plain range of bytes is a rectangle of one row.
#[derive(Clone, Copy, PartialEq)]
pub struct Rect {
    start: usize,
    /// The offset just past the last byte.
    end: usize,
    extent: Extent,
    pitches: Pitches,
}

/// Returns the offset of the byte at `[x, y, z]`, unless it overflows.
fn offset_of([x, y, z]: [usize; 3], [row, slice]: Pitches) -> Option<usize> {
    z.checked_mul(slice)?
        .checked_add(y.checked_mul(row)?)?
        .checked_add(x)
}

/// Returns the pitches of a rectangle that has no gaps.
pub fn packed_pitches([bytes, rows, _]: Extent) -> Pitches {
    [bytes, bytes * rows]
}

/// Returns the pitch that the application means by `pitch`, where 0 stands for the smallest that
/// is possible. `name` is "row" or "slice".
pub fn resolve_pitch(pitch: usize, smallest: usize, name: &str) -> Result<usize> {
    ensure!(
        pitch == 0 || pitch >= smallest,
        CL_INVALID_VALUE,
        "{name} pitch {pitch} is below the {smallest} bytes of a {name}"
    );
    Ok(pitch.max(smallest))
}

impl Rect {
    /// Returns the rectangle whose first byte is at `origin`, unless it has no rows or overflows.
    ///
    /// # Panics
    /// Panics if the pitches make rows overlap, which those of [`resolve_pitch`] never do.
    pub fn new(origin: [usize; 3], extent: Extent, pitches: Pitches) -> Option<Self> {
        let [bytes, rows, slices] = extent;
        let slice_size = offset_of([bytes, rows.checked_sub(1)?, 0], pitches)?;
        let start = offset_of(origin, pitches)?;
        let end =
            start.checked_add(offset_of([slice_size, 0, slices.checked_sub(1)?], pitches)?)?;
        assert!(
            (rows == 1 || pitches[0] >= bytes) && (slices == 1 || pitches[1] >= slice_size),
            "the rows of a rectangle overlap"
        );
        Some(Self {
            start,
            end,
            extent,
            pitches,
        })
    }

    /// Returns the offsets from the first byte to just past the last, gaps included.
    pub fn bounds(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub fn pitches(&self) -> Pitches {
        self.pitches
    }

    /// Returns the offset of a row. The rows are numbered through all slices.
    pub(super) fn row_start(&self, index: usize) -> usize {
        let rows = self.extent[1];
        self.start + index % rows * self.pitches[0] + index / rows * self.pitches[1]
    }

    /// Returns the addresses of the same bytes, in memory that begins at the address `base`.
    pub(super) fn at(&self, base: usize) -> Self {
        Self {
            start: base + self.start,
            end: base + self.end,
            ..*self
        }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let [bytes, rows, slices] = self.extent;
        let starts = (0..rows * slices).map(|index| self.row_start(index));
        starts.map(move |start| start..start + bytes)
    }

    /// Returns whether the two share a byte. Their rows may interleave without doing so.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        if self.start.max(other.start) >= self.end.min(other.end) {
            return false;
        }
        let mut ours = self.rows().peekable();
        let mut theirs = other.rows().peekable();
        while let (Some(our_row), Some(their_row)) = (ours.peek(), theirs.peek()) {
            if our_row.end <= their_row.start {
                ours.next();
            } else if their_row.end <= our_row.start {
                theirs.next();
            } else {
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_end_with_the_last_row_and_never_wrap() {
        let rect = Rect::new([1, 1, 1], [2, 3, 2], [10, 100]).unwrap();
        assert_eq!(rect.bounds(), 111..233);
        assert!(Rect::new([usize::MAX, 0, 0], [1, 1, 1], [1, 1]).is_none());
        assert!(Rect::new([0; 3], [1, 3, 1], [usize::MAX, 0]).is_none());
    }

    #[test]
    fn interleaved_rows_do_not_overlap() {
        let column = |x| Rect::new([x, 0, 0], [2, 4, 1], [8, 32]).unwrap();
        assert!(!column(0).overlaps(&column(2)));
        assert!(column(0).overlaps(&column(1)));
        assert!(column(0).at(2).overlaps(&column(2)));
    }

    #[test]
    #[should_panic(expected = "rows of a rectangle overlap")]
    fn a_pitch_below_the_size_of_a_row_is_refused() {
        Rect::new([0; 3], [4, 2, 1], [3, 8]);
    }
}
