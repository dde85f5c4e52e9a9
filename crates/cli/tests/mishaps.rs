//! What the command line says when a file is damaged or a signal comes. The driver's
//! `tests/devices/` has its ordinary use.
//!
//! A test in this package also makes `cargo test` build the executable, which all the others need.

use serde_json::Value;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

fn softgen(arguments: &[&str]) -> (Option<i32>, String) {
    run(Command::new(env!("CARGO_BIN_EXE_softgen")).args(arguments))
}

/// Returns the exit status, and all that was printed.
fn run(command: &mut Command) -> (Option<i32>, String) {
    let driver = env::current_exe().unwrap().with_file_name("libsoftgen.so");
    let output = command
        .current_dir(FOLDER)
        .env("SOFTGEN_DRIVER", driver)
        .env("XDG_DATA_HOME", Path::new(FOLDER).join("data"))
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code(), printed)
}

fn matrix(timeout: &str, logs: &str, script: &str) -> (Option<i32>, String) {
    let options = ["matrix", "-d", "gen7", "--timeout", timeout, "--logs", logs];
    softgen(&[&options[..], &["--", "sh", "-c", script]].concat())
}

#[test]
fn a_command_that_ends_while_the_matrix_is_stopped_has_not_timed_out() {
    let script = "(sleep 6; kill -CONT $PPID) & kill -STOP $PPID";
    let (status, printed) = matrix("5", "matrix-stopped", script);
    assert_eq!(status, Some(0), "{printed}");
}

#[test]
fn an_interrupted_matrix_writes_what_it_has() {
    let run = |signal: &str, options: &str| {
        let script = format!(
            "case $SOFTGEN_DEVICE in *0166*) exit 3; esac; echo begun; kill -{signal} $PPID
             while kill -0 $PPID; do sleep 0.05; done"
        );
        let options = format!(
            "matrix -d gen7 -d gen8 -d gen9 --logs matrix-interrupted --junit interrupted.xml {options}"
        );
        let options: Vec<_> = options.split_whitespace().collect();
        let (status, printed) = softgen(&[&options[..], &["sh", "-c", &script]].concat());
        let xml = fs::read_to_string(Path::new(FOLDER).join("interrupted.xml")).unwrap();
        for part in [
            r#"tests="3""#,
            r#"errors="2""#,
            r#"<failure message="failed with status 3""#,
        ] {
            assert!(xml.contains(part), "{xml}");
        }
        (status, printed)
    };
    let verdicts = ["failed with status 3", "interrupted", "not run"];

    let (status, table) = run("TERM", "");
    assert_eq!(status, Some(128 + libc::SIGTERM));
    for (row, verdict) in table.lines().skip(1).zip(verdicts) {
        assert!(row.contains(verdict), "{table}");
    }
    assert!(table.contains("0 of 3 passed"), "{table}");

    let printed = run("TERM", "--json").1;
    let mut values = serde_json::Deserializer::from_str(&printed).into_iter::<Value>();
    let report = values.next().unwrap().unwrap();
    let results = &report["results"];
    assert_eq!([0, 1, 2].map(|i| results[i]["result"].clone()), verdicts);
    assert_eq!(results[1]["output"], "begun\n");
    assert_eq!(report["interrupted"], true);

    assert_eq!(run("KILL", "").0, None);
}

#[test]
fn an_ignored_sigchld_does_not_hide_the_exit_status() {
    for (subcommand, expected) in [("run --check", 7), ("matrix -d gen7 --logs matrix-chld", 1)] {
        let mut command = Command::new("env");
        command.args(["--ignore-signal=CHLD", env!("CARGO_BIN_EXE_softgen")]);
        command.args(subcommand.split(' '));
        let (status, printed) = run(command.args(["sh", "-c", "exit 7"]));
        assert_eq!(status, Some(expected), "{subcommand}: {printed}");
    }
}

#[test]
fn a_checked_run_passes_a_signal_on_to_its_command() {
    let script = "trap 'exit 9' TERM; kill -TERM $PPID; for i in $(seq 600); do sleep 0.1; done";
    assert_eq!(softgen(&["run", "--check", "sh", "-c", script]).0, Some(9));
}

#[test]
fn an_ignored_signal_stays_ignored() {
    for subcommand in ["run --check", "matrix -d gen7 --logs matrix-nohup"] {
        let script = format!("trap '' HUP; exec \"$0\" {subcommand} sh -c 'kill -HUP $PPID $$'");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_softgen")]);
        let (status, printed) = run(&mut shell);
        assert_eq!(status, Some(0), "{subcommand}: {printed}");
    }
}

#[test]
fn damage_in_a_viewer_report_is_named() {
    let report = softgen(&["info", "--json", "gen8"]).1;
    let import = |text: String| {
        fs::write(Path::new(FOLDER).join("damaged-report.json"), text).unwrap();
        softgen(&["import", "damaged-report.json"])
    };
    // The extensions come before the device's name, and its limits after it.
    let nameless = report.replacen("\"version\": ", "\"version\": NaN", 1);
    let only_named = report.replacen("\"enumvalue\": ", "\"enumvalue\": NaN", 1);
    let comma = format!("{},}}", report.trim_end().strip_suffix('}').unwrap());
    let mut no_order: Value = serde_json::from_str(&report).unwrap();
    no_order["device"]["imageformats"][0]["channelorder"] = Value::Null;
    for (text, status, words) in [
        (nameless, 2, "damaged after `"),
        (only_named, 0, "damaged after `"),
        (comma, 0, "damaged after `"),
        (format!("{no_order:#}"), 0, "ignored 1 of the image formats"),
    ] {
        let (found, printed) = import(text);
        assert!(
            found == Some(status) && printed.contains(words),
            "{printed}"
        );
    }
}

#[test]
fn a_full_disk_is_named() {
    for arguments in [&["list"][..], &["host", "--json"], &["completions", "bash"]] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_softgen"));
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output = command.args(arguments).stdout(full).output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{printed}");
        assert!(
            printed.starts_with("softgen: cannot write the output: No space"),
            "{printed}"
        );
    }
}
