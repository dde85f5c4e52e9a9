//! Collects the records that the driver writes while a user's command runs.

use anyhow::{Context, Result};
use softgen_abi::record::{Finding, Record};
use softgen_abi::settings::{self, Assignment};
use softgen_abi::stderr::warn_user;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{self, Path, PathBuf};

/// A file that receives the records of one command. Dropping it removes the file.
pub struct RecordFile(PathBuf);

/// What the records of one command say about how it went.
#[derive(Default)]
pub struct Evidence {
    pub findings: Vec<Finding>,
    first_failure: Option<String>,
    first_failed_query: Option<String>,
}

impl RecordFile {
    pub fn create(path: &Path) -> Result<Self> {
        File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        // The command may change its folder.
        Ok(Self(path::absolute(path)?))
    }

    /// Returns the variable that sends a command's records to this file.
    pub fn variable(&self) -> Assignment {
        settings::RECORDS.assign(self.0.clone())
    }

    /// Reads the records. If the user has asked for records too, this passes them on.
    pub fn collect(self) -> Result<Evidence> {
        let mut evidence = Evidence::default();
        let lines = self
            .lines()
            .with_context(|| format!("the findings in {} are lost", self.0.display()))?;
        // A process that was killed may have left a line unfinished.
        for record in lines.filter_map(|line| serde_json::from_slice(&line).ok()) {
            evidence.add(record);
        }
        if let Some(path) = settings::RECORDS.get()
            && let Err(error) = self.append_to(path)
        {
            warn_user(format_args!("cannot write {}: {error}", path.display()));
        }
        Ok(evidence)
    }

    fn lines(&self) -> io::Result<impl Iterator<Item = Vec<u8>>> {
        let reader = BufReader::new(File::open(&self.0)?);
        Ok(reader.split(b'\n').map_while(Result::ok))
    }

    /// Writes each line in one call, because other processes may be appending to `path` too.
    fn append_to(&self, path: &Path) -> io::Result<()> {
        let mut file = File::options().append(true).create(true).open(path)?;
        self.lines()?.try_for_each(|mut line| {
            line.push(b'\n');
            file.write_all(&line)
        })
    }
}

impl Drop for RecordFile {
    fn drop(&mut self) {
        // The command may have removed the file already.
        let _ = fs::remove_file(&self.0);
    }
}

impl Evidence {
    fn add(&mut self, record: Record) {
        match record {
            Record::Finding(finding) => self.findings.push(finding),
            Record::ApiError { call, failure } => {
                let first = match call.starts_with("clGet") {
                    true => &mut self.first_failed_query,
                    false => &mut self.first_failure,
                };
                first.get_or_insert_with(|| format!("{call}: {failure}"));
            }
            Record::CommandFailed(failure) => {
                self.first_failure
                    .get_or_insert_with(|| format!("a command failed: {failure}"));
            }
            _ => {}
        }
    }

    /// Returns the findings that are errors.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_fault())
    }

    /// Returns the first OpenCL error. Programs routinely query things that may not exist, so a
    /// failed query counts only if nothing else failed.
    pub fn first_error(&self) -> Option<&str> {
        self.first_failure
            .as_deref()
            .or(self.first_failed_query.as_deref())
    }
}
