//! What the devices report, and the command line.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod extensions;
mod fidelity;
mod import;
mod limits;
mod matrix;
mod profiles;
mod queries;

use common::{Printed, succeed};
use std::path::Path;
use std::process::Command;

/// `softgen` with these arguments, on the driver under test and away from the user's files.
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

fn stdout(arguments: &[&str]) -> String {
    succeed(&mut softgen(arguments)).stdout
}

/// The exit status of a command, and what it printed.
fn outcome(command: &mut Command) -> (Option<i32>, Printed) {
    let output = command.output().unwrap();
    (output.status.code(), Printed::from(&output))
}

/// The message of a command that softgen must refuse.
#[track_caller]
fn refusal(command: &mut Command) -> String {
    let (status, printed) = outcome(command);
    assert_eq!(status, Some(2), "{command:?}: {printed:?}");
    printed.stderr
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

/// The rows of a tab-separated table, without its header.
fn rows(table: &str) -> Vec<Vec<&str>> {
    let lines = table.lines().skip(1);
    lines.map(|line| line.split('\t').collect()).collect()
}
