//! `softgen run`, which runs a command on emulated devices, and `softgen env`, which prints the
//! variables that have the same effect.

use crate::environment::{DriverOptions, EXTRA_DRIVERS, Environment};
use crate::installation::private_temporary_folder;
use crate::records::RecordFile;
use crate::{exit_status, signals};
use anyhow::{Context, Result, anyhow};
use serde_json::json;
use softgen::device::{Device, spec};
use softgen_abi::record::Finding;
use softgen_abi::settings;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, process};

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
        Environment::new(&devices, &self.options)
    }

    pub fn execute(self) -> Result<()> {
        for (name, value) in self.environment()?.variables() {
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
        self.env.options.check |= self.report.is_some();
        let environment = self.env.environment()?;
        if self.env.options.check {
            return self.run_checked(environment);
        }
        // Nothing is left to do afterwards, so the command takes the place of this process.
        let error = environment.command(&self.command).exec();
        Ok(self.report_start_failure(&error))
    }

    fn run_checked(&self, environment: Environment) -> Result<ExitCode> {
        // The user should learn before a long run that the report cannot be written.
        self.write_report(&[])?;
        let path = private_temporary_folder()?.join(format!("check-{}", process::id()));
        let records = RecordFile::create(&path)?;
        let mut command = environment.with(records.variable()).command(&self.command);
        let status = match signals::run_and_forward(&mut command) {
            Ok(status) => status,
            Err(error) => return Ok(self.report_start_failure(&error)),
        };
        let evidence = records.collect()?;
        self.write_report(&evidence.findings)?;
        let faults = evidence.faults().count();
        if faults > 0 {
            let plural = if faults == 1 { "" } else { "s" };
            eprintln!("softgen: checking found {faults} fault{plural}");
        }
        Ok(ExitCode::from(match status.code() {
            Some(0) => u8::from(faults > 0),
            Some(code) => code as u8,
            None => status.signal().map_or(1, exit_status::of_signal),
        }))
    }

    fn write_report(&self, findings: &[Finding]) -> Result<()> {
        let Some(path) = &self.report else {
            return Ok(());
        };
        let report = json!({ "version": 1, "findings": findings });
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
