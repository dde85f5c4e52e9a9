//! Recognises the lines of plain `clinfo` and of `clinfo --raw` by their labels.

use crate::report::constants;
use opencl_sys::*;
use softgen::device::Query;

/// What a line of a report stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// The line gives the value of the platform query with this name.
    Platform(&'static str),
    /// The line gives the value of this device query.
    Device(cl_device_info),
    /// The line gives one number for each of these queries.
    Several(&'static [cl_device_info]),
    /// The line is a heading, and each line below it gives one bit of this query.
    Bits(cl_device_info),
    /// The line gives the bit that has this label.
    Bit(&'static str),
    /// The line starts a section that follows the last device.
    End,
    /// The line belongs to the report, but its value is not needed.
    Unused,
}

use Meaning::{Bits, Device, End, Platform, Several, Unused};

impl Meaning {
    pub fn is_extension_list(self) -> bool {
        self == Device(CL_DEVICE_EXTENSIONS) || self == Platform("CL_PLATFORM_EXTENSIONS")
    }
}

/// The labels of clinfo 2.1 to 3.0.
#[rustfmt::skip]
const LABELS: &[(&str, Meaning)] = &[
    ("Platform Name", Platform("CL_PLATFORM_NAME")),
    ("Platform Vendor", Platform("CL_PLATFORM_VENDOR")),
    ("Platform Version", Platform("CL_PLATFORM_VERSION")),
    ("Platform Extensions", Platform("CL_PLATFORM_EXTENSIONS")),
    ("Platform Extensions function suffix", Platform("CL_PLATFORM_ICD_SUFFIX_KHR")),
    ("Device Name", Device(CL_DEVICE_NAME)),
    ("Device Vendor", Device(CL_DEVICE_VENDOR)),
    ("Device Vendor ID", Device(CL_DEVICE_VENDOR_ID)),
    ("Device Version", Device(CL_DEVICE_VERSION)),
    ("Device UUID", Device(CL_DEVICE_UUID_KHR)),
    ("Driver Version", Device(CL_DRIVER_VERSION)),
    ("Device OpenCL C Version", Device(CL_DEVICE_OPENCL_C_VERSION)),
    ("Latest conformance test passed", Device(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED)),
    ("Latest comfornace test passed", Device(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED)),
    ("Device Type", Device(CL_DEVICE_TYPE)),
    ("Device Profile", Device(CL_DEVICE_PROFILE)),
    ("Max compute units", Device(CL_DEVICE_MAX_COMPUTE_UNITS)),
    ("Max clock frequency", Device(CL_DEVICE_MAX_CLOCK_FREQUENCY)),
    ("Device IP (Intel)", Device(CL_DEVICE_IP_VERSION_INTEL)),
    ("Device ID (Intel)", Device(CL_DEVICE_ID_INTEL)),
    ("Slices (Intel)", Device(CL_DEVICE_NUM_SLICES_INTEL)),
    ("Sub-slices per slice (Intel)", Device(CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL)),
    ("EUs per sub-slice (Intel)", Device(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL)),
    ("Threads per EU (Intel)", Device(CL_DEVICE_NUM_THREADS_PER_EU_INTEL)),
    ("Feature capabilities (Intel)", Device(CL_DEVICE_FEATURE_CAPABILITIES_INTEL)),
    ("Max number of sub-devices", Device(CL_DEVICE_PARTITION_MAX_SUB_DEVICES)),
    ("Max work item sizes", Device(CL_DEVICE_MAX_WORK_ITEM_SIZES)),
    ("Max work group size", Device(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
    ("Preferred work group size multiple", Device(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)),
    ("Preferred work group size multiple (device)", Device(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)),
    ("Preferred work group size multiple (kernel)", Device(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)),
    ("Max sub-groups per work group", Device(CL_DEVICE_MAX_NUM_SUB_GROUPS)),
    ("Sub-group sizes (Intel)", Device(CL_DEVICE_SUB_GROUP_SIZES_INTEL)),
    ("char", Several(&[CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR])),
    ("short", Several(&[CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT])),
    ("int", Several(&[CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT])),
    ("long", Several(&[CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG])),
    ("half", Several(&[CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF])),
    ("float", Several(&[CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT])),
    ("double", Several(&[CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE])),
    ("Half-precision Floating-point support", Bits(CL_DEVICE_HALF_FP_CONFIG)),
    ("Single-precision Floating-point support", Bits(CL_DEVICE_SINGLE_FP_CONFIG)),
    ("Double-precision Floating-point support", Bits(CL_DEVICE_DOUBLE_FP_CONFIG)),
    ("Address bits", Device(CL_DEVICE_ADDRESS_BITS)),
    ("Global memory size", Device(CL_DEVICE_GLOBAL_MEM_SIZE)),
    ("Error Correction support", Device(CL_DEVICE_ERROR_CORRECTION_SUPPORT)),
    ("Max memory allocation", Device(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
    ("Unified memory for Host and Device", Device(CL_DEVICE_HOST_UNIFIED_MEMORY)),
    ("Shared Virtual Memory (SVM) capabilities", Bits(CL_DEVICE_SVM_CAPABILITIES)),
    ("Host USM capabilities (Intel)", Device(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL)),
    ("Device USM capabilities (Intel)", Device(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL)),
    ("Single-Device USM caps (Intel)", Device(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)),
    ("Cross-Device USM caps (Intel)", Device(CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)),
    ("Shared System USM caps (Intel)", Device(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL)),
    ("Minimum alignment for any data type", Device(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE)),
    ("Alignment of base address", Device(CL_DEVICE_MEM_BASE_ADDR_ALIGN)),
    ("SVM", Device(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT)),
    ("Global", Device(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT)),
    ("Local", Device(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT)),
    ("Atomic memory capabilities", Device(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES)),
    ("Atomic fence capabilities", Device(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES)),
    ("Max size for global variable", Device(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)),
    ("Preferred total size of global vars", Device(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE)),
    ("Global Memory cache type", Device(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE)),
    ("Global Memory cache size", Device(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)),
    ("Global Memory cache line", Device(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE)),
    ("Global Memory cache line size", Device(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE)),
    ("Image support", Device(CL_DEVICE_IMAGE_SUPPORT)),
    ("Max number of samplers per kernel", Device(CL_DEVICE_MAX_SAMPLERS)),
    ("Max size for 1D images from buffer", Device(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)),
    ("Max 1D or 2D image array size", Device(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)),
    ("Base address alignment for 2D image buffers", Device(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT)),
    ("Pitch alignment for 2D image buffers", Device(CL_DEVICE_IMAGE_PITCH_ALIGNMENT)),
    ("Max 2D image size", Several(&[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT])),
    ("Max planar YUV image size", Several(&[CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL, CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL])),
    ("Max 3D image size", Several(&[CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH])),
    ("Max number of read image args", Device(CL_DEVICE_MAX_READ_IMAGE_ARGS)),
    ("Max number of write image args", Device(CL_DEVICE_MAX_WRITE_IMAGE_ARGS)),
    ("Max number of read/write image args", Device(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS)),
    ("Pipe support", Device(CL_DEVICE_PIPE_SUPPORT)),
    ("Max number of pipe args", Device(CL_DEVICE_MAX_PIPE_ARGS)),
    ("Max active pipe reservations", Device(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS)),
    ("Max pipe packet size", Device(CL_DEVICE_PIPE_MAX_PACKET_SIZE)),
    ("Local memory type", Device(CL_DEVICE_LOCAL_MEM_TYPE)),
    ("Local memory size", Device(CL_DEVICE_LOCAL_MEM_SIZE)),
    ("Max number of constant args", Device(CL_DEVICE_MAX_CONSTANT_ARGS)),
    ("Max constant buffer size", Device(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
    ("Generic address space support", Device(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)),
    ("Max size of kernel argument", Device(CL_DEVICE_MAX_PARAMETER_SIZE)),
    ("Queue properties", Bits(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)),
    ("Queue properties (on device)", Bits(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES)),
    ("Device enqueue capabilities", Device(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)),
    ("Preferred size", Device(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE)),
    ("Max size", Device(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE)),
    ("Max queues on device", Device(CL_DEVICE_MAX_ON_DEVICE_QUEUES)),
    ("Max events on device", Device(CL_DEVICE_MAX_ON_DEVICE_EVENTS)),
    ("Prefer user sync for interop", Device(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC)),
    ("Profiling timer resolution", Device(CL_DEVICE_PROFILING_TIMER_RESOLUTION)),
    ("Execution capabilities", Bits(CL_DEVICE_EXECUTION_CAPABILITIES)),
    ("Non-uniform work-groups", Device(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)),
    ("Work-group collective functions", Device(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT)),
    ("Sub-group independent forward progress", Device(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS)),
    ("IL version", Device(CL_DEVICE_IL_VERSION)),
    ("SPIR versions", Device(CL_DEVICE_SPIR_VERSIONS)),
    ("printf() buffer size", Device(CL_DEVICE_PRINTF_BUFFER_SIZE)),
    ("Device Extensions", Device(CL_DEVICE_EXTENSIONS)),
    ("NULL platform behavior", End),
    ("ICD loader properties", End),
    // These are listed so that they are not mistaken for a shorter label, or for a continuation of
    // the line before them.
    ("Platform Extensions with Version", Unused),
    ("Platform Profile", Unused),
    ("Device Extensions with Version", Unused),
    ("Device Numeric Version", Unused),
    ("Device OpenCL C all versions", Unused),
    ("Device OpenCL C Numeric Version", Unused),
    ("Driver UUID", Unused),
    ("Number of devices", Unused),
    ("Global Memory", Unused),
    ("Global memory", Unused),
    ("Global free memory", Unused),
    ("Local memory", Unused),
    ("Local memory size per CU (AMD)", Unused),
    ("Local memory syze per CU (AMD)", Unused),
];

/// Returns the meaning of a line and its value, with runs of spaces collapsed.
pub fn parse(line: &str) -> Option<(Meaning, String)> {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    // `grep -n` puts a number before each line.
    let numbered = line
        .split_once(": ")
        .filter(|(number, _)| number.parse::<u32>().is_ok());
    let line = numbered.map_or(&*line, |(_, rest)| rest);
    // The report may be quoted in a comment or a list.
    let line = line.trim_start_matches(['#', '*', '/', '-', ' ']);
    let (meaning, value) = raw(line).or_else(|| plain(line))?;
    Some((meaning, value.trim().to_owned()))
}

/// Parses a line of plain `clinfo`, by the longest label that it starts with.
fn plain(line: &str) -> Option<(Meaning, &str)> {
    let bits = LABELS.iter().flat_map(|(_, meaning)| match *meaning {
        Bits(query) => constants::of(query),
        _ => &[],
    });
    let bits = bits.map(|constant| (constant.label, Meaning::Bit(constant.label)));
    let matches = LABELS
        .iter()
        .copied()
        .chain(bits)
        .filter_map(|(label, meaning)| {
            let rest = line.strip_prefix(label)?;
            (rest.is_empty() || rest.starts_with(' ')).then_some((meaning, rest))
        });
    matches.min_by_key(|(_, rest)| rest.len())
}

/// Parses a line of `clinfo --raw`, such as `[INTEL/0] CL_DEVICE_NAME value`. The tag is optional.
fn raw(line: &str) -> Option<(Meaning, &str)> {
    let tagged = line
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "));
    let tagged = tagged
        .filter(|(tag, _)| tag.contains('/'))
        .map(|(_, rest)| rest);
    let rest = tagged.unwrap_or(line);
    let (name, value) = rest.split_once(' ').unwrap_or((rest, ""));
    let unused = tagged.is_some() || name.starts_with("CL_PLATFORM_");
    Some((by_name(name).or(unused.then_some(Unused))?, value))
}

/// Returns the meaning of a name in the output of `clinfo --raw` or `clinfo --json`.
pub fn by_name(name: &str) -> Option<Meaning> {
    match name {
        "CL_DEVICE_QUEUE_PROPERTIES" => Some(Device(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)),
        "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE" => {
            Some(Device(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE))
        }
        _ => {
            let mut meanings = LABELS.iter().map(|entry| entry.1);
            let platform =
                meanings.find(|meaning| matches!(meaning, Platform(known) if *known == name));
            platform.or_else(|| Some(Device(Query::by_name(name)?.id)))
        }
    }
}
