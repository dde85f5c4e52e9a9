//! Remembers the latest write and the latest reads of each byte.
//!
//! Neighbouring bytes share a cell until an access tells them apart, so an array of `float4` has
//! one cell for each element.

use super::order::Stamp;

const PAGE_BITS: u32 = 12;
const MAX_CELL_BITS: u32 = 6;
/// Bytes of cells in one launch. Pages beyond that go unwatched.
pub const BUDGET: usize = 4 << 30;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub write: Stamp,
    /// A hash of what was written.
    pub value: u32,
    pub read: Stamp,
}

#[derive(Default)]
struct Page {
    /// A cell stands for `1 << cell_bits` bytes.
    cell_bits: u32,
    /// Empty until the page is touched.
    cells: Vec<Cell>,
}

/// The cells of one stretch of memory.
#[derive(Default)]
pub struct Shadow(Vec<Page>);

impl Shadow {
    /// Calls `visit` for the cells of `size` bytes at `offset`. `spent` counts against [`BUDGET`].
    #[inline]
    pub fn visit(
        &mut self,
        mut offset: usize,
        size: usize,
        spent: &mut usize,
        mut visit: impl FnMut(&mut Cell),
    ) {
        let end = offset + size;
        let cell_bits = (offset | size | 1 << MAX_CELL_BITS).trailing_zeros();
        while offset < end {
            let number = offset >> PAGE_BITS;
            if number >= self.0.len() {
                self.0.resize_with(number + 1, Page::default);
            }
            let page = &mut self.0[number];
            if (page.cells.is_empty() || page.cell_bits > cell_bits)
                && !page.refine(cell_bits, spent)
            {
                return;
            }
            let (start, stop) = (number << PAGE_BITS, end.min((number + 1) << PAGE_BITS));
            let cells = (offset - start) >> page.cell_bits..(stop - start) >> page.cell_bits;
            page.cells[cells].iter_mut().for_each(&mut visit);
            offset = stop;
        }
    }
}

impl Page {
    #[cold]
    fn refine(&mut self, cell_bits: u32, spent: &mut usize) -> bool {
        if *spent >= BUDGET {
            return false;
        }
        let count = 1 << (PAGE_BITS - cell_bits);
        *spent += (count - self.cells.len()) * size_of::<Cell>();
        self.cells = match self.cells.is_empty() {
            true => vec![Cell::default(); count],
            false => (0..count)
                .map(|index| self.cells[index >> (self.cell_bits - cell_bits)])
                .collect(),
        };
        self.cell_bits = cell_bits;
        true
    }
}
