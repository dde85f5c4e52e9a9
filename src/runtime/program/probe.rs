//! Answers the probe with which oneDNN finds out whether a GPU takes Gen machine code.
//!
//! On the chips after Gen12, oneDNN begins by loading one small kernel of machine code, which it
//! never launches. If the binary is refused, oneDNN throws an exception and OpenVINO cannot compile
//! any model. If the kernel is usable, oneDNN goes on to generate machine code for everything. Only
//! if the kernel can be created but not queried does oneDNN turn to its kernels in OpenCL C.
//!
//! So that one binary loads as a program whose kernel can be neither queried nor launched. All other
//! machine code is refused, which is what makes oneMKL fall back to SPIR-V.

use super::object::{Program, ProgramOrigin};
use crate::Result;
use crate::compile::zebin_metadata;
use crate::device::{Device, Generation};
use crate::error::ensure;
use opencl_sys::CL_INVALID_KERNEL;

/// The name of the only kernel in the probe. oneDNN gives all its real kernels names of their own.
const KERNEL: &str = "default_kernel";
/// The source of the kernel that stands in for the probe's.
pub(super) const STAND_IN: &str = "kernel void default_kernel() {}";

/// Returns whether `binary` is oneDNN's probe.
pub fn is_probe(binary: &[u8], device: &Device) -> bool {
    let is_probed = device.generation > Generation::Gen12 || device.has_matrix_units();
    let Some(metadata) = zebin_metadata(binary).filter(|_| is_probed) else {
        return false;
    };
    let lines = metadata.lines().map(str::trim);
    let names = lines.filter_map(|line| line.strip_prefix("- name:"));
    names.map(|name| name.trim_matches([' ', '"'])).eq([KERNEL])
}

impl Program {
    /// Refuses any use of a kernel that only stands in for machine code.
    pub fn check_runnable(&self) -> Result<()> {
        ensure!(
            !matches!(self.origin, ProgramOrigin::Probe),
            CL_INVALID_KERNEL,
            "the kernel is Gen machine code, which softgen cannot run"
        );
        Ok(())
    }
}
