//! Puts the initialised variables of a program or a kernel in memory.

use super::addresses::BASE_ALIGN;
use super::error::{Error, Result};
use super::pages::Pages;
use softgen_abi::frame::{ImageLayout, Surface};
use softgen_abi::program::DataSegment;

/// The variables of a [`DataSegment`], with their pointers filled in. Constants stay writable too,
/// since a kernel can cast `const` away and must not crash its host.
pub struct Segment {
    /// An empty segment has no pages.
    pages: Option<Pages>,
    /// The offset of the first variable in the pages.
    start: usize,
    size: u64,
    /// The device address of the first variable.
    base: u64,
}

impl Segment {
    /// With 32-bit pointers, the device address is the first aligned one at or after `low_base`.
    pub fn new(data: &DataSegment, pointer_bits: u32, low_base: u64) -> Result<Self> {
        let size = data.bytes.len();
        if size == 0 {
            return Ok(Self {
                pages: None,
                start: 0,
                size: 0,
                base: low_base,
            });
        }
        let align = data.align.max(BASE_ALIGN);
        let padded_size = size.saturating_add((align - BASE_ALIGN) as usize);
        let fill = |bytes: &mut [u8]| {
            let first = bytes.as_ptr() as u64;
            let host = first.next_multiple_of(align);
            let start = (host - first) as usize;
            let base = match pointer_bits {
                64 => host,
                _ => low_base.next_multiple_of(align),
            };
            let variables = bytes
                .get_mut(start..start + size)
                .ok_or_else(|| Error("a segment has an impossible alignment".into()))?;
            variables.copy_from_slice(&data.bytes);
            for &offset in &data.relocations {
                relocate(variables, offset as usize, pointer_bits, base)?;
            }
            Ok((start, base))
        };
        let (pages, (start, base)) = Pages::filled(padded_size, "a program's variables", fill)?;
        Ok(Self {
            pages: Some(pages),
            start,
            size: size as u64,
            base,
        })
    }

    /// Returns a surface for the part of `offset..offset + size` that lies in the segment.
    pub fn surface(&self, offset: u64, size: u64) -> Surface {
        let offset = offset.min(self.size);
        let pages = self
            .pages
            .as_ref()
            .map_or(std::ptr::null_mut(), Pages::start);
        Surface {
            host: pages.wrapping_add(self.start + offset as usize),
            size: size.min(self.size - offset),
            base: self.base + offset,
            image: ImageLayout::default(),
        }
    }

    /// Returns a surface for all of the segment.
    pub fn whole(&self) -> Surface {
        self.surface(0, self.size)
    }

    /// Returns a device address that leaves a gap after the segment.
    pub fn next_base(&self) -> u64 {
        self.base + self.size + BASE_ALIGN
    }
}

/// Adds `base` to the pointer at `offset`, which holds an offset into the segment.
fn relocate(variables: &mut [u8], offset: usize, pointer_bits: u32, base: u64) -> Result<()> {
    let width = pointer_bits as usize / 8;
    let pointer = variables
        .get_mut(offset..)
        .and_then(|rest| rest.get_mut(..width))
        .ok_or_else(|| Error("a pointer lies outside its segment".into()))?;
    let mut value = [0; 8];
    value[..width].copy_from_slice(pointer);
    let address = u64::from_le_bytes(value).wrapping_add(base);
    pointer.copy_from_slice(&address.to_le_bytes()[..width]);
    Ok(())
}
