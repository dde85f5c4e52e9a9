//! Image formats, and the compact form in which the device tables list them.

use opencl_sys::*;

// These two come from `cl_khr_gl_depth_images`, but NEO lists them without that extension.
pub const CL_DEPTH_STENCIL: cl_channel_order = 0x10be;
pub const CL_UNORM_INT24: cl_channel_type = 0x10df;

/// A format that one type of image can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImageFormat {
    pub image_type: cl_mem_object_type,
    pub order: cl_channel_order,
    pub channel_type: cl_channel_type,
    /// The access flags under which the format is listed, a subset of [`ImageFormat::ANY_ACCESS`].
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

    /// Returns what identifies the format within a device's list: everything but the access flags.
    pub fn key(&self) -> (cl_mem_object_type, cl_channel_order, cl_channel_type) {
        (self.image_type, self.order, self.channel_type)
    }
}

/// Formats that are listed for the same image types under the same access flags.
pub(super) struct FormatGroup {
    pub image_types: &'static [cl_mem_object_type],
    pub access: cl_mem_flags,
    /// The channel orders, each with its channel types.
    pub formats: &'static [(cl_channel_order, &'static [cl_channel_type])],
}

impl FormatGroup {
    /// Returns whether the group lists `format`, under whatever access flags.
    pub fn contains(&self, format: &ImageFormat) -> bool {
        self.image_types.contains(&format.image_type)
            && self.formats.iter().any(|(order, channel_types)| {
                *order == format.order && channel_types.contains(&format.channel_type)
            })
    }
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

pub(super) const SNORM_TYPES: &[cl_channel_type] = &[CL_SNORM_INT8, CL_SNORM_INT16];

pub(super) const UNORM_AND_FLOAT_TYPES: &[cl_channel_type] =
    &[CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT];

/// The sRGB formats, which Beignet and NEO list alike.
pub(super) const SRGB: FormatGroup = FormatGroup {
    image_types: ImageFormat::ALL_TYPES,
    access: CL_MEM_READ_ONLY,
    formats: &[(CL_sRGBA, &[CL_UNORM_INT8]), (CL_sBGRA, &[CL_UNORM_INT8])],
};

/// Returns each format of `groups` for each of its image types, in order.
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
