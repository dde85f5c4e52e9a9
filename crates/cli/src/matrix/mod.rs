//! `softgen matrix`: one command on many devices.

mod case;
mod output;

use crate::list;
use crate::run::{Checks, Environment, on_termination, parse_devices, seconds};
use anyhow::{Context, Result, bail};
use case::{Case, Outcome};
use softgen::device::Device;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, thread};

/// The signal that asked this process to end, or 0.
static INTERRUPTION: AtomicI32 = AtomicI32::new(0);

#[derive(clap::Args)]
pub struct Matrix {
    /// A device to run on; may be repeated [default: those of `softgen list --distinct`]
    #[arg(short, long, value_name = "SPEC")]
    device: Vec<String>,
    #[command(flatten)]
    checks: Checks,
    /// How many devices run at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZero<usize>,
    /// End the command on a device after this long
    #[arg(long, value_name = "SECONDS", default_value = "1800", value_parser = seconds)]
    timeout: Duration,
    /// Run only the Ith of N parts of the devices, counting from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    /// Where to keep each device's output
    #[arg(long, value_name = "FOLDER", default_value = "softgen-logs")]
    logs: PathBuf,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Also write JUnit XML, with a test case for each device
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
    numbers
        .filter(|&(i, n)| (1..=n).contains(&i))
        .ok_or("expected I/N with I from 1 to N")
}

impl Matrix {
    pub fn execute(self) -> Result<ExitCode> {
        let cases = self.cases()?;
        fs::create_dir_all(&self.logs)
            .with_context(|| format!("cannot create {}", self.logs.display()))?;
        // Better to learn now than after a long run that the file cannot be written.
        self.write_junit(&[])?;

        extern "C" fn interrupt(signal: libc::c_int) {
            INTERRUPTION.store(signal, Relaxed);
        }
        on_termination(interrupt);
        let outcomes = self.run_all(&cases)?;
        if let signal @ 1.. = INTERRUPTION.load(Relaxed) {
            return Ok(ExitCode::from(128 + signal as u8));
        }

        self.write_junit(&outcomes)?;
        match self.json {
            true => say!("{:#}", output::json(&outcomes)),
            false => output::print_table(&outcomes, &self.logs),
        }
        Ok(u8::from(!outcomes.iter().all(Outcome::passed)).into())
    }

    fn cases(&self) -> Result<Vec<Case>> {
        let sets: Vec<Vec<Device>> = match self.device.is_empty() {
            true => list::distinct()
                .into_iter()
                .map(|device| vec![device])
                .collect(),
            false => self
                .device
                .iter()
                .map(|spec| parse_devices(spec))
                .collect::<Result<_>>()?,
        };
        let mut cases: Vec<Case> = Vec::new();
        for devices in sets {
            let spec = devices.iter().map(short_spec).collect::<Vec<_>>().join("+");
            let plain = |c: char| c.is_ascii_alphanumeric() || "@+,=.-".contains(c);
            let stem: String = spec
                .chars()
                .map(|c| if plain(c) { c } else { '_' })
                .take(100)
                .collect();
            let twins = cases.iter().filter(|case| case.stem == stem).count();
            let suffix = if twins == 0 {
                String::new()
            } else {
                format!("_{}", twins + 1)
            };
            cases.push(Case {
                spec,
                name: devices
                    .iter()
                    .map(|d| &*d.info.name)
                    .collect::<Vec<_>>()
                    .join(", "),
                pci_id: pci_id(&devices[0]),
                log: self.logs.join(format!("{stem}{suffix}.log")),
                stem,
                environment: Environment::new(&devices, &self.checks)?,
            });
        }
        let (part, parts) = self.shard;
        Ok(cases.into_iter().skip(part - 1).step_by(parts).collect())
    }

    fn run_all<'a>(&self, cases: &'a [Case]) -> Result<Vec<Outcome<'a>>> {
        let next = AtomicUsize::new(0);
        let finished = Mutex::new(Vec::new());
        let work = || {
            while INTERRUPTION.load(Relaxed) == 0 {
                let index = next.fetch_add(1, Relaxed);
                let Some(case) = cases.get(index) else { break };
                let outcome = case
                    .run(&self.command, self.timeout)
                    .inspect_err(|_| next.store(cases.len(), Relaxed))?;
                if INTERRUPTION.load(Relaxed) != 0 {
                    break;
                }
                let mut finished = finished.lock().expect("no job panics");
                let (done, all, time) =
                    (finished.len() + 1, cases.len(), outcome.time.as_secs_f64());
                eprintln!(
                    "[{done}/{all}] {}: {} ({time:.1} s)",
                    case.spec,
                    outcome.verdict()
                );
                finished.push((index, outcome));
            }
            anyhow::Ok(())
        };
        thread::scope(|scope| {
            let jobs: Vec<_> = (0..self.jobs.get().min(cases.len()))
                .map(|_| scope.spawn(work))
                .collect();
            jobs.into_iter()
                .try_for_each(|job| job.join().unwrap_or_else(|_| bail!("a job failed")))
        })?;
        let mut finished = finished.into_inner().expect("no job panics");
        finished.sort_by_key(|&(index, _)| index);
        Ok(finished.into_iter().map(|(_, outcome)| outcome).collect())
    }

    fn write_junit(&self, outcomes: &[Outcome]) -> Result<()> {
        let Some(path) = &self.junit else {
            return Ok(());
        };
        fs::write(path, output::junit(outcomes))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// A profile goes by its file's name.
fn short_spec(device: &Device) -> String {
    let file = Path::new(&device.spec).file_name().unwrap_or_default();
    file.to_string_lossy().into_owned()
}

/// An imported device has only its base's.
fn pci_id(device: &Device) -> Option<String> {
    (!device.is_imported()).then(|| format!("{:#06x}", device.pci_id))
}
