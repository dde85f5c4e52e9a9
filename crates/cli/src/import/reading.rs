//! Decides which kind of report a text is, and returns its devices or the reason why it has none.

use super::identify::known_chips;
use super::reported::ReportedDevice;
use super::{fields, json, listings, text};
use anyhow::{Result, bail, ensure};
use opencl_sys::*;

/// The usable devices of a report.
pub struct Report {
    pub devices: Vec<ReportedDevice>,
    /// The position of the device that is meant if the user chooses none.
    pub default: Option<usize>,
}

const ASK: &str = "ask for the whole output of `clinfo`";

pub fn read(text: &str) -> Result<Report> {
    ensure!(!text.trim().is_empty(), "it is empty");
    ensure!(
        !text.contains('\0'),
        "it is not text, or is UTF-16 without a byte-order mark"
    );
    ensure!(
        !text.contains("\"softgen_profile\""),
        "it is a profile already: give it to --device"
    );
    let line = json::one_line(text);
    let clinfo = if line.contains("\"enumvalue\"") {
        vec![json::viewer_report(&line)?]
    } else if line.contains("\"CL_DEVICE_NAME\"") {
        json::clinfo(&line)
    } else {
        text::clinfo(text)
    };
    let is_clinfo = clinfo.iter().any(ReportedDevice::is_described);
    let cards = listings::pci(text);
    let card_ids: Vec<u16> = cards.iter().filter_map(ReportedDevice::pci_id).collect();
    // A text may hold several reports of one machine, so the fullest kind goes first.
    let mut kinds = vec![clinfo, fields::read(text), listings::opencl(text), cards];
    let having = |test: fn(&ReportedDevice) -> bool| {
        let found = kinds.iter().position(|devices| devices.iter().any(test));
        found.map(|position| (position, test))
    };
    let is_known = |device: &ReportedDevice| !known_chips(device).is_empty();
    let Some((position, is_usable)) = having(ReportedDevice::is_described).or(having(is_known))
    else {
        let mut mentions = kinds.into_iter().flatten();
        let mention = mentions.find(|device| device.label().is_some());
        bail!("{}", cause(text, mention));
    };
    let mut devices = kinds.swap_remove(position);
    devices.retain(is_usable);
    if !devices.iter().any(ReportedDevice::is_described) && position == 0 {
        // Lines that were picked out of `clinfo` name each device several times.
        let mut labels = std::collections::BTreeSet::new();
        devices.retain(|device| labels.insert(device.label()));
    }
    for device in &mut devices {
        take_id_from_cards(device, &card_ids);
    }
    let is_gpu = |&index: &usize| devices[index].number(CL_DEVICE_TYPE) == Some(CL_DEVICE_TYPE_GPU);
    let default = match Vec::from_iter((0..devices.len()).filter(is_gpu))[..] {
        _ if devices.len() == 1 => Some(0),
        [only] if !is_clinfo => Some(only),
        _ => None,
    };
    Ok(Report { devices, default })
}

/// Gives `device` the one of `lspci`'s IDs that fits its name, if it has no ID of its own.
fn take_id_from_cards(device: &mut ReportedDevice, card_ids: &[u16]) {
    let chips = known_chips(device);
    let fits = |id: &&u16| chips.iter().any(|chip| chip.entry.pci_id == **id);
    if device.pci_id().is_none()
        && let Some(&id) = card_ids.iter().find(fits)
    {
        device.set_json(CL_DEVICE_ID_INTEL, &id.into());
    }
}

/// Says why `text` has no usable device. `mention` is a device that it names.
fn cause(text: &str, mention: Option<ReportedDevice>) -> String {
    if let Some(device) = mention {
        let label = device.label().unwrap_or_default();
        let notes: String = device.notes.iter().map(|n| format!("\n- {n}")).collect();
        return format!(
            "it names the device {label:?} but has none of its limits, and that name or ID \
             identifies no built-in chip; {ASK}{notes}"
        );
    }
    let words: Vec<&str> = text.split([' ', '\t', '\n', ':']).collect();
    let plain = Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ");
    let has = |signs: &[&str]| signs.iter().any(|sign| plain.contains(sign));
    if has(&[
        "Number of platforms 0",
        "#PLATFORMS 0",
        "found 0 platform",
        "found 0 device",
        "could not get platforms",
        "CL_PLATFORM_NOT_FOUND_KHR",
        "No devices found/left",
        "No OpenCL",
        "Platforms 0",
    ]) || has(&["Number of devices 0", "#DEVICES 0"]) && !has(&["Max compute units"])
    {
        "it lists no device, because the tool found none on that machine".into()
    } else if has(&["command not found", "is not recognized as"]) {
        "it is a shell's message that the tool is not installed".into()
    } else if has(&["Max compute units", "Max work group size", "CL_DEVICE_"]) {
        format!("it has values of a device, but not the line with its name; {ASK}")
    } else if has(&[
        "Number of platforms",
        "Platform Name",
        "Platform #",
        "PLATFORM",
    ]) {
        format!("it lists no device, because it ends before the first one; {ASK}")
    } else {
        "it is no report that softgen knows; expected the output of `clinfo`, `darktable-cltest`, \
         `hashcat -I`, `sycl-ls` or `lspci -nn`, or a report of the OpenCL Hardware Capability Viewer"
            .into()
    }
}
