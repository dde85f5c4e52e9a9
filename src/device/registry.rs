//! The one list of built-in devices.

use super::{Device, GIB, Info, beignet, neo, withheld};
use opencl_sys::*;

/// A real driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Driver {
    /// Beignet 1.3.2, as Debian shipped it.
    Beignet13,
    /// Beignet's final code, which was never released.
    Beignet14,
    /// Intel's compute runtime 22.43.
    Neo,
}

impl Driver {
    /// A spec that names no driver gets the first of these that knows the chip.
    pub const ALL: [Self; 3] = [Self::Beignet13, Self::Beignet14, Self::Neo];

    /// As a spec has it after the `@`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Beignet13 => "beignet",
            Self::Beignet14 => "beignet-1.4",
            Self::Neo => "neo",
        }
    }

    /// Also takes the names with their versions.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "beignet-1.3" | "beignet-1.3.2" => Some(Self::Beignet13),
            "neo-22.43" => Some(Self::Neo),
            _ => Self::ALL.into_iter().find(|driver| driver.name() == name),
        }
    }

    /// What its compiler chooses for a small kernel.
    pub(super) fn simd_width(self) -> u32 {
        if self == Self::Neo { 32 } else { 16 }
    }

    /// NEO ends the string with a space.
    pub(super) fn join_extensions(self, names: &[String]) -> String {
        names.join(" ") + if self == Self::Neo { " " } else { "" }
    }
}

/// A chip under one driver.
#[derive(Clone, Copy)]
pub struct Chip {
    pub pci_id: u16,
    pub driver: Driver,
    /// 7, 75, 8, 9, 11 or 12.
    pub generation: u32,
    pub template: &'static str,
    pub(super) name: &'static str,
    pub(super) design: Design,
}

#[derive(Clone, Copy)]
pub(super) enum Design {
    Beignet(&'static beignet::Template),
    Neo(&'static neo::Config),
}

/// What a PCI ID does not fix. The real drivers ask the kernel for these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    pub eus: Option<u32>,
    /// In MHz.
    pub clock: Option<u32>,
    /// Bytes of global memory, from which the other sizes follow.
    pub memory: Option<u64>,
}

/// Every chip under every driver that accepts it, in the order of [`Driver::ALL`].
pub fn chips() -> impl Iterator<Item = Chip> {
    beignet::chips(Driver::Beignet13)
        .chain(beignet::chips(Driver::Beignet14))
        .chain(neo::chips())
}

pub fn find(pci_id: u16, driver: Option<Driver>) -> Option<Chip> {
    chips().find(|chip| chip.pci_id == pci_id && driver.is_none_or(|driver| driver == chip.driver))
}

/// Beignet recognises these only to turn them away.
pub const SANDY_BRIDGE: [u16; 10] = [
    0x0100, 0x0102, 0x0104, 0x0106, 0x0108, 0x010a, 0x0112, 0x0116, 0x0122, 0x0126,
];

/// The chip that stands for each generation.
pub const GENERATIONS: [(&str, u16); 6] = [
    ("gen7", 0x0166),
    ("gen75", 0x0412),
    ("gen8", 0x1616),
    ("gen9", 0x1912),
    ("gen11", 0x8a52),
    ("gen12", 0x9a49),
];

impl Chip {
    pub fn spec(&self) -> String {
        format!("{:#06x}@{}", self.pci_id, self.driver.name())
    }

    /// The device as softgen offers it.
    pub fn device(&self, overrides: Overrides) -> Device {
        let mut device = self.real_device(overrides);
        withheld::remove_from(&mut device);
        device
    }

    /// The device as its real driver reports it.
    pub fn real_device(&self, overrides: Overrides) -> Device {
        let mut device = match self.design {
            Design::Beignet(template) => beignet::device(self, template, overrides, ram()),
            Design::Neo(config) => neo::device(self, config, overrides, ram()),
        };
        device.derive_lists();
        device
    }
}

/// The RAM that memory sizes are reckoned from: the host's, up to what a PC with such a GPU has.
fn ram() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let read = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
    let host = read(libc::_SC_PHYS_PAGES).zip(read(libc::_SC_PAGESIZE));
    host.map_or(u64::MAX, |(pages, size)| pages * size)
        .min(16 * GIB)
}

pub(super) const FULL_FP_CONFIG: cl_device_fp_config = CL_FP_DENORM
    | CL_FP_INF_NAN
    | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO
    | CL_FP_ROUND_TO_INF
    | CL_FP_FMA;

/// What both drivers report for every chip.
pub(super) fn common_info() -> Info {
    Info {
        device_type: CL_DEVICE_TYPE_GPU,
        vendor_id: 0x8086,
        profile: "FULL_PROFILE".into(),
        preferred_vector_width_char: 16,
        preferred_vector_width_short: 8,
        preferred_vector_width_int: 4,
        native_vector_width_short: 8,
        native_vector_width_int: 4,
        native_vector_width_half: 8,
        host_unified_memory: true,
        svm_capabilities: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        min_data_type_align_size: 128,
        mem_base_addr_align: 1024,
        global_mem_cache_type: CL_READ_WRITE_CACHE,
        global_mem_cacheline_size: 64,
        local_mem_type: CL_LOCAL,
        local_mem_size: 65536,
        max_constant_args: 8,
        max_global_variable_size: 65536,
        image_support: true,
        max_samplers: 16,
        max_read_image_args: 128,
        image_max_array_size: 2048,
        image3d_max_depth: 2048,
        pipe_support: true,
        max_pipe_args: 16,
        pipe_max_active_reservations: 1,
        pipe_max_packet_size: 1024,
        preferred_interop_user_sync: true,
        ..Info::default()
    }
}
