//! Tests `--coverage`. lcov reads each tracefile, and the counts are worked out by hand.

use crate::common::*;
use crate::{line_of, softgen_in, workspace};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Returns `out.info` as lcov writes it after reading it.
fn through_lcov(folder: &Path) -> String {
    let arguments = "--quiet --rc lcov_branch_coverage=1 --add-tracefile out.info -o read.info";
    succeed((Command::new("lcov").args(arguments.split(' '))).current_dir(folder));
    fs::read_to_string(folder.join("read.info")).unwrap()
}

/// Returns the last field of each entry of this kind for the line that holds `text`.
fn counts(tracefile: &str, kind: &str, text: &str) -> String {
    let start = format!("{kind}:{},", line_of(text));
    let entries = tracefile.lines().filter(|it| it.starts_with(&start));
    Vec::from_iter(entries.flat_map(|it| it.rsplit(',').next())).join(" ")
}

/// Checks the counts of `launches` launches of the kernel `mixed`.
#[track_caller]
fn assert_counts(tracefile: &str, launches: u64) {
    let expected: [(&str, &str, &[u64]); 12] = [
        ("DA", "void mixed", &[32]),
        ("DA", "for (", &[6 * 32]),
        ("DA", "continue", &[8]),
        ("DA", "int product", &[5 * 32 - 8]),
        ("DA", "total += 1", &[8]),
        ("DA", "total += 2", &[0]),
        ("DA", "total += pair", &[24]),
        ("DA", "out[1] = 1", &[0]),
        ("DA", "case 0", &[]),
        ("BRDA", "for (", &[5 * 32, 32]),
        ("BRDA", "j == 3", &[8, 24, 32, 4 * 32]),
        ("BRDA", "switch", &[24, 8, 0]),
    ];
    for (kind, text, each) in expected {
        let all = Vec::from_iter(each.iter().map(|it| (it * launches).to_string()));
        assert_eq!(counts(tracefile, kind, text), all.join(" "), "{text}");
    }
    assert_eq!(counts(tracefile, "BRDA", "if (out[0])"), "- -");
    assert!(tracefile.contains("FNDA:0,unused\n"), "{tracefile}");
}

#[test]
fn counts_add_up_over_launches_processes_and_devices() {
    let folder = workspace("matrix");
    fs::write(folder.join("out.info"), "from an earlier run").unwrap();
    let words = format!("matrix -d {IVB} -d {SKL_NEO} --check --coverage out.info -- sh -c");
    let script = "./client kernels.cl mixed 3 && ./client kernels.cl mixed 1";
    succeed(softgen_in(&folder, &words).arg(script));
    assert_counts(&through_lcov(&folder), 2 * (3 + 1));
    let written = fs::read_to_string(folder.join("out.info")).unwrap();
    assert_eq!(written.matches("SF:").count(), 1, "{written}");

    let arguments = ["--branch-coverage", "out.info", "-o", "html"];
    let printed = succeed(Command::new("genhtml").args(arguments).current_dir(&folder));
    assert!(printed.stdout.contains("(2 of 6 functions)"), "{printed:?}");
    assert_eq!(printed.stderr, "");
}

#[test]
fn the_variable_works_alone_and_a_process_that_is_cut_short_leaves_its_lines() {
    let folder = workspace("variable");
    let client = || {
        let mut client = Command::new(folder.join("client"));
        client.args(["kernels.cl", "mixed", "1"]);
        client.current_dir(&folder);
        client
    };
    let plain = succeed(&mut client()).stdout;
    let variable = ("SOFTGEN_COVERAGE", "out.info");
    assert_eq!(succeed(client().envs([variable])).stdout, plain);
    let status = client().envs([variable]).arg("quit").status().unwrap();
    assert_eq!(status.code(), Some(5));
    assert_counts(&through_lcov(&folder), 2);
}

#[test]
fn included_files_and_spirv_keep_their_names_and_names_stay_text() {
    let folder = workspace("names");
    let main = r#"#include "kernels.cl"
        #line 7 "a,b\nDA:1,1"
        kernel void odd(global int *out) { *out = 1; }"#;
    fs::write(folder.join("main.cl"), main).unwrap();
    let words = format!("run -d {SKL_NEO} --coverage out.info -- sh -c");
    let script = "./client main.cl mixed 1 && ./client lines.spv k 1";
    succeed(softgen_in(&folder, &words).arg(script));
    let tracefile = through_lcov(&folder);
    let record = |file: &str| {
        let file = format!("SF:{}\n", folder.join(file).display());
        let mut records = tracefile.split("end_of_record");
        let found = records.find(|record| record.contains(&file));
        found.unwrap_or_else(|| panic!("no {file} in {tracefile}"))
    };
    assert_counts(record("kernels.cl"), 1);
    assert!(record("a,b?DA:1,1").contains("\nDA:7,0\n"));
    assert!(record("/src/vector.hpp").contains("\nDA:12,32\n"));
    assert!(record("/src/main.cpp").contains("\nDA:31,32\n"));
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_command_starts() {
    let folder = fresh_folder("inspect-refused");
    for (subcommand, rest) in [("run", " touch ran"), ("matrix", " touch ran"), ("env", "")] {
        for file in ["missing/out.info", "."] {
            let words = format!("{subcommand} -d {SKL} --coverage {file}{rest}");
            let output = softgen_in(&folder, &words).output().unwrap();
            let stderr = Printed::from(&output).stderr;
            assert!(stderr.contains("cannot write"), "{stderr}");
            assert!(!output.status.success() && !folder.join("ran").exists());
        }
    }
}
