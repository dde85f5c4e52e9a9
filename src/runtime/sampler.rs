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
    /// The property list as the application gave it.
    pub properties: Vec<cl_sampler_properties>,
}

impl Sampler {
    /// Returns the sampler as the `CLK_*` constants of OpenCL C spell it.
    pub fn bits(&self) -> u32 {
        // The API and OpenCL C list the modes in the same order.
        let addressing = (self.addressing - CL_ADDRESS_NONE) << 1;
        let filter = 0x10 << (self.filter - CL_FILTER_NEAREST);
        u32::from(self.normalized_coords) | addressing | filter
    }
}
