//! The ways in which a kernel can fail.

use crate::driver::Outcome;
use crate::launch::Memory;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The results are not those of the reference.
    Difference,
    /// The build or the launch failed. A false proof makes the launch fail.
    Refusal,
    /// The driver printed something that the kernel gave no cause for.
    Report,
    Crash,
    Hang,
    /// Memory beside a buffer was written.
    Escape,
    /// The reference could not run the kernel, which is a fault of the generator's.
    Invalid,
}

pub struct Failure {
    pub fault: Fault,
    pub details: String,
}

impl Fault {
    pub fn with(self, details: impl Into<String>) -> Failure {
        Failure {
            fault: self,
            details: details.into(),
        }
    }
}

impl Outcome {
    /// Returns the memory, if the launch succeeded and `is_expected` holds for each printed line.
    pub fn accept(self, is_expected: impl Fn(&str) -> bool) -> Result<Memory, Failure> {
        let Self { memory, stderr } = self;
        let memory = memory.map_err(|error| Fault::Refusal.with(format!("{error}\n{stderr}")))?;
        match lines_about_launch(&stderr).find(|line| !is_expected(line)) {
            Some(line) => Err(Fault::Report.with(line)),
            None => Ok(memory),
        }
    }
}

/// Leaves out what checking mode says about the build, since the generators use recursion, the names
/// of built-ins and pointers in arguments on purpose. A finding's later lines are indented.
fn lines_about_launch(stderr: &str) -> impl Iterator<Item = &str> {
    let mut is_about_build = false;
    stderr.lines().filter(move |line| {
        if !line.starts_with(' ') {
            is_about_build = line.ends_with("[refused]") || line.ends_with("[non-standard]");
        }
        !is_about_build
    })
}
