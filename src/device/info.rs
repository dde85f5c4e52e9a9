//! The table of the values that differ between devices, each with the query that reports it.
//!
//! One row gives a field of [`DeviceInfo`], an answer of `clGetDeviceInfo`, a line of
//! `softgen info` and a key of profiles. `query.rs` adds the queries whose answers are computed.

use super::version::Version;
use opencl_sys::*;
use std::ffi::CStr;

/// The answer to a device or platform query, in the C type that the query has.
#[derive(Clone, Debug, PartialEq)]
pub enum QueryValue {
    Bool(bool),
    Uint(u32),
    Ulong(u64),
    Size(usize),
    Text(String),
    Sizes(Vec<usize>),
    Uints(Vec<u32>),
    Bytes(Vec<u8>),
    /// A list of pointers to strings that last as long as the process.
    Names(Vec<&'static CStr>),
    /// The PCI domain, bus, device and function.
    PciAddress([u32; 4]),
    /// A list of names, each with a `cl_version`.
    Versioned(Vec<(String, u32)>),
    QueueFamilies(Vec<QueueFamily>),
}

impl QueryValue {
    /// Returns a list that gives each of `names` the same version.
    pub(super) fn versioned(names: &[String], version: Version) -> Self {
        let entry = |name: &String| (name.clone(), version.packed());
        Self::Versioned(names.iter().map(entry).collect())
    }

    /// Returns the value of an integer of any width.
    pub fn number(&self) -> Option<u64> {
        match *self {
            Self::Uint(number) => Some(number.into()),
            Self::Ulong(number) => Some(number),
            Self::Size(number) => Some(number as u64),
            _ => None,
        }
    }

    /// Returns `number` as an integer of the same width as this one.
    pub fn with_number(&self, number: u64) -> Self {
        match self {
            Self::Uint(_) => Self::Uint(number as u32),
            Self::Size(_) => Self::Size(number as usize),
            _ => Self::Ulong(number),
        }
    }
}

/// An engine that `cl_intel_command_queue_families` lets a queue choose.
#[derive(Clone, Debug, PartialEq)]
pub struct QueueFamily {
    pub name: &'static str,
    pub count: u32,
    pub properties: cl_command_queue_properties,
    /// The `CL_QUEUE_CAPABILITY_*` bits, or 0 for an engine that can do everything.
    pub capabilities: u64,
}

/// What a device must have to answer a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Requirement {
    /// The device has at least this version of OpenCL.
    Version(Version),
    /// The device has one of these extensions. The first is the one that defines the query.
    Extension(&'static [&'static str]),
}

pub(super) const ALWAYS: Requirement = Requirement::Version(Version::V1_0);
const CL_2_0: Requirement = Requirement::Version(Version::V2_0);
const CL_2_1: Requirement = Requirement::Version(Version::V2_1);
pub(super) const CL_3_0: Requirement = Requirement::Version(Version::V3_0);
const ATTRIBUTES: Requirement = Requirement::Extension(&["cl_intel_device_attribute_query"]);
pub(super) const PCI_BUS_INFO: Requirement = Requirement::Extension(&["cl_khr_pci_bus_info"]);
pub(super) const QUEUE_FAMILIES: Requirement =
    Requirement::Extension(&["cl_intel_command_queue_families"]);
const REQUIRED_SUB_GROUP_SIZE: Requirement =
    Requirement::Extension(&["cl_intel_required_subgroup_size"]);
/// NEO answers this query even in the releases that do not take SPIR.
const SPIR: Requirement =
    Requirement::Extension(&["cl_khr_spir", "cl_intel_device_attribute_query"]);
const PLANAR_YUV: Requirement = Requirement::Extension(&["cl_intel_planar_yuv"]);
pub(super) const UUID: Requirement = Requirement::Extension(&["cl_khr_device_uuid"]);
/// NEO answers the USM queries even on Broxton, where it does not list the extension.
const USM: Requirement = Requirement::Extension(&[
    "cl_intel_unified_shared_memory",
    "cl_intel_device_attribute_query",
]);

/// A field of [`DeviceInfo`], and the query that reports it.
pub(super) struct InfoField {
    pub id: cl_device_info,
    pub name: &'static str,
    pub requirement: Requirement,
    pub get: fn(&DeviceInfo) -> QueryValue,
    /// Stores a value, or returns false if the value has another type than the field.
    pub set: fn(&mut DeviceInfo, QueryValue) -> bool,
}

macro_rules! device_info {
    ($($field:ident: $type:ty = $query:ident, $requirement:ident;)*) => {
        /// The values that differ between devices, each named and typed as its query is.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct DeviceInfo {
            $(pub $field: $type,)*
        }

        pub(super) static FIELDS: &[InfoField] = &[
            $(InfoField {
                id: $query,
                name: stringify!($query),
                requirement: $requirement,
                get: |info| info.$field.to_value(),
                set: |info, value| {
                    FieldType::from_value(value).map(|new| info.$field = new).is_some()
                },
            },)*
        ];
    };
}

device_info! {
    name: String = CL_DEVICE_NAME, ALWAYS;
    vendor: String = CL_DEVICE_VENDOR, ALWAYS;
    vendor_id: u32 = CL_DEVICE_VENDOR_ID, ALWAYS;
    version: String = CL_DEVICE_VERSION, ALWAYS;
    driver_version: String = CL_DRIVER_VERSION, ALWAYS;
    opencl_c_version: String = CL_DEVICE_OPENCL_C_VERSION, ALWAYS;
    device_type: u64 = CL_DEVICE_TYPE, ALWAYS;
    profile: String = CL_DEVICE_PROFILE, ALWAYS;
    latest_conformance_version_passed: String = CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, CL_3_0;
    max_compute_units: u32 = CL_DEVICE_MAX_COMPUTE_UNITS, ALWAYS;
    max_clock_frequency: u32 = CL_DEVICE_MAX_CLOCK_FREQUENCY, ALWAYS;
    partition_max_sub_devices: u32 = CL_DEVICE_PARTITION_MAX_SUB_DEVICES, ALWAYS;
    max_work_item_sizes: [usize; 3] = CL_DEVICE_MAX_WORK_ITEM_SIZES, ALWAYS;
    max_work_group_size: usize = CL_DEVICE_MAX_WORK_GROUP_SIZE, ALWAYS;
    preferred_work_group_size_multiple: usize = CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_3_0;
    max_num_sub_groups: u32 = CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_2_1;
    sub_group_independent_forward_progress: bool = CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_2_1;
    sub_group_sizes: Vec<usize> = CL_DEVICE_SUB_GROUP_SIZES_INTEL, REQUIRED_SUB_GROUP_SIZE;
    non_uniform_work_group_support: bool = CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_3_0;
    work_group_collective_functions_support: bool = CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_3_0;
    generic_address_space_support: bool = CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_3_0;
    preferred_vector_width_char: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, ALWAYS;
    preferred_vector_width_short: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, ALWAYS;
    preferred_vector_width_int: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, ALWAYS;
    preferred_vector_width_long: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, ALWAYS;
    preferred_vector_width_half: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, ALWAYS;
    preferred_vector_width_float: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, ALWAYS;
    preferred_vector_width_double: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, ALWAYS;
    native_vector_width_char: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, ALWAYS;
    native_vector_width_short: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, ALWAYS;
    native_vector_width_int: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, ALWAYS;
    native_vector_width_long: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, ALWAYS;
    native_vector_width_half: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, ALWAYS;
    native_vector_width_float: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, ALWAYS;
    native_vector_width_double: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, ALWAYS;
    half_fp_config: u64 = CL_DEVICE_HALF_FP_CONFIG, ALWAYS;
    single_fp_config: u64 = CL_DEVICE_SINGLE_FP_CONFIG, ALWAYS;
    double_fp_config: u64 = CL_DEVICE_DOUBLE_FP_CONFIG, ALWAYS;
    address_bits: u32 = CL_DEVICE_ADDRESS_BITS, ALWAYS;
    global_mem_size: u64 = CL_DEVICE_GLOBAL_MEM_SIZE, ALWAYS;
    max_mem_alloc_size: u64 = CL_DEVICE_MAX_MEM_ALLOC_SIZE, ALWAYS;
    error_correction_support: bool = CL_DEVICE_ERROR_CORRECTION_SUPPORT, ALWAYS;
    host_unified_memory: bool = CL_DEVICE_HOST_UNIFIED_MEMORY, ALWAYS;
    svm_capabilities: u64 = CL_DEVICE_SVM_CAPABILITIES, CL_2_0;
    min_data_type_align_size: u32 = CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, ALWAYS;
    mem_base_addr_align: u32 = CL_DEVICE_MEM_BASE_ADDR_ALIGN, ALWAYS;
    preferred_platform_atomic_alignment: u32 = CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, CL_2_0;
    preferred_global_atomic_alignment: u32 = CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, CL_2_0;
    preferred_local_atomic_alignment: u32 = CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, CL_2_0;
    atomic_memory_capabilities: u64 = CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_3_0;
    atomic_fence_capabilities: u64 = CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, CL_3_0;
    max_global_variable_size: usize = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_2_0;
    global_variable_preferred_total_size: usize = CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, CL_2_0;
    global_mem_cache_type: u32 = CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, ALWAYS;
    global_mem_cache_size: u64 = CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, ALWAYS;
    global_mem_cacheline_size: u32 = CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, ALWAYS;
    local_mem_type: u32 = CL_DEVICE_LOCAL_MEM_TYPE, ALWAYS;
    local_mem_size: u64 = CL_DEVICE_LOCAL_MEM_SIZE, ALWAYS;
    max_constant_args: u32 = CL_DEVICE_MAX_CONSTANT_ARGS, ALWAYS;
    max_constant_buffer_size: u64 = CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, ALWAYS;
    max_parameter_size: usize = CL_DEVICE_MAX_PARAMETER_SIZE, ALWAYS;
    printf_buffer_size: usize = CL_DEVICE_PRINTF_BUFFER_SIZE, ALWAYS;
    image_support: bool = CL_DEVICE_IMAGE_SUPPORT, ALWAYS;
    max_samplers: u32 = CL_DEVICE_MAX_SAMPLERS, ALWAYS;
    image_max_buffer_size: usize = CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, ALWAYS;
    image_max_array_size: usize = CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, ALWAYS;
    image_base_address_alignment: u32 = CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, ALWAYS;
    image_pitch_alignment: u32 = CL_DEVICE_IMAGE_PITCH_ALIGNMENT, ALWAYS;
    image2d_max_width: usize = CL_DEVICE_IMAGE2D_MAX_WIDTH, ALWAYS;
    image2d_max_height: usize = CL_DEVICE_IMAGE2D_MAX_HEIGHT, ALWAYS;
    image3d_max_width: usize = CL_DEVICE_IMAGE3D_MAX_WIDTH, ALWAYS;
    image3d_max_height: usize = CL_DEVICE_IMAGE3D_MAX_HEIGHT, ALWAYS;
    image3d_max_depth: usize = CL_DEVICE_IMAGE3D_MAX_DEPTH, ALWAYS;
    planar_yuv_max_width: usize = CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL, PLANAR_YUV;
    planar_yuv_max_height: usize = CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL, PLANAR_YUV;
    max_read_image_args: u32 = CL_DEVICE_MAX_READ_IMAGE_ARGS, ALWAYS;
    max_write_image_args: u32 = CL_DEVICE_MAX_WRITE_IMAGE_ARGS, ALWAYS;
    max_read_write_image_args: u32 = CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_2_0;
    pipe_support: bool = CL_DEVICE_PIPE_SUPPORT, CL_3_0;
    max_pipe_args: u32 = CL_DEVICE_MAX_PIPE_ARGS, CL_2_0;
    pipe_max_active_reservations: u32 = CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, CL_2_0;
    pipe_max_packet_size: u32 = CL_DEVICE_PIPE_MAX_PACKET_SIZE, CL_2_0;
    queue_on_host_properties: u64 = CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, ALWAYS;
    device_enqueue_capabilities: u64 = CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_3_0;
    queue_on_device_properties: u64 = CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, CL_2_0;
    queue_on_device_preferred_size: u32 = CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, CL_2_0;
    queue_on_device_max_size: u32 = CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, CL_2_0;
    max_on_device_queues: u32 = CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_2_0;
    max_on_device_events: u32 = CL_DEVICE_MAX_ON_DEVICE_EVENTS, CL_2_0;
    preferred_interop_user_sync: bool = CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, ALWAYS;
    profiling_timer_resolution: usize = CL_DEVICE_PROFILING_TIMER_RESOLUTION, ALWAYS;
    execution_capabilities: u64 = CL_DEVICE_EXECUTION_CAPABILITIES, ALWAYS;
    il_version: String = CL_DEVICE_IL_VERSION, CL_2_1;
    spir_versions: String = CL_DEVICE_SPIR_VERSIONS, SPIR;
    ip_version: u32 = CL_DEVICE_IP_VERSION_INTEL, ATTRIBUTES;
    id: u32 = CL_DEVICE_ID_INTEL, ATTRIBUTES;
    num_slices: u32 = CL_DEVICE_NUM_SLICES_INTEL, ATTRIBUTES;
    num_sub_slices_per_slice: u32 = CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, ATTRIBUTES;
    num_eus_per_sub_slice: u32 = CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, ATTRIBUTES;
    num_threads_per_eu: u32 = CL_DEVICE_NUM_THREADS_PER_EU_INTEL, ATTRIBUTES;
    feature_capabilities: u64 = CL_DEVICE_FEATURE_CAPABILITIES_INTEL, ATTRIBUTES;
    host_mem_capabilities: u64 = CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, USM;
    device_mem_capabilities: u64 = CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, USM;
    single_device_shared_mem_capabilities: u64 = CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, USM;
    cross_device_shared_mem_capabilities: u64 = CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, USM;
    shared_system_mem_capabilities: u64 = CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, USM;
}

/// A type that a field of [`DeviceInfo`] may have.
trait FieldType: Sized {
    fn to_value(&self) -> QueryValue;
    fn from_value(value: QueryValue) -> Option<Self>;
}

macro_rules! field_types {
    ($($type:ty => $variant:ident),*) => {$(
        impl FieldType for $type {
            fn to_value(&self) -> QueryValue {
                QueryValue::$variant(self.to_owned().into())
            }

            fn from_value(value: QueryValue) -> Option<Self> {
                match value {
                    QueryValue::$variant(inner) => inner.try_into().ok(),
                    _ => None,
                }
            }
        }
    )*};
}

field_types!(
    bool => Bool, u32 => Uint, u64 => Ulong, usize => Size, String => Text,
    Vec<usize> => Sizes, [usize; 3] => Sizes
);
