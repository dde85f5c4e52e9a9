//! One case of a matrix: runs the command on one device and finds out how it went.

use super::blame::Blame;
use super::processes::Processes;
use crate::environment::Environment;
use crate::records::{Evidence, Inbox, describe_failed_command};
use crate::signals::Interruption;
use anyhow::{Context, Result};
use softgen_abi::settings::{self, Variation};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// How many bytes at the end of a command's output go into JSON and XML.
const MAX_OUTPUT: u64 = 64 << 10;

#[derive(Clone)]
pub struct Case {
    pub spec: String,
    /// The spec with the whole path of any profile.
    pub full_spec: String,
    pub variation: Option<Variation>,
    /// The name that the device reports.
    pub name: String,
    pub pci_id: Option<String>,
    /// The file for the command's output. The case's other files lie beside it.
    pub log: PathBuf,
    pub environment: Environment,
}

pub struct CaseResult<'a> {
    pub case: &'a Case,
    pub end: End,
    pub time: Duration,
    pub evidence: Evidence,
    /// The end of what the command printed.
    pub output: String,
    pub blame: Option<Blame>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// The command ended by itself.
    Status(ExitStatus),
    TimedOut,
    /// The matrix was interrupted while the command ran.
    Interrupted,
    /// The matrix has not come to this case, or has no result for it yet.
    NotRun,
}

impl Case {
    /// Returns this case with another variation, or with none whatever the user's variables say.
    pub fn varied(&self, variation: Option<Variation>) -> Self {
        // A case that has a variation already keeps its seed.
        let suffix = match (self.variation, variation) {
            (_, None) => String::new(),
            (None, Some(new)) => format!("vary-{}.", new.seed),
            (Some(_), Some(new)) => new.freedoms().map(|it| format!("{}.", it.name())).collect(),
        };
        Self {
            variation,
            log: self.log.with_extension(suffix + "log"),
            environment: self
                .environment
                .clone()
                .with(settings::VARY.assign(variation)),
            ..self.clone()
        }
    }

    /// Returns what tells this case from the others: its spec, and its variation if it has one.
    pub fn label(&self) -> String {
        match self.variation {
            Some(variation) => format!("{} --vary {variation}", self.spec),
            None => self.spec.clone(),
        }
    }

    /// Returns the result that stands until the command has run.
    pub fn not_run(&self) -> CaseResult<'_> {
        CaseResult {
            case: self,
            end: End::NotRun,
            time: Duration::ZERO,
            evidence: Evidence::default(),
            output: String::new(),
            blame: None,
        }
    }

    /// Runs the command. `words` are the program and its arguments.
    pub fn run(
        &self,
        words: &[OsString],
        timeout: Duration,
        interruption: &Interruption,
        processes: &Processes,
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
        let inbox = Inbox::open(self.log.parent())?;

        let mut command = self.environment.command(words);
        command
            .envs([
                settings::LOG_FILE.assign(driver_log.clone()),
                settings::CHECK_LOG.assign(check_log.clone()),
            ])
            .envs((!settings::LOG.is_set()).then(|| settings::LOG.assign("warn")))
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        let start = Instant::now();
        let child = processes
            .spawn(&mut command, inbox.variable())
            .with_context(|| format!("cannot run {}", words[0].display()))?;
        let result = CaseResult {
            case: self,
            end: wait(child, timeout, interruption, processes)?,
            time: start.elapsed(),
            evidence: Evidence::collect(inbox)?,
            // A command that cleans its folder may have removed the logs, and still gets a verdict.
            output: tail(&self.log).unwrap_or_default(),
            blame: None,
        };
        for path in [&driver_log, &check_log] {
            if path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
                fs::remove_file(path)?;
            }
        }
        if !result.evidence.findings.is_empty() {
            // A process that became another user could not add its findings to the file.
            let findings = result.evidence.findings.iter();
            let lines = findings.map(|finding| Ok(serde_json::to_string(finding)? + "\n"));
            let _ = fs::write(check_log, lines.collect::<Result<String>>()?);
        }
        Ok(result)
    }
}

/// Waits for the child. At the time-out or an interruption, it kills the child and all that the
/// child has started.
fn wait(
    mut child: Child,
    timeout: Duration,
    interruption: &Interruption,
    processes: &Processes,
) -> io::Result<End> {
    let start = Instant::now();
    loop {
        let cut_short = match interruption.signal() {
            Some(_) => Some(End::Interrupted),
            None => (start.elapsed() >= timeout).then_some(End::TimedOut),
        };
        // The child may have ended in time while a shell had this process stopped.
        if let Some(status) = processes.try_wait(&mut child)? {
            // The signal that interrupts the matrix may have been sent to the command too.
            return Ok(match interruption.signal() {
                Some(signal) if status.signal() == Some(signal) => End::Interrupted,
                _ => End::Status(status),
            });
        }
        if let Some(end) = cut_short {
            return processes.kill(child).map(|()| end);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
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
    /// Returns the command's exit status, if it exited.
    pub fn exit_code(&self) -> Option<i32> {
        match self.end {
            End::Status(status) => status.code(),
            _ => None,
        }
    }

    pub fn passed(&self) -> bool {
        self.exit_code() == Some(0) && self.evidence.is_clean()
    }

    /// Returns whether the command had its chance to pass.
    pub fn is_finished(&self) -> bool {
        !matches!(self.end, End::Interrupted | End::NotRun)
    }

    pub fn verdict(&self) -> String {
        match self.end {
            End::TimedOut => "timed out".into(),
            End::Interrupted => "interrupted".into(),
            End::NotRun => "not run".into(),
            End::Status(status) => match status.code() {
                Some(0) if self.passed() => "passed".into(),
                Some(0) if self.evidence.faults().count() > 0 => "failed the check".into(),
                Some(0) => "failed in the driver".into(),
                Some(code) => format!("failed with status {code}"),
                None => format!("died of signal {}", status.signal().unwrap_or(0)),
            },
        }
    }

    /// Returns the first OpenCL error. A failed query counts only if the program may have given up
    /// over it.
    pub fn first_error(&self) -> Option<&str> {
        let query = self.suspect_query().map(|(_, description)| description);
        self.evidence.first_failure().or(query)
    }

    fn suspect_query(&self) -> Option<(&str, &str)> {
        let gave_up = matches!(self.end, End::Status(status) if !status.success());
        self.evidence.last_query().filter(|_| gave_up)
    }

    /// Returns the likeliest reason for a failure: the first fault, failed command or OpenCL error,
    /// in that order. A query is blamed only if the program's own output names it.
    pub fn cause(&self) -> Option<String> {
        if let Some(fault) = self.evidence.faults().next() {
            return Some(fault.message.clone());
        }
        if let Some(failure) = self.evidence.failed_commands.first() {
            return Some(describe_failed_command(failure));
        }
        let query = self.suspect_query();
        let named = query.filter(|(call, _)| self.output.contains(call));
        let error = self.evidence.first_failure();
        let error = error.or(named.map(|(_, description)| description));
        error.filter(|_| !self.passed()).map(String::from)
    }
}
