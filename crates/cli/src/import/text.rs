//! Reads the output of plain `clinfo` and of `clinfo --raw`.

use super::labels::{self, Meaning};
use super::lines;
use super::reported::{ReportedDevice, ReportedPlatform, flag};
use crate::report::constants;
use opencl_sys::*;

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
    name_the_excerpt(&mut reader.devices);
    reader.devices
}

/// If an excerpt begins after its device's name, takes the name from the end of the report, where
/// `clinfo` repeats it. That is safe only if the rest names one device and describes none.
fn name_the_excerpt(devices: &mut [ReportedDevice]) {
    let [first, rest @ ..] = devices else {
        return;
    };
    let Some(name) = rest.first().and_then(ReportedDevice::name) else {
        return;
    };
    let is_mention = |other: &ReportedDevice| other.name() == Some(name) && other.values.len() == 1;
    if first.name().is_none() && rest.iter().all(is_mention) {
        first.set_text(CL_DEVICE_NAME, name);
        first.platform = rest[0].platform.clone();
    }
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
            Meaning::Device(CL_DEVICE_NAME) => self.start_device(),
            // An excerpt may begin after the line with the name.
            Meaning::Device(_) if self.devices.is_empty() => self.start_device(),
            Meaning::End => self.in_device = false,
            _ => {}
        }
        let Some(device) = self.devices.last_mut().filter(|_| self.in_device) else {
            return;
        };
        match meaning {
            Meaning::Device(query) => device.set_text(query, value),
            Meaning::Several(queries) => device.set_several(queries, value),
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

    fn start_device(&mut self) {
        let platform = self.current_platform().cloned().unwrap_or_default();
        self.devices.push(ReportedDevice {
            platform,
            ..ReportedDevice::default()
        });
        self.in_device = true;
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

    fn accepts_unfinished_line(&mut self, meaning: Meaning, value: &str) -> bool {
        let device = self.devices.last_mut().filter(|_| self.in_device);
        device.is_none_or(|device| device.accepts_unfinished(meaning, value))
    }
}
