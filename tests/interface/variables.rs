//! The environment variables, each observed through its effect.
//!
//! The names are spelled out here, because the table of settings is what is being checked.

use crate::common::succeed;
use crate::facts::{Facts, assert_still_hold};
use crate::workspace::{Workspace, printed_by};
use std::fs;
use std::process::Command;

/// Runs `command` with `variables`, which are written `A=1 B=2`, and returns all that it printed.
fn output_with(variables: &str, mut command: Command) -> String {
    let variables = variables
        .split(' ')
        .map(|pair| pair.split_once('=').unwrap());
    let printed = printed_by(command.envs(variables));
    printed.stdout + &printed.stderr
}

/// Each has variables, a scenario of the client, and text that the variables make it print.
const CLIENT_EFFECTS: &[(&str, &str, &str)] = &[
    (
        "SOFTGEN_DEVICE=",
        "correct",
        "device: Intel(R) HD Graphics Skylake Desktop GT2",
    ),
    (
        "SOFTGEN_DEVICE=gen12",
        "correct",
        "device: Intel(R) Iris(R) Xe Graphics",
    ),
    (
        "SOFTGEN_DEVICE=skl-gt5",
        "correct",
        "softgen: SOFTGEN_DEVICE: unknown device `skl-gt5`",
    ),
    (
        "SOFTGEN_LOG=warn",
        "api-error",
        "softgen: warn: clEnqueueNDRangeKernel: CL_INVALID_WORK_",
    ),
    (
        "SOFTGEN_LOG=softgen::api=warn",
        "failed-query",
        "softgen: warn: clGetDeviceInfo: ",
    ),
    (
        "SOFTGEN_LOG=softgen::api::entry=trace",
        "correct",
        "softgen: trace: clCreateBuffer",
    ),
    (
        "SOFTGEN_LOG=softgen::exec::code=debug",
        "correct",
        "softgen: debug: loaded `k` with ",
    ),
    (
        "SOFTGEN_LOG=softgen::build=debug SOFTGEN_CACHE_DIR=off",
        "correct",
        "debug: compiled kernel k in ",
    ),
    (
        "SOFTGEN_LOG=softgen::build::process=debug SOFTGEN_CACHE_DIR=off",
        "correct",
        "debug: starting the compiler",
    ),
    (
        "SOFTGEN_CHECK=1",
        "faults",
        "[out-of-bounds]\n  in kernel `k`, work-item [0]\n  <source>:3: p[i + 4] = 1;",
    ),
    ("SOFTGEN_HANG_AFTER=0.2", "hang", "[hang]"),
    (
        "SOFTGEN_COMPILER=/no/such",
        "correct",
        "SOFTGEN_COMPILER names /no/such",
    ),
    (
        "SOFTGEN_LANES=2 SOFTGEN_LOG=debug",
        "correct",
        "loaded `k` with 2 lanes",
    ),
    (
        "SOFTGEN_CHECK=2",
        "correct",
        "softgen: ignoring SOFTGEN_CHECK=2: expected 0 or 1",
    ),
    (
        "SOFTGEN_HANG_AFTER=0",
        "correct",
        "softgen: ignoring SOFTGEN_HANG_AFTER=0: expected a positive number of seconds",
    ),
    (
        "SOFTGEN_THREADS=0",
        "correct",
        "softgen: ignoring SOFTGEN_THREADS=0: expected a number from 1 to 1024",
    ),
    (
        "SOFTGEN_LANES=3",
        "correct",
        "softgen: ignoring SOFTGEN_LANES=3: expected a power of two up to 64",
    ),
    (
        "SOFTGEN_HOST_CPU=z80",
        "correct",
        "softgen: ignoring SOFTGEN_HOST_CPU=z80: expected one of ",
    ),
];

/// Each has variables, the arguments of `softgen`, and text that the variables make it print.
const COMMAND_EFFECTS: &[(&str, &str, &str)] = &[
    ("SOFTGEN_DEVICE=gen8", "info", "0x1616@beignet"),
    (
        "SOFTGEN_DEVICE=gen8",
        "run printenv SOFTGEN_DEVICE",
        "0x1616@beignet",
    ),
    (
        "SOFTGEN_DRIVER=/no/such",
        "env",
        "SOFTGEN_DRIVER names /no/such",
    ),
    ("SOFTGEN_CACHE_DIR=off", "cache", "the cache is off"),
    (
        "SOFTGEN_CACHE_DIR=/no/such",
        "cache",
        "/no/such: 0 entries, 0.0 of 1024 MiB",
    ),
    (
        "SOFTGEN_CACHE_DIR= XDG_CACHE_HOME=/no/such",
        "cache",
        "/no/such/softgen: ",
    ),
    (
        "SOFTGEN_CACHE_DIR= XDG_CACHE_HOME= HOME=/no/such",
        "cache",
        "/no/such/.cache/softgen: ",
    ),
    ("SOFTGEN_CACHE_SIZE=5", "cache", " of 5 MiB"),
    ("SOFTGEN_CACHE_SIZE=5G", "cache", " of 1024 MiB"),
];

/// Each has variables, a scenario of the client, and a file that the variables make it write.
const FILE_EFFECTS: &[(&str, &str, &str)] = &[
    ("SOFTGEN_LOG=debug SOFTGEN_LOG_FILE=log", "correct", "log"),
    (
        "SOFTGEN_CHECK=1 SOFTGEN_CHECK_LOG=findings",
        "faults",
        "findings",
    ),
];

#[test]
fn variables_have_their_effects() {
    let workspace = Workspace::new("variables");
    let mut facts = Facts::new();
    let mut note = |holds: bool, fact: String| holds.then(|| facts.insert(fact));
    for (variables, scenario, text) in CLIENT_EFFECTS {
        let output = output_with(variables, workspace.client(scenario));
        note(
            output.contains(text),
            format!("{variables} (client: {scenario}) prints {text:?}"),
        );
    }
    for (variables, arguments, text) in COMMAND_EFFECTS {
        let output = output_with(variables, workspace.softgen(arguments));
        note(
            output.contains(text),
            format!("{variables} softgen {arguments} prints {text:?}"),
        );
    }
    for (variables, scenario, file) in FILE_EFFECTS {
        output_with(variables, workspace.client(scenario));
        note(
            workspace.path(file).exists(),
            format!("{variables} (client: {scenario}) writes {file}"),
        );
    }
    note(
        lowers_the_host(&workspace),
        "SOFTGEN_HOST_CPU lowers the level".into(),
    );
    note(
        dumps_a_kernel(&workspace),
        "SOFTGEN_DUMP_DIR receives a kernel's files".into(),
    );
    for value in ["1", "yes"] {
        note(
            writes_perf_map(&workspace, value),
            format!("SOFTGEN_PERF_MAP={value} names a kernel"),
        );
    }
    for line in workspace.stdout("env --check --hang-after 1.5").lines() {
        // The paths differ from one machine to the next.
        let without_path = line.split(['/', '\'']).next().unwrap();
        facts.insert(format!("softgen env prints {without_path}"));
    }
    assert_still_hold("variables.txt", &facts);
}

fn lowers_the_host(workspace: &Workspace) -> bool {
    let lowest = if cfg!(target_arch = "aarch64") {
        "armv8"
    } else {
        "sse2"
    };
    let output = output_with(
        &format!("SOFTGEN_HOST_CPU={lowest}"),
        workspace.softgen("host --json"),
    );
    output.contains(&format!("\"level\": \"{lowest}\""))
}

fn dumps_a_kernel(workspace: &Workspace) -> bool {
    let folder = workspace.path("dumps");
    fs::create_dir(&folder).unwrap();
    let mut client = workspace.client("correct");
    succeed(
        client
            .env("SOFTGEN_DUMP_DIR", &folder)
            .env("SOFTGEN_CACHE_DIR", "off"),
    );
    folder.join("k.o").exists()
}

fn writes_perf_map(workspace: &Workspace, value: &str) -> bool {
    let stdout = succeed(workspace.client("correct").env("SOFTGEN_PERF_MAP", value)).stdout;
    let process = stdout
        .lines()
        .find_map(|line| line.strip_prefix("process: "));
    let path = format!("/tmp/perf-{}.map", process.unwrap());
    fs::read_to_string(&path).is_ok_and(|map| map.ends_with(" k\n"))
        && fs::remove_file(path).is_ok()
}
