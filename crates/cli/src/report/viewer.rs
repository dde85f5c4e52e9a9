//! Writes the JSON report of the OpenCL Hardware Capability Viewer, in version 1.1 of its format.

use opencl_sys::*;
use serde_json::{Value as Json, json};
use softgen::device::{Device, Driver, Platform, Query, QueryValue, Requirement, Version};

const PLATFORM_QUERIES: [(&str, cl_platform_info); 6] = [
    ("CL_PLATFORM_PROFILE", CL_PLATFORM_PROFILE),
    ("CL_PLATFORM_VERSION", CL_PLATFORM_VERSION),
    ("CL_PLATFORM_NAME", CL_PLATFORM_NAME),
    ("CL_PLATFORM_VENDOR", CL_PLATFORM_VENDOR),
    ("CL_PLATFORM_ICD_SUFFIX_KHR", CL_PLATFORM_ICD_SUFFIX_KHR),
    (
        "CL_PLATFORM_HOST_TIMER_RESOLUTION",
        CL_PLATFORM_HOST_TIMER_RESOLUTION,
    ),
];

/// Returns the report of `device`, as the only device of its platform.
pub fn report(device: Device) -> Json {
    let platform = &Platform::group(vec![device])[0];
    let device = &platform.devices[0];
    let info = &device.info;

    let platform_entries = PLATFORM_QUERIES.into_iter().filter_map(|(name, id)| {
        let extension = if id == CL_PLATFORM_ICD_SUFFIX_KHR {
            "cl_khr_icd"
        } else {
            ""
        };
        Some(entry(name, id, extension, platform.answer(id)?))
    });
    let queries = Query::all().filter(|query| query.id != CL_DEVICE_EXTENSIONS);
    let device_entries = queries.filter_map(|query| {
        let extension = match query.requirement {
            Requirement::Extension(names) => names[0],
            Requirement::Version(_) => "",
        };
        Some(entry(
            query.name,
            query.id,
            extension,
            device.answer(query)?,
        ))
    });
    let formats = device.image_formats.iter().map(|format| {
        json!({
            "type": format.image_type,
            "channelorder": format.order,
            "channeltype": format.channel_type,
            "flags": format.access,
        })
    });
    json!({
        "environment": {
            "name": "linux",
            "version": "",
            "architecture": std::env::consts::ARCH,
            "type": 1,
            "submitter": "",
            "comment": format!("Emulated by softgen {}; not real hardware", env!("CARGO_PKG_VERSION")),
            "reportversion": "1.1",
            "appversion": "1.30",
        },
        "platform": {
            "extensions": extensions(platform.driver, &platform.info.extensions, platform.version()),
            "info": Json::from_iter(platform_entries),
        },
        "device": {
            "identifier": {
                "devicename": info.name.trim(),
                "gpuname": info.name.trim(),
                "deviceversion": info.version.trim(),
                "driverversion": info.driver_version.trim(),
            },
            "opencl": { "versionmajor": device.version.major, "versionminor": device.version.minor },
            "extensions": extensions(device.driver, &device.extensions, device.version),
            "info": Json::from_iter(device_entries),
            "imageformats": Json::from_iter(formats),
        },
    })
}

/// Lists extensions with their versions, which only OpenCL 3.0 reports.
fn extensions(driver: &Driver, names: &[String], opencl: Version) -> Json {
    let version = |name| match opencl >= Version::V3_0 {
        true => driver.extension_version(name).packed(),
        false => 0,
    };
    names
        .iter()
        .map(|name| json!({ "name": name, "version": version(name) }))
        .collect()
}

/// Returns the report's entry for one query. For a list of structures, the entry's value is the
/// length, and its details hold the elements.
fn entry(name: &str, id: cl_uint, extension: &str, value: QueryValue) -> Json {
    let mut entry = json!({ "name": name, "enumvalue": id, "extension": extension });
    let details = details(&value);
    if !details.is_empty() {
        entry["details"] = details.into();
    }
    entry["value"] = match value {
        QueryValue::Bool(flag) => u8::from(flag).into(),
        QueryValue::Text(text) => text.trim().into(),
        QueryValue::Sizes(_)
            if matches!(
                id,
                CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE
            ) =>
        {
            0.into()
        }
        QueryValue::Sizes(sizes) => sizes.into(),
        QueryValue::Uints(numbers) => numbers.into(),
        QueryValue::Names(names) => names.iter().map(|name| name.to_string_lossy()).collect(),
        QueryValue::Bytes(bytes) => hexadecimal(&bytes).into(),
        QueryValue::Versioned(list) => list.len().into(),
        QueryValue::QueueFamilies(families) => families.len().into(),
        other => other.number().into(),
    };
    entry
}

fn details(value: &QueryValue) -> Vec<Json> {
    let detail = |name: &str, detail: Option<&str>, value: Json| json!({ "name": name, "detail": detail, "value": value });
    match value {
        QueryValue::Versioned(list) => list
            .iter()
            .map(|(name, version)| detail(name, None, json!(version)))
            .collect(),
        QueryValue::PciAddress(address) => {
            let names = ["pci_domain", "pci_bus", "pci_device", "pci_function"];
            names
                .iter()
                .zip(address)
                .map(|(name, part)| detail(name, None, json!(part)))
                .collect()
        }
        QueryValue::QueueFamilies(families) => {
            let details = families
                .iter()
                .enumerate()
                .flat_map(|(index, queue_family)| {
                    let name = format!("Queue family {index}");
                    [
                        detail(&name, Some("Name"), queue_family.name.into()),
                        detail(&name, Some("Count"), queue_family.count.into()),
                        detail(&name, Some("Properties"), queue_family.properties.into()),
                        detail(
                            &name,
                            Some("Capabilities"),
                            queue_family.capabilities.into(),
                        ),
                    ]
                });
            details.collect()
        }
        _ => Vec::new(),
    }
}

/// Formats a UUID, which has dashes, or a LUID, which has none.
fn hexadecimal(bytes: &[u8]) -> String {
    let digits = bytes.iter().enumerate().map(|(index, byte)| {
        let dash = bytes.len() == CL_UUID_SIZE_KHR && matches!(index, 4 | 6 | 8 | 10);
        format!("{}{byte:02X}", if dash { "-" } else { "" })
    });
    digits.collect()
}
