//! Samplers.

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
    /// As they were given.
    pub properties: Vec<cl_sampler_properties>,
}

impl Sampler {
    /// As the `CLK_*` constants of OpenCL C spell it.
    pub fn bits(&self) -> u32 {
        // Both languages list the modes in the same order.
        let addressing = (self.addressing - CL_ADDRESS_NONE) << 1;
        let filter = 0x10 << (self.filter - CL_FILTER_NEAREST);
        u32::from(self.normalized_coords) | addressing | filter
    }
}
