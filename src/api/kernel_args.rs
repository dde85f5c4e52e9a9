//! Sets a kernel's arguments.

use super::prelude::*;
use crate::device::Device;
use crate::runtime::kernel::Kernel;
use crate::runtime::kernel_args::{Argument, name_argument};
use crate::runtime::motion::Accelerator;
use crate::runtime::sampler::Sampler;
use softgen_abi::program::{ArgInfo, ArgKind, Space};

/// Two hints of `clSetKernelExecInfo` about how the GPU schedules a kernel's threads.
const KERNEL_TYPE_INTEL: cl_kernel_exec_info = 0x1000c;
const THREAD_ARBITRATION_POLICY_INTEL: cl_kernel_exec_info = 0x10025;

entry_points!(
    fn clSetKernelArg(
        kernel: Arc<Kernel>,
        index: cl_uint,
        size: usize,
        #[len(size)] value: InBytes,
    ) -> Status {
        set_argument(&kernel, index, |arg| {
            if index == 0 && kernel.program().is_built_in() {
                return accelerator(kernel.context(), value);
            }
            argument(&kernel, index as usize, arg, value)
        })
    }

    fn clSetKernelArgSVMPointer(
        kernel: Arc<Kernel>,
        index: cl_uint,
        pointer: *const c_void,
    ) -> Status {
        kernel.context().require("SVM", Device::supports_svm)?;
        set_argument(&kernel, index, |arg| {
            shared_pointer(kernel.context(), arg, pointer)
        })
    }

    fn clSetKernelArgMemPointerINTEL(
        kernel: Arc<Kernel>,
        index: cl_uint,
        pointer: *const c_void,
    ) -> Status {
        set_argument(&kernel, index, |arg| {
            shared_pointer(kernel.context(), arg, pointer)
        })
    }

    // A kernel can address every shared allocation of its context. Only checking mode reports those
    // that this call has not declared.
    fn clSetKernelExecInfo(
        kernel: Arc<Kernel>,
        name: cl_kernel_exec_info,
        size: usize,
        #[len(size)] value: InBytes,
    ) -> Status {
        let context = kernel.context();
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                context.require("SVM", Device::supports_svm)?;
                declare_pointers(&kernel, name, value)
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                context.require("SVM", Device::supports_svm)?;
                ensure!(
                    !read_flag(value)?,
                    CL_INVALID_OPERATION,
                    "no device has fine-grain system SVM"
                );
                Ok(())
            }
            CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
                context.require("USM", Device::supports_usm)?;
                declare_pointers(&kernel, name, value)
            }
            CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
                context.require("USM", Device::supports_usm)?;
                let is_allowed = read_usm_flag(context, value)?;
                kernel.declared.lock().set_indirect_access(name, is_allowed);
                Ok(())
            }
            THREAD_ARBITRATION_POLICY_INTEL | KERNEL_TYPE_INTEL => check_hint(context, name, value),
            _ => bail!(
                CL_INVALID_VALUE,
                "there is no execution information {name:#x}"
            ),
        }
    }
);

/// Sets an argument to what `convert` returns. After an error the argument keeps its old value.
fn set_argument(
    kernel: &Kernel,
    index: cl_uint,
    convert: impl FnOnce(&ArgInfo) -> Result<Argument>,
) -> Status {
    let value = convert(kernel.arg_info(index)?);
    let index = index as usize;
    kernel.args()[index] = value.map_err(|error| name_argument(kernel.info(), index, error))?;
    Ok(())
}

fn wrong_size(size: usize, expected: usize) -> Error {
    let message = format!("arg_size is {size}, not {expected}");
    Error::new(CL_INVALID_ARG_SIZE, message)
}

/// Reads the handle that `arg_value` points to. A null `arg_value` stands for a null handle.
fn read_handle(value: InBytes) -> Result<Handle> {
    if value.len() != size_of::<Handle>() {
        return Err(wrong_size(value.len(), size_of::<Handle>()));
    }
    Ok(value.as_value().unwrap_or_default())
}

/// Converts the accelerator that the built-in kernel takes first. Its value is its descriptor.
fn accelerator(context: &Context, value: InBytes) -> Result<Argument> {
    let accelerator = Accelerator::from_handle(read_handle(value)?)?;
    context
        .check_same(&accelerator.context, "accelerator")
        .map_err(|error| error.with_code(Accelerator::INVALID))?;
    Ok(Argument::Value(
        accelerator.descriptor.map(u32::to_ne_bytes).concat(),
    ))
}

/// Converts the value of `clSetKernelArg` to what the argument `arg` takes.
fn argument(kernel: &Kernel, index: usize, arg: &ArgInfo, value: InBytes) -> Result<Argument> {
    let context = kernel.context();
    let handle = || read_handle(value);
    // The caller names the argument in an error, so only a warning gets the name here.
    let lenient = |leniency, error: &dyn Fn() -> Error| {
        let named = || name_argument(kernel.info(), index, error());
        tolerate(&context.devices()[0], leniency, named).map_err(|_| error())
    };
    match arg.kind {
        ArgKind::Value => {
            let size = arg.size as usize;
            if value.len() != size {
                lenient(Leniency::ValueSize, &|| wrong_size(value.len(), size))?;
            }
            let Some(given) = value.get() else {
                bail!(CL_INVALID_ARG_VALUE, "arg_value is null");
            };
            let mut bytes = given[..size.min(given.len())].to_vec();
            if bytes.len() < size {
                // The bytes that are not given keep their value, as they do under NEO.
                match &kernel.args()[index] {
                    Argument::Value(old) => bytes.extend_from_slice(&old[bytes.len()..]),
                    _ => bytes.resize(size, 0),
                }
            }
            Ok(Argument::Value(bytes))
        }
        ArgKind::Pointer(Space::Local) => {
            if !value.is_null() {
                let message = "arg_value is not null for local memory";
                lenient(Leniency::LocalArgument, &|| {
                    Error::new(CL_INVALID_ARG_VALUE, message)
                })?;
            }
            if value.len() == 0 {
                lenient(Leniency::LocalArgument, &|| {
                    Error::new(CL_INVALID_ARG_SIZE, "arg_size is 0")
                })?;
            }
            Ok(Argument::Local(value.len() as u64))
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

/// Converts a pointer into SVM or USM to the value of `arg`.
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

/// Fails with `code` unless `address` is null or belongs to a shared allocation of `context`.
fn check_shared(context: &Context, address: usize, code: cl_int) -> Status {
    let known = address == 0
        || context
            .shared_memory()
            .containing_or_ending_at(address)
            .is_some();
    ensure!(
        known,
        code,
        "{address:#x} is in no SVM or USM allocation of the context"
    );
    Ok(())
}

/// Checks a list of pointers into SVM or USM.
fn declare_pointers(kernel: &Kernel, name: cl_kernel_exec_info, value: InBytes) -> Status {
    let context = kernel.context();
    let size = value.len();
    let pointers = value.as_array::<usize>().unwrap_or(InArray::NULL);
    let addresses = pointers.get().unwrap_or_default();
    ensure!(
        size_of_val(&*addresses) == size,
        CL_INVALID_VALUE,
        "param_value is no list of pointers of {size} bytes"
    );
    let check = |&address| check_shared(context, address, CL_INVALID_VALUE);
    addresses.iter().try_for_each(check)?;
    if context.checker().is_some() {
        kernel
            .declared
            .lock()
            .set_pointers(name, addresses.into_owned());
    }
    Ok(())
}

/// Reads a flag of `cl_intel_unified_shared_memory`, which some programs pass as a C++ `bool`.
fn read_usm_flag(context: &Context, value: InBytes) -> Result<bool> {
    let bytes = value.get().unwrap_or_default();
    if bytes.is_empty() || bytes.len() == size_of::<cl_bool>() {
        return read_flag(value);
    }
    tolerate(&context.devices()[0], Leniency::ExecutionInfo, || {
        let message = format!("a flag of {} bytes stands for a cl_bool", bytes.len());
        Error::new(CL_INVALID_VALUE, message)
    })?;
    Ok(bytes
        .iter()
        .take(size_of::<cl_bool>())
        .any(|&byte| byte != 0))
}

/// Checks one of the hints for scheduling, which have no effect here.
fn check_hint(context: &Context, name: cl_kernel_exec_info, value: InBytes) -> Status {
    tolerate(&context.devices()[0], Leniency::ExecutionInfo, || {
        let message = format!("execution information {name:#x} belongs to no extension");
        Error::new(CL_INVALID_VALUE, message)
    })?;
    let is_valid = matches!(
        (name, value.as_value::<u32>()),
        (KERNEL_TYPE_INTEL, Some(0x1000d | 0x1000e))
            | (
                THREAD_ARBITRATION_POLICY_INTEL,
                Some(0x10022..=0x10024 | 0x10026)
            )
    );
    ensure!(
        is_valid,
        CL_INVALID_VALUE,
        "param_value is no value of execution information {name:#x}"
    );
    Ok(())
}

fn read_flag(value: InBytes) -> Result<bool> {
    match value.as_value::<cl_bool>() {
        Some(flag) => Ok(flag != CL_FALSE),
        None => bail!(CL_INVALID_VALUE, "param_value is no cl_bool"),
    }
}
