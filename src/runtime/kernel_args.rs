//! The values of a kernel's arguments, and what each kind of argument accepts.

use super::memory::{Memory, MemoryKind};
use super::queue::Queue;
use crate::device::Leniency;
use crate::error::{bail, ensure};
use crate::runtime::tolerate::tolerate;
use crate::{Error, Result};
use opencl_sys::*;
use softgen_abi::program::{ArgInfo, ArgKind, ImageAccess, ImageKind, KernelInfo};
use std::sync::{Arc, Weak};

/// The value of one argument. Objects are held weakly, because the specification forbids a kernel
/// to keep its arguments alive. Only a launch does that.
#[derive(Clone)]
pub enum Argument {
    Unset,
    Value(Vec<u8>),
    Memory(Weak<Memory>),
    /// A null pointer, or a pointer into SVM or USM.
    Address(usize),
    /// The size of a local allocation, in bytes.
    Local(u64),
    /// A sampler, as the `CLK_*` bits of OpenCL C.
    Sampler(u32),
    Queue(Weak<Queue>),
}

impl Argument {
    /// Returns `memory` as the value of a pointer, image or pipe argument, if it fits that `kind`.
    pub fn memory(kind: ArgKind, memory: &Arc<Memory>) -> Result<Self> {
        match (kind, &memory.kind) {
            (ArgKind::Pointer(_), MemoryKind::Buffer)
            | (ArgKind::Pipe(_), MemoryKind::Pipe { .. }) => {}
            (ArgKind::Image(wanted, access), MemoryKind::Image(image)) => {
                let is_depth = image.format.is_depth();
                let (image_type, needs_depth) = image_type(wanted);
                ensure!(
                    image.image_type == image_type && (is_depth || !needs_depth),
                    CL_INVALID_MEM_OBJECT,
                    "it is given an image of another type"
                );
                let (forbidden, flag) = match access {
                    ImageAccess::Read => (CL_MEM_WRITE_ONLY, "write-only"),
                    ImageAccess::Write => (CL_MEM_READ_ONLY, "read-only"),
                    ImageAccess::ReadWrite => (
                        CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                        "not both readable and writable",
                    ),
                };
                if memory.flags & forbidden != 0 {
                    let leniency = match access {
                        ImageAccess::ReadWrite => Leniency::ReadWriteImage,
                        _ => Leniency::OneWayImage,
                    };
                    tolerate(&memory.context().devices()[0], leniency, || {
                        let message =
                            format!("the access qualifier rules out an image that is {flag}");
                        Error::new(CL_INVALID_ARG_VALUE, message)
                    })?;
                }
            }
            (_, MemoryKind::Buffer) => bail!(CL_INVALID_MEM_OBJECT, "it is given a buffer"),
            (_, MemoryKind::Image(_)) => bail!(CL_INVALID_MEM_OBJECT, "it is given an image"),
            (_, MemoryKind::Pipe { .. }) => bail!(CL_INVALID_MEM_OBJECT, "it is given a pipe"),
        }
        Ok(Self::Memory(Arc::downgrade(memory)))
    }
}

/// Puts the names of an argument and of its kernel before the message of `error`.
pub fn name_argument(kernel: &KernelInfo, index: usize, error: Error) -> Error {
    let ArgInfo {
        type_name, name, ..
    } = &kernel.args[index];
    let kernel = &kernel.name;
    let cause = error.message;
    Error::new(
        error.code,
        format!("argument {index} (`{type_name} {name}`) of kernel `{kernel}`: {cause}"),
    )
}

/// Returns the type of image that an argument takes, and whether that must be a depth image.
fn image_type(kind: ImageKind) -> (cl_mem_object_type, bool) {
    match kind {
        ImageKind::D1 => (CL_MEM_OBJECT_IMAGE1D, false),
        ImageKind::D1Array => (CL_MEM_OBJECT_IMAGE1D_ARRAY, false),
        ImageKind::D1Buffer => (CL_MEM_OBJECT_IMAGE1D_BUFFER, false),
        ImageKind::D2 => (CL_MEM_OBJECT_IMAGE2D, false),
        ImageKind::D2Array => (CL_MEM_OBJECT_IMAGE2D_ARRAY, false),
        ImageKind::D2Depth => (CL_MEM_OBJECT_IMAGE2D, true),
        ImageKind::D2ArrayDepth => (CL_MEM_OBJECT_IMAGE2D_ARRAY, true),
        ImageKind::D3 => (CL_MEM_OBJECT_IMAGE3D, false),
    }
}
