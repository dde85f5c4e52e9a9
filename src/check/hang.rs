//! Reports a launch that runs for longer than `SOFTGEN_HANG_AFTER` allows.

use super::host_launch::HostLaunch;
use super::launch::chain;
use super::report::report;
use crate::exec::{self, TimeLimit};
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::KernelFault;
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
    /// In checking mode, `host` says which launch that is.
    pub fn time_limit<'a>(self, kernel: &'a str, host: Option<&'a HostLaunch>) -> TimeLimit<'a> {
        let Self { limit } = self;
        TimeLimit::new(limit, move |sites, site| {
            let place = match site.map(|site| &sites[site].event) {
                Some(ProbeEvent::Fault(KernelFault::Hang { is_loop: true })) => {
                    "a loop was still running when "
                }
                Some(_) => "a chain of calls was still running when ",
                None => "",
            };
            let message = format!("kernel `{kernel}` was stopped after {limit:?}");
            let calls = site.map_or_else(Vec::new, |site| chain(sites, site, &[]));
            let finding = Finding {
                kernel: Some(kernel.into()),
                location: calls.first().and_then(|frame| frame.location.clone()),
                calls,
                ..Finding::new(FindingKind::Hang, format!("{place}{message}"))
            };
            match host {
                Some(host) => drop(host.origin.report(&finding)),
                None => report(&finding),
            }
            exec::Error(message)
        })
    }
}
