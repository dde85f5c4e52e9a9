//! The table of settings: every `SOFTGEN_*` environment variable, declared once.
//!
//! To add a setting, add an entry below and run `UPDATE_DOCS=1 cargo test -p softgen-abi`, which
//! rewrites the table in `docs/reference/variables.md`. The entry's doc comment is its help text,
//! and its [`Role`] decides whether the compiler receives it and whether it keys the kernel cache.

mod setting;
mod syntax;
mod variation;

pub use setting::{AnySetting, Assignment, Declaration, Fallback, Role, Setting};
pub use syntax::parse_work_item;
pub use variation::{Choices, Freedom, Variation};

use crate::kernel::Tier;
use Fallback::{Derived, Parsed, Unset};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Declares one static for each entry, whose variable is its name after `SOFTGEN_`, and [`ALL`].
macro_rules! settings {
    ($(
        $(#[doc = $help:literal])+
        $name:ident: $type:ty = ($syntax:ident, $default:expr, $role:ident);
    )+) => {
        $(
            $(#[doc = $help])+
            pub static $name: Setting<$type> = Setting::new(
                Declaration {
                    name: concat!("SOFTGEN_", stringify!($name)),
                    help: concat!($($help),+).trim_ascii_start(),
                    expected: syntax::$syntax.expected,
                    default: $default,
                    role: Role::$role,
                },
                syntax::$syntax.parse,
            );
        )+

        /// Every setting, in the order of the reference page.
        pub static ALL: &[&dyn AnySetting] = &[$(&$name),+];
    };
}

settings! {
    /// The devices to present, as a device spec.
    DEVICE: String = (TEXT, Parsed("0x1912"), Driver);

    /// Which messages the driver logs, as an `env_logger` filter. With `warn`, every API error
    /// names its call, argument and limit.
    LOG: String = (TEXT, Parsed("error"), Driver);

    /// A file to append the log to.
    LOG_FILE: Option<PathBuf> = (PATH, Unset("stderr"), Driver);

    /// A file to append records to: a line of JSON for each API error, finding, loaded kernel and
    /// similar event.
    RECORDS: Option<PathBuf> = (PATH, Unset("none"), Driver);

    /// Turns checking mode on.
    CHECK: bool = (FLAG, Parsed("0"), Variant);

    /// A file to append each finding to, as a line of JSON.
    CHECK_LOG: Option<PathBuf> = (PATH, Unset("none"), Driver);

    /// In checking mode, reports the first NaN or infinity that a kernel makes from finite values
    /// and stores.
    FIND_NAN: bool = (FLAG, Parsed("0"), Variant);

    /// A TOML file of suppressions, which exempt findings by kind, kernel, file or function.
    SUPPRESS: Option<PathBuf> = (ABSOLUTE_PATH, Unset("none"), Driver);

    /// A file in which to write a suppression for each finding.
    WRITE_SUPPRESSIONS: Option<PathBuf> = (ABSOLUTE_PATH, Unset("none"), Driver);

    /// A file in which to write the findings as SARIF 2.1.0.
    SARIF: Option<PathBuf> = (ABSOLUTE_PATH, Unset("none"), Driver);

    /// A folder in which to save each program's source or SPIR-V, options and build log. Findings
    /// then name those files.
    SAVE_PROGRAMS: Option<PathBuf> = (ABSOLUTE_PATH, PROGRAMS_FOLDER, CodeGeneration);

    /// An lcov tracefile, to which the line and branch coverage of kernels is added.
    COVERAGE: Option<PathBuf> = (ABSOLUTE_PATH, Unset("none"), CodeGeneration);

    /// Compiles kernels so that gdb can stop in them, step through them and print their variables.
    DEBUG: bool = (FLAG, DEBUGS_AN_ITEM, CodeGeneration);

    /// The global id of the only work-item in which gdb stops.
    DEBUG_ITEM: Option<[u64; 3]> = (WORK_ITEM, Unset("every work-item"), Driver);

    /// A file to add calls, builds and commands to, in the Trace Event format.
    TRACE: Option<PathBuf> = (ABSOLUTE_PATH, Unset("none"), Driver);

    /// Prints the totals of launches, transfers and builds to stderr when the process exits.
    SUMMARY: bool = (FLAG, Parsed("0"), Driver);

    /// Adds those totals to the records.
    TOTALS: bool = (FLAG, Parsed("0"), Driver);

    /// Uses the freedoms that the specification and the real drivers have, as this seed chooses.
    VARY: Option<Variation> = (VARIATION, Unset("none"), CodeGeneration);

    /// How long a launch may run before it is ended with a failed event.
    HANG_AFTER: Option<Duration> = (SECONDS, Unset("no limit"), Variant);

    /// How many threads work on one launch.
    THREADS: Option<usize> =
        (THREAD_COUNT, Unset("the CPUs that the affinity mask and the cgroup allow"), Driver);

    /// The folder of the cache of compiled programs. The value `off` turns the cache off.
    CACHE_DIR: Option<PathBuf> =
        (PATH, Unset("`$XDG_CACHE_HOME/softgen`, or else `~/.cache/softgen`"), Driver);

    /// The size limit of the cache.
    CACHE_SIZE: u64 = (MEBIBYTES, Parsed("1024"), Driver);

    /// The `softgen` executable that the driver starts as its compiler.
    COMPILER: Option<PathBuf> = (PATH, Unset("found from the driver's own path"), Driver);

    /// The `libsoftgen.so` that the command line uses.
    DRIVER: Option<PathBuf> = (PATH, Unset("found from the executable's own path"), CommandLine);

    /// The highest level of the instruction set that kernels may use: `sse2`, `sse4.2`, `avx2` or
    /// `avx512` on x86-64, and `armv8`, `armv8.2` or `sve` on AArch64.
    HOST_CPU: Option<String> = (OPTIONAL_TEXT, Unset("all that the host has"), Variant);

    /// The only tier of machine code to use. `quick` code is soon compiled and `full` code runs
    /// fast. Both give the same results.
    TIER: Option<Tier> = (TIER, Unset("quick at first, and full once a kernel has run for long"), Variant);

    /// Writes the names of kernels to `/tmp/perf-PID.map`, where `perf` finds them.
    PERF_MAP: bool = (LENIENT_FLAG, Parsed("0"), Driver);

    /// For work on the compiler: adds a record with the run time of each launch.
    TIME_KERNELS: bool = (FLAG, Parsed("0"), Driver);

    /// For work on the compiler: forces the number of SIMD lanes.
    LANES: Option<u32> = (LANE_COUNT, Unset("chosen for each kernel"), Variant);

    /// For work on the compiler: the optional passes to leave out.
    SKIP_PASSES: Vec<String> = (NAMES, Unset("none"), CodeGeneration);

    /// For work on the compiler: each kernel tests at run time what was proved about its bounds,
    /// ranges and shapes. A false proof fails the launch, and names the pass and the source line.
    CHECK_PROOFS: bool = (FLAG, Parsed("0"), CodeGeneration);

    /// For testing `SOFTGEN_CHECK_PROOFS` itself: one sort of claim to overstate before it is
    /// tested, so that a launch fails.
    OVERSTATE: Option<String> = (OPTIONAL_TEXT, Unset("none"), CodeGeneration);

    /// For work on the compiler, with the cache off: a folder for each kernel's intermediate forms
    /// and object file.
    DUMP_DIR: Option<PathBuf> = (ABSOLUTE_PATH, Unset("none"), Compiler);

    /// For work on the compiler, with the cache off: verifies the IR after each pass, and the
    /// emitted LLVM module.
    VERIFY: bool = (FLAG, Parsed("0"), Compiler);

    /// For work on the compiler, with the cache off: prints the time of each pass to stderr.
    TIME_PASSES: bool = (FLAG, Parsed("0"), Compiler);
}

const DEBUGS_AN_ITEM: Fallback =
    Derived("`1` with `SOFTGEN_DEBUG_ITEM`, and otherwise `0`", || {
        DEBUG.assign(DEBUG_ITEM.get().is_some()).1
    });

const PROGRAMS_FOLDER: Fallback = Derived(
    "`softgen-programs` beside the file of `SOFTGEN_COVERAGE`, or in the current folder with \
     `SOFTGEN_DEBUG`; otherwise none",
    || {
        let folder = default_programs_folder(COVERAGE.get().as_deref(), *DEBUG.get());
        folder.unwrap_or_default().into()
    },
);

/// Coverage and gdb need each source as a file. This returns where those go if the user does not say.
pub fn default_programs_folder(coverage: Option<&Path>, debugs: bool) -> Option<PathBuf> {
    const NAME: &str = "softgen-programs";
    let beside = coverage.map(|file| file.with_file_name(NAME));
    beside.or_else(|| debugs.then(|| std::path::absolute(NAME).ok())?)
}

/// Returns this process's values of the settings that the compiler reads.
///
/// The driver starts each compiler with these. A bad value has been replaced by the default, so
/// only the driver warns about it.
pub fn for_compiler() -> impl Iterator<Item = Assignment> {
    values_of(Role::is_read_by_compiler)
}

/// Returns the values that belong in a kernel's cache key, beside the request for the kernel.
pub fn for_kernel_key() -> impl Iterator<Item = Assignment> {
    values_of(|role| role == Role::CodeGeneration)
}

fn values_of(is_wanted: fn(Role) -> bool) -> impl Iterator<Item = Assignment> {
    ALL.iter()
        .filter(move |setting| is_wanted(setting.declaration().role))
        .map(|setting| setting.current())
}
