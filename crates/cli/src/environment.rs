//! The environment in which a program runs on emulated devices, and the options that shape it.

use crate::findings::{FindingFiles, FindingOptions};
use crate::installation::Installation;
use crate::recording::RecordingOptions;
use anyhow::Result;
use softgen::device::Device;
use softgen_abi::settings::{self, Assignment, Variation};
use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

/// Some loaders add the drivers in this variable to those of the vendors folder, so the user's
/// value is removed.
pub const EXTRA_DRIVERS: &str = "OCL_ICD_FILENAMES";

// These are the options that `run`, `env` and `matrix` share. Each stands for a setting. A doc
// comment here would become the description of those subcommands.
#[derive(clap::Args, Default)]
pub struct DriverOptions {
    /// Report faults that a GPU hides, and fail if there is one
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub findings: FindingOptions,
    /// End a kernel that runs longer than this, with a failed event
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    hang_after: Option<Duration>,
    /// Use the freedoms that drivers have, as the seed chooses; `matrix` adds the seeds from 1 to this
    /// one [names: memory, commands, order, sub-groups, accuracy]
    #[arg(long, value_name = "SEED[:NAMES]")]
    pub vary: Option<Variation>,
    #[command(flatten)]
    pub recording: RecordingOptions,
}

impl DriverOptions {
    /// Returns whether an option turns checking mode on.
    pub fn checks(&self) -> bool {
        self.check || self.findings.imply_checking()
    }

    /// Returns the variables of the options that were given. The others keep the user's values.
    fn variables(&self) -> impl Iterator<Item = Assignment> {
        [
            self.checks().then(|| settings::CHECK.assign(true)),
            self.hang_after
                .map(|time| settings::HANG_AFTER.assign(time)),
            self.vary.map(|variation| settings::VARY.assign(variation)),
        ]
        .into_iter()
        .flatten()
        .chain(self.findings.variables())
        .chain(self.recording.variables())
    }

    /// Returns the options that make `run` give the same verdict, other than `--vary`.
    pub fn arguments(&self) -> Vec<String> {
        let limit = self.hang_after.map(|time| time.as_secs_f64());
        let options = [
            self.checks().then(|| "--check".into()),
            limit.map(|seconds| format!("--hang-after={seconds}")),
        ];
        options
            .into_iter()
            .chain(self.findings.arguments())
            .flatten()
            .collect()
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|time| !time.is_zero())
        .ok_or("expected a number of seconds above 0")
}

/// The variables that make a program run on the chosen devices.
#[derive(Clone)]
pub struct Environment(Vec<Assignment>);

impl Environment {
    pub fn new(devices: &[Device], options: &DriverOptions) -> Result<Self> {
        let mut variables = Installation::find()?.variables();
        // A device's own spec has the absolute path of a profile, which survives a change of folder.
        let specs: Vec<&str> = devices.iter().map(|device| &*device.spec).collect();
        variables.push(settings::DEVICE.assign(specs.join("+")));
        variables.extend(options.variables());
        Ok(Self(variables))
    }

    pub fn variables(&self) -> &[Assignment] {
        &self.0
    }

    pub fn with(mut self, variable: Assignment) -> Self {
        self.0.push(variable);
        self
    }

    /// Keeps the driver from writing the files that the command line writes from its records.
    pub fn leaving_files_alone(self) -> Self {
        FindingFiles::variables().into_iter().fold(self, Self::with)
    }

    /// Has each process record its totals, in place of printing a summary of its own.
    pub fn recording_totals(self) -> Self {
        self.with(settings::TOTALS.assign(true))
            .with(settings::SUMMARY.assign(false))
    }

    /// Sets the variables in this process.
    ///
    /// # Safety
    /// No other thread may be running.
    pub unsafe fn apply(self) {
        // SAFETY: the caller promises that no other thread can read the environment.
        unsafe {
            env::remove_var(EXTRA_DRIVERS);
            for (name, value) in self.0 {
                env::set_var(name, value);
            }
        }
    }

    /// Returns a command that runs in this environment. `words` are the program and its arguments.
    pub fn command(&self, words: &[OsString]) -> Command {
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .env_remove(EXTRA_DRIVERS)
            .envs(self.0.clone());
        command
    }
}
