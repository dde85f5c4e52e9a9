//! Tests the files in which `perf` finds kernels. Few test machines allow `perf` itself to record, so
//! this sets the variable that it sets, and reads the file with binutils as it does.

use crate::common::*;
use crate::{line_of, workspace};
use std::fs;
use std::process::Command;

#[test]
fn under_perf_a_kernel_runs_from_a_file_with_its_name_and_lines() {
    let folder = workspace("perf");
    let temporary = fresh_folder("inspect-perf-files");
    let mut client = Command::new(folder.join("client"));
    client
        .args(["kernels.cl", "mixed", "1"])
        .current_dir(&folder);
    succeed(client.env("TMPDIR", &temporary));
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    let printed = succeed(client.env("PERF_BUILDID_DIR", &folder));
    assert_eq!(printed.stdout, "sum 5212\n");

    let file = fs::read_dir(&temporary).unwrap().next().unwrap();
    let file = file.unwrap().path();
    let symbols = succeed(Command::new("nm").arg(&file)).stdout;
    let address = symbols.lines().find_map(|it| it.strip_suffix(" T mixed"));
    let mut lookup = Command::new("addr2line");
    lookup.args(["-f", "-e"]).arg(&file).arg(address.unwrap());
    let expected = format!("mixed\n<source>:{}\n", line_of("void mixed"));
    assert_eq!(succeed(&mut lookup).stdout, expected);
}
