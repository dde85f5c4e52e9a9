//! The shape of an image, and where its pixels lie.

use super::format::Format;
use super::region::{self, Extent, Pitches};
use crate::Result;
use crate::device::Device;
use crate::error::{bail, ensure};
use opencl_sys::*;
use softgen_abi::frame::ImageLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub image_type: cl_mem_object_type,
    pub format: Format,
    /// Pixels along the three coordinates of the API, of which a layer is the last in use.
    pub size: [usize; 3],
    pub row_pitch: usize,
    /// Between slices or layers. Without any, the size of the whole image.
    pub slice_pitch: usize,
}

impl Image {
    /// An image without gaps, from the fields of `desc` that count for its type.
    pub fn new(desc: &cl_image_desc, format: Format) -> Result<Self> {
        let (width, height) = (desc.image_width, desc.image_height);
        let size = match desc.image_type {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => [width, 1, 1],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, desc.image_array_size, 1],
            CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, desc.image_array_size],
            CL_MEM_OBJECT_IMAGE3D => [width, height, desc.image_depth],
            other => bail!(CL_INVALID_IMAGE_DESCRIPTOR, "{other:#x} is no image type"),
        };
        let mut image = Self {
            image_type: desc.image_type,
            format,
            size,
            row_pitch: 0,
            slice_pitch: 0,
        };
        image.row_pitch = width.saturating_mul(format.size);
        image.slice_pitch = image.row_pitch.saturating_mul(image.rows(size));
        Ok(image)
    }

    /// With the application's pitches, of which 0 means no gaps.
    pub fn with_pitches(self, given: Pitches) -> Result<Self> {
        let [row_pitch, slice_pitch] = self.resolve_pitches(self.size, given)?;
        let pixel = self.format.size;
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

    /// The row and slice pitch of host memory that holds `size` pixels of this image.
    fn resolve_pitches(&self, size: [usize; 3], [row, slice]: Pitches) -> Result<Pitches> {
        let row = at_least(row, size[0] * self.format.size, "row")?;
        let slice = if self.has_slices() { slice } else { 0 };
        Ok([
            row,
            at_least(slice, row.saturating_mul(self.rows(size)), "slice")?,
        ])
    }

    /// The steps along the second and third coordinate in host memory that holds `size` pixels.
    pub fn host_steps(&self, size: [usize; 3], given: Pitches) -> Result<Pitches> {
        Ok(self.steps(self.resolve_pitches(size, given)?))
    }

    fn steps(&self, [row, slice]: Pitches) -> Pitches {
        if self.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            [slice, slice]
        } else {
            [row, slice]
        }
    }

    /// Rows in one slice of `size` pixels.
    fn rows(&self, size: [usize; 3]) -> usize {
        if self.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            1
        } else {
            size[1]
        }
    }

    pub fn has_slices(&self) -> bool {
        self.array_size().or(self.depth()).is_some()
    }

    /// The API gives 0 for an image without slices.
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

    pub fn bytes(&self) -> usize {
        self.slice_pitch
            .saturating_mul(self.array_size().or(self.depth()).unwrap_or(1))
    }

    pub fn check_size(&self, device: &Device) -> Result<()> {
        let info = &device.info;
        let (width, height) = (info.image2d_max_width, info.image2d_max_height);
        let limit = match self.image_type {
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

    pub fn check_format(&self, device: &Device, flags: cl_mem_flags) -> Result<()> {
        let Format {
            order,
            channel_type,
            ..
        } = self.format;
        ensure!(
            device.supports_format(self.image_type, flags, &self.format.raw()),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "this device has no image of type {:#x} with flags {flags:#x}, channel order {order:#x} and channel type {channel_type:#x}",
            self.image_type
        );
        Ok(())
    }

    /// The first byte, the extent and the steps of `size` pixels at `origin`.
    pub(super) fn locate(
        &self,
        origin: [usize; 3],
        size: [usize; 3],
    ) -> Result<(usize, Extent, Pitches)> {
        let inside =
            |dim: usize| size[dim] > 0 && origin[dim].saturating_add(size[dim]) <= self.size[dim];
        let steps = self.steps([self.row_pitch, self.slice_pitch]);
        let first = [
            origin[0].saturating_mul(self.format.size),
            origin[1],
            origin[2],
        ];
        match region::offset(first, steps) {
            Some(offset) if (0..3).all(inside) => Ok((
                offset,
                [size[0] * self.format.size, size[1], size[2]],
                steps,
            )),
            _ => bail!(
                CL_INVALID_VALUE,
                "region {size:?} at {origin:?} is not inside the image's {:?}",
                self.size
            ),
        }
    }

    /// What a kernel is told. An image is smaller than 4 GiB, so every field fits.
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
        }
    }
}

/// A pitch of 0 stands for the smallest that will do.
pub fn at_least(pitch: usize, smallest: usize, name: &str) -> Result<usize> {
    ensure!(
        pitch == 0 || pitch >= smallest,
        CL_INVALID_VALUE,
        "{name} pitch {pitch} is below the {smallest} bytes of a {name}"
    );
    Ok(pitch.max(smallest))
}
