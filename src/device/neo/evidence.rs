//! What published reports from hardware say about the chips after Tiger Lake and DG1, and which of
//! a chip's values are therefore only assumed.

use super::later_templates::LATER;
use super::templates::Template;
use super::xe_architectures::ADL_P;
use crate::device::description::Overrides;
use crate::device::generation::Generation;
use opencl_sys::*;

/// The values that were seen on a chip. Its template's number of EUs was seen too.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    /// The clock frequency, in MHz.
    pub clock: Option<u32>,
    /// The size of the memory on the card, which follows from the size of global memory.
    pub card_mib: Option<u64>,
    /// Whether the template's cache size was seen.
    cache: bool,
    /// Whether the template's numbers of slices and subslices were seen.
    slices: bool,
}

const EUS: Seen = Seen {
    clock: None,
    card_mib: None,
    cache: false,
    slices: false,
};

#[rustfmt::skip]
const SEEN: &[(u16, Seen)] = &[
    (0x0bda, Seen { clock: Some(1550), card_mib: Some(49136), cache: true, ..EUS }),
    (0x46a6, Seen { clock: Some(1400), cache: true, slices: true, ..EUS }),
    (0x46d1, Seen { clock: Some(750), cache: true, ..EUS }),
    (0x56a0, Seen { card_mib: Some(16288), cache: true, ..EUS }),
    (0x56a5, Seen { clock: Some(2450), card_mib: Some(6088), slices: true, ..EUS }),
    (0x56c1, Seen { clock: Some(2100), ..EUS }),
    (0x64a0, EUS),
    (0x7d51, Seen { clock: Some(2350), ..EUS }),
    (0xe20b, Seen { clock: Some(2850), card_mib: Some(12216), cache: true, ..EUS }),
    (0xe211, Seen { card_mib: Some(24480), ..EUS }),
    (0xe223, Seen { clock: Some(2800), card_mib: Some(32656), cache: true, ..EUS }),
];

pub(super) fn seen(pci_id: u16) -> Option<Seen> {
    let row = SEEN.iter().find(|row| row.0 == pci_id);
    row.map(|row| row.1)
}

/// Returns the queries whose values come neither from NEO's source, nor from hardware, nor from the
/// device spec.
pub(super) fn assumed(
    template: &Template,
    pci_id: u16,
    overrides: Overrides,
) -> Vec<cl_device_info> {
    if !LATER.iter().any(|later| later.name == template.name) {
        return Vec::new();
    }
    let architecture = template.architecture;
    let knows_eus = seen(pci_id).is_some();
    let seen = seen(pci_id).unwrap_or(EUS);
    let is_gen12 = architecture.generation == Generation::Gen12;
    let source_has_cache = is_gen12 && architecture.ip_version != ADL_P.ip_version;
    let is_integrated = architecture.card_memory.is_none();
    let knows_subslice = is_gen12 || !is_integrated || architecture.generation == Generation::Xe2;
    #[rustfmt::skip]
    let known = [
        (CL_DEVICE_MAX_COMPUTE_UNITS, knows_eus || overrides.eus.is_some()),
        (CL_DEVICE_MAX_CLOCK_FREQUENCY, seen.clock.or(overrides.clock).is_some()),
        (CL_DEVICE_GLOBAL_MEM_SIZE, is_integrated || seen.card_mib.or(overrides.memory).is_some()),
        (CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, source_has_cache || seen.cache),
        (CL_DEVICE_PROFILING_TIMER_RESOLUTION, is_gen12),
        (CL_DEVICE_NUM_SLICES_INTEL, seen.slices),
        (CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, seen.slices),
        (CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, knows_subslice),
        (CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL, is_gen12),
    ];
    let unknown = known.into_iter().filter(|&(_, is_known)| !is_known);
    unknown.map(|(query, _)| query).collect()
}
