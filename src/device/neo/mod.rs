//! Describes chips as the releases of NEO do.
//!
//! A chip's values are built up in layers: what the release reports for every chip, then the
//! architecture, then the template, and last the overrides of a device spec.

mod architectures;
mod engines;
mod evidence;
mod later_templates;
mod lists;
mod names;
mod templates;
mod xe_architectures;

pub(super) use engines::{engines_22_43, engines_26_31};
pub(super) use later_templates::LATER;
pub(super) use lists::{extensions_22_43, extensions_26_31};
pub(super) use names::{knows_22_43, knows_26_31, name_22_43, name_26_31};
pub(super) use templates::{GEN8_TO_GEN11, TGL_AND_DG1};

use super::description::{
    ChipEntry, Description, FULL_FP_CONFIG, Overrides, PlatformInfo, common_info,
};
use super::driver;
use super::generation::Generation;
use super::info::{DeviceInfo, QueueFamily};
use super::units::{KIB, MIB};
use super::version::Version;
use architectures::Architecture;
use engines::QUEUE_PROPERTIES;
use opencl_sys::*;
use templates::Template;

/// The values that differ between the releases of NEO.
pub(super) struct Release {
    pub driver_version: &'static str,
    pub platform_name: &'static str,
    /// The version of the conformance tests that the release passed.
    pub conformance_version: &'static str,
    pub il_version: &'static str,
    pub spir_versions: &'static str,
    /// The tables of templates that the release takes its chips from.
    pub tables: &'static [&'static [Template]],
    /// Returns whether the release accepts a chip of those tables, given its PCI ID.
    pub knows: fn(u16, &Architecture) -> bool,
    /// Returns the extensions of an architecture, in the order in which the release lists them.
    pub extensions: fn(&Architecture) -> Vec<String>,
    pub engines: fn(&Architecture) -> Vec<QueueFamily>,
    /// Forms `CL_DEVICE_NAME` from a chip's PCI ID and its name in the table.
    pub device_name: fn(u16, &str, &Architecture) -> String,
    /// Returns the size of the cache, in KiB.
    pub cache_kib: fn(&Template) -> u64,
    /// Returns whether atomics work on USM that belongs to the host.
    pub host_usm_atomics: fn(&Architecture) -> bool,
    /// Forms `CL_DEVICE_IP_VERSION_INTEL`.
    pub ip_version: fn(&Architecture) -> u32,
    /// Returns how many bytes of the computer's RAM an integrated GPU may use.
    pub usable_ram: fn(u64) -> u64,
    /// The preferred and native width of `double` vectors on a GPU that has no `double`.
    pub double_vector_width_without_fp64: u32,
}

const USM_ACCESS: u64 =
    CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;

impl driver::Release for Release {
    fn chips(&self) -> Vec<ChipEntry> {
        let templates = self.templates().enumerate();
        let chips = templates.flat_map(|(template_index, template)| {
            let chips = template.chips.iter();
            let known = chips.filter(|chip| (self.knows)(chip.0, template.architecture));
            known.map(move |&(pci_id, name)| ChipEntry {
                pci_id,
                name,
                generation: template.architecture.generation,
                template: template.name,
                template_index,
            })
        });
        chips.collect()
    }

    fn assumed_queries(&self, chip: &ChipEntry, overrides: Overrides) -> Vec<cl_device_info> {
        evidence::assumed(self.template(chip), chip.pci_id, overrides)
    }

    fn describe(&self, chip: &ChipEntry, overrides: Overrides, ram: u64) -> Description {
        let template = self.template(chip);
        let architecture = template.architecture;
        let seen = evidence::seen(chip.pci_id);
        let seen_memory = seen.and_then(|seen| Some(seen.card_mib? * MIB));
        let clock = overrides.clock.or(seen.and_then(|seen| seen.clock));
        let usable = match seen_memory.or(architecture.card_memory) {
            Some(size) => size * 95 / 100,
            None => (self.usable_ram)(ram).min(architecture.max_memory),
        };
        let memory = overrides.memory.unwrap_or(usable) / 4096 * 4096;
        let allocation = match architecture.large_allocations {
            true => memory,
            false => (memory / 2).min(architecture.max_allocation),
        };
        let info = DeviceInfo {
            name: (self.device_name)(chip.pci_id, chip.name, architecture),
            id: chip.pci_id.into(),
            max_compute_units: overrides.eus.unwrap_or(template.eus),
            max_clock_frequency: clock.unwrap_or(architecture.clock),
            num_slices: template.slices,
            num_sub_slices_per_slice: template.subslices,
            global_mem_cache_size: (self.cache_kib)(template) * KIB,
            global_mem_size: memory,
            max_mem_alloc_size: allocation,
            max_constant_buffer_size: allocation,
            global_variable_preferred_total_size: only_if(
                architecture.opencl_2,
                allocation as usize,
            ),
            image_max_buffer_size: only_if(architecture.images, allocation as usize / 16),
            ..self.architecture_info(architecture)
        };
        let extensions = (self.extensions)(architecture);
        Description {
            version: Version::V3_0,
            platform_info: PlatformInfo {
                name: self.platform_name.into(),
                vendor: info.vendor.clone(),
                version: "OpenCL 3.0 ".into(),
                icd_suffix: "INTEL".into(),
                extensions: extensions.clone(),
            },
            info,
            extensions,
            image_formats: lists::image_formats(architecture),
            queue_families: (self.engines)(architecture),
            scratch_size: architecture.scratch_size as u32,
            simd: Some(architecture.simd),
            threads_per_subslice: None,
        }
    }
}

impl Release {
    fn template(&self, chip: &ChipEntry) -> &'static Template {
        let template = self.templates().nth(chip.template_index);
        template.expect("the chip is one of this release's")
    }

    fn templates(&self) -> impl Iterator<Item = &'static Template> {
        self.tables.iter().copied().flatten()
    }

    /// Returns what the release reports for every chip of an architecture.
    fn architecture_info(&self, architecture: &Architecture) -> DeviceInfo {
        let base = match architecture.images {
            true => with_images(self.release_info(), architecture),
            false => without_images(self.release_info()),
        };
        let after_gen12 = architecture.generation > Generation::Gen12;
        let widths = architecture.simd.widths.iter().rev();
        let sub_group_sizes: Vec<usize> = widths.map(|&(width, _)| width as usize).collect();
        let minimal_atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
        let c11_atomics = only_if(
            architecture.opencl_2,
            CL_DEVICE_ATOMIC_ORDER_ACQ_REL
                | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
                | CL_DEVICE_ATOMIC_SCOPE_DEVICE
                | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
        );
        let double_vector_width = if architecture.fp64 {
            1
        } else {
            self.double_vector_width_without_fp64
        };
        DeviceInfo {
            ip_version: (self.ip_version)(architecture),
            num_eus_per_sub_slice: architecture.eus_per_subslice,
            num_threads_per_eu: architecture.threads_per_eu,
            feature_capabilities: only_if(architecture.dp4a, CL_DEVICE_FEATURE_FLAG_DP4A_INTEL)
                | only_if(architecture.dpas, CL_DEVICE_FEATURE_FLAG_DPAS_INTEL),
            max_work_item_sizes: [architecture.max_group_size; 3],
            max_work_group_size: architecture.max_group_size,
            preferred_work_group_size_multiple: architecture.preferred_multiple,
            max_num_sub_groups: only_if(
                architecture.opencl_2,
                (architecture.max_group_size / sub_group_sizes[0]) as u32,
            ),
            sub_group_sizes,
            sub_group_independent_forward_progress: architecture.independent_sub_groups,
            work_group_collective_functions_support: architecture.opencl_2,
            generic_address_space_support: architecture.opencl_2,
            single_fp_config: FULL_FP_CONFIG
                | only_if(
                    architecture.fp64 || after_gen12,
                    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
                ),
            double_fp_config: only_if(architecture.fp64, FULL_FP_CONFIG),
            preferred_vector_width_double: double_vector_width,
            native_vector_width_double: double_vector_width,
            address_bits: architecture.address_bits,
            host_unified_memory: architecture.card_memory.is_none(),
            atomic_memory_capabilities: minimal_atomics | c11_atomics,
            atomic_fence_capabilities: minimal_atomics
                | c11_atomics
                | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
                | only_if(architecture.opencl_2, CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
            max_global_variable_size: only_if(architecture.opencl_2, base.max_global_variable_size),
            local_mem_size: architecture.local_memory,
            global_mem_cacheline_size: architecture.cache_line,
            host_mem_capabilities: match (self.host_usm_atomics)(architecture) {
                true => USM_ACCESS,
                false => CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL,
            },
            cross_device_shared_mem_capabilities: only_if(after_gen12, USM_ACCESS),
            pipe_support: architecture.pipes,
            max_pipe_args: only_if(architecture.pipes, base.max_pipe_args),
            pipe_max_active_reservations: only_if(
                architecture.pipes,
                base.pipe_max_active_reservations,
            ),
            pipe_max_packet_size: only_if(architecture.pipes, base.pipe_max_packet_size),
            profiling_timer_resolution: architecture.timer_resolution,
            ..base
        }
    }

    /// Returns what the release reports for every chip. The trailing spaces are NEO's own.
    fn release_info(&self) -> DeviceInfo {
        DeviceInfo {
            vendor: "Intel(R) Corporation".into(),
            version: "OpenCL 3.0 NEO ".into(),
            driver_version: self.driver_version.into(),
            opencl_c_version: "OpenCL C 1.2 ".into(),
            latest_conformance_version_passed: self.conformance_version.into(),
            il_version: self.il_version.into(),
            spir_versions: self.spir_versions.into(),
            non_uniform_work_group_support: true,
            preferred_vector_width_long: 1,
            preferred_vector_width_half: 8,
            preferred_vector_width_float: 1,
            native_vector_width_char: 16,
            native_vector_width_long: 1,
            native_vector_width_float: 1,
            half_fp_config: FULL_FP_CONFIG,
            preferred_platform_atomic_alignment: 64,
            preferred_global_atomic_alignment: 64,
            preferred_local_atomic_alignment: 64,
            max_parameter_size: 2048,
            printf_buffer_size: 4 * MIB as usize,
            queue_on_host_properties: QUEUE_PROPERTIES,
            execution_capabilities: CL_EXEC_KERNEL,
            device_mem_capabilities: USM_ACCESS,
            single_device_shared_mem_capabilities: USM_ACCESS,
            ..common_info()
        }
    }
}

fn with_images(base: DeviceInfo, architecture: &Architecture) -> DeviceInfo {
    DeviceInfo {
        image_base_address_alignment: 4,
        image_pitch_alignment: 4,
        image2d_max_width: 16384,
        image2d_max_height: 16384,
        image3d_max_width: architecture.image3d_size,
        image3d_max_height: architecture.image3d_size,
        planar_yuv_max_width: 16384,
        planar_yuv_max_height: architecture.planar_yuv_height,
        max_write_image_args: 128,
        max_read_write_image_args: 128,
        ..base
    }
}

fn without_images(base: DeviceInfo) -> DeviceInfo {
    DeviceInfo {
        image_support: false,
        max_samplers: 0,
        max_read_image_args: 0,
        image_max_array_size: 0,
        image3d_max_depth: 0,
        ..base
    }
}

/// Returns `value` if `condition` holds, and zero otherwise.
fn only_if<T: Default>(condition: bool, value: T) -> T {
    if condition { value } else { T::default() }
}
