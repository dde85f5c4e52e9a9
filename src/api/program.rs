//! Creates, builds, compiles and links programs.

use super::entry::{guard, status};
use super::prelude::*;
use crate::compile::{self, Binary};
use crate::device::{Device, Platform};
use crate::runtime::program::{Origin, Program};
use std::borrow::Cow;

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
        compile::unload();
        Ok(())
    }

    fn clUnloadCompiler() -> Status {
        compile::unload();
        Ok(())
    }
);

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
