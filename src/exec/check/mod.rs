//! Checking mode: finds in a kernel's probes the faults that a GPU would hide.
//!
//! A small launch runs on one thread, one work-group after another, so its reports are repeatable.

mod hang;
mod history;
mod order;
mod report;
mod reporter;
mod shadow;
mod watch;

pub use hang::{HangCheck, Watchdog, hang_limit};
pub use report::Report;
pub use watch::Checker;

use std::ops::Range;
use std::sync::OnceLock;

pub fn enabled() -> bool {
    static ENABLED: OnceLock<bool> = OnceLock::new();
    *ENABLED.get_or_init(|| {
        super::number_from_env("SOFTGEN_CHECK", |&value| value <= 1, "0 or 1") == Some(1)
    })
}

/// A launch of fewer work-items stays on one thread.
pub(super) const MIN_SHARED_ITEMS: u64 = 1 << 14;

/// The history of the threads that have done their part of a launch.
#[derive(Default)]
pub struct Finished(parking_lot::Mutex<Option<history::History>>);

/// What checking a launch needs besides the launch itself.
pub struct Rules {
    /// By argument; those at the end may be missing.
    pub guards: Vec<Guard>,
    /// The device's, whether or not the kernel uses sub-groups.
    pub sub_group_size: u32,
    /// Gives a line of the program's own text, counted from 1.
    pub source_line: Box<dyn Fn(u32) -> Option<String> + Send + Sync>,
    pub finished: Finished,
}

/// What a kernel may do with an argument's memory.
#[derive(Default)]
pub struct Guard {
    pub read_only: bool,
    pub write_only: bool,
    /// The bytes that the host has mapped, and whether for writing.
    pub mapped: Vec<(Range<usize>, bool)>,
}

/// Line `number` of `text`, counted from 1.
pub fn line_of(text: &[u8], number: u32) -> Option<String> {
    let line = text
        .split(|&byte| byte == b'\n')
        .nth(number.checked_sub(1)? as usize)?;
    Some(String::from_utf8_lossy(line).into())
}
