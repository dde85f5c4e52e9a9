//! Counts allocations against each device's global memory, across all contexts.

use crate::Result;
use crate::device::{self, Device};
use crate::error::bail;
use crate::runtime::queue::Deferral;
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

/// The number of bytes in use on each device, by the device's index.
static USED: LazyLock<Vec<AtomicU64>> = LazyLock::new(|| {
    let devices = device::platforms()
        .iter()
        .flat_map(|platform| &platform.devices);
    devices.map(|_| AtomicU64::new(0)).collect()
});

/// A share of one device's global memory, which is given back on drop.
pub struct Reservation {
    used: &'static AtomicU64,
    size: u64,
}

impl Reservation {
    /// Reserves `size` bytes on the first of `devices` that has room. Bytes that must stay `on_host`
    /// take nothing from a discrete GPU, and so need no reservation.
    pub fn new(devices: &[Arc<Device>], size: usize, on_host: bool) -> Result<Option<Self>> {
        if on_host && devices.iter().any(|device| device.is_discrete()) {
            return Ok(None);
        }
        let size = size as u64;
        if let Some(deferral) = Deferral::get() {
            deferral.note_allocation(size, devices[0].info.global_mem_size);
        }
        for device in devices {
            let used = &USED[device.index];
            let fits = |total: &u64| *total <= device.info.global_mem_size;
            let add = |before: u64| before.checked_add(size).filter(fits);
            if used.fetch_update(Relaxed, Relaxed, add).is_ok() {
                return Ok(Some(Self { used, size }));
            }
        }
        let used = USED[devices[0].index].load(Relaxed);
        let limit = devices[0].info.global_mem_size;
        bail!(
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{size} bytes more than the {used} in use is over this device's {limit}"
        )
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.used.fetch_sub(self.size, Relaxed);
    }
}
