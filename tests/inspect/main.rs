//! Looks inside kernels with the real tools: lcov for coverage, gdb, and binutils for profiles.

#[allow(dead_code, reason = "these tests use a part")]
#[path = "../spirv/assembler.rs"]
mod assembler;
#[path = "../common/mod.rs"]
mod common;

mod coverage;
mod gdb;
mod perf;

use common::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const KERNELS: &str = include_str!("kernels.cl");
const SPIRV: &str = include_str!("../spirv/modules/lines.spvasm");

/// Returns a new folder that holds `client`, `kernels.cl` and `lines.spv`.
fn workspace(name: &str) -> PathBuf {
    let folder = fresh_folder(&format!("inspect-{name}"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inspect/client.c");
    let arguments = [source, "-lOpenCL", "-o", "client"];
    succeed(Command::new("cc").args(arguments).current_dir(&folder));
    fs::write(folder.join("kernels.cl"), KERNELS).unwrap();
    fs::write(folder.join("lines.spv"), assembler::assemble(SPIRV)).unwrap();
    folder
}

/// Returns the command `softgen` with these words, which runs in `folder`.
fn softgen_in(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(softgen());
    command.args(words.split(' ')).current_dir(folder);
    command.env("SOFTGEN_DRIVER", driver());
    command
}

/// Returns the number of the first line of `kernels.cl` that holds `text`.
fn line_of(text: &str) -> usize {
    1 + KERNELS.lines().position(|it| it.contains(text)).unwrap()
}
