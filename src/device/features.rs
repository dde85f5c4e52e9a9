//! Derives a device's OpenCL C features and built-in kernels from its extensions and capabilities,
//! so that neither a table nor a profile can make them contradict each other.

use super::description::names_where;
use super::gpu::Device;
use super::version::Version;
use opencl_sys::*;

impl Device {
    /// Sets `features` and `built_in_kernels`, in the order in which NEO reports them.
    pub(super) fn derive_lists(&mut self) {
        let info = &self.info;
        let has = |name| self.has_extension(name);
        let atomics = |bit| info.atomic_memory_capabilities & bit != 0;
        let float_atomics = has("cl_ext_float_atomics");
        let half_atomics = float_atomics && has("cl_khr_fp16");
        let double_atomics = float_atomics && has("cl_khr_fp64");
        #[rustfmt::skip]
        let features = [
            ("__opencl_c_int64", true),
            ("__opencl_c_3d_image_writes", has("cl_khr_3d_image_writes")),
            ("__opencl_c_images", info.image_support),
            ("__opencl_c_read_write_images", self.supports_read_write_images()),
            ("__opencl_c_atomic_order_acq_rel", atomics(CL_DEVICE_ATOMIC_ORDER_ACQ_REL)),
            ("__opencl_c_atomic_order_seq_cst", atomics(CL_DEVICE_ATOMIC_ORDER_SEQ_CST)),
            ("__opencl_c_atomic_scope_all_devices", atomics(CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)),
            ("__opencl_c_atomic_scope_device", atomics(CL_DEVICE_ATOMIC_SCOPE_DEVICE)),
            ("__opencl_c_generic_address_space", info.generic_address_space_support),
            ("__opencl_c_program_scope_global_variables", info.max_global_variable_size != 0),
            ("__opencl_c_work_group_collective_functions", info.work_group_collective_functions_support),
            ("__opencl_c_subgroups", info.max_num_sub_groups != 0),
            ("__opencl_c_pipes", info.pipe_support),
            ("__opencl_c_device_enqueue", info.device_enqueue_capabilities != 0),
            ("__opencl_c_ext_fp32_global_atomic_add", float_atomics),
            ("__opencl_c_ext_fp32_local_atomic_add", float_atomics),
            ("__opencl_c_ext_fp32_global_atomic_min_max", float_atomics),
            ("__opencl_c_ext_fp32_local_atomic_min_max", float_atomics),
            ("__opencl_c_ext_fp16_global_atomic_load_store", half_atomics),
            ("__opencl_c_ext_fp16_local_atomic_load_store", half_atomics),
            ("__opencl_c_ext_fp16_global_atomic_min_max", half_atomics),
            ("__opencl_c_ext_fp16_local_atomic_min_max", half_atomics),
            ("__opencl_c_fp64", has("cl_khr_fp64")),
            ("__opencl_c_ext_fp64_global_atomic_add", double_atomics),
            ("__opencl_c_ext_fp64_local_atomic_add", double_atomics),
            ("__opencl_c_ext_fp64_global_atomic_min_max", double_atomics),
            ("__opencl_c_ext_fp64_local_atomic_min_max", double_atomics),
            ("__opencl_c_integer_dot_product_input_4x8bit", has("cl_khr_integer_dot_product")),
            ("__opencl_c_integer_dot_product_input_4x8bit_packed", has("cl_khr_integer_dot_product")),
        ];
        let advanced = has("cl_intel_advanced_motion_estimation");
        self.built_in_kernels = names_where(&[
            (
                "block_motion_estimate_intel",
                has("cl_intel_motion_estimation"),
            ),
            ("block_advanced_motion_estimate_check_intel", advanced),
            (
                "block_advanced_motion_estimate_bidirectional_check_intel",
                advanced,
            ),
        ]);
        self.features = match self.version >= Version::V3_0 {
            true => names_where(&features),
            false => Vec::new(),
        };
    }
}
