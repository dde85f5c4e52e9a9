//! Checks the flags of memory objects, and what those allow the host to do.

use super::prelude::*;
use crate::device::Device;

pub(super) const KERNEL_ACCESS: cl_mem_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

const NO_ACCESS: cl_mem_flags = CL_MEM_NO_ACCESS_INTEL as cl_mem_flags;
/// The images that are made from one with this flag may have any access.
const UNRESTRICTED_ACCESS: cl_mem_flags = CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as cl_mem_flags;

/// Checks the flags that `cl_intel_planar_yuv` gives to images, and returns the others.
pub(super) fn without_planar_flags(context: &Context, flags: cl_mem_flags) -> Result<cl_mem_flags> {
    if !context.any_device(|device| device.has_extension("cl_intel_planar_yuv")) {
        return Ok(flags);
    }
    ensure!(
        flags & (NO_ACCESS | UNRESTRICTED_ACCESS) != NO_ACCESS || flags & KERNEL_ACCESS == 0,
        CL_INVALID_VALUE,
        "CL_MEM_NO_ACCESS_INTEL excludes flag {:#x}",
        flags & KERNEL_ACCESS
    );
    Ok(flags & !(NO_ACCESS | UNRESTRICTED_ACCESS))
}

/// Checks that the flags of a new object are known and do not contradict each other.
pub(super) fn check_flags(context: &Context, flags: cl_mem_flags) -> Result<()> {
    let mut unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER);
    if unknown != 0
        && context.any_device(|device| device.has_extension("cl_intel_mem_force_host_memory"))
    {
        unknown &= !CL_MEM_FORCE_HOST_MEMORY_INTEL;
    }
    ensure!(
        unknown == 0,
        CL_INVALID_VALUE,
        "{unknown:#x} is no memory flag"
    );
    let exclusive = [
        KERNEL_ACCESS,
        HOST_ACCESS,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    ];
    for chosen in exclusive.map(|group| flags & group) {
        ensure!(
            chosen.count_ones() <= 1,
            CL_INVALID_VALUE,
            "the flags in {chosen:#x} exclude each other"
        );
    }
    Ok(())
}

/// Returns the flags of a sub-buffer or image that is made from `parent`. It inherits what `flags`
/// leaves open, and may only narrow the parent's access.
pub(super) fn inherit_flags(parent: &Memory, flags: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(parent.context(), flags)?;
    ensure!(
        flags & HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "flags about the host pointer can only be inherited"
    );
    if parent.flags & UNRESTRICTED_ACCESS != 0 {
        return Ok(flags & (KERNEL_ACCESS | HOST_ACCESS) | parent.flags & HOST_POINTER);
    }
    let narrow = |group: cl_mem_flags| {
        let own = flags & group;
        let inherited = parent.flags & group;
        let narrower = matches!(inherited, 0 | CL_MEM_READ_WRITE) || own == CL_MEM_HOST_NO_ACCESS;
        ensure!(
            own == 0 || own == inherited || narrower,
            CL_INVALID_VALUE,
            "flag {own:#x} allows what the parent's {inherited:#x} does not"
        );
        Ok(if own == 0 { inherited } else { own })
    };
    let kernel_access = narrow(KERNEL_ACCESS | NO_ACCESS)?;
    let mut host_access = narrow(HOST_ACCESS)?;
    // A planar image must shut the host out. Its planes are the host's way to the pixels.
    if parent
        .image()
        .is_some_and(|image| image.format.is_planar_yuv())
    {
        host_access = flags & HOST_ACCESS;
    }
    Ok(kernel_access | host_access | parent.flags & HOST_POINTER)
}

/// Checks that there is a `host_ptr` exactly when the flags need one.
pub(super) fn check_host_pointer(flags: cl_mem_flags, host: *mut c_void) -> Result<()> {
    let expected = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure!(
        !(expected && host.is_null()),
        CL_INVALID_HOST_PTR,
        "host_ptr is null, but the flags use or copy it"
    );
    ensure!(
        expected || host.is_null(),
        CL_INVALID_HOST_PTR,
        "there is a host_ptr, but no flag to use or copy it"
    );
    Ok(())
}

pub(super) fn check_map_flags(device: &Device, flags: cl_map_flags) -> Result<()> {
    let access = CL_MAP_READ | CL_MAP_WRITE;
    ensure!(
        flags & !(access | CL_MAP_WRITE_INVALIDATE_REGION) == 0,
        CL_INVALID_VALUE,
        "{flags:#x} is no valid set of map flags"
    );
    ensure_or_tolerate!(
        device,
        MapFlags,
        flags & access == 0 || flags & !access == 0,
        CL_INVALID_VALUE,
        "CL_MAP_WRITE_INVALIDATE_REGION is combined with another map flag"
    );
    Ok(())
}

pub(super) fn check_host_may_read(memory: &Memory) -> Result<()> {
    check_host_access(memory, CL_MEM_HOST_READ_ONLY, "read")
}

pub(super) fn check_host_may_write(memory: &Memory) -> Result<()> {
    check_host_access(memory, CL_MEM_HOST_WRITE_ONLY, "write")
}

/// Checks that `memory` restricts the host by no flag other than `harmless`.
fn check_host_access(memory: &Memory, harmless: cl_mem_flags, verb: &str) -> Result<()> {
    let restriction = memory.flags & HOST_ACCESS;
    ensure!(
        restriction & !harmless == 0,
        CL_INVALID_OPERATION,
        "flag {restriction:#x} forbids the host to {verb} this object"
    );
    Ok(())
}
