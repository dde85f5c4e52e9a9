//! Compares the devices with the recorded output of the real drivers. Only the names in
//! [`NOT_REPORTED`] may be missing.

use crate::common::*;
use crate::{rows, stdout};
use std::fs;

/// The extensions, built-in kernels, queries and channel orders that the real drivers have and
/// softgen does not. The driver's own list is of what it does have, so each list checks the other.
pub const NOT_REPORTED: &[&str] = &[
    // Sharing with OpenGL and DMA buffers
    "cl_khr_gl_sharing",
    "cl_khr_gl_depth_images",
    "cl_khr_gl_event",
    "cl_khr_gl_msaa_sharing",
    "cl_khr_external_memory",
    // Extensions that have no specification
    "cl_intel_dot_accumulate",
    "cl_intel_subgroup_extended_block_read",
    // VA-API sharing
    "cl_intel_va_api_media_sharing",
    "cl_intel_sharing_format_query",
    // AVC and advanced motion estimation
    "cl_intel_device_side_avc_motion_estimation",
    "cl_intel_spirv_device_side_avc_motion_estimation",
    "cl_intel_advanced_motion_estimation",
    "block_advanced_motion_estimate_check_intel",
    "block_advanced_motion_estimate_bidirectional_check_intel",
    "CL_DEVICE_ME_VERSION_INTEL",
    "CL_DEVICE_AVC_ME_VERSION_INTEL",
    "CL_DEVICE_AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL",
    "CL_DEVICE_AVC_ME_SUPPORTS_PREEMPTION_INTEL",
];

#[test]
fn the_fidelity_page_names_everything_that_is_not_reported() {
    let page = include_str!("../../docs/reference/fidelity.md");
    for name in NOT_REPORTED {
        assert!(page.contains(&format!("`{name}`")), "the page lacks {name}");
    }
}

/// Returns the lines of `clinfo --raw` that are about the driver, as names and values.
fn entries(text: &str) -> Vec<(&str, &str)> {
    let lines = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("[OCLICD"));
    let entries = lines.map(|line| {
        let line = line
            .strip_prefix('[')
            .map_or(line, |rest| rest.split_once(']').unwrap().1);
        let (name, value) = line.trim_start().split_once(' ').unwrap();
        (name, value.trim_start())
    });
    entries.collect()
}

/// Returns what softgen should report where the real driver reported `value`.
fn expected(name: &str, value: &str) -> String {
    let is_offered = |item: &&str| {
        let item = item.split(':').next().unwrap();
        !NOT_REPORTED.contains(&item) && !item.starts_with("__cl_")
    };
    let offered_items = |separator| {
        let items: Vec<&str> = value.split(separator).filter(is_offered).collect();
        items.join(separator)
    };
    match name {
        "CL_PLATFORM_VERSION" => format!(
            "{} (softgen {})",
            value.trim_end(),
            env!("CARGO_PKG_VERSION")
        ),
        "CL_DEVICE_LUID_KHR" => "0000-000000000000".into(),
        "CL_DEVICE_BUILT_IN_KERNELS" => offered_items(";"),
        _ => offered_items(" "),
    }
}

/// Returns whether the host has the 16 GiB of RAM with which the real drivers' output was recorded.
fn has_ample_ram() -> bool {
    // SAFETY: `sysconf` has no preconditions.
    let size = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    size >= 16 << 30
}

#[test]
fn clinfo_prints_what_it_does_for_the_real_drivers() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/devices/expected");
    let mut compared = 0;
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let file_name = file.file_name().into_string().unwrap();
        let Some(stem) = file_name.strip_suffix(".raw.txt") else {
            continue;
        };
        let [driver, release, _, id] = stem.split('-').collect::<Vec<_>>()[..] else {
            panic!("{stem} is not driver-version-family-id");
        };
        let recording = fs::read_to_string(file.path()).unwrap();
        let real = entries(&recording);
        let recorded = |name| real.iter().find(|entry| entry.0 == name).unwrap().1;
        let mut spec = format!("{id}@{driver}");
        if driver == "neo" {
            // The simulated kernel interface gave NEO no clock frequency.
            spec += &format!("-{release},clock=0");
        }
        // Max was recorded without a kernel interface, and so with a size that no card has.
        if !has_ample_ram() || id == "0bda" {
            spec += &format!(",mem={}", recorded("CL_DEVICE_GLOBAL_MEM_SIZE"));
        }

        let output = stdout(&["run", "--device", &spec, "clinfo", "--raw"]);
        // clinfo prints wrong capabilities for queue families, so the next test checks those.
        let is_compared = |name: &&str| {
            !NOT_REPORTED.contains(name) && *name != "CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL"
        };
        let ours: Vec<_> = entries(&output)
            .into_iter()
            .filter(|e| is_compared(&e.0))
            .collect();
        let real: Vec<_> = real.iter().filter(|entry| is_compared(&entry.0)).collect();
        for (&(name, value), &&(real_name, real_value)) in ours.iter().zip(&real) {
            let wanted = expected(real_name, real_value);
            assert_eq!((name, value), (real_name, &*wanted), "{stem}");
        }
        assert_eq!(ours.len(), real.len(), "{stem}");
        compared += 1;
    }
    assert_eq!(compared, 18);
}

#[test]
fn dg1_has_a_render_and_a_copy_engine() {
    const QUEUE_FAMILIES: cl_uint = 0x418b;
    let bytes = try_info::<[u64; 11]>(clGetDeviceInfo, device(DG1), QUEUE_FAMILIES).unwrap();
    let count_and_name = |name: &[u8; 4]| 1 | u64::from(u32::from_le_bytes(*name)) << 32;
    let starts: Vec<&[u64]> = bytes.iter().map(|entry| &entry[..3]).collect();
    let expected = [
        [3, 0, count_and_name(b"rcs\0")],
        [3, 0x300_270d, count_and_name(b"bcs\0")],
    ];
    assert_eq!(starts, expected);
}

fn format_name(format: [u32; 2]) -> String {
    const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH \
                          DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA";
    const TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 565 555 101010 SIGNED_INT8 \
                         SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 \
                         HALF_FLOAT FLOAT UNORM_INT24";
    let name = |names: &'static str, index| names.split(' ').nth(index as usize).unwrap();
    let order = match format[0] {
        0x410e => "NV12_INTEL",
        0x4076.. => name(
            "YUYV_INTEL UYVY_INTEL YVYU_INTEL VYUY_INTEL",
            format[0] - 0x4076,
        ),
        order => name(ORDERS, order - CL_R),
    };
    format!("{order}/{}", name(TYPES, format[1] - CL_SNORM_INT8))
}

fn formats(gpu: &Gpu, image_type: &str, access: &str) -> Vec<String> {
    let types = ["2d", "3d", "2d_array", "1d", "1d_array", "1d_buffer"];
    let image_type =
        CL_MEM_OBJECT_IMAGE2D + types.iter().position(|&t| t == image_type).unwrap() as u32;
    let flags = match access {
        "read_only" => CL_MEM_READ_ONLY,
        "write_only" => CL_MEM_WRITE_ONLY,
        "read_write" => CL_MEM_READ_WRITE,
        _ => CL_MEM_KERNEL_READ_AND_WRITE,
    };
    let mut list = [[0u32; 2]; 100];
    let mut count = 0;
    // SAFETY: a format is two words, and the list has room for 100.
    ok(unsafe {
        clGetSupportedImageFormats(
            gpu.context,
            flags,
            image_type,
            100,
            list.as_mut_ptr().cast(),
            &mut count,
        )
    });
    list[..count as usize]
        .iter()
        .copied()
        .map(format_name)
        .collect()
}

#[test]
fn image_formats_are_the_real_ones_in_their_order() {
    for row in rows(include_str!("expected/image-formats.tsv")) {
        let specs: &[&str] = match (row[0], row[1]) {
            ("beignet", _) => &[IVB, BDW, SKL, SKL_1_4],
            (_, "bxt glk") => &[BXT_NEO],
            _ => &[SKL_NEO, TGL, DG1],
        };
        let order = |format: &str| format!("CL_{}", format.split('/').next().unwrap());
        let real: Vec<&str> = row[4]
            .split(' ')
            .filter(|f| !NOT_REPORTED.contains(&&*order(f)))
            .collect();
        for spec in specs {
            let gpu = Gpu::new(spec);
            for image_type in row[2].split(' ') {
                for access in row[3].split(' ') {
                    assert_eq!(
                        formats(&gpu, image_type, access),
                        real,
                        "{spec} {image_type} {access}"
                    );
                }
            }
        }
    }
}
