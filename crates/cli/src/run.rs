//! `softgen run` and `softgen env`.

use crate::installation::{EXTRA_DRIVERS, Installation, private_temporary_folder};
use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use softgen::device::{Device, spec};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;
use std::{fs, io};

/// The file to which the driver appends each finding of checking mode, as a line of JSON.
pub const CHECK_LOG: &str = "SOFTGEN_CHECK_LOG";

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    setting: Env,
    /// Write the findings as JSON; implies --check
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Env {
    /// The device to emulate; several may be given [default: $SOFTGEN_DEVICE or 0x1912]
    #[arg(short, long, value_name = "SPEC")]
    device: Vec<String>,
    #[command(flatten)]
    checks: Checks,
}

#[derive(clap::Args, Default)]
pub struct Checks {
    /// Report faults that a GPU hides, and fail if there is one
    #[arg(long)]
    pub check: bool,
    /// End a kernel that runs longer than this, with a failed event
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    hang_after: Option<Duration>,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text
        .parse()
        .ok()
        .and_then(|s| Duration::try_from_secs_f64(s).ok());
    time.filter(|time| !time.is_zero())
        .ok_or("expected a number of seconds above 0")
}

pub fn parse_devices(text: &str) -> Result<Vec<Device>> {
    spec::parse(text).map_err(|message| anyhow!(message))
}

/// The variables that make a program run on some devices.
pub struct Environment(Vec<(&'static str, OsString)>);

impl Environment {
    pub fn new(devices: &[Device], checks: &Checks) -> Result<Self> {
        let mut variables = Installation::find()?.variables()?;
        // In full, so that a profile is still found after a change of folder.
        let specs: Vec<&str> = devices.iter().map(|device| &*device.spec).collect();
        variables.push((spec::VARIABLE, specs.join("+").into()));
        if checks.check {
            variables.push(("SOFTGEN_CHECK", "1".into()));
        }
        if let Some(time) = checks.hang_after {
            variables.push(("SOFTGEN_HANG_AFTER", time.as_secs_f64().to_string().into()));
        }
        Ok(Self(variables))
    }

    /// Sets them in this process.
    ///
    /// # Safety
    /// No other thread may be running.
    pub unsafe fn apply(self) {
        // SAFETY: the caller's promise.
        unsafe {
            std::env::remove_var(EXTRA_DRIVERS);
            for (name, value) in self.0 {
                std::env::set_var(name, value);
            }
        }
    }

    /// `words` are the program and its arguments.
    pub fn command(&self, words: &[OsString]) -> Command {
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .envs(self.0.clone())
            .env_remove(EXTRA_DRIVERS);
        command
    }
}

impl Env {
    fn environment(&self) -> Result<Environment> {
        let text = match self.device.is_empty() {
            true => spec::from_environment(),
            false => self.device.join("+"),
        };
        Environment::new(&parse_devices(&text)?, &self.checks)
    }

    pub fn execute(self) -> Result<()> {
        for (name, value) in self.environment()?.0 {
            let value = value
                .to_str()
                .with_context(|| format!("{name} is not UTF-8"))?;
            say!("export {name}={}", shlex::try_quote(value)?);
        }
        say!("unset {EXTRA_DRIVERS}");
        Ok(())
    }
}

impl Run {
    pub fn execute(mut self) -> Result<ExitCode> {
        self.setting.checks.check |= self.report.is_some();
        let mut command = self.setting.environment()?.command(&self.command);
        if !self.setting.checks.check {
            return Ok(self.cannot_start(&command.exec()));
        }

        // Better to learn now than after a long run that the report cannot be written.
        self.write_report(&[])?;
        let log = private_temporary_folder()?.join(format!("check-{}", std::process::id()));
        fs::write(&log, "").with_context(|| format!("cannot write {}", log.display()))?;
        let status = wait_for(command.env(CHECK_LOG, &log));
        let findings = findings(&log);
        fs::remove_file(&log)
            .with_context(|| format!("the findings in {} are lost", log.display()))?;
        let status = match status {
            Ok(status) => status,
            Err(error) => return Ok(self.cannot_start(&error)),
        };
        self.write_report(&findings)?;
        let faults = findings.iter().filter(|finding| is_fault(finding)).count();
        if faults > 0 {
            let plural = if faults == 1 { "" } else { "s" };
            eprintln!("softgen: checking found {faults} fault{plural}");
        }
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(ExitCode::from(match code {
            Some(0) => u8::from(faults > 0),
            code => code.unwrap_or(1) as u8,
        }))
    }

    fn write_report(&self, findings: &[Value]) -> Result<()> {
        let Some(path) = &self.report else {
            return Ok(());
        };
        let report = json!({ "version": 1, "findings": findings });
        fs::write(path, format!("{report:#}\n"))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Gives the exit status that a shell would.
    fn cannot_start(&self, error: &io::Error) -> ExitCode {
        eprintln!("softgen: cannot run {}: {error}", self.command[0].display());
        ExitCode::from(if error.kind() == ErrorKind::NotFound {
            127
        } else {
            126
        })
    }
}

/// What the driver wrote to a [`CHECK_LOG`].
pub fn findings(log: &Path) -> Vec<Value> {
    let text = fs::read(log).unwrap_or_default();
    let lines = text.split(|&byte| byte == b'\n');
    lines
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

pub fn is_fault(finding: &Value) -> bool {
    finding["severity"] != "warning"
}

/// Runs the command to its end. A signal that would end this process goes to the command instead.
fn wait_for(command: &mut Command) -> io::Result<ExitStatus> {
    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn forward(signal: libc::c_int) {
        // SAFETY: all three functions may be called in a signal handler.
        unsafe {
            // A terminal sends Ctrl-C to the command too, and twice would cut its clean-up short.
            if signal != libc::SIGINT || libc::tcgetpgrp(libc::STDIN_FILENO) != libc::getpgrp() {
                libc::kill(CHILD.load(Ordering::Relaxed), signal);
            }
        }
    }
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, Ordering::Relaxed);
    on_termination(forward);
    child.wait()
}

/// `handler` must do only what is safe in a signal handler. A signal that is ignored, as under
/// `nohup`, stays so.
pub fn on_termination(handler: extern "C" fn(libc::c_int)) {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler is a function of the right type.
        unsafe {
            if libc::signal(signal, handler as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}
