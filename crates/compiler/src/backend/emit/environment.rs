//! Everything that the code for one instruction can refer to.

use super::edge_masks::EdgeMask;
use super::launch::Launch;
use super::processor::Processor;
use super::simd::Simd;
use super::values::Values;
use crate::assembly::{Operand, Writer};
use crate::backend::ir::Value;
use crate::backend::program::{Program, Routine};
use crate::backend::surfaces::Surfaces;
use crate::backend::unit::Vectorised;
use softgen_abi::kernel::{Target, Tier};
use std::cell::OnceCell;

/// The parts of the emitter that instructions share. It does nothing itself.
pub struct Environment<'a> {
    pub program: &'a Program,
    /// The kernel or the called function that is being written, and its code.
    pub function: &'a Routine,
    pub kernel: &'a Vectorised,
    pub target: &'a Target,
    pub tier: Tier,
    pub surfaces: &'a Surfaces<'a>,
    pub simd: Simd,
    pub values: Values<'a>,
    pub launch: Launch,
    /// The stack space for the results of calls, once a call has asked for it.
    pub output_area: OnceCell<Operand>,
}

/// Where a function finds the private memory of the batch that runs it.
#[derive(Clone, Copy)]
pub struct BatchMemory {
    /// The start of the private surface.
    pub surface: Operand,
    /// The offset in that surface of the function's own variables.
    pub private_start: Operand,
    /// The function's frame, which holds its interleaved variables and what it saves when it stops.
    pub frame: Operand,
    pub frame_size: u32,
    /// The batch's state, which only a program with calls has.
    pub batch: Option<Operand>,
}

impl<'a> Environment<'a> {
    /// `w` must be writing the function with this number, whose first parameter is the `Frame`.
    pub fn new(
        w: &mut Writer,
        program: &'a Program,
        number: usize,
        surfaces: &'a Surfaces<'a>,
        target: &'a Target,
        tier: Tier,
    ) -> Self {
        let processor = Processor::new(target);
        let function = &program.functions[number];
        let kernel = &function.code;
        Self {
            program,
            function,
            target,
            tier,
            kernel,
            surfaces,
            simd: Simd::new(kernel.lanes, processor, number > 0),
            values: Values::new(w, kernel, processor),
            launch: Launch::new(w.param(0)),
            output_area: OnceCell::new(),
        }
    }

    /// Describes `condition` by its edges, if it has that form and the longer code is worth having.
    pub fn edge_mask(&self, condition: Value) -> Option<EdgeMask> {
        EdgeMask::of(self.kernel, condition).filter(|_| self.tier == Tier::Full)
    }
}
