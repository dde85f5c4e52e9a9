//! Reports a launch that runs for longer than `SOFTGEN_HANG_AFTER` allows.

use super::report::report;
use crate::exec::{self, TimeLimit};
use softgen_abi::record::{Finding, FindingKind};
use softgen_abi::settings;
use std::time::Duration;

/// Limits the running time of each launch, as the hang check of a GPU's kernel driver does.
#[derive(Clone, Copy)]
pub struct HangCheck {
    limit: Duration,
}

impl HangCheck {
    /// Returns a hang check if the user has set a limit.
    pub fn from_settings() -> Option<Self> {
        settings::HANG_AFTER.get().map(|limit| Self { limit })
    }

    /// Returns the time limit that the host's launch of `kernel` shares with all that it enqueues.
    pub fn time_limit(self, kernel: &str) -> TimeLimit<'_> {
        let Self { limit } = self;
        TimeLimit::new(limit, move || {
            let message = format!("kernel `{kernel}` was stopped after {limit:?}");
            report(&Finding {
                kernel: Some(kernel.into()),
                ..Finding::new(FindingKind::Hang, &message)
            });
            exec::Error(message)
        })
    }
}
