//! Queries about a program and its builds.

use super::prelude::*;
use crate::compile::Kind;
use crate::device::{Device, Version};
use crate::runtime::program::{Attempt, Program};

/// Of `cl_khr_spir`.
const CL_PROGRAM_BINARY_TYPE_INTERMEDIATE: cl_program_binary_type = 0x40e1;

entry_points!(
    // One query writes through the pointers in `param_value`, so this takes the last three itself.
    fn clGetProgramInfo(
        program: Arc<Program>,
        name: cl_program_info,
        capacity: usize,
        value: Out<u8>,
        size: Out<usize>,
    ) -> Status {
        match name {
            CL_PROGRAM_BINARIES => write_binaries(&program, capacity, value, size),
            _ => program_info(&program, name)?.write(capacity, value, size),
        }
    }

    fn clGetProgramBuildInfo(
        program: Arc<Program>,
        device: Arc<Device>,
        name: cl_program_build_info,
    ) -> Answer {
        let build = program.attempt(&device)?;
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
        CL_PROGRAM_DEVICES => {
            let handles = program.devices().iter().map(Object::handle);
            Info::list::<Handle>(&handles.collect::<Vec<_>>())
        }
        CL_PROGRAM_SOURCE => {
            Info::list::<u8>(&[program.source().unwrap_or_default(), &[0]].concat())
        }
        CL_PROGRAM_IL if since(Version::V2_1) => Info::list::<u8>(&[]),
        CL_PROGRAM_BINARY_SIZES => {
            let size = |build: &Attempt| {
                build
                    .binary
                    .as_ref()
                    .map_or(0, |binary| binary.to_bytes().len())
            };
            Info::list::<usize>(&program.attempts().iter().map(size).collect::<Vec<_>>())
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

/// `value` is an array with a pointer for each device; a null one skips that device.
fn write_binaries(program: &Program, capacity: usize, value: Out<u8>, size: Out<usize>) -> Status {
    let needed = program.devices().len() * size_of::<Out<u8>>();
    if !value.is_null() {
        ensure!(
            capacity >= needed,
            CL_INVALID_VALUE,
            "param_value_size is {capacity}, but the pointers take {needed} bytes"
        );
        for (index, build) in program.attempts().iter().enumerate() {
            // SAFETY: the caller promises `capacity` bytes of pointers, each null or to as many
            // bytes as CL_PROGRAM_BINARY_SIZES gave; `Out` is a transparent pointer.
            let place = unsafe {
                value
                    .address()
                    .cast::<Out<u8>>()
                    .add(index)
                    .read_unaligned()
            };
            place.set_all(build.export());
        }
    }
    size.set(needed);
    Ok(())
}

fn binary_type(build: &Attempt) -> cl_program_binary_type {
    match build.binary.as_ref().map(|binary| binary.kind) {
        None => CL_PROGRAM_BINARY_TYPE_NONE,
        Some(Kind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        Some(Kind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
        Some(Kind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        Some(Kind::Spir) => CL_PROGRAM_BINARY_TYPE_INTERMEDIATE,
    }
}
