//! A command as findings name it.

use crate::check::host_launch::LaunchOrigin;
use crate::check::host_stack::HostStack;
use crate::check::report::report_from;
use softgen_abi::record::{Finding, Origin};
use std::sync::Arc;

pub struct Command {
    /// The function that enqueued it.
    pub call: &'static str,
    /// The place of its queue among those of its context, counted from 1.
    pub queue: u64,
    source: Source,
}

enum Source {
    Launch(Arc<LaunchOrigin>),
    Call(HostStack),
}

impl Command {
    /// Notes the command that this thread is enqueuing.
    pub fn new(call: &'static str, queue: u64, launch: Option<Arc<LaunchOrigin>>) -> Arc<Self> {
        Arc::new(Self {
            call,
            queue,
            source: launch.map_or_else(|| Source::Call(HostStack::capture()), Source::Launch),
        })
    }

    pub fn launch(&self) -> Option<&LaunchOrigin> {
        match &self.source {
            Source::Launch(launch) => Some(launch),
            Source::Call(_) => None,
        }
    }

    fn stack(&self) -> &HostStack {
        match &self.source {
            Source::Launch(launch) => &launch.stack,
            Source::Call(stack) => stack,
        }
    }

    /// Returns the words for the command in a message.
    pub fn name(&self) -> String {
        match self.launch() {
            Some(launch) => format!("kernel `{}`", launch.kernel_name()),
            None => self.call.into(),
        }
    }

    pub fn origin(&self) -> Origin {
        Origin {
            command: format!("{} on queue {}", self.name(), self.queue),
            launch: self.launch().map(LaunchOrigin::describe),
            host_stack: self.stack().frames(),
        }
    }

    /// Reports a finding about this command. `add_details` is as for [`report_from`].
    pub fn report(&self, mut finding: Finding, add_details: impl FnOnce(&mut Finding)) {
        let kernel = self.launch().map(|launch| launch.kernel_name().into());
        finding.kernel = finding.kernel.or(kernel);
        report_from(&finding, self.stack(), |finding| {
            finding.launch = self.launch().map(LaunchOrigin::describe);
            add_details(finding);
        });
    }
}
