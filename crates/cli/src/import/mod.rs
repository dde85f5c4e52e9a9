//! `softgen import`, which makes a profile from a report that someone has pasted.
//!
//! `lines` undoes the damage of pasting. `text` and `json` then read each device in the report into
//! a [`ReportedDevice`], and `nearest` writes the chosen one as a profile over a built-in device.

mod json;
mod labels;
mod lines;
mod nearest;
mod reported;
mod text;

use crate::report::full_name;
use crate::table;
use anyhow::{Context, Result, anyhow, bail, ensure};
use reported::ReportedDevice;
use std::io::Read;
use std::path::PathBuf;
use std::{fs, io};

const MAX_SIZE: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Import {
    /// Output of clinfo (plain, --raw or --json) or a Capability Viewer report; - is standard input
    file: PathBuf,
    /// Which device, counting from 0 across the platforms
    #[arg(long, value_name = "N")]
    index: Option<usize>,
    /// Where to write the profile [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Import {
    pub fn execute(self) -> Result<()> {
        let reported = self
            .read()
            .with_context(|| self.file.display().to_string())?;
        let (profile, mut notes) = nearest::profile(reported);
        let (device, changes) = profile.device().map_err(|message| anyhow!(message))?;
        notes.extend(
            changes
                .iter()
                .map(|change| format!("cannot offer all of it: {change}")),
        );

        let text = serde_json::to_string_pretty(&profile)? + "\n";
        match &self.output {
            Some(path) => {
                fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?
            }
            None => crate::stdout::write(text),
        }
        eprintln!(
            "Imported {}, based on {}",
            full_name(&device),
            profile.based_on
        );
        for note in notes {
            eprintln!("- {}", table::wrap("  ", &note).trim_start());
        }
        Ok(())
    }

    fn read(&self) -> Result<ReportedDevice> {
        let input: Box<dyn Read> = match self.file.as_os_str() == "-" {
            true => Box::new(io::stdin()),
            false => Box::new(fs::File::open(&self.file)?),
        };
        let mut bytes = Vec::new();
        input.take(MAX_SIZE + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= MAX_SIZE,
            "it is over 16 MiB, which no report is"
        );
        choose(read_devices(&decode(&bytes))?, self.index)
    }
}

/// Turns a file into text with plain spaces and line ends. A byte-order mark selects UTF-16, which
/// PowerShell writes when output is sent to a file.
fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    let text = without_colours(&text)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    text.replace('\u{a0}', " ")
        .replace(['\u{feff}', '\u{200b}'], "")
}

/// Removes the escape sequences that a log of a terminal contains. Each ends with a letter.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest = pieces.filter_map(|piece| Some(piece.split_once(char::is_alphabetic)?.1));
    first.into_iter().chain(rest).collect()
}

/// Returns every usable device in `text`. If there is none, the error says why.
fn read_devices(text: &str) -> Result<Vec<ReportedDevice>> {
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
    let mut devices = if line.contains("\"enumvalue\"") {
        vec![json::viewer_report(&line)?]
    } else if line.contains("\"CL_DEVICE_NAME\"") {
        json::clinfo(&line)
    } else {
        text::clinfo(text)
    };
    if !devices.iter().any(ReportedDevice::is_usable) {
        if let Some(named) = devices.iter().find(|reported| reported.name().is_some()) {
            let notes: String = named
                .notes
                .iter()
                .map(|note| format!("\n- {note}"))
                .collect();
            bail!(
                "it names a device but has none of its limits; ask for the whole output of `clinfo`{notes}"
            );
        }
        ensure!(
            !text.contains("Number of platforms") && !text.contains("PLATFORM"),
            "it lists no device: clinfo found none on that machine, or the text is cut short"
        );
        bail!(
            "it has no \"Device Name\" or CL_DEVICE_NAME; expected the output of `clinfo` (plain, --raw or \
             --json) or a report of the OpenCL Hardware Capability Viewer"
        );
    }
    devices.retain(ReportedDevice::is_usable);
    Ok(devices)
}

/// Returns the device that `--index` selects, or the only one. The error lists the choices.
fn choose(mut devices: Vec<ReportedDevice>, index: Option<usize>) -> Result<ReportedDevice> {
    let problem = match index {
        Some(index) if index < devices.len() => return Ok(devices.swap_remove(index)),
        Some(index) => format!("it has no device {index}"),
        None if devices.len() == 1 => return Ok(devices.remove(0)),
        None => format!("it has {} devices", devices.len()),
    };
    let names = devices.iter().filter_map(ReportedDevice::name).enumerate();
    let list: String = names
        .map(|(index, name)| format!("\n  --index {index}  {name}"))
        .collect();
    bail!("{problem}; choose one:{list}")
}
