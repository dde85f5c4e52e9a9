//! Memory objects: buffers, images and pipes.
//!
//! An integrated device works in host memory, so mapping moves nothing and `CL_MEM_USE_HOST_PTR`
//! uses that very pointer. On a discrete device the host sees a mirror with the same layout, which
//! is brought up to date only by map and unmap.

mod block;
mod format;
mod image;
mod mapping;
pub mod region;
mod shared;

pub use block::ALIGN;
pub use format::Format;
pub use image::{Image, at_least};
pub use shared::{SharedAllocations, SharedBlock, SharedKind, Usm};

use super::context::{Context, Destructors};
use crate::device::Device;
use crate::error::{bail, ensure};
use crate::handle::Identity;
use crate::{Error, Result};
use block::{Block, Charge};
use mapping::Mapping;
use opencl_sys::*;
use parking_lot::Mutex;
use region::{Extent, Pitches, Region};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

pub struct Memory {
    pub identity: Identity,
    pub kind: Kind,
    /// With those that it inherits.
    pub flags: cl_mem_flags,
    /// As they were given.
    pub properties: Vec<cl_mem_properties>,
    pub destructors: Destructors,
    context: Arc<Context>,
    size: usize,
    storage: Arc<Storage>,
    /// Into the storage.
    offset: usize,
    parent: Option<Arc<Memory>>,
    children: AtomicUsize,
    mappings: Mutex<Vec<Mapping>>,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Buffer,
    Image(Image),
    Pipe { packet_size: u32, packets: u32 },
}

/// What the application says of a new memory object.
pub struct Description {
    pub kind: Kind,
    pub size: usize,
    pub flags: cl_mem_flags,
    pub properties: Vec<cl_mem_properties>,
}

/// The bytes that an object shares with its sub-buffers and views.
struct Storage {
    device: Block,
    /// Present if the host sees a copy, which is made when it is first needed.
    mirror: Option<OnceLock<Block>>,
    size: usize,
    /// What a `CL_MEM_USE_HOST_PTR` pointer lies in.
    shared: Option<Arc<SharedBlock>>,
    _charge: Option<Charge>,
}

/// A box of bytes that is known to lie inside one object.
#[derive(Clone, Copy)]
pub struct Place {
    offset: usize,
    extent: Extent,
    pitches: Pitches,
}

impl Place {
    /// From its first byte to behind its last.
    fn bytes(&self) -> Range<usize> {
        region::bounds([self.offset, 0, 0], self.extent, self.pitches).unwrap_or(0..usize::MAX)
    }
}

/// Checks that `device` can use a sub-buffer that starts at `origin`.
pub fn check_origin(device: &Device, origin: usize) -> Result<()> {
    let align = (device.info.mem_base_addr_align as usize / 8).max(1);
    ensure!(
        origin.is_multiple_of(align),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "origin {origin} is no multiple of this device's {align}"
    );
    Ok(())
}

impl Memory {
    /// A zeroed object, or one that uses `host`.
    ///
    /// # Safety
    /// `host` must have the object's size, and stay valid until the object is deleted.
    pub unsafe fn new(
        context: Arc<Context>,
        description: Description,
        host: Option<*mut u8>,
    ) -> Result<Arc<Self>> {
        let size = description.size;
        let shared = host.and_then(|host| context.shared_memory().containing(host.addr()));
        let charge = shared
            .is_none()
            .then(|| Charge::new(context.devices(), size))
            .transpose()?;
        let mirrored = context.any_device(|device| device.is_discrete())
            && description.flags & CL_MEM_FORCE_HOST_MEMORY_INTEL == 0
            && shared.is_none();
        let host = host.map(Block::borrowed);
        let (device, mirror) = match host {
            Some(host) if mirrored => {
                let device = Block::new(size, ALIGN)?;
                // SAFETY: both have `size` bytes, and the new block is apart from any other.
                unsafe { device.start().copy_from_nonoverlapping(host.start(), size) };
                (device, Some(host.into()))
            }
            Some(host) => (host, None),
            None => (Block::new(size, ALIGN)?, mirrored.then(OnceLock::new)),
        };
        let storage = Storage {
            device,
            mirror,
            size,
            shared,
            _charge: charge,
        };
        Ok(Self::assemble(
            context,
            description,
            Arc::new(storage),
            0,
            None,
        ))
    }

    /// A sub-buffer or an image that lies at `origin` in this object.
    pub fn view(self: &Arc<Self>, origin: usize, description: Description) -> Result<Arc<Self>> {
        self.span(origin, description.size)?;
        self.children.fetch_add(1, Relaxed);
        let (context, storage) = (self.context.clone(), self.storage.clone());
        Ok(Self::assemble(
            context,
            description,
            storage,
            self.offset + origin,
            Some(self.clone()),
        ))
    }

    fn assemble(
        context: Arc<Context>,
        Description {
            kind,
            size,
            flags,
            properties,
        }: Description,
        storage: Arc<Storage>,
        offset: usize,
        parent: Option<Arc<Self>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            kind,
            flags,
            properties,
            destructors: Destructors::default(),
            context,
            size,
            storage,
            offset,
            parent,
            children: AtomicUsize::new(0),
            mappings: Mutex::default(),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// The first of the bytes that kernels use. They stay valid while the object lives.
    pub fn data(&self) -> *mut u8 {
        self.storage.device.start().wrapping_add(self.offset)
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Bytes from `data` that a kernel may address. A buffer that lies in SVM is only a pointer into
    /// that allocation, and kernels do walk from one of its sub-buffers into the next.
    pub fn reach(&self) -> usize {
        let shared = self.storage.shared.as_ref().filter(|_| self.is_buffer());
        shared.map_or(self.size, |block| block.rest(self.data().addr()))
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, Kind::Buffer)
    }

    pub fn image(&self) -> Option<&Image> {
        match &self.kind {
            Kind::Image(image) => Some(image),
            _ => None,
        }
    }

    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.parent.as_ref()
    }

    pub fn has_children(&self) -> bool {
        self.children.load(Relaxed) > 0
    }

    /// Of a sub-buffer, in its parent. Otherwise 0.
    pub fn origin(&self) -> usize {
        if self.is_buffer() { self.offset } else { 0 }
    }

    /// Its part of the pointer that was given with `CL_MEM_USE_HOST_PTR`.
    pub fn host_pointer(&self) -> Option<*mut u8> {
        (self.flags & CL_MEM_USE_HOST_PTR != 0)
            .then(|| self.host_view().ok())
            .flatten()
    }

    pub fn uses_svm(&self) -> bool {
        self.storage
            .shared
            .as_ref()
            .is_some_and(|block| matches!(block.kind, SharedKind::Svm))
    }

    /// The host sees a copy of it.
    pub fn is_mirrored(&self) -> bool {
        self.storage.mirror.is_some()
    }

    fn host_view(&self) -> Result<*mut u8> {
        let Some(mirror) = &self.storage.mirror else {
            return Ok(self.data());
        };
        let block = match mirror.get() {
            Some(block) => block,
            None => {
                let block = Block::new(self.storage.size, ALIGN);
                let block = block.map_err(|error| error.with_code(CL_MAP_FAILURE))?;
                mirror.get_or_init(|| block)
            }
        };
        Ok(block.start().wrapping_add(self.offset))
    }

    /// `size` bytes at `offset`.
    pub fn span(&self, offset: usize, size: usize) -> Result<Place> {
        self.rect([offset, 0, 0], [size, 1, 1], [size, size])
    }

    /// A box of bytes whose rows do not overlap.
    pub fn rect(&self, origin: [usize; 3], extent: Extent, pitches: Pitches) -> Result<Place> {
        match region::bounds(origin, extent, pitches) {
            Some(bytes) if bytes.end <= self.size => Ok(Place {
                offset: bytes.start,
                extent,
                pitches,
            }),
            Some(bytes) => bail!(
                CL_INVALID_VALUE,
                "bytes {bytes:?} are not inside the object's {}",
                self.size
            ),
            None => bail!(
                CL_INVALID_VALUE,
                "the end of region {extent:?} at {origin:?} overflows"
            ),
        }
    }

    /// A box of an image's pixels.
    pub fn pixels(&self, origin: [usize; 3], size: [usize; 3]) -> Result<Place> {
        let image = self
            .image()
            .ok_or_else(|| Error::new(CL_INVALID_MEM_OBJECT, "it is no image"))?;
        let (offset, extent, pitches) = image.locate(origin, size)?;
        Ok(Place {
            offset,
            extent,
            pitches,
        })
    }

    /// The device's bytes at `place`, which this object gave.
    pub fn region(self: &Arc<Self>, place: Place) -> Region {
        self.region_in(self.data(), place, true)
    }

    /// `view` is the first byte of this object, in the device's memory or the mirror.
    fn region_in(self: &Arc<Self>, view: *mut u8, place: Place, owned: bool) -> Region {
        let Place {
            offset,
            extent,
            pitches,
        } = place;
        assert!(
            place.bytes().end <= self.size,
            "the place is another object's"
        );
        // SAFETY: the box is inside the object, which is the region's owner or holds the region.
        unsafe {
            Region::new(
                view.add(offset),
                extent,
                pitches,
                owned.then(|| self.clone() as _),
            )
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.destructors.run(&self.identity);
        if let Some(parent) = &self.parent {
            parent.children.fetch_sub(1, Relaxed);
        }
    }
}
