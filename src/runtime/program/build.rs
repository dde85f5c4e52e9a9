//! Builds, compiles and links programs, one device after another.

use super::device_build::DeviceBuild;
use super::object::{Program, ProgramOrigin};
use crate::Result;
use crate::activity::{self, Fields};
use crate::compile::{
    self, Binary, BinaryKind, BuildOptions, BuildResult, Header, SavedProgram, Stage,
};
use crate::device::Device;
use crate::error::ensure;
use crate::runtime::context::Context;
use opencl_sys::*;
use std::sync::Arc;

/// What differs between building, compiling and linking, apart from the work itself.
struct Operation {
    /// The stage whose options the operation takes.
    stage: Stage,
    /// Whether an input is a SPIR-V module, or was made from one.
    has_spirv: bool,
    invalid_options_code: cl_int,
    failure_code: cl_int,
}

const BUILD: Operation = Operation {
    stage: Stage::Compile,
    has_spirv: false,
    invalid_options_code: CL_INVALID_BUILD_OPTIONS,
    failure_code: CL_BUILD_PROGRAM_FAILURE,
};
const COMPILE: Operation = Operation {
    stage: Stage::Compile,
    has_spirv: false,
    invalid_options_code: CL_INVALID_COMPILER_OPTIONS,
    failure_code: CL_COMPILE_PROGRAM_FAILURE,
};
const LINK: Operation = Operation {
    stage: Stage::Link,
    has_spirv: false,
    invalid_options_code: CL_INVALID_LINKER_OPTIONS,
    failure_code: CL_LINK_PROGRAM_FAILURE,
};

impl Operation {
    fn on<'p>(self, inputs: impl IntoIterator<Item = &'p Program>) -> Self {
        let mut binaries = inputs
            .into_iter()
            .filter_map(|input| input.origin.binary(0));
        let has_spirv = binaries.any(|binary| binary.kind == BinaryKind::Spirv);
        Self { has_spirv, ..self }
    }
}

impl Program {
    /// Creates a program of built-in kernels. The driver runs those itself, and compiles their
    /// `declarations` only to learn their arguments.
    pub fn built_in(
        context: Arc<Context>,
        devices: Vec<Arc<Device>>,
        declarations: &str,
    ) -> Result<Arc<Self>> {
        let program = Self::new(context, devices, ProgramOrigin::BuiltIn);
        let declare = |position: usize, options: &BuildOptions| {
            let device = &program.devices()[position];
            compile::from_source(
                device,
                declarations.as_bytes(),
                &[],
                options,
                BinaryKind::Executable,
            )
        };
        program
            .perform(BUILD, program.devices(), "-cl-kernel-arg-info", declare)
            .map_err(|error| error.with_code(CL_OUT_OF_RESOURCES))?;
        Ok(program)
    }

    /// Makes an executable for each of `devices`, from the program's source or binaries.
    pub fn build(&self, devices: &[Arc<Device>], options: &str) -> Result<()> {
        if self.is_built_in() {
            // The specification has an error for this, but programs written for Intel's drivers do
            // it.
            return Ok(());
        }
        ensure!(
            !matches!(self.origin, ProgramOrigin::Link),
            CL_INVALID_OPERATION,
            "the program was made neither from source nor from binaries"
        );
        let source = match self.origin {
            ProgramOrigin::Probe => super::probe::STAND_IN.as_bytes(),
            _ => self.source().unwrap_or_default(),
        };
        self.perform(BUILD.on([self]), devices, options, |position, options| {
            let device = &self.devices()[position];
            match self.origin.binary(position) {
                Some(binary) => compile::from_binary(device, &self.specialised(binary), options),
                None => compile::from_source(device, source, &[], options, BinaryKind::Executable),
            }
        })
    }

    /// Makes a compiled object for each of `devices`, from the program's source, SPIR or SPIR-V.
    pub fn compile(
        &self,
        devices: &[Arc<Device>],
        options: &str,
        headers: &[Header],
    ) -> Result<()> {
        let is_compilable = match &self.origin {
            ProgramOrigin::Source(_) | ProgramOrigin::Il(_) => true,
            ProgramOrigin::Binaries(all) => all.iter().all(|binary| binary.kind.is_intermediate()),
            ProgramOrigin::Link | ProgramOrigin::BuiltIn | ProgramOrigin::Probe => false,
        };
        ensure!(
            is_compilable,
            CL_INVALID_OPERATION,
            "the program has no source"
        );
        let source = self.source().unwrap_or_default();
        SavedProgram::save_headers(headers);
        self.perform(COMPILE.on([self]), devices, options, |position, options| {
            let device = &self.devices()[position];
            match self.origin.binary(position) {
                Some(module) => compile::link(
                    device,
                    &[self.specialised(module)],
                    options,
                    BinaryKind::Object,
                ),
                None => compile::from_source(device, source, headers, options, BinaryKind::Object),
            }
        })
    }

    /// Links `inputs` into a new program. If linking can begin, the result is that program together
    /// with whether linking succeeded, because the program holds the log of a failure.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<Device>>,
        options: &str,
        inputs: &[Arc<Self>],
    ) -> Result<(Arc<Self>, Result<()>)> {
        let objects: Vec<_> = devices
            .iter()
            .map(|device| linkable_binaries(inputs, device))
            .collect::<Result<_>>()?;
        let devices_with_objects: Vec<_> = devices
            .iter()
            .zip(&objects)
            .filter(|(_, objects)| !objects.is_empty())
            .map(|(device, _)| device.clone())
            .collect();
        ensure!(
            !devices_with_objects.is_empty(),
            CL_INVALID_OPERATION,
            "no input is a compiled object or a library"
        );

        let program = Self::new(context, devices, ProgramOrigin::Link);
        let link = LINK.on(inputs.iter().map(Arc::as_ref));
        let result = program.perform(link, &devices_with_objects, options, |position, options| {
            let kind = if options.create_library {
                BinaryKind::Library
            } else {
                BinaryKind::Executable
            };
            compile::link(
                &program.devices()[position],
                &objects[position],
                options,
                kind,
            )
        });
        match result {
            Err(error) if error.code != LINK.failure_code => Err(error),
            _ => Ok((program, result)),
        }
    }

    /// Performs `operation` for each of `devices`, and stores the results. `work` gets a device's
    /// position in the program. No lock is held meanwhile, so other threads can ask for the status.
    fn perform(
        &self,
        operation: Operation,
        devices: &[Arc<Device>],
        option_text: &str,
        work: impl Fn(usize, &BuildOptions) -> BuildResult,
    ) -> Result<()> {
        let positions: Vec<_> = devices
            .iter()
            .map(|device| self.position(device))
            .collect::<Result<_>>()?;
        self.begin_builds(&positions, option_text)?;
        let mut status = Ok(());
        for position in positions {
            let device = &self.devices()[position];
            let parse = match operation.has_spirv {
                true => BuildOptions::parse_for_spirv,
                false => BuildOptions::parse,
            };
            let options = parse(option_text, operation.stage, &device.driver.rules);
            let loaded = self.origin.binary(position);
            let mut saved = SavedProgram::begin(self.source(), loaded.map(Arc::as_ref));
            let describe = |args: &mut Fields| {
                args.add("device", &*device.spec);
                args.add("options", option_text);
                if let Some(file) = saved.as_ref().and_then(SavedProgram::file) {
                    args.add("file", file.to_string_lossy());
                }
            };
            let (result, error_code) = match options {
                Ok(options) => (
                    activity::build(describe, || work(position, &options)),
                    operation.failure_code,
                ),
                Err(cause) => (
                    Err(compile::error_line(cause)),
                    operation.invalid_options_code,
                ),
            };
            if let Some(saved) = &mut saved {
                saved.finish(device, option_text, &result);
            }
            match (&result, self.context().checker()) {
                (Err(log), _) => status = Err(compile::report_failure(device, error_code, log)),
                (Ok(compiled), Some(checker)) => {
                    let executable = compiled.executable.iter();
                    let limits = executable.flat_map(|it| compile::remarks_on_limits(device, it));
                    let remarks = compiled.remarks.iter().cloned().chain(limits);
                    let named = remarks.map(|mut remark| {
                        saved.as_ref().inspect(|saved| saved.name_in(&mut remark));
                        remark
                    });
                    checker.program_built(device, named);
                }
                (Ok(_), None) => (),
            }
            self.end_build(position, DeviceBuild::finished(option_text, result, loaded));
        }
        status
    }
}

/// Returns the compiled objects and libraries that `inputs` have for `device`. The specification
/// demands that either every input has one or none has.
fn linkable_binaries(inputs: &[Arc<Program>], device: &Device) -> Result<Vec<Arc<Binary>>> {
    let mut binaries = Vec::new();
    for input in inputs {
        let Ok(build) = input.build_for(device) else {
            continue;
        };
        ensure!(
            build.status != CL_BUILD_IN_PROGRESS,
            CL_INVALID_OPERATION,
            "an input is still being compiled"
        );
        binaries.extend(
            build
                .binary
                .filter(|binary| binary.kind != BinaryKind::Executable)
                .map(|binary| input.specialised(&binary)),
        );
    }
    ensure!(
        binaries.is_empty() || binaries.len() == inputs.len(),
        CL_INVALID_OPERATION,
        "only {} of the {} inputs are compiled objects or libraries for {}",
        binaries.len(),
        inputs.len(),
        device.spec
    );
    Ok(binaries)
}
