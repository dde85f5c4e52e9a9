//! The numbers of a kernel's surfaces, and what is known about each.

use super::ir::Ty;
use softgen_abi::frame::FIRST_ARG_SURFACE;
use softgen_abi::kernel::{Placement, Variable};
use softgen_abi::program::{ArgInfo, ArgKind, KernelInfo, Space};

/// A kernel has one surface for each argument, and after them one for each of its variables.
pub struct Surfaces<'k> {
    /// The type of an offset.
    pub pointer: Ty,
    pub kernel: &'k KernelInfo,
    pub variables: Vec<Variable>,
}

impl Surfaces<'_> {
    pub fn of_arg(&self, index: usize) -> u32 {
        FIRST_ARG_SURFACE + index as u32
    }

    pub fn of_variable(&self, index: usize) -> u32 {
        self.of_arg(self.kernel.args.len() + index)
    }

    fn arg(&self, surface: u32) -> Option<&ArgInfo> {
        self.kernel
            .args
            .get(surface.checked_sub(self.of_arg(0))? as usize)
    }

    fn variable(&self, surface: u32) -> Option<&Variable> {
        self.variables
            .get(surface.checked_sub(self.of_variable(0))? as usize)
    }

    /// The size of a variable or of a by-value argument. Other sizes are known only at launch.
    pub fn constant_size(&self, surface: u32) -> Option<u64> {
        let by_value = self.arg(surface).filter(|arg| arg.kind == ArgKind::Value);
        by_value
            .map(|arg| arg.size.into())
            .or(self.variable(surface).map(|variable| variable.size))
    }

    /// Whether the surface belongs to an argument that points to global memory.
    pub fn is_buffer(&self, surface: u32) -> bool {
        self.arg(surface)
            .is_some_and(|arg| arg.kind == ArgKind::Pointer(Space::Global))
    }

    /// Whether the surface is in local memory, which only the thread that runs the work-group can reach.
    pub fn is_local(&self, surface: u32) -> bool {
        self.arg(surface)
            .is_some_and(|arg| arg.kind == ArgKind::Pointer(Space::Local))
            || self
                .variable(surface)
                .is_some_and(|variable| matches!(variable.placement, Placement::Local { .. }))
    }
}
