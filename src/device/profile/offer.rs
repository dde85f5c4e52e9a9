//! Reduces what a profile claims to what softgen can do, so that an imported device too does all
//! that it reports.

use super::FormatSet;
use crate::device::registry::{self, Overrides};
use crate::device::{Device, Driver, GIB, ImageFormat, KIB, MIB, Query, Value, Version, withheld};
use opencl_sys::*;
use std::collections::{BTreeMap, BTreeSet};

const MAX_GROUP_SIZE: u64 = 8192;
/// A kernel reaches an allocation through a 32-bit offset.
const MAX_ALLOCATION: u64 = 4 * GIB - 8 * KIB;
const MAX_IMAGE_EXTENT: u64 = 1 << 20;

const CEILINGS: &[(cl_device_info, u64)] = &[
    (CL_DEVICE_MAX_WORK_GROUP_SIZE, MAX_GROUP_SIZE),
    (CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, MAX_GROUP_SIZE),
    (CL_DEVICE_MAX_MEM_ALLOC_SIZE, MAX_ALLOCATION),
    (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, MAX_ALLOCATION),
    // The compiler lays out no more than this.
    (CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 256 * MIB),
    // With 32-bit pointers, local memory has 15 MiB of addresses.
    (CL_DEVICE_LOCAL_MEM_SIZE, 8 * MIB),
    (CL_DEVICE_PRINTF_BUFFER_SIZE, 64 * MIB),
    (CL_DEVICE_MAX_PARAMETER_SIZE, MIB),
    (CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, i32::MAX as u64),
    (CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE2D_MAX_WIDTH, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE2D_MAX_HEIGHT, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE3D_MAX_WIDTH, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE3D_MAX_HEIGHT, MAX_IMAGE_EXTENT),
    (CL_DEVICE_IMAGE3D_MAX_DEPTH, MAX_IMAGE_EXTENT),
];

/// Of these, softgen can do the bits that some built-in device has.
const CAPABILITIES: &[cl_device_info] = &[
    CL_DEVICE_SVM_CAPABILITIES,
    CL_DEVICE_EXECUTION_CAPABILITIES,
    CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
    CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
    CL_DEVICE_FEATURE_CAPABILITIES_INTEL,
    CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
    CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
    CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
    CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
    CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL,
];

/// Returns a line for each kind of thing that it took away.
pub(super) fn reduce(device: &mut Device) -> Vec<String> {
    let mut chips: Vec<_> = registry::chips().collect();
    chips.dedup_by_key(|chip| (chip.driver, chip.template));
    let built_in: Vec<Device> = chips
        .iter()
        .map(|c| c.device(Overrides::default()))
        .collect();

    let mut changes = reduce_numbers(device, &built_in);
    changes.extend(reduce_sub_group_sizes(device, &built_in));
    changes.extend(reduce_extensions(device, &built_in));
    changes.extend(reduce_formats(device, &built_in));
    settle(device);
    withheld::remove_from(device);
    changes
}

fn reduce_numbers(device: &mut Device, built_in: &[Device]) -> Vec<String> {
    let mut changes = Vec::new();
    let mut lower = |id, offer: &dyn Fn(&Query, u64) -> u64| {
        let query = Query::by_id(id)?;
        let value = (query.get)(device);
        let (claimed, set) = (value.number()?, query.set?);
        let offered = offer(query, claimed);
        if offered != claimed {
            set(&mut device.info, value.with_number(offered));
            changes.push(format!("{} is {offered} in place of {claimed}", query.name));
        }
        Some(())
    };
    for &(id, ceiling) in CEILINGS {
        lower(id, &|_, claimed| claimed.min(ceiling));
    }
    for &id in CAPABILITIES {
        lower(id, &|query, claimed| {
            let all = built_in
                .iter()
                .filter_map(|known| Value::number(&(query.get)(known)));
            claimed & all.fold(0, |bits, more| bits | more)
        });
    }
    changes
}

fn reduce_sub_group_sizes(device: &mut Device, built_in: &[Device]) -> Option<String> {
    let unknown = |size: &mut usize| {
        !built_in
            .iter()
            .any(|d| d.info.sub_group_sizes.contains(size))
    };
    let dropped: Vec<usize> = device
        .info
        .sub_group_sizes
        .extract_if(.., unknown)
        .collect();
    (!dropped.is_empty()).then(|| format!("the sub-group sizes {dropped:?} are left out"))
}

fn reduce_extensions(device: &mut Device, built_in: &[Device]) -> Option<String> {
    // The loader ignores a platform without it.
    device.extensions.push("cl_khr_icd".into());
    let mut seen = BTreeSet::new();
    device.extensions.retain(|name| seen.insert(name.clone()));
    let unknown = |name: &mut String| !built_in.iter().any(|known| known.has_extension(name));
    let dropped: Vec<String> = device.extensions.extract_if(.., unknown).collect();
    (!dropped.is_empty()).then(|| format!("these extensions are left out: {}", dropped.join(" ")))
}

fn reduce_formats(device: &mut Device, built_in: &[Device]) -> Option<String> {
    let key = |f: &ImageFormat| (f.image_type, f.order, f.channel_type);
    let mut known = BTreeMap::new();
    for format in built_in.iter().flat_map(|device| &device.image_formats) {
        *known.entry(key(format)).or_default() |= format.access;
    }
    // What a device has only from the one it is based on needs no mention.
    let base = registry::find(device.pci_id, Some(device.driver))?;
    let inherited = base.real_device(Overrides::default()).image_formats == device.image_formats;
    if inherited && !device.has_extension("cl_khr_depth_images") {
        let depth = [CL_DEPTH, crate::device::formats::CL_DEPTH_STENCIL];
        device.image_formats.retain(|f| !depth.contains(&f.order));
    }
    let mut dropped = BTreeSet::new();
    device.image_formats.retain_mut(|format| {
        let offered: cl_mem_flags = known.get(&key(format)).copied().unwrap_or(0);
        if format.access & !offered != 0 && !inherited {
            dropped.insert(FormatSet::name(format));
        }
        format.access &= offered;
        format.access != 0 && device.info.image_support
    });
    let names = Vec::from_iter(dropped).join(" ");
    (!names.is_empty())
        .then(|| format!("these image formats are left out, for some or all uses: {names}"))
}

/// Makes values that the base device supplied agree with the profile's version and extensions.
fn settle(device: &mut Device) {
    let version = device.version;
    let (fp16, fp64) = (
        device.has_extension("cl_khr_fp16"),
        device.has_extension("cl_khr_fp64"),
    );
    let images_from_buffers = device.has_extension("cl_khr_image2d_from_buffer");
    let info = &mut device.info;
    if version < Version::V3_0 {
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
        info.double_fp_config = registry::FULL_FP_CONFIG;
    }
    if !fp16 && device.driver == Driver::Neo {
        info.half_fp_config = 0;
    }
    if !info.image_support {
        info.max_read_write_image_args = 0;
        device.extensions.retain(|name| !name.contains("image"));
    }
    if images_from_buffers {
        info.image_pitch_alignment = info.image_pitch_alignment.max(1);
        info.image_base_address_alignment = info.image_base_address_alignment.max(1);
    }
}
