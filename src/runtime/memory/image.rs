//! The shape of an image, and where its pixels lie.

use super::format::Format;
use super::rect::{Pitches, Rect, resolve_pitch};
use crate::Result;
use crate::device::Device;
use crate::error::{bail, ensure};
use opencl_sys::*;
use softgen_abi::frame::ImageLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub image_type: cl_mem_object_type,
    pub format: Format,
    /// The number of pixels along each of the API's three coordinates. In an array, the last
    /// coordinate in use counts the layers.
    pub size: [usize; 3],
    pub row_pitch: usize,
    /// The distance between slices or layers, or the size of the whole image if it has neither.
    pub slice_pitch: usize,
    /// The descriptor's `num_mip_levels`. [`ImageLayout`] says where each level lies.
    pub levels: u32,
}

impl Image {
    /// Describes an image without gaps. Sizes that its type does not have are ignored.
    pub fn packed(
        image_type: cl_mem_object_type,
        format: Format,
        [width, height, depth]: [usize; 3],
        layers: usize,
    ) -> Result<Self> {
        let size = match image_type {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => [width, 1, 1],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, layers, 1],
            CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, layers],
            CL_MEM_OBJECT_IMAGE3D => [width, height, depth],
            other => bail!(CL_INVALID_IMAGE_DESCRIPTOR, "{other:#x} is no image type"),
        };
        let mut image = Self {
            image_type,
            format,
            size,
            row_pitch: 0,
            slice_pitch: 0,
            levels: 0,
        };
        image.row_pitch = width.saturating_mul(format.pixel_size);
        image.slice_pitch = image.row_pitch.saturating_mul(image.rows(size));
        Ok(image)
    }

    /// Returns the same image with room for mip levels, of which there may be at most 32. If there are
    /// several, it has pitches of its own.
    pub fn with_levels(mut self, levels: u32) -> Self {
        self.levels = levels;
        if self.is_mipmapped() {
            let stored = self.stored_size();
            self.row_pitch = stored[0] * self.format.pixel_size;
            self.slice_pitch = self.row_pitch * self.rows(stored);
        }
        self
    }

    pub fn is_mipmapped(&self) -> bool {
        self.levels > 1
    }

    /// Returns the number of coordinates other than that of a layer.
    fn dimensions(&self) -> usize {
        1 + usize::from(self.height().is_some()) + usize::from(self.depth().is_some())
    }

    /// Returns the number of coordinates. In an origin, the mip level comes after them.
    pub fn coordinates(&self) -> usize {
        self.dimensions() + usize::from(self.array_size().is_some())
    }

    fn level_size(&self, level: u32) -> [usize; 3] {
        let mut size = self.size;
        for extent in &mut size[..self.dimensions()] {
            *extent = (*extent >> level).max(1);
        }
        size
    }

    /// Turns coordinates in a mip level into those in memory.
    fn in_memory(&self, level: u32, mut at: [usize; 3]) -> [usize; 3] {
        let last = self.dimensions() - 1;
        at[last] += 2 * (self.size[last] - (self.size[last] >> level)) + level as usize;
        at
    }

    /// Returns the size of a box that holds all mip levels.
    fn stored_size(&self) -> [usize; 3] {
        let level = self.levels.saturating_sub(1);
        let end = self.in_memory(level, self.level_size(level));
        [0, 1, 2].map(|dim| end[dim].max(self.size[dim]))
    }

    /// Returns the same image with the application's pitches. A pitch of 0 means no gaps.
    pub fn with_pitches(self, given: Pitches) -> Result<Self> {
        let [row_pitch, slice_pitch] = self.resolve_pitches(self.size, given)?;
        let pixel = self.format.pixel_size;
        ensure!(
            row_pitch.is_multiple_of(pixel),
            CL_INVALID_VALUE,
            "row pitch {row_pitch} is no multiple of the pixel's {pixel} bytes"
        );
        ensure!(
            slice_pitch.is_multiple_of(row_pitch),
            CL_INVALID_VALUE,
            "slice pitch {slice_pitch} is no multiple of row pitch {row_pitch}"
        );
        Ok(Self {
            row_pitch,
            slice_pitch,
            ..self
        })
    }

    /// Returns the row and slice pitch of host memory that holds `size` pixels of this image.
    fn resolve_pitches(&self, size: [usize; 3], [row, slice]: Pitches) -> Result<Pitches> {
        let row = resolve_pitch(row, size[0] * self.format.pixel_size, "row")?;
        let slice = if self.has_slices() { slice } else { 0 };
        Ok([
            row,
            resolve_pitch(slice, row.saturating_mul(self.rows(size)), "slice")?,
        ])
    }

    /// Returns the pitches of the [`Rect`] in host memory that holds `size` pixels of this image.
    pub fn host_rect_pitches(&self, size: [usize; 3], given: Pitches) -> Result<Pitches> {
        Ok(self.rect_pitches(self.resolve_pitches(size, given)?))
    }

    /// Turns the API's pitches into those of a [`Rect`]. The second coordinate of a 1D array counts
    /// layers, which lie a slice pitch apart.
    fn rect_pitches(&self, [row, slice]: Pitches) -> Pitches {
        if self.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            [slice, slice]
        } else {
            [row, slice]
        }
    }

    /// Returns the number of rows in one slice of `size` pixels.
    fn rows(&self, size: [usize; 3]) -> usize {
        if self.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            1
        } else {
            size[1]
        }
    }

    /// Returns whether this is a 3D image or an array.
    pub fn has_slices(&self) -> bool {
        self.array_size().or(self.depth()).is_some()
    }

    /// Returns the slice pitch as the API reports it, which is 0 for an image without slices.
    pub fn reported_slice_pitch(&self) -> usize {
        if self.has_slices() {
            self.slice_pitch
        } else {
            0
        }
    }

    pub fn height(&self) -> Option<usize> {
        let types = [
            CL_MEM_OBJECT_IMAGE2D,
            CL_MEM_OBJECT_IMAGE2D_ARRAY,
            CL_MEM_OBJECT_IMAGE3D,
        ];
        types.contains(&self.image_type).then_some(self.size[1])
    }

    pub fn depth(&self) -> Option<usize> {
        (self.image_type == CL_MEM_OBJECT_IMAGE3D).then_some(self.size[2])
    }

    pub fn array_size(&self) -> Option<usize> {
        match self.image_type {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => Some(self.size[1]),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => Some(self.size[2]),
            _ => None,
        }
    }

    /// Returns the size of the image in bytes, gaps included.
    pub fn bytes(&self) -> usize {
        if self.format.is_planar_yuv() {
            return self.slice_pitch.saturating_add(self.slice_pitch / 2);
        }
        let slices = self.array_size().unwrap_or(self.stored_size()[2]);
        self.slice_pitch.saturating_mul(slices)
    }

    /// Checks the number of pixels against the limits of `device`.
    pub fn check_size(&self, device: &Device) -> Result<()> {
        let info = &device.info;
        let width = info.image2d_max_width;
        let height = info.image2d_max_height;
        let limit = match self.image_type {
            _ if self.format.is_planar_yuv() => {
                [info.planar_yuv_max_width, info.planar_yuv_max_height, 1]
            }
            CL_MEM_OBJECT_IMAGE1D_BUFFER => [info.image_max_buffer_size, 1, 1],
            CL_MEM_OBJECT_IMAGE1D => [width, 1, 1],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, info.image_max_array_size, 1],
            CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, info.image_max_array_size],
            _ => [
                info.image3d_max_width,
                info.image3d_max_height,
                info.image3d_max_depth,
            ],
        };
        let size = self.size;
        ensure!(
            !size.contains(&0),
            CL_INVALID_IMAGE_SIZE,
            "image size {size:?} is empty"
        );
        let fits = (0..3).all(|dim| size[dim] <= limit[dim]);
        ensure!(
            fits,
            CL_INVALID_IMAGE_SIZE,
            "image size {size:?} is over this device's {limit:?}"
        );
        Ok(())
    }

    /// Checks that `device` has the format for this type of image and these flags.
    pub fn check_format(&self, device: &Device, flags: cl_mem_flags) -> Result<()> {
        let Format {
            order,
            channel_type,
            ..
        } = self.format;
        // Beignet does not list NV12, and NEO takes it with other flags than it is listed for.
        let is_supported = match self.format.is_planar_yuv() {
            true => device.has_extension("cl_intel_planar_yuv"),
            false => device.supports_format(self.image_type, flags, &self.format.raw()),
        };
        ensure!(
            is_supported,
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "this device has no image of type {:#x} with flags {flags:#x}, channel order {order:#x} and channel type {channel_type:#x}",
            self.image_type
        );
        Ok(())
    }

    /// Returns the bytes of `size` pixels at `origin`, if those are inside the image.
    pub fn pixels(&self, origin: [usize; 3], size: [usize; 3]) -> Result<Rect> {
        self.pixels_in_level(0, origin, size)
    }

    /// Is like [`Self::pixels`], for a mip level that the image has.
    pub fn pixels_in_level(
        &self,
        level: u32,
        origin: [usize; 3],
        size: [usize; 3],
    ) -> Result<Rect> {
        ensure!(
            !self.format.is_packed_yuv() || (origin[0] | size[0]).is_multiple_of(2),
            CL_INVALID_VALUE,
            "region {size:?} at {origin:?} parts a pair of pixels of a packed YUV image"
        );
        let whole = self.level_size(level);
        let inside =
            |dim: usize| size[dim] > 0 && origin[dim].saturating_add(size[dim]) <= whole[dim];
        let in_bytes = |[x, y, z]: [usize; 3]| [x.saturating_mul(self.format.pixel_size), y, z];
        let pitches = self.rect_pitches([self.row_pitch, self.slice_pitch]);
        if (0..3).all(inside)
            && let Some(rect) = Rect::new(
                in_bytes(self.in_memory(level, origin)),
                in_bytes(size),
                pitches,
            )
        {
            return Ok(rect);
        }
        bail!(
            CL_INVALID_VALUE,
            "region {size:?} at {origin:?} is not inside the image's {whole:?}"
        )
    }

    /// Returns what a kernel is told of the image. Every field fits, as an image is below 4 GiB.
    pub fn layout(&self) -> ImageLayout {
        let narrow = |extent: Option<usize>| extent.unwrap_or(1) as u32;
        ImageLayout {
            width: self.size[0] as u32,
            height: narrow(self.height()),
            depth: narrow(self.depth()),
            array_size: narrow(self.array_size()),
            row_pitch: self.row_pitch as u32,
            slice_pitch: self.slice_pitch as u32,
            channel_order: self.format.order,
            channel_type: self.format.channel_type,
            levels: self.levels,
        }
    }
}
