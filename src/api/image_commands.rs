//! The commands that read, write, copy and fill images.

use super::buffer::check_buffer;
use super::image_info::image_of;
use super::prelude::*;
use super::shim::{RawPointer, host_rect};
use super::transfer::{self, Direction, Triple, read_triple};
use crate::runtime::memory::{Fill, Image, Pitches, Rect, Region, Transfer, packed_pitches};

entry_points!(
    fn clEnqueueReadImage(
        queue: Arc<Queue>,
        image: Arc<Memory>,
        blocking: bool,
        origin: Triple,
        size: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host: *mut c_void,
    ) -> Enqueued {
        let pitches = [row_pitch, slice_pitch];
        // SAFETY: the application promises the pixels of its own arguments for this command.
        let (object, host) =
            unsafe { image_and_host(&queue, &image, origin, size, host, pitches) }?;
        let work = Direction::ToHost.transfer(&image, object, host)?;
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
        host: *const c_void,
    ) -> Enqueued {
        let pitches = [row_pitch, slice_pitch];
        // SAFETY: the application promises the pixels of its own arguments for this command.
        let (object, host) =
            unsafe { image_and_host(&queue, &image, origin, size, host, pitches) }?;
        let work = Direction::FromHost.transfer(&image, object, host)?;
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
        let src_image = check_image(&queue, &src)?;
        let dst_image = check_image(&queue, &dst)?;
        ensure!(
            src_image.format == dst_image.format,
            CL_IMAGE_FORMAT_MISMATCH,
            "the images have different formats"
        );
        let from = src.region(pixel_rect(src_image, src_origin, size)?);
        let to = dst.region(pixel_rect(dst_image, dst_origin, size)?);
        let work = transfer::copy(&queue, from, to)?;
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
        let (from, to) = image_and_buffer(&queue, &image, origin, size, &buffer, offset)?;
        let work = Transfer::new(from, to);
        Ok(Submission::new(
            queue,
            CL_COMMAND_COPY_IMAGE_TO_BUFFER,
            work,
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
        let (to, from) = image_and_buffer(&queue, &image, origin, size, &buffer, offset)?;
        let work = Transfer::new(from, to);
        Ok(Submission::new(
            queue,
            CL_COMMAND_COPY_BUFFER_TO_IMAGE,
            work,
        ))
    }

    fn clEnqueueFillImage(
        queue: Arc<Queue>,
        memory: Arc<Memory>,
        color: *const c_void,
        origin: Triple,
        size: Triple,
    ) -> Enqueued {
        let image = check_image(&queue, &memory)?;
        let count = if image.format.is_depth() { 1 } else { 4 };
        // SAFETY: the application promises one float for a depth image, and four components of 32
        // bits for any other.
        let color = unsafe { InArray::<u32>::new(color.cast(), count) };
        let Some(components) = color.get() else {
            bail!(CL_INVALID_VALUE, "fill_color is null");
        };
        let color = std::array::from_fn(|index| components.get(index).copied().unwrap_or(0));
        let to = memory.region(pixel_rect(image, origin, size)?);
        let work = Fill::new(to, &image.format.encode(color));
        Ok(Submission::new(queue, CL_COMMAND_FILL_IMAGE, work))
    }
);

/// Checks that `memory` is an image that `queue` can use.
pub(super) fn check_image<'a>(queue: &Queue, memory: &'a Memory) -> Result<&'a Image> {
    let image = image_of(memory)?;
    queue.context().check_same(memory.context(), "image")?;
    // If the context has only one device, the image passed these checks when it was created.
    if queue.context().devices().len() > 1 {
        let device = queue.device();
        queue.require("images", |device| device.info.image_support)?;
        image.check_size(device)?;
        image.check_format(device, memory.flags)?;
    }
    Ok(image)
}

/// Returns the bytes of the pixels that a call's `origin` and `region` select. In a mipmapped
/// image, the origin also names the level.
pub(super) fn pixel_rect(image: &Image, origin: Triple, size: Triple) -> Result<Rect> {
    let (mut at, size) = (read_triple(origin, "origin")?, read_triple(size, "region")?);
    if !image.is_mipmapped() {
        return image.pixels(at, size);
    }
    let level = match at.get_mut(image.coordinates()) {
        Some(level) => std::mem::take(level),
        // SAFETY: the origin in a mipmapped image of three coordinates has a fourth element.
        None => unsafe { origin.cast::<[usize; 4]>() }
            .get()
            .map_or(0, |all| all[3]),
    };
    ensure!(
        level < image.levels as usize,
        CL_INVALID_MIP_LEVEL,
        "the origin names mip level {level}, but the image has {} levels",
        image.levels
    );
    image.pixels_in_level(level as u32, at, size)
}

/// Returns some pixels of an image, and as many pixels in the application's memory.
///
/// # Safety
/// The contract is that of [`host_rect`], for `size` pixels of the image's format at `pitches`.
unsafe fn image_and_host(
    queue: &Queue,
    memory: &Arc<Memory>,
    origin: Triple,
    size: Triple,
    host: impl RawPointer,
    pitches: Pitches,
) -> Result<(Region, Region)> {
    let image = check_image(queue, memory)?;
    let pixels = pixel_rect(image, origin, size)?;
    ensure_or_tolerate!(
        queue.device(),
        UnusedSlicePitch,
        pitches[1] == 0 || image.has_slices(),
        CL_INVALID_VALUE,
        "there is a slice pitch, but the image has no slices"
    );
    let pitches = image.host_rect_pitches(read_triple(size, "region")?, pitches)?;
    // SAFETY: this function has the same contract.
    let host = unsafe { host_rect(queue.context(), host, [0; 3], pixels.extent(), pitches) }?;
    Ok((memory.region(pixels), host))
}

/// Returns some pixels of an image, and as many bytes from `offset` on in a buffer.
fn image_and_buffer(
    queue: &Queue,
    memory: &Arc<Memory>,
    origin: Triple,
    size: Triple,
    buffer: &Arc<Memory>,
    offset: usize,
) -> Result<(Region, Region)> {
    let image = check_image(queue, memory)?;
    check_buffer(queue, buffer)?;
    let lies_in_buffer = memory
        .parent()
        .is_some_and(|parent| Arc::ptr_eq(parent, buffer));
    ensure!(
        !(image.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER && lies_in_buffer),
        CL_INVALID_MEM_OBJECT,
        "the image was created from that buffer"
    );
    let pixels = pixel_rect(image, origin, size)?;
    let extent = pixels.extent();
    let bytes = buffer.rect([offset, 0, 0], extent, packed_pitches(extent))?;
    Ok((memory.region(pixels), buffer.region(bytes)))
}
