//! One case of a matrix: runs the command on one device and finds out how it went.

use crate::environment::Environment;
use crate::records::{Evidence, RecordFile};
use crate::signals::Interruption;
use anyhow::{Context, Result};
use softgen_abi::settings;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{self, Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// How many bytes at the end of a command's output go into JSON and XML.
const MAX_OUTPUT: u64 = 64 << 10;

pub struct Case {
    pub spec: String,
    /// The name that the device reports.
    pub name: String,
    pub pci_id: Option<String>,
    /// The file for the command's output. The case's other files lie beside it.
    pub log: PathBuf,
    pub environment: Environment,
}

pub struct CaseResult<'a> {
    pub case: &'a Case,
    /// The command's exit status, or `None` if it timed out.
    pub status: Option<ExitStatus>,
    pub time: Duration,
    pub evidence: Evidence,
    /// The end of what the command printed.
    pub output: String,
}

impl Case {
    /// Runs the command. `words` are the program and its arguments.
    pub fn run(
        &self,
        words: &[OsString],
        timeout: Duration,
        interruption: &Interruption,
    ) -> Result<CaseResult<'_>> {
        let create = |path: &Path| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        // Test runners swallow stderr, so the driver writes to files of its own for the user.
        let driver_log = path::absolute(self.log.with_extension("opencl.log"))?;
        let check_log = path::absolute(self.log.with_extension("check.jsonl"))?;
        let log = create(&self.log)?;
        create(&driver_log)?;
        create(&check_log)?;
        let records = RecordFile::create(&self.log.with_extension("records.jsonl"))?;

        let mut command = self.environment.command(words);
        command
            .envs([
                settings::LOG_FILE.assign(driver_log.clone()),
                settings::CHECK_LOG.assign(check_log.clone()),
                records.variable(),
            ])
            .envs((!settings::LOG.is_set()).then(|| settings::LOG.assign("warn")))
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0);
        let start = Instant::now();
        let child = command
            .spawn()
            .with_context(|| format!("cannot run {}", words[0].display()))?;
        let result = CaseResult {
            case: self,
            status: wait(child, timeout, interruption)?,
            time: start.elapsed(),
            // A command that cleans its folder may have removed the logs, and still gets a verdict.
            evidence: records.collect().unwrap_or_default(),
            output: tail(&self.log).unwrap_or_default(),
        };
        for path in [driver_log, check_log] {
            if path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
                fs::remove_file(path)?;
            }
        }
        Ok(result)
    }
}

/// Waits for the child. At the time-out or an interruption, it kills the child's whole process
/// group and returns `None`.
fn wait(
    mut child: Child,
    timeout: Duration,
    interruption: &Interruption,
) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let is_over = start.elapsed() >= timeout || interruption.signal().is_some();
        // The child may have ended in time while a shell had this process stopped.
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        if is_over {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    // SAFETY: the child has not been waited for, so its id still names its own process group.
    unsafe { libc::killpg(child.id() as i32, libc::SIGKILL) };
    child.wait().map(|_| None)
}

/// Returns the end of a file, after a note if its start is left out.
fn tail(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let skipped = file.metadata()?.len().saturating_sub(MAX_OUTPUT);
    file.seek(SeekFrom::Start(skipped))?;
    let mut bytes = Vec::new();
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(match skipped {
        0 => text.into_owned(),
        _ => format!(
            "[the first {skipped} bytes are in {}]\n{text}",
            path.display()
        ),
    })
}

impl CaseResult<'_> {
    pub fn passed(&self) -> bool {
        self.status.is_some_and(|status| status.success()) && self.evidence.faults().count() == 0
    }

    pub fn verdict(&self) -> String {
        match self.status.map(|status| (status.code(), status.signal())) {
            _ if self.passed() => "passed".into(),
            None => "timed out".into(),
            Some((Some(0), _)) => "failed the check".into(),
            Some((Some(code), _)) => format!("failed with status {code}"),
            Some((None, signal)) => format!("died of signal {}", signal.unwrap_or(0)),
        }
    }

    /// Returns the likeliest reason for a failure: the first fault, or else the first OpenCL error.
    pub fn cause(&self) -> Option<&str> {
        let first_fault = self.evidence.faults().next();
        first_fault
            .map(|fault| &*fault.message)
            .or(self.evidence.first_error())
            .filter(|_| !self.passed())
    }
}
