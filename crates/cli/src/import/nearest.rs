//! Finds the built-in device nearest to a report, and writes the report as a layer over it.

use super::reading::{Reading, same_but_for_spaces};
use opencl_sys::*;
use serde_json::Value as Json;
use softgen::device::profile::{FormatSet, Profile};
use softgen::device::registry::{self, Overrides};
use softgen::device::{Device, Driver, QUERIES, Query, Value};
use std::cmp::Reverse;

/// The profile, and what its user should know of it.
pub fn profile(mut reading: Reading) -> (Profile, Vec<String>) {
    let base = nearest(&reading);
    if let Some(id) = pci_id(&reading).filter(|&id| id != base.pci_id) {
        reading.set_json(CL_DEVICE_ID_INTEL, &id.into());
    }
    let values = reading.values.iter().filter_map(|(&id, value)| {
        let query = Query::by_id(id)?;
        Some((
            query.name.to_owned(),
            to_json(merge(&reading, query, value, &base)),
        ))
    });
    let sorted = |formats: &[_]| std::collections::BTreeSet::from_iter(formats.iter().copied());
    let own_formats = reading.image_formats.as_deref();
    let own_formats = own_formats.filter(|formats| sorted(formats) != sorted(&base.image_formats));
    let profile = Profile {
        softgen_profile: Profile::VERSION,
        based_on: base.spec.clone(),
        platform: reading.platform.values.clone(),
        device: values.collect(),
        extensions: Some(extensions(&reading, &base)),
        image_formats: own_formats.map(FormatSet::group),
    };

    let mut notes = std::mem::take(&mut reading.notes);
    let filled = filled_in(&reading, &profile);
    if !filled.is_empty() {
        notes.push(format!(
            "filled in from {}: {}",
            base.spec,
            filled.join(", ")
        ));
    }
    (profile, notes)
}

fn nearest(reading: &Reading) -> Device {
    let version = reading.text(CL_DEVICE_VERSION).unwrap_or_default();
    let mut candidates: Vec<Device> = registry::chips()
        .map(|chip| chip.real_device(Overrides::default()))
        .collect();
    let mut prefer = |wanted: &dyn Fn(&Device) -> bool| {
        if candidates.iter().any(wanted) {
            candidates.retain(wanted);
        }
    };
    prefer(&|device| same_but_for_spaces(&device.info.name, reading.name().unwrap_or_default()));
    // Beignet's rules, such as 64-bit pointers in OpenCL C 2.0 alone, fit no other driver.
    prefer(&|device| (device.driver != Driver::Neo) == version.contains("beignet"));
    let pci_id = pci_id(reading);
    prefer(&|device| Some(device.pci_id) == pci_id);

    let compute_units = reading.number(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap_or(0);
    let distance = |device: &Device| {
        let units = compute_units.abs_diff(device.info.max_compute_units.into());
        (Reverse(likeness(reading, device)), units)
    };
    let nearest = candidates.into_iter().min_by_key(distance);
    nearest.expect("preferences leave a candidate")
}

/// From Intel's query, the end of the name, or the UUID.
fn pci_id(reading: &Reading) -> Option<u16> {
    let hex = |digits| u16::from_str_radix(digits, 16).ok();
    let queried = reading
        .number(CL_DEVICE_ID_INTEL)
        .and_then(|id| id.try_into().ok());
    let named = || hex(reading.name()?.strip_suffix(']')?.rsplit_once("[0x")?.1);
    let in_uuid = || hex(reading.uuid.as_ref()?.strip_prefix("86800000-")?.get(..4)?);
    queried
        .or_else(named)
        .or_else(|| in_uuid().map(u16::swap_bytes))
}

/// How many values agree, less how many extensions only one of the two has.
fn likeness(reading: &Reading, device: &Device) -> i64 {
    let agrees = |(&id, value): (&cl_device_info, &Value)| {
        Query::by_id(id)
            .is_some_and(|query| merge(reading, query, value, device) == (query.get)(device))
    };
    let agreeing = reading.values.iter().filter(|&entry| agrees(entry)).count();
    let differing = reading.extensions.as_ref().map_or(0, |reported| {
        let shared = reported
            .iter()
            .filter(|name| device.has_extension(name))
            .count();
        (reported.len() + device.extensions.len()).saturating_sub(2 * shared)
    });
    agreeing as i64 - differing as i64
}

/// `value` with what reports lose of it: its exact spaces, and the bits that had no line.
fn merge(reading: &Reading, query: &Query, value: &Value, base: &Device) -> Value {
    let own = (query.get)(base);
    match (value, &own, reading.known_bits.get(&query.id)) {
        (Value::Text(text), Value::Text(exact), _) if same_but_for_spaces(text, exact) => own,
        (Value::Ulong(bits), Value::Ulong(rest), Some(known)) => Value::Ulong(bits | rest & !known),
        _ => value.clone(),
    }
}

fn to_json(value: Value) -> Json {
    match value {
        Value::Bool(flag) => flag.into(),
        Value::Text(text) => text.into(),
        Value::Sizes(sizes) => sizes.into(),
        other => other.number().into(),
    }
}

/// A list that is missing or cut short is made up from the base, but another vendor's GPU gets none
/// of Intel's extensions.
fn extensions(reading: &Reading, base: &Device) -> Vec<String> {
    let mut names = reading.extensions.clone().unwrap_or_default();
    if reading.extensions.is_some() && !reading.extensions_cut {
        return names;
    }
    names.pop();
    let is_intel = reading.name().is_some_and(|name| name.contains("Intel"));
    let rest = match &reading.platform.extensions {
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

/// What the imported device reports although the report did not say it.
fn filled_in(reading: &Reading, profile: &Profile) -> Vec<&'static str> {
    let Ok((device, _)) = profile.device() else {
        return Vec::new();
    };
    let platform = Profile::PLATFORM_QUERIES.into_iter();
    let mut names: Vec<_> = platform
        .filter(|&name| !profile.platform.contains_key(name))
        .collect();
    let missing = |query: &&Query| query.set.is_some() && !reading.values.contains_key(&query.id);
    let reported = QUERIES
        .iter()
        .filter(missing)
        .filter(|query| device.answer(query).is_some());
    names.extend(reported.map(|query| query.name.trim_start_matches("CL_DEVICE_")));
    if reading.extensions.is_none() || reading.extensions_cut {
        names.push("the extensions");
    }
    if reading.image_formats.is_none() && device.info.image_support {
        names.push("the image formats");
    }
    names
}
