//! Finds the host memory behind a kernel's pointer, which is a surface and an offset.
//!
//! A pointer that was loaded from memory or made from an integer has no surface of its own. It
//! belongs to `FLAT_SURFACE`, and its offset is a *flat address*, which must be searched for.

use super::job::Job;
use super::shared::{Allocation, SharedMemory};
use super::surfaces::EMPTY;
use softgen_abi::frame::{FIRST_ARG_SURFACE, FLAT_SURFACE, PRIVATE_SURFACE, Surface};
use std::collections::BTreeMap;

/// The allocation that one lane of an access was found in, which the next lane tries first.
#[derive(Clone, Copy)]
pub struct Hint {
    surface: u32,
    /// The offset in that surface of the byte at `host`.
    start: u64,
    host: *mut u8,
    size: u64,
}

impl Hint {
    pub const NONE: Self = Self {
        surface: FLAT_SURFACE,
        start: 0,
        host: std::ptr::null_mut(),
        size: 0,
    };

    /// Returns the host address of `len` bytes at `offset` in `surface`, if the hint covers them all.
    #[inline]
    pub fn locate(&self, surface: u32, offset: u64, len: u64) -> Option<*mut u8> {
        inside(self.host, self.size, offset.wrapping_sub(self.start), len)
            .filter(|_| surface == self.surface)
    }
}

/// Translates the pointers of the work-items that one thread runs.
pub struct Resolver<'a> {
    surfaces: &'a [Surface],
    shared: Option<&'a dyn SharedMemory>,
    /// Offsets wrap at the pointer's width.
    offset_mask: u64,
    /// The bytes that one work-item has in the private surface.
    private_size: u64,
    /// The allocation that the latest flat address was found in.
    recent: Surface,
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
            shared: job.shared.as_deref(),
            offset_mask: u64::MAX >> (64 - job.kernel.pointer_bits),
            private_size: job.compiled().private_size,
            recent: EMPTY,
            pinned: BTreeMap::new(),
        }
    }

    /// Returns an empty surface for an index that is not in the table.
    pub fn surface(&self, index: u32) -> &Surface {
        self.surfaces.get(index as usize).unwrap_or(&EMPTY)
    }

    /// Returns a hint that covers all of `surface` or, for flat addresses, the allocation that one
    /// was last found in. The hint for private memory is empty.
    #[inline]
    pub(super) fn hint(&self, surface: u32) -> Hint {
        let (&Surface { host, size, .. }, start) = match surface {
            FLAT_SURFACE => (&self.recent, self.recent.base),
            _ => (self.surface(surface), 0),
        };
        Hint {
            surface,
            start,
            host,
            size,
        }
    }

    /// Returns the value of `Staging::found`.
    pub(super) fn last_found(&self) -> [u64; 3] {
        [self.recent.host as u64, self.recent.size, self.recent.base]
    }

    fn wrap(&self, offset: u64) -> u64 {
        offset & self.offset_mask
    }

    /// Returns the argument or variable that holds a flat address, and the offset into it.
    pub fn find_surface(&self, address: u64) -> Option<(u32, u64)> {
        let mut surfaces = (0..).zip(self.surfaces).skip(FIRST_ARG_SURFACE as usize);
        let (index, surface) =
            surfaces.find(|(_, surface)| at_address(surface, address, 1).is_some())?;
        Some((index, address - surface.base))
    }

    /// Returns the words for where an out-of-bounds access went, such as "at byte 40 of ...".
    #[cold]
    pub fn describe(&self, job: &Job, surface: u32, offset: u64) -> String {
        let unused_bits = self.offset_mask.leading_zeros();
        let signed = (offset << unused_bits) as i64 >> unused_bits;
        let name = job.describe_surface(surface);
        let size = self.surface(surface).size;
        match surface {
            FLAT_SURFACE => format!(
                "at address {:#x}, which is in no allocation",
                self.wrap(offset)
            ),
            PRIVATE_SURFACE => "outside its private variables".into(),
            _ => format!("at byte {signed} of {name}, which has {size} bytes"),
        }
    }

    /// Returns whether the `len` bytes at `offset` all lie inside `surface`.
    pub fn is_in_bounds(&mut self, surface: u32, offset: u64, len: u64) -> bool {
        self.locate(surface, offset, len, std::ptr::null_mut())
            .is_some()
    }

    /// Returns the host address of `len` bytes at `offset` in `surface`, if they all lie inside it.
    ///
    /// `private` is the work-item's part of the private surface. The result is valid for `len`
    /// bytes provided that `private` is valid.
    #[inline]
    pub(super) fn locate(
        &mut self,
        surface: u32,
        offset: u64,
        len: u64,
        private: *mut u8,
    ) -> Option<*mut u8> {
        let offset = self.wrap(offset);
        match surface {
            FLAT_SURFACE => {
                let private_base = self.surfaces[PRIVATE_SURFACE as usize].base;
                at_address(&self.recent, offset, len)
                    .or_else(|| {
                        inside(
                            private,
                            self.private_size,
                            offset.wrapping_sub(private_base),
                            len,
                        )
                    })
                    .or_else(|| self.search(offset, len))
            }
            PRIVATE_SURFACE => inside(private, self.private_size, offset, len),
            _ => {
                let surface = self.surface(surface);
                inside(surface.host, surface.size, offset, len)
            }
        }
    }

    /// Looks for a flat address among the surfaces, and then among the shared allocations.
    fn search(&mut self, address: u64, len: u64) -> Option<*mut u8> {
        let mut surfaces = self.surfaces[FIRST_ARG_SURFACE as usize..].iter();
        self.recent = match surfaces.find(|surface| at_address(surface, address, len).is_some()) {
            Some(surface) => *surface,
            None => self.shared_surface(address)?,
        };
        at_address(&self.recent, address, len)
    }

    fn shared_surface(&mut self, address: u64) -> Option<Surface> {
        let surface = |found: &Allocation| Surface {
            host: found.host(),
            size: found.size(),
            base: found.host() as u64,
            ..EMPTY
        };
        let below = self.pinned.range(..=address).next_back();
        if let Some((_, known)) = below.filter(|(_, known)| known.contains(address)) {
            return Some(surface(known));
        }
        let found = self.shared?.find(address)?;
        Some(surface(
            self.pinned.entry(found.host() as u64).or_insert(found),
        ))
    }
}

/// Returns the host address of `len` bytes at a device address, if `surface` holds them all.
#[inline]
fn at_address(surface: &Surface, address: u64, len: u64) -> Option<*mut u8> {
    inside(
        surface.host,
        surface.size,
        address.wrapping_sub(surface.base),
        len,
    )
}

/// Returns `host + offset`, if the `len` bytes there lie within the `size` bytes at `host`.
#[inline]
fn inside(host: *mut u8, size: u64, offset: u64, len: u64) -> Option<*mut u8> {
    (offset < size && len <= size - offset).then(|| host.wrapping_add(offset as usize))
}
