//! Creates buffers and sub-buffers.

use super::memory::allocate;
use super::memory_flags::{check_flags, check_host_pointer, inherit_flags};
use super::memory_request::{BUFFER_FLAGS, MemoryRequest};
use super::prelude::*;
use super::shim::host_span;
use crate::runtime::command::Work;
use crate::runtime::memory::{MemoryDescription, MemoryKind, Transfer, check_origin};

entry_points!(
    fn clCreateBuffer(
        context: Arc<Context>,
        flags: cl_mem_flags,
        size: usize,
        host: *mut c_void,
    ) -> Created<Memory> {
        // SAFETY: the application promises `size` bytes at `host` for as long as its flags need
        // them.
        unsafe { create(context, MemoryRequest::of_flags(flags), size, host) }
    }

    fn clCreateBufferWithProperties(
        context: Arc<Context>,
        list: InProperties<cl_mem_properties>,
        flags: cl_mem_flags,
        size: usize,
        host: *mut c_void,
    ) -> Created<Memory> {
        let request = MemoryRequest::read(&context, list, flags)?;
        // SAFETY: the application promises `size` bytes at `host` for as long as its flags need
        // them.
        unsafe { create(context, request, size, host) }
    }

    fn clCreateBufferWithPropertiesINTEL(
        context: Arc<Context>,
        list: InProperties<cl_mem_properties_intel>,
        flags: cl_mem_flags,
        size: usize,
        host: *mut c_void,
    ) -> Created<Memory> {
        let request = MemoryRequest::read_for_intel(&context, list, flags)?;
        // SAFETY: the application promises `size` bytes at `host` for as long as its flags need
        // them.
        unsafe { create(context, request, size, host) }
    }

    fn clCreateSubBuffer(
        parent: Arc<Memory>,
        flags: cl_mem_flags,
        create_type: cl_buffer_create_type,
        region: In<cl_buffer_region, *const c_void>,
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
        parent.child(
            origin,
            MemoryDescription {
                kind: MemoryKind::Buffer,
                size,
                flags,
                properties: Vec::new(),
            },
        )
    }
);

/// # Safety
/// `host` must be null or have `size` bytes. They must be readable during the call for
/// `CL_MEM_COPY_HOST_PTR`, and stay valid until the buffer is deleted for `CL_MEM_USE_HOST_PTR`.
unsafe fn create(
    context: Arc<Context>,
    request: MemoryRequest,
    size: usize,
    host: *mut c_void,
) -> Created<Memory> {
    let flags = request.standard_flags(&context, BUFFER_FLAGS)?;
    check_flags(&context, flags)?;
    let limits = context
        .devices()
        .iter()
        .map(|device| device.info.max_mem_alloc_size);
    request.check_size(size, limits.max().unwrap_or(0))?;
    check_host_pointer(flags, host)?;
    let contents = (!host.is_null())
        // SAFETY: the region is only read, and only during this call.
        .then(|| unsafe { host_span(&context, host.cast_const(), size) })
        .transpose();
    let contents = contents.map_err(|error| error.with_code(CL_INVALID_BUFFER_SIZE))?;

    let description = MemoryDescription {
        kind: MemoryKind::Buffer,
        size,
        flags: request.flags,
        properties: request.properties,
    };
    // SAFETY: this function has the same contract.
    let buffer = unsafe { allocate(context, description, host) }?;
    if let Some(contents) = contents.filter(|_| flags & CL_MEM_COPY_HOST_PTR != 0) {
        Transfer::new(contents, buffer.region(buffer.span(0, size)?)).run()?;
    }
    Ok(buffer)
}

/// Checks that `buffer` is a buffer that `queue` can use.
pub(super) fn check_buffer(queue: &Queue, buffer: &Memory) -> Result<()> {
    ensure!(
        buffer.is_buffer(),
        CL_INVALID_MEM_OBJECT,
        "the memory object is no buffer"
    );
    queue.context().check_same(buffer.context(), "buffer")?;
    check_origin(queue.device(), buffer.origin())
}
