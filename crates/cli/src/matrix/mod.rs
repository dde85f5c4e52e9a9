//! `softgen matrix`, which runs one command on many devices and compares the results.

mod blame;
mod case;
mod junit;
mod output;
mod processes;

use crate::environment::{DriverOptions, Environment, parse_seconds};
use crate::run::parse_devices;
use crate::signals::Interruption;
use crate::{exit_status, list};
use anyhow::{Context, Result, bail};
use blame::Blame;
use case::{Case, CaseResult};
use processes::Processes;
use softgen::device::Device;
use softgen_abi::stderr::warn_user;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, thread};

/// The most seeds that `--vary` may add on each device.
const MAX_SEEDS: u64 = 1000;

#[derive(clap::Args)]
pub struct Matrix {
    /// A device to run on; may be repeated [default: those of `softgen list --distinct`]
    #[arg(short, long, value_name = "SPEC")]
    device: Vec<String>,
    #[command(flatten)]
    options: DriverOptions,
    /// How many devices run at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZero<usize>,
    /// End the command on a device after this long
    #[arg(long, value_name = "SECONDS", default_value = "1800", value_parser = parse_seconds)]
    timeout: Duration,
    /// Run only the Ith of N parts of the devices, counting from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = parse_shard)]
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

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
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
        let files = self.options.findings.prepare_files()?;
        self.options.recording.prepare()?;
        fs::create_dir_all(&self.logs)
            .with_context(|| format!("cannot create {}", self.logs.display()))?;
        let interruption = Interruption::watch().context("cannot handle signals")?;
        let update_junit = |results: &[CaseResult]| self.update_junit(results);
        let mut results = self.run_all(&cases, &interruption, update_junit)?;
        for index in blame::suspects(&results) {
            let failed = &cases[index];
            let reruns = blame::reruns(failed);
            let reruns = self.run_all(&reruns, &interruption, |_| Ok(()))?;
            results[index].blame = Some(Blame::new(failed, &reruns, |case| self.command_for(case)));
        }

        self.options.recording.finish();
        self.write_junit(&results)?;
        let runs = results
            .iter()
            .map(|result| (Some(&*result.case.spec), &result.evidence));
        let runs: Vec<_> = runs.collect();
        files.write(&runs)?;
        files.note_unused(&runs);
        if self.options.recording.wants_summary() {
            for result in results.iter().filter(|result| result.is_finished()) {
                warn_user(format_args!(
                    "{}: {}",
                    result.case.label(),
                    result.evidence.summary
                ));
            }
        }
        match self.json {
            true => say!("{:#}", output::json(&results)),
            false => output::print_table(&results, &self.logs),
        }
        Ok(ExitCode::from(match interruption.signal() {
            Some(signal) => exit_status::of_signal(signal),
            None => u8::from(!results.iter().all(CaseResult::passed)),
        }))
    }

    /// Returns the cases of this shard. A spec that names several devices is one case, and its seeds
    /// follow it.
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
        let mut cases = Vec::new();
        let mut uses_of_stem = HashMap::new();
        for devices in sets {
            let spec = devices.iter().map(short_spec).collect::<Vec<_>>().join("+");
            let stem = file_stem(&spec);
            let uses = uses_of_stem.entry(stem.clone()).or_insert(0);
            *uses += 1;
            let log_name = match uses {
                1 => format!("{stem}.log"),
                _ => format!("{stem}_{uses}.log"),
            };
            cases.push(Case {
                spec,
                full_spec: devices
                    .iter()
                    .map(|device| &*device.spec)
                    .collect::<Vec<_>>()
                    .join("+"),
                variation: None,
                name: devices
                    .iter()
                    .map(|device| &*device.info.name)
                    .collect::<Vec<_>>()
                    .join(", "),
                pci_id: pci_id(&devices[0]),
                log: self.logs.join(log_name),
                environment: Environment::new(&devices, &self.options)?
                    .leaving_files_alone()
                    .recording_totals(),
            });
        }
        let (part, parts) = self.shard;
        let cases = cases.into_iter().skip(part - 1).step_by(parts);
        let Some(last) = self.options.vary else {
            return Ok(cases.collect());
        };
        if last.seed > MAX_SEEDS {
            bail!("--vary {} asks for more than {MAX_SEEDS} seeds", last.seed);
        }
        let with_seeds = |case: Case| {
            let seeds = (1..=last.seed).map(move |seed| Some(last.with_seed(seed)));
            [None]
                .into_iter()
                .chain(seeds)
                .map(move |it| case.varied(it))
        };
        Ok(cases.flat_map(with_seeds).collect())
    }

    /// Returns the shell command that runs `case` by itself.
    fn command_for(&self, case: &Case) -> String {
        let mut words = ["softgen", "run", "--device", &case.full_spec]
            .map(String::from)
            .to_vec();
        words.extend(self.options.arguments());
        if let Some(variation) = case.variation {
            words.extend(["--vary".into(), variation.to_string()]);
        }
        words.push("--".into());
        words.extend(
            self.command
                .iter()
                .map(|word| word.to_string_lossy().into()),
        );
        shlex::try_join(words.iter().map(String::as_str)).expect("no argument holds a NUL")
    }

    /// Runs the cases on up to `--jobs` threads, and returns a result for each, in order.
    /// `update` is given the results so far, at the start and after each case.
    fn run_all<'a>(
        &self,
        cases: &'a [Case],
        interruption: &Interruption,
        update: impl Fn(&[CaseResult]) -> Result<()> + Sync,
    ) -> Result<Vec<CaseResult<'a>>> {
        let next = AtomicUsize::new(0);
        let processes = Processes::new();
        let results: Vec<_> = cases.iter().map(Case::not_run).collect();
        // The user should learn before a long run that the file cannot be written.
        update(&results)?;
        let results = Mutex::new(results);
        let work = || {
            while interruption.signal().is_none() {
                let index = next.fetch_add(1, Relaxed);
                let Some(case) = cases.get(index) else { break };
                let result = case
                    .run(&self.command, self.timeout, interruption, &processes)
                    .inspect_err(|_| next.store(cases.len(), Relaxed))?;
                let mut results = results.lock().expect("no job panics");
                results[index] = result;
                if interruption.signal().is_none() {
                    // If the file stays unwritable, that is reported at the end.
                    let _ = update(&results);
                    print_progress(&results, index);
                }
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
        Ok(results.into_inner().expect("no job panics"))
    }

    /// Keeps the JUnit file up to date, for a matrix that is killed with no chance to write it. A
    /// pipe or a device gets only the final document.
    fn update_junit(&self, results: &[CaseResult]) -> Result<()> {
        let metadata = self.junit.as_ref().and_then(|path| path.metadata().ok());
        match metadata.is_none_or(|metadata| metadata.is_file() || metadata.is_dir()) {
            true => self.write_junit(results),
            false => Ok(()),
        }
    }

    fn write_junit(&self, results: &[CaseResult]) -> Result<()> {
        let Some(path) = &self.junit else {
            return Ok(());
        };
        fs::write(path, junit::document(results)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Says that the case at `index` has ended.
fn print_progress(results: &[CaseResult], index: usize) {
    let result = &results[index];
    let line = format!(
        "[{}/{}] {}: {} ({:.1} s)\n",
        results.iter().filter(|result| result.is_finished()).count(),
        results.len(),
        result.case.label(),
        result.verdict(),
        result.time.as_secs_f64()
    );
    // The results still matter when the terminal has gone.
    let _ = io::stderr().write_all(line.as_bytes());
}

fn file_stem(spec: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "@+,=.-".contains(c);
    spec.chars()
        .map(|c| if is_plain(c) { c } else { '_' })
        .take(100)
        .collect()
}

/// Returns a device's spec, without the folder if it is the path of a profile.
fn short_spec(device: &Device) -> String {
    let file = Path::new(&device.spec).file_name().unwrap_or_default();
    file.to_string_lossy().into_owned()
}

/// Returns `None` for an imported device, whose ID is only that of the device that it is based on.
fn pci_id(device: &Device) -> Option<String> {
    (!device.is_imported()).then(|| format!("{:#06x}", device.pci_id))
}
