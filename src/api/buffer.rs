//! Buffers and sub-buffers, and the commands on them.

use super::enqueue::Admission;
use super::memory::{
    self, Access, check_flags, check_host_pointer, inherit_flags, read_properties,
};
use super::prelude::*;
use super::transfer::{self, host_rect, host_span, triple};
use crate::device::Version;
use crate::runtime::command::Work;
use crate::runtime::memory::region::{Extent, Pitches, Region, Transfer};
use crate::runtime::memory::{Description, Kind, at_least, check_origin};

fn create(
    context: Arc<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut u8,
) -> Created<Memory> {
    check_flags(&context, flags)?;
    let limits = context
        .devices()
        .iter()
        .map(|device| device.info.max_mem_alloc_size);
    check_size(size, limits.max().unwrap_or(0))?;
    check_host_pointer(flags, host)?;
    let contents = (!host.is_null())
        .then(|| host_span(&context, host, size))
        .transpose();
    let contents = contents.map_err(|error| error.with_code(CL_INVALID_BUFFER_SIZE))?;

    let description = Description {
        kind: Kind::Buffer,
        size,
        flags,
        properties,
    };
    let buffer = memory::allocate(context, description, host)?;
    if let Some(contents) = contents.filter(|_| flags & CL_MEM_COPY_HOST_PTR != 0) {
        Transfer::new(contents, buffer.region(buffer.span(0, size)?)).run()?;
    }
    Ok(buffer)
}

pub(super) fn check_size(size: usize, limit: u64) -> Result<()> {
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "size is 0");
    ensure!(
        size as u64 <= limit,
        CL_INVALID_BUFFER_SIZE,
        "size {size} is over this device's {limit}"
    );
    Ok(())
}

/// Checks that `buffer` is one that `queue` can use.
pub(super) fn check_buffer(queue: &Queue, buffer: &Memory) -> Result<()> {
    ensure!(
        buffer.is_buffer(),
        CL_INVALID_MEM_OBJECT,
        "the memory object is no buffer"
    );
    queue.context().check_same(buffer.context(), "buffer")?;
    check_origin(queue.device(), buffer.origin())
}

fn span(queue: &Queue, buffer: &Arc<Memory>, offset: usize, size: usize) -> Result<Region> {
    check_buffer(queue, buffer)?;
    Ok(buffer.region(buffer.span(offset, size)?))
}

/// Only later versions of the specification allow a transfer of nothing.
fn check_not_empty(queue: &Queue, size: usize) -> Result<()> {
    ensure!(
        size > 0 || queue.device().version >= Version::V2_1,
        CL_INVALID_VALUE,
        "size is 0"
    );
    Ok(())
}

/// One side of a rectangular command, as it was given.
struct Rect {
    origin: In<[usize; 3]>,
    pitches: Pitches,
}

impl Rect {
    fn new(origin: In<[usize; 3]>, row_pitch: usize, slice_pitch: usize) -> Self {
        Self {
            origin,
            pitches: [row_pitch, slice_pitch],
        }
    }

    fn pitches(&self, extent: Extent) -> Result<Pitches> {
        ensure!(
            !extent.contains(&0),
            CL_INVALID_VALUE,
            "region {extent:?} is empty"
        );
        let row = at_least(self.pitches[0], extent[0], "row")?;
        let slice = at_least(self.pitches[1], row.saturating_mul(extent[1]), "slice")?;
        ensure!(
            slice.is_multiple_of(row),
            CL_INVALID_VALUE,
            "slice pitch {slice} is no multiple of row pitch {row}"
        );
        Ok([row, slice])
    }

    fn in_buffer(&self, queue: &Queue, buffer: &Arc<Memory>, extent: Extent) -> Result<Region> {
        check_buffer(queue, buffer)?;
        let place = buffer.rect(
            triple(self.origin, "origin")?,
            extent,
            self.pitches(extent)?,
        )?;
        Ok(buffer.region(place))
    }

    fn in_host(&self, queue: &Queue, host: *mut u8, extent: Extent) -> Result<Region> {
        host_rect(
            queue.context(),
            host,
            triple(self.origin, "host_origin")?,
            extent,
            self.pitches(extent)?,
        )
    }
}

fn transfer_span(
    access: Access,
    queue: &Queue,
    buffer: &Arc<Memory>,
    offset: usize,
    size: usize,
    host: *mut u8,
) -> Result<Transfer> {
    let object = span(queue, buffer, offset, size)?;
    let host = host_span(queue.context(), host, size)?;
    check_not_empty(queue, size)?;
    access.check(buffer)?;
    Ok(access.transfer(object, host))
}

fn transfer_rect(
    access: Access,
    queue: &Queue,
    buffer: &Arc<Memory>,
    [in_buffer, in_host]: [Rect; 2],
    extent: In<Extent>,
    host: *mut u8,
) -> Result<Transfer> {
    let extent = triple(extent, "region")?;
    let object = in_buffer.in_buffer(queue, buffer, extent)?;
    let host = in_host.in_host(queue, host, extent)?;
    access.check(buffer)?;
    Ok(access.transfer(object, host))
}

entry_points!(
    fn clCreateBuffer(
        context: Arc<Context>,
        flags: cl_mem_flags,
        size: usize,
        host: *mut u8,
    ) -> Created<Memory> {
        create(context, Vec::new(), flags, size, host)
    }

    fn clCreateBufferWithProperties(
        context: Arc<Context>,
        list: In<cl_mem_properties>,
        flags: cl_mem_flags,
        size: usize,
        host: *mut u8,
    ) -> Created<Memory> {
        let properties = read_properties(&context, list)?;
        create(context, properties, flags, size, host)
    }

    fn clCreateSubBuffer(
        parent: Arc<Memory>,
        flags: cl_mem_flags,
        create_type: cl_buffer_create_type,
        region: In<cl_buffer_region>,
    ) -> Created<Memory> {
        ensure!(
            parent.is_buffer() && parent.parent().is_none(),
            CL_INVALID_MEM_OBJECT,
            "the parent is no buffer, or is a sub-buffer itself"
        );
        let flags = inherit_flags(&parent, flags)?;
        ensure!(
            create_type == CL_BUFFER_CREATE_TYPE_REGION,
            CL_INVALID_VALUE,
            "{create_type:#x} is no buffer_create_type"
        );
        let Some(cl_buffer_region { origin, size }) = region.get() else {
            bail!(CL_INVALID_VALUE, "buffer_create_info is null");
        };
        parent.span(origin, size)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "size is 0");
        parent
            .context()
            .check_some_device(|device| check_origin(device, origin))?;
        parent.view(
            origin,
            Description {
                kind: Kind::Buffer,
                size,
                flags,
                properties: Vec::new(),
            },
        )
    }

    fn clEnqueueReadBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        offset: usize,
        size: usize,
        host: *mut u8,
    ) -> Enqueued {
        let work = transfer_span(Access::Read, &queue, &buffer, offset, size, host)?;
        Ok(Submission::new(queue, CL_COMMAND_READ_BUFFER, work).blocking(blocking))
    }

    fn clEnqueueWriteBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        offset: usize,
        size: usize,
        host: *mut u8,
    ) -> Enqueued {
        let work = transfer_span(Access::Write, &queue, &buffer, offset, size, host)?;
        Ok(Submission::new(queue, CL_COMMAND_WRITE_BUFFER, work).blocking(blocking))
    }

    fn clEnqueueReadBufferRect(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        origin: In<[usize; 3]>,
        host_origin: In<[usize; 3]>,
        extent: In<Extent>,
        row_pitch: usize,
        slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        host: *mut u8,
    ) -> Enqueued {
        let sides = [
            Rect::new(origin, row_pitch, slice_pitch),
            Rect::new(host_origin, host_row_pitch, host_slice_pitch),
        ];
        let work = transfer_rect(Access::Read, &queue, &buffer, sides, extent, host)?;
        Ok(Submission::new(queue, CL_COMMAND_READ_BUFFER_RECT, work).blocking(blocking))
    }

    fn clEnqueueWriteBufferRect(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        origin: In<[usize; 3]>,
        host_origin: In<[usize; 3]>,
        extent: In<Extent>,
        row_pitch: usize,
        slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        host: *mut u8,
    ) -> Enqueued {
        let sides = [
            Rect::new(origin, row_pitch, slice_pitch),
            Rect::new(host_origin, host_row_pitch, host_slice_pitch),
        ];
        let work = transfer_rect(Access::Write, &queue, &buffer, sides, extent, host)?;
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
        Ok(Submission::new(
            queue,
            CL_COMMAND_COPY_BUFFER,
            transfer::copy(from, to)?,
        ))
    }

    fn clEnqueueCopyBufferRect(
        queue: Arc<Queue>,
        src: Arc<Memory>,
        dst: Arc<Memory>,
        src_origin: In<[usize; 3]>,
        dst_origin: In<[usize; 3]>,
        extent: In<Extent>,
        src_row_pitch: usize,
        src_slice_pitch: usize,
        dst_row_pitch: usize,
        dst_slice_pitch: usize,
    ) -> Enqueued {
        let extent = triple(extent, "region")?;
        let src_rect = Rect::new(src_origin, src_row_pitch, src_slice_pitch);
        let dst_rect = Rect::new(dst_origin, dst_row_pitch, dst_slice_pitch);
        let from = src_rect.in_buffer(&queue, &src, extent)?;
        let to = dst_rect.in_buffer(&queue, &dst, extent)?;
        ensure!(
            !Arc::ptr_eq(&src, &dst) || src_rect.pitches(extent)? == dst_rect.pitches(extent)?,
            CL_INVALID_VALUE,
            "a copy within one buffer needs equal pitches"
        );
        Ok(Submission::new(
            queue,
            CL_COMMAND_COPY_BUFFER_RECT,
            transfer::copy(from, to)?,
        ))
    }

    fn clEnqueueFillBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        pattern: In<u8>,
        pattern_size: usize,
        offset: usize,
        size: usize,
    ) -> Enqueued {
        let work = transfer::fill(
            span(&queue, &buffer, offset, size)?,
            offset,
            pattern,
            pattern_size,
        )?;
        Ok(Submission::new(queue, CL_COMMAND_FILL_BUFFER, work))
    }

    fn clEnqueueMapBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        count: cl_uint,
        list: In<Handle>,
        event: Out<Handle>,
    ) -> Pointer {
        check_buffer(&queue, &buffer)?;
        let place = buffer.span(offset, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        let admission = Admission::new(&queue, CL_COMMAND_MAP_BUFFER, count, list, event)?;
        memory::map(admission, &buffer, place, flags, blocking)
    }
);
