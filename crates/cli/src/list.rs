//! `softgen list`.

use crate::table;
use anyhow::{Result, ensure};
use opencl_sys::*;
use serde::Serialize;
use softgen::device::registry::{self, GENERATIONS, Overrides};
use softgen::device::{Device, Driver, QUERIES, spec};
use softgen_abi::program::KernelInfo;

const KNOWN_GENERATIONS: &str = "7, 75, 8, 9, 11 or 12";

#[derive(clap::Args)]
pub struct List {
    /// Only devices whose spec, template or name has all these words
    words: Vec<String>,
    /// Only under this driver: beignet, beignet-1.4 or neo
    #[arg(long, value_parser = spec::parse_driver)]
    driver: Option<Driver>,
    #[arg(help = format!("Only this generation: {KNOWN_GENERATIONS}"))]
    #[arg(long = "gen", alias = "generation", value_name = "N", value_parser = generation)]
    generation: Option<u32>,
    /// Only one of each set that behaves alike: the default of `softgen matrix`
    #[arg(long)]
    distinct: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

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
        let rows: Vec<Row> = wanted.map(Row::from).collect();
        if self.json {
            say!("{}", serde_json::to_string_pretty(&rows)?);
            return Ok(());
        }
        ensure!(!rows.is_empty(), "no device matches");
        let header = ["PCI ID", "DRIVER", "GEN", "TEMPLATE", "EUS", "NAME"].map(String::from);
        let cells = rows.into_iter().map(|row| {
            let (generation, eus) = (row.generation.to_string(), row.eus.to_string());
            [
                row.pci_id,
                row.driver.into(),
                generation,
                row.template.into(),
                eus,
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
        self.driver.is_none_or(|driver| driver == device.driver)
            && self
                .generation
                .is_none_or(|number| number == device.generation)
            && self.words.iter().all(|word| text.contains(&plain(word)))
    }
}

impl From<Device> for Row {
    fn from(device: Device) -> Self {
        Self {
            spec: device.spec,
            pci_id: format!("{:#06x}", device.pci_id),
            driver: device.driver.name(),
            generation: device.generation,
            template: device.template,
            eus: device.info.max_compute_units,
            name: device.info.name,
        }
    }
}

fn generation(text: &str) -> Result<u32, String> {
    let number = text.trim_start_matches("gen").replace('.', "").parse().ok();
    number
        .filter(|&number| registry::chips().any(|chip| chip.generation == number))
        .ok_or_else(|| format!("expected {KNOWN_GENERATIONS}"))
}

fn all() -> impl Iterator<Item = Device> {
    registry::chips().map(|chip| chip.device(Overrides::default()))
}

/// One device of each set that a program could tell apart only by name, size or speed.
pub fn distinct() -> Vec<Device> {
    let mut sets: Vec<(String, Device)> = Vec::new();
    for device in all() {
        let behaviour = behaviour(&device);
        let well_known = GENERATIONS.iter().any(|&(_, id)| id == device.pci_id);
        match sets.iter_mut().find(|(known, _)| *known == behaviour) {
            Some((_, chosen)) if well_known => *chosen = device,
            Some(_) => {}
            None => sets.push((behaviour, device)),
        }
    }
    sets.into_iter().map(|(_, device)| device).collect()
}

fn behaviour(device: &Device) -> String {
    const INCIDENTAL: &[cl_device_info] = &[
        CL_DEVICE_NAME,
        CL_DEVICE_ID_INTEL,
        CL_DEVICE_UUID_KHR,
        CL_DEVICE_MAX_COMPUTE_UNITS,
        CL_DEVICE_MAX_CLOCK_FREQUENCY,
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
        CL_DEVICE_NUM_SLICES_INTEL,
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL,
    ];
    let queries = QUERIES
        .iter()
        .filter(|query| !INCIDENTAL.contains(&query.id));
    let answers: Vec<_> = queries.map(|query| device.answer(query)).collect();
    let group_size = device.max_kernel_group_size(&KernelInfo::default(), true);
    format!("{} {answers:?} {group_size}", device.generation)
}
