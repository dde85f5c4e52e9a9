//! The sampler object, which tells a kernel how to read an image.

use super::context::Context;
use crate::handle::Identity;
use opencl_sys::*;
use std::sync::Arc;

pub struct Sampler {
    pub identity: Identity,
    pub context: Arc<Context>,
    pub normalized_coords: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    pub mipmap: MipmapSampling,
    /// The property list as the application gave it.
    pub properties: Vec<cl_sampler_properties>,
}

/// How a sampler chooses among the mip levels of an image.
#[derive(Clone, Copy)]
pub struct MipmapSampling {
    pub filter: cl_filter_mode,
    /// The limits of the level of detail. Neither is negative.
    pub lod_min: f32,
    pub lod_max: f32,
}

impl Default for MipmapSampling {
    fn default() -> Self {
        Self {
            filter: CL_FILTER_NEAREST,
            lod_min: 0.0,
            lod_max: f32::MAX,
        }
    }
}

impl MipmapSampling {
    /// Returns the bits that `read_mipmap.cl` in the built-in library reads. They are 0 by default,
    /// as they are in a sampler that a kernel declares. A limit has 8 bits after the point.
    fn bits(self) -> u32 {
        let fixed = |lod: f32| ((lod.min(16.0) * 256.0) as u32).min(0xfff);
        u32::from(self.filter == CL_FILTER_LINEAR) << 6
            | fixed(self.lod_min) << 8
            | !fixed(self.lod_max) << 20
    }
}

impl Sampler {
    /// Returns the sampler as the `CLK_*` constants of OpenCL C spell it, with its rules for mipmaps
    /// in the bits above those.
    pub fn bits(&self) -> u32 {
        // The API and OpenCL C list the modes in the same order.
        let addressing = (self.addressing - CL_ADDRESS_NONE) << 1;
        let filter = 0x10 << (self.filter - CL_FILTER_NEAREST);
        u32::from(self.normalized_coords) | addressing | filter | self.mipmap.bits()
    }
}
