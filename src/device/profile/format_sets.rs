//! Writes and reads image formats by name, grouped so that a list of hundreds fits on a screen.

use crate::device::formats::{CL_DEPTH_STENCIL, CL_UNORM_INT24, ImageFormat};
use crate::device::quote::quote;
use opencl_sys::*;
use serde::{Deserialize, Serialize};

/// A set of formats that several image types have under the same access flags. Each field is a list
/// of words, separated by spaces.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FormatSet {
    pub image_types: String,
    pub access: String,
    /// The formats, each written like `RGBA/UNORM_INT8`.
    pub formats: String,
}

/// A table of the names that profiles use for OpenCL's constants.
type Names = &'static [(&'static str, u32)];

macro_rules! names {
    ($($constant:ident)*) => { &[$((stringify!($constant).split_at("CL_".len()).1, $constant)),*] };
}

const ORDERS: Names = names! {
    CL_R CL_A CL_RG CL_RA CL_RGB CL_RGBA CL_BGRA CL_ARGB CL_ABGR CL_INTENSITY CL_LUMINANCE CL_Rx
    CL_RGx CL_RGBx CL_DEPTH CL_DEPTH_STENCIL CL_sRGB CL_sRGBx CL_sRGBA CL_sBGRA CL_NV12_INTEL
    CL_YUYV_INTEL CL_UYVY_INTEL CL_YVYU_INTEL CL_VYUY_INTEL
};

const CHANNEL_TYPES: Names = names! {
    CL_SNORM_INT8 CL_SNORM_INT16 CL_UNORM_INT8 CL_UNORM_INT16 CL_UNORM_INT24 CL_UNORM_SHORT_565
    CL_UNORM_SHORT_555 CL_UNORM_INT_101010 CL_UNORM_INT_101010_2 CL_SIGNED_INT8 CL_SIGNED_INT16
    CL_SIGNED_INT32 CL_UNSIGNED_INT8 CL_UNSIGNED_INT16 CL_UNSIGNED_INT32 CL_HALF_FLOAT CL_FLOAT
};

const IMAGE_TYPES: Names = &[
    ("1d", CL_MEM_OBJECT_IMAGE1D),
    ("1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY),
    ("1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER),
    ("2d", CL_MEM_OBJECT_IMAGE2D),
    ("2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY),
    ("3d", CL_MEM_OBJECT_IMAGE3D),
];

const ACCESS: Names = &[
    ("read_only", CL_MEM_READ_ONLY as u32),
    ("write_only", CL_MEM_WRITE_ONLY as u32),
    ("read_write", CL_MEM_READ_WRITE as u32),
    ("kernel_read_and_write", CL_MEM_KERNEL_READ_AND_WRITE as u32),
];

/// Returns the name of `value`, or the value in hexadecimal if it has none.
fn name_of(names: Names, value: u32) -> String {
    let found = names.iter().find(|entry| entry.1 == value);
    found.map_or_else(|| format!("{value:#x}"), |entry| entry.0.into())
}

fn value_of(names: Names, name: &str) -> Result<u32, String> {
    let found = names
        .iter()
        .find(|entry| entry.0 == name)
        .map(|entry| entry.1);
    found
        .or_else(|| u32::from_str_radix(name.strip_prefix("0x")?, 16).ok())
        .ok_or_else(|| format!("image_formats has the unknown name {}", quote(name)))
}

/// Lists the names of the values that are `wanted`.
fn words(names: Names, wanted: impl Fn(u32) -> bool) -> String {
    let chosen = names.iter().filter(|entry| wanted(entry.1));
    chosen.map(|entry| entry.0).collect::<Vec<_>>().join(" ")
}

impl FormatSet {
    pub fn name(format: &ImageFormat) -> String {
        let order = name_of(ORDERS, format.order);
        format!("{order}/{}", name_of(CHANNEL_TYPES, format.channel_type))
    }

    /// Sorts `formats` into sets, in the order in which they first appear.
    pub fn group(formats: &[ImageFormat]) -> Vec<Self> {
        let key = |f: &ImageFormat| (f.order, f.channel_type, f.access);
        let mut sets: Vec<Self> = Vec::new();
        for (index, format) in formats.iter().enumerate() {
            let alike = |other: &&ImageFormat| key(other) == key(format);
            if formats[..index].iter().any(|earlier| alike(&earlier)) {
                continue;
            }
            let has_type = |kind| formats.iter().filter(alike).any(|f| f.image_type == kind);
            let image_types = words(IMAGE_TYPES, has_type);
            let access = words(ACCESS, |bit| format.access & u64::from(bit) != 0);
            let formats = Self::name(format);
            let same = |set: &&mut Self| set.image_types == image_types && set.access == access;
            match sets.iter_mut().find(same) {
                Some(set) => set.formats += &format!(" {formats}"),
                None => sets.push(Self {
                    image_types,
                    access,
                    formats,
                }),
            }
        }
        sets
    }

    /// Reverses [`Self::group`]. An unknown name or a repeated format is an error.
    pub fn expand(sets: &[Self]) -> Result<Vec<ImageFormat>, String> {
        let values = |names: Names, list: &str| {
            let values = list.split_whitespace().map(|name| value_of(names, name));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            let known = names.iter().map(|entry| entry.1);
            Ok::<Vec<u32>, String>(known.filter(|value| values.contains(value)).collect())
        };
        let mut all = Vec::new();
        let mut seen = std::collections::BTreeSet::new();
        for set in sets {
            let access = values(ACCESS, &set.access)?.into_iter().sum::<u32>().into();
            let image_types = values(IMAGE_TYPES, &set.image_types)?;
            for name in set.formats.split_whitespace() {
                let (order, channel_type) = name.split_once('/').unwrap_or((name, ""));
                let order = value_of(ORDERS, order)?;
                let channel_type = value_of(CHANNEL_TYPES, channel_type)?;
                for &image_type in &image_types {
                    if !seen.insert((image_type, order, channel_type)) {
                        return Err(format!("image_formats has {name} twice for one image type"));
                    }
                    all.push(ImageFormat {
                        image_type,
                        order,
                        channel_type,
                        access,
                    });
                }
            }
        }
        Ok(all)
    }
}
