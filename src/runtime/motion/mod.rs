//! The built-in kernel of `cl_intel_motion_estimation`, and the accelerator that configures it.
//!
//! The kernel cuts a source frame into macroblocks of 16 by 16 pixels, and those into sub-blocks.
//! For each sub-block it finds a motion vector, which leads to the best match in a reference frame.

mod matching;
mod search;
mod settings;

pub use search::{DECLARATION, Search};
pub use settings::{Accelerator, SearchSettings};
