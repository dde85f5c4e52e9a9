//! Checking mode: finds in a kernel's probes the faults that a GPU would hide.
//!
//! A small launch runs on one thread, one work-group after another, so its reports are repeatable.

mod hang;
mod history;
mod lanes;
mod order;
mod report;
mod reporter;
mod rules;
mod shadow;
mod watch;

pub use hang::{HangCheck, Watchdog, hang_limit};
pub use report::Report;
pub use rules::{Finished, Guard, Rules};
pub use watch::Checker;

use std::sync::OnceLock;

pub fn enabled() -> bool {
    static ENABLED: OnceLock<bool> = OnceLock::new();
    *ENABLED.get_or_init(|| {
        super::number_from_env("SOFTGEN_CHECK", |&value| value <= 1, "0 or 1") == Some(1)
    })
}

/// A launch of fewer work-items stays on one thread.
pub(super) const MIN_SHARED_ITEMS: u64 = 1 << 14;

/// Line `number` of `text`, counted from 1.
pub fn line_of(text: &[u8], number: u32) -> Option<String> {
    let line = text
        .split(|&byte| byte == b'\n')
        .nth(number.checked_sub(1)? as usize)?;
    Some(String::from_utf8_lossy(line).into())
}
