//! Shared virtual memory. It is coarse-grained, but host and kernels do use the same bytes.

use super::buffer::check_size;
use super::context::require_version;
use super::memory::{KERNEL_ACCESS, check_map_flags, migrate};
use super::prelude::*;
use super::transfer::{self, host_span};
use crate::device::{Device, Version};
use crate::runtime::command::{Call, Nothing};
use crate::runtime::memory::SharedKind;

type FreeFn = unsafe extern "C" fn(Handle, cl_uint, *mut UserData, *mut c_void);

pub(super) fn copy(
    queue: Arc<Queue>,
    command_type: cl_command_type,
    dst: *mut u8,
    src: *mut u8,
    size: usize,
) -> Enqueued {
    let context = queue.context();
    let work = transfer::copy(
        host_span(context, src, size)?,
        host_span(context, dst, size)?,
    )?;
    Ok(Submission::new(queue, command_type, work))
}

pub(super) fn fill(
    queue: Arc<Queue>,
    command_type: cl_command_type,
    dst: *mut u8,
    size: usize,
    pattern: In<u8>,
    pattern_size: usize,
) -> Enqueued {
    let to = host_span(queue.context(), dst, size)?;
    let work = transfer::fill(to, dst.addr(), pattern, pattern_size)?;
    Ok(Submission::new(queue, command_type, work))
}

pub(super) fn free(context: &Context, pointer: *mut c_void) -> Result<()> {
    ensure!(
        pointer.is_null() || context.shared_memory().free(pointer.addr()),
        CL_INVALID_VALUE,
        "{pointer:p} is no allocation of this context"
    );
    Ok(())
}

entry_points!(
    fn clSVMAlloc(
        context: Arc<Context>,
        flags: cl_svm_mem_flags,
        size: usize,
        align: cl_uint,
    ) -> Address {
        context.require("SVM", Device::supports_svm)?;
        let has = |capability| {
            context.any_device(|device| device.info.svm_capabilities & capability != 0)
        };
        let fine =
            flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 && has(CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
        let mut allowed = KERNEL_ACCESS;
        if fine {
            allowed |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
        }
        if fine && has(CL_DEVICE_SVM_ATOMICS) {
            allowed |= CL_MEM_SVM_ATOMICS;
        }
        let valid = flags & !allowed == 0 && (flags & KERNEL_ACCESS).count_ones() <= 1;
        ensure!(
            valid,
            CL_INVALID_VALUE,
            "flags {flags:#x} are not valid, or not supported by this device"
        );
        for device in context.devices() {
            check_size(size, device.info.max_mem_alloc_size)?;
        }
        ensure!(
            align.count_ones() <= 1,
            CL_INVALID_VALUE,
            "alignment {align} is no power of two"
        );
        let start = context.shared_memory().allocate(
            context.devices(),
            SharedKind::Svm,
            size,
            align as usize,
        )?;
        Ok(start.cast())
    }

    fn clSVMFree(context: Arc<Context>, pointer: *mut c_void) -> Address {
        free(&context, pointer)?;
        Ok(std::ptr::null_mut())
    }

    fn clEnqueueSVMFree(
        queue: Arc<Queue>,
        count: cl_uint,
        pointers: In<UserData>,
        callback: Option<FreeFn>,
        data: UserData,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        let pointers = pointers
            .list(count, "svm_pointers", CL_INVALID_VALUE)?
            .into_owned();
        let own_queue = queue.clone();
        let work = Call(move || match callback {
            // SAFETY: the application's callback, with the arguments that it was promised.
            Some(callback) => unsafe {
                callback(
                    own_queue.handle(),
                    count,
                    pointers.clone().as_mut_ptr(),
                    data.get(),
                )
            },
            None => {
                for error in pointers
                    .iter()
                    .filter_map(|pointer| free(own_queue.context(), pointer.get()).err())
                {
                    log::warn!("clEnqueueSVMFree: {error}");
                }
            }
        });
        Ok(Submission::new(queue, CL_COMMAND_SVM_FREE, work))
    }

    fn clEnqueueSVMMemcpy(
        queue: Arc<Queue>,
        blocking: bool,
        dst: *mut u8,
        src: *mut u8,
        size: usize,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        Ok(copy(queue, CL_COMMAND_SVM_MEMCPY, dst, src, size)?.blocking(blocking))
    }

    fn clEnqueueSVMMemFill(
        queue: Arc<Queue>,
        dst: *mut u8,
        pattern: In<u8>,
        pattern_size: usize,
        size: usize,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        fill(
            queue,
            CL_COMMAND_SVM_MEMFILL,
            dst,
            size,
            pattern,
            pattern_size,
        )
    }

    fn clEnqueueSVMMap(
        queue: Arc<Queue>,
        blocking: bool,
        flags: cl_map_flags,
        pointer: *mut u8,
        size: usize,
    ) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        host_span(queue.context(), pointer, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        check_map_flags(flags)?;
        Ok(Submission::new(queue, CL_COMMAND_SVM_MAP, Nothing).blocking(blocking))
    }

    fn clEnqueueSVMUnmap(queue: Arc<Queue>, pointer: *mut u8) -> Enqueued {
        queue.require("SVM", Device::supports_svm)?;
        ensure!(!pointer.is_null(), CL_INVALID_VALUE, "svm_ptr is null");
        Ok(Submission::new(queue, CL_COMMAND_SVM_UNMAP, Nothing))
    }

    fn clEnqueueSVMMigrateMem(
        queue: Arc<Queue>,
        count: cl_uint,
        pointers: In<*mut u8>,
        sizes: In<usize>,
        flags: cl_mem_migration_flags,
    ) -> Enqueued {
        require_version(queue.context(), Version::V2_1)?;
        queue.require("SVM", Device::supports_svm)?;
        let sizes = sizes.slice(count as usize);
        for (index, pointer) in pointers
            .non_empty(count, "svm_pointers")?
            .iter()
            .enumerate()
        {
            let size = sizes.as_ref().map_or(0, |sizes| sizes[index]);
            let block = queue.context().shared_memory().containing(pointer.addr());
            ensure!(
                block.is_some_and(|block| size <= block.rest(pointer.addr())),
                CL_INVALID_VALUE,
                "{size} bytes at {:p} are not inside an SVM allocation",
                *pointer
            );
        }
        migrate(queue, CL_COMMAND_SVM_MIGRATE_MEM, flags)
    }
);
