//! Writes a report as a profile over the nearest built-in device.

use super::identify;
use super::reported::{ReportedDevice, same_but_for_spaces};
use opencl_sys::*;
use serde_json::Value as Json;
use softgen::device::profile::{FormatSet, Profile};
use softgen::device::{Device, Query, QueryValue};

/// Returns the profile, and the notes that its user should read.
pub fn profile(mut reported: ReportedDevice) -> (Profile, Vec<String>) {
    let (base, guess) = identify::base(&reported);
    let is_only_named = reported.values.len() == 1 && reported.extensions.is_none();
    if let Some(id) = reported.pci_id().filter(|&id| id != base.pci_id) {
        reported.set_json(CL_DEVICE_ID_INTEL, &id.into());
    }
    add_vendor_id(&mut reported);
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
        extensions: Some(extensions(&reported, &base))
            .filter(|names| reported.extensions.is_some() || *names != base.extensions),
        image_formats: own_formats.map(FormatSet::group),
    };

    let mut notes = Vec::from_iter(guess);
    notes.append(&mut reported.notes);
    let filled = filled_in(&reported, &profile);
    if is_only_named || reported.values.is_empty() {
        let given = match reported.product_name() {
            Some(_) if !reported.values.contains_key(&CL_DEVICE_ID_INTEL) => "name",
            _ => "PCI ID",
        };
        notes.push(format!(
            "the report gives only the {given}, so all other values are those of {}",
            base.spec
        ));
    } else if !filled.is_empty() {
        notes.push(format!(
            "filled in from {}: {}",
            base.spec,
            filled.join(", ")
        ));
    }
    (profile, notes)
}

/// Keeps another vendor's GPU from taking Intel's ID, if the report gives only the vendor's name.
fn add_vendor_id(reported: &mut ReportedDevice) {
    const VENDORS: [(&str, u32); 6] = [
        ("nvidia", 0x10de),
        ("advanced micro devices", 0x1002),
        ("amd", 0x1002),
        ("apple", 0x0102_7f00),
        ("arm", 0x13b5),
        ("qualcomm", 0x5143),
    ];
    let vendor = reported.text(CL_DEVICE_VENDOR).or(reported.name());
    let vendor = vendor.unwrap_or_default().to_lowercase();
    if let Some(&(_, id)) = VENDORS.iter().find(|(name, _)| vendor.starts_with(name)) {
        reported.set_json(CL_DEVICE_VENDOR_ID, &id.into());
    }
}

/// Returns the number of values that agree, minus the number of extensions that only one side has.
pub fn likeness(reported: &ReportedDevice, device: &Device) -> i64 {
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
/// except that another vendor's GPU gets none of Intel's extensions, and no GPU gets a
/// floating-point type that the report denies.
fn extensions(reported: &ReportedDevice, base: &Device) -> Vec<String> {
    let mut names = reported.extensions.clone().unwrap_or_default();
    if reported.extensions.is_some() && !reported.extensions_cut {
        return names;
    }
    // The last name of a list that is cut short may be incomplete.
    names.pop();
    let is_intel = reported.is_intel();
    let rest = match &reported.platform.extensions {
        Some(platforms) if !is_intel => platforms,
        _ => &base.extensions,
    };
    let is_ruled_out = |name: &str| match name {
        "cl_khr_fp16" => reported.number(CL_DEVICE_HALF_FP_CONFIG) == Some(0),
        "cl_khr_fp64" => reported.number(CL_DEVICE_DOUBLE_FP_CONFIG) == Some(0),
        _ => !is_intel && name.starts_with("cl_intel"),
    };
    for name in rest {
        if !names.contains(name) && !is_ruled_out(name) {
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
