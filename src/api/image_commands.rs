//! The commands on images.

use super::buffer::check_buffer;
use super::enqueue::Admission;
use super::image::image_of;
use super::memory::{self, Access};
use super::prelude::*;
use super::transfer::{self, host_rect, triple};
use crate::runtime::memory::region::{self, Fill, Pitches, Region, Transfer};
use crate::runtime::memory::{Image, Place};

type Triple = In<[usize; 3]>;

/// Checks that `memory` is an image that `queue` can use.
fn check_image<'a>(queue: &Queue, memory: &'a Memory) -> Result<&'a Image> {
    let image = image_of(memory)?;
    queue.context().check_same(memory.context(), "image")?;
    // With one device, creation has made sure of the rest.
    if queue.context().devices().len() > 1 {
        let device = queue.device();
        queue.require("images", |device| device.info.image_support)?;
        image.check_size(device)?;
        image.check_format(device, memory.flags)?;
    }
    Ok(image)
}

fn place(memory: &Memory, origin: Triple, size: Triple) -> Result<Place> {
    memory.pixels(triple(origin, "origin")?, triple(size, "region")?)
}

fn pixels(memory: &Arc<Memory>, origin: Triple, size: Triple) -> Result<Region> {
    Ok(memory.region(place(memory, origin, size)?))
}

fn transfer(
    access: Access,
    queue: &Queue,
    memory: &Arc<Memory>,
    [origin, size]: [Triple; 2],
    pitches: Pitches,
    host: *mut u8,
) -> Result<Transfer> {
    let image = check_image(queue, memory)?;
    let object = pixels(memory, origin, size)?;
    ensure!(
        pitches[1] == 0 || image.has_slices(),
        CL_INVALID_VALUE,
        "there is a slice pitch, but the image has no slices"
    );
    let steps = image.host_steps(triple(size, "region")?, pitches)?;
    let host = host_rect(queue.context(), host, [0; 3], object.extent(), steps)?;
    access.check(memory)?;
    Ok(access.transfer(object, host))
}

/// The pixels of an image, and as many bytes of a buffer.
fn image_and_buffer(
    queue: &Queue,
    image: &Arc<Memory>,
    [origin, size]: [Triple; 2],
    buffer: &Arc<Memory>,
    offset: usize,
) -> Result<(Region, Region)> {
    let is_1d_buffer = check_image(queue, image)?.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    check_buffer(queue, buffer)?;
    let lies_in_buffer = image
        .parent()
        .is_some_and(|parent| Arc::ptr_eq(parent, buffer));
    ensure!(
        !(is_1d_buffer && lies_in_buffer),
        CL_INVALID_MEM_OBJECT,
        "the image was created from that buffer"
    );
    let pixels = pixels(image, origin, size)?;
    let extent = pixels.extent();
    let bytes = buffer.rect([offset, 0, 0], extent, region::tight(extent))?;
    Ok((pixels, buffer.region(bytes)))
}

entry_points!(
    fn clEnqueueReadImage(
        queue: Arc<Queue>,
        image: Arc<Memory>,
        blocking: bool,
        origin: Triple,
        size: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host: *mut u8,
    ) -> Enqueued {
        let work = transfer(
            Access::Read,
            &queue,
            &image,
            [origin, size],
            [row_pitch, slice_pitch],
            host,
        )?;
        Ok(Submission::new(queue, CL_COMMAND_READ_IMAGE, work).blocking(blocking))
    }

    fn clEnqueueWriteImage(
        queue: Arc<Queue>,
        image: Arc<Memory>,
        blocking: bool,
        origin: Triple,
        size: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host: *mut u8,
    ) -> Enqueued {
        let work = transfer(
            Access::Write,
            &queue,
            &image,
            [origin, size],
            [row_pitch, slice_pitch],
            host,
        )?;
        Ok(Submission::new(queue, CL_COMMAND_WRITE_IMAGE, work).blocking(blocking))
    }

    fn clEnqueueCopyImage(
        queue: Arc<Queue>,
        src: Arc<Memory>,
        dst: Arc<Memory>,
        src_origin: Triple,
        dst_origin: Triple,
        size: Triple,
    ) -> Enqueued {
        let same = check_image(&queue, &src)?.format == check_image(&queue, &dst)?.format;
        ensure!(
            same,
            CL_IMAGE_FORMAT_MISMATCH,
            "the images have different formats"
        );
        let work = transfer::copy(
            pixels(&src, src_origin, size)?,
            pixels(&dst, dst_origin, size)?,
        )?;
        Ok(Submission::new(queue, CL_COMMAND_COPY_IMAGE, work))
    }

    fn clEnqueueCopyImageToBuffer(
        queue: Arc<Queue>,
        image: Arc<Memory>,
        buffer: Arc<Memory>,
        origin: Triple,
        size: Triple,
        offset: usize,
    ) -> Enqueued {
        let (from, to) = image_and_buffer(&queue, &image, [origin, size], &buffer, offset)?;
        Ok(Submission::new(
            queue,
            CL_COMMAND_COPY_IMAGE_TO_BUFFER,
            Transfer::new(from, to),
        ))
    }

    fn clEnqueueCopyBufferToImage(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        image: Arc<Memory>,
        offset: usize,
        origin: Triple,
        size: Triple,
    ) -> Enqueued {
        let (to, from) = image_and_buffer(&queue, &image, [origin, size], &buffer, offset)?;
        Ok(Submission::new(
            queue,
            CL_COMMAND_COPY_BUFFER_TO_IMAGE,
            Transfer::new(from, to),
        ))
    }

    fn clEnqueueFillImage(
        queue: Arc<Queue>,
        image: Arc<Memory>,
        color: In<[u32; 4]>,
        origin: Triple,
        size: Triple,
    ) -> Enqueued {
        let format = check_image(&queue, &image)?.format;
        // The colour of a depth image is a single float.
        let color = match format.is_depth() {
            true => color.cast::<u32>().get().map(|depth| [depth, 0, 0, 0]),
            false => color.get(),
        };
        let Some(color) = color else {
            bail!(CL_INVALID_VALUE, "fill_color is null");
        };
        let work = Fill::new(pixels(&image, origin, size)?, &format.encode(color));
        Ok(Submission::new(queue, CL_COMMAND_FILL_IMAGE, work))
    }

    fn clEnqueueMapImage(
        queue: Arc<Queue>,
        memory: Arc<Memory>,
        blocking: bool,
        flags: cl_map_flags,
        origin: Triple,
        size: Triple,
        row_pitch: Out<usize>,
        slice_pitch: Out<usize>,
        count: cl_uint,
        list: In<Handle>,
        event: Out<Handle>,
    ) -> Pointer {
        let image = check_image(&queue, &memory)?;
        let place = place(&memory, origin, size)?;
        ensure!(
            !row_pitch.is_null(),
            CL_INVALID_VALUE,
            "image_row_pitch is null"
        );
        ensure!(
            !(slice_pitch.is_null() && image.has_slices()),
            CL_INVALID_VALUE,
            "image_slice_pitch is null"
        );
        let admission = Admission::new(&queue, CL_COMMAND_MAP_IMAGE, count, list, event)?;
        row_pitch.set(image.row_pitch);
        slice_pitch.set(image.reported_slice_pitch());
        memory::map(admission, &memory, place, flags, blocking)
    }
);
