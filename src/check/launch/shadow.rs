//! Shadow memory, which holds the stamps of the accesses that a later one could race with.
//!
//! Neighbouring bytes share a cell until an access tells them apart, so an array of `float4` has
//! one cell for each element. A cell starts with room for one stamp, which is enough for memory that
//! each work-item has to itself. A page gets a further *layer* of stamps when one of its cells needs it.
//!
//! The threads of a launch share the shadow of global memory, so its size does not depend on their
//! number. Each page has a lock.

use super::stamp::Stamp;
use parking_lot::{Mutex, MutexGuard};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// The most bytes of stamps for one launch. Races in further memory go unseen.
const BUDGET: usize = 4 << 30;

/// The base-2 logarithm of the bytes that a page of cells covers.
pub const PAGE_BITS: u32 = 12;
/// The base-2 logarithm of the most bytes that share a cell.
const MAX_CELL_BITS: u32 = 7;
/// Pages are listed in blocks of this many, so that a short launch on a large buffer stays short.
const BLOCK_PAGES: usize = 256;

/// The most bytes of stamps that are kept for later launches.
const SPARE_BYTES: usize = 128 << 20;

/// The first layers of pages that earlier launches have used. Fresh memory costs a page fault, which
/// would take longer than stamping it. Nobody waits for this lock, so a `fork` cannot leave it stuck.
static SPARE: Mutex<Spare> = Mutex::new(Spare {
    by_cell_bits: [const { Vec::new() }; MAX_CELL_BITS as usize + 1],
    bytes: 0,
});

struct Spare {
    by_cell_bits: [Vec<Vec<Stamp>>; MAX_CELL_BITS as usize + 1],
    bytes: usize,
}

/// Returns one layer of empty cells of `1 << cell_bits` bytes.
fn empty_layer(cell_bits: u32) -> Vec<Stamp> {
    let spare = SPARE.try_lock().and_then(|mut spare| {
        let layer = spare.by_cell_bits[cell_bits as usize].pop()?;
        spare.bytes -= layer.capacity() * size_of::<Stamp>();
        Some(layer)
    });
    let mut layer = spare.unwrap_or_default();
    layer.resize(1 << (PAGE_BITS - cell_bits), Stamp::EMPTY);
    layer
}

impl Drop for Shadow {
    fn drop(&mut self) {
        let Some(mut spare) = SPARE.try_lock() else {
            return;
        };
        let pages = self.blocks.iter_mut().filter_map(OnceLock::get_mut);
        for page in pages.flatten().map(Mutex::get_mut) {
            let bytes = spare.bytes + page.stamps.capacity() * size_of::<Stamp>();
            if page.has_one_layer() && bytes <= SPARE_BYTES {
                page.stamps.clear();
                spare.by_cell_bits[page.cell_bits as usize].push(std::mem::take(&mut page.stamps));
                spare.bytes = bytes;
            }
        }
    }
}

/// The shadows of one launch's global memory, and what they may still allocate.
#[derive(Default)]
pub struct Shadows {
    by_host_range: Mutex<HashMap<Range<usize>, Arc<Shadow>>>,
    spent: AtomicUsize,
}

impl Shadows {
    pub fn of(&self, host: Range<usize>) -> Arc<Shadow> {
        let size = host.len();
        let mut shadows = self.by_host_range.lock();
        let shadow = shadows.entry(host);
        shadow
            .or_insert_with(|| Arc::new(Shadow::new(size)))
            .clone()
    }

    /// Tells whether the budget has run out, so that some accesses were not recorded.
    pub fn are_incomplete(&self) -> bool {
        self.spent.load(Ordering::Relaxed) > BUDGET
    }

    /// Tells whether `count` more stamps may be allocated.
    fn spend(&self, count: usize) -> bool {
        let bytes = count * size_of::<Stamp>();
        !self.are_incomplete() && self.spent.fetch_add(bytes, Ordering::Relaxed) + bytes <= BUDGET
    }
}

/// The cells of one contiguous range of memory.
pub struct Shadow {
    pages: usize,
    blocks: Box<[OnceLock<Block>]>,
}

type Block = Box<[Mutex<Page>]>;

impl Shadow {
    pub fn new(size: usize) -> Self {
        let pages = size.div_ceil(1 << PAGE_BITS);
        let blocks = (0..pages.div_ceil(BLOCK_PAGES)).map(|_| OnceLock::new());
        Self {
            pages,
            blocks: blocks.collect(),
        }
    }

    /// Locks the page with this number, if there is one.
    #[inline]
    pub fn page(&self, number: usize) -> Option<MutexGuard<'_, Page>> {
        let new = || (0..self.pages.min(BLOCK_PAGES)).map(|_| Mutex::default());
        let block = (self.blocks.get(number / BLOCK_PAGES)?).get_or_init(|| new().collect());
        Some(block.get(number % BLOCK_PAGES)?.lock())
    }

    /// Forgets all accesses, and keeps the memory.
    pub fn clear(&self) {
        for page in self.blocks.iter().filter_map(OnceLock::get).flatten() {
            page.lock().stamps.fill(Stamp::EMPTY);
        }
    }
}

/// Returns the base-2 logarithm of the largest cells that `size` bytes at `offset` fill exactly.
#[inline]
pub fn cell_bits_for(offset: usize, size: usize) -> u32 {
    (offset | size | 1 << MAX_CELL_BITS).trailing_zeros()
}

#[derive(Default)]
pub struct Page {
    /// A cell stands for `1 << cell_bits` bytes.
    pub cell_bits: u32,
    /// The first stamp of each cell, then the second, and so on. There is none until the page is used.
    pub stamps: Vec<Stamp>,
}

impl Page {
    /// Returns the number of cells.
    #[inline]
    pub fn cells(&self) -> usize {
        1 << (PAGE_BITS - self.cell_bits)
    }

    #[inline]
    pub fn has_one_layer(&self) -> bool {
        self.stamps.len() == self.cells()
    }

    /// Returns the index of the cell that holds the byte at `offset` in the shadow.
    #[inline]
    pub fn cell_at(&self, offset: usize) -> usize {
        (offset % (1 << PAGE_BITS)) >> self.cell_bits
    }

    /// Makes sure that no cell is larger than `1 << cell_bits` bytes, unless the budget forbids it.
    #[inline]
    pub fn prepare(&mut self, cell_bits: u32, budget: &Shadows) -> bool {
        !self.stamps.is_empty() && self.cell_bits <= cell_bits || self.refine(cell_bits, budget)
    }

    #[cold]
    fn refine(&mut self, cell_bits: u32, budget: &Shadows) -> bool {
        let before = self.stamps.len();
        let count = match before {
            0 => 1 << (PAGE_BITS - cell_bits),
            _ => before << (self.cell_bits - cell_bits),
        };
        if !budget.spend(count - before) {
            return false;
        }
        self.stamps = match before {
            0 => empty_layer(cell_bits),
            _ => (0..count)
                .map(|index| self.stamps[index >> (self.cell_bits - cell_bits)])
                .collect(),
        };
        self.cell_bits = cell_bits;
        true
    }

    /// Gives each cell room for one more stamp, unless the budget forbids it.
    #[cold]
    pub fn add_layer(&mut self, budget: &Shadows) -> bool {
        let cells = self.cells();
        let is_allowed = budget.spend(cells);
        if is_allowed {
            self.stamps.reserve_exact(cells);
            self.stamps.resize(self.stamps.len() + cells, Stamp::EMPTY);
        }
        is_allowed
    }
}
