//! The checker of a context, with one method for each thing that it is told about.

use super::commands::Commands;
use super::facts::{CommandFacts, LaunchFacts};
use super::files;
use super::host_stack::HostStack;
use super::launch::LaunchChecker;
use super::report::{self, report, report_from};
use softgen_abi::record::{Finding, FindingKind};
use softgen_abi::settings;

/// Checks what an application does with one context.
#[derive(Default)]
pub struct Checker {
    commands: Commands,
}

impl Checker {
    /// Returns a checker if checking mode is on. Nothing else in the driver reads that setting.
    pub fn from_settings() -> Option<Self> {
        settings::CHECK.get().then(Self::default)
    }

    /// Returns the part that follows queues, events and the commands between them.
    pub fn commands(&self) -> &Commands {
        &self.commands
    }

    /// Notes that the process does use OpenCL, and has not merely loaded the driver.
    pub fn context_created(&self) {
        files::open();
    }

    /// Reports a finding about the call of the API that this thread is in. Without checking mode,
    /// `finding` is not called.
    #[inline]
    pub fn report_call(finding: impl FnOnce() -> Finding) {
        if *settings::CHECK.get() {
            report_from(&finding(), &HostStack::capture(), |_| ());
        }
    }

    /// Checks a command that the application is enqueuing, other than a map or an unmap. The
    /// command's own arguments are valid, but its wait list has not been examined yet.
    pub fn command_enqueued(&self, command: &CommandFacts) {
        if command.uses_mapped_bytes {
            let message = "a read, write, copy or fill was enqueued on bytes that are still mapped";
            Self::report_call(|| Finding::new(FindingKind::Mapped, message));
        }
    }

    /// Starts to check a launch that the host or a kernel has enqueued. The result must observe
    /// the launch's job.
    pub fn launch_prepared(&self, launch: LaunchFacts) -> LaunchChecker {
        LaunchChecker::new(launch)
    }

    /// Has each finding delivered again when it is next made, as if it were the first.
    pub fn forget_findings() {
        report::forget();
    }

    /// Reports leaks and the counts of findings when the process exits. `unreleased` has the name of each type of object, with
    /// the number of them that the application has not released.
    pub fn process_exiting(&self, unreleased: &[(&str, usize)]) {
        let leaks: Vec<_> = unreleased
            .iter()
            .filter_map(|&(name, count)| match count {
                0 => None,
                1 => Some(format!("1 {name}")),
                _ => Some(format!("{count} {name}s")),
            })
            .collect();
        if !leaks.is_empty() {
            let message = format!("never released: {}", leaks.join(", "));
            report(&Finding::new(FindingKind::Leak, message));
        }
        report::finish();
    }
}
