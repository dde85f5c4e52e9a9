//! The commands that read, write, copy and fill buffers.

use super::buffer::check_buffer;
use super::prelude::*;
use super::shim::{HostBytes, RawPointer, host_rect};
use super::transfer::{self, Direction, Triple, read_triple};
use crate::device::Version;
use crate::runtime::memory::{Extent, Pitches, Region, Transfer, resolve_pitch};

entry_points!(
    fn clEnqueueReadBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        offset: usize,
        size: usize,
        #[len(size)] host: HostDestination,
    ) -> Enqueued {
        let work = transfer_span(Direction::ToHost, &queue, &buffer, offset, host)?;
        Ok(Submission::new(queue, CL_COMMAND_READ_BUFFER, work).blocking(blocking))
    }

    fn clEnqueueWriteBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        offset: usize,
        size: usize,
        #[len(size)] host: HostSource,
    ) -> Enqueued {
        let work = transfer_span(Direction::FromHost, &queue, &buffer, offset, host)?;
        Ok(Submission::new(queue, CL_COMMAND_WRITE_BUFFER, work).blocking(blocking))
    }

    fn clEnqueueReadBufferRect(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        origin: Triple,
        host_origin: Triple,
        extent: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        host: *mut c_void,
    ) -> Enqueued {
        let sides = [
            RectSide::new(origin, row_pitch, slice_pitch),
            RectSide::new(host_origin, host_row_pitch, host_slice_pitch),
        ];
        // SAFETY: the application promises the rectangle of its own arguments for this command.
        let work =
            unsafe { transfer_rect(Direction::ToHost, &queue, &buffer, host, sides, extent) }?;
        Ok(Submission::new(queue, CL_COMMAND_READ_BUFFER_RECT, work).blocking(blocking))
    }

    fn clEnqueueWriteBufferRect(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        origin: Triple,
        host_origin: Triple,
        extent: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        host: *const c_void,
    ) -> Enqueued {
        let sides = [
            RectSide::new(origin, row_pitch, slice_pitch),
            RectSide::new(host_origin, host_row_pitch, host_slice_pitch),
        ];
        // SAFETY: the application promises the rectangle of its own arguments for this command.
        let work =
            unsafe { transfer_rect(Direction::FromHost, &queue, &buffer, host, sides, extent) }?;
        Ok(Submission::new(queue, CL_COMMAND_WRITE_BUFFER_RECT, work).blocking(blocking))
    }

    fn clEnqueueCopyBuffer(
        queue: Arc<Queue>,
        src: Arc<Memory>,
        dst: Arc<Memory>,
        src_offset: usize,
        dst_offset: usize,
        size: usize,
    ) -> Enqueued {
        let from = span(&queue, &src, src_offset, size)?;
        let to = span(&queue, &dst, dst_offset, size)?;
        check_not_empty(&queue, size)?;
        let work = transfer::copy(&queue, from, to)?;
        Ok(Submission::new(queue, CL_COMMAND_COPY_BUFFER, work))
    }

    fn clEnqueueCopyBufferRect(
        queue: Arc<Queue>,
        src: Arc<Memory>,
        dst: Arc<Memory>,
        src_origin: Triple,
        dst_origin: Triple,
        extent: Triple,
        src_row_pitch: usize,
        src_slice_pitch: usize,
        dst_row_pitch: usize,
        dst_slice_pitch: usize,
    ) -> Enqueued {
        let extent = read_triple(extent, "region")?;
        let src_side = RectSide::new(src_origin, src_row_pitch, src_slice_pitch);
        let dst_side = RectSide::new(dst_origin, dst_row_pitch, dst_slice_pitch);
        let from = src_side.in_buffer(&queue, &src, extent)?;
        let to = dst_side.in_buffer(&queue, &dst, extent)?;
        ensure_or_tolerate!(
            queue.device(),
            CopyPitches,
            !Arc::ptr_eq(&src, &dst) || src_side.pitches(extent)? == dst_side.pitches(extent)?,
            CL_INVALID_VALUE,
            "the two sides of a copy within one buffer have different pitches"
        );
        let work = transfer::copy(&queue, from, to)?;
        Ok(Submission::new(queue, CL_COMMAND_COPY_BUFFER_RECT, work))
    }

    fn clEnqueueFillBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        #[len(pattern_size)] pattern: InBytes,
        pattern_size: usize,
        offset: usize,
        size: usize,
    ) -> Enqueued {
        let work = transfer::fill(span(&queue, &buffer, offset, size)?, offset, pattern)?;
        Ok(Submission::new(queue, CL_COMMAND_FILL_BUFFER, work))
    }
);

/// Returns `size` bytes at `offset` in `buffer`, if `queue` can use them.
fn span(queue: &Queue, buffer: &Arc<Memory>, offset: usize, size: usize) -> Result<Region> {
    check_buffer(queue, buffer)?;
    Ok(buffer.region(buffer.span(offset, size)?))
}

/// Refuses a transfer of no bytes on the devices before OpenCL 2.1, which first allowed one.
fn check_not_empty(queue: &Queue, size: usize) -> Result<()> {
    ensure!(
        size > 0 || queue.device().version >= Version::V2_1,
        CL_INVALID_VALUE,
        "size is 0"
    );
    Ok(())
}

fn transfer_span(
    direction: Direction,
    queue: &Queue,
    buffer: &Arc<Memory>,
    offset: usize,
    host: HostBytes<impl RawPointer>,
) -> Result<Transfer> {
    let object = span(queue, buffer, offset, host.size())?;
    let host_region = host.region(queue.context())?;
    check_not_empty(queue, host.size())?;
    direction.transfer(buffer, object, host_region)
}

/// # Safety
/// The contract is that of [`host_rect`], for the origin and pitches of `host_side`.
unsafe fn transfer_rect(
    direction: Direction,
    queue: &Queue,
    buffer: &Arc<Memory>,
    host: impl RawPointer,
    [buffer_side, host_side]: [RectSide; 2],
    extent: Triple,
) -> Result<Transfer> {
    let extent = read_triple(extent, "region")?;
    let object = buffer_side.in_buffer(queue, buffer, extent)?;
    let origin = read_triple(host_side.origin, "host_origin")?;
    let pitches = host_side.pitches(extent)?;
    // SAFETY: this function has the same contract.
    let host = unsafe { host_rect(queue.context(), host, origin, extent, pitches) }?;
    direction.transfer(buffer, object, host)
}

/// The source or the destination of a rectangular command, as the application gave it.
struct RectSide {
    origin: Triple,
    row_pitch: usize,
    slice_pitch: usize,
}

impl RectSide {
    fn new(origin: Triple, row_pitch: usize, slice_pitch: usize) -> Self {
        Self {
            origin,
            row_pitch,
            slice_pitch,
        }
    }

    /// Checks the pitches against `extent`, and fills in those that are 0.
    fn pitches(&self, extent: Extent) -> Result<Pitches> {
        ensure!(
            !extent.contains(&0),
            CL_INVALID_VALUE,
            "region {extent:?} is empty"
        );
        let row = resolve_pitch(self.row_pitch, extent[0], "row")?;
        let slice = resolve_pitch(self.slice_pitch, row.saturating_mul(extent[1]), "slice")?;
        ensure!(
            slice.is_multiple_of(row),
            CL_INVALID_VALUE,
            "slice pitch {slice} is no multiple of row pitch {row}"
        );
        Ok([row, slice])
    }

    fn in_buffer(&self, queue: &Queue, buffer: &Arc<Memory>, extent: Extent) -> Result<Region> {
        check_buffer(queue, buffer)?;
        let origin = read_triple(self.origin, "origin")?;
        Ok(buffer.region(buffer.rect(origin, extent, self.pitches(extent)?)?))
    }
}
