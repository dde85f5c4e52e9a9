//! Everything that the code for one instruction can refer to.

use super::launch::Launch;
use super::processor::Processor;
use super::simd::Simd;
use super::values::Values;
use crate::assembly::{Operand, Writer};
use crate::backend::surfaces::Surfaces;
use crate::backend::unit::Vectorised;
use softgen_abi::kernel::Target;

/// The parts of the emitter that instructions share. It does nothing itself.
pub struct Environment<'a> {
    pub kernel: &'a Vectorised,
    pub surfaces: &'a Surfaces<'a>,
    pub simd: Simd,
    pub values: Values<'a>,
    pub launch: Launch,
}

impl<'a> Environment<'a> {
    /// `frame` is the entry point's pointer to its `Frame`.
    pub fn new(
        w: &mut Writer,
        kernel: &'a Vectorised,
        surfaces: &'a Surfaces<'a>,
        target: &Target,
        frame: Operand,
    ) -> Self {
        let processor = Processor::new(target);
        Self {
            kernel,
            surfaces,
            simd: Simd::new(kernel.lanes, processor),
            values: Values::new(w, kernel, processor),
            launch: Launch::new(frame),
        }
    }
}
