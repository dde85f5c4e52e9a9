//! The rules that `cl_intel_planar_yuv` and `cl_intel_packed_yuv` have for new images.

use super::prelude::*;
use crate::runtime::memory::{Format, Image};

/// Checks the flags and the shape of a new image, if it has a YUV format.
pub(super) fn check_new(
    context: &Context,
    image: &Image,
    flags: cl_mem_flags,
    has_parent: bool,
) -> Result<()> {
    let is_planar = image.format.is_planar_yuv();
    if !is_planar && !image.format.is_packed_yuv() {
        return Ok(());
    }
    let extension = match is_planar {
        true => "cl_intel_planar_yuv",
        false => "cl_intel_packed_yuv",
    };
    ensure!(
        context.any_device(|device| device.has_extension(extension)),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "channel order {:#x} needs {extension}",
        image.format.order
    );
    let [width, height, _] = image.size;
    if is_planar {
        ensure!(
            !has_parent,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an NV12 image cannot be made from a mem_object"
        );
        ensure_or_tolerate!(
            &context.devices()[0],
            PlanarHostAccess,
            flags & CL_MEM_HOST_NO_ACCESS != 0,
            CL_INVALID_VALUE,
            "an NV12 image lacks CL_MEM_HOST_NO_ACCESS"
        );
        ensure!(
            (width | height).is_multiple_of(4),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an NV12 image has {width} by {height} pixels, but both must be multiples of 4"
        );
    } else {
        ensure!(
            flags & CL_MEM_READ_ONLY != 0,
            CL_INVALID_VALUE,
            "a packed YUV image lacks CL_MEM_READ_ONLY"
        );
        ensure!(
            width.is_multiple_of(2),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a packed YUV image has the odd width {width}"
        );
    }
    ensure!(
        image.image_type == CL_MEM_OBJECT_IMAGE2D,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "a YUV image must be a 2D image"
    );
    Ok(())
}

/// Returns the plane of an NV12 image that `desc` selects by its depth, after the plane's offset.
pub(super) fn plane(
    planar: &Image,
    desc: &cl_image_desc,
    format: Format,
) -> Result<(usize, Image)> {
    ensure!(
        desc.image_type == CL_MEM_OBJECT_IMAGE2D && desc.num_mip_levels <= 1,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "a plane of an NV12 image must be a 2D image without mipmaps"
    );
    let [width, height, _] = planar.size;
    let (offset, size, order, name) = match desc.image_depth {
        0 => (0, planar.size, CL_R, "CL_R"),
        1 => (
            planar.slice_pitch,
            [width / 2, height / 2, 1],
            CL_RG,
            "CL_RG",
        ),
        other => bail!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_depth is {other}, but an NV12 image has the planes 0 and 1"
        ),
    };
    ensure!(
        format.order == order && matches!(format.channel_type, CL_UNORM_INT8 | CL_UNSIGNED_INT8),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "this plane of an NV12 image needs {name} with CL_UNORM_INT8 or CL_UNSIGNED_INT8"
    );
    let plane = Image::packed(CL_MEM_OBJECT_IMAGE2D, format, size, 1)?;
    Ok((offset, plane.with_pitches([planar.row_pitch, 0])?))
}

/// Returns an image whose rows include those of the second plane, if `image` has one.
pub(super) fn with_all_planes(mut image: Image) -> Image {
    if image.format.is_planar_yuv() {
        image.slice_pitch = image.bytes();
        image.size[1] += image.size[1] / 2;
    }
    image
}
