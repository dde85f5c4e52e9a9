//! Finds the built-in device nearest to a report, and writes the report as a profile over it.

use super::reported::{ReportedDevice, same_but_for_spaces};
use opencl_sys::*;
use serde_json::Value as Json;
use softgen::device::profile::{FormatSet, Profile};
use softgen::device::{Device, Family, Overrides, Query, QueryValue, registry};
use std::cmp::Reverse;

/// Returns the profile, and the notes that its user should read.
pub fn profile(mut reported: ReportedDevice) -> (Profile, Vec<String>) {
    let base = nearest(&reported);
    if let Some(id) = pci_id(&reported).filter(|&id| id != base.pci_id) {
        reported.set_json(CL_DEVICE_ID_INTEL, &id.into());
    }
    let values = reported.values.iter().filter_map(|(&id, value)| {
        let query = Query::by_id(id)?;
        Some((
            query.name.to_owned(),
            to_json(merge(&reported, query, value, &base)),
        ))
    });
    let sorted = |formats: &[_]| std::collections::BTreeSet::from_iter(formats.iter().copied());
    let own_formats = reported.image_formats.as_deref();
    let own_formats = own_formats.filter(|formats| sorted(formats) != sorted(&base.image_formats));
    let profile = Profile {
        softgen_profile: Profile::VERSION,
        based_on: base.spec.clone(),
        platform: reported.platform.values.clone(),
        device: values.collect(),
        extensions: Some(extensions(&reported, &base)),
        image_formats: own_formats.map(FormatSet::group),
    };

    let mut notes = std::mem::take(&mut reported.notes);
    let filled = filled_in(&reported, &profile);
    if !filled.is_empty() {
        notes.push(format!(
            "filled in from {}: {}",
            base.spec,
            filled.join(", ")
        ));
    }
    (profile, notes)
}

/// Chooses the built-in device to base the profile on. The name, the family of drivers and the PCI
/// ID each narrow the choice if any candidate matches, and the greatest likeness then decides.
fn nearest(reported: &ReportedDevice) -> Device {
    let version = reported.text(CL_DEVICE_VERSION).unwrap_or_default();
    let mut candidates: Vec<Device> = registry::chips()
        .map(|chip| chip.real_device(Overrides::default()))
        .collect();
    let mut prefer = |wanted: &dyn Fn(&Device) -> bool| {
        if candidates.iter().any(wanted) {
            candidates.retain(wanted);
        }
    };
    prefer(&|device| same_but_for_spaces(&device.info.name, reported.name().unwrap_or_default()));
    prefer(&|device| device.driver.family == Family::nearest_to(version));
    let pci_id = pci_id(reported);
    prefer(&|device| Some(device.pci_id) == pci_id);

    let compute_units = reported.number(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap_or(0);
    let distance = |device: &Device| {
        let units = compute_units.abs_diff(device.info.max_compute_units.into());
        (Reverse(likeness(reported, device)), units)
    };
    let nearest = candidates.into_iter().min_by_key(distance);
    nearest.expect("preferences leave a candidate")
}

/// Finds the PCI ID in `CL_DEVICE_ID_INTEL`, at the end of the device's name, or in its UUID.
fn pci_id(reported: &ReportedDevice) -> Option<u16> {
    let hex = |digits| u16::from_str_radix(digits, 16).ok();
    let queried = reported
        .number(CL_DEVICE_ID_INTEL)
        .and_then(|id| id.try_into().ok());
    let named = || hex(reported.name()?.strip_suffix(']')?.rsplit_once("[0x")?.1);
    let in_uuid = || {
        hex(reported
            .uuid
            .as_ref()?
            .strip_prefix("86800000-")?
            .get(..4)?)
    };
    queried
        .or_else(named)
        .or_else(|| in_uuid().map(u16::swap_bytes))
}

/// Returns the number of values that agree, minus the number of extensions that only one side has.
fn likeness(reported: &ReportedDevice, device: &Device) -> i64 {
    let agrees = |(&id, value): (&cl_device_info, &QueryValue)| {
        Query::by_id(id)
            .is_some_and(|query| merge(reported, query, value, device) == query.get(device))
    };
    let agreeing = reported
        .values
        .iter()
        .filter(|&entry| agrees(entry))
        .count();
    let differing = reported.extensions.as_ref().map_or(0, |names| {
        let shared = names
            .iter()
            .filter(|name| device.has_extension(name))
            .count();
        (names.len() + device.extensions.len()).saturating_sub(2 * shared)
    });
    agreeing as i64 - differing as i64
}

/// Completes `value` from `base` with what a report loses: the exact spaces of a string, and the
/// bits of a bit field that had no line.
fn merge(reported: &ReportedDevice, query: Query, value: &QueryValue, base: &Device) -> QueryValue {
    let own = query.get(base);
    match (value, &own, reported.known_bits.get(&query.id)) {
        (QueryValue::Text(text), QueryValue::Text(exact), _)
            if same_but_for_spaces(text, exact) =>
        {
            own
        }
        (QueryValue::Ulong(bits), QueryValue::Ulong(rest), Some(known)) => {
            QueryValue::Ulong(bits | rest & !known)
        }
        _ => value.clone(),
    }
}

fn to_json(value: QueryValue) -> Json {
    match value {
        QueryValue::Bool(flag) => flag.into(),
        QueryValue::Text(text) => text.into(),
        QueryValue::Sizes(sizes) => sizes.into(),
        other => other.number().into(),
    }
}

/// Returns the profile's extensions. A list that is missing or cut short is completed from `base`,
/// except that another vendor's GPU gets none of Intel's extensions.
fn extensions(reported: &ReportedDevice, base: &Device) -> Vec<String> {
    let mut names = reported.extensions.clone().unwrap_or_default();
    if reported.extensions.is_some() && !reported.extensions_cut {
        return names;
    }
    // The last name of a list that is cut short may be incomplete.
    names.pop();
    let is_intel = reported.name().is_some_and(|name| name.contains("Intel"));
    let rest = match &reported.platform.extensions {
        Some(platforms) if !is_intel => platforms,
        _ => &base.extensions,
    };
    for name in rest {
        if !names.contains(name) && (is_intel || !name.starts_with("cl_intel")) {
            names.push(name.clone());
        }
    }
    names
}

/// Names the values that the imported device reports although the report did not give them.
fn filled_in(reported: &ReportedDevice, profile: &Profile) -> Vec<&'static str> {
    let Ok((device, _)) = profile.device() else {
        return Vec::new();
    };
    let platform = Profile::PLATFORM_QUERIES.into_iter();
    let mut names: Vec<_> = platform
        .filter(|&name| !profile.platform.contains_key(name))
        .collect();
    let missing = Query::stored().filter(|query| !reported.values.contains_key(&query.id));
    let answered = missing.filter(|&query| device.answer(query).is_some());
    names.extend(answered.map(|query| query.name.trim_start_matches("CL_DEVICE_")));
    if reported.extensions.is_none() || reported.extensions_cut {
        names.push("the extensions");
    }
    if reported.image_formats.is_none() && device.info.image_support {
        names.push("the image formats");
    }
    names
}
