//! Runs the command on one device and finds out how it went.

use super::INTERRUPTION;
use crate::run::{self, CHECK_LOG, Environment};
use anyhow::{Context, Result};
use serde_json::Value;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How much of the end of a log goes into JSON and XML.
const MAX_OUTPUT: u64 = 64 << 10;

pub struct Case {
    pub spec: String,
    pub name: String,
    pub pci_id: Option<String>,
    /// The spec, fit for a file's name.
    pub stem: String,
    pub log: PathBuf,
    pub environment: Environment,
}

pub struct Outcome<'a> {
    pub case: &'a Case,
    /// Nothing after a time-out.
    pub status: Option<ExitStatus>,
    pub time: Duration,
    pub first_error: Option<String>,
    pub findings: Vec<Value>,
    pub output: String,
}

impl Case {
    pub fn run(&self, words: &[OsString], timeout: Duration) -> Result<Outcome<'_>> {
        let create = |path: &Path| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        // The driver has files of its own, since test runners swallow stderr.
        let errors = std::path::absolute(self.log.with_extension("opencl.log"))?;
        let findings = std::path::absolute(self.log.with_extension("check.jsonl"))?;
        let log = create(&self.log)?;
        create(&errors)?;
        create(&findings)?;

        let mut command = self.environment.command(words);
        command
            .env("SOFTGEN_LOG_FILE", &errors)
            .env(CHECK_LOG, &findings);
        if std::env::var_os("SOFTGEN_LOG").is_none() {
            command.env("SOFTGEN_LOG", "warn");
        }
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        let start = Instant::now();
        let child = command.process_group(0).spawn();
        let child = child.with_context(|| format!("cannot run {}", words[0].display()))?;
        let outcome = Outcome {
            case: self,
            status: wait(child, timeout)?,
            time: start.elapsed(),
            first_error: first_error(&errors),
            findings: run::findings(&findings),
            output: tail(&self.log).unwrap_or_default(),
        };
        for path in [errors, findings] {
            if path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
                fs::remove_file(path)?;
            }
        }
        Ok(outcome)
    }
}

/// At the time-out or an interruption, ends the child with all that it started.
fn wait(mut child: Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let is_over = start.elapsed() >= timeout || INTERRUPTION.load(Relaxed) != 0;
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

/// Programs ask for things that may not exist as a matter of course, so a failed query counts only
/// if no other call failed.
fn first_error(log: &Path) -> Option<String> {
    let lines = BufReader::new(File::open(log).ok()?).split(b'\n');
    let mut lines = lines
        .map_while(Result::ok)
        .map(|line| String::from_utf8_lossy(&line).into_owned());
    let mut query = None;
    while let Some(line) = lines.next() {
        let error = line
            .strip_prefix("softgen: warn: ")
            .or(line.strip_prefix("softgen: error: "));
        match error.filter(|error| error.contains(": CL_")) {
            Some(error) if error.starts_with("clGet") => _ = query.get_or_insert(error.to_owned()),
            // A build log follows, which may start with warnings.
            Some(error) if error.ends_with(':') => {
                let mut log = lines.take_while(|line| !line.starts_with("softgen: "));
                let cause = log.find(|line| line.contains("error: "));
                let call = error.split(" on ").next().unwrap_or(error);
                return Some(cause.map_or(error.into(), |cause| format!("{call} {cause}")));
            }
            Some(error) => return Some(error.into()),
            None => {}
        }
    }
    query
}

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

impl Outcome<'_> {
    fn first_fault(&self) -> Option<&Value> {
        self.findings.iter().find(|finding| run::is_fault(finding))
    }

    pub fn passed(&self) -> bool {
        self.status.is_some_and(|status| status.success()) && self.first_fault().is_none()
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

    /// The likeliest reason for a failure.
    pub fn cause(&self) -> Option<&str> {
        let fault = self
            .first_fault()
            .and_then(|fault| fault["message"].as_str());
        let cause = fault.or(self.first_error.as_deref());
        cause.filter(|_| !self.passed())
    }
}
