//! Finds the host memory behind a kernel's pointer, which is a surface and an offset.
//!
//! A pointer that was loaded from memory or made from an integer has no surface of its own. It
//! belongs to `FLAT_SURFACE`, and its offset is a *flat address*, which must be searched for. The
//! surface of a pointee is only a forecast, so an access that leaves it is searched for too.
//!
//! Whatever the pointer, a result lies wholly inside a surface of the table, the private surface or
//! a shared allocation. The resolver holds each such allocation, so it stays valid until the
//! kernel's entry point has returned.

use super::job::Job;
use super::private::Place;
use super::shared::{Allocation, SharedMemory};
use super::surfaces::EMPTY;
use softgen_abi::frame::{Extent, FIRST_ARG_SURFACE, FLAT_SURFACE, PRIVATE_SURFACE, Surface};
use std::collections::BTreeMap;
use std::ops::Range;

/// The number of entries in [`Resolver::by_page`].
const CACHED_PAGES: usize = 32;

/// Translates the pointers of the work-items that one thread runs.
pub struct Resolver<'a> {
    surfaces: &'a [Surface],
    pointees: Range<u32>,
    shared: Option<&'a dyn SharedMemory>,
    /// Offsets wrap at the pointer's width.
    offset_mask: u64,
    /// The bytes that one work-item has in the private surface.
    private_size: u64,
    /// The allocation that the latest flat address was found in.
    recent: Extent,
    /// Earlier ones, by a hash of the address's page. They serve lanes in different allocations.
    by_page: [Extent; CACHED_PAGES],
    /// The shared allocations that the kernel has used, by address. Holding them keeps them valid
    /// even if the application frees them meanwhile.
    pinned: BTreeMap<u64, Allocation>,
}

impl<'a> Resolver<'a> {
    /// # Safety
    ///
    /// Each of `surfaces` must cover memory that is valid for as long as the resolver lives.
    pub(super) unsafe fn new(job: &'a Job, surfaces: &'a [Surface]) -> Self {
        Self {
            surfaces,
            pointees: job.pointee_surfaces(),
            shared: job.shared.as_deref(),
            offset_mask: u64::MAX >> (64 - job.kernel.pointer_bits),
            private_size: job.compiled().private_size,
            recent: Extent::EMPTY,
            by_page: [Extent::EMPTY; CACHED_PAGES],
            pinned: BTreeMap::new(),
        }
    }

    /// Returns an empty surface for an index that is not in the table.
    pub fn surface(&self, index: u32) -> &Surface {
        self.surfaces.get(index as usize).unwrap_or(&EMPTY)
    }

    /// Returns the allocation that a flat address was last found in.
    pub(super) fn last_found(&self) -> Extent {
        self.recent
    }

    /// Returns the device address of a pointer.
    pub fn address(&self, surface: u32, offset: u64) -> u64 {
        self.surface(surface).base.wrapping_add(offset) & self.offset_mask
    }

    /// Reads an offset as a signed number of the pointer's width.
    pub fn signed(&self, offset: u64) -> i64 {
        let unused_bits = self.offset_mask.leading_zeros();
        (offset << unused_bits) as i64 >> unused_bits
    }

    /// Returns the words for where an out-of-bounds access went, such as "at byte 40 of ...".
    #[cold]
    pub fn describe(&self, job: &Job, surface: u32, offset: u64) -> String {
        let size = self.surface(surface).size;
        if surface == FLAT_SURFACE || self.pointees.contains(&surface) && size == 0 {
            let address = self.address(surface, offset);
            return format!("at address {address:#x}, which is in no allocation");
        }
        if surface == PRIVATE_SURFACE {
            return "outside the private variable that its pointer came from".into();
        }
        let name = job.describe_surface(surface);
        let offset = self.signed(offset);
        format!("at byte {offset} of {name}, which has {size} bytes")
    }

    /// Returns the place of `len` bytes at `offset` in `surface`, if they all lie inside it.
    #[inline]
    pub(super) fn locate(&mut self, surface: u32, offset: u64, len: u64) -> Option<Place> {
        let offset = offset & self.offset_mask;
        match surface {
            FLAT_SURFACE => self.locate_flat(offset, len),
            PRIVATE_SURFACE => self.locate_private(offset, len),
            _ => match self.surface(surface).extent().at_offset(offset, len) {
                Some(host) => Some(Place::Host(host)),
                None if self.pointees.contains(&surface) => {
                    self.search(self.address(surface, offset), len)
                }
                None => None,
            },
        }
    }

    fn locate_private(&self, offset: u64, len: u64) -> Option<Place> {
        let size = self.private_size;
        (offset < size && len <= size - offset).then_some(Place::Private(offset as usize))
    }

    #[inline]
    fn locate_flat(&mut self, address: u64, len: u64) -> Option<Place> {
        if let Some(host) = self.recent.at_address(address, len) {
            return Some(Place::Host(host));
        }
        let private_base = self.surfaces[PRIVATE_SURFACE as usize].base;
        self.locate_private(address.wrapping_sub(private_base), len)
            .or_else(|| self.search(address, len))
    }

    /// Looks for a flat address among the surfaces, and then among the shared allocations.
    fn search(&mut self, address: u64, len: u64) -> Option<Place> {
        // Large allocations often lie a power of two apart, so the upper bits are mixed in.
        let hash = (address >> 12).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let entry = (hash >> (64 - CACHED_PAGES.ilog2())) as usize;
        let holds = |extent: &Extent| extent.at_address(address, len).is_some();
        if !holds(&self.by_page[entry]) {
            let surfaces = self.surfaces[FIRST_ARG_SURFACE as usize..].iter();
            let in_table = surfaces.map(Surface::extent).find(holds);
            self.by_page[entry] = in_table.or_else(|| self.shared_allocation(address))?;
        }
        self.recent = self.by_page[entry];
        self.recent.at_address(address, len).map(Place::Host)
    }

    /// Returns the shared allocation that holds the byte at `address`.
    pub fn shared_allocation(&mut self, address: u64) -> Option<Extent> {
        let below = self.pinned.range(..=address).next_back();
        if let Some((_, known)) = below.filter(|(_, known)| known.contains(address)) {
            return Some(known.extent());
        }
        let found = self.shared?.find(address)?;
        let pinned = self.pinned.entry(found.host() as u64).or_insert(found);
        Some(pinned.extent())
    }
}
