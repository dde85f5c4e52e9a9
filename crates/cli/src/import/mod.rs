//! `softgen import`, which makes a profile from a report that someone has pasted.
//!
//! `lines` undoes the damage of pasting. `reading` then has each device in the report read into a
//! [`ReportedDevice`], by `text`, `json`, `fields` or `listings`. `identify` finds the built-in
//! device that the chosen one is, and `nearest` writes the profile over it.

mod fields;
mod identify;
mod json;
mod labels;
mod layouts;
mod lines;
mod listings;
mod nearest;
mod reading;
mod reported;
mod text;

use crate::report::full_name;
use crate::table;
use anyhow::{Context, Result, anyhow, bail, ensure};
use reading::Report;
use reported::ReportedDevice;
use std::io::Read;
use std::path::PathBuf;
use std::{fs, io};

const MAX_SIZE: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Import {
    /// Output of clinfo, darktable-cltest, hashcat -I, sycl-ls or lspci -nn, or a Capability Viewer
    /// report; - is standard input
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
        choose(reading::read(&decode(&bytes))?, self.index)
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

/// Returns the device that `--index` selects, or the report's default. The error lists the choices.
fn choose(report: Report, index: Option<usize>) -> Result<ReportedDevice> {
    let Report {
        mut devices,
        default,
    } = report;
    let count = devices.len();
    let problem = match index.or(default) {
        Some(chosen) if chosen < count => {
            let mut device = devices.swap_remove(chosen);
            if index.is_none() && count > 1 {
                let note = format!("took the only GPU of {count} devices; --index chooses another");
                device.notes.push(note);
            }
            return Ok(device);
        }
        Some(index) => format!("it has no device {index}"),
        None => format!("it has {count} devices"),
    };
    let labels = devices.iter().filter_map(ReportedDevice::label).enumerate();
    let list: String = labels
        .map(|(index, label)| format!("\n  --index {index}  {label}"))
        .collect();
    bail!("{problem}; choose one:{list}")
}
