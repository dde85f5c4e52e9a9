//! The calls of `cl_intel_unified_shared_memory` (USM).

use super::memory::migrate;
use super::memory_request::MemoryRequest;
use super::prelude::*;
use super::shared_memory;
use super::shim::check_host_span;
use crate::device::Device;
use crate::runtime::blocking_free;
use crate::runtime::command::Nothing;
use crate::runtime::memory::{ALIGN, Fill, SharedKind, Usm};

type UsmProperties = InProperties<cl_mem_properties_intel>;

entry_points!(
    fn clHostMemAllocINTEL(
        context: Arc<Context>,
        list: UsmProperties,
        size: usize,
        align: cl_uint,
    ) -> Pointer {
        allocate(&context, CL_MEM_TYPE_HOST_INTEL, None, list, size, align)
    }

    fn clDeviceMemAllocINTEL(
        context: Arc<Context>,
        device: Arc<Device>,
        list: UsmProperties,
        size: usize,
        align: cl_uint,
    ) -> Pointer {
        allocate(
            &context,
            CL_MEM_TYPE_DEVICE_INTEL,
            Some(device),
            list,
            size,
            align,
        )
    }

    fn clSharedMemAllocINTEL(
        context: Arc<Context>,
        device: Handle,
        list: UsmProperties,
        size: usize,
        align: cl_uint,
    ) -> Pointer {
        let device = Device::from_optional_handle(device)?;
        allocate(
            &context,
            CL_MEM_TYPE_SHARED_INTEL,
            device,
            list,
            size,
            align,
        )
    }

    fn clMemFreeINTEL(context: Arc<Context>, pointer: *mut c_void) -> Status {
        shared_memory::free(&context, pointer.addr())
    }

    fn clMemBlockingFreeINTEL(context: Arc<Context>, pointer: *mut c_void) -> Status {
        let allocation = context.shared_memory().containing(pointer.addr());
        if let Some(allocation) = allocation.filter(|found| found.start() == pointer.cast()) {
            blocking_free::wait_for_users(&context, &allocation);
        }
        shared_memory::free(&context, pointer.addr())
    }

    fn clGetMemAllocInfoINTEL(
        context: Arc<Context>,
        pointer: *const c_void,
        name: cl_mem_info_intel,
    ) -> Answer {
        let allocation = context.shared_memory().containing(pointer.addr());
        let unknown = Usm {
            memory_type: CL_MEM_TYPE_UNKNOWN_INTEL,
            device: None,
            flags: 0,
        };
        let (usm, start, size) = match allocation
            .as_ref()
            .map(|allocation| (&allocation.kind, allocation))
        {
            Some((SharedKind::Usm(usm), allocation)) => {
                (usm, allocation.start(), allocation.size())
            }
            _ => (&unknown, std::ptr::null_mut(), 0),
        };
        Ok(match name {
            CL_MEM_ALLOC_TYPE_INTEL => {
                Info::of::<cl_unified_shared_memory_type_intel>(usm.memory_type)
            }
            CL_MEM_ALLOC_BASE_PTR_INTEL => Info::of::<*mut c_void>(start.cast()),
            CL_MEM_ALLOC_SIZE_INTEL => Info::of::<usize>(size),
            CL_MEM_ALLOC_DEVICE_INTEL => Info::handle(usm.device.as_ref()),
            _ if CL_MEM_ALLOC_FLAGS_INTEL == u64::from(name) => {
                Info::of::<cl_mem_alloc_flags_intel>(usm.flags)
            }
            _ => return Err(Info::unknown(name)),
        })
    }

    fn clEnqueueMemFillINTEL(
        queue: Arc<Queue>,
        #[len(size)] dst: HostDestination,
        #[len(pattern_size)] pattern: InBytes,
        pattern_size: usize,
        size: usize,
    ) -> Enqueued {
        queue.require("USM", Device::supports_usm)?;
        shared_memory::fill(queue, CL_COMMAND_MEMFILL_INTEL, dst, pattern)
    }

    fn clEnqueueMemsetINTEL(
        queue: Arc<Queue>,
        #[len(size)] dst: HostDestination,
        value: cl_int,
        size: usize,
    ) -> Enqueued {
        queue.require("USM", Device::supports_usm)?;
        let to = shared_memory::fill_region(queue.context(), dst)?;
        let work = Fill::new(to, &[value as u8]);
        Ok(Submission::new(queue, CL_COMMAND_MEMFILL_INTEL, work))
    }

    fn clEnqueueMemcpyINTEL(
        queue: Arc<Queue>,
        blocking: bool,
        #[len(size)] dst: HostDestination,
        #[len(size)] src: HostSource,
        size: usize,
    ) -> Enqueued {
        queue.require("USM", Device::supports_usm)?;
        Ok(shared_memory::copy(queue, CL_COMMAND_MEMCPY_INTEL, dst, src)?.blocking(blocking))
    }

    fn clEnqueueMigrateMemINTEL(
        queue: Arc<Queue>,
        pointer: *const c_void,
        size: usize,
        flags: cl_mem_migration_flags,
    ) -> Enqueued {
        queue.require("USM", Device::supports_usm)?;
        check_host_span(queue.context(), pointer.addr(), size)?;
        migrate(queue, CL_COMMAND_MIGRATEMEM_INTEL, flags)
    }

    fn clEnqueueMemAdviseINTEL(
        queue: Arc<Queue>,
        pointer: *const c_void,
        size: usize,
        advice: cl_mem_advice_intel,
    ) -> Enqueued {
        queue.require("USM", Device::supports_usm)?;
        check_host_span(queue.context(), pointer.addr(), size)?;
        // The extension reserves values for advice, but defines none apart from the default.
        ensure_or_tolerate!(
            queue.device(),
            UsmRequest,
            advice == 0,
            CL_INVALID_VALUE,
            "USM has no advice {advice:#x}"
        );
        Ok(Submission::new(queue, CL_COMMAND_MEMADVISE_INTEL, Nothing))
    }
);

/// Returns the value of `CL_MEM_ALLOC_FLAGS_INTEL`, and what the other properties ask for.
fn read_properties(
    context: &Context,
    list: UsmProperties,
    memory_type: cl_unified_shared_memory_type_intel,
) -> Result<(cl_mem_alloc_flags_intel, MemoryRequest)> {
    let mut flags = 0;
    let mut request = MemoryRequest::default();
    for (name, value) in list.read(CL_INVALID_PROPERTY)?.pairs() {
        match name {
            CL_MEM_ALLOC_FLAGS_INTEL => flags = value,
            _ => request.add_property(context, name, value)?,
        }
    }
    let valid = match flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL {
        0 => true,
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL => {
            memory_type == CL_MEM_TYPE_SHARED_INTEL
        }
        _ => false,
    };
    ensure_or_tolerate!(
        &context.devices()[0],
        UsmRequest,
        valid,
        CL_INVALID_PROPERTY,
        "flags {flags:#x} are not valid for this type of USM"
    );
    Ok((flags, request))
}

/// Allocates for `device` or, if there is none, for all devices of the context that have USM.
fn allocate(
    context: &Context,
    memory_type: cl_unified_shared_memory_type_intel,
    device: Option<Arc<Device>>,
    list: UsmProperties,
    size: usize,
    align: cl_uint,
) -> Pointer {
    let mut devices = context.devices().to_vec();
    if let Some(device) = &device {
        context.check_device(device)?;
        devices = vec![device.clone()];
    }
    devices.retain(|device| device.supports_usm());
    ensure!(
        !devices.is_empty(),
        CL_INVALID_OPERATION,
        "this device has no USM"
    );
    let align = align as usize;
    ensure!(
        align.count_ones() <= 1,
        CL_INVALID_VALUE,
        "alignment {align} is no power of two"
    );
    ensure_or_tolerate!(
        &devices[0],
        UsmRequest,
        align <= ALIGN,
        CL_INVALID_VALUE,
        "USM's alignment {align} is over the {ALIGN} of the largest type"
    );
    let (flags, request) = read_properties(context, list, memory_type)?;
    ensure_or_tolerate!(
        &devices[0],
        UsmRequest,
        size > 0,
        CL_INVALID_BUFFER_SIZE,
        "the size of a USM allocation is 0"
    );
    // Even an empty allocation needs an address of its own, by which calls can find it.
    let size = size.max(1);
    for device in &devices {
        request.check_size(size, device.info.max_mem_alloc_size)?;
    }
    let kind = SharedKind::Usm(Usm {
        memory_type,
        device,
        flags,
    });
    let start = context
        .shared_memory()
        .allocate(&devices, kind, size, align);
    Ok(start
        .map_err(|error| error.with_code(CL_OUT_OF_RESOURCES))?
        .cast())
}
