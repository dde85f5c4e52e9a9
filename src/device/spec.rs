//! Device specs: `0x1912`, `skl-gt2@neo,eus=23`, `gen7+gen9`, `profile.json`.

use super::profile::Profile;
use super::registry::{self, Chip, GENERATIONS, Overrides, SANDY_BRIDGE};
use super::{Device, Driver, GIB, MIB, withheld};
use std::ops::RangeInclusive;
use std::path::Path;

pub const VARIABLE: &str = "SOFTGEN_DEVICE";
pub const DEFAULT: &str = "0x1912";

const MAX_DEVICES: usize = 512;
const MAX_PLUSES_IN_PATH: usize = 8;
const SUGGESTIONS: usize = 4;

/// The spec in `SOFTGEN_DEVICE`, or the default one.
pub fn from_environment() -> String {
    let spec = std::env::var_os(VARIABLE).unwrap_or_default();
    match spec.to_string_lossy().trim() {
        "" => DEFAULT.to_owned(),
        spec => spec.to_owned(),
    }
}

/// The devices that `spec` names. An error is one line, with the nearest valid choices.
pub fn parse(spec: &str) -> Result<Vec<Device>, String> {
    let parts: Vec<&str> = spec.split('+').collect();
    if parts.len() > MAX_DEVICES {
        return Err(format!("a spec can name at most {MAX_DEVICES} devices"));
    }
    let mut devices = Vec::new();
    let mut rest = &parts[..];
    while !rest.is_empty() {
        // A path may have a `+` of its own.
        let looks_like_path = |text: &str| text.contains('/') || text.trim_end().ends_with(".json");
        let is_file = |&length: &usize| {
            let text = rest[..length].join("+");
            looks_like_path(&text) && Path::new(text.trim()).is_file()
        };
        let longest = rest.len().min(MAX_PLUSES_IN_PATH + 1);
        let length = (1..=longest).find(is_file).unwrap_or(1);
        let spec = rest[..length].join("+");
        devices.push(if looks_like_path(&spec) {
            imported(&spec)
        } else {
            built_in(&spec)
        }?);
        rest = &rest[length..];
    }
    Ok(devices)
}

fn imported(path: &str) -> Result<Device, String> {
    let path = Path::new(path.trim());
    let loaded = Profile::read(path).and_then(|profile| profile.device());
    let (mut device, _) = loaded.map_err(|error| format!("profile {path:?}: {error}"))?;
    let absolute = std::path::absolute(path);
    device.spec = absolute.as_deref().unwrap_or(path).display().to_string();
    Ok(device)
}

fn built_in(spec: &str) -> Result<Device, String> {
    let mut device = real_device(spec)?;
    withheld::remove_from(&mut device);
    Ok(device)
}

/// One device of the registry, with all that its real driver reports.
pub fn real_device(spec: &str) -> Result<Device, String> {
    let spec = spec.to_ascii_lowercase();
    let mut fields = spec.split(',').map(str::trim);
    let head = fields.next().unwrap_or_default();
    let chip = match head.split_once('@') {
        Some((name, driver)) => chip(name.trim(), Some(parse_driver(driver.trim())?))?,
        None => chip(head, None)?,
    };
    let mut overrides = Overrides::default();
    let mut full_spec = chip.spec();
    for field in fields {
        set_override(&mut overrides, field)?;
        full_spec = format!("{full_spec},{field}");
    }
    let mut device = chip.real_device(overrides);
    if device.info.address_bits == 32 && device.info.global_mem_size > 4 * GIB {
        return Err(format!(
            "{} has 32 address bits, so mem can be at most 4G",
            chip.spec()
        ));
    }
    device.spec = full_spec;
    Ok(device)
}

pub fn parse_driver(name: &str) -> Result<Driver, String> {
    Driver::from_name(name).ok_or_else(|| {
        let known = Driver::ALL.map(Driver::name).join(", ");
        format!("unknown driver {}; the drivers are {known}", quote(name))
    })
}

fn chip(name: &str, driver: Option<Driver>) -> Result<Chip, String> {
    if name.is_empty() {
        return Err(format!("a device is missing; try {DEFAULT}"));
    }
    let pci_id = pci_id(name)?;
    if let Some(chip) = registry::find(pci_id, driver) {
        return Ok(chip);
    }
    let nearest = nearest_ids(pci_id, driver);
    Err(match (registry::find(pci_id, None), driver) {
        (Some(other), Some(driver)) => format!(
            "{} does not know {pci_id:#06x}; try {}, or {nearest}",
            driver.name(),
            other.spec()
        ),
        _ if SANDY_BRIDGE.contains(&pci_id) => format!(
            "{pci_id:#06x} is Sandy Bridge (Gen6), which no OpenCL driver supports; nearest: {nearest}"
        ),
        _ => format!("unknown PCI ID {pci_id:#06x}; nearest: {nearest}"),
    })
}

fn pci_id(name: &str) -> Result<u16, String> {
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
    let wanted = name.replace('_', "-").replace("gen7.5", "gen75");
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

/// The names of generations and templates, each with the ID that it stands for.
fn names() -> Vec<(String, u16)> {
    let mut templates: Vec<_> = registry::chips().map(|c| (c.template, c.pci_id)).collect();
    templates.sort_unstable();
    templates.dedup_by_key(|&mut (name, _)| name);
    let all = GENERATIONS.into_iter().chain(templates);
    all.map(|(name, id)| (name.replace('_', "-"), id)).collect()
}

fn nearest_ids(pci_id: u16, driver: Option<Driver>) -> String {
    let mut chips: Vec<Chip> = registry::chips()
        .filter(|chip| driver.is_none_or(|driver| driver == chip.driver))
        .collect();
    chips.sort_by_key(|chip| (chip.pci_id.abs_diff(pci_id), chip.pci_id));
    chips.dedup_by_key(|chip| chip.pci_id);
    let describe = |chip: &Chip| format!("{:#06x} ({})", chip.pci_id, chip.template);
    let nearest: Vec<String> = chips.iter().take(SUGGESTIONS).map(describe).collect();
    nearest.join(", ")
}

fn nearest_names(wanted: &str) -> String {
    let wanted: String = wanted.chars().take(32).collect();
    let mut candidates: Vec<String> = names().into_iter().map(|(name, _)| name).collect();
    if wanted.starts_with(|first: char| first.is_ascii_digit()) {
        let mut ids: Vec<u16> = registry::chips().map(|chip| chip.pci_id).collect();
        ids.sort_unstable();
        ids.dedup();
        candidates = ids.iter().map(|id| format!("{id:#06x}")).collect();
    }
    candidates
        .sort_by_cached_key(|name| (!name.starts_with(&wanted), edit_distance(name, &wanted)));
    candidates[..SUGGESTIONS].join(", ")
}

fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, a) in a.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, b) in b.bytes().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[j].min(row[j + 1]) + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}

fn set_override(overrides: &mut Overrides, field: &str) -> Result<(), String> {
    let (key, value) = field.split_once('=').unwrap_or((field, ""));
    let (key, value) = (key.trim(), value.trim());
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
        _ => {
            return Err(format!(
                "unknown setting {}; the settings are eus, clock and mem",
                quote(key)
            ));
        }
    };
    if repeated {
        return Err(format!("{key} is set twice"));
    }
    Ok(())
}

/// Reads `2g`, `1.5gib` or a number of bytes. Units are powers of 1024.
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

/// Someone's text, made fit for a message of one line.
pub fn quote(text: &str) -> String {
    let start: String = text.chars().take(60).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", start.escape_debug())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spec_gives_devices_that_it_names_again_or_one_line() {
        const PIECES: &[&str] = &[
            "0x1912",
            "gen9",
            "9a49",
            "skl_gt2",
            "8086:",
            "0x",
            "@",
            "@neo",
            "@beignet-1.4",
            "+",
            ",",
            ",eus=",
            ",clock=",
            ",mem=",
            "=",
            "23",
            "0",
            "-1",
            "2G",
            "1.5g",
            "1e99",
            "nan",
            "é",
            "\n",
            " ",
            "\0",
            "/",
            ".json",
            "99999999999999999999",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..3000 {
            let first = PIECES[random.usize(..4)];
            let rest = (0..random.usize(..4)).map(|_| PIECES[random.usize(..PIECES.len())]);
            let spec: String = [first].into_iter().chain(rest).collect();
            match parse(&spec) {
                Ok(devices) => {
                    accepted += 1;
                    assert_eq!(parse(&devices[0].spec).unwrap()[0].info, devices[0].info);
                }
                Err(message) => assert_eq!(message.lines().count(), 1, "{spec:?}"),
            }
        }
        assert!(accepted > 500);
    }
}
