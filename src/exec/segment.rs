//! Initialised variables in memory.

use super::mapping::Mapping;
use super::{Error, Result};
use softgen_abi::frame::{ImageLayout, Surface};
use softgen_abi::program::DataSegment;

/// What each device address that the driver chooses is a multiple of, at least.
pub const BASE_ALIGN: u64 = 4096;

/// The variables of a [`DataSegment`], with their pointers filled in. They stay writable, since a
/// kernel can cast `const` away and must not fault.
pub struct Segment {
    /// `None` for an empty segment.
    pages: Option<Mapping>,
    start: usize,
    size: u64,
    base: u64,
}

impl Segment {
    /// A kernel with 32-bit pointers finds the segment at the first aligned address from `low_base`.
    pub fn new(data: &DataSegment, pointer_bits: u32, low_base: u64) -> Result<Self> {
        let (size, align) = (data.bytes.len(), data.align.max(BASE_ALIGN));
        if size == 0 {
            return Ok(Self {
                pages: None,
                start: 0,
                size: 0,
                base: low_base,
            });
        }
        let slack = (align - BASE_ALIGN) as usize;
        let pages = Mapping::new(size.saturating_add(slack), "a program's variables")?;
        let host = (pages.start() as u64).next_multiple_of(align);
        let start = host as usize - pages.start() as usize;
        let base = if pointer_bits == 64 {
            host
        } else {
            low_base.next_multiple_of(align)
        };

        // SAFETY: the mapping is new, and its slack leaves `size` bytes after `start`.
        let bytes = unsafe { std::slice::from_raw_parts_mut(pages.start().add(start), size) };
        bytes.copy_from_slice(&data.bytes);
        let width = pointer_bits as usize / 8;
        for &offset in &data.relocations {
            let pointer = bytes
                .get_mut(offset as usize..)
                .and_then(|rest| rest.get_mut(..width));
            let pointer =
                pointer.ok_or_else(|| Error("a pointer lies outside its segment".into()))?;
            let mut value = [0; 8];
            value[..width].copy_from_slice(pointer);
            let address = u64::from_le_bytes(value).wrapping_add(base);
            pointer.copy_from_slice(&address.to_le_bytes()[..width]);
        }
        Ok(Self {
            pages: Some(pages),
            start,
            size: size as u64,
            base,
        })
    }

    /// The part of `offset..offset + size` that lies in the segment.
    pub fn surface(&self, offset: u64, size: u64) -> Surface {
        let offset = offset.min(self.size);
        let pages = self
            .pages
            .as_ref()
            .map_or(std::ptr::null_mut(), Mapping::start);
        Surface {
            host: pages.wrapping_add(self.start + offset as usize),
            size: size.min(self.size - offset),
            base: self.base + offset,
            image: ImageLayout::default(),
        }
    }

    /// A device address that leaves a gap after the segment.
    pub fn next_base(&self) -> u64 {
        self.base + self.size + BASE_ALIGN
    }
}
