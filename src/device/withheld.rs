//! What the real drivers report and softgen does not, because it does not work here.
//!
//! Deleting an entry of [`WITHHELD`] makes it appear on exactly the devices that really have it.

use super::Device;
use opencl_sys::*;

struct Withheld {
    /// Its extensions. The features and built-in kernels that they imply go with them.
    extensions: &'static [&'static str],
    /// Removes whatever else a device reports of it.
    clear: fn(&mut Device),
}

static WITHHELD: &[Withheld] = &[
    // SPIR-V
    Withheld {
        extensions: &[
            "cl_khr_il_program",
            "cl_khr_spirv_no_integer_wrap_decoration",
            "cl_intel_spirv_device_side_avc_motion_estimation",
            "cl_intel_spirv_media_block_io",
            "cl_intel_spirv_subgroups",
        ],
        clear: |device| device.info.il_version.clear(),
    },
    // Mipmaps
    Withheld {
        extensions: &["cl_khr_mipmap_image", "cl_khr_mipmap_image_writes"],
        clear: |_| {},
    },
    // YUV images
    Withheld {
        extensions: &["cl_intel_planar_yuv", "cl_intel_packed_yuv"],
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
    // VA-API sharing
    Withheld {
        extensions: &[
            "cl_intel_va_api_media_sharing",
            "cl_intel_sharing_format_query",
        ],
        clear: |_| {},
    },
    // AVC and advanced motion estimation
    Withheld {
        extensions: &[
            "cl_intel_device_side_avc_motion_estimation",
            "cl_intel_advanced_motion_estimation",
        ],
        clear: |_| {},
    },
];

pub(super) fn contains(name: &str) -> bool {
    WITHHELD
        .iter()
        .any(|entry| entry.extensions.contains(&name))
}

pub(super) fn remove_from(device: &mut Device) {
    for list in [&mut device.extensions, &mut device.platform_info.extensions] {
        list.retain(|name| !contains(name));
    }
    for entry in WITHHELD {
        (entry.clear)(device);
    }
    device.derive_lists();
}
