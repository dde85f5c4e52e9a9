//! Gets host memory at addresses that a kernel with 32-bit pointers can hold.
//!
//! The window for such memory has room for only so many mappings, and Linux limits their number too.
//! So small allocations share a mapping, a *slab*, with others of the same size.

use super::backing::Backing;
use crate::exec::{LOW_SHARED_WINDOW, MAX_PAGE};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};

/// The size of the largest allocation that lies in a slab.
const LARGEST_SLOT: usize = 4 * MAX_PAGE;
/// How many allocations a slab has room for, at least.
const SLOTS: usize = 16;

static WINDOW: Mutex<Window> = Mutex::new(Window {
    slabs: BTreeMap::new(),
    with_room: BTreeSet::new(),
    next: LOW_SHARED_WINDOW.start as usize,
});

struct Window {
    /// The slabs by their first address. A large allocation is a slab with one slot.
    slabs: BTreeMap<usize, Slab>,
    /// The size of a slot and the address, for each slab that has a free slot.
    with_room: BTreeSet<(usize, usize)>,
    /// The end of the newest slab, where the search for a place starts.
    next: usize,
}

struct Slab {
    mapping: Backing,
    slot_size: usize,
    slots: usize,
    /// How many slots have ever been given out. The others are still zero.
    touched: usize,
    /// The offsets of the slots that were given back.
    free: Vec<usize>,
}

/// Returns `size` zeroed bytes. `align` is a power of two.
pub fn allocate(size: usize, align: usize) -> Option<*mut u8> {
    let slot_size = size.checked_next_multiple_of(align)?;
    let is_small = slot_size <= LARGEST_SLOT && align <= MAX_PAGE;
    let mut window = WINDOW.lock();
    let fitting = (slot_size, 0)..=(slot_size, usize::MAX);
    let address = match window.with_room.range(fitting).next() {
        Some(&(_, address)) if is_small => address,
        _ => {
            let slots = match is_small {
                true => (slot_size * SLOTS).next_multiple_of(MAX_PAGE) / slot_size,
                false => 1,
            };
            let step = align.max(MAX_PAGE);
            let slab = window.add_slab(slot_size, slots, step);
            slab.or_else(|| window.add_slab(slot_size, 1, step))?
        }
    };
    let slab = window.slabs.get_mut(&address)?;
    let start = match slab.free.pop() {
        Some(offset) => {
            let start = slab.mapping.start().wrapping_add(offset);
            // SAFETY: the slot lies in the mapping, and has no other user.
            unsafe { start.write_bytes(0, slot_size) };
            start
        }
        None => {
            slab.touched += 1;
            let offset = (slab.touched - 1) * slot_size;
            slab.mapping.start().wrapping_add(offset)
        }
    };
    match slab.free.is_empty() && slab.touched == slab.slots {
        true => window.with_room.remove(&(slot_size, address)),
        false => window.with_room.insert((slot_size, address)),
    };
    Some(start)
}

/// Gives back what [`allocate`] returned.
///
/// # Safety
/// Nothing may use the bytes any more, and they must not have been given back before.
pub unsafe fn free(start: *mut u8) {
    let mut window = WINDOW.lock();
    let Some((&address, slab)) = window.slabs.range_mut(..=start.addr()).next_back() else {
        return;
    };
    slab.free.push(start.addr() - address);
    let key = (slab.slot_size, address);
    if slab.free.len() < slab.touched {
        window.with_room.insert(key);
    } else {
        window.with_room.remove(&key);
        window.slabs.remove(&address);
    }
}

impl Window {
    /// Maps a slab at a multiple of `step`, and returns its address.
    fn add_slab(&mut self, slot_size: usize, slots: usize, step: usize) -> Option<usize> {
        let size = slot_size * slots;
        let mapping = self.map_from(self.next, size, step);
        let mapping =
            mapping.or_else(|| self.map_from(LOW_SHARED_WINDOW.start as usize, size, step))?;
        let address = mapping.start().addr();
        self.next = address + size;
        let slab = Slab {
            mapping,
            slot_size,
            slots,
            touched: 0,
            free: Vec::new(),
        };
        self.slabs.insert(address, slab);
        Some(address)
    }

    /// Maps `size` bytes at the first free multiple of `step` from `address` on.
    fn map_from(&self, mut address: usize, size: usize, step: usize) -> Option<Backing> {
        loop {
            address = address.next_multiple_of(step);
            let end = address.checked_add(size);
            let end = end.filter(|&end| end as u64 <= LOW_SHARED_WINDOW.end)?;
            let previous = self.slabs.range(..end).next_back();
            let previous_end =
                previous.map_or(0, |(start, slab)| start + slab.slot_size * slab.slots);
            if previous_end > address {
                address = previous_end;
            } else if let Some(mapping) = Backing::mmap_at(address, size) {
                return Some(mapping);
            } else {
                address += step;
            }
        }
    }
}
