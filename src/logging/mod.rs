//! What the driver reports: a log for people, and [`records`] for programs.
//!
//! The log goes to stderr or `SOFTGEN_LOG_FILE`, filtered by `SOFTGEN_LOG`. The shared library has
//! a private copy of the `log` crate, so a host that is written in Rust keeps its own logger.

pub mod records;
pub mod shared_file;

pub use softgen_abi::stderr::warn_user;

use env_logger::Target;
use softgen_abi::{delivery, settings};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;

/// Module paths that a released filter could name, each with the module that it stands for.
const MODULE_ALIASES: [(&str, &str); 1] = [("softgen::build", "softgen::compile")];

/// Sets up the log. Every entry point calls this first.
#[inline]
pub fn init() {
    static INIT: Once = Once::new();
    INIT.call_once(|| {
        let target = match settings::LOG_FILE.get() {
            Some(path) => Target::Pipe(Box::new(LogFile(path))),
            None => Target::Stderr,
        };
        // This fails only in a program that links the driver as a Rust library and has set a
        // logger already, which then gets the messages.
        let _ = env_logger::Builder::new()
            .parse_filters(&resolve_aliases(settings::LOG.get()))
            .target(target)
            .format(|out, record| {
                let level = record.level().as_str().to_ascii_lowercase();
                writeln!(out, "softgen: {level}: {}", record.args())
            })
            .try_init();
    });
}

fn resolve_aliases(filter: &str) -> String {
    MODULE_ALIASES
        .iter()
        .fold(filter.into(), |filter, (alias, module)| {
            filter.replace(alias, module)
        })
}

/// A file that is opened for each line, so that the driver holds no descriptor and several
/// processes can share the file.
struct LogFile(&'static Path);

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        delivery::append(self.0, line).or_else(|_| io::stderr().write_all(line))?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
