//! Sends the driver's messages to stderr, filtered by `SOFTGEN_LOG`.
//!
//! The shared library has a private copy of the `log` crate, so a host that is written in Rust
//! keeps its own logger.

use std::io::Write;
use std::sync::Once;

/// Every entry point calls this first.
#[inline]
pub fn init() {
    static INIT: Once = Once::new();
    INIT.call_once(|| {
        let filter = env_logger::Env::new().filter_or("SOFTGEN_LOG", "error");
        // This fails only in a program that links the driver as a Rust library and has set a
        // logger already, which then gets the messages.
        let _ = env_logger::Builder::from_env(filter)
            .format(|out, record| {
                let level = record.level().as_str().to_ascii_lowercase();
                writeln!(out, "softgen: {level}: {}", record.args())
            })
            .try_init();
    });
}
