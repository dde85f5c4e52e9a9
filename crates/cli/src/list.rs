//! `softgen list`, and the set of distinct devices that `softgen matrix` uses by default.

use crate::table;
use anyhow::{Result, ensure};
use opencl_sys::*;
use serde::Serialize;
use softgen::device::{Device, Generation, Overrides, Query, drivers, registry};
use std::collections::BTreeSet;

#[derive(clap::Args)]
pub struct List {
    /// Only devices whose spec, template or name has all these words
    words: Vec<String>,
    #[arg(help = format!("Only under this driver: {}", alternatives(&drivers::names())))]
    #[arg(long, value_parser = parse_driver_name)]
    driver: Option<String>,
    #[arg(help = format!("Only this generation: {}", alternatives(Generation::ALL)))]
    #[arg(long = "gen", alias = "generation", value_name = "N", value_parser = parse_generation)]
    generation: Option<Generation>,
    /// Only one of each set that behaves alike: the default of `softgen matrix`
    #[arg(long)]
    distinct: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A line of the list. The field names are the keys of its JSON form.
#[derive(Serialize)]
struct Row {
    spec: String,
    pci_id: String,
    driver: &'static str,
    generation: u32,
    template: &'static str,
    eus: u32,
    name: String,
}

impl List {
    pub fn execute(self) -> Result<()> {
        let devices = if self.distinct {
            distinct()
        } else {
            all().collect()
        };
        let wanted = devices.into_iter().filter(|device| self.wants(device));
        let mut rows: Vec<Row> = wanted.map(Row::from).collect();
        if self.driver.is_some() {
            // Where several releases share the name, it selects the first that accepts a chip.
            let mut seen = BTreeSet::new();
            rows.retain(|row| seen.insert(row.pci_id.clone()));
        }
        if self.json {
            say!("{}", serde_json::to_string_pretty(&rows)?);
            return Ok(());
        }
        ensure!(!rows.is_empty(), "no device matches");
        let header = ["PCI ID", "DRIVER", "GEN", "TEMPLATE", "EUS", "NAME"].map(String::from);
        let cells = rows.into_iter().map(|row| {
            [
                row.pci_id,
                row.driver.into(),
                row.generation.to_string(),
                row.template.into(),
                row.eus.to_string(),
                row.name,
            ]
        });
        table::print(&[header].into_iter().chain(cells).collect::<Vec<_>>());
        Ok(())
    }

    fn wants(&self, device: &Device) -> bool {
        let plain = |text: &str| text.to_lowercase().replace('_', "-");
        let text = plain(&format!(
            "{} {} {}",
            device.spec, device.template, device.info.name
        ));
        self.driver
            .as_ref()
            .is_none_or(|name| device.driver.is_called(name))
            && self
                .generation
                .is_none_or(|generation| generation == device.generation)
            && self.words.iter().all(|word| text.contains(&plain(word)))
    }
}

impl From<Device> for Row {
    fn from(device: Device) -> Self {
        Self {
            spec: device.spec,
            pci_id: format!("{:#06x}", device.pci_id),
            driver: device.driver.name,
            generation: device.generation.number(),
            template: device.template,
            eus: device.info.max_compute_units,
            name: device.info.name,
        }
    }
}

/// Lists `choices` as in `a, b or c`.
fn alternatives(choices: &[impl ToString]) -> String {
    let mut words: Vec<String> = choices.iter().map(ToString::to_string).collect();
    let last = words.pop().unwrap_or_default();
    format!("{} or {last}", words.join(", "))
}

fn parse_driver_name(name: &str) -> Result<String, String> {
    drivers::find(name).map(|_| name.to_owned())
}

/// Parses a generation's number, which may also be written like `gen75` or `7.5`, or its name.
fn parse_generation(text: &str) -> Result<Generation, String> {
    let number = text.trim_start_matches("gen").replace('.', "").parse().ok();
    let mut all = Generation::ALL.iter().copied();
    number
        .and_then(Generation::from_number)
        .or_else(|| all.find(|generation| generation.name().eq_ignore_ascii_case(text)))
        .ok_or_else(|| format!("expected {}", alternatives(Generation::ALL)))
}

fn all() -> impl Iterator<Item = Device> {
    registry::chips().map(|chip| chip.device(Overrides::default()))
}

/// Returns one device from each set of devices that differ only in name, size or speed. A
/// generation's typical chip is preferred to the other members of its set.
pub fn distinct() -> Vec<Device> {
    let mut sets: Vec<(String, Device)> = Vec::new();
    for device in all() {
        let behaviour = behaviour(&device);
        let is_typical = device.generation.typical_chip() == device.pci_id;
        match sets.iter_mut().find(|(known, _)| *known == behaviour) {
            Some((_, chosen)) if is_typical => *chosen = device,
            Some(_) => {}
            None => sets.push((behaviour, device)),
        }
    }
    sets.into_iter().map(|(_, device)| device).collect()
}

/// Returns a text that is equal for two devices exactly if they belong to one such set.
fn behaviour(device: &Device) -> String {
    const INCIDENTAL: &[cl_device_info] = &[
        CL_DEVICE_NAME,
        CL_DEVICE_ID_INTEL,
        CL_DEVICE_UUID_KHR,
        CL_DEVICE_IP_VERSION_INTEL,
        CL_DEVICE_GLOBAL_MEM_SIZE,
        CL_DEVICE_MAX_MEM_ALLOC_SIZE,
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
        CL_DEVICE_MAX_COMPUTE_UNITS,
        CL_DEVICE_MAX_CLOCK_FREQUENCY,
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
        CL_DEVICE_NUM_SLICES_INTEL,
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL,
    ];
    let queries = Query::all().filter(|query| !INCIDENTAL.contains(&query.id));
    let answers: Vec<_> = queries.map(|query| device.answer(query)).collect();
    let width = || device.driver.rules.default_simd_width as usize;
    let group_size = device.max_kernel_group_size(width, true);
    format!("{} {answers:?} {group_size}", device.generation)
}
