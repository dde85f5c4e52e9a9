//! Reads the output of plain `clinfo` and of `clinfo --raw`.

use super::labels::{self, Meaning};
use super::lines;
use super::reported::{ReportedDevice, ReportedPlatform, flag, number, numbers};
use crate::report::constants;
use opencl_sys::*;
use softgen::device::{Overrides, registry};

/// Returns every device that `text` names.
pub fn clinfo(text: &str) -> Vec<ReportedDevice> {
    let lines = lines::logical(text);
    let last_line = text.rsplit('\n').next().unwrap_or_default().trim();
    let mut reader = Reader::default();
    for (index, line) in lines.iter().enumerate() {
        let Some((meaning, value)) = labels::parse(line) else {
            continue;
        };
        let is_unfinished = index + 1 == lines.len()
            && !last_line.is_empty()
            && line.trim_end().ends_with(last_line);
        if !is_unfinished || reader.accepts_unfinished_line(meaning, &value) {
            reader.take(meaning, &value);
        }
    }
    reader.devices
}

/// The state of a pass over the lines of a report.
#[derive(Default)]
struct Reader {
    /// There is an entry for each line that names a platform. `clinfo` first describes all the
    /// platforms, and then names each one again above its devices.
    platforms: Vec<ReportedPlatform>,
    devices: Vec<ReportedDevice>,
    /// Whether the next lines describe the last of `devices`.
    in_device: bool,
    /// The query whose bits the next lines give.
    section: Option<cl_device_info>,
}

impl Reader {
    fn take(&mut self, meaning: Meaning, value: &str) {
        match meaning {
            Meaning::Platform(name) => {
                if name == "CL_PLATFORM_NAME" {
                    self.in_device = false;
                    self.platforms.push(ReportedPlatform::default());
                }
                if let Some(platform) = self.platforms.last_mut() {
                    platform.set(name, value);
                }
            }
            Meaning::Device(CL_DEVICE_NAME) => {
                let platform = self.current_platform().cloned().unwrap_or_default();
                self.devices.push(ReportedDevice {
                    platform,
                    ..ReportedDevice::default()
                });
                self.in_device = true;
            }
            Meaning::End => self.in_device = false,
            _ => {}
        }
        let Some(device) = self.devices.last_mut().filter(|_| self.in_device) else {
            return;
        };
        match meaning {
            Meaning::Device(query) => device.set_text(query, value),
            Meaning::Several(queries) => {
                let numbers = numbers(value).filter(|list| list.len() == queries.len());
                for (&query, number) in queries.iter().zip(numbers.unwrap_or_default()) {
                    device.set_json(query, &number.into());
                }
            }
            Meaning::Bits(query) if value == "(n/a)" => device.set_text(query, value),
            Meaning::Bits(query) => self.section = Some(query),
            Meaning::Bit(label) => {
                let constants = self.section.map_or(&[][..], constants::of);
                let constant = constants.iter().find(|constant| constant.label == label);
                if let (Some(query), Some(constant), Some(on)) =
                    (self.section, constant, flag(value))
                {
                    device.set_bit(query, constant.value, on);
                }
            }
            _ => {}
        }
    }

    /// Returns the description of the platform that was named last. If several platforms have that
    /// name, the nth mention of the name refers to the nth description.
    fn current_platform(&self) -> Option<&ReportedPlatform> {
        let last = self.platforms.last()?;
        let same_name = self
            .platforms
            .iter()
            .filter(|platform| platform.name() == last.name());
        let (described, mentions): (Vec<_>, Vec<_>) = same_name.partition(|p| p.values.len() > 1);
        let position = mentions.len().checked_sub(1);
        let nth = position.and_then(|position| described.get(position));
        Some(nth.or(described.last()).copied().unwrap_or(last))
    }

    /// Decides whether to use the value on a last line that has no line end, and notes any doubt.
    /// Such a value may have been cut short, leaving `10` of `1024`.
    fn accepts_unfinished_line(&mut self, meaning: Meaning, value: &str) -> bool {
        let Some(device) = self.devices.last_mut().filter(|_| self.in_device) else {
            return true;
        };
        if meaning.is_extension_list() {
            let last = value.rsplit(' ').next().unwrap_or_default();
            let known = registry::chips()
                .any(|chip| chip.real_device(Overrides::default()).has_extension(last));
            device.extensions_cut = !known;
            device
                .notes
                .push("the text ends in the list of extensions, which may be cut short".into());
            return true;
        }
        let round = |number: &u64| number.is_power_of_two() && *number >= 32;
        let last_number = numbers(value).and_then(|list| list.last().copied());
        let has_unit = number(value).is_some() && !value.ends_with(|c: char| c.is_ascii_digit());
        let complete = match meaning {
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
            device.notes.push(format!(
                "ignored \"{value}\" at the very end, as it may be cut short"
            ));
        }
        complete
    }
}
