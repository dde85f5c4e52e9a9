//! The options of `run`, `env` and `matrix` that look inside kernels.

use crate::findings::{absolute, or_variable};
use anyhow::{Context, Result, ensure};
use softgen_abi::settings::{self, Assignment};
use std::fs::File;
use std::path::{Path, PathBuf};

#[derive(clap::Args, Default)]
pub struct InspectionOptions {
    /// Write the line and branch coverage of kernels as an lcov tracefile
    #[arg(long, value_name = "FILE", value_parser = absolute)]
    coverage: Option<PathBuf>,
    /// Compile kernels so that gdb can stop in them, step through them and print their variables
    #[arg(long)]
    debug: bool,
    /// Let gdb stop only in the work-item with this global id; implies --debug
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_work_item)]
    debug_item: Option<[u64; 3]>,
}

fn parse_work_item(text: &str) -> Result<[u64; 3], &'static str> {
    settings::parse_work_item(text).ok_or("expected up to three numbers, separated by commas")
}

impl InspectionOptions {
    /// Returns the variables of the options that were given.
    pub fn variables(&self) -> impl Iterator<Item = Assignment> {
        let coverage = self.coverage.clone();
        [
            coverage.map(|path| settings::COVERAGE.assign(path)),
            self.debugs().then(|| settings::DEBUG.assign(true)),
            self.debug_item.map(|id| settings::DEBUG_ITEM.assign(id)),
        ]
        .into_iter()
        .flatten()
    }

    /// Returns the folder in which these options need programs to be saved, unless the user names one.
    pub fn programs_folder(&self) -> Option<PathBuf> {
        let coverage = or_variable(&self.coverage, &settings::COVERAGE);
        settings::default_programs_folder(coverage, self.debugs() || *settings::DEBUG.get())
    }

    fn debugs(&self) -> bool {
        self.debug || self.debug_item.is_some()
    }

    /// Makes sure that the tracefile can be written. The option starts it anew, while under the
    /// variable the counts add up.
    pub fn prepare(&self) -> Result<()> {
        let Some(path) = or_variable(&self.coverage, &settings::COVERAGE) else {
            return Ok(());
        };
        create(path, self.coverage.is_some())
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn create(path: &Path, is_emptied: bool) -> Result<()> {
    ensure!(path.is_file() || !path.exists(), "it is no ordinary file");
    let mut options = File::options();
    options.write(true).create(true).truncate(is_emptied);
    Ok(options.open(path).map(drop)?)
}
