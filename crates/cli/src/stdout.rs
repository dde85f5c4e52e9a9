//! Writes to standard output. A failure ends the process with a message, where `println!` panics.

use std::fmt::Display;
use std::io::{Write, stdout};

/// Prints a line, as `println!` does.
macro_rules! say {
    ($($format:tt)*) => {
        crate::stdout::write(format_args!("{}\n", format_args!($($format)*)))
    };
}

pub fn write(text: impl Display) {
    let mut out = stdout().lock();
    if let Err(error) = write!(out, "{text}").and_then(|()| out.flush()) {
        eprintln!("softgen: cannot write the output: {error}");
        std::process::exit(crate::exit_status::OWN_FAILURE.into());
    }
}
