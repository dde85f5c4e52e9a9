//! How the pixels of each image format are stored.

use crate::Result;
use crate::device::{CL_DEPTH_STENCIL, CL_UNORM_INT24};
use crate::error::bail;
use opencl_sys::*;
use std::hint::black_box;
use std::ops::RangeInclusive;

// The indices of the components of a colour.
const R: usize = 0;
const G: usize = 1;
const B: usize = 2;
const A: usize = 3;

/// The orders of `cl_intel_packed_yuv`, in which each pair of pixels shares its U and V.
const PACKED_YUV: RangeInclusive<cl_channel_order> = CL_YUYV_INTEL..=CL_VYUY_INTEL;

/// A pair of channel order and channel type that the specification allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub channel_type: cl_channel_type,
    /// The size of a pixel, in bytes.
    pub pixel_size: usize,
}

/// Returns the component of a colour that each stored channel holds. A padding channel holds alpha.
#[allow(non_upper_case_globals, reason = "the specification names them")]
fn channels(order: cl_channel_order) -> &'static [usize] {
    match order {
        CL_R | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH | CL_DEPTH_STENCIL => &[R],
        CL_A => &[A],
        CL_RG => &[R, G],
        CL_RA | CL_Rx => &[R, A],
        CL_RGB | CL_sRGB => &[R, G, B],
        CL_RGx => &[R, G, A],
        CL_RGBA | CL_sRGBA | CL_RGBx | CL_sRGBx => &[R, G, B, A],
        CL_BGRA | CL_sBGRA => &[B, G, R, A],
        CL_ARGB => &[A, R, G, B],
        CL_ABGR => &[A, B, G, R],
        // The host sees only the bytes of a YUV image, and of a planar one only the first plane.
        CL_NV12_INTEL => &[R],
        _ if PACKED_YUV.contains(&order) => &[R, G],
        _ => &[],
    }
}

fn is_srgb(order: cl_channel_order) -> bool {
    [CL_sRGB, CL_sRGBx, CL_sRGBA, CL_sBGRA].contains(&order)
}

/// Returns the size of a pixel in bytes, if the specification allows the pair.
#[allow(non_upper_case_globals, reason = "the specification names them")]
fn pixel_size(order: cl_channel_order, channel_type: cl_channel_type) -> Option<usize> {
    let channel_size = match (order, channel_type) {
        (CL_RGB | CL_RGBx, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555) => return Some(2),
        (CL_RGB | CL_RGBx, CL_UNORM_INT_101010) | (CL_RGBA, CL_UNORM_INT_101010_2) => {
            return Some(4);
        }
        (CL_DEPTH_STENCIL, CL_UNORM_INT24) => return Some(4),
        (CL_DEPTH_STENCIL, CL_FLOAT) => return Some(8),
        (CL_DEPTH_STENCIL | CL_RGB | CL_RGBx, _) => return None,
        (_, CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8) => 1,
        (
            _,
            CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT,
        ) => 2,
        (_, CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT) => 4,
        _ => return None,
    };
    let allowed = match order {
        CL_INTENSITY | CL_LUMINANCE => {
            !(CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&channel_type)
        }
        CL_DEPTH => matches!(channel_type, CL_UNORM_INT16 | CL_FLOAT),
        CL_BGRA | CL_ARGB | CL_ABGR => channel_size == 1,
        _ if order == CL_NV12_INTEL || PACKED_YUV.contains(&order) => channel_type == CL_UNORM_INT8,
        _ => !is_srgb(order) || channel_type == CL_UNORM_INT8,
    };
    Some(channel_size * channels(order).len()).filter(|&size| allowed && size > 0)
}

impl Format {
    pub fn new(format: cl_image_format) -> Result<Self> {
        let order = format.image_channel_order;
        let channel_type = format.image_channel_data_type;
        let Some(pixel_size) = pixel_size(order, channel_type) else {
            bail!(
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "channel order {order:#x} with channel type {channel_type:#x} is no image format"
            );
        };
        Ok(Self {
            order,
            channel_type,
            pixel_size,
        })
    }

    pub fn raw(self) -> cl_image_format {
        cl_image_format {
            image_channel_order: self.order,
            image_channel_data_type: self.channel_type,
        }
    }

    pub fn is_depth(self) -> bool {
        matches!(self.order, CL_DEPTH | CL_DEPTH_STENCIL)
    }

    /// Returns whether a plane of U and V, with half as many rows, follows the pixels.
    pub fn is_planar_yuv(self) -> bool {
        self.order == CL_NV12_INTEL
    }

    pub fn is_packed_yuv(self) -> bool {
        PACKED_YUV.contains(&self.order)
    }

    /// Returns whether an image of this format may be made from an image of the format `other`.
    pub fn can_view(self, other: Self) -> bool {
        let pairs = [
            (CL_sBGRA, CL_BGRA),
            (CL_sRGBA, CL_RGBA),
            (CL_sRGB, CL_RGB),
            (CL_sRGBx, CL_RGBx),
            (CL_DEPTH, CL_R),
        ];
        let related = |a, b| pairs.contains(&(a, b)) || pairs.contains(&(b, a)) || a == b;
        self.channel_type == other.channel_type && related(self.order, other.order)
    }

    /// Returns the pixel that `write_image` would store. `color` holds the bits of floats or of
    /// integers, as the channel type demands.
    pub fn encode(self, color: [u32; 4]) -> Vec<u8> {
        in_default_float_mode(|| self.convert(black_box(color)))
    }

    fn convert(self, color: [u32; 4]) -> Vec<u8> {
        let packed = |fields: &[(usize, u32)]| {
            let append = |bits, &(component, width): &(usize, u32)| {
                bits << width | unorm(f32::from_bits(color[component]), width)
            };
            fields.iter().fold(0u32, append).to_le_bytes()[..self.pixel_size].to_vec()
        };
        match self.channel_type {
            CL_UNORM_SHORT_565 => packed(&[(R, 5), (G, 6), (B, 5)]),
            CL_UNORM_SHORT_555 => packed(&[(R, 5), (G, 5), (B, 5)]),
            CL_UNORM_INT_101010 => packed(&[(R, 10), (G, 10), (B, 10)]),
            CL_UNORM_INT_101010_2 => packed(&[(R, 10), (G, 10), (B, 10), (A, 2)]),
            CL_UNORM_INT24 => packed(&[(R, 24)]),
            _ => {
                let channels = channels(self.order);
                let size = self.pixel_size / channels.len();
                let bytes = |&component: &usize| {
                    let bits = self.encode_channel(component, color[component], size as u32 * 8);
                    u64::from(bits).to_le_bytes().into_iter().take(size)
                };
                channels.iter().flat_map(bytes).collect()
            }
        }
    }

    /// Converts the `bits` of one component of a colour to a channel that is `width` bits wide.
    fn encode_channel(self, component: usize, bits: u32, width: u32) -> u32 {
        let value = f32::from_bits(bits);
        let largest = u32::MAX >> 32u32.saturating_sub(width);
        let largest_signed = (largest >> 1) as i32;
        match self.channel_type {
            CL_UNORM_INT8 if is_srgb(self.order) && component != A => unorm(to_srgb(value), 8),
            CL_UNORM_INT8 | CL_UNORM_INT16 => unorm(value, width),
            CL_SNORM_INT8 | CL_SNORM_INT16 => {
                let scaled = (value * largest_signed as f32).round_ties_even() as i32;
                scaled.clamp(!largest_signed, largest_signed) as u32
            }
            CL_SIGNED_INT8 | CL_SIGNED_INT16 => {
                (bits as i32).clamp(!largest_signed, largest_signed) as u32
            }
            CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 => bits.min(largest),
            CL_HALF_FLOAT => half::f16::from_f32(value).to_bits().into(),
            _ => bits,
        }
    }
}

/// Runs `compute` in the default floating-point environment. The application's thread may have
/// another rounding mode or have traps enabled, and must find its exception flags unchanged.
fn in_default_float_mode<T>(compute: impl FnOnce() -> T) -> T {
    /// This is larger than `fenv_t` on any supported host.
    type Environment = [u64; 8];
    const DEFAULT: *const Environment = std::ptr::without_provenance(usize::MAX);
    unsafe extern "C" {
        fn fegetenv(environment: *mut Environment) -> libc::c_int;
        fn fesetenv(environment: *const Environment) -> libc::c_int;
    }
    let mut saved = Environment::default();
    // SAFETY: `saved` has room, and `DEFAULT` is C's `FE_DFL_ENV`: the mode that Rust assumes.
    unsafe {
        fegetenv(&mut saved);
        fesetenv(DEFAULT);
    }
    let result = black_box(compute());
    // SAFETY: `fegetenv` filled `saved` in.
    unsafe { fesetenv(&saved) };
    result
}

/// Converts to an unsigned normalised integer of `width` bits. NaN gives 0.
fn unorm(value: f32, width: u32) -> u32 {
    let largest = (1 << width) - 1;
    ((value * largest as f32).round_ties_even() as u32).min(largest)
}

fn to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * linear.powf(1.0 / 2.4) - 0.055
    }
}
