//! Shadow memory, which remembers the latest write and the latest reads of each byte.
//!
//! Neighbouring bytes share a cell until an access tells them apart, so an array of `float4` has
//! one cell for each element.

use super::order::AccessStamp;

/// The base-2 logarithm of the bytes that a page of cells covers.
const PAGE_BITS: u32 = 12;
/// The base-2 logarithm of the most bytes that share a cell.
const MAX_CELL_BITS: u32 = 6;

/// The history of some neighbouring bytes that have always been accessed together.
#[derive(Clone, Copy, Default)]
pub struct ShadowCell {
    pub write: AccessStamp,
    /// A hash of the value that was written.
    pub value: u32,
    pub read: AccessStamp,
}

#[derive(Clone, Default)]
struct Page {
    /// A cell stands for `1 << cell_bits` bytes.
    cell_bits: u32,
    /// The list is empty until the page is first accessed.
    cells: Vec<ShadowCell>,
}

/// The cells of one contiguous range of memory.
#[derive(Default)]
pub struct Shadow(Vec<Page>);

impl Shadow {
    pub fn new(size: usize) -> Self {
        Self(vec![Page::default(); size.div_ceil(1 << PAGE_BITS)])
    }

    /// Returns the cell that covers exactly the `size` bytes at `offset`, if there is one.
    #[inline]
    pub fn whole_cell(&mut self, offset: usize, size: usize) -> Option<&mut ShadowCell> {
        let page = self.0.get_mut(offset >> PAGE_BITS)?;
        let is_whole = size == 1 << page.cell_bits && offset & (size - 1) == 0;
        let index = (offset % (1 << PAGE_BITS)) >> page.cell_bits;
        page.cells.get_mut(index).filter(|_| is_whole)
    }

    /// Calls `visit` for the cells of `size` bytes at `offset`. New cells are paid for from
    /// `budget`, in bytes. Once that is 0, none are made and the rest of the bytes are skipped.
    #[inline]
    pub fn visit(
        &mut self,
        mut offset: usize,
        size: usize,
        budget: &mut usize,
        mut visit: impl FnMut(&mut ShadowCell),
    ) {
        if let Some(cell) = self.whole_cell(offset, size) {
            return visit(cell);
        }
        let end = offset + size;
        let cell_bits = (offset | size | 1 << MAX_CELL_BITS).trailing_zeros();
        while offset < end {
            let number = offset >> PAGE_BITS;
            let page = &mut self.0[number];
            if page.cells.is_empty() || page.cell_bits > cell_bits {
                if *budget == 0 {
                    return;
                }
                *budget = budget.saturating_sub(page.refine(cell_bits));
            }
            let start = number << PAGE_BITS;
            let stop = end.min((number + 1) << PAGE_BITS);
            let cells = (offset - start) >> page.cell_bits..(stop - start) >> page.cell_bits;
            page.cells[cells].iter_mut().for_each(&mut visit);
            offset = stop;
        }
    }

    /// Takes over the pages that only `other` has. For a page that both have, calls `join` with the
    /// offset of each cell, that cell, and the cell of `other`.
    pub fn merge(
        &mut self,
        other: Self,
        mut join: impl FnMut(usize, &mut ShadowCell, &ShadowCell),
    ) {
        for (number, (ours, theirs)) in self.0.iter_mut().zip(other.0).enumerate() {
            if ours.cells.is_empty() {
                *ours = theirs;
            } else if !theirs.cells.is_empty() {
                if theirs.cell_bits < ours.cell_bits {
                    ours.refine(theirs.cell_bits);
                }
                for (index, cell) in ours.cells.iter_mut().enumerate() {
                    let offset = index << ours.cell_bits;
                    join(
                        number << PAGE_BITS | offset,
                        cell,
                        &theirs.cells[offset >> theirs.cell_bits],
                    );
                }
            }
        }
    }
}

impl Page {
    /// Splits the cells into smaller ones, and returns the number of bytes that this allocates.
    #[cold]
    fn refine(&mut self, cell_bits: u32) -> usize {
        let before = self.cells.len();
        let count = 1 << (PAGE_BITS - cell_bits);
        self.cells = match before {
            0 => vec![ShadowCell::default(); count],
            _ => (0..count)
                .map(|index| self.cells[index >> (self.cell_bits - cell_bits)])
                .collect(),
        };
        self.cell_bits = cell_bits;
        (count - before) * size_of::<ShadowCell>()
    }
}
