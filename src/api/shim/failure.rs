//! Reports a call that has failed to the log, the records and checking mode.

use super::LOG_TARGET;
use crate::Error;
use crate::check::Checker;
use crate::error::catch_panic;
use softgen_abi::record::{Finding, FindingKind};

/// Reports that the OpenCL function `call` has failed with `error`.
#[cold]
pub fn report_error(call: &str, error: &Error) {
    let _ = catch_panic(|| {
        log::warn!(target: LOG_TARGET, "{call}: {error}");
        error.record_for(call);
        super::traced::note_failure(error);
        // Programs routinely ask for things that may not exist, so a query is no finding.
        if !call.starts_with("clGet") && !call.starts_with("clIcdGet") {
            Checker::report_call(|| {
                let message = format!("{call} failed with {}", error.to_failure());
                Finding::new(FindingKind::ApiError, without_addresses(&message))
            });
        }
        Ok(())
    });
}

/// Hides the addresses in a message, so that like findings are grouped and are the same in each run.
fn without_addresses(message: &str) -> String {
    /// Names of properties and sets of flags have fewer digits than this, and addresses no fewer.
    const DIGITS: usize = 8;
    let hide = |word| match str::strip_prefix(word, "0x") {
        Some(digits) if digits.len() >= DIGITS => "ADDRESS",
        _ => word,
    };
    message.split(' ').map(hide).collect::<Vec<_>>().join(" ")
}
