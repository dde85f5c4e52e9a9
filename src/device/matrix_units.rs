//! Whether a device reports the matrix units that Intel calls XMX.

use super::gpu::Device;
use opencl_sys::CL_DEVICE_FEATURE_FLAG_DPAS_INTEL;

impl Device {
    pub fn has_matrix_units(&self) -> bool {
        self.info.feature_capabilities & CL_DEVICE_FEATURE_FLAG_DPAS_INTEL != 0
    }

    /// Removes every sign of matrix units, to which some clients respond with Gen machine code.
    pub(super) fn hide_matrix_units(&mut self) {
        self.info.feature_capabilities &= !CL_DEVICE_FEATURE_FLAG_DPAS_INTEL;
        for names in [&mut self.extensions, &mut self.platform_info.extensions] {
            names.retain(|name| !name.contains("_matrix_multiply_accumulate"));
        }
    }
}
