//! The options of `run`, `env` and `matrix` that record what a command does.

use crate::findings::{absolute, or_variable};
use crate::inspection::InspectionOptions;
use anyhow::{Context, Result};
use softgen_abi::settings::{self, Assignment};
use softgen_abi::stderr::warn_user;
use softgen_abi::{saved, trace_file};
use std::path::{Path, PathBuf};
use std::{fs, io, process};

#[derive(clap::Args, Default)]
pub struct RecordingOptions {
    /// Save each program's source or SPIR-V, options and build log; findings then name those files
    #[arg(long, value_name = "FOLDER", value_parser = absolute)]
    save_programs: Option<PathBuf>,
    /// Write calls, builds and commands in the Trace Event format, which Perfetto opens
    #[arg(long, value_name = "FILE", value_parser = absolute)]
    trace: Option<PathBuf>,
    /// At the end, print each kernel's launches, run time and compile time to stderr
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    inspection: InspectionOptions,
}

impl RecordingOptions {
    /// Returns the variables of the options that were given.
    pub fn variables(&self) -> impl Iterator<Item = Assignment> {
        let paths = [
            (&settings::SAVE_PROGRAMS, &self.programs_folder()),
            (&settings::TRACE, &self.trace),
        ];
        let paths = paths.map(|(setting, path)| Some(setting.assign(path.clone()?)));
        let summary = self.summary.then(|| settings::SUMMARY.assign(true));
        let own = paths.into_iter().chain([summary]).flatten();
        own.chain(self.inspection.variables())
    }

    pub fn wants_summary(&self) -> bool {
        self.summary || *settings::SUMMARY.get()
    }

    /// Returns whether the command line has work to do once the command has ended.
    pub fn outlasts_command(&self) -> bool {
        self.wants_summary() || self.trace.is_some()
    }

    /// Completes the files, once the command has ended.
    pub fn finish(&self) {
        if let Some(path) = &self.trace
            && let Err(error) = trace_file::mend(path)
        {
            warn_user(format_args!("cannot write {}: {error}", path.display()));
        }
    }

    /// Returns the folder that the options give or imply. The user's variable beats an implied one.
    fn programs_folder(&self) -> Option<PathBuf> {
        let implied = self.inspection.programs_folder();
        let implied = implied.filter(|_| !settings::SAVE_PROGRAMS.is_set());
        self.save_programs.clone().or(implied)
    }

    /// Makes sure, before the command starts, that the driver will be able to write.
    pub fn prepare(&self) -> Result<()> {
        self.inspection.prepare()?;
        if let Some(folder) = or_variable(&self.programs_folder(), &settings::SAVE_PROGRAMS) {
            try_writing_in(folder)
                .with_context(|| format!("cannot write in {}", folder.display()))?;
        }
        // A trace that only the variable names may be that of an outer run, so it is added to.
        if let Some(path) = or_variable(&self.trace, &settings::TRACE) {
            trace_file::prepare(path, self.trace.is_some())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

fn try_writing_in(folder: &Path) -> io::Result<()> {
    let trial = folder.join(format!(".trial-{}", process::id()));
    saved::write(&trial, b"")?;
    fs::remove_file(trial)
}
