//! An emulated device, and the capabilities and kernel limits that follow from its values.

use super::description::PlatformInfo;
use super::driver::Driver;
use super::formats::{CL_DEPTH_STENCIL, ImageFormat};
use super::generation::Generation;
use super::info::{DeviceInfo, QueueFamily};
use super::simd::SimdFigures;
use super::version::Version;
use crate::handle::Identity;
use opencl_sys::*;
use softgen_abi::frame::LARGE_SURFACE;

/// One emulated GPU.
///
/// An imported device takes its driver, PCI ID, generation and template from the built-in device
/// that its profile is based on. Every list is in the order in which the driver reports it.
#[derive(Debug)]
pub struct Device {
    pub identity: Identity,
    /// The device spec that names the device in full, such as `0x1912@neo`.
    pub spec: String,
    /// The position of the device among those of this process.
    pub index: usize,
    /// The driver whose rules the device follows.
    pub driver: &'static Driver,
    pub pci_id: u16,
    pub generation: Generation,
    /// The name of the set of chips that the driver treats like this one.
    pub template: &'static str,
    /// The OpenCL version that `info.version` starts with.
    pub version: Version,
    pub platform_info: PlatformInfo,
    /// The reported names and limits. An OpenCL 1.2 device may report limits of OpenCL 2.0, so ask
    /// the `supports_` methods before using those.
    pub info: DeviceInfo,
    pub extensions: Vec<String>,
    /// The `__opencl_c_*` features of OpenCL C 3.0. An older device has none.
    pub features: Vec<String>,
    pub built_in_kernels: Vec<String>,
    pub image_formats: Vec<ImageFormat>,
    pub queue_families: Vec<QueueFamily>,
    /// The number of bytes that the real compiler can spill for each hardware thread.
    /// `softgen info` shows this limit, but nothing enforces it.
    pub scratch_size: u32,
    /// What decides a kernel's SIMD width, if the real compiler has been measured.
    pub simd: Option<&'static SimdFigures>,
    /// The number of hardware threads that can share local memory and a barrier, if the driver
    /// limits a kernel's work-groups by hardware threads.
    pub(super) threads_per_subslice: Option<u32>,
}

impl Device {
    pub fn takes_spirv(&self) -> bool {
        !self.info.il_version.is_empty() || self.has_extension("cl_khr_il_program")
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|known| known == name)
    }

    /// Returns whether the device has its own memory, so that the host sees only copies of buffers.
    pub fn is_discrete(&self) -> bool {
        !self.info.host_unified_memory
    }

    /// Returns whether the device comes from a profile. Its spec is then the profile's path.
    pub fn is_imported(&self) -> bool {
        self.spec.starts_with('/')
    }

    /// Returns whether a kernel needs `-cl-intel-greater-than-4GB-buffer-required` for a buffer of
    /// 4 GiB or more. NEO gives that option itself from Xe-HPC on.
    pub fn needs_large_buffer_option(&self) -> bool {
        self.is_intels()
            && self.generation < Generation::XeHpc
            && self.info.max_mem_alloc_size < LARGE_SURFACE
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

    /// Returns whether the device flushes single-precision denormals to zero.
    pub fn flushes_denormals(&self) -> bool {
        self.info.single_fp_config & CL_FP_DENORM == 0
    }

    /// Returns the formats that `clGetSupportedImageFormats` lists. Only the access bits of `flags`
    /// count, and having none of them means `CL_MEM_READ_WRITE`.
    pub fn formats(
        &self,
        image_type: cl_mem_object_type,
        flags: cl_mem_flags,
    ) -> impl Iterator<Item = &ImageFormat> {
        let has_no_access = flags & cl_mem_flags::from(CL_MEM_NO_ACCESS_INTEL) != 0;
        // For an image that kernels do not use, NEO lists what they can read, less these orders.
        let is_listed = move |order| {
            let is_special = matches!(
                order,
                CL_DEPTH | CL_DEPTH_STENCIL | CL_YUYV_INTEL..=CL_VYUY_INTEL
            );
            !(has_no_access && is_special)
        };
        let access = match flags & ImageFormat::ANY_ACCESS {
            0 if has_no_access => CL_MEM_READ_ONLY,
            0 => CL_MEM_READ_WRITE,
            access => access,
        };
        self.image_formats.iter().filter(move |f| {
            f.image_type == image_type && f.access & access == access && is_listed(f.order)
        })
    }

    pub fn supports_format(
        &self,
        image_type: cl_mem_object_type,
        flags: cl_mem_flags,
        format: &cl_image_format,
    ) -> bool {
        self.formats(image_type, flags).any(|f| {
            f.order == format.image_channel_order
                && f.channel_type == format.image_channel_data_type
        })
    }

    /// Returns `CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE`, which is the kernel's SIMD `width`,
    /// or twice that on a chip whose EUs run in pairs.
    pub fn preferred_group_multiple(&self, width: usize) -> usize {
        let scaled = self.info.preferred_work_group_size_multiple * width;
        (scaled / self.driver.rules.default_simd_width as usize).max(1)
    }

    /// Returns `CL_KERNEL_WORK_GROUP_SIZE`, and asks for the kernel's SIMD `width` only if that
    /// matters. A kernel `cooperates` if it has local memory or a barrier, which can confine a
    /// work-group to the hardware threads of one subslice.
    pub fn max_kernel_group_size(&self, width: impl FnOnce() -> usize, cooperates: bool) -> usize {
        const MAX_THREADS: u32 = 64;
        let threads = match self.threads_per_subslice {
            None => return self.info.max_work_group_size,
            Some(threads) if cooperates => threads.min(MAX_THREADS),
            Some(_) => MAX_THREADS,
        };
        let items = threads as usize * width();
        items.min(self.info.max_work_group_size)
    }
}
