//! Profiles, the JSON files in which users keep imported devices. A profile holds the values that
//! differ from a built-in device.

mod format_sets;
mod restrict;

pub use format_sets::FormatSet;

use super::chip_spec;
use super::gpu::Device;
use super::info::{DeviceInfo, QueryValue};
use super::query::Query;
use super::quote::quote;
use super::version::Version;
use opencl_sys::*;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::path::Path;

const MAX_FILE_SIZE: u64 = 1 << 20;
/// The longest string that a profile may give as a value, in bytes.
const MAX_TEXT: usize = 1024;

/// The contents of a profile. Whatever it leaves out comes from the device that it is based on.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The version of this format.
    pub softgen_profile: u64,
    /// The spec of a built-in device.
    pub based_on: String,
    /// The platform's strings, under the names in [`Profile::PLATFORM_QUERIES`].
    #[serde(default)]
    pub platform: BTreeMap<String, String>,
    /// The device's values, under the names of their queries.
    #[serde(default)]
    pub device: BTreeMap<String, Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extensions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_formats: Option<Vec<FormatSet>>,
}

impl Profile {
    pub const VERSION: u64 = 1;

    pub const PLATFORM_QUERIES: [&str; 4] = [
        "CL_PLATFORM_NAME",
        "CL_PLATFORM_VENDOR",
        "CL_PLATFORM_VERSION",
        "CL_PLATFORM_ICD_SUFFIX_KHR",
    ];

    pub fn read(path: &Path) -> Result<Self, String> {
        // Opening a pipe or a device file could block the host program for ever, so check first.
        let metadata = path.metadata().map_err(|error| error.to_string())?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE {
            return Err("a profile is a regular file of at most 1 MiB".into());
        }
        let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
        let text = text.trim_start_matches('\u{feff}');
        let not_a_profile = |why| format!("{why}; `softgen import` makes a profile from a report");
        let json: Json = serde_json::from_str(text).map_err(|e| not_a_profile(e.to_string()))?;
        match json.get("softgen_profile") {
            None => Err(not_a_profile("it has no \"softgen_profile\"".into())),
            Some(version) if *version != Self::VERSION => Err(format!(
                "its format is version {}, and this softgen reads version {}",
                quote(&version.to_string()),
                Self::VERSION
            )),
            Some(_) => serde_json::from_str(text).map_err(|e| e.to_string().replace('\n', " ")),
        }
    }

    /// Returns the device, and a line for each thing in the profile that softgen cannot offer.
    pub fn device(&self) -> Result<(Device, Vec<String>), String> {
        let mut device =
            chip_spec::real_device(&self.based_on).map_err(|e| format!("based_on: {e}"))?;
        let cannot_set = |name| format!("{} is no value that a profile can set", quote(name));
        for (name, json) in &self.device {
            let query = Query::by_name(name).filter(|query| query.is_stored());
            let query = query.ok_or_else(|| cannot_set(name))?;
            query.set(&mut device.info, checked_value(query, json)?);
        }
        device.version = Version::find(&device.info.version).unwrap_or(device.version);

        let info = &mut device.platform_info;
        for (name, text) in &self.platform {
            let fields = [
                &mut info.name,
                &mut info.vendor,
                &mut info.version,
                &mut info.icd_suffix,
            ];
            let mut named = Self::PLATFORM_QUERIES.into_iter().zip(fields);
            let Some((_, field)) = named.find(|(known, _)| known == name) else {
                return Err(cannot_set(name));
            };
            if text.is_empty() || !is_one_line(text) {
                return Err(format!("{name} must be one line of text"));
            }
            field.clone_from(text);
        }
        if let Some(extensions) = &self.extensions {
            device.extensions.clone_from(extensions);
        }
        let base_formats = device.image_formats.clone();
        if let Some(sets) = &self.image_formats {
            device.image_formats = FormatSet::expand(sets)?;
        }
        let changes = restrict::restrict(&mut device, &base_formats, self.extensions.is_none());
        Ok((device, changes))
    }
}

/// Converts `json` to the type of `query`, and checks that a working device could report it.
pub fn checked_value(query: Query, json: &Json) -> Result<QueryValue, String> {
    let size = |json: &Json| json.as_u64()?.try_into().ok();
    let number = json.as_u64();
    let candidates = [
        json.as_bool().map(QueryValue::Bool),
        number.filter(|&n| n <= 1).map(|n| QueryValue::Bool(n == 1)),
        number.and_then(|n| n.try_into().ok()).map(QueryValue::Uint),
        number.map(QueryValue::Ulong),
        size(json).map(QueryValue::Size),
        json.as_str().map(|text| QueryValue::Text(text.into())),
        json.as_array()
            .and_then(|list| list.iter().map(size).collect())
            .map(QueryValue::Sizes),
    ];
    let fits = |value: &QueryValue| query.set(&mut DeviceInfo::default(), value.clone());
    let value = candidates.into_iter().flatten().find(fits);
    let problem = match &value {
        Some(value) => match unmet_condition(query.id, value) {
            None => return Ok(value.clone()),
            Some(condition) => format!("it must be {condition}"),
        },
        None => "that is of the wrong type".into(),
    };
    Err(format!(
        "{} cannot be {}: {problem}",
        query.name,
        quote(&json.to_string())
    ))
}

/// Returns the condition that `value` breaks, if any, in words that can follow "it must be".
fn unmet_condition(query: cl_device_info, value: &QueryValue) -> Option<&'static str> {
    let number = value.number().unwrap_or(0);
    let (met, condition) = match (query, value) {
        (CL_DEVICE_VERSION | CL_DEVICE_OPENCL_C_VERSION, QueryValue::Text(text)) => (
            is_one_line(text) && Version::find(text).is_some_and(|v| (1..=3).contains(&v.major)),
            "a line with a version, such as \"OpenCL 1.2\"",
        ),
        (_, QueryValue::Text(text)) => (is_one_line(text), "one line of text"),
        (_, QueryValue::Sizes(sizes)) => (sizes.len() <= 8 && !sizes.contains(&0), "sizes above 0"),
        (CL_DEVICE_ADDRESS_BITS, _) => (matches!(number, 32 | 64), "32 or 64"),
        (CL_DEVICE_TYPE, _) => (
            (2..32).contains(&number),
            "a device type, such as 4 for a GPU",
        ),
        (CL_DEVICE_MEM_BASE_ADDR_ALIGN, _) => (
            number.is_power_of_two() && (8..=1 << 16).contains(&number),
            "a power of two from 8 to 65536",
        ),
        (CL_DEVICE_MAX_COMPUTE_UNITS | CL_DEVICE_MAX_WORK_GROUP_SIZE, _) => (number > 0, "above 0"),
        (CL_DEVICE_GLOBAL_MEM_SIZE | CL_DEVICE_MAX_MEM_ALLOC_SIZE, _) => {
            (number >= 1 << 20, "at least 1 MiB, in bytes")
        }
        (CL_DEVICE_LOCAL_MEM_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, _) => {
            (number >= 1024, "at least 1 KiB, in bytes")
        }
        _ => return None,
    };
    (!met).then_some(condition)
}

fn is_one_line(text: &str) -> bool {
    text.len() <= MAX_TEXT && !text.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn extreme_values_are_refused_or_leave_a_device_that_answers() {
        let extremes = [
            json!(0),
            json!(1),
            json!(u32::MAX),
            json!(u64::MAX),
            json!(""),
            json!([u64::MAX, 1, 1]),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let queries: Vec<Query> = Query::all().collect();
        let mut accepted = 0;
        for _ in 0..300 {
            let mut value = || {
                let query = queries[random.usize(..queries.len())];
                (
                    query.name.to_owned(),
                    extremes[random.usize(..extremes.len())].clone(),
                )
            };
            let profile = Profile {
                softgen_profile: Profile::VERSION,
                based_on: "gen9@neo".into(),
                platform: BTreeMap::new(),
                device: [value(), value()].into(),
                extensions: None,
                image_formats: None,
            };
            if let Ok((device, _)) = profile.device() {
                accepted += 1;
                assert!(
                    Query::all()
                        .filter_map(|query| device.answer(query))
                        .count()
                        > 100
                );
                assert!(device.preferred_group_multiple(8) > 0);
                assert!(device.info.local_mem_size <= 8 << 20 && device.language(None).is_ok());
            }
        }
        assert!(accepted > 20);
    }
}
