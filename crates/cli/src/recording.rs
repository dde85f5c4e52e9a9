//! The options of `run`, `env` and `matrix` that record what a command does.

use crate::findings::{absolute, or_variable};
use anyhow::{Context, Result};
use softgen_abi::saved;
use softgen_abi::settings::{self, Assignment};
use std::path::{Path, PathBuf};
use std::{fs, io, process};

#[derive(clap::Args, Default)]
pub struct RecordingOptions {
    /// Save each program's source or SPIR-V, options and build log; findings then name those files
    #[arg(long, value_name = "FOLDER", value_parser = absolute)]
    save_programs: Option<PathBuf>,
}

impl RecordingOptions {
    /// Returns the variables of the options that were given.
    pub fn variables(&self) -> impl Iterator<Item = Assignment> {
        let paths = [(&settings::SAVE_PROGRAMS, &self.save_programs)];
        let paths = paths.map(|(setting, path)| Some(setting.assign(path.clone()?)));
        paths.into_iter().flatten()
    }

    /// Makes sure, before the command starts, that the driver will be able to write.
    pub fn prepare(&self) -> Result<()> {
        if let Some(folder) = or_variable(&self.save_programs, &settings::SAVE_PROGRAMS) {
            try_writing_in(folder)
                .with_context(|| format!("cannot write in {}", folder.display()))?;
        }
        Ok(())
    }
}

fn try_writing_in(folder: &Path) -> io::Result<()> {
    let trial = folder.join(format!(".trial-{}", process::id()));
    saved::write(&trial, b"")?;
    fs::remove_file(trial)
}
