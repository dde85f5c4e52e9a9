//! The bytes that a memory object shares with its sub-buffers and with the images made from it.
//!
//! An integrated GPU works in host memory, so the host sees the bytes that kernels use, and
//! `CL_MEM_USE_HOST_PTR` uses the application's very pointer. On a discrete GPU the host sees a
//! *mirror*: a copy with the same layout, which only map and unmap bring up to date. Under the
//! freedom `memory` of `--vary`, every GPU has mirrors, and new memory holds junk.

use super::backing::{ALIGN, Backing};
use super::reservation::Reservation;
use super::shared::SharedAllocation;
use crate::Result;
use crate::check::unwritten::{Followed, HostWrites};
use crate::exec::Junk;
use crate::runtime::context::Context;
use opencl_sys::{CL_MAP_FAILURE, CL_MEM_FORCE_HOST_MEMORY_INTEL, cl_mem_flags};
use std::sync::{Arc, OnceLock};

pub struct Storage {
    /// This comes first, because it must be dropped before the bytes are.
    _followed: Option<Followed>,
    device: Backing,
    /// The mirror, if the host sees a copy. It is allocated when it is first needed.
    mirror: Option<OnceLock<Backing>>,
    size: usize,
    /// The SVM or USM allocation in which a `CL_MEM_USE_HOST_PTR` pointer lies.
    shared: Option<Arc<SharedAllocation>>,
    /// Inside a shared allocation there is none, because that has its own.
    _reservation: Option<Reservation>,
}

impl Storage {
    /// Allocates `size` bytes, or adopts those at `host`.
    ///
    /// # Safety
    /// `host` must be valid for reading and writing `size` bytes until the storage is dropped.
    pub unsafe fn new(
        context: &Context,
        size: usize,
        flags: cl_mem_flags,
        host: Option<*mut u8>,
    ) -> Result<Self> {
        let shared = host.and_then(|host| context.shared_memory().containing(host.addr()));
        let on_host = flags & CL_MEM_FORCE_HOST_MEMORY_INTEL != 0;
        let reservation = match shared {
            Some(_) => None,
            None => Reservation::new(context.devices(), size, on_host)?,
        };
        let has_copies = Junk::get().is_some() || context.any_device(|device| device.is_discrete());
        let mirrored = has_copies && !on_host && shared.is_none();
        let (device, mirror) = match host.map(Backing::borrowed) {
            Some(host) if mirrored => {
                let device = Backing::zeroed(size, ALIGN)?;
                // SAFETY: both have `size` bytes, and new memory overlaps no other.
                unsafe { device.start().copy_from_nonoverlapping(host.start(), size) };
                (device, Some(host.into()))
            }
            Some(host) => (host, None),
            None => (allocate(size)?, mirrored.then(OnceLock::new)),
        };
        let is_followed = host.is_none() && context.checker().is_some();
        Ok(Self {
            _followed: is_followed
                .then(|| Followed::new(device.start(), size, HostWrites::Announced)),
            device,
            mirror,
            size,
            shared,
            _reservation: reservation,
        })
    }

    /// Returns the first of the bytes that kernels use.
    pub fn device_start(&self) -> *mut u8 {
        self.device.start()
    }

    /// Returns the first of the bytes that the host sees. This fails if there is no room for them.
    pub fn host_start(&self) -> Result<*mut u8> {
        let Some(mirror) = &self.mirror else {
            return Ok(self.device_start());
        };
        if let Some(backing) = mirror.get() {
            return Ok(backing.start());
        }
        let backing = allocate(self.size).map_err(|error| error.with_code(CL_MAP_FAILURE))?;
        Ok(mirror.get_or_init(|| backing).start())
    }

    pub fn is_mirrored(&self) -> bool {
        self.mirror.is_some()
    }

    pub fn shared_allocation(&self) -> Option<&SharedAllocation> {
        self.shared.as_deref()
    }
}

fn allocate(size: usize) -> Result<Backing> {
    let backing = Backing::zeroed(size, ALIGN)?;
    // SAFETY: the backing is new, and has `size` bytes.
    unsafe { backing.fill_with_junk(size) };
    Ok(backing)
}
