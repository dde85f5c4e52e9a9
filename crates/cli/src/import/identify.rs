//! Finds the built-in device that a report is about: by its ID, by its name, or else by a guess.

use super::nearest::likeness;
use super::reported::{ReportedDevice, same_but_for_spaces};
use opencl_sys::*;
use softgen::device::registry::{self, Chip};
use softgen::device::{Device, Family, Overrides, drivers, names};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Returns the chips that the report's ID stands for, or else its name, under every driver.
pub fn known_chips(reported: &ReportedDevice) -> Vec<Chip> {
    let with_ids = |ids: &[u16]| -> Vec<Chip> {
        let chips = registry::chips();
        chips
            .filter(|chip| ids.contains(&chip.entry.pci_id))
            .collect()
    };
    let by_id = with_ids(reported.pci_id().as_slice());
    if !by_id.is_empty() {
        return by_id;
    }
    let name = reported.product_name().filter(|_| reported.is_intel());
    let named = name.map(names::product).unwrap_or_default();
    with_ids(&Vec::from_iter(named.iter().map(|chip| chip.entry.pci_id)))
}

/// Returns the built-in device to base the profile on, and a note if that is a guess.
pub fn base(reported: &ReportedDevice) -> (Device, Option<String>) {
    let mut chips = known_chips(reported);
    let is_known = !chips.is_empty();
    if !is_known {
        chips = registry::chips().collect();
    }
    let real = |chip: &Chip| chip.real_device(Overrides::default());
    let mut candidates: Vec<Device> = chips.iter().map(real).collect();
    narrow(reported, &mut candidates);

    let compute_units = reported.number(CL_DEVICE_MAX_COMPUTE_UNITS);
    let distance = |device: &Device| {
        let own = device.info.max_compute_units.into();
        let is_typical = device.generation.typical_chip() == device.pci_id;
        let units = compute_units.map(|units| units.abs_diff(own));
        (Reverse(likeness(reported, device)), units, !is_typical)
    };
    let templates = BTreeSet::from_iter(candidates.iter().map(|device| device.template));
    let size = |device: &Device| device.info.max_compute_units;
    let kind = |device: &Device| (device.generation, device.is_discrete(), size(device));
    let is_one_kind = candidates.iter().all(|d| kind(d) == kind(&candidates[0]));
    let base = candidates.into_iter().min_by_key(distance);
    let base = base.expect("preferences leave a candidate");
    let doubt = match reported.pci_id() {
        Some(id) if id == base.pci_id => None,
        Some(id) => Some(format!("softgen does not know the PCI ID {id:#06x}")),
        None if is_known && is_one_kind => None,
        None if is_known => Some(format!(
            "the report has no PCI ID, and chips of several kinds have this name ({})",
            Vec::from_iter(templates).join(", ")
        )),
        None => Some("the report has no PCI ID or name of a built-in chip".into()),
    };
    let note = doubt.map(|doubt| {
        let spec = &base.spec;
        format!("the base device is a guess, because {doubt}; {spec} agrees with the report best")
    });
    (base, note)
}

/// Applies each thing that the report says about its driver or chip, unless no candidate would be
/// left.
fn narrow(reported: &ReportedDevice, candidates: &mut Vec<Device>) {
    let mut prefer = |wanted: &dyn Fn(&Device) -> bool| {
        if candidates.iter().any(wanted) {
            candidates.retain(wanted);
        }
    };
    let name = reported.name().unwrap_or_default();
    let has_name = |device: &Device| same_but_for_spaces(&device.info.name, name);
    let platform = reported.platform.name().map_or("", String::as_str);
    let version = reported.text(CL_DEVICE_VERSION).unwrap_or_default();
    let family = Family::nearest_to(version);
    prefer(&|device| device.driver.family == Family::Beignet && has_name(device));
    prefer(&|device| device.driver.family == family);
    if reported.number(CL_DEVICE_ADDRESS_BITS).is_none() && known_chips(reported).is_empty() {
        prefer(&|device| device.info.address_bits == 64);
    }
    if !reported.is_intel() {
        // The later chips lack images or sub-groups of 8, which other vendors' GPUs should not.
        prefer(&|device| drivers::find("neo").is_ok_and(|neo| neo.name == device.driver.name));
        return;
    }
    // Early releases of NEO name only the generation, as in `Intel(R) Gen9 HD Graphics NEO`.
    let words = name.to_lowercase().replace("lp ", " ");
    prefer(&|device| {
        words
            .split(' ')
            .any(|word| word == device.generation.name())
    });
    prefer(&|device| device.platform_info.name == platform);
    // On Linux, NEO's version starts with the year, and its strings took their present form in 2023.
    let is_early = |version: &str| {
        let year: u32 = version.split('.').next()?.parse().ok()?;
        Some(year < 23)
    };
    let own = reported.text(CL_DRIVER_VERSION).and_then(is_early);
    prefer(&|device| own.is_some() && is_early(&device.info.driver_version) == own);
    prefer(&has_name);
}
