//! The environment of a test process, and child processes with another one.

use super::specs::DEVICES;
use softgen_abi::kernel::Tier;
use softgen_abi::record::Record;
use softgen_abi::settings::{self, AnySetting, Assignment};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

/// The variable that tells a child which call of [`in_child`] it was started for.
pub const CHILD: &str = "SOFTGEN_TEST_CHILD";
/// A child's exit status once its body has returned. A child that ran no test would exit with 0.
const FINISHED: i32 = 42;

/// The settings that a developer may use to look into a test. They change no result.
static DEBUGGING_AIDS: [&dyn AnySetting; 4] = [
    &settings::LOG,
    &settings::DUMP_DIR,
    &settings::CHECK_PROOFS,
    &settings::TIER,
];

/// Returns the tier for this program's kernels, if the driver is not to choose it by the clock.
fn fixed_tier() -> Option<Tier> {
    match env!("CARGO_CRATE_NAME") {
        // These test generated code, with launches that are too short to earn the full tier.
        "builtins" | "math" | "vectoriser" => Some(Tier::Full),
        "guest" | "probes" | "runtime" | "vary" => None,
        // The others count compilations.
        _ => Some(Tier::Quick),
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = set_up_environment;

/// Points the loader at the driver, and clears what a developer's shell may have set.
extern "C" fn set_up_environment() {
    if env::var_os(CHILD).is_some() {
        return;
    }
    let name_of = |setting: &&dyn AnySetting| setting.declaration().name;
    let overrides = settings::ALL
        .iter()
        .map(name_of)
        .filter(|name| !DEBUGGING_AIDS.iter().any(|aid| name_of(aid) == *name));
    let variables = [
        ("OCL_ICD_VENDORS", driver().into()),
        ("OCL_ICD_PLATFORM_SORT", "none".into()),
        settings::DEVICE.assign(DEVICES.join("+")),
        settings::CACHE_DIR.assign(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")),
        settings::VERIFY.assign(true),
    ];
    let tier = fixed_tier().filter(|_| env::var_os(settings::TIER.name()).is_none());
    let tier = tier.map(|tier| settings::TIER.assign(tier));
    // SAFETY: this runs before `main`, when there is no other thread.
    unsafe {
        for name in overrides.chain(["OCL_ICD_FILENAMES"]) {
            env::remove_var(name);
        }
        for (name, value) in variables.into_iter().chain(tier) {
            env::set_var(name, value);
        }
    }
}

/// Returns the `libsoftgen.so` that was built with this test.
pub fn driver() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libsoftgen.so")
}

/// Returns the `softgen` executable. `cargo test` builds it, but `cargo test --test NAME` does not.
pub fn softgen() -> PathBuf {
    let path = driver().parent().unwrap().with_file_name("softgen");
    assert!(path.exists(), "{path:?} is missing: run `cargo build`");
    path
}

/// Returns an empty folder under `target/`. Tests run at once, so each needs its own `name`.
pub fn fresh_folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if path.exists() {
        fs::remove_dir_all(&path).unwrap();
    }
    fs::create_dir_all(&path).unwrap();
    path
}

/// What a process printed.
#[derive(Debug)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl From<&Output> for Printed {
    fn from(output: &Output) -> Self {
        Self {
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// Runs `body` in a new process with `variables` set, checks that it returns, and returns its output.
///
/// The child runs the calling test again from its start. There, every other call of this function
/// does nothing and returns `None`, so keep side effects inside the bodies.
#[track_caller]
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Printed> {
    let output = child_output(variables, body)?;
    let printed = Printed::from(&output);
    assert!(
        output.status.code() == Some(FINISHED),
        "the child with {variables:?} ended with {}\n{}{}",
        output.status,
        printed.stdout,
        printed.stderr
    );
    Some(printed)
}

/// Works as [`in_child`] does, and returns the records that the driver wrote in the child.
#[track_caller]
pub fn records_of_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Vec<Record>> {
    // Parent and child must agree on the variables, so the file is named after the test.
    let test = std::thread::current().name().unwrap().replace("::", "-");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{test}.jsonl"));
    if env::var_os(CHILD).is_none() {
        fs::write(&path, "").unwrap();
    }
    let records = (settings::RECORDS.name(), path.to_str().unwrap());
    in_child(&[variables, &[records]].concat(), body)?;
    Some(read_records(&path))
}

pub fn read_records(path: &Path) -> Vec<Record> {
    let text = fs::read_to_string(path).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Works as [`in_child`] does, for a body that ends the process itself.
#[track_caller]
pub fn child_output(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Output> {
    let call = format!("{} {variables:?}", Location::caller());
    if let Ok(wanted) = env::var(CHILD) {
        if wanted == call {
            body();
            std::process::exit(FINISHED);
        }
        return None;
    }
    let thread = std::thread::current();
    let test = thread.name().expect("called on the test's own thread");
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([test, "--exact", "--nocapture", "--quiet"]);
    // Tests compare what a child prints, so the developer's log filter must not apply.
    child.env(CHILD, call).env_remove(settings::LOG.name());
    child.envs(variables.iter().copied());
    Some(child.output().unwrap())
}

/// Returns, for each of this process's threads whose name starts with `prefix`, whether it blocks the
/// signals that a host commonly handles. A thread names itself only once it runs.
pub fn threads_block_signals(prefix: &str) -> Vec<bool> {
    let inspect = |task: std::io::Result<fs::DirEntry>| {
        // A thread may end between the listing and the reading.
        let status = fs::read_to_string(task.ok()?.path().join("status")).ok()?;
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name));
        field("Name:\t").filter(|name| name.starts_with(prefix))?;
        let blocked = u64::from_str_radix(field("SigBlk:\t")?, 16).unwrap();
        let signals = [libc::SIGINT, libc::SIGALRM, libc::SIGCHLD, libc::SIGUSR1];
        Some(
            signals
                .iter()
                .all(|signal| blocked >> (signal - 1) & 1 == 1),
        )
    };
    let tasks = fs::read_dir("/proc/self/task").unwrap();
    tasks.filter_map(inspect).collect()
}

/// Runs a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> Printed {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let printed = Printed::from(&output);
    let Printed { stdout, stderr } = &printed;
    let status = output.status;
    assert!(status.success(), "{command:?}: {status}\n{stdout}{stderr}");
    printed
}

/// Runs this program again with one more variable, but for the tests that do so themselves or test proofs.
pub fn run_other_tests_with((name, value): Assignment) {
    let mut tests = Command::new(env::current_exe().unwrap());
    tests.args(["--skip", "proofs::", "--skip", "the_other_tests"]);
    let printed = succeed(tests.env(name, value));
    assert!(!printed.stdout.contains(" 0 passed"), "{printed:?}");
}
