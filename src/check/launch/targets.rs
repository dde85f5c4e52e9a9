//! Finds the surface that a flat pointer leads to, so that it is checked like any other pointer.
//!
//! A shared allocation that is not in the launch's table gets a further surface number when a
//! work-item first reaches it. All threads use the same numbers, so their histories can be merged.

use crate::check::facts::LaunchFacts;
use crate::exec::{Job, Resolver};
use parking_lot::Mutex;
use softgen_abi::addresses::address_space;
use softgen_abi::check::ProbedAccess;
use softgen_abi::frame::{
    Extent, FIRST_ARG_SURFACE, FLAT_SURFACE, PRIVATE_SURFACE, Staging, Surface,
};
use softgen_abi::service::AddressSpace;
use std::collections::HashMap;
use std::ops::Range;

/// A stray address that is at most this far from an allocation is reported as an overrun of it.
const NEAR: u64 = 64;

/// The address and size of each shared allocation that a launch has reached outside its table.
#[derive(Default)]
pub struct ReachedAllocations(Mutex<HashMap<(u64, u64), u32>>);

impl ReachedAllocations {
    /// Returns the number of an allocation's surface. The table has `table_length` surfaces.
    fn number(&self, extent: Extent, table_length: u32) -> u32 {
        let mut numbers = self.0.lock();
        let next = table_length + numbers.len() as u32;
        *numbers.entry((extent.base, extent.size)).or_insert(next)
    }

    /// Returns the words for `surface` in a message, if it is one of these allocations.
    #[cold]
    pub fn describe(&self, surface: u32) -> Option<String> {
        let numbers = self.0.lock();
        let ((address, _), _) = numbers.iter().find(|&(_, &number)| number == surface)?;
        Some(format!("the allocation at {address:#x}"))
    }
}

/// The memory that one thread's probes can name.
pub struct Targets<'a> {
    facts: &'a LaunchFacts,
    reached: &'a ReachedAllocations,
    pointer_bits: u32,
    /// The table's surfaces, and then the reached allocations, of which some may still be empty.
    extents: Vec<Extent>,
    table_length: u32,
    /// The numbers of the allocations that this thread has reached, by address and size.
    numbers: HashMap<(u64, u64), u32>,
    pointees: Range<u32>,
    /// For each pointee, whether an access has stayed inside it.
    is_confirmed: Vec<bool>,
    /// The surface of the latest flat address, unless it has restrictions.
    recent: u32,
}

impl<'a> Targets<'a> {
    pub fn new(
        job: &Job,
        facts: &'a LaunchFacts,
        surfaces: &[Surface],
        reached: &'a ReachedAllocations,
    ) -> Self {
        let pointees = job.pointee_surfaces();
        Self {
            facts,
            reached,
            pointer_bits: job.kernel.pointer_bits,
            extents: surfaces.iter().map(Surface::extent).collect(),
            table_length: surfaces.len() as u32,
            numbers: HashMap::new(),
            is_confirmed: vec![false; pointees.len()],
            pointees,
            recent: FLAT_SURFACE,
        }
    }

    pub fn size(&self, surface: u32) -> u64 {
        self.extent(surface).size
    }

    /// Returns whether only a stored pointer leads to `surface`.
    pub fn is_indirect(&self, surface: u32) -> bool {
        self.is_reached(surface) || self.pointees.contains(&surface)
    }

    pub fn extent(&self, surface: u32) -> Extent {
        let extent = self.extents.get(surface as usize);
        extent.copied().unwrap_or(Extent::EMPTY)
    }

    /// Returns whether `surface` is an allocation that is not in the table.
    pub fn is_reached(&self, surface: u32) -> bool {
        surface >= self.table_length
    }

    /// Gives each lane in `mask` the surface that its pointer leads to, and the offset in that.
    pub fn resolve(
        &mut self,
        resolver: &mut Resolver,
        staging: &mut Staging,
        mut mask: u64,
        access: ProbedAccess,
    ) {
        while mask != 0 {
            let lane = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            let (surface, offset) = (staging.surfaces[lane], staging.offsets[lane]);
            let found = match surface {
                FLAT_SURFACE => self
                    .holder(resolver, offset, access)
                    .or_else(|| self.neighbour(resolver, offset)),
                _ if self.pointees.contains(&surface) => {
                    self.through_pointee(resolver, surface, offset, access)
                }
                _ => None,
            };
            if let Some(found) = found {
                let address = resolver.address(surface, offset);
                staging.surfaces[lane] = found;
                staging.offsets[lane] = address.wrapping_sub(self.extent(found).base);
            }
        }
    }

    /// A program may bias a pointer so far that it lies in another allocation than all its accesses
    /// do. So leaving a pointee for valid memory is an overrun only once the pointee is confirmed.
    fn through_pointee(
        &mut self,
        resolver: &mut Resolver,
        surface: u32,
        offset: u64,
        access: ProbedAccess,
    ) -> Option<u32> {
        let extent = self.extent(surface);
        let is_inside = extent.at_offset(offset, access.size.into()).is_some();
        let is_confirmed = &mut self.is_confirmed[(surface - self.pointees.start) as usize];
        *is_confirmed |= is_inside;
        if is_inside {
            // If the pointee is also an argument, that argument's restrictions apply.
            self.arguments().find(|&other| self.extent(other) == extent)
        } else if *is_confirmed {
            None
        } else {
            self.holder(resolver, resolver.address(surface, offset), access)
        }
    }

    /// Returns the numbers of the memory objects that are arguments, and perhaps of other arguments.
    fn arguments(&self) -> Range<u32> {
        FIRST_ARG_SURFACE..FIRST_ARG_SURFACE + self.facts.restrictions.len() as u32
    }

    /// Returns a surface that holds all the bytes at `address`. If several do, the pointer may come
    /// from any of them, so one that allows the access is preferred.
    fn holder(
        &mut self,
        resolver: &mut Resolver,
        address: u64,
        access: ProbedAccess,
    ) -> Option<u32> {
        let holds = |extent: Extent| extent.at_address(address, access.size.into()).is_some();
        if holds(self.extent(self.recent)) {
            return Some(self.recent);
        }
        let mut forbidding = None;
        for surface in (FIRST_ARG_SURFACE..self.table_length).filter(|&s| holds(self.extent(s))) {
            let extent = self.extent(surface);
            let offset = (address - extent.base) as usize;
            match self.facts.restrictions_of(surface) {
                Some(limits) if limits.violation(access, offset).is_some() => {
                    forbidding.get_or_insert(surface);
                }
                Some(limits) if limits.is_restricted() => return Some(surface),
                // A pointee that is the same as a forbidding argument is no other way to the bytes.
                None if forbidding.is_some_and(|other| self.extent(other) == extent) => {}
                _ => {
                    self.recent = surface;
                    return Some(surface);
                }
            }
        }
        if forbidding.is_some() {
            return forbidding;
        }
        let allocation = resolver
            .shared_allocation(address)
            .filter(|&found| holds(found))?;
        self.recent = self.number_of(allocation);
        Some(self.recent)
    }

    /// Returns the surface that a stray access has most probably left.
    #[cold]
    fn neighbour(&mut self, resolver: &mut Resolver, address: u64) -> Option<u32> {
        let distance = |extent: Extent| {
            let after = address.saturating_sub(extent.base + extent.size);
            after.max(extent.base.saturating_sub(address))
        };
        let in_table = (FIRST_ARG_SURFACE..self.table_length)
            .filter(|&surface| self.size(surface) > 0 && distance(self.extent(surface)) <= NEAR)
            .min_by_key(|&surface| distance(self.extent(surface)));
        // The kernel probes a private address only if it has missed the variables.
        if address_space(address, self.pointer_bits) == AddressSpace::Private {
            return in_table.or(Some(PRIVATE_SURFACE));
        }
        in_table.or_else(|| {
            let mut tries = [0, 1, 16, NEAR].into_iter();
            let found =
                tries.find_map(|back| resolver.shared_allocation(address.wrapping_sub(back)));
            Some(self.number_of(found?))
        })
    }

    fn number_of(&mut self, allocation: Extent) -> u32 {
        let known = self.numbers.entry((allocation.base, allocation.size));
        let number = *known.or_insert_with(|| self.reached.number(allocation, self.table_length));
        let length = self.extents.len().max(number as usize + 1);
        self.extents.resize(length, Extent::EMPTY);
        self.extents[number as usize] = allocation;
        number
    }
}
