//! Maps and unmaps buffers and images.
//!
//! These calls change an object's list of mappings before they enqueue their command. So they take
//! the wait list and the event themselves, and check those first, through an [`Admission`].

use super::buffer::check_buffer;
use super::enqueue::Admission;
use super::image_commands::{check_image, pixel_rect};
use super::memory_flags::{check_host_may_read, check_host_may_write, check_map_flags};
use super::prelude::*;
use super::transfer::Triple;
use crate::runtime::memory::{MemoryKind, Rect};

entry_points!(
    fn clEnqueueMapBuffer(
        queue: Arc<Queue>,
        buffer: Arc<Memory>,
        blocking: bool,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        count: cl_uint,
        #[len(count)] wait_list: InArray<Handle>,
        event: Out<Handle>,
    ) -> Pointer {
        check_buffer(&queue, &buffer)?;
        let rect = buffer.span(offset, size)?;
        ensure_or_tolerate!(
            queue.device(),
            MapArguments,
            size > 0,
            CL_INVALID_VALUE,
            "the size of a map is 0"
        );
        check_map_flags(queue.device(), flags)?;
        let admission = Admission::new(&queue, CL_COMMAND_MAP_BUFFER, wait_list, event)?;
        map(admission, &buffer, rect, flags, blocking)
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
        #[len(count)] wait_list: InArray<Handle>,
        event: Out<Handle>,
    ) -> Pointer {
        let image = check_image(&queue, &memory)?;
        let rect = pixel_rect(image, origin, size)?;
        ensure_or_tolerate!(
            queue.device(),
            MapArguments,
            !(row_pitch.is_null() || slice_pitch.is_null() && image.has_slices()),
            CL_INVALID_VALUE,
            "image_row_pitch or image_slice_pitch is null"
        );
        check_map_flags(queue.device(), flags)?;
        let admission = Admission::new(&queue, CL_COMMAND_MAP_IMAGE, wait_list, event)?;
        row_pitch.set(image.row_pitch);
        slice_pitch.set(image.reported_slice_pitch());
        map(admission, &memory, rect, flags, blocking)
    }

    fn clEnqueueUnmapMemObject(
        queue: Arc<Queue>,
        memory: Arc<Memory>,
        pointer: *mut c_void,
        count: cl_uint,
        #[len(count)] wait_list: InArray<Handle>,
        event: Out<Handle>,
    ) -> Status {
        ensure!(
            !matches!(memory.kind, MemoryKind::Pipe { .. }),
            CL_INVALID_MEM_OBJECT,
            "a pipe cannot be mapped"
        );
        queue
            .context()
            .check_same(memory.context(), "memory object")?;
        let admission = Admission::new(&queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_list, event)?;
        admission.submit(memory.unmap(pointer.addr())?, false)
    }
);

fn map(
    admission: Admission,
    memory: &Arc<Memory>,
    rect: Rect,
    flags: cl_map_flags,
    blocking: bool,
) -> Pointer {
    if flags & CL_MAP_READ != 0 {
        check_host_may_read(memory)?;
    }
    if flags & !CL_MAP_READ != 0 {
        check_host_may_write(memory)?;
    }
    let (pointer, work) = memory.map(rect, flags)?;
    // The application never gets the pointer of a map that failed, so it cannot unmap it.
    admission
        .submit(work, blocking)
        .inspect_err(|_| drop(memory.unmap(pointer.addr())))?;
    Ok(pointer.cast())
}
