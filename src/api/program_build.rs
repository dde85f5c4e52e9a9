//! Builds, compiles and links programs.
//!
//! Each call does its work before it returns, and so does its callback.

use super::prelude::*;
use super::shim::{ObjectCallback, PointerAndStatus};
use crate::compile;
use crate::device::{Device, Platform};
use crate::runtime::program::Program;

entry_points!(
    fn clBuildProgram(
        program: Arc<Program>,
        count: cl_uint,
        #[len(count)] devices: InArray<Handle>,
        options: InString,
        #[user_data(data)] callback: ObjectCallback,
        data: *mut c_void,
    ) -> Status {
        let devices = chosen_devices(devices, program.devices())?;
        check_callback(callback)?;
        let status = program.build(&devices, &options.get().unwrap_or_default());
        notify(callback, &program, &status);
        status
    }

    fn clCompileProgram(
        program: Arc<Program>,
        count: cl_uint,
        #[len(count)] devices: InArray<Handle>,
        options: InString,
        header_count: cl_uint,
        #[len(header_count)] headers: InArray<Handle>,
        #[len(header_count)] names: InArray<InString, *mut *const c_char>,
        #[user_data(data)] callback: ObjectCallback,
        data: *mut c_void,
    ) -> Status {
        let devices = chosen_devices(devices, program.devices())?;
        let names = names.list("header_include_names", CL_INVALID_VALUE)?;
        let headers = headers.list("input_headers", CL_INVALID_VALUE)?;
        check_callback(callback)?;
        let header_programs = context_programs(program.context(), &headers)?;
        let names: Vec<_> = names.iter().map(InString::get).collect();
        let mut headers = Vec::new();
        for (index, (name, header)) in names.iter().zip(&header_programs).enumerate() {
            match (name, header.source()) {
                (Some(name), Some(text)) => headers.push((name.as_ref(), text)),
                (None, _) => bail!(CL_INVALID_VALUE, "header_include_names[{index}] is null"),
                (_, None) => bail!(CL_INVALID_OPERATION, "input_headers[{index}] has no source"),
            }
        }
        let status = program.compile(&devices, &options.get().unwrap_or_default(), &headers);
        notify(callback, &program, &status);
        status
    }

    // A link that fails returns both an error code and a program, which holds the log.
    fn clLinkProgram(
        context: Arc<Context>,
        count: cl_uint,
        #[len(count)] devices: InArray<Handle>,
        options: InString,
        input_count: cl_uint,
        #[len(input_count)] inputs: InArray<Handle>,
        #[user_data(data)] callback: ObjectCallback,
        data: *mut c_void,
    ) -> PointerAndStatus {
        let devices = chosen_devices(devices, context.devices())?;
        let inputs = context_programs(&context, &inputs.non_empty("input_programs")?)?;
        check_callback(callback)?;
        devices
            .iter()
            .try_for_each(|device| context.check_device(device))?;
        let options = options.get().unwrap_or_default();
        let (program, status) = Program::link(context, devices, &options, &inputs)?;
        // The callback may release the program, so the application gets its reference first.
        let handle = program.retain();
        notify(callback, &program, &status);
        Ok((handle, status))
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

/// Returns the devices in `list`, or `all` if the list is null.
fn chosen_devices(list: InArray<Handle>, all: &[Arc<Device>]) -> Result<Vec<Arc<Device>>> {
    match &*list.list("device_list", CL_INVALID_VALUE)? {
        [] => Ok(all.to_vec()),
        handles => Device::from_handles(handles),
    }
}

/// Resolves the handles of programs that must belong to `context`.
fn context_programs(context: &Context, handles: &[Handle]) -> Result<Vec<Arc<Program>>> {
    let programs = Program::from_handles(handles)?;
    for program in &programs {
        context.check_same(program.context(), "input program")?;
    }
    Ok(programs)
}

fn check_callback(callback: ObjectCallback) -> Result<()> {
    ensure!(
        !callback.is_data_only(),
        CL_INVALID_VALUE,
        "there is user_data but no pfn_notify"
    );
    Ok(())
}

/// Calls the application back, unless `status` says that the work never began.
fn notify(callback: ObjectCallback, program: &Arc<Program>, status: &Status) {
    let began = match status {
        Ok(()) => true,
        Err(error) => matches!(
            error.code,
            CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE
        ),
    };
    if began {
        callback.call(program.handle());
    }
}
