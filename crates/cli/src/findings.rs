//! The options of `run`, `env` and `matrix` that choose findings, and the files made from them.

use crate::records::Evidence;
use anyhow::{Context, Result, anyhow};
use softgen::findings::{Suppression, Suppressions, sarif};
use softgen_abi::record::Finding;
use softgen_abi::settings::{self, Assignment, Setting};
use softgen_abi::stderr::warn_user;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{self, Path, PathBuf};

#[derive(clap::Args, Default)]
pub struct FindingOptions {
    /// Report the first NaN or infinity that a kernel makes from finite values and stores; implies
    /// --check
    #[arg(long)]
    find_nan: bool,
    /// Leave out the findings that this TOML file exempts
    #[arg(long, value_name = "FILE", value_parser = absolute)]
    suppress: Option<PathBuf>,
    /// Write a suppression for each finding; implies --check
    #[arg(long, value_name = "FILE", value_parser = absolute)]
    write_suppressions: Option<PathBuf>,
    /// Write the findings as SARIF 2.1.0; implies --check
    #[arg(long, value_name = "FILE", value_parser = absolute)]
    sarif: Option<PathBuf>,
}

/// The command may change its folder.
pub fn absolute(text: &str) -> std::io::Result<PathBuf> {
    path::absolute(text)
}

impl FindingOptions {
    pub fn imply_checking(&self) -> bool {
        self.find_nan || self.write_suppressions.is_some() || self.sarif.is_some()
    }

    /// Returns the variables of the options that were given.
    pub fn variables(&self) -> impl Iterator<Item = Assignment> {
        let paths = [
            (&settings::SUPPRESS, &self.suppress),
            (&settings::WRITE_SUPPRESSIONS, &self.write_suppressions),
            (&settings::SARIF, &self.sarif),
        ];
        let paths = paths.map(|(setting, path)| Some(setting.assign(path.clone()?)));
        let find_nan = self.find_nan.then(|| settings::FIND_NAN.assign(true));
        paths.into_iter().chain([find_nan]).flatten()
    }

    /// Returns the options that have a say in a verdict.
    pub fn arguments(&self) -> [Option<String>; 2] {
        let suppress = self.suppress.as_ref();
        [
            self.find_nan.then(|| "--find-nan".into()),
            suppress.map(|path| format!("--suppress={}", path.display())),
        ]
    }

    /// Reads the suppressions, so that the user learns of a bad file before anything runs.
    pub fn suppressions(&self) -> Result<Suppressions> {
        let path = or_variable(&self.suppress, &settings::SUPPRESS);
        let loaded = path.map(Suppressions::load).transpose();
        Ok(loaded
            .map_err(|message| anyhow!(message))?
            .unwrap_or_default())
    }

    /// Makes sure that the files can be written. What they hold stays until the command has ended.
    pub fn prepare_files(&self) -> Result<FindingFiles<'_>> {
        let files = FindingFiles {
            suppressions: self.suppressions()?,
            baseline: or_variable(&self.write_suppressions, &settings::WRITE_SUPPRESSIONS),
            sarif: or_variable(&self.sarif, &settings::SARIF),
        };
        for path in files.baseline.into_iter().chain(files.sarif) {
            let file = fs::File::options().append(true).create(true).open(path);
            file.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(files)
    }
}

pub fn or_variable<'a>(
    option: &'a Option<PathBuf>,
    setting: &'a Setting<Option<PathBuf>>,
) -> Option<&'a Path> {
    option.as_deref().or(setting.get().as_deref())
}

/// The files that the command line writes from the records of all of a command's processes.
pub struct FindingFiles<'a> {
    suppressions: Suppressions,
    baseline: Option<&'a Path>,
    sarif: Option<&'a Path>,
}

impl FindingFiles<'_> {
    /// Returns the variables that keep the driver from writing these files itself.
    pub fn variables() -> [Assignment; 2] {
        [&settings::WRITE_SUPPRESSIONS, &settings::SARIF].map(|setting| setting.assign(None))
    }

    /// Writes the findings of several runs. In a matrix, each run has the spec of its device.
    pub fn write(&self, runs: &[(Option<&str>, &Evidence)]) -> Result<()> {
        let mut groups: Vec<(Finding, Vec<&str>)> = Vec::new();
        let mut indices = HashMap::new();
        for &(device, evidence) in runs {
            for finding in &evidence.findings {
                let index = *indices.entry(finding.group_key()).or_insert(groups.len());
                match groups.get_mut(index) {
                    Some((first, _)) => first.count += finding.count,
                    None => groups.push((finding.clone(), Vec::new())),
                }
                let devices = &mut groups[index].1;
                devices.extend(device.filter(|device| !devices.contains(device)));
            }
        }
        let write = |path: &Path, text: String| {
            fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
        };
        if let Some(path) = self.sarif {
            let results = groups
                .iter()
                .map(|(finding, devices)| sarif::result(finding, devices));
            write(path, sarif::document(results.collect()))?;
        }
        if let Some(path) = self.baseline {
            // A baseline exempts all that this run found, so it keeps the suppressions in use.
            let old = self.suppressions.iter().enumerate();
            let used = old.filter(|&(index, _)| was_used(runs, index));
            let new = groups.iter().map(|(finding, _)| Suppression::of(finding));
            let mut seen = HashSet::new();
            let all = used.map(|(_, old)| old.clone()).chain(new);
            let all: Vec<_> = all.filter(|entry| seen.insert(entry.clone())).collect();
            write(path, Suppression::to_toml(&all))?;
        }
        Ok(())
    }

    /// Prints a note on each suppression that has matched nothing in any of the runs.
    pub fn note_unused(&self, runs: &[(Option<&str>, &Evidence)]) {
        for note in self
            .suppressions
            .notes_on_unused(|index| was_used(runs, index))
        {
            warn_user(format_args!("{note}"));
        }
    }
}

fn was_used(runs: &[(Option<&str>, &Evidence)], suppression: usize) -> bool {
    let mut all = runs.iter();
    all.any(|(_, evidence)| evidence.used_suppressions.contains(&suppression))
}
