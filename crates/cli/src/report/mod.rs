//! `softgen info`, which shows what a device reports, and `softgen diff`, which compares two
//! devices.

pub mod constants;
pub mod viewer;

use crate::run::parse_devices;
use crate::table;
use anyhow::{Result, ensure};
use opencl_sys::*;
use softgen::device::profile::FormatSet;
use softgen::device::{Device, Query, QueryValue, Version, spec};
use softgen_abi::settings;
use std::collections::BTreeSet;

#[derive(clap::Args)]
pub struct InfoCommand {
    /// The device [default: $SOFTGEN_DEVICE or 0x1912]
    spec: Option<String>,
    /// Write a report as the OpenCL Hardware Capability Viewer does
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Diff {
    /// A device spec
    a: String,
    /// Another
    b: String,
}

impl InfoCommand {
    pub fn execute(self) -> Result<()> {
        let device = one_device(self.spec.as_ref().unwrap_or(settings::DEVICE.get()))?;
        if self.json {
            say!("{:#}", viewer::report(device));
            return Ok(());
        }
        say!("{}\n", full_name(&device));
        table::print(&facts(&device));
        let assumed = match device.is_imported() {
            true => Vec::new(),
            false => spec::assumed_queries(&device.spec).map_err(anyhow::Error::msg)?,
        };
        if !assumed.is_empty() {
            say!(
                "\nAssumed values, which neither the driver's source nor a report from this chip confirms"
            );
            for query in assumed {
                say!("  {}", query.name);
            }
        }
        for (title, names, version) in lists(&device) {
            say!("\n{title}");
            let version = |name| version.unwrap_or_else(|| device.driver.extension_version(name));
            let rows = names
                .iter()
                .map(|name| [format!("  {name}"), format!("{}.0", version(name))]);
            table::print(&rows.collect::<Vec<_>>());
        }
        say!("\nImage formats");
        for set in FormatSet::group(&device.image_formats) {
            say!("  {}: {}", set.image_types, set.access);
            table::print_wrapped("    ", &set.formats);
        }
        Ok(())
    }
}

impl Diff {
    pub fn execute(self) -> Result<()> {
        let a = one_device(&self.a)?;
        let b = one_device(&self.b)?;
        let mut rows = vec![[String::new(), self.a.clone(), self.b.clone()]];
        let [facts_a, facts_b] = [&a, &b].map(facts);
        // The specs are in the heading already.
        let mut seen = BTreeSet::from([SPEC]);
        for [name, _] in facts_a.iter().chain(&facts_b) {
            let value = |facts: &[[String; 2]]| {
                let found = facts.iter().find(|fact| fact[0] == *name);
                found.map_or("-".into(), |fact| fact[1].clone())
            };
            if seen.insert(name) && value(&facts_a) != value(&facts_b) {
                rows.push([name.clone(), value(&facts_a), value(&facts_b)]);
            }
        }
        let mut differ = rows.len() > 1;
        if differ {
            table::print(&rows);
        }
        for (spec, one, other) in [(&self.a, &a, &b), (&self.b, &b, &a)] {
            let own = own_items(one, other);
            if !own.is_empty() {
                differ = true;
                say!("\nOnly {spec} has");
                own.iter().for_each(|item| table::print_wrapped("  ", item));
            }
        }
        if !differ {
            say!("{} and {} report the same", self.a, self.b);
        }
        Ok(())
    }
}

/// Returns the extensions, features, kernels and image formats of `one` that `other` lacks.
fn own_items(one: &Device, other: &Device) -> Vec<String> {
    let others: Vec<&String> = lists(other).flat_map(|(_, names, _)| names).collect();
    let names = lists(one).flat_map(|(_, names, _)| names);
    let mut items: Vec<String> = names
        .filter(|name| !others.contains(name))
        .cloned()
        .collect();
    let mut formats = one.image_formats.clone();
    formats.retain_mut(|own| {
        let same = other.image_formats.iter().find(|f| f.key() == own.key());
        own.access &= !same.map_or(0, |format| format.access);
        own.access != 0
    });
    let describe = |set: FormatSet| {
        format!(
            "images ({}: {}) {}",
            set.image_types, set.access, set.formats
        )
    };
    items.extend(FormatSet::group(&formats).into_iter().map(describe));
    items
}

fn one_device(text: &str) -> Result<Device> {
    let mut devices = parse_devices(text)?;
    ensure!(
        devices.len() == 1,
        "{text} names {} devices; give one",
        devices.len()
    );
    Ok(devices.remove(0))
}

/// Returns the device's name in the form that OpenVINO shows, with `(iGPU)` or `(dGPU)` added.
pub fn full_name(device: &Device) -> String {
    let name = device.info.name.trim_end();
    let name = name.strip_suffix("NEO").unwrap_or(name).trim_end();
    format!(
        "{name} ({})",
        if device.is_discrete() { "dGPU" } else { "iGPU" }
    )
}

const SPEC: &str = "Spec";

/// Returns the name and the text of each value of the device, apart from its [`lists`].
fn facts(device: &Device) -> Vec<[String; 2]> {
    let platform = &device.platform_info;
    let mut facts = vec![[SPEC.into(), device.spec.clone()]];
    if device.is_imported() {
        let base = format!("{:#06x}@{}", device.pci_id, device.driver.name);
        facts.push(["Based on".into(), base]);
    }
    facts.extend([
        ["Generation".into(), device.generation.to_string()],
        ["Template".into(), device.template.into()],
        [
            "Platform".into(),
            format!("{}, {}", platform.name, platform.version.trim_end()),
        ],
        [
            "Scratch size (not enforced)".into(),
            size(device.scratch_size.into()),
        ],
    ]);
    let fact = |query: Query| Some([query.name.into(), describe(query, &device.answer(query)?)]);
    facts.extend(Query::stored().filter_map(fact));
    facts
}

/// Returns the device's non-empty lists of names, each with its title and, if its entries all have
/// the same version, that version.
fn lists(device: &Device) -> impl Iterator<Item = (&'static str, &Vec<String>, Option<Version>)> {
    let all = [
        ("Extensions", &device.extensions, None),
        ("OpenCL C features", &device.features, Some(Version::V3_0)),
        (
            "Built-in kernels",
            &device.built_in_kernels,
            Some(Version::V1_0),
        ),
    ];
    all.into_iter().filter(|(_, names, _)| !names.is_empty())
}

/// Returns `value` in the form that is easiest to read for its query.
fn describe(query: Query, value: &QueryValue) -> String {
    let constants = constants::of(query.id);
    match (value, value.number()) {
        (QueryValue::Bool(flag), _) => if *flag { "yes" } else { "no" }.into(),
        (QueryValue::Text(text), _) => text.trim_end().into(),
        (QueryValue::Sizes(sizes), _) => sizes
            .iter()
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join(" "),
        (_, Some(0)) if !constants.is_empty() => "none".into(),
        (_, Some(bits)) if !constants.is_empty() => {
            let set = constants
                .iter()
                .filter(|constant| constant.value & bits != 0);
            set.map(|constant| short_name(constant.name))
                .collect::<Vec<_>>()
                .join(" ")
        }
        (_, Some(number)) => match query.id {
            CL_DEVICE_VENDOR_ID | CL_DEVICE_ID_INTEL | CL_DEVICE_IP_VERSION_INTEL => {
                format!("{number:#06x}")
            }
            CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => number.to_string(),
            _ if query.name.ends_with("_SIZE") && number >= 1 << 14 => size(number),
            _ => number.to_string(),
        },
        (other, None) => format!("{other:?}"),
    }
}

/// Drops the part of a constant's name that it shares with the other bits of its field.
fn short_name(constant: &str) -> &str {
    const PREFIXES: &[&str] = &[
        "CL_DEVICE_TYPE_",
        "CL_DEVICE_SVM_",
        "CL_DEVICE_ATOMIC_",
        "CL_DEVICE_FEATURE_FLAG_",
        "CL_UNIFIED_SHARED_MEMORY_",
        "CL_QUEUE_",
        "CL_FP_",
        "CL_",
    ];
    let name = PREFIXES
        .iter()
        .find_map(|prefix| constant.strip_prefix(prefix));
    name.unwrap_or(constant).trim_end_matches("_INTEL")
}

/// Formats a size in bytes, followed by the same size in KiB, MiB or GiB.
pub fn size(bytes: u64) -> String {
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10)];
    let Some((unit, shift)) = units.into_iter().find(|(_, shift)| bytes >> shift != 0) else {
        return bytes.to_string();
    };
    let rounded = (bytes as f64 / f64::from(1 << shift) * 10.0).round() / 10.0;
    format!("{bytes} ({rounded} {unit})")
}
