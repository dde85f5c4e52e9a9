//! Parses device specs, such as `0x1912`, `skl-gt2@neo,eus=23`, `gen7+gen9` and `profile.json`.
//!
//! A spec is a list of built-in devices and profiles, joined by `+`. This file splits the list, and
//! `chip_spec.rs` parses each built-in device in it.

use super::gpu::Device;
use super::implemented;
use super::profile::Profile;
use std::path::Path;

pub use super::chip_spec::{assumed_queries, real_device};

const MAX_DEVICES: usize = 512;
const MAX_PLUSES_IN_PATH: usize = 8;

/// Returns the devices that `spec` names. An error is one line that suggests the nearest valid
/// choices.
pub fn parse(spec: &str) -> Result<Vec<Device>, String> {
    let parts: Vec<&str> = spec.split('+').collect();
    if parts.len() > MAX_DEVICES {
        return Err(format!("a spec can name at most {MAX_DEVICES} devices"));
    }
    let mut devices = Vec::new();
    let mut rest = &parts[..];
    while !rest.is_empty() {
        // A path may contain a `+`, so several parts are joined again if they then name a file.
        let looks_like_path = |text: &str| text.contains('/') || text.trim_end().ends_with(".json");
        let is_file = |&length: &usize| {
            let text = rest[..length].join("+");
            looks_like_path(&text) && Path::new(text.trim()).is_file()
        };
        let longest = rest.len().min(MAX_PLUSES_IN_PATH + 1);
        let length = (1..=longest).find(is_file).unwrap_or(1);
        let spec = rest[..length].join("+");
        devices.push(if looks_like_path(&spec) {
            imported(&spec)
        } else {
            built_in(&spec)
        }?);
        rest = &rest[length..];
    }
    Ok(devices)
}

fn imported(path: &str) -> Result<Device, String> {
    let path = Path::new(path.trim());
    let loaded = Profile::read(path).and_then(|profile| profile.device());
    let (mut device, _) = loaded.map_err(|error| format!("profile {path:?}: {error}"))?;
    let absolute = std::path::absolute(path);
    device.spec = absolute.as_deref().unwrap_or(path).display().to_string();
    Ok(device)
}

fn built_in(spec: &str) -> Result<Device, String> {
    let mut device = real_device(spec)?;
    implemented::restrict(&mut device);
    Ok(device)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_random_spec_round_trips_or_gives_a_one_line_error() {
        const PIECES: &[&str] = &[
            "0x1912",
            "gen9",
            "9a49",
            "skl_gt2",
            "8086:",
            "0x",
            "@",
            "@neo",
            "@beignet-1.4",
            "+",
            ",",
            ",eus=",
            ",clock=",
            ",mem=",
            "=",
            "23",
            "0",
            "-1",
            "2G",
            "1.5g",
            "1e99",
            "nan",
            "é",
            "\n",
            " ",
            "\0",
            "/",
            ".json",
            "99999999999999999999",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..3000 {
            let first = PIECES[random.usize(..4)];
            let rest = (0..random.usize(..4)).map(|_| PIECES[random.usize(..PIECES.len())]);
            let spec: String = [first].into_iter().chain(rest).collect();
            match parse(&spec) {
                Ok(devices) => {
                    accepted += 1;
                    assert_eq!(parse(&devices[0].spec).unwrap()[0].info, devices[0].info);
                }
                Err(message) => assert_eq!(message.lines().count(), 1, "{spec:?}"),
            }
        }
        assert!(accepted > 500);
    }
}
