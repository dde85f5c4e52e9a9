//! Creates programs and counts their references.

use super::prelude::*;
use super::shim::ObjectCallback;
use crate::compile::Binary;
use crate::device::Device;
use crate::runtime::motion;
use crate::runtime::program::{Program, ProgramOrigin, is_probe};
use std::ffi::CStr;

const IL: &str = "an intermediate language";

impl Object for Program {
    const NAME: &'static str = "program";
    const INVALID: cl_int = CL_INVALID_PROGRAM;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    /// A kernel can still return its program's handle.
    fn outlives_release(&self) -> bool {
        true
    }
}

entry_points!(
    fn clCreateProgramWithSource(
        context: Arc<Context>,
        count: cl_uint,
        #[len(count)] strings: InArray<*const c_char, *mut *const c_char>,
        #[len(count)] lengths: InArray<usize>,
    ) -> Created<Program> {
        let lengths = lengths.get();
        let mut source = Vec::new();
        for (index, string) in strings.non_empty("strings")?.iter().enumerate() {
            let length = match lengths.as_ref().map_or(0, |lengths| lengths[index]) {
                // SAFETY: the application promises that a string without a length ends with a NUL.
                0 if !string.is_null() => unsafe { CStr::from_ptr(*string) }.count_bytes(),
                length => length,
            };
            // SAFETY: the application promises that each string is null or has its length.
            let text = unsafe { InBytes::new(string.cast(), length) };
            let Some(text) = text.get() else {
                bail!(
                    CL_INVALID_VALUE,
                    "strings[{index}] is null or has an impossible length"
                )
            };
            // Applications often count the final NUL into a length, so NULs are removed.
            match text.contains(&0) {
                true => source.extend(text.iter().filter(|&&byte| byte != 0)),
                false => source.extend_from_slice(&text),
            }
        }
        let devices = context.devices().to_vec();
        Ok(Program::new(
            context,
            devices,
            ProgramOrigin::Source(source),
        ))
    }

    fn clCreateProgramWithBinary(
        context: Arc<Context>,
        count: cl_uint,
        #[len(count)] devices: InArray<Handle>,
        #[len(count)] lengths: InArray<usize>,
        #[len(count)] binaries: InArray<*const u8, *mut *const u8>,
        #[len(count)] statuses: OutArray<cl_int>,
    ) -> Created<Program> {
        let devices = context_devices(&context, &devices.non_empty("device_list")?)?;
        let lengths = lengths.non_empty("lengths")?;
        let binaries = binaries.non_empty("binaries")?;
        // SAFETY: the application promises that each binary is null or has its length.
        let binary = |index: usize| unsafe { InBytes::new(binaries[index], lengths[index]) };
        if let [device] = &devices[..]
            && (binary(0).get()).is_some_and(|bytes| is_probe(&bytes, device))
        {
            statuses.fill([CL_SUCCESS]);
            return Ok(Program::new(context, devices, ProgramOrigin::Probe));
        }
        let load = |(index, device): (usize, &Arc<Device>)| {
            let binary = binary(index);
            let bytes = binary.get();
            let Some(bytes @ [_, ..]) = bytes.as_deref() else {
                bail!(CL_INVALID_VALUE, "binaries[{index}] is null or empty");
            };
            let refuse =
                |cause| Error::new(CL_INVALID_BINARY, format!("binaries[{index}]: {cause}"));
            Binary::load(bytes, device).map(Arc::new).map_err(refuse)
        };
        let loaded: Vec<_> = devices.iter().enumerate().map(load).collect();
        statuses.fill(loaded.iter().map(|result| {
            result
                .as_ref()
                .map_or_else(|error| error.code, |_| CL_SUCCESS)
        }));
        let binaries = loaded.into_iter().collect::<Result<_>>()?;
        Ok(Program::new(
            context,
            devices,
            ProgramOrigin::Binaries(binaries),
        ))
    }

    fn clCreateProgramWithBuiltInKernels(
        context: Arc<Context>,
        count: cl_uint,
        #[len(count)] devices: InArray<Handle>,
        names: InString,
    ) -> Created<Program> {
        let devices = context_devices(&context, &devices.non_empty("device_list")?)?;
        let Some(names) = names.get() else {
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
        Program::built_in(context, devices, motion::DECLARATION)
    }

    fn clCreateProgramWithIL(
        context: Arc<Context>,
        #[len(length)] il: InBytes,
        length: usize,
    ) -> Created<Program> {
        program_with_il(context, il)
    }

    fn clCreateProgramWithILKHR(
        context: Arc<Context>,
        #[len(length)] il: InBytes,
        length: usize,
    ) -> Created<Program> {
        program_with_il(context, il)
    }

    fn clSetProgramSpecializationConstant(
        program: Arc<Program>,
        id: cl_uint,
        size: usize,
        #[len(size)] value: InBytes,
    ) -> Status {
        program.context().require(IL, Device::takes_spirv)?;
        let Some(value) = value.get() else {
            bail!(CL_INVALID_VALUE, "spec_value is null")
        };
        program.specialise(id, &value)
    }

    fn clSetProgramReleaseCallback(
        _program: Arc<Program>,
        #[user_data(data)] _callback: ObjectCallback,
        data: *mut c_void,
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
);

fn program_with_il(context: Arc<Context>, il: InBytes) -> Created<Program> {
    context.require(IL, Device::takes_spirv)?;
    let Some(bytes) = il.get() else {
        bail!(CL_INVALID_VALUE, "il is null")
    };
    let devices = context.devices().to_vec();
    // The specification has `CL_INVALID_VALUE` for what is no module, and NEO this code.
    let module = Binary::load_spirv(&bytes, &devices[0])
        .map_err(|cause| Error::new(CL_INVALID_BINARY, format!("il: {cause}")))?;
    let origin = ProgramOrigin::Il(Arc::new(module));
    Ok(Program::new(context, devices, origin))
}

/// Resolves the handles of devices that must belong to `context`.
fn context_devices(context: &Context, handles: &[Handle]) -> Result<Vec<Arc<Device>>> {
    let devices = Device::from_handles(handles)?;
    devices
        .iter()
        .try_for_each(|device| context.check_device(device))?;
    Ok(devices)
}
