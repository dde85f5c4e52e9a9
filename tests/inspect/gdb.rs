//! Runs kernels under gdb, in batch mode.

use crate::common::*;
use crate::{line_of, softgen_in, workspace};
use std::path::Path;

/// Runs the client with `arguments` under gdb, which gets `commands`. Returns what both print.
fn session(folder: &Path, options: &str, arguments: &str, commands: &str) -> String {
    let mut gdb = softgen_in(folder, &format!("run {options} -- gdb -nx -batch"));
    for command in format!("set breakpoint pending on; {commands}").split(';') {
        gdb.args(["-ex", command.trim()]);
    }
    gdb.args(["--args", "./client"]).args(arguments.split(' '));
    let output = gdb.arg("1").env_remove("DEBUGINFOD_URLS").output();
    let Printed { stdout, stderr } = Printed::from(&output.unwrap());
    stdout + &stderr
}

#[track_caller]
fn assert_in_order(printed: &str, parts: &[&str]) {
    let mut rest = printed;
    for part in parts {
        let found = rest.split_once(part);
        rest = found
            .unwrap_or_else(|| panic!("no `{part}` in\n{printed}"))
            .1;
    }
}

#[test]
fn a_plain_kernel_has_its_name_and_lines_and_unwinds_into_the_driver() {
    let folder = workspace("plain");
    let options = format!("-d {SKL_NEO}");
    let line = line_of("tile[get_local_id(0)] =");
    let commands = format!("break <source>:{line}; run; bt");
    let printed = session(&folder, &options, "kernels.cl mixed", &commands);
    let frame = format!("mixed () at <source>:{line}");
    assert_in_order(&printed, &["#0", &frame, "softgen::exec::"]);
    assert!(!printed.contains("Backtrace stopped"), "{printed}");

    let printed = session(&folder, &options, "lines.spv k", "break k; run; bt");
    assert_in_order(&printed, &["#0", "at /src/", "softgen::exec::"]);
}

#[test]
fn arguments_variables_and_ids_are_printed_at_either_pointer_width() {
    let folder = workspace("print");
    for device in [IVB, SKL_NEO] {
        let commands = "tbreak mixed; run; next; next; print i; \
            tbreak scale if work_item.global_id[0] == 18 && by == 2; continue; bt 2; next; print product; \
            up; print work_item; print table; print *p; print pair; print v[3]; print out[20]; print tile[1]; \
            continue";
        let options = format!("-d {device} --debug");
        let printed = session(&folder, &options, "kernels.cl mixed", commands);
        let call = format!(".cl:{}", line_of("total += scale"));
        let parts = [
            "mixed (out=0x",
            "n=5)",
            "int i = get_global_id(0);",
            "int table[4]",
            "Pair pair",
            "$1 = 0",
            "#0  scale (x=3, by=2)",
            "#1  mixed",
            &call,
            "$2 = 6",
            "$3 = {global_id = {18, 0, 0}, local_id = {2, 0, 0}, group_id = {1, 0, 0}}",
            "$4 = {1, 2, 3, 4}",
            "$5 = 3",
            "$6 = {low = 18, high = 0.5}",
            "$7 = 18",
            "$8 = 120",
            "$9 = 117",
            "sum 5212",
        ];
        assert_in_order(&printed, &parts);
    }
}

#[test]
fn a_chosen_work_item_is_followed_over_a_barrier_and_among_lanes() {
    let folder = workspace("item");
    let options = format!("-d {SKL_NEO} --debug-item 31");
    let commands = format!("break {}; run; next; print i", at("barrier("));
    let printed = session(&folder, &options, "kernels.cl mixed", &commands);
    assert_in_order(&printed, &["barrier(", "int total = 0;", "$1 = 31"]);

    let options = format!("-d {SKL_NEO} --debug-item 4");
    let commands = "break lanes; run; next; next; next; print own; print next; continue";
    let printed = session(&folder, &options, "kernels.cl lanes", commands);
    let parts = [
        "if (own",
        "int next",
        "= next;",
        "$1 = 8",
        "$2 = 1010",
        "sum 8992",
    ];
    assert_in_order(&printed, &parts);
    assert!(!printed.contains("own += 1000"), "{printed}");

    let options = format!("-d {SKL_NEO} --debug-item 5");
    let printed = session(&folder, &options, "kernels.cl lanes", commands);
    assert_in_order(
        &printed,
        &["if (own", "own += 1000", "int next", "$1 = 1010"],
    );
    assert_eq!(printed.matches("int own").count(), 1, "{printed}");
}

/// Returns gdb's name for the line that holds `text`.
fn at(text: &str) -> String {
    let saved = softgen_abi::saved::source_path(Path::new(""), crate::KERNELS.as_bytes());
    format!("{}:{}", saved.display(), line_of(text))
}

#[test]
fn gdb_stops_in_a_called_function_and_at_a_finding() {
    let folder = workspace("finding");
    let options = format!("-d {SKL_NEO} --debug");
    let commands = "break triple if x == 7; run; bt 4";
    let printed = session(&folder, &options, "kernels.cl overrun", commands);
    let parts = ["#0  triple (x=7)", "overrun (out=", &at("= triple(item)")];
    assert_in_order(&printed, &parts);

    let commands = "break softgen_finding; run; frame function overrun; print item; print value";
    let printed = session(
        &folder,
        &(options + " --check"),
        "kernels.cl overrun",
        commands,
    );
    assert_in_order(&printed, &["out[item + n] = value;", "$1 = 27", "$2 = 81"]);
}

#[test]
fn spirv_has_its_lines_calls_and_ids() {
    let folder = workspace("spirv");
    let options = format!("-d {SKL_NEO} --debug-item 17");
    let commands = "break vector.hpp:12; run; bt 2; print work_item.local_id; next";
    let printed = session(&folder, &options, "lines.spv k", commands);
    let parts = [
        "#0  set () at /src/vector.hpp:12",
        "#1  fill () at /src/main.cpp:31",
        "$1 = {1, 0, 0}",
        "main.cpp:32",
    ];
    assert_in_order(&printed, &parts);
}
