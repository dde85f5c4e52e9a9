//! Checks a built program against those limits of its device that do not depend on a launch.

use super::executable::Executable;
use crate::device::Device;
use softgen_abi::program::{ArgInfo, ArgKind, KernelInfo, ProgramInfo};
use softgen_abi::wire::{Remark, RemarkKind};

/// Checks `program`. The error is a line for the build log.
pub fn check(device: &Device, program: &ProgramInfo) -> Result<(), String> {
    let bits = program.pointer_bits;
    let widths = [
        device.info.address_bits,
        device.pointer_bits(device.newest_language()),
    ];
    // NEO builds SPIR and SPIR-V with 32-bit pointers too.
    if !(widths.contains(&bits) || bits == 32 && device.takes_spirv()) {
        return Err(format!(
            "the binary has {bits}-bit pointers, which this device lacks"
        ));
    }
    if !device.driver.rules.language.allows_large_variables {
        check_variables(device, program)?;
    }
    program.kernels.iter().try_for_each(|kernel| {
        check_kernel(device, kernel, program.pointer_bits)
            .map_err(|cause| format!("kernel '{}' {cause}", kernel.name))
    })
}

/// Returns a remark for each limit that softgen does not enforce and that `executable` passes. This
/// may start the compiler.
pub fn remarks_on_limits(device: &Device, executable: &Executable) -> Vec<Remark> {
    let program = &executable.info;
    let too_large = check_variables(device, program).err();
    let mut remarks = Vec::from_iter(too_large.map(|it| Remark::new(RemarkKind::NonStandard, it)));
    for (index, kernel) in program.kernels.iter().enumerate() {
        let causes = [
            excess_local_memory(device, kernel),
            excess_private_memory(device, executable, index),
        ];
        remarks.extend(causes.into_iter().flatten().map(|cause| Remark {
            kind: RemarkKind::Refused,
            message: format!("kernel '{}' {cause}", kernel.name),
            line: kernel.line.clone(),
        }));
    }
    remarks
}

fn excess_local_memory(device: &Device, kernel: &KernelInfo) -> Option<String> {
    let (size, limit) = (kernel.local_size, device.info.local_mem_size);
    (device.driver.rules.language.refuses_excess_local_memory && size > limit).then(|| {
        format!("has {size} bytes of local variables, over this device's CL_DEVICE_LOCAL_MEM_SIZE of {limit}")
    })
}

/// The real driver sets private memory aside for every lane of every hardware thread.
fn excess_private_memory(device: &Device, executable: &Executable, index: usize) -> Option<String> {
    let rules = &device.driver.rules;
    let kernel = &executable.info.kernels[index];
    let threads =
        u64::from(device.info.max_compute_units) * u64::from(device.info.num_threads_per_eu);
    let per_thread = rules.language.max_private_memory?.checked_div(threads)?;
    // The width facts take a request to the compiler, which few kernels give cause for.
    if kernel.private_size <= per_thread / u64::from(rules.default_simd_width) {
        return None;
    }
    let (figures, facts) = (device.simd?, executable.width_facts(index, &kernel.name));
    let chosen_width = || figures.width(facts, device.scratch_size);
    let width = kernel.required_sub_group_size.unwrap_or_else(chosen_width);
    let (size, limit) = (facts.array_bytes, per_thread / u64::from(width));
    (size > limit).then(|| {
        format!("has {size} bytes of private arrays, and at a SIMD width of {width} there is room for {limit}")
    })
}

fn check_variables(device: &Device, program: &ProgramInfo) -> Result<(), String> {
    let limit = device.info.max_global_variable_size as u64;
    match program.global_sizes.iter().find(|&&size| size > limit) {
        Some(size) => Err(format!(
            "a global variable has {size} bytes, over this device's CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE of {limit}"
        )),
        None => Ok(()),
    }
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
