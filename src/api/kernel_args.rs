//! Sets a kernel's arguments.

use super::prelude::*;
use crate::device::Device;
use crate::runtime::kernel::Kernel;
use crate::runtime::kernel_args::{Argument, blame};
use crate::runtime::sampler::Sampler;
use softgen_abi::program::{ArgInfo, ArgKind, Space};

entry_points!(
    fn clSetKernelArg(kernel: Arc<Kernel>, index: cl_uint, size: usize, value: In<u8>) -> Status {
        set(&kernel, index, |arg| {
            if index == 0 && kernel.program().is_built_in() {
                return super::accelerator::argument(kernel.context(), size, value);
            }
            argument(kernel.context(), arg, size, value)
        })
    }

    fn clSetKernelArgSVMPointer(
        kernel: Arc<Kernel>,
        index: cl_uint,
        pointer: *const c_void,
    ) -> Status {
        kernel.context().require("SVM", Device::supports_svm)?;
        set(&kernel, index, |arg| {
            shared_pointer(kernel.context(), arg, pointer)
        })
    }

    fn clSetKernelArgMemPointerINTEL(
        kernel: Arc<Kernel>,
        index: cl_uint,
        pointer: *const c_void,
    ) -> Status {
        set(&kernel, index, |arg| {
            shared_pointer(kernel.context(), arg, pointer)
        })
    }

    // A kernel can reach every shared allocation of its context, so there is nothing to record.
    fn clSetKernelExecInfo(
        kernel: Arc<Kernel>,
        name: cl_kernel_exec_info,
        size: usize,
        value: In<u8>,
    ) -> Status {
        let context = kernel.context();
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                context.require("SVM", Device::supports_svm)?;
                check_pointers(context, size, value)
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                context.require("SVM", Device::supports_svm)?;
                ensure!(
                    !flag(size, value)?,
                    CL_INVALID_OPERATION,
                    "no device has fine-grain system SVM"
                );
                Ok(())
            }
            CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
                context.require("USM", Device::supports_usm)?;
                check_pointers(context, size, value)
            }
            CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
                context.require("USM", Device::supports_usm)?;
                flag(size, value).map(drop)
            }
            _ => bail!(
                CL_INVALID_VALUE,
                "there is no execution information {name:#x}"
            ),
        }
    }
);

/// An argument keeps its old value if the new one is refused.
fn set(
    kernel: &Kernel,
    index: cl_uint,
    value: impl FnOnce(&ArgInfo) -> Result<Argument>,
) -> Status {
    let value = value(kernel.arg_info(index)?);
    let index = index as usize;
    kernel.args()[index] = value.map_err(|error| blame(kernel.info(), index, error))?;
    Ok(())
}

fn check_size(size: usize, expected: usize) -> Status {
    ensure!(
        size == expected,
        CL_INVALID_ARG_SIZE,
        "arg_size is {size}, not {expected}"
    );
    Ok(())
}

/// The handle that `arg_value` points to. A null `arg_value` stands for a null handle.
pub(super) fn handle_in(size: usize, value: In<u8>) -> Result<Handle> {
    check_size(size, size_of::<Handle>())?;
    Ok(value.cast().get().unwrap_or_default())
}

fn argument(context: &Context, arg: &ArgInfo, size: usize, value: In<u8>) -> Result<Argument> {
    let handle = || handle_in(size, value);
    match arg.kind {
        ArgKind::Value => {
            check_size(size, arg.size as usize)?;
            let Some(bytes) = value.slice(size) else {
                bail!(CL_INVALID_ARG_VALUE, "arg_value is null");
            };
            Ok(Argument::Value(bytes.into_owned()))
        }
        ArgKind::Pointer(Space::Local) => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "arg_value must be null for local memory"
            );
            ensure!(size > 0, CL_INVALID_ARG_SIZE, "arg_size is 0");
            Ok(Argument::Local(size as u64))
        }
        ArgKind::Pointer(_) if handle()?.is_null() => Ok(Argument::Address(0)),
        ArgKind::Pointer(_) | ArgKind::Image(..) | ArgKind::Pipe(_) => {
            let memory = Memory::from_handle(handle()?)?;
            context.check_same(memory.context(), "memory object")?;
            Argument::memory(arg.kind, &memory)
        }
        ArgKind::Sampler => {
            let sampler = Sampler::from_handle(handle()?)?;
            context.check_same(&sampler.context, "sampler")?;
            Ok(Argument::Sampler(sampler.bits()))
        }
        ArgKind::Queue => {
            let queue = Queue::from_handle(handle()?)
                .map_err(|error| error.with_code(CL_INVALID_DEVICE_QUEUE))?;
            ensure!(
                queue.has(CL_QUEUE_ON_DEVICE),
                CL_INVALID_DEVICE_QUEUE,
                "it is given a host queue"
            );
            context.check_same(queue.context(), "queue")?;
            Ok(Argument::Queue(Arc::downgrade(&queue)))
        }
    }
}

fn shared_pointer(context: &Context, arg: &ArgInfo, pointer: *const c_void) -> Result<Argument> {
    let takes_pointer = matches!(arg.kind, ArgKind::Pointer(Space::Global | Space::Constant));
    ensure!(
        takes_pointer,
        CL_INVALID_ARG_VALUE,
        "it is no global or constant pointer"
    );
    check_shared(context, pointer.addr(), CL_INVALID_ARG_VALUE)?;
    Ok(Argument::Address(pointer.addr()))
}

fn check_shared(context: &Context, address: usize, code: cl_int) -> Status {
    let known = address == 0 || context.shared_memory().pointed_to(address).is_some();
    ensure!(
        known,
        code,
        "{address:#x} is in no SVM or USM allocation of the context"
    );
    Ok(())
}

fn check_pointers(context: &Context, size: usize, value: In<u8>) -> Status {
    let pointers = value.cast::<usize>();
    let addresses = pointers
        .slice(size / size_of::<usize>())
        .unwrap_or_default();
    ensure!(
        size_of_val(&*addresses) == size,
        CL_INVALID_VALUE,
        "param_value is no list of pointers of {size} bytes"
    );
    let check = |&address| check_shared(context, address, CL_INVALID_VALUE);
    addresses.iter().try_for_each(check)
}

fn flag(size: usize, value: In<u8>) -> Result<bool> {
    match (size == size_of::<cl_bool>()).then(|| value.cast::<cl_bool>().get()) {
        Some(Some(flag)) => Ok(flag != CL_FALSE),
        _ => bail!(CL_INVALID_VALUE, "param_value is no cl_bool"),
    }
}
