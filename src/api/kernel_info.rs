//! The queries about a kernel, its arguments, its work-groups and its sub-groups.

use super::prelude::*;
use crate::device::{Device, Version};
use crate::runtime::kernel::{Kernel, KernelBuild};
use crate::runtime::launch_range::{product, required_size};
use softgen_abi::program::{ArgInfo, ArgKind, ImageAccess, Space};

const ALLOCATIONS_INFO: &str = "cl_intel_kernel_allocations_info";
const REQUIRED_SUB_GROUP_SIZE: &str = "cl_intel_required_subgroup_size";

entry_points!(
    fn clGetKernelInfo(kernel: Arc<Kernel>, name: cl_kernel_info) -> Answer {
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => Info::text(&kernel.info().name),
            CL_KERNEL_NUM_ARGS => {
                kernel.program().check_runnable()?;
                Info::of::<cl_uint>(kernel.info().args.len() as cl_uint)
            }
            CL_KERNEL_REFERENCE_COUNT => Info::of::<cl_uint>(kernel.references()),
            CL_KERNEL_CONTEXT => Info::of::<Handle>(kernel.context().handle()),
            CL_KERNEL_PROGRAM => Info::of::<Handle>(kernel.program().handle()),
            CL_KERNEL_ATTRIBUTES => Info::text(&kernel.info().attributes),
            _ => return Err(Info::unknown(name)),
        })
    }

    fn clGetKernelArgInfo(kernel: Arc<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Answer {
        let arg = kernel.arg_info(index)?;
        let answer = match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => {
                Info::of::<cl_kernel_arg_address_qualifier>(address_qualifier(arg))
            }
            CL_KERNEL_ARG_ACCESS_QUALIFIER => {
                Info::of::<cl_kernel_arg_access_qualifier>(access_qualifier(arg))
            }
            CL_KERNEL_ARG_TYPE_NAME => Info::text(&arg.type_name),
            CL_KERNEL_ARG_TYPE_QUALIFIER => Info::of::<cl_bitfield>(type_qualifier(arg).into()),
            CL_KERNEL_ARG_NAME => Info::text(&arg.name),
            _ => return Err(Info::unknown(name)),
        };
        ensure_or_tolerate!(
            &kernel.context().devices()[0],
            ArgumentInfo,
            kernel.has_arg_info(),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "clGetKernelArgInfo is asked about a program that was built without -cl-kernel-arg-info"
        );
        Ok(answer)
    }

    fn clGetKernelWorkGroupInfo(
        kernel: Arc<Kernel>,
        device: Handle,
        name: cl_kernel_work_group_info,
    ) -> Answer {
        let build = build_on(&kernel, device)?;
        let device = &build.device;
        let info = build.info();
        Ok(match name {
            CL_KERNEL_GLOBAL_WORK_SIZE if device.built_in_kernels.contains(&info.name) => {
                Info::of::<[usize; 3]>([
                    device.info.image2d_max_width,
                    device.info.image2d_max_height,
                    1,
                ])
            }
            CL_KERNEL_WORK_GROUP_SIZE => Info::of::<usize>(build.max_group_size),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::of::<[usize; 3]>(
                info.required_group_size
                    .unwrap_or_default()
                    .map(|size| size as usize),
            ),
            CL_KERNEL_LOCAL_MEM_SIZE => {
                Info::of::<cl_ulong>(build.reported_local_size(&kernel.args()))
            }
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                Info::of::<usize>(build.preferred_group_multiple())
            }
            CL_KERNEL_PRIVATE_MEM_SIZE => Info::of::<cl_ulong>(build.private_and_spill_size().0),
            CL_KERNEL_SPILL_MEM_SIZE_INTEL if device.has_extension(REQUIRED_SUB_GROUP_SIZE) => {
                Info::of::<cl_ulong>(build.private_and_spill_size().1)
            }
            CL_KERNEL_ALLOCATIONS_INFO_INTEL if device.has_extension(ALLOCATIONS_INFO) => {
                Info::list(&kernel.allocations(device))
            }
            _ => return Err(Info::unknown(name)),
        })
    }

    // The next two calls use the size of the answer's buffer as an input, so they write the answer
    // themselves.
    fn clGetKernelSubGroupInfo(
        kernel: Arc<Kernel>,
        device: Handle,
        name: cl_kernel_sub_group_info,
        input_size: usize,
        #[len(input_size)] input: InBytes,
        capacity: usize,
        #[len(capacity)] value: OutBytes,
        size: Out<usize>,
    ) -> Status {
        let build = build_on(&kernel, device)?;
        let has_core_sub_groups =
            build.device.version < Version::V2_1 || build.device.info.max_num_sub_groups > 0;
        ensure!(
            has_core_sub_groups,
            CL_INVALID_OPERATION,
            "this device reports no sub-groups"
        );
        sub_group_info(build, name, &sizes(input), capacity)?.write_to(value, size)
    }

    fn clGetKernelSubGroupInfoKHR(
        kernel: Arc<Kernel>,
        device: Handle,
        name: cl_kernel_sub_group_info,
        input_size: usize,
        #[len(input_size)] input: InBytes,
        capacity: usize,
        #[len(capacity)] value: OutBytes,
        size: Out<usize>,
    ) -> Status {
        let build = build_on(&kernel, device)?;
        sub_group_info(build, name, &sizes(input), capacity)?.write_to(value, size)
    }
);

/// Returns the kernel's build for `device`, which may be null if there is only one.
fn build_on(kernel: &Kernel, device: Handle) -> Result<&KernelBuild> {
    kernel.build_to_query(Device::from_optional_handle(device)?.as_deref())
}

/// Reads the input of a sub-group query. The result is empty unless the input is a list of one to
/// three `size_t` values.
fn sizes(input: InBytes) -> Vec<usize> {
    let sizes = input.as_array::<usize>().filter(|sizes| sizes.len() <= 3);
    sizes
        .and_then(|sizes| sizes.get().map(Vec::from))
        .unwrap_or_default()
}

/// Answers a sub-group query. `capacity` is the size of the caller's buffer, in bytes.
fn sub_group_info(
    build: &KernelBuild,
    name: cl_kernel_sub_group_info,
    input: &[usize],
    capacity: usize,
) -> Answer {
    let device = &build.device;
    let rules = &device.driver.rules;
    let sub_group_size = build.sub_group_size();
    let supported = ["cl_khr_subgroups", "cl_intel_subgroups"]
        .iter()
        .any(|name| device.has_extension(name));
    ensure!(
        supported,
        CL_INVALID_OPERATION,
        "this device has no sub-groups"
    );
    let is_2_1 = device.version >= Version::V2_1;
    let items = || match product(input) {
        Some(items) if !input.is_empty() => {
            ensure_or_tolerate!(
                device,
                EmptyLocalSize,
                items > 0,
                CL_INVALID_VALUE,
                "a sub-group query is given a local size that is empty"
            );
            Ok(items)
        }
        _ => bail!(CL_INVALID_VALUE, "input_value is no local size"),
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
            Info::of::<usize>(build.max_sub_group_size(items()?))
        }
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
            Info::of::<usize>(items()?.div_ceil(sub_group_size))
        }
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT if is_2_1 => {
            let &[count] = input else {
                bail!(CL_INVALID_VALUE, "input_value is no count of sub-groups");
            };
            // The size of the caller's buffer says how many dimensions it wants.
            let dims = Some(capacity / size_of::<usize>()).filter(|dims| (1..=3).contains(dims));
            let dims = dims.unwrap_or(3);
            Info::list::<usize>(&local_size_for(build, count, dims).unwrap_or_default()[..dims])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS if is_2_1 => {
            let required = required_size(build).and_then(|size| product(&size));
            let items = required.unwrap_or(usize::MAX).min(build.max_group_size);
            Info::of::<usize>(items.div_ceil(sub_group_size))
        }
        // OpenCL C has no way to require a number of sub-groups.
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS if is_2_1 => Info::of::<usize>(0),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL if device.has_extension(REQUIRED_SUB_GROUP_SIZE) => {
            let is_reported = rules.reports_chosen_sub_group_size
                || build.info().required_sub_group_size.is_some();
            Info::of::<usize>(if is_reported { sub_group_size } else { 0 })
        }
        _ => return Err(Info::unknown(name)),
    })
}

/// Returns a valid local size of `dims` dimensions that has exactly `count` sub-groups.
fn local_size_for(build: &KernelBuild, count: usize, dims: usize) -> Option<[usize; 3]> {
    let sub_group_size = build.sub_group_size();
    let local = required_size(build).unwrap_or([count.checked_mul(sub_group_size)?, 1, 1]);
    let items = product(&local)?;
    let fits = (1..=build.max_group_size).contains(&items)
        && local[0] <= build.device.info.max_work_item_sizes[0]
        && local[dims..].iter().all(|&extent| extent == 1);
    (fits && items.div_ceil(sub_group_size) == count).then_some(local)
}

fn address_qualifier(arg: &ArgInfo) -> cl_kernel_arg_address_qualifier {
    match arg.kind {
        ArgKind::Pointer(Space::Global) | ArgKind::Image(..) | ArgKind::Pipe(_) => {
            CL_KERNEL_ARG_ADDRESS_GLOBAL
        }
        ArgKind::Pointer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
        ArgKind::Pointer(Space::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
        ArgKind::Value | ArgKind::Sampler | ArgKind::Queue => CL_KERNEL_ARG_ADDRESS_PRIVATE,
    }
}

fn access_qualifier(arg: &ArgInfo) -> cl_kernel_arg_access_qualifier {
    match arg.kind {
        ArgKind::Image(_, access) | ArgKind::Pipe(access) => match access {
            ImageAccess::Read => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ImageAccess::Write => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ImageAccess::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
        },
        _ => CL_KERNEL_ARG_ACCESS_NONE,
    }
}

/// Returns the qualifier bits. The caller must widen them, because `opencl-sys` declares this bit
/// field with 32 bits where the specification has 64.
fn type_qualifier(arg: &ArgInfo) -> cl_kernel_arg_type_qualifier {
    let qualifiers = [
        (arg.is_const, CL_KERNEL_ARG_TYPE_CONST),
        (arg.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (arg.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        (
            matches!(arg.kind, ArgKind::Pipe(_)),
            CL_KERNEL_ARG_TYPE_PIPE,
        ),
    ];
    qualifiers
        .iter()
        .filter(|(present, _)| *present)
        .map(|(_, bit)| bit)
        .sum()
}
