//! The calls of shared virtual memory (SVM).
//!
//! The host and kernels use the same bytes, so mapping and migration only check their arguments.

use super::context::require_version;
use super::memory::migrate;
use super::memory_flags::{KERNEL_ACCESS, check_map_flags};
use super::memory_request::{MemoryRequest, SVM_FLAGS};
use super::prelude::*;
use super::shared_memory;
use super::shim::{SvmFreeCallback, Void, report_error};
use crate::device::{Device, Version};
use crate::runtime::command::Call;
use crate::runtime::memory::{SharedKind, SharedMap};
use std::ptr::with_exposed_provenance_mut;

entry_points!(
    fn clSVMAlloc(
        context: Arc<Context>,
        flags: cl_svm_mem_flags,
        size: usize,
        align: cl_uint,
    ) -> Address {
        context.require("SVM", Device::supports_svm)?;
        let request = MemoryRequest::of_flags(flags);
        let flags = request.standard_flags(&context, SVM_FLAGS)?;
        let has = |capability| {
            context.any_device(|device| device.info.svm_capabilities & capability != 0)
        };
        let fine_grained =
            flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 && has(CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
        let mut allowed = KERNEL_ACCESS;
        if fine_grained {
            allowed |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
        }
        if fine_grained && has(CL_DEVICE_SVM_ATOMICS) {
            allowed |= CL_MEM_SVM_ATOMICS;
        }
        let valid = flags & !allowed == 0 && (flags & KERNEL_ACCESS).count_ones() <= 1;
        ensure!(
            valid,
            CL_INVALID_VALUE,
            "flags {flags:#x} are not valid, or not supported by this device"
        );
        for device in context.devices() {
            request.check_size(size, device.info.max_mem_alloc_size)?;
        }
        ensure!(
            align.count_ones() <= 1,
            CL_INVALID_VALUE,
            "alignment {align} is no power of two"
        );
        let start = context.shared_memory().allocate(
            context.devices(),
            SharedKind::Svm {
                is_fine_grained: fine_grained,
            },
            size,
            align as usize,
        )?;
        Ok(start.cast())
    }

    fn clSVMFree(context: Arc<Context>, pointer: *mut c_void) -> Void {
        shared_memory::free(&context, pointer.addr())
    }

    fn clEnqueueSVMFree(
        queue: Arc<Queue>,
        count: cl_uint,
        #[len(count)] addresses: InArray<usize, *mut *mut c_void>,
        #[user_data(data)] callback: SvmFreeCallback,
        data: *mut c_void,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        let addresses = addresses
            .list("svm_pointers", CL_INVALID_VALUE)?
            .into_owned();
        let own_queue = queue.clone();
        let work = Call(move || {
            if callback.is_null() {
                return free_all(own_queue.context(), &addresses);
            }
            let mut pointers: Vec<_> = addresses
                .iter()
                .copied()
                .map(with_exposed_provenance_mut)
                .collect();
            // SAFETY: these are the pointers that came with the callback.
            unsafe { callback.call(own_queue.handle(), &mut pointers) }
        });
        Ok(Submission::new(queue, CL_COMMAND_SVM_FREE, work))
    }

    fn clEnqueueSVMMemcpy(
        queue: Arc<Queue>,
        blocking: bool,
        #[len(size)] dst: HostDestination,
        #[len(size)] src: HostSource,
        size: usize,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        Ok(shared_memory::copy(queue, CL_COMMAND_SVM_MEMCPY, dst, src)?.blocking(blocking))
    }

    fn clEnqueueSVMMemFill(
        queue: Arc<Queue>,
        #[len(size)] dst: HostDestination,
        #[len(pattern_size)] pattern: InBytes,
        pattern_size: usize,
        size: usize,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        shared_memory::fill(queue, CL_COMMAND_SVM_MEMFILL, dst, pattern)
    }

    fn clEnqueueSVMMap(
        queue: Arc<Queue>,
        blocking: bool,
        flags: cl_map_flags,
        pointer: *mut c_void,
        size: usize,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        shared_memory::check_allocated(queue.context(), pointer.addr(), size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        check_map_flags(queue.device(), flags)?;
        let work = map_command(&queue, pointer, Some((size, flags)));
        Ok(Submission::new(queue, CL_COMMAND_SVM_MAP, work).blocking(blocking))
    }

    fn clEnqueueSVMUnmap(queue: Arc<Queue>, pointer: *mut c_void) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        shared_memory::check_allocated(queue.context(), pointer.addr(), 1)?;
        let work = map_command(&queue, pointer, None);
        Ok(Submission::new(queue, CL_COMMAND_SVM_UNMAP, work))
    }

    fn clEnqueueSVMMigrateMem(
        queue: Arc<Queue>,
        count: cl_uint,
        #[len(count)] addresses: InArray<usize, *mut *const c_void>,
        #[len(count)] sizes: InArray<usize>,
        flags: cl_mem_migration_flags,
    ) -> Enqueued {
        require_version(queue.context(), Version::V2_1)?;
        queue.require("SVM", Device::supports_svm)?;
        let sizes = sizes.get();
        for (index, &address) in addresses.non_empty("svm_pointers")?.iter().enumerate() {
            let size = sizes.as_ref().map_or(0, |sizes| sizes[index]);
            shared_memory::check_allocated(queue.context(), address, size.max(1))?;
        }
        migrate(queue, CL_COMMAND_SVM_MIGRATE_MEM, flags)
    }
);

fn map_command(
    queue: &Queue,
    pointer: *mut c_void,
    request: Option<(usize, cl_map_flags)>,
) -> SharedMap {
    SharedMap {
        allocation: queue.context().shared_memory().containing(pointer.addr()),
        pointer: pointer.addr(),
        request,
    }
}

/// Frees the allocations of a `clEnqueueSVMFree`. That call has returned, so errors are only
/// logged.
fn free_all(context: &Context, addresses: &[usize]) {
    for &address in addresses {
        if let Err(error) = shared_memory::free(context, address) {
            report_error("clEnqueueSVMFree", &error);
        }
    }
}
