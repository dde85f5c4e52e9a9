//! Reads the reports that have one line for each device: `clinfo -l`, `sycl-ls` and `lspci`.

use super::reported::{ReportedDevice, ReportedPlatform};
use super::{fields, lines};
use opencl_sys::*;

/// Returns the devices that `clinfo -l` or `sycl-ls` lists in `text`.
pub fn opencl(text: &str) -> Vec<ReportedDevice> {
    let mut platform = ReportedPlatform::default();
    let mut devices = Vec::new();
    for line in lines::physical(text) {
        if let Some(name) = numbered(line, "Platform #") {
            platform = ReportedPlatform::default();
            platform.set("CL_PLATFORM_NAME", name);
        } else if let Some(name) = numbered(line, "Device #") {
            let mut device = ReportedDevice {
                platform: platform.clone(),
                ..ReportedDevice::default()
            };
            device.set_text(CL_DEVICE_NAME, name);
            devices.push(device);
        } else {
            devices.extend(sycl_ls(line));
        }
    }
    fields::without_other_apis(devices)
}

/// Returns the name in a line such as `Device #0: name`.
fn numbered<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (number, name) = line.split_once(label)?.1.split_once(": ")?;
    number.parse::<u32>().is_ok().then_some(name)
}

/// Reads a line such as `[opencl:gpu][opencl:0] platform, name OpenCL 3.0 NEO [driver]`.
fn sycl_ls(line: &str) -> Option<ReportedDevice> {
    let (tags, rest) = line.trim().strip_prefix('[')?.split_once("] ")?;
    let kind = match tags.split([':', ']']).nth(1)? {
        "gpu" => CL_DEVICE_TYPE_GPU,
        "cpu" => CL_DEVICE_TYPE_CPU,
        "acc" | "fpga" => CL_DEVICE_TYPE_ACCELERATOR,
        _ => return None,
    };
    let (platform, rest) = rest.split_once(", ")?;
    let (rest, driver) = rest.strip_suffix(']')?.rsplit_once('[')?;
    let mut device = ReportedDevice::default();
    let name = match rest.rfind(" OpenCL ") {
        Some(start) => {
            device.set_text(CL_DEVICE_VERSION, &rest[start..]);
            &rest[..start]
        }
        // The version is then a bare number.
        None => rest.trim_end().rsplit_once(' ')?.0,
    };
    device.platform.set("CL_PLATFORM_NAME", platform);
    device.set_text(CL_DEVICE_NAME, name);
    device.set_text(CL_DRIVER_VERSION, driver);
    device.set_json(CL_DEVICE_TYPE, &kind.into());
    Some(device)
}

/// Returns the GPUs that `lspci` lists in `text`, with or without the option `-nn`.
pub fn pci(text: &str) -> Vec<ReportedDevice> {
    let lines = lines::physical(text);
    let is_start =
        |line: &str| line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(": ");
    let gpus = lines.iter().enumerate().filter_map(|(index, line)| {
        // A terminal may have wrapped the line before the IDs.
        let next = lines.get(index + 1).copied().unwrap_or_default();
        let is_wrapped = !is_start(next) && !next.starts_with(char::is_whitespace);
        match pci_ids(line).is_none() && is_wrapped {
            true => pci_gpu(&format!("{line}{next}")).filter(|gpu| gpu.pci_id().is_some()),
            false => None,
        }
        .or_else(|| pci_gpu(line))
    });
    gpus.collect()
}

fn pci_gpu(line: &str) -> Option<ReportedDevice> {
    const CLASSES: [&str; 6] = [
        "VGA compatible controller",
        "Display controller",
        "3D controller",
        " 0300",
        " 0302",
        " 0380",
    ];
    let start = CLASSES.iter().find_map(|class| line.find(class))?;
    let (_, product) = line[start..].split_once(": ")?;
    let product = product.split(" (rev").next().unwrap_or(product).trim();
    let mut device = ReportedDevice::default();
    // `lspci` writes only the ID of a chip that is newer than its list of names.
    let unnamed = product.strip_prefix("Intel Corporation Device ");
    let unnamed = unnamed.and_then(|digits| u16::from_str_radix(digits, 16).ok());
    match pci_ids(product).or(unnamed.map(|id| (0x8086, id))) {
        Some((0x8086, id)) => device.set_json(CL_DEVICE_ID_INTEL, &id.into()),
        None if product.starts_with("Intel") => {}
        None if line[start..].starts_with(' ') => return None,
        _ => device.set_json(CL_DEVICE_VENDOR_ID, &0.into()),
    }
    device.pci_name = Some(product.into());
    Some(device)
}

/// Returns the vendor and the device in a text that holds `8086:5917`.
fn pci_ids(text: &str) -> Option<(u16, u16)> {
    let hex = |digits: &str| {
        u16::from_str_radix(digits, 16)
            .ok()
            .filter(|_| digits.len() == 4)
    };
    text.split([' ', '[', ']']).find_map(|word| {
        let (vendor, device) = word.split_once(':')?;
        hex(vendor).zip(hex(device))
    })
}
