//! Finds the chip that the first part of a device spec names, or says which chips may be meant.

use super::description::Overrides;
use super::quote::quote;
use super::registry::{self, Chip};
use super::{drivers, names};
use softgen_abi::settings;

/// The number of names that an error message suggests.
const SUGGESTIONS: usize = 4;
/// The most candidates that the message about an ambiguous name lists.
const CANDIDATES: usize = 12;

/// A line of Intel's GPUs that softgen does not have.
struct Missing {
    name: &'static str,
    has_id: fn(u16) -> bool,
    reason: &'static str,
    /// The code name of the closest relative that softgen has.
    relative: &'static str,
}

const NOT_BUILT_IN: &str = "which is not built in";

#[rustfmt::skip]
const MISSING: &[Missing] = &[
    Missing {
        name: "Sandy Bridge", reason: "which no OpenCL driver supports", relative: "ivy-bridge",
        has_id: |id| matches!(id, 0x0100 | 0x0102 | 0x0104 | 0x0106 | 0x0108 | 0x010a | 0x0112 | 0x0116 | 0x0122 | 0x0126),
    },
    Missing { name: "Elkhart Lake", has_id: |id| id >> 8 == 0x45, reason: NOT_BUILT_IN, relative: "ice-lake" },
    Missing { name: "Jasper Lake", has_id: |id| id >> 8 == 0x4e, reason: NOT_BUILT_IN, relative: "ice-lake" },
    Missing { name: "Nova Lake", has_id: |id| matches!(id, 0xd740..=0xd75f), reason: NOT_BUILT_IN, relative: "panther-lake" },
];

/// Returns the chip that `name` stands for, under the driver called `driver_name` if one is given.
pub(super) fn find(name: &str, driver_name: Option<&str>) -> Result<Chip, String> {
    driver_name.map(drivers::find).transpose()?;
    let chip = find_under_any_driver(name, driver_name)?;
    let Some(driver_name) = driver_name else {
        return Ok(chip);
    };
    let pci_id = chip.entry.pci_id;
    registry::find(pci_id, Some(driver_name)).ok_or_else(|| {
        let other = chip.spec();
        format!("{driver_name} does not know {pci_id:#06x}; try {other}")
    })
}

fn find_under_any_driver(name: &str, driver_name: Option<&str>) -> Result<Chip, String> {
    if name.is_empty() {
        let default = settings::DEVICE.default_value();
        return Err(format!("a device is missing; try {default}"));
    }
    let spelt = spelt_id(name)?;
    let pci_id = spelt.or_else(|| names::id_called(name));
    if let Some(chip) = pci_id.and_then(|pci_id| registry::find(pci_id, None)) {
        return Ok(chip);
    }
    // A name such as `a770` is also a number, but no chip has it as its ID.
    let mut chips = names::product(name);
    if chips.is_empty() {
        chips = names::products_shortened_to(name);
    }
    let is_accepted = |chip: &Chip| registry::find(chip.entry.pci_id, driver_name).is_some();
    if driver_name.is_some() && chips.iter().any(is_accepted) {
        chips.retain(is_accepted);
    }
    match (chips.is_empty(), spelt) {
        (false, _) => choose(name, &chips),
        (true, Some(pci_id)) => Err(unknown_id(pci_id)),
        (true, None) => Err(unknown_name(name)),
    }
}

/// Returns the PCI ID that `name` spells out, if it does.
fn spelt_id(name: &str) -> Result<Option<u16>, String> {
    let hex = |text: &str| {
        let digits = text.strip_prefix("0x").unwrap_or(text);
        let plain = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        u16::from_str_radix(digits, 16).ok().filter(|_| plain)
    };
    if let Some((vendor, device)) = name.trim_matches(['[', ']']).split_once(':')
        && let (Some(vendor), Some(device)) = (hex(vendor), hex(device))
    {
        return match vendor {
            0x8086 => Ok(Some(device)),
            _ => Err(format!(
                "vendor {vendor:04x} is not Intel (8086); `softgen import` makes a profile of another vendor's GPU"
            )),
        };
    }
    Ok(hex(name).or_else(|| names::id_in_name(name)))
}

/// Returns the best known of `chips`, which all answer to `name`, unless they are different products
/// or differ in what they can do. The error then lists one chip of each template and product.
fn choose(name: &str, chips: &[Chip]) -> Result<Chip, String> {
    let kind = |chip: &Chip| {
        let device = chip.real_device(Overrides::default());
        let product = names::key(chip.entry.name);
        let abilities = (device.is_discrete(), device.has_matrix_units());
        (product, device.generation, abilities)
    };
    let first = kind(&chips[0]);
    if chips.iter().all(|chip| kind(chip) == first) {
        let is_typical = |chip: &&Chip| chip.entry.generation.typical_chip() == chip.entry.pci_id;
        return Ok(*chips.iter().find(is_typical).unwrap_or(&chips[0]));
    }
    let mut listed: Vec<&Chip> = Vec::new();
    for chip in chips {
        let identity = |chip: &Chip| (chip.entry.template, chip.entry.name);
        if !listed.iter().any(|other| identity(other) == identity(chip)) {
            listed.push(chip);
        }
    }
    let describe = |chip: &&Chip| {
        let entry = chip.entry;
        let product = entry.name.replace("(R)", "").replace("(TM)", "");
        format!("{:#06x} ({product}, {})", entry.pci_id, entry.template)
    };
    let mut shown: Vec<String> = listed.iter().take(CANDIDATES).map(describe).collect();
    if listed.len() > CANDIDATES {
        let rest = listed.len() - CANDIDATES;
        shown.push(format!("and {rest} more that `softgen list` shows"));
    }
    Err(format!(
        "{} is ambiguous; the candidates are {}",
        quote(name),
        shown.join(", ")
    ))
}

fn unknown_id(pci_id: u16) -> String {
    if let Some(line) = MISSING.iter().find(|line| (line.has_id)(pci_id)) {
        return format!("{pci_id:#06x} is {}", line.explanation());
    }
    let describe = |(name, own): (&str, u16)| {
        let template = registry::find(own, None)?.entry.template;
        Some(format!("{own:#06x} ({template}) or {name}"))
    };
    let relatives: Vec<String> = names::relatives(pci_id).filter_map(describe).collect();
    match relatives.is_empty() {
        true => format!(
            "unknown PCI ID {pci_id:#06x}; give a name such as uhd-620 or lunar-lake, or see `softgen list`"
        ),
        false => format!(
            "unknown PCI ID {pci_id:#06x}; nearest: {}",
            relatives.join(", ")
        ),
    }
}

fn unknown_name(name: &str) -> String {
    let is_called = |line: &&Missing| names::key(line.name) == names::key(name);
    match MISSING.iter().find(is_called) {
        Some(line) => format!("{} is {}", quote(name), line.explanation()),
        None => format!(
            "unknown device {}; nearest: {}",
            quote(name),
            names::most_like(name, SUGGESTIONS).join(", ")
        ),
    }
}

impl Missing {
    fn explanation(&self) -> String {
        format!("{}, {}; nearest: {}", self.name, self.reason, self.relative)
    }
}
