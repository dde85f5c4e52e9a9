//! Kernel objects: a function of a built program, with the arguments that it has been given.

use super::checked_launch::Declared;
use super::context::Context;
use super::kernel_args::Argument;
use super::program::{Attachment, BuiltProgram, Program};
use crate::device::Device;
use crate::error::{bail, ensure};
use crate::exec::KernelState;
use crate::handle::Identity;
use crate::{Error, Result};
use opencl_sys::*;
use parking_lot::{Mutex, MutexGuard};
use softgen_abi::program::{ArgInfo, ArgKind, ImageAccess, KernelInfo, Space};
use std::sync::Arc;

pub struct Kernel {
    pub identity: Identity,
    attachment: Attachment,
    /// There is one build for each device that the program is built for, and at least one.
    builds: Vec<KernelBuild>,
    args: Mutex<Vec<Argument>>,
    /// Only checking mode holds the kernel to this.
    pub declared: Mutex<Declared>,
}

/// A kernel as it is built for one device.
#[derive(Clone)]
pub struct KernelBuild {
    pub device: Arc<Device>,
    pub built: Arc<BuiltProgram>,
    pub state: Arc<KernelState>,
    /// The kernel's position among the program's kernels, which its enqueued blocks follow.
    pub(super) index: usize,
    /// The value of `CL_KERNEL_WORK_GROUP_SIZE`.
    pub max_group_size: usize,
    /// This is an error if no launch can succeed, as when the kernel has more arguments of some kind
    /// than the device allows.
    signature_check: Result<()>,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let attachment = program.attach()?;
        let mut builds = Vec::new();
        let mut device_without_it = None;
        for (device, built) in executables(program) {
            let omitted = &built.executable.info.omitted_kernels;
            if let Some(kernel) = omitted.iter().find(|kernel| kernel.name == name) {
                bail!(CL_INVALID_KERNEL_NAME, "{kernel}");
            }
            let kernels = &built.executable.info.kernels;
            match kernels.iter().position(|kernel| kernel.name == name) {
                Some(index) => builds.push(KernelBuild::new(device.clone(), built, index)?),
                None => device_without_it = Some(device),
            }
        }
        if let Err(error) = program.check_runnable() {
            for build in &mut builds {
                build.signature_check = Err(error.clone());
            }
        }
        let Some(first) = builds.first() else {
            bail!(CL_INVALID_KERNEL_NAME, "the program has no kernel `{name}`");
        };
        let differing = builds
            .iter()
            .find(|other| !same_signature(first.info(), other.info()));
        if let Some(device) = device_without_it.or(differing.map(|other| &other.device)) {
            let one = &first.device.spec;
            let other = &device.spec;
            bail!(
                CL_INVALID_KERNEL_DEFINITION,
                "kernel `{name}` differs between devices {one} and {other}"
            );
        }
        let args = vec![Argument::Unset; first.info().args.len()];
        Ok(Arc::new(Self {
            identity: Identity::default(),
            attachment,
            builds,
            args: args.into(),
            declared: Mutex::default(),
        }))
    }

    /// Creates every kernel that has the same signature on all of the program's devices.
    pub fn all(program: &Arc<Program>) -> Result<Vec<Arc<Self>>> {
        // While a program has an attachment, it cannot be rebuilt.
        let _attachment = program.attach()?;
        let first = executables(program).next();
        let kernels = first
            .iter()
            .flat_map(|(_, built)| &built.executable.info.kernels);
        kernels
            .map(|kernel| Self::new(program, &kernel.name))
            .filter(|kernel| !matches!(kernel, Err(error) if error.code == CL_INVALID_KERNEL_DEFINITION))
            .collect()
    }

    /// Creates a kernel object with a copy of this one's arguments, for `clCloneKernel`.
    pub fn duplicate(&self) -> Arc<Self> {
        Arc::new(Self {
            identity: Identity::default(),
            attachment: self.attachment.clone(),
            builds: self.builds.clone(),
            args: self.args().clone().into(),
            declared: self.declared.lock().clone().into(),
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        self.attachment.program()
    }

    pub fn context(&self) -> &Arc<Context> {
        self.program().context()
    }

    /// Returns the description for the first device. Only the name and the arguments are sure to be
    /// the same for the others.
    pub fn info(&self) -> &KernelInfo {
        self.builds[0].info()
    }

    pub fn has_arg_info(&self) -> bool {
        self.builds[0].built.executable.flags.kernel_arg_info
    }

    pub fn arg_info(&self, index: u32) -> Result<&ArgInfo> {
        let KernelInfo { name, args, .. } = self.info();
        args.get(index as usize).ok_or_else(|| {
            let message = format!(
                "there is no argument {index}: kernel `{name}` has {}",
                args.len()
            );
            Error::new(CL_INVALID_ARG_INDEX, message)
        })
    }

    pub fn args(&self) -> MutexGuard<'_, Vec<Argument>> {
        self.args.lock()
    }

    pub fn build_for(&self, device: &Device) -> Result<&KernelBuild> {
        let build = self
            .builds
            .iter()
            .find(|build| build.device.index == device.index);
        build.ok_or_else(|| {
            let message = format!(
                "kernel `{}` is not built for device {}",
                self.info().name,
                device.spec
            );
            Error::new(CL_INVALID_PROGRAM_EXECUTABLE, message)
        })
    }

    /// Returns the build that a query means. A query need not name the device if there is only one.
    pub fn build_to_query(&self, device: Option<&Device>) -> Result<&KernelBuild> {
        match (device, &self.builds[..]) {
            (Some(device), _) => self
                .build_for(device)
                .map_err(|error| error.with_code(CL_INVALID_DEVICE)),
            (None, [only]) => Ok(only),
            (None, builds) => bail!(
                CL_INVALID_DEVICE,
                "the device is null, but the kernel has {}",
                builds.len()
            ),
        }
    }
}

/// Returns each device that the program has an executable for, with that executable.
fn executables(program: &Program) -> impl Iterator<Item = (&Arc<Device>, Arc<BuiltProgram>)> {
    let devices = program.devices().iter();
    devices.filter_map(|device| Some((device, program.executable(device)?)))
}

fn same_signature(one: &KernelInfo, other: &KernelInfo) -> bool {
    fn shape(arg: &ArgInfo) -> (ArgKind, u32, &str) {
        (arg.kind, arg.size, &arg.type_name)
    }
    one.args.iter().map(shape).eq(other.args.iter().map(shape))
}

impl KernelBuild {
    /// `index` counts the program's kernels, and then its enqueued blocks.
    pub(super) fn new(device: Arc<Device>, built: Arc<BuiltProgram>, index: usize) -> Result<Self> {
        let state = built.state.kernel(&built.executable.info, index)?;
        let info = &state.info;
        let has_local_args = info
            .args
            .iter()
            .any(|arg| arg.kind == ArgKind::Pointer(Space::Local));
        let cooperates = info.uses_barriers || info.local_size > 0 || has_local_args;
        let mut build = Self {
            max_group_size: 0,
            signature_check: check_signature(&device, info),
            index,
            device,
            built,
            state,
        };
        build.max_group_size = build.largest_group(cooperates);
        Ok(build)
    }

    pub fn info(&self) -> &KernelInfo {
        &self.state.info
    }

    /// Returns the bytes that the local variables take, with those local arguments that are set.
    pub fn local_memory(&self, args: &[Argument]) -> u64 {
        args.iter()
            .fold(self.info().local_size, |sum, arg| match *arg {
                Argument::Local(size) => sum.saturating_add(size),
                _ => sum,
            })
    }

    /// Checks that the device can launch the kernel with `local_memory` bytes of local memory.
    pub(super) fn check_resources(&self, local_memory: u64) -> Result<()> {
        self.signature_check.clone()?;
        let limit = self.device.info.local_mem_size;
        ensure!(
            local_memory <= limit,
            CL_OUT_OF_RESOURCES,
            "kernel `{}` needs {local_memory} bytes of local memory, over this device's {limit}",
            self.info().name
        );
        Ok(())
    }
}

/// Checks the number of arguments of each kind against the device's limits.
fn check_signature(device: &Device, kernel: &KernelInfo) -> Result<()> {
    let limits = &device.info;
    let count =
        |test: &dyn Fn(ArgKind) -> bool| kernel.args.iter().filter(|arg| test(arg.kind)).count();
    let images =
        |wanted| count(&|kind| matches!(kind, ArgKind::Image(_, access) if access == wanted));
    let write_only = images(ImageAccess::Write);
    let read_write = images(ImageAccess::ReadWrite);
    for (what, used, limit) in [
        (
            "constant arguments",
            count(&|kind| kind == ArgKind::Pointer(Space::Constant)),
            limits.max_constant_args,
        ),
        (
            "read-only images",
            images(ImageAccess::Read),
            limits.max_read_image_args,
        ),
        ("write-only images", write_only, limits.max_write_image_args),
        (
            "writable images",
            if read_write > 0 {
                write_only + read_write
            } else {
                0
            },
            limits.max_read_write_image_args,
        ),
        (
            "samplers",
            count(&|kind| kind == ArgKind::Sampler),
            limits.max_samplers,
        ),
        (
            "pipes",
            count(&|kind| matches!(kind, ArgKind::Pipe(_))),
            limits.max_pipe_args,
        ),
    ] {
        let name = &kernel.name;
        ensure!(
            used <= limit as usize,
            CL_OUT_OF_RESOURCES,
            "kernel `{name}` has {used} {what}, over this device's {limit}"
        );
    }
    Ok(())
}
