//! Finds the host memory behind a kernel's pointer.

use super::job::Job;
use super::surfaces::EMPTY;
use softgen_abi::frame::{FIRST_ARG_SURFACE, FLAT_SURFACE, PRIVATE_SURFACE, Surface};
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The SVM and USM allocations of a context.
pub trait SharedMemory: Send + Sync {
    /// The allocation that holds the byte at `address`.
    fn find(&self, address: u64) -> Option<Allocation>;
}

#[derive(Clone)]
pub struct Allocation {
    pub host: *mut u8,
    pub size: u64,
    /// Keeps the memory valid.
    pub owner: Arc<dyn Any + Send + Sync>,
}

impl Allocation {
    /// # Safety
    ///
    /// The `size` bytes at `host` must be valid for reads and writes for as long as `owner` lives.
    pub unsafe fn new(host: *mut u8, size: u64, owner: Arc<dyn Any + Send + Sync>) -> Self {
        Self { host, size, owner }
    }
}

// SAFETY: `owner` keeps the memory valid on any thread, and using `host` is itself unsafe.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

/// A stretch of memory that an earlier lane was found in, for the next to try first.
#[derive(Clone, Copy)]
pub struct Window {
    surface: u32,
    /// The offset in that surface of the byte at `host`.
    start: u64,
    host: *mut u8,
    size: u64,
}

impl Window {
    pub const NONE: Self = Self {
        surface: FLAT_SURFACE,
        start: 0,
        host: std::ptr::null_mut(),
        size: 0,
    };

    #[inline]
    pub fn locate(&self, surface: u32, offset: u64, len: u64) -> Option<*mut u8> {
        inside(self.host, self.size, offset.wrapping_sub(self.start), len)
            .filter(|_| surface == self.surface)
    }
}

/// The memory that one thread's work-items can reach.
pub struct Reach<'a> {
    surfaces: &'a [Surface],
    shared: Option<&'a dyn SharedMemory>,
    /// Offsets wrap at the pointer's width.
    offset_mask: u64,
    private_size: u64,
    /// What the latest flat address was found in.
    recent: Surface,
    /// Keeps the shared allocations that were reached valid, by their addresses.
    reached: BTreeMap<u64, Allocation>,
}

impl<'a> Reach<'a> {
    pub fn new(job: &'a Job, surfaces: &'a [Surface]) -> Self {
        Self {
            surfaces,
            shared: job.shared.as_deref(),
            offset_mask: u64::MAX >> (64 - job.kernel.pointer_bits),
            private_size: job.code().compiled.private_size,
            recent: EMPTY,
            reached: BTreeMap::new(),
        }
    }

    pub fn surface(&self, index: u32) -> &Surface {
        self.surfaces.get(index as usize).unwrap_or(&EMPTY)
    }

    /// All of `surface` or, for flat addresses, the allocation that one was last found in. That of
    /// private memory is empty.
    #[inline]
    pub fn window(&self, surface: u32) -> Window {
        let (&Surface { host, size, .. }, start) = match surface {
            FLAT_SURFACE => (&self.recent, self.recent.base),
            _ => (self.surface(surface), 0),
        };
        Window {
            surface,
            start,
            host,
            size,
        }
    }

    /// For `Staging::found`.
    pub fn found(&self) -> [u64; 3] {
        [self.recent.host as u64, self.recent.size, self.recent.base]
    }

    fn wrap(&self, offset: u64) -> u64 {
        offset & self.offset_mask
    }

    /// The surface of the launch that holds `address`, and the offset into it.
    pub fn owner(&self, address: u64) -> Option<(u32, u64)> {
        let mut surfaces = (0..).zip(self.surfaces).skip(FIRST_ARG_SURFACE as usize);
        let (index, surface) =
            surfaces.find(|(_, surface)| at_address(surface, address, 1).is_some())?;
        Some((index, address - surface.base))
    }

    /// Says where an access that is outside its surface went.
    #[cold]
    pub fn describe(&self, job: &Job, surface: u32, offset: u64) -> String {
        let unused_bits = self.offset_mask.leading_zeros();
        let signed = (offset << unused_bits) as i64 >> unused_bits;
        let (name, size) = (job.describe_surface(surface), self.surface(surface).size);
        match surface {
            FLAT_SURFACE => format!(
                "at address {:#x}, which is in no allocation",
                self.wrap(offset)
            ),
            PRIVATE_SURFACE => "outside its private variables".into(),
            _ => format!("at byte {signed} of {name}, which has {size} bytes"),
        }
    }

    /// The host address of `len` bytes at `offset` in `surface`, if all are inside it. `private` is
    /// the work-item's part of the private surface.
    #[inline]
    pub fn locate(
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
            host: found.host,
            size: found.size,
            base: found.host as u64,
            ..EMPTY
        };
        let below = self.reached.range(..=address).next_back();
        if let Some((_, known)) = below.filter(|(start, known)| address - **start < known.size) {
            return Some(surface(known));
        }
        let found = self.shared?.find(address)?;
        Some(surface(
            self.reached.entry(found.host as u64).or_insert(found),
        ))
    }
}

#[inline]
fn at_address(surface: &Surface, address: u64, len: u64) -> Option<*mut u8> {
    inside(
        surface.host,
        surface.size,
        address.wrapping_sub(surface.base),
        len,
    )
}

#[inline]
fn inside(host: *mut u8, size: u64, offset: u64, len: u64) -> Option<*mut u8> {
    (offset < size && len <= size - offset).then(|| host.wrapping_add(offset as usize))
}
