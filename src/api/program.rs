//! Programs.

use super::entry::{guard, status};
use super::prelude::*;
use crate::build::{self, Binary, Kind};
use crate::device::{Device, Platform, Version};
use crate::runtime::program::{Attempt, Origin, Program};
use std::borrow::Cow;

/// Of `cl_khr_spir`.
const CL_PROGRAM_BINARY_TYPE_INTERMEDIATE: cl_program_binary_type = 0x40e1;

type Notify = unsafe extern "C" fn(program: Handle, user_data: *mut c_void);

impl Object for Program {
    const NAME: &'static str = "program";
    const INVALID: cl_int = CL_INVALID_PROGRAM;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn outlives_release(&self) -> bool {
        true
    }
}

entry_points!(
    fn clCreateProgramWithSource(
        context: Arc<Context>,
        count: cl_uint,
        strings: In<In<c_char>>,
        lengths: In<usize>,
    ) -> Created<Program> {
        let lengths = lengths.slice(count as usize);
        let mut source = Vec::new();
        for (index, string) in strings.non_empty(count, "strings")?.iter().enumerate() {
            let counted = string.cast::<u8>();
            let text = match lengths.as_ref().map_or(0, |lengths| lengths[index]) {
                0 => string.bytes().map(Cow::from),
                length => counted.slice(length),
            };
            let Some(text) = text else {
                bail!(
                    CL_INVALID_VALUE,
                    "strings[{index}] is null or has an impossible length"
                )
            };
            // The specification strips NULs, which applications often count into a length.
            match text.contains(&0) {
                true => source.extend(text.iter().filter(|&&byte| byte != 0)),
                false => source.extend_from_slice(&text),
            }
        }
        let devices = context.devices().to_vec();
        Ok(Program::new(context, devices, Origin::Source(source)))
    }

    fn clCreateProgramWithBinary(
        context: Arc<Context>,
        count: cl_uint,
        devices: In<Handle>,
        lengths: In<usize>,
        binaries: In<In<u8>>,
        statuses: Out<cl_int>,
    ) -> Created<Program> {
        let devices = context_devices(&context, &devices.non_empty(count, "device_list")?)?;
        let lengths = lengths.non_empty(count, "lengths")?;
        let binaries = binaries.non_empty(count, "binaries")?;
        let load = |(index, device): (usize, &Arc<Device>)| {
            let bytes = binaries[index].slice(lengths[index]);
            let Some(bytes @ [_, ..]) = bytes.as_deref() else {
                bail!(CL_INVALID_VALUE, "binaries[{index}] is null or empty");
            };
            let refuse =
                |cause| Error::new(CL_INVALID_BINARY, format!("binaries[{index}]: {cause}"));
            Binary::load(bytes, device).map(Arc::new).map_err(refuse)
        };
        let loaded: Vec<_> = devices.iter().enumerate().map(load).collect();
        statuses.set_all(loaded.iter().map(|result| {
            result
                .as_ref()
                .map_or_else(|error| error.code, |_| CL_SUCCESS)
        }));
        let binaries = loaded.into_iter().collect::<Result<_>>()?;
        Ok(Program::new(context, devices, Origin::Binaries(binaries)))
    }

    fn clCreateProgramWithBuiltInKernels(
        context: Arc<Context>,
        count: cl_uint,
        devices: In<Handle>,
        names: In<c_char>,
    ) -> Created<Program> {
        let devices = context_devices(&context, &devices.non_empty(count, "device_list")?)?;
        let Some(names) = names.text() else {
            bail!(CL_INVALID_VALUE, "kernel_names is null")
        };
        let mut names = names
            .split(';')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .peekable();
        ensure!(
            names.peek().is_some(),
            CL_INVALID_VALUE,
            "kernel_names names no kernel"
        );
        for name in names {
            let lacks =
                |device: &&Arc<Device>| !device.built_in_kernels.iter().any(|own| own == name);
            if let Some(device) = devices.iter().find(lacks) {
                bail!(
                    CL_INVALID_VALUE,
                    "device {} has no built-in kernel '{name}'",
                    device.spec
                );
            }
        }
        Program::built_in(context, devices)
    }

    fn clCreateProgramWithIL(
        _context: Arc<Context>,
        _il: In<u8>,
        _length: usize,
    ) -> Created<Program> {
        bail!(
            CL_INVALID_OPERATION,
            "no device of the context takes an intermediate language"
        )
    }

    fn clSetProgramSpecializationConstant(
        _program: Arc<Program>,
        _id: cl_uint,
        _size: usize,
        _value: In<u8>,
    ) -> Status {
        bail!(
            CL_INVALID_OPERATION,
            "no device of the program takes an intermediate language"
        )
    }

    fn clSetProgramReleaseCallback(
        _program: Arc<Program>,
        _notify: Option<Notify>,
        _data: UserData,
    ) -> Status {
        bail!(
            CL_INVALID_OPERATION,
            "no device has destructors for program-scope variables"
        )
    }

    fn clRetainProgram(program: Arc<Program>) -> Status {
        program.retain();
        Ok(())
    }

    fn clReleaseProgram(program: Arc<Program>) -> Status {
        program.release()
    }

    fn clBuildProgram(
        program: Arc<Program>,
        count: cl_uint,
        devices: In<Handle>,
        options: In<c_char>,
        notify: Option<Notify>,
        data: UserData,
    ) -> Status {
        let devices = chosen_devices(count, devices, program.devices())?;
        let callback = Callback::new(notify, data)?;
        let result = program.build(&devices, &options.text().unwrap_or_default());
        callback.report(&program, &result);
        result
    }

    fn clCompileProgram(
        program: Arc<Program>,
        count: cl_uint,
        devices: In<Handle>,
        options: In<c_char>,
        header_count: cl_uint,
        headers: In<Handle>,
        names: In<In<c_char>>,
        notify: Option<Notify>,
        data: UserData,
    ) -> Status {
        let devices = chosen_devices(count, devices, program.devices())?;
        let names = names.list(header_count, "header_include_names", CL_INVALID_VALUE)?;
        let headers = headers.list(header_count, "input_headers", CL_INVALID_VALUE)?;
        let callback = Callback::new(notify, data)?;
        let headers = programs_of(program.context(), &headers)?;
        let names: Vec<_> = names.iter().map(In::text).collect();
        let embed = |(index, header): (usize, _)| match (&names[index], Program::source(header)) {
            (Some(name), Some(text)) => Ok((name.as_ref(), text)),
            (None, _) => bail!(CL_INVALID_VALUE, "header_include_names[{index}] is null"),
            (_, None) => bail!(CL_INVALID_OPERATION, "input_headers[{index}] has no source"),
        };
        let headers: Vec<_> = headers
            .iter()
            .map(Arc::as_ref)
            .enumerate()
            .map(embed)
            .collect::<Result<_>>()?;
        let result = program.compile(&devices, &options.text().unwrap_or_default(), &headers);
        callback.report(&program, &result);
        result
    }

    // A failed link gives both an error code and a program, which holds the log. No shim does that.
    fn clLinkProgram(
        context: Handle,
        count: cl_uint,
        devices: In<Handle>,
        options: In<c_char>,
        input_count: cl_uint,
        inputs: In<Handle>,
        notify: Option<Notify>,
        data: UserData,
        code: Out<cl_int>,
    ) -> Address {
        let mut handle = std::ptr::null_mut();
        code.set(status(guard("clLinkProgram", || {
            let context = Context::from_handle(context)?;
            let devices = chosen_devices(count, devices, context.devices())?;
            let inputs = programs_of(&context, &inputs.non_empty(input_count, "input_programs")?)?;
            let callback = Callback::new(notify, data)?;
            devices
                .iter()
                .try_for_each(|device| context.check_device(device))?;
            let (program, result) = Program::link(
                context,
                devices,
                &options.text().unwrap_or_default(),
                &inputs,
            )?;
            handle = program.retain();
            callback.report(&program, &result);
            result
        })));
        Ok(handle)
    }

    fn clUnloadPlatformCompiler(_platform: Arc<Platform>) -> Status {
        build::unload();
        Ok(())
    }

    fn clUnloadCompiler() -> Status {
        build::unload();
        Ok(())
    }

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

/// The devices in `list`, or `all` if it is null.
fn chosen_devices(
    count: cl_uint,
    list: In<Handle>,
    all: &[Arc<Device>],
) -> Result<Vec<Arc<Device>>> {
    match &*list.list(count, "device_list", CL_INVALID_VALUE)? {
        [] => Ok(all.to_vec()),
        handles => Device::from_handles(handles),
    }
}

fn context_devices(context: &Context, handles: &[Handle]) -> Result<Vec<Arc<Device>>> {
    let devices = Device::from_handles(handles)?;
    devices
        .iter()
        .try_for_each(|device| context.check_device(device))?;
    Ok(devices)
}

fn programs_of(context: &Context, handles: &[Handle]) -> Result<Vec<Arc<Program>>> {
    let programs = Program::from_handles(handles)?;
    programs
        .iter()
        .try_for_each(|program| context.check_same(program.context(), "input program"))?;
    Ok(programs)
}

/// A `pfn_notify` with its `user_data`. Builds end before their calls return, and so does this.
struct Callback(Option<Notify>, UserData);

impl Callback {
    fn new(notify: Option<Notify>, data: UserData) -> Result<Self> {
        ensure!(
            notify.is_some() || data.get().is_null(),
            CL_INVALID_VALUE,
            "there is user_data but no pfn_notify"
        );
        Ok(Self(notify, data))
    }

    /// Calls back unless `result` says that the work never began.
    fn report(self, program: &Arc<Program>, result: &Status) {
        let failures = [
            CL_BUILD_PROGRAM_FAILURE,
            CL_COMPILE_PROGRAM_FAILURE,
            CL_LINK_PROGRAM_FAILURE,
        ];
        let began = result
            .as_ref()
            .err()
            .is_none_or(|error| failures.contains(&error.code));
        if let Self(Some(notify), data) = self
            && began
        {
            // SAFETY: the application passed the function in for this call.
            unsafe { notify(program.handle(), data.get()) };
        }
    }
}
