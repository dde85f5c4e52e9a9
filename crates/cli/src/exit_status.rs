//! The exit statuses that softgen gives, beside 0 for success and 1 for a failed check or test.

/// softgen itself has failed, or was given a bad option.
pub const OWN_FAILURE: u8 = 2;
/// The command exists but cannot be run. A shell gives the same status.
pub const CANNOT_RUN: u8 = 126;
/// The command does not exist. A shell gives the same status.
pub const NOT_FOUND: u8 = 127;

/// Returns the status by which a shell reports that `signal` ended a process.
pub fn of_signal(signal: libc::c_int) -> u8 {
    128 + signal as u8
}
