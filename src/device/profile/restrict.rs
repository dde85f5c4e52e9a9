//! Reduces what a profile claims to a consistent device that softgen can emulate, so that an
//! imported device, like a built-in one, does everything that it reports.

use super::format_sets::FormatSet;
use crate::device::description::FULL_FP_CONFIG;
use crate::device::formats::{CL_DEPTH_STENCIL, ImageFormat};
use crate::device::generation::Generation;
use crate::device::gpu::Device;
use crate::device::implemented::{self, Removals};
use crate::device::version::Version;
use opencl_sys::*;
use std::collections::BTreeSet;

/// Restricts `device`, and returns a line for each kind of thing that it lost. `base_formats` are
/// the image formats of the built-in device that the profile is based on.
pub(super) fn restrict(
    device: &mut Device,
    base_formats: &[ImageFormat],
    inherits_extensions: bool,
) -> Vec<String> {
    // The ICD loader ignores a platform that lacks this extension.
    device.extensions.push("cl_khr_icd".into());
    let mut seen = BTreeSet::new();
    device.extensions.retain(|name| seen.insert(name.clone()));

    let has_matrix_functions = device.has_extension("cl_intel_subgroup_matrix_multiply_accumulate");
    if device.generation <= Generation::Gen12 && !has_matrix_functions {
        device.info.feature_capabilities &= !CL_DEVICE_FEATURE_FLAG_DPAS_INTEL;
    }

    let inherits_formats = device.image_formats == base_formats;
    let mut removals = implemented::restrict(device);
    // The loss of what the profile did not ask for is not worth a message.
    if inherits_extensions {
        removals.extensions.clear();
    }
    if inherits_formats {
        removals.image_formats.clear();
        if !device.has_extension("cl_khr_depth_images") {
            let depth = [CL_DEPTH, CL_DEPTH_STENCIL];
            device.image_formats.retain(|f| !depth.contains(&f.order));
        }
    }
    make_consistent(device);
    implemented::update_derived_lists(device);
    if device.driver.rules.platform_has_device_extensions {
        device.platform_info.extensions = device.extensions.clone();
    }
    describe(&removals)
}

fn describe(removals: &Removals) -> Vec<String> {
    let mut lines = Vec::new();
    for number in &removals.numbers {
        lines.push(format!(
            "{} is {} in place of {}",
            number.query.name, number.offered, number.claimed
        ));
    }
    if !removals.sub_group_sizes.is_empty() {
        let sizes = &removals.sub_group_sizes;
        lines.push(format!("the sub-group sizes {sizes:?} are left out"));
    }
    if !removals.extensions.is_empty() {
        let names = removals.extensions.join(" ");
        lines.push(format!("these extensions are left out: {names}"));
    }
    if !removals.image_formats.is_empty() {
        let names: BTreeSet<String> = removals.image_formats.iter().map(FormatSet::name).collect();
        let names = Vec::from_iter(names).join(" ");
        lines.push(format!(
            "these image formats are left out, for some or all uses: {names}"
        ));
    }
    lines
}

/// Makes the values that the base device supplied agree with the profile's version and extensions.
fn make_consistent(device: &mut Device) {
    let version = device.version;
    let fp16 = device.has_extension("cl_khr_fp16");
    let fp64 = device.has_extension("cl_khr_fp64");
    let images_from_buffers = device.has_extension("cl_khr_image2d_from_buffer");
    let info = &mut device.info;
    if version < Version::V3_0 {
        // Before OpenCL 3.0, the version alone decides whether a device has these features.
        let required = version >= Version::V2_0;
        info.non_uniform_work_group_support = required;
        info.work_group_collective_functions_support = required;
        info.generic_address_space_support = required;
        info.pipe_support = true;
    } else if info.device_enqueue_capabilities == 0 {
        info.queue_on_device_properties = 0;
    }
    info.pipe_support &= info.max_pipe_args != 0 && info.generic_address_space_support;
    if !fp64 {
        info.double_fp_config = 0;
    } else if info.double_fp_config == 0 {
        info.double_fp_config = FULL_FP_CONFIG;
    }
    if !fp16 && !device.driver.rules.reports_half_config_without_fp16 {
        info.half_fp_config = 0;
    }
    if !info.image_support {
        info.max_read_write_image_args = 0;
        device.image_formats.clear();
        device.extensions.retain(|name| !name.contains("image"));
    }
    if images_from_buffers {
        info.image_pitch_alignment = info.image_pitch_alignment.max(1);
        info.image_base_address_alignment = info.image_base_address_alignment.max(1);
    }
}
