//! Reads `clinfo --json` and the reports of the OpenCL Hardware Capability Viewer.

use super::labels::{self, Meaning};
use super::lines::{self, Wrap};
use super::reported::{ReportedDevice, ReportedPlatform, is_extension};
use anyhow::{Context, Result};
use opencl_sys::CL_DEVICE_NAME;
use serde_json::{Deserializer, Value as Json};
use softgen::device::ImageFormat;

/// Joins `text` into one line, leaving out prose and messages that cannot be part of the JSON.
pub fn one_line(text: &str) -> String {
    let mut lines = lines::physical(text);
    lines.retain(|line| {
        let bare = line.trim().trim_end_matches(',');
        line.contains(['"', '{', '}', '[', ']', '_'])
            || !bare.is_empty() && !bare.trim_matches([',', ':', ' ']).contains(' ')
    });
    let width = lines.iter().map(|line| lines::length(line)).max();
    let wrap = Wrap::of(&lines, width.unwrap_or(0));
    lines
        .iter()
        .flat_map(|line| [line, wrap.gap(line)])
        .collect()
}

/// Returns the JSON value that `text` starts with, and the text after it.
fn first_value(text: &str) -> Result<(Json, &str), serde_json::Error> {
    let mut values = Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or(Ok(Json::Null))?;
    Ok((value, &text[values.byte_offset()..]))
}

/// Reads the output of `clinfo --json`, as [`one_line`] returns it.
///
/// This goes from key to key instead of parsing the whole document, so that damage costs only the
/// values that it touches. Some versions of `clinfo` write invalid JSON in the first place.
pub fn clinfo(text: &str) -> Vec<ReportedDevice> {
    let mut platforms: Vec<ReportedPlatform> = Vec::new();
    let mut devices: Vec<ReportedDevice> = Vec::new();
    // Each platform's list of devices starts with the key `online`.
    let mut device_lists = 0usize;
    for (start, _) in text.match_indices('"') {
        let Some((name, rest)) = text[start + 1..].split_once('"') else {
            break;
        };
        let Some(rest) = rest.trim_start().strip_prefix(':') else {
            continue;
        };
        device_lists += usize::from(name == "online");
        let Some(meaning) = labels::by_name(name) else {
            continue;
        };
        // A number at the very end may have lost digits.
        let Some((value, _)) = first_value(rest)
            .ok()
            .filter(|(_, rest)| !rest.trim().is_empty())
        else {
            continue;
        };
        if name == "CL_PLATFORM_NAME" {
            platforms.push(ReportedPlatform::default());
        } else if meaning == Meaning::Device(CL_DEVICE_NAME) {
            let platform = platforms
                .get(device_lists.saturating_sub(1))
                .cloned()
                .unwrap_or_default();
            devices.push(ReportedDevice {
                platform,
                ..ReportedDevice::default()
            });
        }
        match (meaning, platforms.last_mut(), devices.last_mut()) {
            (Meaning::Platform(name), Some(platform), _) => {
                platform.set(name, value.as_str().unwrap_or_default());
            }
            (Meaning::Device(query), _, Some(device)) => {
                // Bit fields and versions are objects. Some releases of `clinfo` pad their key.
                let raw = value.get("raw").or(value.get(" raw "));
                device.set_json(query, raw.unwrap_or(&value));
            }
            _ => {}
        }
    }
    devices
}

/// Reads a report of the Capability Viewer, as [`one_line`] returns it.
pub fn viewer_report(text: &str) -> Result<ReportedDevice> {
    let (report, damage) =
        root_object(text).context("it is not a whole Capability Viewer report")?;
    let list = |part: &str, key: &str| report[part][key].as_array().into_iter().flatten();
    let mut reported = ReportedDevice::default();
    for entry in list("platform", "info") {
        if let (Some(name), Some(text)) = (entry["name"].as_str(), entry["value"].as_str()) {
            reported.platform.set(name, text);
        }
    }
    for entry in list("device", "info") {
        if let Some(query) = small_number(&entry["enumvalue"]) {
            reported.set_json(query, &entry["value"]);
        }
    }
    if let Some(name) = report["device"]["identifier"]["gpuname"].as_str() {
        reported.set_text(CL_DEVICE_NAME, name);
    }
    let names = list("device", "extensions").filter_map(|entry| entry["name"].as_str());
    let names: Vec<String> = names
        .filter(|name| is_extension(name))
        .map(String::from)
        .collect();
    reported.extensions = (!names.is_empty()).then_some(names);

    let mut formats: Vec<ImageFormat> = list("device", "imageformats")
        .filter_map(image_format)
        .collect();
    let unread = list("device", "imageformats").count() - formats.len();
    if unread > 0 {
        let note = format!("ignored {unread} of the image formats, for lack of a number");
        reported.notes.push(note);
    }
    let mut seen = std::collections::BTreeSet::new();
    formats.retain(|f| seen.insert(f.key()));
    reported.image_formats = (!formats.is_empty()).then_some(formats);
    reported.notes.extend(damage);
    Ok(reported)
}

fn small_number(json: &Json) -> Option<u32> {
    json.as_u64()?.try_into().ok()
}

fn image_format(entry: &Json) -> Option<ImageFormat> {
    Some(ImageFormat {
        image_type: small_number(&entry["type"])?,
        order: small_number(&entry["channelorder"])?,
        channel_type: small_number(&entry["channeltype"])?,
        access: entry["flags"].as_u64()? & ImageFormat::ANY_ACCESS,
    })
}

/// Finds the report in `text` and parses as much of it as is intact. If that is not all of it, a
/// note for the user is returned too.
fn root_object(text: &str) -> Result<(Json, Option<String>)> {
    let is_root = |&(start, _): &(usize, &str)| {
        let rest = text[start + 1..].trim_start();
        ["\"device\"", "\"environment\"", "\"platform\""]
            .iter()
            .any(|key| rest.starts_with(key))
    };
    let (start, _) = text
        .match_indices('{')
        .find(is_root)
        .context("its beginning is missing")?;
    let text = &text[start..];
    let error = match first_value(text) {
        Ok((report, _)) => return Ok((report, None)),
        Err(error) => error,
    };
    let (intact, note) = if error.is_eof() {
        (text, "the report is cut short".into())
    } else {
        // The column refers to the joined line and would mean nothing to the user, so the note
        // quotes the words before the damage instead.
        let intact = &text[..text.floor_char_boundary(error.column().saturating_sub(1))];
        let mut words: Vec<&str> = intact.split_whitespace().rev().take(5).collect();
        words.reverse();
        let excerpt = words.join(" ");
        let excerpt = &excerpt[excerpt.floor_char_boundary(excerpt.len().saturating_sub(60))..];
        (
            intact,
            format!("the report is cut short or damaged after `{excerpt}`"),
        )
    };
    let report = serde_json::from_str(&close_brackets(intact))
        .ok()
        .context(note.clone())?;
    Ok((report, Some(note)))
}

/// Cuts `start` after its last complete object or array, and closes the brackets still open there.
fn close_brackets(start: &str) -> String {
    let mut open = Vec::new();
    let mut end = 0;
    let mut closers = String::new();
    let mut in_string = false;
    let mut escaped = false;
    for (index, c) in start.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '{' => open.push('}'),
            '[' => open.push(']'),
            '}' | ']' => {
                open.pop();
                end = index + 1;
                closers = open.iter().rev().collect();
            }
            _ => {}
        }
    }
    format!("{}{closers}", &start[..end])
}
