//! The executable and the driver load on older systems than the one that builds them.

use crate::common::*;
use std::process::Command;

/// This is the glibc of RHEL 9. The wheel's tag and the Debian package's dependency follow the
/// binaries.
const OLDEST_GLIBC: [u32; 2] = [2, 34];

#[test]
fn no_symbol_needs_a_newer_glibc() {
    for file in [softgen(), driver()] {
        let mut readelf = Command::new("readelf");
        let symbols = succeed(readelf.args(["--dyn-syms", "--wide"]).arg(&file)).stdout;
        let versioned: Vec<(&str, Vec<u32>)> = symbols
            .split_whitespace()
            .filter_map(|word| word.split_once("@GLIBC_"))
            .map(|(name, version)| (name, version.split('.').flat_map(str::parse).collect()))
            .collect();
        assert!(!versioned.is_empty(), "{symbols}");
        for (name, version) in versioned {
            let is_old = version[..] <= OLDEST_GLIBC[..];
            assert!(is_old, "{file:?} needs {name} of glibc {version:?}");
        }
    }
}
