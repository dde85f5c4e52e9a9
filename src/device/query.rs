//! The queries of `clGetDeviceInfo`, from which the API, the reports and the profiles all work.
//!
//! A query either reports a field of [`DeviceInfo`] or is computed by a row of the table here.

use super::gpu::Device;
use super::info::{
    ALWAYS, CL_3_0, DeviceInfo, FIELDS, InfoField, PCI_BUS_INFO, QUEUE_FAMILIES, QueryValue,
    Requirement, UUID,
};
use super::spirv_queries;
use super::version::Version;
use opencl_sys::*;

const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

/// The bits of those three queries for each kind of operation, in global and in local memory.
const FP_ATOMIC_LOAD_STORE: u64 = 0x1_0001;
const FP_ATOMIC_ADD: u64 = 0x2_0002;
const FP_ATOMIC_MIN_MAX: u64 = 0x4_0004;
const ALL_FP_ATOMICS: u64 = FP_ATOMIC_LOAD_STORE | FP_ATOMIC_ADD | FP_ATOMIC_MIN_MAX;

const FLOAT_ATOMICS: Requirement = Requirement::Extension(&["cl_ext_float_atomics"]);
const DOT_PRODUCT: Requirement = Requirement::Extension(&["cl_khr_integer_dot_product"]);
const SPIRV_QUERIES: Requirement = Requirement::Extension(&["cl_khr_spirv_queries"]);

/// A parameter of `clGetDeviceInfo`.
#[derive(Clone, Copy)]
pub struct Query {
    pub id: cl_device_info,
    pub name: &'static str,
    pub requirement: Requirement,
    source: AnswerSource,
}

/// Where the answer to a query comes from.
#[derive(Clone, Copy)]
enum AnswerSource {
    Stored(&'static InfoField),
    Computed(fn(&Device) -> QueryValue),
}

impl Query {
    /// Returns every query except those whose answer is a handle.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::stored().chain(COMPUTED.iter().copied())
    }

    /// Returns the queries that report a field of [`DeviceInfo`]. A profile can set only these.
    pub fn stored() -> impl Iterator<Item = Self> {
        FIELDS.iter().map(|field| Self {
            id: field.id,
            name: field.name,
            requirement: field.requirement,
            source: AnswerSource::Stored(field),
        })
    }

    pub fn by_name(name: &str) -> Option<Self> {
        Self::all().find(|query| query.name == name)
    }

    pub fn by_id(id: cl_device_info) -> Option<Self> {
        Self::all().find(|query| query.id == id)
    }

    pub fn is_stored(self) -> bool {
        matches!(self.source, AnswerSource::Stored(_))
    }

    /// Returns the value that `device` holds, whether or not it answers the query.
    pub fn get(self, device: &Device) -> QueryValue {
        match self.source {
            AnswerSource::Stored(field) => (field.get)(&device.info),
            AnswerSource::Computed(compute) => compute(device),
        }
    }

    /// Stores `value` in `info`. Returns false if the query is computed or has another type.
    pub(super) fn set(self, info: &mut DeviceInfo, value: QueryValue) -> bool {
        match self.source {
            AnswerSource::Stored(field) => (field.set)(info, value),
            AnswerSource::Computed(_) => false,
        }
    }
}

impl Device {
    /// Returns what the device reports for `query`, or `None` if it does not know the query.
    pub fn answer(&self, query: Query) -> Option<QueryValue> {
        let known = match query.requirement {
            // An older device answers the queries of OpenCL 2.0 too, as Beignet's devices do.
            Requirement::Version(version) => version <= self.version.max(Version::V2_0),
            Requirement::Extension(names) => names.iter().any(|name| self.has_extension(name)),
        };
        known.then(|| query.get(self))
    }
}

macro_rules! computed {
    ($($query:ident, $requirement:ident => $compute:expr;)*) => {
        static COMPUTED: &[Query] = &[
            $(Query {
                id: $query,
                name: stringify!($query),
                requirement: $requirement,
                source: AnswerSource::Computed($compute),
            },)*
        ];
    };
}

computed! {
    CL_DEVICE_AVAILABLE, ALWAYS => |_| QueryValue::Bool(true);
    CL_DEVICE_COMPILER_AVAILABLE, ALWAYS => |_| QueryValue::Bool(true);
    CL_DEVICE_LINKER_AVAILABLE, ALWAYS => |_| QueryValue::Bool(true);
    CL_DEVICE_ENDIAN_LITTLE, ALWAYS => |_| QueryValue::Bool(true);
    CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, ALWAYS => |_| QueryValue::Uint(3);
    CL_DEVICE_REFERENCE_COUNT, ALWAYS => |_| QueryValue::Uint(1);
    CL_DEVICE_PARTITION_AFFINITY_DOMAIN, ALWAYS => |_| QueryValue::Ulong(0);
    CL_DEVICE_PARTITION_PROPERTIES, ALWAYS => no_partitions;
    CL_DEVICE_PARTITION_TYPE, ALWAYS => no_partitions;
    CL_DEVICE_EXTENSIONS, ALWAYS => |d| QueryValue::Text(d.driver.extension_string(&d.extensions));
    CL_DEVICE_BUILT_IN_KERNELS, ALWAYS => built_in_kernels;
    CL_DEVICE_NUMERIC_VERSION, CL_3_0 => |d| QueryValue::Uint(d.version.packed());
    CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_3_0 => |d| d.driver.versioned_extensions(&d.extensions);
    CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, CL_3_0 => |d| QueryValue::versioned(&d.built_in_kernels, Version::V1_0);
    CL_DEVICE_OPENCL_C_FEATURES, CL_3_0 => |d| QueryValue::versioned(&d.features, Version::V3_0);
    CL_DEVICE_OPENCL_C_ALL_VERSIONS, CL_3_0 => languages;
    CL_DEVICE_ILS_WITH_VERSION, CL_3_0 => intermediate_languages;
    CL_DEVICE_UUID_KHR, UUID => device_uuid;
    CL_DRIVER_UUID_KHR, UUID => |d| uuid(d.info.driver_version.as_bytes());
    CL_DEVICE_LUID_VALID_KHR, UUID => |_| QueryValue::Bool(false);
    CL_DEVICE_LUID_KHR, UUID => |_| QueryValue::Bytes(vec![0; CL_LUID_SIZE_KHR]);
    CL_DEVICE_NODE_MASK_KHR, UUID => |_| QueryValue::Uint(0);
    CL_DEVICE_PCI_BUS_INFO_KHR, PCI_BUS_INFO => |d| QueryValue::PciAddress(pci_address(d));
    CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL, QUEUE_FAMILIES => |d| QueryValue::QueueFamilies(d.queue_families.clone());
    CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, FLOAT_ATOMICS => |_| QueryValue::Ulong(ALL_FP_ATOMICS);
    CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, FLOAT_ATOMICS => |d| bits_with(d, "cl_khr_fp64", ALL_FP_ATOMICS);
    CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, FLOAT_ATOMICS => |d| bits_with(d, "cl_khr_fp16", ALL_FP_ATOMICS & !FP_ATOMIC_ADD);
    CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR, DOT_PRODUCT => dot_product_inputs;
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR, DOT_PRODUCT => dot_product_acceleration;
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR, DOT_PRODUCT => dot_product_acceleration;
    CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR, SPIRV_QUERIES => spirv_queries::instruction_sets;
    CL_DEVICE_SPIRV_EXTENSIONS_KHR, SPIRV_QUERIES => spirv_queries::extensions;
    CL_DEVICE_SPIRV_CAPABILITIES_KHR, SPIRV_QUERIES => spirv_queries::capabilities;
}

/// Returns `bits` if the device has `extension`, and none otherwise.
fn bits_with(device: &Device, extension: &str, bits: u64) -> QueryValue {
    QueryValue::Ulong(if device.has_extension(extension) {
        bits
    } else {
        0
    })
}

fn dot_product_inputs(_: &Device) -> QueryValue {
    QueryValue::Ulong(
        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
            | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
    )
}

/// Returns that each of the six kinds of dot product is accelerated.
fn dot_product_acceleration(_: &Device) -> QueryValue {
    QueryValue::Uints(vec![CL_TRUE; 6])
}

fn no_partitions(device: &Device) -> QueryValue {
    QueryValue::Sizes(vec![0; device.driver.rules.partition_list_length])
}

fn built_in_kernels(device: &Device) -> QueryValue {
    let names = device.built_in_kernels.iter();
    QueryValue::Text(names.flat_map(|name| [name, ";"]).collect())
}

fn languages(_: &Device) -> QueryValue {
    let versions = [Version::V1_0, Version::V1_1, Version::V1_2, Version::V3_0];
    QueryValue::Versioned(versions.map(|v| ("OpenCL C".into(), v.packed())).into())
}

fn intermediate_languages(device: &Device) -> QueryValue {
    let entry = |word: &str| {
        let (name, version) = word.rsplit_once('_')?;
        Some((name.to_owned(), Version::parse(version)?.packed()))
    };
    let words = device.info.il_version.split_whitespace();
    QueryValue::Versioned(words.filter_map(entry).collect())
}

/// Returns the PCI domain, bus, device and function. Each device has a bus to itself.
fn pci_address(device: &Device) -> [u32; 4] {
    let index = device.index as u32;
    [index >> 8, index & 0xff, 2, 0]
}

fn device_uuid(device: &Device) -> QueryValue {
    if device.driver.rules.uuid_has_pci_address {
        let info = &device.info;
        let [domain, bus, slot, function] = pci_address(device);
        let revision = info.ip_version & 0x3f;
        let words = [
            info.vendor_id,
            info.id,
            revision,
            domain,
            bus | slot << 8,
            function,
        ];
        return uuid(words.map(|word| (word as u16).to_le_bytes()).as_flattened());
    }
    let words = [device.info.vendor_id, device.info.id, device.index as u32];
    uuid(words.map(u32::to_le_bytes).as_flattened())
}

/// Returns a UUID that consists of `start`, cut or padded with zeros to 16 bytes.
fn uuid(start: &[u8]) -> QueryValue {
    let mut bytes = start.to_vec();
    bytes.resize(CL_UUID_SIZE_KHR, 0);
    QueryValue::Bytes(bytes)
}
