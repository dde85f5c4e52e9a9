//! Reads the reports that consist of `label: value` lines. `layouts.rs` has each tool's labels.

use super::labels::Meaning;
use super::layouts::{self, Field, Layout};
use super::lines;
use super::reported::{ReportedDevice, ReportedPlatform, flag, number, numbers};
use opencl_sys::*;
use serde_json::Value as Json;

/// Returns every device that `text` describes, if it is in one of the layouts.
pub fn read(text: &str) -> Vec<ReportedDevice> {
    let physical = lines::physical(text);
    let entries: Vec<(String, &str)> = physical.iter().map(|line| entry(line)).collect();
    let fits = |layout: &&Layout| entries.iter().any(|e| layout.signs.contains(&&*e.0));
    let Some(layout) = layouts::ALL.into_iter().find(fits) else {
        return Vec::new();
    };
    let is_unfinished = !text.rsplit('\n').next().unwrap_or("").trim().is_empty();
    let mut reader = Reader::default();
    for (index, (label, value)) in entries.iter().enumerate() {
        let Some(&(_, field)) = layout.fields.iter().find(|field| field.0 == label) else {
            continue;
        };
        let value = match field {
            Field::Device(CL_DEVICE_EXTENSIONS) | Field::Aspects => {
                lines::with_wrapped_names(value, &physical[index + 1..])
            }
            _ => value.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        let may_be_cut = is_unfinished && index + 1 == entries.len();
        if !may_be_cut || reader.accepts_unfinished(field, &value) {
            reader.take(field, &value);
        }
    }
    without_other_apis(reader.devices)
}

/// Splits a line into its label, as `layouts.rs` writes it, and its value.
fn entry(line: &str) -> (String, &str) {
    // darktable starts some lines with the time and with the name of a function.
    let line = line.rsplit_once("_init]").map_or(line, |(_, rest)| rest);
    let is_separator =
        |&(at, _): &(usize, &str)| !line[..at].ends_with(':') && !line[at + 1..].starts_with(':');
    let (label, value) = match line.match_indices(':').find(is_separator) {
        Some((at, _)) => (&line[..at], line[at + 1..].trim()),
        None => (line, ""),
    };
    let label = label.split(" (Alias").next().unwrap_or(label);
    let label = label.to_lowercase().replace(['.', '_'], " ");
    let label = label.trim_start_matches(['*', '-', '#', ' ']);
    let label = label.split_whitespace().collect::<Vec<_>>().join(" ");
    // The number of a platform, a device or a dimension becomes a `#`.
    let (stem, bracket) = label.strip_suffix(']').map_or((&*label, ""), |s| (s, "]"));
    let bare = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    match bare.len() < stem.len() {
        true => (format!("{}#{bracket}", bare.trim_end_matches('#')), value),
        false => (label, value),
    }
}

/// The state of a pass over the lines of a report.
#[derive(Default)]
struct Reader {
    platforms: Vec<ReportedPlatform>,
    /// The position in `platforms` of the one that the next devices belong to.
    platform: usize,
    devices: Vec<ReportedDevice>,
    /// Whether the next lines describe the last of `devices`.
    in_device: bool,
    /// Whether the next lines describe devices that are not OpenCL's.
    in_other_api: bool,
    /// The query whose bits the next lines give.
    section: Option<cl_device_info>,
    item_sizes: Vec<u64>,
}

impl Reader {
    fn take(&mut self, field: Field, value: &str) {
        match field {
            Field::NewPlatform => {
                self.platform = self.platforms.len();
                self.platforms.push(ReportedPlatform::default());
                (self.in_device, self.in_other_api) = (false, false);
            }
            Field::OtherApi => self.in_other_api = true,
            _ if self.in_other_api => {}
            Field::Platform(name) => self.set_platform(name, value),
            Field::Either(_, name) if !self.in_device => self.set_platform(name, value),
            Field::NewDevice(query) => {
                self.start_device();
                if let Some(query) = query {
                    self.set_device(Field::Device(query), value);
                }
            }
            _ => {
                // Someone who picks lines out of a report may drop the one that starts the device.
                if !self.in_device && self.devices.is_empty() {
                    self.start_device();
                }
                if self.in_device {
                    self.set_device(field, value);
                }
            }
        }
    }

    fn start_device(&mut self) {
        let platform = self.platforms.get(self.platform).cloned();
        self.devices.push(ReportedDevice {
            platform: platform.unwrap_or_default(),
            ..ReportedDevice::default()
        });
        self.in_device = true;
        self.item_sizes.clear();
    }

    fn set_platform(&mut self, name: &str, value: &str) {
        self.in_device = false;
        if name == "CL_PLATFORM_NAME" {
            // AMD's `clinfo` describes all platforms, and then names each again above its devices.
            let is_named = |known: &ReportedPlatform| known.name().is_some_and(|own| own == value);
            let current = self.platforms.get(self.platform);
            if current.is_none_or(|current| current.name().is_some()) {
                let known = self.platforms.iter().position(is_named);
                self.platform = known.unwrap_or(self.platforms.len());
            }
        }
        if self.platform == self.platforms.len() {
            self.platforms.push(ReportedPlatform::default());
        }
        self.platforms[self.platform].set(name, value);
    }

    fn set_device(&mut self, field: Field, value: &str) {
        let device = self.devices.last_mut().expect("a device has been started");
        match field {
            Field::Device(query) | Field::Either(query, _) => set_value(device, query, value),
            Field::Several(queries) => device.set_several(queries, value),
            Field::Sizes(queries) => {
                for (&query, size) in queries.iter().zip(sizes(value)) {
                    // darktable rounds NEO's usual limit, which is 8 KiB short of 4 GiB, to 4096 MB.
                    let is_rounded =
                        size == 4 << 30 && query != CL_DEVICE_GLOBAL_MEM_SIZE && device.is_intel();
                    let size = if is_rounded { size - 8192 } else { size };
                    device.set_json(query, &size.into());
                }
            }
            Field::ItemSize => {
                self.item_sizes.extend(number(value));
                if self.item_sizes.len() == 3 {
                    let sizes = Json::from(self.item_sizes.clone());
                    device.set_json(CL_DEVICE_MAX_WORK_ITEM_SIZES, &sizes);
                }
            }
            Field::Bits(query) => self.section = Some(query),
            Field::Bit(bit) => {
                if let (Some(query), Some(on)) = (self.section, flag(value)) {
                    device.set_bit(query, bit, on);
                }
            }
            Field::Aspects => {
                let types = [
                    ("fp16", CL_DEVICE_HALF_FP_CONFIG),
                    ("fp64", CL_DEVICE_DOUBLE_FP_CONFIG),
                ];
                for (aspect, query) in types {
                    if !value.split(' ').any(|word| word == aspect) {
                        device.set_json(query, &0.into());
                    }
                }
            }
            Field::PlatformAndVendor => {
                let value = value.split(", ID=").next().unwrap_or(value);
                let (name, vendor) = value.split_once(", ").unwrap_or((value, ""));
                device.platform.set("CL_PLATFORM_NAME", name);
                device.platform.set("CL_PLATFORM_VENDOR", vendor);
                if !vendor.is_empty() {
                    device.set_text(CL_DEVICE_VENDOR, vendor);
                }
            }
            Field::NewPlatform | Field::NewDevice(_) | Field::OtherApi | Field::Platform(_) => {}
        }
    }

    fn accepts_unfinished(&mut self, field: Field, value: &str) -> bool {
        let is_number = numbers(value).is_some();
        match (field, self.devices.last_mut()) {
            (Field::Device(query), Some(device)) if is_number || query == CL_DEVICE_EXTENSIONS => {
                device.accepts_unfinished(Meaning::Device(query), value)
            }
            (Field::Several(queries), Some(device)) => {
                device.accepts_unfinished(Meaning::Several(queries), value)
            }
            _ => true,
        }
    }
}

/// Records a value, after rewriting the forms in which these tools differ from `clinfo`.
fn set_value(device: &mut ReportedDevice, query: cl_device_info, value: &str) {
    let value = match query {
        // darktable writes `0: 'name'`.
        CL_DEVICE_NAME if value.contains(": '") => value.split('\'').nth(1).unwrap_or(value).into(),
        CL_DEVICE_TYPE => {
            if value.contains("unified mem") || value.contains("dedicated mem") {
                let is_unified = value.contains("unified mem");
                device.set_json(CL_DEVICE_HOST_UNIFIED_MEMORY, &is_unified.into());
            }
            match value.split(',').next().unwrap_or(value) {
                kind @ ("gpu" | "cpu") => kind.to_uppercase(),
                "acc" | "fpga" => "Accelerator".into(),
                kind => kind.into(),
            }
        }
        CL_DEVICE_VENDOR_ID => format!("0x{}", value.trim_end_matches('h')),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => value.trim_end_matches("Mhz").into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => value.replace(['[', ']'], ""),
        CL_DEVICE_LOCAL_MEM_TYPE => value.replace("Scratchpad", "Local"),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => value.replace("Read only", "Read-Only"),
        // `sycl-ls` also gives other vendors' IDs, which may equal one of Intel's.
        CL_DEVICE_ID_INTEL if !device.is_intel() => return,
        // Older releases of `sycl-ls` give only the number.
        CL_DEVICE_VERSION if !value.starts_with("OpenCL") => return,
        _ => value.into(),
    };
    device.set_text(query, &value);
}

/// Returns the sizes in a text such as `6200 MB (limited to 3100 MB)` or `3100/6200 MB`, in bytes.
/// These tools all mean powers of 1024. A text without a unit has none.
fn sizes(text: &str) -> Vec<u64> {
    let units = [("KB", 10), ("MB", 20), ("GB", 30)];
    let Some((_, shift)) = units.into_iter().find(|(unit, _)| text.contains(unit)) else {
        return Vec::new();
    };
    let words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    let numbers = words.filter_map(|word| word.parse::<f64>().ok());
    numbers
        .map(|n| (n * f64::from(1 << shift)) as u64)
        .collect()
}

/// `sycl-ls` lists a GPU once for each API. This keeps OpenCL's entry if there is one, and otherwise
/// only the values that do not depend on the API.
pub fn without_other_apis(mut devices: Vec<ReportedDevice>) -> Vec<ReportedDevice> {
    let is_other = |device: &ReportedDevice| {
        let name = device.platform.name().map_or("", String::as_str);
        ["Level-Zero", "BACKEND"]
            .iter()
            .any(|api| name.contains(api))
    };
    let opencl = devices.iter().filter(|device| !is_other(device));
    let names: Vec<String> = opencl.filter_map(|d| Some(d.name()?.into())).collect();
    devices.retain(|d| !is_other(d) || !names.iter().any(|name| d.name() == Some(name)));
    for device in devices.iter_mut().filter(|device| is_other(device)) {
        device.platform = ReportedPlatform::default();
        device.values.remove(&CL_DEVICE_VERSION);
        device.values.remove(&CL_DRIVER_VERSION);
    }
    devices
}
