//! Which chips of the templates each release of NEO knows, and what it calls them.

use super::architectures::Architecture;
use super::templates::UNNAMED;
use crate::device::generation::Generation;

/// The IDs that were added after 22.43 to designs that it knew.
const ADDED_AFTER_22_43: &[u16] = &[
    0x0b69, 0x0b6e, 0x0bd4, 0x468b, 0x46d3, 0x46d4, 0x4909, 0x56af, 0x56ba, 0x56bb, 0x56bc, 0x56bd,
    0x56be, 0x56bf, 0x56c2, 0xa78a, 0xa7aa, 0xa7ab, 0xa7ac, 0xa7ad,
];

/// The IDs that 22.43 has and 26.31 lacks.
const REMOVED_BEFORE_26_31: &[u16] = &[0x46a2, 0x46b2, 0x46c2, 0xff20];

pub fn knows_22_43(pci_id: u16, architecture: &Architecture) -> bool {
    let knows_design = match architecture.generation {
        Generation::XeHpg => architecture.card_memory.is_some(),
        generation => generation < Generation::Xe2,
    };
    knows_design && !ADDED_AFTER_22_43.contains(&pci_id)
}

pub fn knows_26_31(pci_id: u16, _: &Architecture) -> bool {
    !REMOVED_BEFORE_26_31.contains(&pci_id)
}

/// Returns `CL_DEVICE_NAME` for a chip whose template calls it `product`. The name always ends in
/// the ID, and many of the products that were new at the time have no name yet.
pub fn name_22_43(pci_id: u16, product: &str, architecture: &Architecture) -> String {
    let product = match (pci_id, architecture.ip_version) {
        (0x56c0, _) => "Data Center GPU Flex Series 170",
        (0x56c1, _) => "Data Center GPU Flex Series 140",
        (0xa780.., [12, 2, _]) | (_, [12, 3 | 4 | 55.., _]) => "Graphics",
        _ if product == UNNAMED => "Graphics",
        _ => product,
    };
    format!("Intel(R) {product} [{pci_id:#06x}]")
}

/// Returns `CL_DEVICE_NAME`, which ends in the ID only if the product has no name.
pub fn name_26_31(pci_id: u16, product: &str, _: &Architecture) -> String {
    match product {
        UNNAMED => format!("Intel(R) Graphics [{pci_id:#06x}]"),
        _ => format!("Intel(R) {product}"),
    }
}
