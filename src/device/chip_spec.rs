//! Parses the spec of one built-in device, `CHIP[@DRIVER][,KEY=VALUE]...`, and suggests the nearest
//! valid choices when it is wrong.

use super::description::{ChipEntry, Overrides};
use super::drivers;
use super::generation::Generation;
use super::gpu::Device;
use super::query::Query;
use super::quote::quote;
use super::registry::{self, Chip};
use super::units::{GIB, MIB};
use softgen_abi::settings;
use std::ops::RangeInclusive;

/// The number of choices that an error message suggests.
const SUGGESTIONS: usize = 4;

/// The PCI IDs of Sandy Bridge, which Beignet recognises only in order to refuse them.
const SANDY_BRIDGE: [u16; 10] = [
    0x0100, 0x0102, 0x0104, 0x0106, 0x0108, 0x010a, 0x0112, 0x0116, 0x0122, 0x0126,
];

/// Returns the chip and the overrides that `spec` names, and the spec in its full form.
fn parse(spec: &str) -> Result<(Chip, Overrides, String), String> {
    let spec = spec.to_ascii_lowercase();
    let mut fields = spec.split(',').map(str::trim);
    let head = fields.next().unwrap_or_default();
    let chip = match head.split_once('@') {
        Some((name, driver)) => find_chip(name.trim(), Some(driver.trim()))?,
        None => find_chip(head, None)?,
    };
    let mut overrides = Overrides::default();
    let mut full_spec = chip.spec();
    for field in fields {
        set_override(&mut overrides, field)?;
        full_spec = format!("{full_spec},{field}");
    }
    Ok((chip, overrides, full_spec))
}

/// Returns the queries whose values are only assumed for the built-in device that `spec` names.
pub fn assumed_queries(spec: &str) -> Result<Vec<Query>, String> {
    let (chip, overrides, _) = parse(spec)?;
    let ids = chip.driver.release.assumed_queries(&chip.entry, overrides);
    Ok(ids.into_iter().filter_map(Query::by_id).collect())
}

/// Returns the built-in device that `spec` names, with everything that its real driver reports.
pub fn real_device(spec: &str) -> Result<Device, String> {
    let (chip, overrides, full_spec) = parse(spec)?;
    let mut device = chip.real_device(overrides);
    if device.info.address_bits == 32 && device.info.global_mem_size > 4 * GIB {
        return Err(format!(
            "{} has 32 address bits, so mem can be at most 4G",
            chip.spec()
        ));
    }
    if overrides.xmx == Some(true) && !device.has_matrix_units() {
        return Err(format!("{} has no matrix units to turn on", chip.spec()));
    }
    device.spec = full_spec;
    Ok(device)
}

fn find_chip(name: &str, driver_name: Option<&str>) -> Result<Chip, String> {
    let driver = driver_name.map(drivers::find).transpose()?;
    if name.is_empty() {
        let default = settings::DEVICE.default_value();
        return Err(format!("a device is missing; try {default}"));
    }
    let pci_id = parse_pci_id(name)?;
    if let Some(chip) = registry::find(pci_id, driver_name) {
        return Ok(chip);
    }
    let nearest = nearest_ids(pci_id, driver_name);
    Err(match (registry::find(pci_id, None), driver) {
        (Some(other), Some(driver)) => format!(
            "{} does not know {pci_id:#06x}; try {}, or {nearest}",
            driver.name,
            other.spec()
        ),
        _ if SANDY_BRIDGE.contains(&pci_id) => format!(
            "{pci_id:#06x} is Sandy Bridge (Gen6), which no OpenCL driver supports; nearest: {nearest}"
        ),
        _ => format!("unknown PCI ID {pci_id:#06x}; nearest: {nearest}"),
    })
}

/// Returns the PCI ID that `name` spells out, or that it stands for as a generation or template.
fn parse_pci_id(name: &str) -> Result<u16, String> {
    let hex = |text: &str| {
        let digits = text.strip_prefix("0x").unwrap_or(text);
        let plain = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        u16::from_str_radix(digits, 16).ok().filter(|_| plain)
    };
    if let Some((vendor, device)) = name.split_once(':')
        && let (Some(vendor), Some(device)) = (hex(vendor), hex(device))
    {
        return match vendor {
            0x8086 => Ok(device),
            _ => Err(format!(
                "vendor {vendor:04x} is not Intel (8086); `softgen import` makes a profile of another vendor's GPU"
            )),
        };
    }
    let wanted = usual_spelling(name);
    let by_name = || names().into_iter().find(|(name, _)| *name == wanted);
    hex(name)
        .or_else(|| by_name().map(|(_, pci_id)| pci_id))
        .ok_or_else(|| {
            format!(
                "unknown device {}; nearest: {}",
                quote(name),
                nearest_names(&wanted)
            )
        })
}

/// Returns `name` as [`names`] would spell it.
fn usual_spelling(name: &str) -> String {
    let mut name = name.replace('_', "-");
    for generation in Generation::ALL {
        for alias in generation.aliases() {
            name = name.replace(alias, generation.name());
        }
    }
    name
}

/// Returns the names of the generations and templates, each with the PCI ID that it stands for. A
/// template stands for its lowest ID.
fn names() -> Vec<(String, u16)> {
    let generations = Generation::ALL.iter().map(|g| (g.name(), g.typical_chip()));
    let mut templates: Vec<_> = registry::chips()
        .map(|chip| (chip.entry.template, chip.entry.pci_id))
        .collect();
    templates.sort_unstable();
    templates.dedup_by_key(|&mut (name, _)| name);
    let all = generations.chain(templates);
    all.map(|(name, id)| (name.replace('_', "-"), id)).collect()
}

/// Suggests the chips whose PCI IDs are numerically closest to `pci_id`.
fn nearest_ids(pci_id: u16, driver_name: Option<&str>) -> String {
    let chips = registry::chips_under(driver_name);
    let mut entries: Vec<ChipEntry> = chips.map(|chip| chip.entry).collect();
    entries.sort_by_key(|entry| (entry.pci_id.abs_diff(pci_id), entry.pci_id));
    entries.dedup_by_key(|entry| entry.pci_id);
    let describe = |entry: &ChipEntry| format!("{:#06x} ({})", entry.pci_id, entry.template);
    let nearest: Vec<String> = entries.iter().take(SUGGESTIONS).map(describe).collect();
    nearest.join(", ")
}

/// Suggests the names that are spelt most like `wanted`, or PCI IDs if it starts with a digit.
fn nearest_names(wanted: &str) -> String {
    let wanted: String = wanted.chars().take(32).collect();
    let mut candidates: Vec<String> = names().into_iter().map(|(name, _)| name).collect();
    if wanted.starts_with(|first: char| first.is_ascii_digit()) {
        let mut ids: Vec<u16> = registry::chips().map(|chip| chip.entry.pci_id).collect();
        ids.sort_unstable();
        ids.dedup();
        candidates = ids.iter().map(|id| format!("{id:#06x}")).collect();
    }
    let bytes = |text: &str| text.as_bytes().to_vec();
    let distance = |name: &str| strsim::generic_levenshtein(&bytes(name), &bytes(&wanted));
    candidates.sort_by_cached_key(|name| (!name.starts_with(&wanted), distance(name)));
    candidates[..SUGGESTIONS].join(", ")
}

/// Applies one field of a spec, such as `eus=23`.
fn set_override(overrides: &mut Overrides, field: &str) -> Result<(), String> {
    let (key, value) = field.split_once('=').unwrap_or((field, ""));
    let [key, value] = [key, value].map(str::trim);
    let bad = |expected: &str| format!("{key} must be {expected}, not {}", quote(value));
    let number = |range: RangeInclusive<u32>| {
        let number = value.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| bad(&format!("from {} to {}", range.start(), range.end())))
    };
    let repeated = match key {
        "eus" => overrides.eus.replace(number(1..=4096)?).is_some(),
        "clock" => overrides.clock.replace(number(0..=10_000)?).is_some(),
        "mem" => {
            let size = parse_size(value).filter(|size| (16 * MIB..=1024 * GIB).contains(size));
            let size = size.ok_or_else(|| bad("a size from 16M to 1024G"))?;
            overrides.memory.replace(size).is_some()
        }
        "xmx" => match value {
            "on" | "off" => overrides.xmx.replace(value == "on").is_some(),
            _ => return Err(bad("on or off")),
        },
        _ => {
            return Err(format!(
                "unknown setting {}; the settings are eus, clock, mem and xmx",
                quote(key)
            ));
        }
    };
    if repeated {
        return Err(format!("{key} is set twice"));
    }
    Ok(())
}

/// Parses `2g`, `1.5gib` or a number of bytes. The units are powers of 1024.
fn parse_size(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let shift = match &text[number.len()..] {
        "" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return None,
    };
    Some((number.parse::<f64>().ok()? * f64::from(1 << shift)) as u64)
}
