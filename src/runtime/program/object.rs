//! The program object: its origin, its state on each device, and the kernels attached to it.

use super::device_build::{BuiltProgram, DeviceBuild};
use crate::Result;
use crate::compile::{Binary, BinaryKind, Specialisation};
use crate::device::Device;
use crate::error::{bail, ensure};
use crate::handle::Identity;
use crate::runtime::context::Context;
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

pub struct Program {
    pub identity: Identity,
    context: Arc<Context>,
    devices: Vec<Arc<Device>>,
    pub(super) origin: ProgramOrigin,
    state: Mutex<State>,
}

/// What a program was made from.
pub enum ProgramOrigin {
    Source(Vec<u8>),
    /// There is one binary for each of the program's devices.
    Binaries(Vec<Arc<Binary>>),
    /// A SPIR-V module, for all of the devices.
    Il(Arc<Binary>),
    Link,
    BuiltIn,
    /// oneDNN's probe for machine code, which `probe.rs` explains.
    Probe,
}

struct State {
    /// There is one build for each of the program's devices.
    builds: Vec<DeviceBuild>,
    /// Each [`Attachment`] holds a strong reference, so this is alive while there are kernels.
    attachments: Weak<()>,
    /// This is `None` until the application first sets a specialisation constant.
    specialisation: Option<Specialisation>,
}

/// A kernel's reference to its program. The program cannot be built again while one exists.
#[derive(Clone)]
pub struct Attachment {
    program: Arc<Program>,
    _token: Arc<()>,
}

impl Program {
    pub fn new(
        context: Arc<Context>,
        devices: Vec<Arc<Device>>,
        origin: ProgramOrigin,
    ) -> Arc<Self> {
        let builds = (0..devices.len()).map(|position| DeviceBuild::none(origin.binary(position)));
        let state = Mutex::new(State {
            builds: builds.collect(),
            attachments: Weak::new(),
            specialisation: None,
        });
        Arc::new(Self {
            identity: Identity::default(),
            context,
            devices,
            origin,
            state,
        })
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.origin, ProgramOrigin::BuiltIn)
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            ProgramOrigin::Source(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the module that `clCreateProgramWithIL` was given.
    pub fn il(&self) -> Option<&[u8]> {
        match &self.origin {
            ProgramOrigin::Il(module) => Some(&module.bitcode),
            _ => None,
        }
    }

    /// Gives a specialisation constant its value for all later builds.
    pub fn specialise(&self, spec_id: u32, value: &[u8]) -> Result<()> {
        let ProgramOrigin::Il(module) = &self.origin else {
            bail!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
        };
        let mut state = self.state.lock();
        let constants = state
            .specialisation
            .get_or_insert_with(|| Specialisation::of(module));
        let Some(size) = constants.size(spec_id) else {
            bail!(
                CL_INVALID_SPEC_ID,
                "the module has no specialisation constant {spec_id}"
            );
        };
        ensure!(
            value.len() == size,
            CL_INVALID_VALUE,
            "specialisation constant {spec_id} has {size} bytes, not {}",
            value.len()
        );
        constants.set(spec_id, value);
        Ok(())
    }

    /// Returns one of the program's binaries with the values of its specialisation constants.
    pub(super) fn specialised(&self, binary: &Arc<Binary>) -> Arc<Binary> {
        match &self.state.lock().specialisation {
            Some(constants) if binary.kind == BinaryKind::Spirv => {
                Arc::new(constants.apply(binary))
            }
            _ => binary.clone(),
        }
    }

    /// Returns the position of `device` among the program's devices.
    pub(super) fn position(&self, device: &Device) -> Result<usize> {
        match self
            .devices
            .iter()
            .position(|own| own.index == device.index)
        {
            Some(position) => Ok(position),
            None => bail!(
                CL_INVALID_DEVICE,
                "device {} is not one of the program's",
                device.spec
            ),
        }
    }

    pub fn build_for(&self, device: &Device) -> Result<DeviceBuild> {
        let position = self.position(device)?;
        Ok(self.state.lock().builds[position].clone())
    }

    /// Returns the build for each of the program's devices, in their order.
    pub fn builds(&self) -> Vec<DeviceBuild> {
        self.state.lock().builds.clone()
    }

    pub fn executable(&self, device: &Device) -> Option<Arc<BuiltProgram>> {
        let position = self.position(device).ok()?;
        self.state.lock().builds[position].executable.clone()
    }

    /// Returns the executable of the first device that has one.
    pub fn any_executable(&self) -> Result<Arc<BuiltProgram>> {
        self.state.lock().any_executable()
    }

    /// Attaches a new kernel to the program, which must have an executable.
    pub fn attach(self: &Arc<Self>) -> Result<Attachment> {
        let mut state = self.state.lock();
        state.any_executable()?;
        let token = state.attachments.upgrade().unwrap_or_default();
        state.attachments = Arc::downgrade(&token);
        Ok(Attachment {
            program: self.clone(),
            _token: token,
        })
    }

    /// Marks the builds for the devices at `positions` as in progress, if they may start.
    pub(super) fn begin_builds(&self, positions: &[usize], options: &str) -> Result<()> {
        let mut state = self.state.lock();
        ensure!(
            state.attachments.strong_count() == 0,
            CL_INVALID_OPERATION,
            "the program still has kernel objects"
        );
        let in_progress = |&position: &usize| state.builds[position].status == CL_BUILD_IN_PROGRESS;
        ensure!(
            !positions.iter().any(in_progress),
            CL_INVALID_OPERATION,
            "an earlier build of the program has not finished"
        );
        for &position in positions {
            let build = &mut state.builds[position];
            build.status = CL_BUILD_IN_PROGRESS;
            build.options = options.into();
            build.executable = None;
        }
        Ok(())
    }

    /// Stores the result of the build for the device at `position`.
    pub(super) fn end_build(&self, position: usize, mut build: DeviceBuild) {
        // Kernels that were only declared must not come back from a binary as empty ones.
        let is_declared = matches!(self.origin, ProgramOrigin::BuiltIn | ProgramOrigin::Probe);
        build.binary.take_if(|_| is_declared);
        self.state.lock().builds[position] = build;
    }
}

impl ProgramOrigin {
    /// Returns the binary that the application gave for the device at `position`.
    pub(super) fn binary(&self, position: usize) -> Option<&Arc<Binary>> {
        match self {
            Self::Binaries(binaries) => Some(&binaries[position]),
            Self::Il(module) => Some(module),
            _ => None,
        }
    }
}

impl State {
    fn any_executable(&self) -> Result<Arc<BuiltProgram>> {
        match self
            .builds
            .iter()
            .find_map(|build| build.executable.clone())
        {
            Some(executable) => Ok(executable),
            None => bail!(
                CL_INVALID_PROGRAM_EXECUTABLE,
                "the program is not built for any device"
            ),
        }
    }
}

impl Attachment {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }
}
