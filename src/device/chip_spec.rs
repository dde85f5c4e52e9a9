//! Parses the spec of one built-in device, `CHIP[@DRIVER][,KEY=VALUE]...`.

use super::chip_choice;
use super::description::Overrides;
use super::gpu::Device;
use super::query::Query;
use super::quote::quote;
use super::registry::Chip;
use super::units::{GIB, MIB};
use std::ops::RangeInclusive;

/// Returns the chip and the overrides that `spec` names, and the spec in its full form.
fn parse(spec: &str) -> Result<(Chip, Overrides, String), String> {
    let spec = spec.to_ascii_lowercase();
    let mut fields = spec.split(',').map(str::trim);
    let head = fields.next().unwrap_or_default();
    let chip = match head.split_once('@') {
        Some((name, driver)) => chip_choice::find(name.trim(), Some(driver.trim()))?,
        None => chip_choice::find(head, None)?,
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
