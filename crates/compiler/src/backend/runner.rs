//! Runs the stages and passes of one kernel's compilation. It verifies, dumps, times and skips them
//! as the settings ask.

use super::passes::{self, Pass};
use super::unit::Unit;
use crate::{Error, Result};
use rustc_hash::FxBuildHasher;
use softgen_abi::settings;
use std::fmt::Write;
use std::hash::BuildHasher;
use std::path::Path;
use std::time::{Duration, Instant};

/// What a developer has asked of the runner.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The optional passes to leave out.
    pub skip: &'a [String],
    /// Verify the IR after every pass, and the emitted LLVM module. The IR is always verified once,
    /// before emission.
    pub verify: bool,
    pub time: bool,
    pub dump_folder: Option<&'a Path>,
}

impl Options<'static> {
    pub fn from_settings() -> Self {
        Self {
            skip: settings::SKIP_PASSES.get(),
            verify: *settings::VERIFY.get(),
            time: *settings::TIME_PASSES.get(),
            dump_folder: settings::DUMP_DIR.get().as_deref(),
        }
    }
}

pub struct Runner<'a> {
    kernel: &'a str,
    pub options: Options<'a>,
    /// The total time of each stage and pass, in the order in which they first ran.
    times: Vec<(&'static str, Duration)>,
}

impl<'a> Runner<'a> {
    /// Fails if `options` asks to skip something that is not an optional pass.
    pub fn new(kernel: &'a str, options: Options<'a>) -> Result<Self> {
        let is_optional = |name: &str| passes::find(name).is_some_and(|pass| pass.is_optional);
        if let Some(name) = options.skip.iter().find(|name| !is_optional(name)) {
            let known: Vec<_> = passes::optional_names().collect();
            return Err(Error::new(format!(
                "`{name}` is not a pass that can be skipped; those are {}",
                known.join(", ")
            )));
        }
        Ok(Self {
            kernel,
            options,
            times: Vec::new(),
        })
    }

    /// Runs `work`, and adds its time to that of the stage `name`.
    pub fn stage<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let elapsed = start.elapsed();
        match self.times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += elapsed,
            None => self.times.push((name, elapsed)),
        }
        result
    }

    /// Runs `passes` on the kernel, or on the function `callee` that it calls.
    pub fn run_passes(
        &mut self,
        unit: &mut Unit,
        passes: &[Pass],
        callee: Option<&str>,
    ) -> Result<()> {
        self.inspect(unit, callee, 0, "import")?;
        for (number, pass) in (1..).zip(passes) {
            if !self.options.skip.iter().any(|name| name == pass.name) {
                self.stage(pass.name, || (pass.run)(unit))?;
                self.inspect(unit, callee, number, pass.name)?;
            }
        }
        Ok(())
    }

    /// Dumps and verifies what the pass `name` has left. The dump comes first, to show any fault.
    fn inspect(
        &mut self,
        unit: &Unit,
        callee: Option<&str>,
        number: u32,
        name: &str,
    ) -> Result<()> {
        let callee = callee.map_or(String::new(), |name| format!("{name}."));
        self.dump(&format!("{callee}{number:02}-{name}.ir"), || {
            unit.function().to_string()
        });
        if self.options.verify {
            self.stage("verify", || unit.verify())
                .map_err(|problem| internal_error(&format!("after `{name}`: {problem}")))?;
        }
        Ok(())
    }

    /// Writes the file `KERNEL.extension`, if dumps are asked for.
    pub fn dump<T: AsRef<[u8]>>(&self, extension: &str, contents: impl FnOnce() -> T) {
        if let Some(folder) = self.options.dump_folder {
            // A developer's aid must not fail a build.
            let name = format!("{}.{extension}", file_stem(self.kernel));
            let _ = std::fs::write(folder.join(name), contents());
        }
    }

    /// Prints the times to stderr, if they are asked for.
    pub fn report_times(&self) {
        if !self.options.time {
            return;
        }
        let total = self.times.iter().map(|(_, time)| *time).sum();
        let mut table = format!("compile times of `{}`, in milliseconds", self.kernel);
        for (name, time) in self.times.iter().chain(&[("total", total)]) {
            let milliseconds = time.as_secs_f64() * 1e3;
            write!(table, "\n  {name:22}{milliseconds:10.3}").expect("a string takes any text");
        }
        softgen_abi::stderr::warn_user(format_args!("{table}"));
    }
}

/// The error for a fault of the vectoriser itself.
pub fn internal_error(problem: &str) -> Error {
    Error::new(format!("internal error in the vectoriser: {problem}"))
}

/// Shortens a name that is too long for a file, as those of C++ kernels are, and keeps it distinct.
fn file_stem(kernel: &str) -> String {
    const LONGEST: usize = 150;
    if kernel.len() <= LONGEST {
        return kernel.into();
    }
    let start = &kernel[..kernel.floor_char_boundary(LONGEST)];
    format!("{start}-{:016x}", FxBuildHasher.hash_one(kernel))
}
