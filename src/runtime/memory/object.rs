//! Memory objects: buffers, sub-buffers, images and pipes.

use super::image::Image;
use super::mapping::{Mapping, Mappings};
use super::rect::{Extent, Pitches, Rect};
use super::region::Region;
use super::shared::SharedKind;
use super::storage::Storage;
use crate::check::unwritten;
use crate::device::{Device, Leniency};
use crate::error::{bail, ensure};
use crate::handle::Identity;
use crate::runtime::context::Context;
use crate::runtime::destructors::Destructors;
use crate::runtime::tolerate::tolerate;
use crate::{Error, Result};
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub struct Memory {
    pub identity: Identity,
    pub kind: MemoryKind,
    /// The object's flags, including those that it inherits from its parent.
    pub flags: cl_mem_flags,
    /// The property list as the application gave it.
    pub properties: Vec<cl_mem_properties>,
    pub destructors: Destructors,
    pub(super) mappings: Mappings,
    context: Arc<Context>,
    storage: Arc<Storage>,
    /// The offset of the object in its storage, which holds all `size` bytes from there.
    offset: usize,
    size: usize,
    /// The object that this sub-buffer or image was made from.
    parent: Option<Arc<Memory>>,
    /// The number of objects whose parent this is.
    children: AtomicUsize,
}

#[derive(Clone, Copy)]
pub enum MemoryKind {
    Buffer,
    Image(Image),
    Pipe { packet_size: u32, packets: u32 },
}

/// What the application says of a new memory object.
pub struct MemoryDescription {
    pub kind: MemoryKind,
    pub size: usize,
    pub flags: cl_mem_flags,
    pub properties: Vec<cl_mem_properties>,
}

/// Checks that `device` can use a sub-buffer that starts at `origin`.
pub fn check_origin(device: &Device, origin: usize) -> Result<()> {
    let align = (device.info.mem_base_addr_align as usize / 8).max(1);
    if origin.is_multiple_of(align) {
        return Ok(());
    }
    ensure!(
        origin.is_multiple_of(4) && device.has_leniency(Leniency::SubBufferOrigin),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "origin {origin} is no multiple of this device's {align}"
    );
    // The warning leaves out the origin, so that all such sub-buffers make one finding.
    tolerate(device, Leniency::SubBufferOrigin, || {
        let message = format!("a sub-buffer's origin is no multiple of this device's {align}");
        Error::new(CL_MISALIGNED_SUB_BUFFER_OFFSET, message)
    })
}

impl Memory {
    /// Creates an object whose bytes are zero.
    pub fn zeroed(context: Arc<Context>, description: MemoryDescription) -> Result<Arc<Self>> {
        // SAFETY: no host pointer is given.
        let storage = unsafe { Storage::new(&context, description.size, description.flags, None) }?;
        if !matches!(description.kind, MemoryKind::Buffer) {
            // Pixels and packets count as written, so they need no tags.
            unwritten::written(storage.device_start().addr(), description.size);
        }
        Ok(Self::new(context, description, Arc::new(storage), 0, None))
    }

    /// Creates an object that uses the application's memory, for `CL_MEM_USE_HOST_PTR`.
    ///
    /// # Safety
    /// `host` must be valid for reading and writing the object's size until the object is deleted.
    pub unsafe fn using_host_memory(
        context: Arc<Context>,
        description: MemoryDescription,
        host: *mut u8,
    ) -> Result<Arc<Self>> {
        let MemoryDescription { size, flags, .. } = description;
        // SAFETY: only this object and its children, which keep it alive, own the storage.
        let storage = unsafe { Storage::new(&context, size, flags, Some(host)) }?;
        Ok(Self::new(context, description, Arc::new(storage), 0, None))
    }

    /// Creates a sub-buffer or an image that shares this object's bytes from `origin` on.
    pub fn child(
        self: &Arc<Self>,
        origin: usize,
        description: MemoryDescription,
    ) -> Result<Arc<Self>> {
        self.span(origin, description.size)?;
        self.children.fetch_add(1, Relaxed);
        Ok(Self::new(
            self.context.clone(),
            description,
            self.storage.clone(),
            self.offset + origin,
            Some(self.clone()),
        ))
    }

    fn new(
        context: Arc<Context>,
        description: MemoryDescription,
        storage: Arc<Storage>,
        offset: usize,
        parent: Option<Arc<Self>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            kind: description.kind,
            flags: description.flags,
            properties: description.properties,
            destructors: Destructors::default(),
            mappings: Mappings::default(),
            context,
            storage,
            offset,
            size: description.size,
            parent,
            children: AtomicUsize::new(0),
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// Returns the first of the bytes that kernels use. They stay valid while the object lives.
    pub fn data(&self) -> *mut u8 {
        self.storage.device_start().wrapping_add(self.offset)
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Returns how many bytes from [`Self::data`] on a kernel may address. A buffer that lies in
    /// SVM is only a pointer into that allocation, and kernels do run on from one of its
    /// sub-buffers into the next.
    pub fn surface_size(&self) -> usize {
        match self.storage.shared_allocation() {
            Some(allocation) if self.is_buffer() => allocation.bytes_from(self.data().addr()),
            _ => self.size,
        }
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, MemoryKind::Buffer)
    }

    pub fn image(&self) -> Option<&Image> {
        match &self.kind {
            MemoryKind::Image(image) => Some(image),
            _ => None,
        }
    }

    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.parent.as_ref()
    }

    pub fn has_children(&self) -> bool {
        self.children.load(Relaxed) > 0
    }

    /// Returns the offset of a sub-buffer in its parent, and 0 for any other object.
    pub fn origin(&self) -> usize {
        if self.is_buffer() { self.offset } else { 0 }
    }

    /// Returns where the object begins in the memory that was given with `CL_MEM_USE_HOST_PTR`.
    pub fn host_pointer(&self) -> Option<*mut u8> {
        if self.flags & CL_MEM_USE_HOST_PTR == 0 {
            return None;
        }
        self.host_data().ok()
    }

    fn host_data(&self) -> Result<*mut u8> {
        Ok(self.storage.host_start()?.wrapping_add(self.offset))
    }

    pub fn uses_svm(&self) -> bool {
        let allocation = self.storage.shared_allocation();
        allocation.is_some_and(|allocation| matches!(allocation.kind, SharedKind::Svm { .. }))
    }

    /// Returns whether the host sees a copy of the bytes that kernels use.
    pub fn is_mirrored(&self) -> bool {
        self.storage.is_mirrored()
    }

    /// Returns the `size` bytes at `offset`, if they are inside the object.
    pub fn span(&self, offset: usize, size: usize) -> Result<Rect> {
        self.rect([offset, 0, 0], [size, 1, 1], [size, size])
    }

    /// Returns a rectangle of bytes, if it is inside the object.
    pub fn rect(&self, origin: [usize; 3], extent: Extent, pitches: Pitches) -> Result<Rect> {
        let Some(rect) = Rect::new(origin, extent, pitches) else {
            bail!(
                CL_INVALID_VALUE,
                "the end of region {extent:?} at {origin:?} overflows"
            );
        };
        ensure!(
            rect.bounds().end <= self.size,
            CL_INVALID_VALUE,
            "bytes {:?} are not inside the object's {}",
            rect.bounds(),
            self.size
        );
        Ok(rect)
    }

    /// Returns the device's bytes in `rect`, as the operand of a command.
    ///
    /// # Panics
    /// Panics if `rect` is not inside the object.
    pub fn region(self: &Arc<Self>, rect: Rect) -> Region {
        self.assert_contains(rect);
        // SAFETY: the rectangle is inside the object, whose bytes live as long as it does.
        unsafe { Region::new(self.data(), rect, true, Some(self.clone())) }
    }

    /// Is like [`Self::region`], but for the bytes that the host sees.
    pub(super) fn host_region(self: &Arc<Self>, rect: Rect) -> Result<Region> {
        self.assert_contains(rect);
        // SAFETY: the rectangle is inside the object, and a mirror has the same size and lifetime.
        Ok(unsafe { Region::new(self.host_data()?, rect, true, Some(self.clone())) })
    }

    fn assert_contains(&self, rect: Rect) {
        assert!(
            rect.bounds().end <= self.size,
            "the rectangle is outside the object"
        );
    }

    pub fn map_count(&self) -> usize {
        self.mappings.count()
    }

    /// Returns the mappings of this object and of its ancestors that may overlap the device's bytes
    /// at `addresses`, each with its object.
    fn inherited_mappings(
        &self,
        addresses: Range<usize>,
    ) -> impl Iterator<Item = (&Self, Mapping)> {
        let objects = std::iter::successors(Some(self), |object| object.parent.as_deref());
        objects.flat_map(move |object| {
            let base = object.data().addr();
            let bytes = addresses.start.saturating_sub(base)..addresses.end.saturating_sub(base);
            std::iter::repeat(object).zip(object.mappings.near(bytes))
        })
    }

    /// Returns whether a command that reads or `writes` a region of this object breaks the rules of
    /// mapping: none may write mapped bytes, or read those that are mapped for writing.
    pub(super) fn conflicts_with_mapping(&self, region: &Region, writes: bool) -> bool {
        let mut mappings = self.inherited_mappings(region.addresses().bounds());
        mappings.any(|(object, mapping)| {
            let mapped = mapping.rect.at(object.data().addr());
            (writes || mapping.writable) && mapped.overlaps(&region.addresses())
        })
    }

    /// Returns the ranges of this object that its own and its ancestors' mappings span, each with
    /// whether the host may write it.
    pub fn mapped_ranges(&self) -> Vec<(Range<usize>, bool)> {
        let clip = |(object, mapping): (&Self, Mapping)| {
            let in_self = |offset: usize| {
                (object.offset + offset)
                    .saturating_sub(self.offset)
                    .min(self.size)
            };
            let bounds = mapping.rect.bounds();
            (in_self(bounds.start)..in_self(bounds.end), mapping.writable)
        };
        let start = self.data().addr();
        let ranges = self.inherited_mappings(start..start + self.size).map(clip);
        ranges.filter(|(range, _)| !range.is_empty()).collect()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.destructors.run();
        if let Some(parent) = &self.parent {
            parent.children.fetch_sub(1, Relaxed);
        }
    }
}
