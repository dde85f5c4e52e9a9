//! The devices that can be emulated, and what each reports.
//!
//! A [`Device`] is plain data. It is assembled in layers (what a driver reports everywhere, then the
//! generation, the template, the chip, and last a spec's overrides or an imported profile), and the
//! same data answers queries, configures the compiler and sets the limits that are enforced.

mod beignet;
mod features;
mod formats;
mod info;
mod language;
mod neo;
mod platform;
pub mod profile;
pub mod registry;
pub mod spec;
mod withheld;

pub use formats::{CL_DEPTH_STENCIL, CL_UNORM_INT24, ImageFormat};
pub use info::{Info, Needs, QUERIES, Query, QueueFamily, Value};
pub use language::{Language, Version};
pub use platform::{Platform, PlatformInfo, platforms};
pub use registry::Driver;

use crate::handle::Identity;
use opencl_sys::*;
use softgen_abi::program::KernelInfo;

/// One emulated GPU.
#[derive(Debug)]
pub struct Device {
    pub identity: Identity,
    /// The device spec that names it in full, such as `0x1912@neo`.
    pub spec: String,
    /// Its position in the process's device spec.
    pub index: usize,
    /// The driver whose rules it follows. Like the next three, an imported device has this from
    /// the built-in device that it is based on.
    pub driver: Driver,
    pub pci_id: u16,
    /// 7, 75, 8, 9, 11 or 12.
    pub generation: u32,
    pub template: &'static str,
    /// The OpenCL version that `info.version` starts with.
    pub version: Version,
    pub platform_info: PlatformInfo,
    /// The reported names and limits. A 1.2 device may report 2.0 limits, so ask the `supports_`
    /// methods before using those.
    pub info: Info,
    /// In reported order, as are the other lists.
    pub extensions: Vec<String>,
    /// The `__opencl_c_*` features of OpenCL C 3.0; empty on an older device.
    pub features: Vec<String>,
    pub built_in_kernels: Vec<String>,
    pub image_formats: Vec<ImageFormat>,
    pub queue_families: Vec<QueueFamily>,
    /// Bytes that the real compiler could spill for each thread. Shown, never enforced.
    pub scratch_size: u32,
    /// Under Beignet, the hardware threads that can share local memory and a barrier.
    threads_per_subslice: Option<u32>,
}

impl Device {
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|known| known == name)
    }

    /// The device has memory of its own, so the host only ever sees copies of its buffers.
    pub fn is_discrete(&self) -> bool {
        !self.info.host_unified_memory
    }

    /// It comes from a profile, whose path is its spec.
    pub fn is_imported(&self) -> bool {
        self.spec.starts_with('/')
    }

    pub fn supports_svm(&self) -> bool {
        self.version >= Version::V2_0 && self.info.svm_capabilities != 0
    }

    pub fn supports_usm(&self) -> bool {
        self.has_extension("cl_intel_unified_shared_memory")
    }

    pub fn supports_pipes(&self) -> bool {
        self.version >= Version::V2_0 && self.info.pipe_support
    }

    pub fn supports_device_enqueue(&self) -> bool {
        self.version >= Version::V2_0 && self.info.queue_on_device_properties != 0
    }

    pub fn supports_read_write_images(&self) -> bool {
        self.version >= Version::V2_0 && self.info.max_read_write_image_args != 0
    }

    /// Single-precision denormals are flushed to zero.
    pub fn flushes_denormals(&self) -> bool {
        self.info.single_fp_config & CL_FP_DENORM == 0
    }

    /// No kernel on this device has 64-bit pointers, so its SVM must lie below 4 GiB.
    pub fn always_32_bit(&self) -> bool {
        self.pointer_bits(self.newest_language()) == 32
    }

    /// The SIMD width that the real compiler would give `kernel`, which is its sub-group size.
    pub fn sub_group_size(&self, kernel: &KernelInfo) -> u32 {
        match (kernel.required_sub_group_size, kernel.required_group_size) {
            (Some(size), _) => size,
            _ if !kernel.uses_sub_groups => self.driver.simd_width(),
            // OpenCV's and CLBlast's gemm kernels take a row of such a group for one sub-group.
            (None, Some([8, _, _])) => 8,
            (None, _) => 16,
        }
    }

    /// `CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE`: the SIMD width, or twice that where EUs run
    /// in pairs.
    pub fn preferred_group_multiple(&self, kernel: &KernelInfo) -> usize {
        let multiple = self.info.preferred_work_group_size_multiple;
        let scaled = multiple * self.sub_group_size(kernel) as usize;
        (scaled / self.driver.simd_width() as usize).max(1)
    }

    /// `CL_KERNEL_WORK_GROUP_SIZE`. A kernel `cooperates` if it has local memory or a barrier, which
    /// under Beignet confines a work-group to the threads of one subslice.
    pub fn max_kernel_group_size(&self, kernel: &KernelInfo, cooperates: bool) -> usize {
        const MAX_THREADS: u32 = 64;
        let threads = match self.threads_per_subslice {
            None => return self.info.max_work_group_size,
            Some(threads) if cooperates => threads.min(MAX_THREADS),
            Some(_) => MAX_THREADS,
        };
        let items = threads as usize * self.sub_group_size(kernel) as usize;
        items.min(self.info.max_work_group_size)
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

/// The names whose condition holds.
fn present(names: &[(&str, bool)]) -> Vec<String> {
    let kept = names.iter().filter(|(_, present)| *present);
    kept.map(|&(name, _)| name.to_owned()).collect()
}

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
