//! What the real drivers report and softgen does not, because it does not work here.
//!
//! Deleting an entry of [`WITHHELD`] makes it appear on exactly the devices that really have it.

use super::Device;
use opencl_sys::*;

pub struct Withheld {
    pub what: &'static str,
    /// Its extensions, OpenCL C features and built-in kernels.
    pub names: &'static [&'static str],
    /// Removes whatever else a device reports of it.
    clear: fn(&mut Device),
}

pub static WITHHELD: &[Withheld] = &[
    Withheld {
        what: "SPIR-V",
        names: &[
            "cl_khr_il_program",
            "cl_khr_spirv_no_integer_wrap_decoration",
            "cl_intel_spirv_device_side_avc_motion_estimation",
            "cl_intel_spirv_media_block_io",
            "cl_intel_spirv_subgroups",
        ],
        clear: |device| device.info.il_version.clear(),
    },
    Withheld {
        what: "mipmaps",
        names: &["cl_khr_mipmap_image", "cl_khr_mipmap_image_writes"],
        clear: |_| {},
    },
    Withheld {
        what: "YUV images",
        names: &["cl_intel_planar_yuv", "cl_intel_packed_yuv"],
        clear: |device| {
            let yuv = [
                CL_NV12_INTEL,
                CL_YUYV_INTEL,
                CL_UYVY_INTEL,
                CL_YVYU_INTEL,
                CL_VYUY_INTEL,
            ];
            device.image_formats.retain(|f| !yuv.contains(&f.order));
        },
    },
    Withheld {
        what: "VA-API sharing",
        names: &[
            "cl_intel_va_api_media_sharing",
            "cl_intel_sharing_format_query",
        ],
        clear: |_| {},
    },
    Withheld {
        what: "AVC and advanced motion estimation",
        names: &[
            "cl_intel_device_side_avc_motion_estimation",
            "cl_intel_advanced_motion_estimation",
            "block_advanced_motion_estimate_check_intel",
            "block_advanced_motion_estimate_bidirectional_check_intel",
        ],
        clear: |_| {},
    },
];

pub fn contains(name: &str) -> bool {
    WITHHELD.iter().any(|entry| entry.names.contains(&name))
}

pub(super) fn remove_from(device: &mut Device) {
    for list in [
        &mut device.extensions,
        &mut device.features,
        &mut device.built_in_kernels,
        &mut device.platform_info.extensions,
    ] {
        list.retain(|name| !contains(name));
    }
    for entry in WITHHELD {
        (entry.clear)(device);
    }
}
