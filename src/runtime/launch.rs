//! The command that runs a kernel: a snapshot of its arguments, with the code for them.

use super::command::Work;
use super::context::Context;
use super::family::Family;
use super::kernel::{Kernel, KernelBuild};
use super::kernel_args::Argument;
use super::launch_range::Sizes;
use super::memory::{Image, Memory};
use super::program::Program;
use super::queue::Queue;
use crate::device::Device;
use crate::error::{bail, ensure};
use crate::exec::check::{self, Finished, Guard, HangCheck, Rules};
use crate::exec::{self, Binding, Job, NdRange, SharedMemory, Specialisation};
use crate::handle::AnyObject;
use crate::{Error, Result};
use opencl_sys::*;
use softgen_abi::frame::ImageLayout;
use softgen_abi::kernel::ArgConstant;
use softgen_abi::program::{ArgInfo, ArgKind, ImageAccess, KernelInfo, Space};
use std::sync::Arc;

#[derive(Default)]
pub struct Launch {
    /// `None` for an empty range.
    job: Option<Job>,
    /// Set if the kernel may enqueue others.
    family: Option<Arc<Family>>,
    /// What the job's bindings point into.
    _owners: Vec<Arc<AnyObject>>,
}

impl Work for Launch {
    fn prepare(&self) {
        // `run` gives the error.
        let _ = self.job.as_ref().map(|job| job.version.code());
    }

    fn run(&self) -> Result<()> {
        let Some(job) = &self.job else { return Ok(()) };
        let hang_check = &mut HangCheck::new(&job.kernel.info.name);
        // SAFETY: the owners keep all bound memory valid, and `prepare` chose the code for this job.
        unsafe {
            match &self.family {
                Some(family) => family.run(job, hang_check),
                None => Ok(job.run(hang_check)?),
            }
        }
    }

    fn is_quick(&self) -> bool {
        let has_children = self.family.as_deref().is_some_and(Family::has_blocks);
        !has_children && self.job.as_ref().is_none_or(Job::is_quick)
    }
}

/// Checks a launch, and orders its code if that is new.
pub fn prepare(queue: &Queue, kernel: &Kernel, sizes: &Sizes) -> Result<Launch> {
    let (build, mut snapshot) = Snapshot::take(queue, kernel)?;
    let Some(range) = sizes.check(build)? else {
        return Ok(Launch::default());
    };
    check_resources(build, snapshot.local_memory)?;
    let owners = std::mem::take(&mut snapshot.owners);
    let mut job = job(kernel.context(), build, range, snapshot);
    let family = Family::of(kernel.context(), build);
    job.enqueuer = family.clone().map(|family| family as _);
    Ok(Launch {
        job: Some(job),
        family,
        _owners: owners,
    })
}

/// `local_memory` counts the kernel's variables and its arguments.
pub(super) fn check_resources(build: &KernelBuild, local_memory: u64) -> Result<()> {
    build.fits.clone()?;
    let limit = build.device.info.local_mem_size;
    ensure!(
        local_memory <= limit,
        CL_OUT_OF_RESOURCES,
        "kernel `{}` needs {local_memory} bytes of local memory, over this device's {limit}",
        build.info().name
    );
    Ok(())
}

pub(super) fn job(
    context: &Context,
    build: &KernelBuild,
    mut range: NdRange,
    snapshot: Snapshot,
) -> Job {
    let (device, info) = (&build.device, build.info());
    let specialisation = Specialisation {
        sub_group_size: info.uses_sub_groups.then(|| device.sub_group_size(info)),
        independent_sub_groups: device.info.sub_group_independent_forward_progress,
        interior_pointers: snapshot.interior_pointers,
        constants: snapshot.constants,
    };
    let built = build.built.clone();
    let compile =
        move |name: &str, variant: &_| built.executable.kernel(name, variant, exec::host::target());
    let version = build.state.version_for(&mut range, specialisation, compile);
    let reaches_shared =
        device.supports_svm() && (build.state.pointer_bits == 64 || device.always_32_bit());
    Job {
        kernel: build.state.clone(),
        version,
        range,
        args: snapshot.block,
        bindings: snapshot.bindings,
        shared: reaches_shared.then(|| context.shared_memory().clone() as Arc<dyn SharedMemory>),
        enqueuer: None,
        rules: check::enabled().then(|| {
            Box::new(Rules {
                guards: snapshot.guards,
                finished: Finished::default(),
                sub_group_size: device.sub_group_size(info),
                source_line: Box::new(move |line| {
                    check::line_of(snapshot.program.as_ref()?.source()?, line)
                }),
            })
        }),
        // The host has one switch for both precisions, and only the option lets `double` flush.
        flush_denormals: build.built.executable.flags.denorms_are_zero
            || (device.flushes_denormals() && device.info.double_fp_config == 0),
        printf_limit: device.info.printf_buffer_size,
    }
}

/// The local size that `prepare` would choose. The specification gives both the same errors.
pub fn suggest_local_size(queue: &Queue, kernel: &Kernel, sizes: &Sizes) -> Result<[usize; 3]> {
    sizes.suggest(Snapshot::take(queue, kernel)?.0)
}

/// Puts an argument's name before the cause of its error.
pub fn blame(kernel: &KernelInfo, index: usize, error: Error) -> Error {
    let ArgInfo {
        type_name, name, ..
    } = &kernel.args[index];
    let (kernel, cause) = (&kernel.name, error.message);
    Error::new(
        error.code,
        format!("argument {index} (`{type_name} {name}`) of kernel `{kernel}`: {cause}"),
    )
}

/// A kernel's arguments at the time of a launch.
#[derive(Default)]
pub(super) struct Snapshot {
    block: Vec<u8>,
    bindings: Vec<Binding>,
    owners: Vec<Arc<AnyObject>>,
    constants: Vec<(u32, ArgConstant)>,
    interior_pointers: bool,
    local_memory: u64,
    /// In checking mode: the program, and a guard for each argument.
    program: Option<Arc<Program>>,
    guards: Vec<Guard>,
}

impl Snapshot {
    /// For a kernel whose every argument points to the start of its binding.
    pub fn of_pointers(kernel: &KernelInfo, bindings: Vec<Binding>) -> Self {
        Self {
            block: vec![0; kernel.args_size as usize],
            bindings,
            ..Self::default()
        }
    }

    fn take<'a>(queue: &Queue, kernel: &'a Kernel) -> Result<(&'a KernelBuild, Self)> {
        queue.check_on_host()?;
        queue.context().check_same(kernel.context(), "kernel")?;
        let build = kernel.build_for(queue.device())?;
        let (info, values) = (build.info(), kernel.args());
        let mut snapshot = Self {
            block: vec![0; info.args_size as usize],
            bindings: Vec::with_capacity(values.len()),
            local_memory: build.local_memory(&values),
            program: check::enabled().then(|| kernel.program().clone()),
            ..Self::default()
        };
        for (index, (arg, value)) in info.args.iter().zip(values.iter()).enumerate() {
            let binding = snapshot.bind(queue.context(), &build.device, arg, value);
            snapshot
                .bindings
                .push(binding.map_err(|error| blame(info, index, error))?);
        }
        Ok((build, snapshot))
    }

    fn bind(
        &mut self,
        context: &Context,
        device: &Device,
        arg: &ArgInfo,
        value: &Argument,
    ) -> Result<Binding> {
        let released = |code| Error::new(code, "its value has been released");
        let index = self.bindings.len() as u32;
        Ok(match value {
            Argument::Unset => bail!(CL_INVALID_KERNEL_ARGS, "it is not set"),
            Argument::Value(bytes) => self.store(arg, bytes),
            &Argument::Local(size) => Binding::Local { size },
            &Argument::Sampler(bits) => {
                self.constants.push((index, ArgConstant::Sampler(bits)));
                self.store(arg, &u64::from(bits).to_le_bytes())
            }
            Argument::Queue(queue) => {
                let queue = queue
                    .upgrade()
                    .ok_or_else(|| released(CL_INVALID_DEVICE_QUEUE))?;
                let number = queue.identity.handle() as u64;
                self.owners.push(queue);
                self.store(arg, &number.to_le_bytes())
            }
            Argument::Memory(memory) => {
                let memory = memory
                    .upgrade()
                    .ok_or_else(|| released(CL_INVALID_MEM_OBJECT))?;
                check_memory(device, arg.kind, &memory)?;
                if check::enabled() {
                    self.guards.resize_with(index as usize, Guard::default);
                    self.guards.push(Guard {
                        read_only: memory.flags & CL_MEM_READ_ONLY != 0,
                        write_only: memory.flags & CL_MEM_WRITE_ONLY != 0,
                        mapped: memory.mapped_ranges(),
                    });
                }
                let image = memory.image().map(Image::layout);
                if let Some(ImageLayout {
                    channel_order: order,
                    channel_type,
                    ..
                }) = image
                {
                    self.constants.push((
                        index,
                        ArgConstant::ImageFormat {
                            order,
                            channel_type,
                        },
                    ));
                }
                let (host, size, image) = (
                    memory.data(),
                    memory.reach() as u64,
                    image.unwrap_or_default(),
                );
                self.owners.push(memory);
                Binding::Memory { host, size, image }
            }
            &Argument::Address(address) => {
                ensure!(
                    address == 0 || device.supports_svm(),
                    CL_INVALID_OPERATION,
                    "this device has no shared memory"
                );
                // An allocation that has been freed since leaves a pointer to nothing.
                let (mut host, mut size) = (address as *mut u8, 0);
                if let Some(block) = shared_block(context, address) {
                    (host, size) = (block.start(), block.size as u64);
                    self.owners.push(block);
                }
                let offset = (address - host.addr()) as u64;
                self.interior_pointers |= offset > 0;
                self.store(arg, &offset.to_le_bytes());
                Binding::Memory {
                    host,
                    size,
                    image: ImageLayout::default(),
                }
            }
        })
    }

    fn store(&mut self, arg: &ArgInfo, bytes: &[u8]) -> Binding {
        self.block[arg.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Binding::Value
    }
}

/// The SVM or USM allocation that `address` points into or just past.
pub fn shared_block(context: &Context, address: usize) -> Option<Arc<super::memory::SharedBlock>> {
    let (shared, before) = (context.shared_memory(), address.checked_sub(1)?);
    shared
        .containing(address)
        .or_else(|| shared.containing(before))
}

/// An object can suit one device of its context and not another.
fn check_memory(device: &Device, kind: ArgKind, memory: &Memory) -> Result<()> {
    let (origin, align) = (
        memory.origin(),
        device.info.mem_base_addr_align as usize / 8,
    );
    ensure!(
        origin.is_multiple_of(align.max(1)),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "sub-buffer origin {origin} is no multiple of this device's {align}"
    );
    match (kind, memory.image()) {
        (ArgKind::Pointer(Space::Constant), _) => {
            let (size, limit) = (memory.size() as u64, device.info.max_constant_buffer_size);
            ensure!(
                size <= limit,
                CL_OUT_OF_RESOURCES,
                "a constant buffer of {size} bytes is over this device's {limit}"
            );
        }
        (ArgKind::Image(_, access), Some(image)) => {
            image.check_size(device)?;
            image.check_format(
                device,
                match access {
                    ImageAccess::Read => CL_MEM_READ_ONLY,
                    ImageAccess::Write => CL_MEM_WRITE_ONLY,
                    ImageAccess::ReadWrite => CL_MEM_KERNEL_READ_AND_WRITE,
                },
            )?;
        }
        _ => {}
    }
    Ok(())
}
