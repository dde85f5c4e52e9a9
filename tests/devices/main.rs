//! Tests of what the devices report, and of the command line.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod extensions;
mod fidelity;
mod findings;
mod import;
mod later_chips;
mod limits;
mod matrix;
mod names;
mod pasted;
mod profiles;
mod queries;
mod recording;
mod verdicts;

use common::{Printed, succeed};
use std::path::Path;
use std::process::Command;

/// Returns a `softgen` command that uses the driver under test and none of the user's files.
fn softgen(arguments: &[&str]) -> Command {
    let mut command = Command::new(common::softgen());
    command
        .args(arguments)
        .env_remove("SOFTGEN_DEVICE")
        .env_remove("SOFTGEN_LOG");
    command.env("SOFTGEN_DRIVER", common::driver());
    command.env(
        "XDG_DATA_HOME",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("data"),
    );
    command
}

/// Runs `softgen`, which must succeed, and returns its standard output.
fn stdout(arguments: &[&str]) -> String {
    succeed(&mut softgen(arguments)).stdout
}

/// Runs a command, and returns its exit status and what it printed.
fn outcome(command: &mut Command) -> (Option<i32>, Printed) {
    let output = command.output().unwrap();
    (output.status.code(), Printed::from(&output))
}

/// Runs a command that softgen must refuse, and returns the error message.
#[track_caller]
fn refusal(command: &mut Command) -> String {
    let (status, printed) = outcome(command);
    assert_eq!(status, Some(2), "{command:?}: {printed:?}");
    printed.stderr
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

/// Returns the rows of a tab-separated table, without its header.
fn rows(table: &str) -> Vec<Vec<&str>> {
    let lines = table.lines().skip(1);
    lines.map(|line| line.split('\t').collect()).collect()
}
