//! Sends the driver's messages to stderr or `SOFTGEN_LOG_FILE`, filtered by `SOFTGEN_LOG`.
//!
//! The shared library has a private copy of the `log` crate, so a host that is written in Rust
//! keeps its own logger.

use env_logger::Target;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;

/// Opened for each line, so that no descriptor is kept and several processes can share it.
struct LogFile(PathBuf);

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match File::options().append(true).create(true).open(&self.0) {
            Ok(mut file) => file.write(line),
            Err(_) => io::stderr().write(line),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Every entry point calls this first.
#[inline]
pub fn init() {
    static INIT: Once = Once::new();
    INIT.call_once(|| {
        let filter = env_logger::Env::new().filter_or("SOFTGEN_LOG", "error");
        let target = match std::env::var_os("SOFTGEN_LOG_FILE").filter(|path| !path.is_empty()) {
            Some(path) => Target::Pipe(Box::new(LogFile(path.into()))),
            None => Target::Stderr,
        };
        // This fails only in a program that links the driver as a Rust library and has set a
        // logger already, which then gets the messages.
        let _ = env_logger::Builder::from_env(filter)
            .target(target)
            .format(|out, record| {
                let level = record.level().as_str().to_ascii_lowercase();
                writeln!(out, "softgen: {level}: {}", record.args())
            })
            .try_init();
    });
}

/// Writes a line to stderr, whatever the log level.
pub fn warn_user(message: std::fmt::Arguments) {
    // One write keeps the line whole. The host may have closed its stderr, which would make
    // `eprintln!` panic.
    let _ = io::stderr().write_all(format!("softgen: {message}\n").as_bytes());
}
