//! `softgen run`, which runs a command on emulated devices, and `softgen env`, which prints the
//! variables that have the same effect.

use crate::environment::{DriverOptions, EXTRA_DRIVERS, Environment};
use crate::findings::FindingFiles;
use crate::installation::private_temporary_folder;
use crate::records::{Evidence, Inbox, describe_failed_command};
use crate::{exit_status, signals};
use anyhow::{Context, Result, anyhow};
use serde_json::json;
use softgen::device::{Device, spec};
use softgen_abi::settings;
use softgen_abi::stderr::warn_user;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    env: Env,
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
    options: DriverOptions,
}

pub fn parse_devices(text: &str) -> Result<Vec<Device>> {
    spec::parse(text).map_err(|message| anyhow!(message))
}

impl Env {
    fn environment(&self) -> Result<Environment> {
        let devices = match self.device.is_empty() {
            true => parse_devices(settings::DEVICE.get())?,
            false => parse_devices(&self.device.join("+"))?,
        };
        self.options.findings.suppressions()?;
        self.options.recording.prepare()?;
        Environment::new(&devices, &self.options)
    }

    pub fn execute(self) -> Result<()> {
        let environment = self.environment()?;
        say!("unset {EXTRA_DRIVERS}");
        for (name, value) in environment.variables() {
            let value = value
                .to_str()
                .with_context(|| format!("{name} is not UTF-8"))?;
            say!("export {name}={}", shlex::try_quote(value)?);
        }
        Ok(())
    }
}

impl Run {
    pub fn execute(mut self) -> Result<ExitCode> {
        self.env.options.check |= self.report.is_some();
        let environment = self.env.environment()?;
        if self.env.options.checks() || self.env.options.recording.outlasts_command() {
            return self.run_watched(environment);
        }
        // Nothing is left to do afterwards, so the command takes the place of this process.
        let error = environment.command(&self.command).exec();
        Ok(self.report_start_failure(&error))
    }

    /// Runs the command as a child, and then does what the options ask for. Only checking has a say
    /// in the exit status.
    fn run_watched(&self, mut environment: Environment) -> Result<ExitCode> {
        let options = &self.env.options;
        // The user should learn before a long run that the report cannot be written.
        self.write_report(&Evidence::default())?;
        let files = options.checks().then(|| options.findings.prepare_files());
        let files = files.transpose()?;
        if files.is_some() {
            environment = environment.leaving_files_alone();
        }
        if options.recording.wants_summary() {
            environment = environment.recording_totals();
        }
        let inbox = Inbox::open(private_temporary_folder().ok().as_deref())?;
        let mut command = environment.with(inbox.variable()).command(&self.command);
        let status = match signals::run_and_forward(&mut command) {
            Ok(status) => status,
            Err(error) => return Ok(self.report_start_failure(&error)),
        };
        options.recording.finish();
        let evidence = Evidence::collect(inbox)?;
        // The files are written first, since printing to a closed pipe ends this process.
        let runs = [(None, &evidence)];
        let write = |files: &FindingFiles| self.write_report(&evidence).and(files.write(&runs));
        let written = files.as_ref().map_or(Ok(()), write);
        if options.recording.wants_summary() {
            warn_user(format_args!("{}", evidence.summary));
        }
        if let Some(files) = &files {
            files.note_unused(&runs);
            print_reports(&evidence);
        }
        written?;
        Ok(ExitCode::from(match status.code() {
            Some(0) => u8::from(options.checks() && !evidence.is_clean()),
            Some(code) => code as u8,
            None => status.signal().map_or(1, exit_status::of_signal),
        }))
    }

    fn write_report(&self, evidence: &Evidence) -> Result<()> {
        let Some(path) = &self.report else {
            return Ok(());
        };
        let report = json!({
            "version": 1,
            "findings": evidence.findings,
            "failed_commands": evidence.failed_commands,
        });
        fs::write(path, format!("{report:#}\n"))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn report_start_failure(&self, error: &io::Error) -> ExitCode {
        eprintln!("softgen: cannot run {}: {error}", self.command[0].display());
        ExitCode::from(match error.kind() {
            ErrorKind::NotFound => exit_status::NOT_FOUND,
            _ => exit_status::CANNOT_RUN,
        })
    }
}

/// Prints each finding and failed command once. The driver has printed them too, but to a stderr
/// that the command may have captured or closed.
fn print_reports(evidence: &Evidence) {
    let findings = evidence.findings.iter().map(ToString::to_string);
    let failures = evidence.failed_commands.iter().map(describe_failed_command);
    let mut printed = HashSet::new();
    for text in findings.chain(failures) {
        if printed.is_empty() {
            warn_user(format_args!("the command has ended, with these reports:"));
        }
        if printed.insert(text.clone()) {
            warn_user(format_args!("{text}"));
        }
    }
    let plural = |count| if count == 1 { "" } else { "s" };
    if let count @ 1.. = evidence.faults().count() {
        warn_user(format_args!(
            "checking found {count} fault{}",
            plural(count)
        ));
    }
    if let count @ 1.. = evidence.failed_commands.len() {
        warn_user(format_args!(
            "{count} OpenCL command{} failed",
            plural(count)
        ));
    }
}
