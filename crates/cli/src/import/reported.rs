//! What a report says about one device, and the parsers for values as `clinfo` prints them.

use super::labels::Meaning;
use crate::report::constants;
use opencl_sys::*;
use serde_json::Value as Json;
use softgen::device::profile::{Profile, checked_value};
use softgen::device::{ImageFormat, Overrides, Query, QueryValue, names, registry};
use std::collections::{BTreeMap, BTreeSet};

/// What a report says about the platform of a device.
#[derive(Clone, Default)]
pub struct ReportedPlatform {
    /// The platform's strings, under the names in [`Profile::PLATFORM_QUERIES`].
    pub values: BTreeMap<String, String>,
    pub extensions: Option<Vec<String>>,
}

impl ReportedPlatform {
    pub fn set(&mut self, name: &str, text: &str) {
        // A report of an emulated device has softgen's mark, which the driver adds again.
        let text = text.split("(softgen ").next().unwrap_or(text).trim();
        if name == "CL_PLATFORM_EXTENSIONS" {
            self.extensions.get_or_insert_with(|| extension_names(text));
        } else if Profile::PLATFORM_QUERIES.contains(&name) && is_value(text) && !text.is_empty() {
            self.values
                .entry(name.into())
                .or_insert_with(|| text.into());
        }
    }

    pub fn name(&self) -> Option<&String> {
        self.values.get("CL_PLATFORM_NAME")
    }
}

/// What a report says about one device, whichever form the report has.
///
/// If a value occurs twice, the first one counts, because a later one is more likely to be part of
/// someone's comment.
#[derive(Default)]
pub struct ReportedDevice {
    pub platform: ReportedPlatform,
    pub values: BTreeMap<cl_device_info, QueryValue>,
    /// Plain `clinfo` prints some bit fields with one line for each bit. For each such field, these
    /// are the bits whose line was found.
    pub known_bits: BTreeMap<cl_device_info, u64>,
    pub extensions: Option<Vec<String>>,
    /// Whether the report ends in the middle of the list of extensions.
    pub extensions_cut: bool,
    pub image_formats: Option<Vec<ImageFormat>>,
    pub uuid: Option<String>,
    /// What `lspci` calls the device.
    pub pci_name: Option<String>,
    /// Messages for the user about what was ignored or may be incomplete.
    pub notes: Vec<String>,
}

impl ReportedDevice {
    pub fn text(&self, query: cl_device_info) -> Option<&str> {
        match self.values.get(&query)? {
            QueryValue::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self, query: cl_device_info) -> Option<u64> {
        self.values.get(&query)?.number()
    }

    pub fn name(&self) -> Option<&str> {
        self.text(CL_DEVICE_NAME)
    }

    /// Returns whether the report describes the device. A name alone is only a mention, as in
    /// `clinfo`'s section on the null platform.
    pub fn is_described(&self) -> bool {
        self.name().is_some() && self.values.len() > 2
    }

    /// Returns the words by which a message refers to the device.
    pub fn label(&self) -> Option<String> {
        let name = self.name().or(self.pci_name.as_deref()).map(String::from);
        name.or_else(|| Some(format!("{:#06x}", self.pci_id()?)))
    }

    /// Returns the name under which the GPU is sold. `lspci` may put that in brackets, after the
    /// code name.
    pub fn product_name(&self) -> Option<&str> {
        self.name().or_else(|| {
            let name = self.pci_name.as_deref()?;
            let name = name.trim_start_matches("Intel Corporation ");
            name.split(['[', ']']).nth(1).or(Some(name))
        })
    }

    pub fn is_intel(&self) -> bool {
        let name = self.name().or(self.pci_name.as_deref());
        let vendor = self.text(CL_DEVICE_VENDOR);
        let says_intel = |text: Option<&str>| text.is_some_and(|text| text.contains("Intel"));
        says_intel(name) || says_intel(vendor) || name.is_none()
    }

    /// Finds the PCI ID in `CL_DEVICE_ID_INTEL`, at the end of the device's name, or in its UUID.
    pub fn pci_id(&self) -> Option<u16> {
        let queried = self.number(CL_DEVICE_ID_INTEL);
        let queried = queried.and_then(|id| id.try_into().ok());
        // After Intel's vendor ID comes the PCI ID. Until 2023, NEO gave each of them 32 bits.
        let in_uuid = || {
            let rest = self.uuid.as_ref()?.strip_prefix("8680")?;
            let digits = rest.strip_prefix("0000-").unwrap_or(rest).get(..4)?;
            u16::from_str_radix(digits, 16).ok().map(u16::swap_bytes)
        };
        let named = || names::id_in_name(self.name()?);
        queried
            .filter(|&id| id != 0)
            .or_else(named)
            .or_else(in_uuid)
    }

    /// Records the numbers in `text`, one for each of `queries`.
    pub fn set_several(&mut self, queries: &[cl_device_info], text: &str) {
        let numbers = numbers(text).filter(|list| list.len() == queries.len());
        for (&query, number) in queries.iter().zip(numbers.unwrap_or_default()) {
            self.set_json(query, &number.into());
        }
    }

    /// Decides whether to use the value on a last line that has no line end, and notes any doubt.
    /// Such a value may have been cut short, leaving `10` of `1024`.
    pub fn accepts_unfinished(&mut self, meaning: Meaning, value: &str) -> bool {
        if meaning.is_extension_list() {
            self.extensions_cut = is_part_of_a_name(value.rsplit(' ').next().unwrap_or_default());
            let note = "the text ends in the list of extensions, which may be cut short";
            self.notes.push(note.into());
            return true;
        }
        let round = |number: &u64| number.is_power_of_two() && *number >= 32;
        let last_number = numbers(value).and_then(|list| list.last().copied());
        let has_unit = number(value).is_some() && !value.ends_with(|c: char| c.is_ascii_digit());
        let complete = match meaning {
            Meaning::Device(CL_DEVICE_NAME) => true,
            Meaning::Device(CL_DEVICE_UUID_KHR) => value.len() == 36,
            Meaning::Device(_) => {
                flag(value).is_some()
                    || value.contains('(')
                    || has_unit
                    || last_number.as_ref().is_some_and(round)
            }
            Meaning::Several(_) => !value.ends_with(|c: char| c.is_ascii_digit()),
            _ => true,
        };
        if !complete {
            self.notes.push(format!(
                "ignored \"{value}\" at the very end, as it may be cut short"
            ));
        }
        complete
    }

    pub fn set_json(&mut self, id: cl_device_info, json: &Json) {
        match json.as_str() {
            Some(text) => self.set_text(id, text),
            None => self.set_first_that_fits(id, [Some(json.clone())]),
        }
    }

    /// Records a value, written as any form of `clinfo` prints it.
    pub fn set_text(&mut self, id: cl_device_info, text: &str) {
        let text = &*text.split_whitespace().collect::<Vec<_>>().join(" ");
        if !is_value(text) {
            return;
        }
        let text = if text == "(n/a)" { "" } else { text };
        match id {
            CL_DEVICE_EXTENSIONS => {
                self.extensions.get_or_insert_with(|| extension_names(text));
            }
            CL_DEVICE_UUID_KHR => self.uuid = Some(text.into()),
            _ => self.set_first_that_fits(
                id,
                [
                    bits(id, text).map(Json::from),
                    flag(text).map(Json::from),
                    numbers(text).map(Json::from),
                    number(text).map(Json::from),
                    Some(text.into()),
                ],
            ),
        }
    }

    /// Records one bit of a bit field, unless that bit or the whole field is known already.
    pub fn set_bit(&mut self, id: cl_device_info, bit: u64, on: bool) {
        let known = self.known_bits.get(&id).copied();
        if known.map_or(self.values.contains_key(&id), |known| known & bit != 0) {
            return;
        }
        let bits = self.number(id).unwrap_or(0) | if on { bit } else { 0 };
        self.values.insert(id, QueryValue::Ulong(bits));
        self.known_bits.insert(id, known.unwrap_or(0) | bit);
    }

    /// Records the first of several interpretations of a value that suits the query, or notes that
    /// none does.
    fn set_first_that_fits<const N: usize>(
        &mut self,
        id: cl_device_info,
        forms: [Option<Json>; N],
    ) {
        let Some(query) = Query::by_id(id).filter(|query| query.is_stored()) else {
            return;
        };
        if self.values.contains_key(&id) {
            return;
        }
        let mut forms = forms.iter().flatten();
        match forms
            .clone()
            .find_map(|json| checked_value(query, json).ok())
        {
            Some(value) => drop(self.values.insert(id, value)),
            None => {
                let given = forms.next_back().map(Json::to_string).unwrap_or_default();
                self.notes
                    .push(format!("ignored {given}, which cannot be {}", query.name));
            }
        }
    }
}

/// Returns whether `word` is the beginning of a known extension's name, but no such name itself.
fn is_part_of_a_name(word: &str) -> bool {
    let devices = registry::chips().map(|chip| chip.real_device(Overrides::default()));
    let names: BTreeSet<String> = devices.flat_map(|device| device.extensions).collect();
    !names.contains(word) && names.iter().any(|name| name.starts_with(word))
}

/// Returns false for a failed query, which `clinfo` prints as
/// `<printDeviceInfo:138: ... : error -30>`.
fn is_value(text: &str) -> bool {
    !text.starts_with('<') && !text.ends_with('>')
}

/// Compares two strings without their white space, which pasting both loses and adds.
pub fn same_but_for_spaces(a: &str, b: &str) -> bool {
    let letters = |text| str::chars(text).filter(|c| !c.is_whitespace());
    letters(a).eq(letters(b))
}

pub fn extension_names(text: &str) -> Vec<String> {
    let words = text.split_whitespace().filter(|word| is_extension(word));
    words.map(String::from).collect()
}

pub fn is_extension(word: &str) -> bool {
    let prefixed = word.starts_with("cl_") || word.starts_with("cles_");
    prefixed && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn flag(text: &str) -> Option<bool> {
    match text {
        "Yes" | "CL_TRUE" => Some(true),
        "No" | "CL_FALSE" => Some(false),
        _ => None,
    }
}

/// Parses a bit field, written as `CL_A | CL_B` or as the labels of its bits with commas between.
fn bits(id: cl_device_info, text: &str) -> Option<u64> {
    let constants = constants::of(id);
    let bit = |word: &str| match word.trim() {
        "" | "None" | "CL_NONE" => Some(0),
        word => constants
            .iter()
            .find(|s| s.name == word || s.label == word)
            .map(|s| s.value),
    };
    let words = text.split(['|', ',']);
    words
        .map(bit)
        .try_fold(0, |all, bit| Some(all | bit?))
        .filter(|_| !constants.is_empty())
}

/// Parses the number at the start of `0x8086`, `1000MHz`, `65536 (64KiB)` or `32, Little-Endian`.
pub fn number(text: &str) -> Option<u64> {
    let mut words = text.split_whitespace();
    let word = words.next()?.trim_end_matches(',');
    // If someone has rewritten the value, as in `64 KiB` or `65 536`, its first word is misleading.
    let rewritten =
        |next: &str| next.ends_with('B') || next.starts_with(|c: char| c.is_ascii_digit());
    if words.next().is_some_and(rewritten) {
        return None;
    }
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word
            .trim_end_matches("MHz")
            .trim_end_matches("ns")
            .parse()
            .ok(),
    }
}

/// Parses a list: `512x512x512`, `8192x8192 pixels`, `8, 16, 32`, `512 512 512` or `16 / 8 (n/a)`.
pub fn numbers(text: &str) -> Option<Vec<u64>> {
    let list = text.split(['(', 'p']).next()?;
    let words = list
        .split(['x', ',', '/', ' '])
        .filter(|word| !word.is_empty());
    let numbers: Option<Vec<u64>> = words.map(|word| word.parse().ok()).collect();
    numbers.filter(|numbers| !numbers.is_empty())
}
