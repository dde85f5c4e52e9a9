//! Gives a checked kernel the shadow surfaces that hold its [tags](softgen_abi::check::shadow).
//!
//! The shadows of local memory belong to the thread. Those of global memory outlast the launch, and
//! come from the [`Observer`]. An access that the kernel cannot make itself is made here: there a byte
//! that has no tag, or is in no allocation at all, counts as written.

use super::job::Job;
use super::observer::Observer;
use super::pages::Pages;
use super::private::Place;
use super::resolver::Resolver;
use super::surfaces::EMPTY;
use softgen_abi::addresses::address_space;
use softgen_abi::check::shadow::is_scratch;
use softgen_abi::check::shadow::{LOCAL_ORIGINS, SOME_MEMORY, ShadowRules, WRITTEN, origin_of};
use softgen_abi::frame::{
    Addressing, FIRST_ARG_SURFACE, FLAT_SURFACE, Staging, Surface, Transfer, TransferKind,
};
use softgen_abi::service::AddressSpace;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The tags of a range of the host's memory.
#[derive(Clone, Default)]
pub struct Shadow {
    pub bytes: Range<usize>,
    /// The tag of each of the bytes, as a shadow surface holds it. It is `None` if all are written.
    pub tags: Option<Arc<Pages>>,
}

impl Shadow {
    /// Returns the address of the tags of `len` bytes at a host address, if they all have tags.
    fn tags_at(&self, address: usize, len: usize) -> Option<*mut u8> {
        let tags = self.tags.as_ref()?;
        let offset = address.checked_sub(self.bytes.start)?;
        let is_inside = offset.checked_add(len)? <= self.bytes.len().min(tags.len());
        is_inside.then(|| tags.start().wrapping_add(offset))
    }
}

/// The shadow of a local surface.
struct LocalTags {
    bytes: Range<usize>,
    tags: Vec<u8>,
    /// What each tag is at the start of a work-group.
    first: u8,
}

/// One thread's table of surfaces, followed by their shadows.
pub struct ShadowTable<'a> {
    job: &'a Job,
    observer: Option<&'a dyn Observer>,
    table: Vec<Surface>,
    local: Vec<LocalTags>,
    /// The shadows of global memory that the thread has asked for, by their first address. Holding
    /// them keeps their tags valid.
    global: BTreeMap<usize, Shadow>,
    /// The one of those in which an address was last found.
    recent: Shadow,
}

impl<'a> ShadowTable<'a> {
    pub fn new(job: &'a Job, observer: Option<&'a dyn Observer>, surfaces: &[Surface]) -> Self {
        let compiled = job.compiled();
        let usage = &compiled.shadows;
        let mut shadows = Self {
            job,
            observer,
            table: surfaces.to_vec(),
            local: Vec::new(),
            global: BTreeMap::new(),
            recent: Shadow::default(),
        };
        shadows.table.resize(usage.first as usize, EMPTY);
        // Two surfaces may share an allocation, so those that make it get tags are looked up first.
        for (number, surface) in (0..).zip(surfaces) {
            if usage.copies_into.contains(&number) && surface.size > 0 {
                shadows.find(surface.host.addr(), true);
            }
        }
        for (number, surface) in (0..).zip(surfaces) {
            let shadow = match number {
                FLAT_SURFACE => with_rules(EMPTY, u8::MAX, 0),
                _ if number < FIRST_ARG_SURFACE => EMPTY,
                _ => shadows.shadow_of(number, surface),
            };
            shadows.table.push(shadow);
        }
        shadows
    }

    /// Returns the table that `Frame::surfaces` points to.
    pub fn surfaces(&self) -> &[Surface] {
        &self.table
    }

    fn shadow_of(&mut self, number: u32, surface: &Surface) -> Surface {
        let (start, size) = (surface.host.addr(), surface.size as usize);
        let covering = |host| Surface {
            host,
            size: surface.size,
            ..EMPTY
        };
        let space = address_space(surface.base, self.job.kernel.pointer_bits);
        if space == AddressSpace::Local {
            // The library reads from its own variable what it has no use for.
            let is_scratch = self.job.surface_name(number).is_some_and(is_scratch);
            let origin = LOCAL_ORIGINS.clone().nth(self.local.len());
            let origin = origin.unwrap_or(LOCAL_ORIGINS.end - 1);
            let first = WRITTEN ^ if is_scratch { 0 } else { origin };
            let mut tags = vec![first; size];
            let host = tags.as_mut_ptr();
            let bytes = start..start + size;
            self.local.push(LocalTags { bytes, tags, first });
            return with_rules(covering(host), u8::MAX, 0);
        }
        if space != AddressSpace::Global {
            return EMPTY;
        }
        if size == 0 {
            // The host may have biased the pointer of a pointee so that it lies in no allocation.
            return with_rules(EMPTY, SOME_MEMORY, SOME_MEMORY);
        }
        let Some(shadow) = self.find(start, false) else {
            // This spares flat pointers into the surface a search each time.
            let bytes = start..start + size;
            self.global.insert(start, Shadow { bytes, tags: None });
            return EMPTY;
        };
        shadow.tags_at(start, size).map_or(EMPTY, |host| {
            with_rules(covering(host), origin_of(number), SOME_MEMORY)
        })
    }

    /// Returns the shadow of the global memory at a host address, if that memory is followed.
    fn find(&mut self, address: usize, takes_copies: bool) -> Option<&Shadow> {
        let below = self.global.range(..=address).next_back();
        let known = below.filter(|(_, shadow)| shadow.bytes.contains(&address));
        let start = match known {
            Some((&start, _)) => start,
            None => {
                let usage = &self.job.compiled().shadows;
                let takes_copies = takes_copies || usage.copies_anywhere;
                let shadow = self.observer?.shadow(self.job, address, takes_copies)?;
                let start = shadow.bytes.start;
                self.global.entry(start).or_insert(shadow);
                start
            }
        };
        self.global.get(&start)
    }

    /// Makes all local memory unwritten, as it is when a work-group starts.
    pub fn start_group(&mut self) {
        for LocalTags { tags, first, .. } in &mut self.local {
            // SAFETY: the vector has this many bytes. No slice is made of them, since that would
            // invalidate the pointer in the table.
            unsafe { tags.as_mut_ptr().write_bytes(*first, tags.len()) };
        }
    }

    /// Takes part in a call of `Frame::transfer`. Returns true if the access is one of tags, in which
    /// case it has been made.
    pub fn transfer(
        &mut self,
        resolver: &mut Resolver,
        staging: &mut Staging,
        request: Transfer,
        (surface, offset): (u32, u64),
        mut mask: u64,
    ) -> bool {
        let first_shadow = self.job.compiled().shadows.first;
        let original = surface.checked_sub(first_shadow);
        // A store may leave a pointee that has no tags for an allocation that has.
        let strays = request.kind != TransferKind::Read
            && self.job.pointee_surfaces().contains(&surface)
            && self.table[(first_shadow + surface) as usize].size < resolver.surface(surface).size;
        if original.is_none() && !strays {
            return false;
        }
        let size = usize::from(request.element_size);
        let part_size = usize::from(request.part_size).clamp(1, size);
        while mask != 0 {
            let lane = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            let first = match request.addressing {
                Addressing::Strided(stride) => {
                    offset.wrapping_add_signed(lane as i64 * i64::from(stride))
                }
                Addressing::Offsets => staging.offsets[lane],
            };
            for element in 0..usize::from(request.elements) {
                let mut written = [WRITTEN; 8];
                let position = (element * usize::from(request.lanes) + lane) * size;
                let staged = match original {
                    Some(_) => &mut staging.data[position..][..size],
                    None => &mut written[..size],
                };
                let starts = (element * size..).step_by(part_size);
                for (part, start) in staged.chunks_mut(part_size).zip(starts) {
                    let offset = first.wrapping_add(start as u64);
                    let surface = original.unwrap_or(surface);
                    let place = resolver.locate(surface, offset, part.len() as u64);
                    self.move_tags(place, request.kind, part);
                }
            }
        }
        original.is_some()
    }

    fn move_tags(&mut self, place: Option<Place>, kind: TransferKind, staged: &mut [u8]) {
        let found = match place {
            Some(Place::Host(host)) => self.tags_at(host.addr(), staged.len()),
            _ => None,
        };
        let Some((tags, is_global)) = found else {
            return staged.fill(WRITTEN);
        };
        if is_global && kind != TransferKind::Read {
            let unwritten = staged.iter_mut().filter(|tag| **tag != WRITTEN);
            unwritten.for_each(|tag| *tag = WRITTEN ^ SOME_MEMORY);
        }
        // SAFETY: `tags_at` has found a tag for each of the bytes, and this table holds them.
        unsafe {
            match kind {
                TransferKind::Read => tags.copy_to(staged.as_mut_ptr(), staged.len()),
                _ => tags.copy_from(staged.as_ptr(), staged.len()),
            }
        }
    }

    /// Returns the tags of `len` bytes at a host address, and whether those are in global memory.
    fn tags_at(&mut self, address: usize, len: usize) -> Option<(*mut u8, bool)> {
        if !self.recent.bytes.contains(&address) {
            let holds = |local: &&mut LocalTags| local.bytes.contains(&address);
            if let Some(local) = self.local.iter_mut().find(holds) {
                let offset = address - local.bytes.start;
                let tags = local.tags.as_mut_ptr().wrapping_add(offset);
                return (address + len <= local.bytes.end).then_some((tags, false));
            }
            self.recent = self.find(address, false)?.clone();
        }
        Some((self.recent.tags_at(address, len)?, true))
    }
}

fn with_rules(surface: Surface, load_mask: u8, store_bits: u8) -> Surface {
    let rules = ShadowRules {
        load_mask,
        store_bits,
        takes_stores: true,
    };
    Surface {
        image: rules.to_layout(),
        ..surface
    }
}
