//! Turns a kernel's arguments into what one launch needs of them, and checks them against the device.

use super::context::Context;
use super::kernel::{Kernel, KernelBuild};
use super::kernel_args::{Argument, name_argument};
use super::memory::{Image, Memory, check_origin};
use super::queue::Queue;
use crate::check::{HostLaunch, Restrictions};
use crate::device::Device;
use crate::error::{bail, ensure};
use crate::exec::Binding;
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
    /// The bytes that `Frame::args` will point to.
    pub args: Vec<u8>,
    /// The memory that each argument's surface covers.
    pub bindings: Vec<Binding>,
    /// The objects that keep the memory in `bindings` valid.
    pub owners: Vec<Arc<AnyObject>>,
    /// The image formats and samplers that the code may be specialised on, by argument index.
    pub constants: Vec<(u32, ArgConstant)>,
    /// Some pointer argument does not point to the start of its allocation.
    pub interior_pointers: bool,
    /// The bytes of local memory that the kernel's variables and arguments take.
    pub local_memory: u64,
    /// In checking mode, the host's launch that this one is, or descends from.
    pub host: Option<Arc<HostLaunch>>,
    /// In checking mode, the restrictions on each argument up to the last memory object.
    pub restrictions: Vec<Restrictions>,
}

impl Snapshot {
    /// Makes a snapshot in which every argument points to the start of its binding.
    pub fn of_pointers(kernel: &KernelInfo, bindings: Vec<Binding>) -> Self {
        Self {
            args: vec![0; kernel.args_size as usize],
            bindings,
            ..Self::default()
        }
    }

    /// Returns the kernel's build for the queue's device, and a snapshot of its arguments.
    pub fn take<'a>(queue: &Queue, kernel: &'a Kernel) -> Result<(&'a KernelBuild, Self)> {
        queue.check_on_host()?;
        queue.context().check_same(kernel.context(), "kernel")?;
        let build = kernel.build_for(queue.device())?;
        let info = build.info();
        let values = kernel.args();
        let mut snapshot = Self {
            args: vec![0; info.args_size as usize],
            bindings: Vec::with_capacity(values.len()),
            local_memory: build.local_memory(&values),
            ..Self::default()
        };
        for (index, (arg, value)) in info.args.iter().zip(values.iter()).enumerate() {
            let binding = snapshot.bind(queue.context(), &build.device, arg, value);
            let binding = binding.and_then(|binding| check_reach(build, binding));
            snapshot
                .bindings
                .push(binding.map_err(|error| name_argument(info, index, error))?);
        }
        Ok((build, snapshot))
    }

    /// Adds the next argument to the snapshot, and returns its binding.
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
                let number = queue.identity.number();
                self.owners.push(queue);
                self.store(arg, &number.to_le_bytes())
            }
            Argument::Memory(memory) => {
                let memory = memory
                    .upgrade()
                    .ok_or_else(|| released(CL_INVALID_MEM_OBJECT))?;
                check_memory(device, arg.kind, &memory)?;
                if context.checker().is_some() {
                    self.restrictions
                        .resize_with(index as usize, Restrictions::default);
                    self.restrictions.push(Restrictions {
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
                let binding = Binding::Memory {
                    host: memory.data(),
                    size: memory.surface_size() as u64,
                    image: image.unwrap_or_default(),
                };
                self.owners.push(memory);
                binding
            }
            &Argument::Address(address) => {
                ensure!(
                    address == 0 || device.supports_svm(),
                    CL_INVALID_OPERATION,
                    "this device has no shared memory"
                );
                // If the allocation has been freed since the argument was set, its surface is empty.
                let mut host = address as *mut u8;
                let mut size = 0;
                if let Some(allocation) = context.shared_memory().containing_or_ending_at(address) {
                    host = allocation.start();
                    size = allocation.size() as u64;
                    self.owners.push(allocation);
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

    /// Writes an argument's bytes, and returns the binding of an argument that is passed by value.
    fn store(&mut self, arg: &ArgInfo, bytes: &[u8]) -> Binding {
        self.args[arg.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Binding::Value
    }
}

/// Checks that the kernel's pointers are wide enough for a binding.
fn check_reach(build: &KernelBuild, binding: Binding) -> Result<Binding> {
    ensure!(
        build.state.pointer_bits == 64 || !binding.is_large(),
        CL_OUT_OF_RESOURCES,
        "it has 4 GiB or more, but the kernel has 32-bit pointers"
    );
    Ok(binding)
}

/// Checks a memory object against the device of a launch. It was valid for some device of its
/// context when it was created, but perhaps not for this one.
fn check_memory(device: &Device, kind: ArgKind, memory: &Memory) -> Result<()> {
    check_origin(device, memory.origin())?;
    match (kind, memory.image()) {
        (ArgKind::Pointer(Space::Constant), _) => {
            let size = memory.size() as u64;
            let limit = device.info.max_constant_buffer_size;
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
