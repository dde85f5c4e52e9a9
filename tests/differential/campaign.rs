//! Runs a range of seeds on all cores, and reduces, saves and counts the kernels that fail.

use crate::devices::DEVICES;
use crate::driver::{Driver, Recipe};
use crate::launch::Launch;
use crate::settings::{self, QUICK_SEEDS, ROUND};
use crate::verdict::{Failure, Fault};
use crate::{common, host, text, tree};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// A campaign says how far it has come after each this many rounds.
const PROGRESS_EVERY: u64 = 40;

struct Campaign {
    recipe: Recipe,
    checks_proofs: bool,
    passes: Vec<String>,
    /// How many failures are reduced. One fault can spoil many kernels, and each takes a while.
    reductions: usize,
    folder: PathBuf,
    failures: Mutex<Vec<(u64, Fault)>>,
}

/// Returns the seeds that failed.
pub fn run(seeds: Range<u64>, checks_proofs: bool) -> Vec<u64> {
    let started = Instant::now();
    let campaign = Campaign::new(&seeds, checks_proofs);
    let rounds = Mutex::new(seeds.start / ROUND..seeds.end.div_ceil(ROUND));
    let next_round = || rounds.lock().unwrap().next();
    let cores = thread::available_parallelism().unwrap().get();
    thread::scope(|scope| {
        for job in 0..number("JOBS").unwrap_or(cores) {
            let (campaign, seeds) = (&campaign, &seeds);
            scope.spawn(move || {
                let folder = campaign.folder.join(format!("job-{job}"));
                fs::create_dir(&folder).unwrap();
                let compiler = host::Compiler::new(&folder);
                while let Some(round) = next_round() {
                    let own = seeds.start.max(round * ROUND)..seeds.end.min((round + 1) * ROUND);
                    if round % PROGRESS_EVERY == 0 {
                        println!(
                            "at seed {} after {} s",
                            own.start,
                            started.elapsed().as_secs()
                        );
                    }
                    campaign.run_round(own, &compiler, &folder);
                }
                fs::remove_dir_all(folder).unwrap();
            });
        }
    });
    let mut failures = campaign.failures.into_inner().unwrap();
    failures.sort_by_key(|&(seed, _)| seed);
    let count = |faults: &[Fault]| {
        failures
            .iter()
            .filter(|(_, fault)| faults.contains(fault))
            .count()
    };
    println!(
        "{} kernels in {} s: {} differences, {} crashes, {} hangs, {} other failures",
        seeds.count(),
        started.elapsed().as_secs(),
        count(&[Fault::Difference]),
        count(&[Fault::Crash, Fault::Escape]),
        count(&[Fault::Hang]),
        count(&[Fault::Refusal, Fault::Report, Fault::Invalid]),
    );
    failures.into_iter().map(|(seed, _)| seed).collect()
}

/// Whether a seed makes a syntax tree and not text. Those kernels take longer, so they are rare,
/// except among the seeds that every change must pass.
fn makes_tree(seed: u64) -> bool {
    seed.is_multiple_of(if QUICK_SEEDS.contains(&seed) {
        5
    } else {
        ROUND
    })
}

fn number(variable: &str) -> Option<usize> {
    let text = env::var(variable).ok()?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{variable} is not a number")),
    )
}

impl Campaign {
    fn new(seeds: &Range<u64>, checks_proofs: bool) -> Self {
        let (driver, compiler) = match env::var_os("DRIVER") {
            Some(folder) => {
                let folder = fs::canonicalize(folder).expect("DRIVER names a folder");
                (folder.join("libsoftgen.so"), folder.join("softgen"))
            }
            None => (common::driver(), common::softgen()),
        };
        // A build that lacks the subcommand prints nothing to stdout, and so skips no pass.
        let passes = Command::new(&compiler).arg("__passes").output().unwrap();
        let passes = String::from_utf8(passes.stdout).unwrap();
        let proofs = if checks_proofs { "checked" } else { "trusted" };
        Self {
            recipe: Recipe {
                test: thread::current().name().unwrap().into(),
                driver,
                compiler,
                limit: Duration::from_secs(number("LIMIT").unwrap_or(60) as u64),
            },
            checks_proofs,
            passes: passes.lines().map(String::from).collect(),
            reductions: number("REDUCE").unwrap_or(3),
            folder: common::fresh_folder(&format!("differential/{seeds:?}-{proofs}")),
            failures: Mutex::default(),
        }
    }

    fn run_round(&self, seeds: Range<u64>, compiler: &host::Compiler, folder: &Path) {
        let round = seeds.start / ROUND;
        let is_careless = settings::is_careless(round);
        let mut variables = settings::variables(round, &self.passes);
        variables.push((
            "SOFTGEN_CHECK_PROOFS",
            u8::from(self.checks_proofs).to_string(),
        ));
        let driver = &mut Driver::new(&self.recipe, variables, folder);
        // The device has a generator of its own, so that it is independent of the kernel's choices.
        let device = |seed: u64| fastrand::Rng::with_seed(!seed).choice(DEVICES).unwrap();
        let (trees, texts): (Vec<_>, Vec<_>) =
            seeds.partition(|&seed| !is_careless && makes_tree(seed));

        for seed in trees {
            let mut case = tree::Case::new(seed, device(seed));
            if let Err(mut failure) = case.check(driver)
                && self.note(seed, &failure, &case.launch(), driver)
            {
                case = case
                    .reduce(|smaller| recurs(&mut failure, driver, |driver| smaller.check(driver)));
                self.save(&format!("{seed}-reduced"), &failure, &case.launch(), driver);
            }
        }

        let cases: Vec<_> = texts
            .iter()
            .map(|&seed| text::Case::new(seed, device(seed), is_careless))
            .collect();
        let references = text::references(&cases, compiler);
        for ((seed, mut case), reference) in texts.into_iter().zip(cases).zip(references) {
            if let Err(mut failure) = case.check(driver, reference) {
                if let Err(invalid) = case.strict_reference(compiler).transpose() {
                    failure = invalid;
                }
                if self.note(seed, &failure, &case.launch, driver) {
                    case = case.reduce(|smaller| {
                        let reference = smaller.strict_reference(compiler);
                        recurs(&mut failure, driver, |driver| {
                            smaller.check(driver, reference)
                        })
                    });
                    self.save(&format!("{seed}-reduced"), &failure, &case.launch, driver);
                }
            }
        }
    }

    /// Counts and saves a failure, and says whether to reduce it.
    fn note(&self, seed: u64, failure: &Failure, launch: &Launch, driver: &Driver) -> bool {
        self.save(&seed.to_string(), failure, launch, driver);
        let mut failures = self.failures.lock().unwrap();
        failures.push((seed, failure.fault));
        // Each step of reducing a hang would take the whole time limit.
        failures.len() <= self.reductions && !matches!(failure.fault, Fault::Hang | Fault::Invalid)
    }

    fn save(&self, name: &str, failure: &Failure, launch: &Launch, driver: &Driver) {
        let Failure { fault, details } = failure;
        let is_set = |(_, value): &&(&str, String)| !value.is_empty();
        let variables = driver.variables.iter().filter(is_set);
        let variables: String = variables
            .map(|(name, value)| format!(" {name}={value}"))
            .collect();
        let header = format!(
            "{fault:?}: {}\nSOFTGEN_DEVICE={}{variables}\n{}\n{:?}",
            details.trim_end(),
            launch.device,
            launch.options,
            launch.range
        );
        let header: String = header.lines().map(|line| format!("// {line}\n")).collect();
        let path = self.folder.join(format!("{name}.cl"));
        fs::write(&path, header + &launch.source).unwrap();
        let summary = details.lines().next().unwrap_or_default();
        println!("{}: {fault:?}: {summary}", path.display());
    }
}

/// Says whether `check` finds the same fault as `failure`, and if so takes its details.
fn recurs(
    failure: &mut Failure,
    driver: &mut Driver,
    check: impl FnOnce(&mut Driver) -> Result<(), Failure>,
) -> bool {
    if failure.fault == Fault::Report {
        driver.restart();
    }
    match check(driver) {
        Err(again) if again.fault == failure.fault => {
            *failure = again;
            true
        }
        _ => false,
    }
}
