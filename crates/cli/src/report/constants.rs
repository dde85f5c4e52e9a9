//! The names of the bits and enumeration constants in device values, which `info` prints and
//! `import` reads.

use opencl_sys::*;

/// One bit of a bit field, or one constant of an enumeration.
pub struct NamedConstant {
    pub value: u64,
    /// The name in the specification, which `clinfo --raw` and `clinfo --json` print.
    pub name: &'static str,
    /// The words that plain `clinfo` prints.
    pub label: &'static str,
}

macro_rules! constants {
    ($($constant:ident $label:literal),* $(,)?) => {
        &[$(NamedConstant { value: $constant as u64, name: stringify!($constant), label: $label }),*]
    };
}

/// Returns the constants of a query's value. A plain number has none.
pub fn of(query: cl_device_info) -> &'static [NamedConstant] {
    match query {
        CL_DEVICE_TYPE => constants![
            CL_DEVICE_TYPE_DEFAULT "Default",
            CL_DEVICE_TYPE_CPU "CPU",
            CL_DEVICE_TYPE_GPU "GPU",
            CL_DEVICE_TYPE_ACCELERATOR "Accelerator",
            CL_DEVICE_TYPE_CUSTOM "Custom",
        ],
        CL_DEVICE_HALF_FP_CONFIG | CL_DEVICE_SINGLE_FP_CONFIG | CL_DEVICE_DOUBLE_FP_CONFIG => {
            constants![
                CL_FP_DENORM "Denormals",
                CL_FP_INF_NAN "Infinity and NANs",
                CL_FP_ROUND_TO_NEAREST "Round to nearest",
                CL_FP_ROUND_TO_ZERO "Round to zero",
                CL_FP_ROUND_TO_INF "Round to infinity",
                CL_FP_FMA "IEEE754-2008 fused multiply-add",
                CL_FP_SOFT_FLOAT "Support is emulated in software",
                CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT "Correctly-rounded divide and sqrt operations",
            ]
        }
        CL_DEVICE_SVM_CAPABILITIES => constants![
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER "Coarse-grained buffer sharing",
            CL_DEVICE_SVM_FINE_GRAIN_BUFFER "Fine-grained buffer sharing",
            CL_DEVICE_SVM_FINE_GRAIN_SYSTEM "Fine-grained system sharing",
            CL_DEVICE_SVM_ATOMICS "Atomics",
        ],
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES | CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => constants![
            CL_DEVICE_ATOMIC_ORDER_RELAXED "relaxed",
            CL_DEVICE_ATOMIC_ORDER_ACQ_REL "acquire/release",
            CL_DEVICE_ATOMIC_ORDER_SEQ_CST "sequentially-consistent",
            CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM "work-item scope",
            CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP "work-group scope",
            CL_DEVICE_ATOMIC_SCOPE_DEVICE "device scope",
            CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES "all-devices scope",
        ],
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => constants![
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE "Out-of-order execution",
            CL_QUEUE_PROFILING_ENABLE "Profiling",
        ],
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => constants![
            CL_DEVICE_QUEUE_SUPPORTED "supported",
            CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT "replaceable default queue",
        ],
        CL_DEVICE_EXECUTION_CAPABILITIES => constants![
            CL_EXEC_KERNEL "Run OpenCL kernels",
            CL_EXEC_NATIVE_KERNEL "Run native kernels",
        ],
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL => constants![
            CL_DEVICE_FEATURE_FLAG_DP4A_INTEL "DP4A",
            CL_DEVICE_FEATURE_FLAG_DPAS_INTEL "DPAS",
        ],
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            constants![
                CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL "USM access",
                CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL "USM atomic access",
                CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL "USM concurrent access",
                CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL "USM concurrent atomic access",
            ]
        }
        // These two are enumerations, but each of their constants happens to be a single bit.
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => constants![
            CL_READ_ONLY_CACHE "Read-Only",
            CL_READ_WRITE_CACHE "Read/Write",
        ],
        CL_DEVICE_LOCAL_MEM_TYPE => constants![CL_LOCAL "Local", CL_GLOBAL "Global"],
        _ => &[],
    }
}
