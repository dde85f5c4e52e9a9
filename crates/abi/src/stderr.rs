//! Messages that the user sees whatever the log level.

use std::fmt;
use std::io::{self, Write};

/// Writes `softgen: MESSAGE` as a line to stderr.
pub fn warn_user(message: fmt::Arguments) {
    // One write keeps the line whole. The host may have closed its stderr, which would make
    // `eprintln!` panic.
    let _ = io::stderr().write_all(format!("softgen: {message}\n").as_bytes());
}
