//! What a finding tells the user, and the options that suppress findings or write them to files.

use crate::common::*;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Makes a folder with `finder.c`, compiled with debug information.
fn set_up(name: &str) -> PathBuf {
    let folder = fresh_folder(name);
    fs::write(folder.join("finder.c"), include_str!("finder.c")).unwrap();
    let arguments = [
        "-g",
        "-O1",
        "-fno-optimize-sibling-calls",
        "finder.c",
        "-o",
        "finder",
        "-lOpenCL",
    ];
    succeed(Command::new("cc").args(arguments).current_dir(&folder));
    folder
}

/// Runs `finder` through `softgen` with these words between them. Returns the status and stderr.
fn run(folder: &Path, words: &str, mode: &str) -> (i32, String) {
    let mut command = crate::softgen(&words.split(' ').collect::<Vec<_>>());
    // Only Beignet has device queues, and only NEO allows recursion.
    let device = if mode == "block" { SKL } else { SKL_NEO };
    command.args(["-d", device, "--", "./finder", mode]);
    let output = command.current_dir(folder).output().unwrap();
    (output.status.code().unwrap(), Printed::from(&output).stderr)
}

fn read_json(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn overrun(folder: &Path, mode: &str) -> Value {
    let (status, stderr) = run(folder, "run --report report.json", mode);
    assert_eq!(status, 1, "{stderr}");
    let report = read_json(folder.join("report.json"));
    let findings = report["findings"].as_array().unwrap().iter();
    let overruns: Vec<_> = findings
        .filter(|it| it["kind"] == "out-of-bounds")
        .collect();
    assert_eq!(overruns.len(), 1, "{report:#}");
    overruns[0].clone()
}

/// Returns the function and the text of each frame.
fn frames(list: &Value) -> Vec<(&str, &str)> {
    let frames = list.as_array().unwrap().iter();
    frames
        .map(|frame| {
            (
                frame["function"].as_str().unwrap(),
                frame["source"].as_str().unwrap(),
            )
        })
        .collect()
}

#[test]
fn a_finding_has_its_calls_launch_host_stack_and_count() {
    let folder = set_up("findings-details");
    for mode in ["source", "binary", "linked"] {
        let finding = overrun(&folder, mode);
        let calls = [("at", "return p[i];"), ("k", "float b = at(in, i + step);")];
        assert_eq!(frames(&finding["calls"]), calls, "{mode}");
        let arguments = [
            ("out", "256 bytes"),
            ("in", "256 bytes"),
            ("step", "3"),
            ("scale", "(0.5, -2.0)"),
        ];
        let launch = json!({
            "number": 2, "global_size": [64], "local_size": [16], "global_offset": [0],
            "arguments": arguments.map(|(name, value)| json!({"name": name, "value": value})),
        });
        assert_eq!(finding["launch"], launch);
        let host = frames(&finding["host_stack"]);
        assert!(host[0].0 == "launch" && host[0].1.starts_with("clEnqueueNDRangeKernel("));
        assert_eq!(host[1..], [("main", "launch(3);")]);
        // Three work-items overrun in the second launch, and two in the third.
        assert_eq!(finding["count"], 5);
    }
}

#[test]
fn the_chain_leads_through_real_calls_and_enqueued_blocks() {
    let folder = set_up("findings-chains");
    let finding = overrun(&folder, "recursion");
    let deeper = ("walk", "float rest = walk(p, i, depth - 1);");
    let calls = [
        ("at", "return p[i];"),
        ("walk", "if (depth == 0) return at(p, i);"),
        deeper,
        deeper,
        ("k", "float b = walk(in, i + step, 2);"),
    ];
    assert_eq!(frames(&finding["calls"]), calls);

    let finding = overrun(&folder, "block");
    assert_eq!(frames(&finding["calls"])[0], ("at", "return p[i];"));
    assert!(frames(&finding["calls"])[1].1.contains("^{"));
    assert_eq!(finding["launch"]["number"], 2);
}

#[test]
fn a_suppression_matches_by_every_key_that_it_has() {
    let folder = set_up("findings-suppress");
    for (keys, is_match) in [
        (
            "kind = 'out-of-bounds'\nkernel = 'k'\nobject = 'in'\nline = 2",
            true,
        ),
        ("function = 'a*'\nreason = 'known'", true),
        ("function = 'launch'\nfile = 'finder.c'", true),
        ("kind = 'race'\nkernel = 'k'", false),
        ("file = 'inder.c'", false),
    ] {
        // Editors on Windows save a file like this.
        let text = format!("\u{feff}# Known faults\n[[suppress]]\n{keys}\n").replace('\n', "\r\n");
        fs::write(folder.join("s.toml"), text).unwrap();
        let (status, stderr) = run(&folder, "run --check --suppress s.toml", "source");
        let is_noted = stderr.contains("s.toml:2: this suppression matched nothing");
        assert_eq!(
            (status == 0, !is_noted),
            (is_match, is_match),
            "{keys}\n{stderr}"
        );
        assert_eq!(stderr.is_empty(), is_match, "{stderr}");
    }
}

#[test]
fn a_bad_file_of_suppressions_is_refused_with_its_line() {
    let folder = fresh_folder("findings-bad");
    for (text, message) in [
        (
            &b"[[suppress]]\nkind = 'races'"[..],
            ":2: unknown variant `races`",
        ),
        (
            b"[[suppress]]\n\nkernal = 'k'",
            ":3: unknown field `kernal`",
        ),
        (
            b"\n[[suppress]]\nreason = 'all'",
            ":2: a suppression needs a key",
        ),
        (b"[[suppress]]\nkernel = k", ":2: "),
        (b"\n\n# \xe9", ":3: the text is not UTF-8"),
    ] {
        fs::write(folder.join("s.toml"), text).unwrap();
        for subcommand in ["run", "matrix"] {
            let (status, stderr) = run(&folder, &format!("{subcommand} --suppress s.toml"), "");
            assert!(status == 2 && stderr.contains(message), "{stderr}");
        }
    }
}

#[test]
fn a_baseline_exempts_its_run_and_no_other_fault() {
    let folder = set_up("findings-baseline");
    assert_eq!(
        run(&folder, "matrix --write-suppressions s.toml", "source").0,
        1
    );
    let baseline = fs::read_to_string(folder.join("s.toml")).unwrap();
    let again = "run --suppress s.toml --write-suppressions s.toml";
    assert_eq!(run(&folder, again, "binary"), (0, String::new()));
    assert_eq!(fs::read_to_string(folder.join("s.toml")).unwrap(), baseline);
    assert_eq!(
        run(&folder, "matrix --check --suppress s.toml", "source").0,
        0
    );
    assert_eq!(run(&folder, "run --check --suppress s.toml", "store").0, 1);
}

#[test]
fn sarif_has_the_place_and_the_stacks_of_each_finding() {
    let folder = set_up("findings-sarif");
    assert_eq!(
        run(&folder, "matrix -d gen12 --sarif f.sarif", "source").0,
        1
    );
    let log = read_json(folder.join("f.sarif"));
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(
        log["runs"][0]["tool"]["driver"]["rules"],
        json!([{"id": "out-of-bounds"}])
    );
    let [result] = &log["runs"][0]["results"].as_array().unwrap()[..] else {
        panic!("{log:#}")
    };
    assert_eq!(
        (&result["level"], &result["occurrenceCount"]),
        (&json!("error"), &json!(10))
    );
    let place = json!({
        "artifactLocation": {"uri": "%3Csource%3E"},
        "region": {"startLine": 2, "snippet": {"text": "return p[i];"}},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    let enqueue = &result["stacks"][1]["frames"][0]["location"]["physicalLocation"];
    assert_eq!(enqueue["artifactLocation"]["uri"], "finder.c");
    assert_eq!(result["properties"]["devices"].as_array().unwrap().len(), 2);
    assert!(!log.to_string().contains("null"));
}

#[test]
fn the_variables_work_without_the_command_line() {
    let folder = set_up("findings-variables");
    let finder = |mode: &str, variables: &[(&str, &str)]| {
        let mut command = Command::new(folder.join("finder"));
        command.envs([("SOFTGEN_CHECK", "1"), ("SOFTGEN_DEVICE", "gen9@neo")]);
        succeed(
            command
                .arg(mode)
                .envs(variables.iter().copied())
                .current_dir(&folder),
        )
        .stderr
    };
    let files = [
        ("SOFTGEN_SARIF", "f.sarif"),
        ("SOFTGEN_WRITE_SUPPRESSIONS", "s.toml"),
    ];
    for mode in ["source", "store", "source"] {
        assert!(finder(mode, &files).contains("note: found 5 times: out-of-bounds at <source>:"));
    }
    let results = read_json(folder.join("f.sarif"))["runs"][0]["results"].take();
    assert_eq!(results.as_array().unwrap().len(), 2);
    let stderr = finder("source", &[("SOFTGEN_SUPPRESS", "s.toml")]);
    assert!(
        stderr.lines().count() == 1 && stderr.ends_with("matched nothing\n"),
        "{stderr}"
    );
    let stderr = finder("source", &[("SOFTGEN_SUPPRESS", "finder.c")]);
    assert!(
        stderr.contains("finder.c:1: ") && stderr.contains("[out-of-bounds]"),
        "{stderr}"
    );
}
