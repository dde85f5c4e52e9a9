//! Queries about a program and its builds.

use super::prelude::*;
use crate::compile::BinaryKind;
use crate::device::{Device, Version};
use crate::runtime::program::{DeviceBuild, Program};

/// The binary type that `cl_khr_spir` adds.
const CL_PROGRAM_BINARY_TYPE_INTERMEDIATE: cl_program_binary_type = 0x40e1;

entry_points!(
    // One query writes through the pointers in `param_value`, so this cannot return an `Answer`.
    fn clGetProgramInfo(
        program: Arc<Program>,
        name: cl_program_info,
        capacity: usize,
        #[len(capacity)] value: OutBytes,
        size: Out<usize>,
    ) -> Status {
        match name {
            // SAFETY: that is what the application promises with this query.
            CL_PROGRAM_BINARIES => unsafe { write_binaries(&program, value, size) },
            _ => program_info(&program, name)?.write_to(value, size),
        }
    }

    fn clGetProgramBuildInfo(
        program: Arc<Program>,
        device: Arc<Device>,
        name: cl_program_build_info,
    ) -> Answer {
        let build = program.build_for(&device)?;
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => Info::of::<cl_build_status>(build.status),
            CL_PROGRAM_BUILD_OPTIONS => Info::text(build.options),
            CL_PROGRAM_BUILD_LOG => Info::text(build.log),
            CL_PROGRAM_BINARY_TYPE => Info::of::<cl_program_binary_type>(binary_type(&build)),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE if device.version >= Version::V2_0 => {
                let sizes = build
                    .executable
                    .iter()
                    .flat_map(|built| &built.executable.info.global_sizes);
                Info::of::<usize>(sizes.sum::<u64>() as usize)
            }
            _ => return Err(Info::unknown(name)),
        })
    }
);

fn program_info(program: &Program, name: cl_program_info) -> Result<Info> {
    let since = |version| {
        program
            .devices()
            .iter()
            .any(|device| device.version >= version)
    };
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Info::of::<cl_uint>(program.references()),
        CL_PROGRAM_CONTEXT => Info::of::<Handle>(program.context().handle()),
        CL_PROGRAM_NUM_DEVICES => Info::of::<cl_uint>(program.devices().len() as cl_uint),
        CL_PROGRAM_DEVICES => Info::handles(program.devices()),
        CL_PROGRAM_SOURCE => {
            Info::list::<u8>(&[program.source().unwrap_or_default(), &[0]].concat())
        }
        CL_PROGRAM_IL
            if since(Version::V2_1) || program.context().any_device(Device::takes_spirv) =>
        {
            Info::list::<u8>(program.il().unwrap_or_default())
        }
        CL_PROGRAM_BINARY_SIZES => {
            let sizes: Vec<_> = program
                .builds()
                .iter()
                .map(DeviceBuild::binary_size)
                .collect();
            Info::list::<usize>(&sizes)
        }
        CL_PROGRAM_NUM_KERNELS => {
            Info::of::<usize>(program.any_executable()?.executable.info.kernels.len())
        }
        CL_PROGRAM_KERNEL_NAMES => {
            let built = program.any_executable()?;
            let names = built
                .executable
                .info
                .kernels
                .iter()
                .map(|kernel| kernel.name.as_str());
            Info::text(names.collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT
            if since(Version::V3_0) =>
        {
            program.any_executable()?;
            Info::flag(false)
        }
        _ => return Err(Info::unknown(name)),
    })
}

/// Answers `CL_PROGRAM_BINARIES`.
///
/// # Safety
/// `value` must hold initialised pointers, one for each device. Each must be null, which skips its
/// device, or have room for as many bytes as `CL_PROGRAM_BINARY_SIZES` gives.
unsafe fn write_binaries(program: &Program, value: OutBytes, size: Out<usize>) -> Status {
    let count = program.devices().len();
    let needed = count * size_of::<*mut u8>();
    let capacity = value.capacity();
    ensure!(
        value.is_null() || capacity >= needed,
        CL_INVALID_VALUE,
        "param_value_size is {capacity}, but the pointers take {needed} bytes"
    );
    // SAFETY: `value` is null, or has room for `count` pointers, which the caller has initialised.
    let pointers = unsafe { InArray::<*mut u8>::new(value.as_ptr().cast(), count) };
    for (&pointer, build) in pointers
        .get()
        .unwrap_or_default()
        .iter()
        .zip(program.builds())
    {
        let binary = build.export();
        // SAFETY: the caller promises room for the binary.
        unsafe { OutBytes::new(pointer, binary.len()) }.fill(binary);
    }
    size.set(needed);
    Ok(())
}

fn binary_type(build: &DeviceBuild) -> cl_program_binary_type {
    match build.binary.as_ref().map(|binary| binary.kind) {
        None => CL_PROGRAM_BINARY_TYPE_NONE,
        Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
        Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        Some(BinaryKind::Spir | BinaryKind::Spirv) => CL_PROGRAM_BINARY_TYPE_INTERMEDIATE,
    }
}
