//! `softgen import`: from a report that someone pasted to a profile.

mod json;
mod labels;
mod lines;
mod nearest;
mod reading;
mod text;

use crate::report::full_name;
use crate::table;
use anyhow::{Context, Result, anyhow, bail, ensure};
use reading::Reading;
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
        let reading = self
            .read()
            .with_context(|| self.file.display().to_string())?;
        let (profile, mut notes) = nearest::profile(reading);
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

    fn read(&self) -> Result<Reading> {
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
        choose(readings(&decode(&bytes))?, self.index)
    }
}

/// PowerShell writes UTF-16 when output is sent to a file.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &rest
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(unit)
                .collect::<Vec<_>>(),
        )
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let text = without_colours(&text)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    text.replace('\u{a0}', " ")
        .replace(['\u{feff}', '\u{200b}'], "")
}

/// A log of a terminal has escape sequences, each of which ends with a letter.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest = pieces.filter_map(|piece| Some(piece.split_once(char::is_alphabetic)?.1));
    first.into_iter().chain(rest).collect()
}

/// Every device in `text`.
fn readings(text: &str) -> Result<Vec<Reading>> {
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
    let mut readings = if line.contains("\"enumvalue\"") {
        vec![json::viewer_report(&line)?]
    } else if line.contains("\"CL_DEVICE_NAME\"") {
        json::clinfo(&line)
    } else {
        text::clinfo(text)
    };
    if !readings.iter().any(Reading::is_usable) {
        if let Some(named) = readings.iter().find(|reading| reading.name().is_some()) {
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
    readings.retain(Reading::is_usable);
    Ok(readings)
}

fn choose(mut readings: Vec<Reading>, index: Option<usize>) -> Result<Reading> {
    let problem = match index {
        Some(index) if index < readings.len() => return Ok(readings.swap_remove(index)),
        Some(index) => format!("it has no device {index}"),
        None if readings.len() == 1 => return Ok(readings.remove(0)),
        None => format!("it has {} devices", readings.len()),
    };
    let names = readings.iter().filter_map(Reading::name).enumerate();
    let list: String = names
        .map(|(index, name)| format!("\n  --index {index}  {name}"))
        .collect();
    bail!("{problem}; choose one:{list}")
}
