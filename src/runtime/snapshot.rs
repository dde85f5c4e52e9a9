//! Turns a kernel's arguments into what one launch needs of them, and checks them against the device.

use super::context::Context;
use super::kernel::{Kernel, KernelBuild};
use super::kernel_args::{Argument, blame};
use super::memory::{Image, Memory, check_origin};
use super::program::Program;
use super::queue::Queue;
use crate::device::Device;
use crate::error::{bail, ensure};
use crate::exec::Binding;
use crate::exec::check::{self, Guard};
use crate::handle::AnyObject;
use crate::{Error, Result};
use opencl_sys::*;
use softgen_abi::frame::ImageLayout;
use softgen_abi::kernel::ArgConstant;
use softgen_abi::program::{ArgInfo, ArgKind, ImageAccess, KernelInfo, Space};
use std::sync::Arc;

/// A kernel's arguments at the time of a launch.
#[derive(Default)]
pub struct Snapshot {
    pub block: Vec<u8>,
    pub bindings: Vec<Binding>,
    pub owners: Vec<Arc<AnyObject>>,
    pub constants: Vec<(u32, ArgConstant)>,
    pub interior_pointers: bool,
    pub local_memory: u64,
    /// In checking mode: the program, and a guard for each argument.
    pub program: Option<Arc<Program>>,
    pub guards: Vec<Guard>,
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

    pub fn take<'a>(queue: &Queue, kernel: &'a Kernel) -> Result<(&'a KernelBuild, Self)> {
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
                if let Some(block) = context.shared_memory().pointed_to(address) {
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

/// An object can suit one device of its context and not another.
fn check_memory(device: &Device, kind: ArgKind, memory: &Memory) -> Result<()> {
    check_origin(device, memory.origin())?;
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
