//! Standard output, where a failure to write is an error with a message and not a panic.

use std::fmt::Display;
use std::io::{Write, stdout};

/// Like `println!`.
macro_rules! say {
    ($($format:tt)*) => {
        crate::stdout::write(format_args!("{}\n", format_args!($($format)*)))
    };
}

pub fn write(text: impl Display) {
    let mut out = stdout().lock();
    if let Err(error) = write!(out, "{text}").and_then(|()| out.flush()) {
        eprintln!("softgen: cannot write the output: {error}");
        std::process::exit(crate::TROUBLE.into());
    }
}
