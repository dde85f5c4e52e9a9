//! Checks a built program against those limits of its device that do not depend on a launch.

use crate::device::Device;
use softgen_abi::program::{ArgInfo, ArgKind, KernelInfo, ProgramInfo};

/// Checks `program`. The error is a line for the build log.
pub fn check(device: &Device, program: &ProgramInfo) -> Result<(), String> {
    let bits = program.pointer_bits;
    if bits != device.info.address_bits && bits != device.pointer_bits(device.newest_language()) {
        return Err(format!(
            "the binary has {bits}-bit pointers, which this device lacks"
        ));
    }
    let limit = device.info.max_global_variable_size as u64;
    if let Some(size) = program.global_sizes.iter().find(|&&size| size > limit) {
        return Err(format!(
            "a global variable has {size} bytes, over this device's CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE of {limit}"
        ));
    }
    program.kernels.iter().try_for_each(|kernel| {
        check_kernel(device, kernel, program.pointer_bits)
            .map_err(|cause| format!("kernel '{}' {cause}", kernel.name))
    })
}

/// Checks one kernel. The error completes a sentence that starts with the kernel's name.
fn check_kernel(device: &Device, kernel: &KernelInfo, pointer_bits: u32) -> Result<(), String> {
    let size_on_device = |arg: &ArgInfo| match arg.kind {
        ArgKind::Value => arg.size as usize,
        ArgKind::Sampler => 4,
        // Applications compute the total from `CL_DEVICE_ADDRESS_BITS`, which may be less than
        // this program's pointer width.
        _ => pointer_bits.min(device.info.address_bits) as usize / 8,
    };
    let size: usize = kernel.args.iter().map(size_on_device).sum();
    let limit = device.info.max_parameter_size;
    if size > limit {
        return Err(format!(
            "has {size} bytes of arguments, over this device's CL_DEVICE_MAX_PARAMETER_SIZE of {limit}"
        ));
    }
    // A profile may list no sizes. The device then has those that every driver offers.
    let sizes = match device.info.sub_group_sizes.as_slice() {
        [] => &[8, 16],
        listed => listed,
    };
    match kernel.required_sub_group_size {
        Some(size) if !sizes.contains(&(size as usize)) => Err(format!(
            "requires a sub-group size of {size}, but this device has {sizes:?}"
        )),
        _ => Ok(()),
    }
}
