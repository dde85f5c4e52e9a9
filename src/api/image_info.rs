//! Queries about an image, and about the image formats of a context.

use super::memory_flags::{check_flags, without_planar_flags};
use super::prelude::*;
use crate::device::ImageFormat;
use crate::runtime::memory::Image;

entry_points!(
    fn clGetSupportedImageFormats(
        context: Arc<Context>,
        flags: cl_mem_flags,
        image_type: cl_mem_object_type,
        capacity: cl_uint,
        #[len(capacity)] formats: OutArray<cl_image_format>,
        count: Out<cl_uint>,
    ) -> Status {
        // Beignet answers for this flag on its OpenCL 1.2 devices too.
        let standard = without_planar_flags(&context, flags)?;
        check_flags(&context, standard & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        ensure!(
            ImageFormat::ALL_TYPES.contains(&image_type),
            CL_INVALID_VALUE,
            "{image_type:#x} is no image type"
        );
        ensure!(
            capacity > 0 || formats.is_null(),
            CL_INVALID_VALUE,
            "num_entries is 0, but there is a list to fill"
        );
        let mut union = Vec::new();
        for format in context
            .devices()
            .iter()
            .flat_map(|device| device.formats(image_type, flags))
        {
            if !union.contains(&(format.order, format.channel_type)) {
                union.push((format.order, format.channel_type));
            }
        }
        count.set(union.len() as cl_uint);
        let raw = |(image_channel_order, image_channel_data_type)| cl_image_format {
            image_channel_order,
            image_channel_data_type,
        };
        formats.fill(union.into_iter().map(raw));
        Ok(())
    }

    fn clGetImageInfo(memory: Arc<Memory>, name: cl_image_info) -> Answer {
        let image = image_of(&memory)?;
        Ok(match name {
            CL_IMAGE_FORMAT => Info::of::<cl_image_format>(image.format.raw()),
            CL_IMAGE_ELEMENT_SIZE => Info::of::<usize>(image.format.pixel_size),
            CL_IMAGE_ROW_PITCH => Info::of::<usize>(image.row_pitch),
            CL_IMAGE_SLICE_PITCH => Info::of::<usize>(image.reported_slice_pitch()),
            CL_IMAGE_WIDTH => Info::of::<usize>(image.size[0]),
            CL_IMAGE_HEIGHT => Info::of::<usize>(image.height().unwrap_or(0)),
            CL_IMAGE_DEPTH => Info::of::<usize>(image.depth().unwrap_or(0)),
            CL_IMAGE_ARRAY_SIZE => Info::of::<usize>(image.array_size().unwrap_or(0)),
            CL_IMAGE_BUFFER => Info::handle(memory.parent().filter(|parent| parent.is_buffer())),
            CL_IMAGE_NUM_MIP_LEVELS => Info::of::<cl_uint>(image.levels),
            CL_IMAGE_NUM_SAMPLES => Info::of::<cl_uint>(0),
            _ => return Err(Info::unknown(name)),
        })
    }
);

/// Returns the shape of `memory`, which must be an image.
pub(super) fn image_of(memory: &Memory) -> Result<&Image> {
    memory
        .image()
        .ok_or_else(|| Error::new(CL_INVALID_MEM_OBJECT, "the memory object is no image"))
}
