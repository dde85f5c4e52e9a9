//! The child process, which loads the driver and makes the launches that it is sent.

use crate::common::*;
use crate::launch::{Kind, Launch, Memory, read_bytes, write_bytes};
use std::collections::HashMap;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};

/// The start of the reply for a launch that wrote beside one of its buffers.
pub const ESCAPED: &str = "the kernel wrote outside argument";
const GUARD_SIZE: usize = 4096;
const GUARD_BYTE: u8 = 0xa5;

/// Serves the socket that is stdin. A reply is an error, which may be empty, and then the memory.
pub fn serve() -> io::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut gpus = HashMap::new();
    while let Ok(header) = read_bytes(&mut socket) {
        let mut launch: Launch = serde_json::from_slice(&header)?;
        for _ in 0..launch.kinds.len() {
            launch.memory.push(read_bytes(&mut socket)?);
        }
        let gpu = gpus
            .entry(launch.device.clone())
            .or_insert_with(|| Gpu::new(&launch.device));
        match run(gpu, &launch) {
            Err(error) => write_bytes(&mut socket, error.as_bytes())?,
            Ok(memory) => {
                write_bytes(&mut socket, &[])?;
                for bytes in memory {
                    write_bytes(&mut socket, &bytes)?;
                }
            }
        }
    }
    Ok(())
}

fn run(gpu: &Gpu, launch: &Launch) -> Result<Memory, String> {
    let program = gpu.program(&launch.source);
    program
        .try_build(&launch.options)
        .map_err(|_| format!("the build failed: {}", program.log()))?;
    let kernel = program.kernel("k");
    let mut allocations = Vec::new();
    for (index, (&kind, bytes)) in (0..).zip(launch.kinds.iter().zip(&launch.memory)) {
        let allocation = Allocation::new(gpu, kind, bytes);
        allocation.pass_to(&kernel, index);
        allocations.push(allocation);
    }
    let finished = enqueue_and_wait(&kernel, launch);
    if let Some(index) = allocations
        .iter()
        .position(|each| !each.has_intact_guards())
    {
        return Err(format!("{ESCAPED} {index}"));
    }
    finished.map_err(|status| format!("the launch failed with {status}"))?;
    Ok(allocations.iter().map(Allocation::read).collect())
}

fn enqueue_and_wait(kernel: &Kernel, launch: &Launch) -> Result<(), cl_int> {
    let range = &launch.range;
    let mut event = null_mut();
    // SAFETY: each array has at least `dims` entries, and the event is set before it is used.
    unsafe {
        checked(clEnqueueNDRangeKernel(
            kernel.gpu.queue,
            kernel.raw,
            range.dims as u32,
            range.offset.as_ptr(),
            range.global.as_ptr(),
            range.local.as_ref().map_or(null(), |sizes| sizes.as_ptr()),
            0,
            null(),
            &mut event,
        ))?;
        let status = clWaitForEvents(1, &event);
        ok(clReleaseEvent(event));
        checked(status)
    }
}

/// The memory of one argument. A buffer uses the host's bytes, with a guard on either side.
struct Allocation<'a> {
    gpu: &'a Gpu,
    kind: Kind,
    host: Vec<u8>,
    /// The argument's part of `host`.
    span: std::ops::Range<usize>,
    /// The buffer or the SVM pointer, if there is one.
    raw: *mut c_void,
}

impl<'a> Allocation<'a> {
    fn new(gpu: &'a Gpu, kind: Kind, bytes: &[u8]) -> Self {
        let size = bytes.len();
        let mut host = vec![GUARD_BYTE; size + 3 * GUARD_SIZE];
        let start = GUARD_SIZE + host.as_ptr().align_offset(GUARD_SIZE);
        let span = start..start + size;
        host[span.clone()].copy_from_slice(bytes);
        let address = host[span.clone()].as_mut_ptr().cast();
        let raw = match kind {
            // SAFETY: the buffer is released before `host` is freed.
            Kind::Buffer => created(|e| unsafe {
                clCreateBuffer(gpu.context, CL_MEM_USE_HOST_PTR, size, address, e)
            })
            .unwrap(),
            // SAFETY: the copy blocks, and both sides have `size` bytes.
            Kind::Indirect => unsafe {
                let svm = clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, size, 0);
                copy_svm(gpu, svm, address, size);
                svm
            },
            Kind::Local | Kind::Value => null_mut(),
        };
        Self {
            gpu,
            kind,
            host,
            span,
            raw,
        }
    }

    fn pass_to(&self, kernel: &Kernel, index: u32) {
        let bytes = &self.host[self.span.clone()];
        let (size, address) = match self.kind {
            Kind::Buffer | Kind::Indirect => self.raw.size_and_address(),
            Kind::Local => (bytes.len(), null()),
            Kind::Value => (bytes.len(), bytes.as_ptr().cast()),
        };
        // SAFETY: `address` is null or has `size` bytes.
        unsafe {
            ok(clSetKernelArg(kernel.raw, index, size, address));
            if self.kind == Kind::Indirect {
                ok(clSetKernelExecInfo(
                    kernel.raw,
                    CL_KERNEL_EXEC_INFO_SVM_PTRS,
                    size,
                    address,
                ));
            }
        }
    }

    fn has_intact_guards(&self) -> bool {
        let guards = [&self.host[..self.span.start], &self.host[self.span.end..]];
        guards
            .iter()
            .all(|&guard| guard == vec![GUARD_BYTE; guard.len()])
    }

    fn read(&self) -> Vec<u8> {
        let size = self.span.len();
        let mut bytes = vec![0u8; size];
        let to = bytes.as_mut_ptr().cast();
        match self.kind {
            // SAFETY: the read blocks, and `bytes` has `size` bytes.
            Kind::Buffer => ok(unsafe {
                clEnqueueReadBuffer(
                    self.gpu.queue,
                    self.raw,
                    CL_TRUE,
                    0,
                    size,
                    to,
                    0,
                    null(),
                    null_mut(),
                )
            }),
            // SAFETY: both sides have `size` bytes.
            Kind::Indirect => unsafe { copy_svm(self.gpu, to, self.raw, size) },
            Kind::Local | Kind::Value => (),
        }
        bytes
    }
}

impl Drop for Allocation<'_> {
    fn drop(&mut self) {
        match self.kind {
            // SAFETY: this owns the one reference.
            Kind::Buffer => ok(unsafe { clReleaseMemObject(self.raw) }),
            // SAFETY: the launch that used the memory has ended.
            Kind::Indirect => unsafe { clSVMFree(self.gpu.context, self.raw) },
            Kind::Local | Kind::Value => (),
        }
    }
}

/// # Safety
///
/// Both pointers must lead to `size` bytes.
unsafe fn copy_svm(gpu: &Gpu, to: *mut c_void, from: *const c_void, size: usize) {
    // SAFETY: the copy blocks, and the caller vouches for the pointers.
    ok(unsafe { clEnqueueSVMMemcpy(gpu.queue, CL_TRUE, to, from, size, 0, null(), null_mut()) });
}
