//! The labels of the tools that describe a device in lines of the form `label: value`.
//!
//! A label is written here as `fields.rs` compares it: in lower case, with spaces for dots and
//! underscores.

use opencl_sys::*;

/// What a line of such a tool stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    /// The line starts the description of a platform.
    NewPlatform,
    /// The line starts the description of a device. It may also give the value of a query.
    NewDevice(Option<cl_device_info>),
    /// The line starts a section about devices that are not OpenCL's.
    OtherApi,
    /// The line gives the value of the platform query with this name.
    Platform(&'static str),
    /// The line gives the platform's name and vendor, with a comma between them.
    PlatformAndVendor,
    /// The line gives a value of the device if one has been started, and otherwise of the platform.
    Either(cl_device_info, &'static str),
    Device(cl_device_info),
    /// The line gives one number for each of these queries.
    Several(&'static [cl_device_info]),
    /// The line gives a size, with a unit, for each of these queries.
    Sizes(&'static [cl_device_info]),
    /// The line gives the next of the three work-item sizes.
    ItemSize,
    /// The line is a heading, and the lines below it give the bits of this query.
    Bits(cl_device_info),
    Bit(u64),
    /// The line lists SYCL's aspects, which say whether the device has `half` and `double`.
    Aspects,
}

use Field::*;

pub struct Layout {
    /// A text is in this layout if it has one of these labels.
    pub signs: &'static [&'static str],
    pub fields: &'static [(&'static str, Field)],
}

pub const ALL: [&Layout; 4] = [&HASHCAT, &DARKTABLE, &SYCL_LS, &AMD_CLINFO];

const NAME: Field = Either(CL_DEVICE_NAME, "CL_PLATFORM_NAME");
const VENDOR: Field = Either(CL_DEVICE_VENDOR, "CL_PLATFORM_VENDOR");
const VERSION: Field = Either(CL_DEVICE_VERSION, "CL_PLATFORM_VERSION");

/// The output of `hashcat -I`.
#[rustfmt::skip]
const HASHCAT: Layout = Layout {
    signs: &["processor(s)", "backend device id #"],
    fields: &[
        ("opencl platform id #", NewPlatform),
        ("platform id #", NewPlatform),
        ("backend device id #", NewDevice(None)),
        ("device id #", NewDevice(None)),
        ("cuda info", OtherApi),
        ("hip info", OtherApi),
        ("metal info", OtherApi),
        ("name", NAME),
        ("vendor", VENDOR),
        ("version", VERSION),
        ("type", Device(CL_DEVICE_TYPE)),
        ("processor(s)", Device(CL_DEVICE_MAX_COMPUTE_UNITS)),
        ("clock", Device(CL_DEVICE_MAX_CLOCK_FREQUENCY)),
        ("memory total", Sizes(&[CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE])),
        ("memory", Sizes(&[CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE])),
        ("local memory", Sizes(&[CL_DEVICE_LOCAL_MEM_SIZE])),
        ("opencl version", Device(CL_DEVICE_OPENCL_C_VERSION)),
        ("driver version", Device(CL_DRIVER_VERSION)),
    ],
};

/// The output of `darktable-cltest`, and of `darktable -d opencl`.
#[rustfmt::skip]
const DARKTABLE: Layout = Layout {
    signs: &["global mem size", "max mem alloc", "platform name & vendor", "platform, vendor & id"],
    fields: &[
        ("device", NewDevice(Some(CL_DEVICE_NAME))),
        ("device #", NewDevice(Some(CL_DEVICE_NAME))),
        ("platform name & vendor", PlatformAndVendor),
        ("platform, vendor & id", PlatformAndVendor),
        ("driver version", Device(CL_DRIVER_VERSION)),
        ("device version", Device(CL_DEVICE_VERSION)),
        ("device type", Device(CL_DEVICE_TYPE)),
        ("global mem size", Sizes(&[CL_DEVICE_GLOBAL_MEM_SIZE])),
        ("max mem alloc", Sizes(&[CL_DEVICE_MAX_MEM_ALLOC_SIZE])),
        ("max image size", Several(&[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT])),
        ("max constant buffer", Sizes(&[CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE])),
        ("local mem size", Sizes(&[CL_DEVICE_LOCAL_MEM_SIZE])),
        ("max work group size", Device(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        ("max work item sizes", Device(CL_DEVICE_MAX_WORK_ITEM_SIZES)),
    ],
};

/// The output of `sycl-ls --verbose`.
#[rustfmt::skip]
const SYCL_LS: Layout = Layout {
    signs: &["platform [#]", "device [#]"],
    fields: &[
        ("platform [#]", NewPlatform),
        ("device [#]", NewDevice(None)),
        ("name", NAME),
        ("vendor", VENDOR),
        ("version", VERSION),
        ("type", Device(CL_DEVICE_TYPE)),
        ("driver", Device(CL_DRIVER_VERSION)),
        ("uuid", Device(CL_DEVICE_UUID_KHR)),
        ("deviceid", Device(CL_DEVICE_ID_INTEL)),
        ("aspects", Aspects),
        ("info::device::sub group sizes", Device(CL_DEVICE_SUB_GROUP_SIZES_INTEL)),
    ],
};

/// The output of AMD's own `clinfo`, which is the usual one on Windows. It names a device last.
#[rustfmt::skip]
const AMD_CLINFO: Layout = Layout {
    signs: &["max compute units", "max work group size", "max work items[#]", "board name"],
    fields: &[
        ("platform profile", NewPlatform),
        ("platform name", Platform("CL_PLATFORM_NAME")),
        ("platform vendor", Platform("CL_PLATFORM_VENDOR")),
        ("platform version", Platform("CL_PLATFORM_VERSION")),
        ("platform extensions", Platform("CL_PLATFORM_EXTENSIONS")),
        ("device type", NewDevice(Some(CL_DEVICE_TYPE))),
        ("vendor id", Device(CL_DEVICE_VENDOR_ID)),
        ("max compute units", Device(CL_DEVICE_MAX_COMPUTE_UNITS)),
        ("max work items[#]", ItemSize),
        ("max work group size", Device(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        ("preferred vector width char", Device(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR)),
        ("preferred vector width short", Device(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT)),
        ("preferred vector width int", Device(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT)),
        ("preferred vector width long", Device(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG)),
        ("preferred vector width float", Device(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT)),
        ("preferred vector width double", Device(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE)),
        ("native vector width char", Device(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR)),
        ("native vector width short", Device(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT)),
        ("native vector width int", Device(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT)),
        ("native vector width long", Device(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG)),
        ("native vector width float", Device(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)),
        ("native vector width double", Device(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE)),
        ("max clock frequency", Device(CL_DEVICE_MAX_CLOCK_FREQUENCY)),
        ("address bits", Device(CL_DEVICE_ADDRESS_BITS)),
        ("max memory allocation", Device(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
        ("image support", Device(CL_DEVICE_IMAGE_SUPPORT)),
        ("max number of images read arguments", Device(CL_DEVICE_MAX_READ_IMAGE_ARGS)),
        ("max number of images write arguments", Device(CL_DEVICE_MAX_WRITE_IMAGE_ARGS)),
        ("max image 2d width", Device(CL_DEVICE_IMAGE2D_MAX_WIDTH)),
        ("max image 2d height", Device(CL_DEVICE_IMAGE2D_MAX_HEIGHT)),
        ("max image 3d width", Device(CL_DEVICE_IMAGE3D_MAX_WIDTH)),
        ("max image 3d height", Device(CL_DEVICE_IMAGE3D_MAX_HEIGHT)),
        ("max image 3d depth", Device(CL_DEVICE_IMAGE3D_MAX_DEPTH)),
        ("max samplers within kernel", Device(CL_DEVICE_MAX_SAMPLERS)),
        ("max size of kernel argument", Device(CL_DEVICE_MAX_PARAMETER_SIZE)),
        ("alignment (bits) of base address", Device(CL_DEVICE_MEM_BASE_ADDR_ALIGN)),
        ("minimum alignment (bytes) for any datatype", Device(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE)),
        ("single precision floating point capability", Bits(CL_DEVICE_SINGLE_FP_CONFIG)),
        ("denorms", Bit(CL_FP_DENORM)),
        ("quiet nans", Bit(CL_FP_INF_NAN)),
        ("round to nearest even", Bit(CL_FP_ROUND_TO_NEAREST)),
        ("round to zero", Bit(CL_FP_ROUND_TO_ZERO)),
        ("round to +ve and infinity", Bit(CL_FP_ROUND_TO_INF)),
        ("ieee754-2008 fused multiply-add", Bit(CL_FP_FMA)),
        ("cache type", Device(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE)),
        ("cache line size", Device(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE)),
        ("cache size", Device(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)),
        ("global memory size", Device(CL_DEVICE_GLOBAL_MEM_SIZE)),
        ("constant buffer size", Device(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
        ("max number of constant args", Device(CL_DEVICE_MAX_CONSTANT_ARGS)),
        ("local memory type", Device(CL_DEVICE_LOCAL_MEM_TYPE)),
        ("local memory size", Device(CL_DEVICE_LOCAL_MEM_SIZE)),
        ("max pipe arguments", Device(CL_DEVICE_MAX_PIPE_ARGS)),
        ("max pipe active reservations", Device(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS)),
        ("max pipe packet size", Device(CL_DEVICE_PIPE_MAX_PACKET_SIZE)),
        ("max global variable size", Device(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)),
        ("max global variable preferred total size", Device(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE)),
        ("max read/write image args", Device(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS)),
        ("max on device events", Device(CL_DEVICE_MAX_ON_DEVICE_EVENTS)),
        ("queue on device max size", Device(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)),
        ("max on device queues", Device(CL_DEVICE_MAX_ON_DEVICE_QUEUES)),
        ("queue on device preferred size", Device(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE)),
        ("svm capabilities", Bits(CL_DEVICE_SVM_CAPABILITIES)),
        ("coarse grain buffer", Bit(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)),
        ("fine grain buffer", Bit(CL_DEVICE_SVM_FINE_GRAIN_BUFFER)),
        ("fine grain system", Bit(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)),
        ("atomics", Bit(CL_DEVICE_SVM_ATOMICS)),
        ("kernel preferred work group size multiple", Device(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)),
        ("error correction support", Device(CL_DEVICE_ERROR_CORRECTION_SUPPORT)),
        ("unified memory for host and device", Device(CL_DEVICE_HOST_UNIFIED_MEMORY)),
        ("profiling timer resolution", Device(CL_DEVICE_PROFILING_TIMER_RESOLUTION)),
        ("execution capabilities", Bits(CL_DEVICE_EXECUTION_CAPABILITIES)),
        ("execute opencl kernels", Bit(CL_EXEC_KERNEL)),
        ("execute native function", Bit(CL_EXEC_NATIVE_KERNEL)),
        ("queue properties", Bits(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)),
        ("queue on host properties", Bits(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)),
        ("queue on device properties", Bits(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES)),
        ("out-of-order", Bit(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)),
        ("profiling", Bit(CL_QUEUE_PROFILING_ENABLE)),
        ("name", Device(CL_DEVICE_NAME)),
        ("vendor", Device(CL_DEVICE_VENDOR)),
        ("device opencl c version", Device(CL_DEVICE_OPENCL_C_VERSION)),
        ("driver version", Device(CL_DRIVER_VERSION)),
        ("profile", Device(CL_DEVICE_PROFILE)),
        ("version", Device(CL_DEVICE_VERSION)),
        ("extensions", Device(CL_DEVICE_EXTENSIONS)),
    ],
};
