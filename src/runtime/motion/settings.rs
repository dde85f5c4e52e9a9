//! The accelerator object, and the settings of the search that its descriptor selects.

use crate::Result;
use crate::error::bail;
use crate::handle::Identity;
use crate::runtime::context::Context;
use opencl_sys::*;
use std::sync::Arc;

pub struct Accelerator {
    pub identity: Identity,
    pub context: Arc<Context>,
    /// The four fields of a `cl_motion_estimation_desc_intel`.
    pub descriptor: [cl_uint; 4],
}

#[derive(Clone, Copy)]
pub struct SearchSettings {
    /// The number of pixels along each side of a sub-block, which gets one motion vector.
    pub(super) side: usize,
    /// The step of each round of refinement, in quarters of a pixel.
    pub(super) refinement_steps: &'static [i32],
    /// Whether differences are Haar-transformed before they are summed.
    pub(super) haar: bool,
    /// How far the search goes from its centre, in pixels across and down.
    pub(super) radius: [i32; 2],
}

impl SearchSettings {
    /// Reads an accelerator's descriptor.
    #[allow(non_upper_case_globals, reason = "the specification names them")]
    pub fn new([block_type, subpixel, adjust, path]: [cl_uint; 4]) -> Result<Self> {
        let code = CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL;
        Ok(Self {
            side: match block_type {
                CL_ME_MB_TYPE_16x16_INTEL => 16,
                CL_ME_MB_TYPE_8x8_INTEL => 8,
                CL_ME_MB_TYPE_4x4_INTEL => 4,
                _ => bail!(code, "{block_type} is no mb_block_type"),
            },
            refinement_steps: match subpixel {
                CL_ME_SUBPIXEL_MODE_INTEGER_INTEL => &[],
                CL_ME_SUBPIXEL_MODE_HPEL_INTEL => &[2],
                CL_ME_SUBPIXEL_MODE_QPEL_INTEL => &[2, 1],
                _ => bail!(code, "{subpixel} is no subpixel_mode"),
            },
            haar: match adjust {
                CL_ME_SAD_ADJUST_MODE_NONE_INTEL => false,
                CL_ME_SAD_ADJUST_MODE_HAAR_INTEL => true,
                _ => bail!(code, "{adjust} is no sad_adjust_mode"),
            },
            radius: match path {
                CL_ME_SEARCH_PATH_RADIUS_2_2_INTEL => [2, 2],
                CL_ME_SEARCH_PATH_RADIUS_4_4_INTEL => [4, 4],
                CL_ME_SEARCH_PATH_RADIUS_16_12_INTEL => [16, 12],
                _ => bail!(code, "{path} is no search_path_type"),
            },
        })
    }
}
