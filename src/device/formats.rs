//! Image formats.

use super::Device;
use opencl_sys::*;

// From `cl_khr_gl_depth_images`. NEO lists these formats without that extension.
pub const CL_DEPTH_STENCIL: cl_channel_order = 0x10be;
pub const CL_UNORM_INT24: cl_channel_type = 0x10df;

/// A format that one type of image can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImageFormat {
    pub image_type: cl_mem_object_type,
    pub order: cl_channel_order,
    pub channel_type: cl_channel_type,
    /// The access flags under which it is listed: some of [`ImageFormat::ANY_ACCESS`].
    pub access: cl_mem_flags,
}

impl ImageFormat {
    pub const ANY_ACCESS: cl_mem_flags =
        CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_KERNEL_READ_AND_WRITE;

    pub const ALL_TYPES: &[cl_mem_object_type] = &[
        CL_MEM_OBJECT_IMAGE2D,
        CL_MEM_OBJECT_IMAGE3D,
        CL_MEM_OBJECT_IMAGE2D_ARRAY,
        CL_MEM_OBJECT_IMAGE1D,
        CL_MEM_OBJECT_IMAGE1D_ARRAY,
        CL_MEM_OBJECT_IMAGE1D_BUFFER,
    ];
}

impl Device {
    /// What `clGetSupportedImageFormats` lists, in order. Only the access bits of `flags` count,
    /// and none means `CL_MEM_READ_WRITE`.
    pub fn formats(
        &self,
        image_type: cl_mem_object_type,
        flags: cl_mem_flags,
    ) -> impl Iterator<Item = &ImageFormat> {
        let access = match flags & ImageFormat::ANY_ACCESS {
            0 => CL_MEM_READ_WRITE,
            access => access,
        };
        self.image_formats
            .iter()
            .filter(move |f| f.image_type == image_type && f.access & access == access)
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
}

/// Formats that a driver lists together: channel orders, each with its channel types.
pub(super) struct FormatGroup {
    pub image_types: &'static [cl_mem_object_type],
    pub access: cl_mem_flags,
    pub formats: &'static [(cl_channel_order, &'static [cl_channel_type])],
}

/// Every channel type from `CL_UNORM_INT8` to `CL_FLOAT` that is not packed.
pub(super) const PLAIN_TYPES: &[cl_channel_type] = &[
    CL_UNORM_INT8,
    CL_UNORM_INT16,
    CL_SIGNED_INT8,
    CL_SIGNED_INT16,
    CL_SIGNED_INT32,
    CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16,
    CL_UNSIGNED_INT32,
    CL_HALF_FLOAT,
    CL_FLOAT,
];

pub(super) const SRGB: FormatGroup = FormatGroup {
    image_types: ImageFormat::ALL_TYPES,
    access: CL_MEM_READ_ONLY,
    formats: &[(CL_sRGBA, &[CL_UNORM_INT8]), (CL_sBGRA, &[CL_UNORM_INT8])],
};

pub(super) fn expand<'a>(groups: impl IntoIterator<Item = &'a FormatGroup>) -> Vec<ImageFormat> {
    let mut all = Vec::new();
    for group in groups {
        for &(order, channel_types) in group.formats {
            for &channel_type in channel_types {
                all.extend(group.image_types.iter().map(|&image_type| ImageFormat {
                    image_type,
                    order,
                    channel_type,
                    access: group.access,
                }));
            }
        }
    }
    all
}
