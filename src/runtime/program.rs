//! Programs: what they were made from, and what has been built for each of their devices.

use super::context::Context;
use super::motion;
use crate::compile::{self, Binary, Executable, Header, Kind, Options, Outcome, Product, Stage};
use crate::device::Device;
use crate::error::{bail, ensure};
use crate::exec::ProgramState;
use crate::handle::Identity;
use crate::{Error, Result};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

pub struct Program {
    pub identity: Identity,
    context: Arc<Context>,
    devices: Vec<Arc<Device>>,
    origin: Origin,
    state: Mutex<State>,
}

pub enum Origin {
    Source(Vec<u8>),
    /// One for each device.
    Binaries(Vec<Arc<Binary>>),
    Link,
    BuiltIn,
}

struct State {
    /// One for each device.
    builds: Vec<Attempt>,
    /// Kernels hold the strong references.
    attached: Weak<()>,
}

/// The last build, compilation or link for one device.
#[derive(Clone)]
pub struct Attempt {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<Built>>,
}

/// A program that is ready to run on one device.
pub struct Built {
    pub executable: Executable,
    pub state: ProgramState,
}

/// A kernel's hold on its program, which cannot be built again while one exists.
#[derive(Clone)]
pub struct Attachment {
    program: Arc<Program>,
    _count: Arc<()>,
}

/// The error codes by which building, compiling and linking differ.
struct Step {
    stage: Stage,
    bad_options: cl_int,
    failure: cl_int,
}

const BUILD: Step = Step {
    stage: Stage::Compile,
    bad_options: CL_INVALID_BUILD_OPTIONS,
    failure: CL_BUILD_PROGRAM_FAILURE,
};
const COMPILE: Step = Step {
    stage: Stage::Compile,
    bad_options: CL_INVALID_COMPILER_OPTIONS,
    failure: CL_COMPILE_PROGRAM_FAILURE,
};
const LINK: Step = Step {
    stage: Stage::Link,
    bad_options: CL_INVALID_LINKER_OPTIONS,
    failure: CL_LINK_PROGRAM_FAILURE,
};

impl Program {
    pub fn new(context: Arc<Context>, devices: Vec<Arc<Device>>, origin: Origin) -> Arc<Self> {
        let builds = (0..devices.len()).map(|index| Attempt {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary: origin.binary(index).cloned(),
            executable: None,
        });
        let state = Mutex::new(State {
            builds: builds.collect(),
            attached: Weak::new(),
        });
        Arc::new(Self {
            identity: Identity::default(),
            context,
            devices,
            origin,
            state,
        })
    }

    /// The program of the one built-in kernel. The driver runs that itself, and has the compiler
    /// describe only its arguments.
    pub fn built_in(context: Arc<Context>, devices: Vec<Arc<Device>>) -> Result<Arc<Self>> {
        let program = Self::new(context, devices, Origin::BuiltIn);
        let declare = |index: usize, options: &Options| {
            let text = motion::DECLARATION.as_bytes();
            compile::compile(
                &program.devices[index],
                text,
                &[],
                options,
                Kind::Executable,
            )
        };
        program
            .run(BUILD, &program.devices, "-cl-kernel-arg-info", declare)
            .map_err(|error| error.with_code(CL_OUT_OF_RESOURCES))?;
        program
            .state
            .lock()
            .builds
            .iter_mut()
            .for_each(|build| build.binary = None);
        Ok(program)
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.origin, Origin::BuiltIn)
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Source(text) => Some(text),
            _ => None,
        }
    }

    fn position(&self, device: &Device) -> Result<usize> {
        let position = self
            .devices
            .iter()
            .position(|own| own.index == device.index);
        position.ok_or_else(|| {
            Error::new(
                CL_INVALID_DEVICE,
                format!("device {} is not one of the program's", device.spec),
            )
        })
    }

    pub fn attempt(&self, device: &Device) -> Result<Attempt> {
        let index = self.position(device)?;
        Ok(self.state.lock().builds[index].clone())
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        self.state.lock().builds.clone()
    }

    pub fn executable(&self, device: &Device) -> Option<Arc<Built>> {
        let index = self.position(device).ok()?;
        self.state.lock().builds[index].executable.clone()
    }

    /// That of the first device that has one.
    pub fn any_executable(&self) -> Result<Arc<Built>> {
        self.state.lock().any_executable()
    }

    pub fn attach(self: &Arc<Self>) -> Result<Attachment> {
        let mut state = self.state.lock();
        state.any_executable()?;
        let count = state.attached.upgrade().unwrap_or_default();
        state.attached = Arc::downgrade(&count);
        Ok(Attachment {
            program: self.clone(),
            _count: count,
        })
    }

    pub fn build(&self, devices: &[Arc<Device>], options: &str) -> Result<()> {
        if self.is_built_in() {
            // The specification has an error for this, but programs written for Intel's drivers do it.
            return Ok(());
        }
        let buildable = !matches!(self.origin, Origin::Link);
        ensure!(
            buildable,
            CL_INVALID_OPERATION,
            "the program was made neither from source nor from binaries"
        );
        self.run(BUILD, devices, options, |index, options| {
            let device = &self.devices[index];
            match self.origin.binary(index) {
                Some(binary) => compile::reload(device, binary, options),
                None => compile::compile(
                    device,
                    self.source().unwrap_or_default(),
                    &[],
                    options,
                    Kind::Executable,
                ),
            }
        })
    }

    pub fn compile(
        &self,
        devices: &[Arc<Device>],
        options: &str,
        headers: &[Header],
    ) -> Result<()> {
        let is_spir = matches!(&self.origin, Origin::Binaries(all) if all.iter().all(|binary| binary.kind == Kind::Spir));
        ensure!(
            is_spir || self.source().is_some(),
            CL_INVALID_OPERATION,
            "the program has no source"
        );
        self.run(COMPILE, devices, options, |index, options| {
            let device = &self.devices[index];
            match self.origin.binary(index) {
                Some(spir) => {
                    compile::link(device, std::slice::from_ref(spir), options, Kind::Object)
                }
                None => compile::compile(
                    device,
                    self.source().unwrap_or_default(),
                    headers,
                    options,
                    Kind::Object,
                ),
            }
        })
    }

    /// Once linking can begin there is a new program, whether it then succeeds or not.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<Device>>,
        options: &str,
        inputs: &[Arc<Self>],
    ) -> Result<(Arc<Self>, Result<()>)> {
        let objects: Vec<_> = devices
            .iter()
            .map(|device| linkable(inputs, device))
            .collect::<Result<_>>()?;
        let with_objects = devices
            .iter()
            .zip(&objects)
            .filter(|(_, objects)| !objects.is_empty());
        let linked: Vec<_> = with_objects.map(|(device, _)| device.clone()).collect();
        ensure!(
            !linked.is_empty(),
            CL_INVALID_OPERATION,
            "no input is a compiled object or a library"
        );

        let program = Self::new(context, devices, Origin::Link);
        let result = program.run(LINK, &linked, options, |index, options| {
            let kind = if options.create_library {
                Kind::Library
            } else {
                Kind::Executable
            };
            compile::link(&program.devices[index], &objects[index], options, kind)
        });
        match result {
            Err(error) if error.code != LINK.failure => Err(error),
            _ => Ok((program, result)),
        }
    }

    /// Takes one step for each of `devices`. `work` gets a device's position, and runs unlocked.
    fn run(
        &self,
        step: Step,
        devices: &[Arc<Device>],
        text: &str,
        work: impl Fn(usize, &Options) -> Outcome,
    ) -> Result<()> {
        let positions: Vec<_> = devices
            .iter()
            .map(|device| self.position(device))
            .collect::<Result<_>>()?;
        self.state.lock().begin(&positions, text)?;
        let options = Options::parse(text, step.stage);
        let mut result = Ok(());
        for index in positions {
            let outcome = match &options {
                Ok(options) => work(index, options),
                Err(cause) => Err(compile::error_line(cause.clone())),
            };
            if let Err(log) = &outcome {
                let code = if options.is_ok() {
                    step.failure
                } else {
                    step.bad_options
                };
                let spec = &self.devices[index].spec;
                result = Err(Error::new(code, format!("on {spec}:\n{}", log.trim_end())));
            }
            let build = Attempt::finished(text, outcome, self.origin.binary(index));
            self.state.lock().builds[index] = build;
        }
        result
    }
}

/// The binaries of `inputs` for `device`: of all of them, or of none.
fn linkable(inputs: &[Arc<Program>], device: &Device) -> Result<Vec<Arc<Binary>>> {
    let mut binaries = Vec::new();
    for build in inputs.iter().filter_map(|input| input.attempt(device).ok()) {
        ensure!(
            build.status != CL_BUILD_IN_PROGRESS,
            CL_INVALID_OPERATION,
            "an input is still being compiled"
        );
        binaries.extend(
            build
                .binary
                .filter(|binary| binary.kind != Kind::Executable),
        );
    }
    let (found, spec) = (binaries.len(), &device.spec);
    if found != 0 && found != inputs.len() {
        bail!(
            CL_INVALID_OPERATION,
            "only {found} of the {} inputs are compiled objects or libraries for {spec}",
            inputs.len()
        );
    }
    Ok(binaries)
}

impl Origin {
    fn binary(&self, index: usize) -> Option<&Arc<Binary>> {
        match self {
            Self::Binaries(binaries) => Some(&binaries[index]),
            _ => None,
        }
    }
}

impl State {
    fn any_executable(&self) -> Result<Arc<Built>> {
        let found = self
            .builds
            .iter()
            .find_map(|build| build.executable.clone());
        found.ok_or_else(|| {
            Error::new(
                CL_INVALID_PROGRAM_EXECUTABLE,
                "the program is not built for any device",
            )
        })
    }

    fn begin(&mut self, positions: &[usize], options: &str) -> Result<()> {
        ensure!(
            self.attached.strong_count() == 0,
            CL_INVALID_OPERATION,
            "the program still has kernel objects"
        );
        let busy = positions
            .iter()
            .any(|&index| self.builds[index].status == CL_BUILD_IN_PROGRESS);
        ensure!(
            !busy,
            CL_INVALID_OPERATION,
            "an earlier build of the program has not finished"
        );
        for &index in positions {
            let build = &mut self.builds[index];
            build.status = CL_BUILD_IN_PROGRESS;
            build.options = options.into();
            build.executable = None;
        }
        Ok(())
    }
}

impl Attempt {
    /// After a failure, a program has only the binary that it was `loaded` from, if any.
    fn finished(options: &str, outcome: Outcome, loaded: Option<&Arc<Binary>>) -> Self {
        let options = options.into();
        match outcome {
            Ok(Product {
                binary,
                executable,
                log,
            }) => {
                let executable = executable.map(|executable| {
                    Arc::new(Built {
                        executable,
                        state: ProgramState::default(),
                    })
                });
                Self {
                    status: CL_BUILD_SUCCESS as _,
                    options,
                    log,
                    binary: Some(binary),
                    executable,
                }
            }
            Err(log) => Self {
                status: CL_BUILD_ERROR,
                options,
                log,
                binary: loaded.cloned(),
                executable: None,
            },
        }
    }

    /// The binary as the application stores it; empty if there is none.
    pub fn export(&self) -> Vec<u8> {
        if let Some(built) = &self.executable {
            built.executable.expect_reload();
        }
        self.binary
            .as_deref()
            .map(Binary::to_bytes)
            .unwrap_or_default()
    }
}

impl Attachment {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }
}
