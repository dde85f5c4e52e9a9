//! Tests `run`, `env`, `list`, `info`, `diff`, and the commands that look after an installation.

use crate::common::{CHILD, Gpu, driver, fresh_folder, read_records, succeed};
use crate::{json, outcome, refusal, softgen, stdout};
use softgen_abi::record::Record;
use std::fs;
use std::process::Command;

#[test]
fn run_shows_only_the_chosen_devices() {
    let mut run = softgen(&[
        "run", "-d", "gen7", "-d", "0x4905", "--", "clinfo", "--list",
    ]);
    let listed = succeed(run.env("OCL_ICD_VENDORS", "/nowhere")).stdout;
    let devices: Vec<_> = listed
        .lines()
        .filter_map(|line| line.split_once("Device #0: "))
        .collect();
    assert_eq!(listed.lines().count(), 4, "{listed}");
    assert_eq!(devices[0].1, "Intel(R) HD Graphics IvyBridge M GT2");
    assert_eq!(devices[1].1, "Intel(R) Iris(R) Xe MAX Graphics [0x4905]");
}

#[test]
fn run_passes_on_the_exit_status() {
    for options in [&["run"][..], &["run", "--check"]] {
        // A folder in the path that cannot be searched would turn 127 into 126.
        let status = |command: &[&str]| {
            outcome(softgen(options).args(command).env("PATH", "/usr/bin:/bin")).0
        };
        assert_eq!(status(&["true"]), Some(0));
        assert_eq!(status(&["sh", "-c", "exit 7"]), Some(7));
        assert_eq!(status(&["no-such-program"]), Some(127));
        assert_eq!(status(&["/"]), Some(126));
    }
}

#[test]
fn run_refuses_a_bad_spec_before_the_command_starts() {
    let message = refusal(&mut softgen(&[
        "run", "--device", "0x1911", "echo", "started",
    ]));
    assert!(
        message.contains("unknown PCI ID 0x1911; nearest: 0x1912"),
        "{message}"
    );
}

#[test]
fn run_needs_no_home() {
    let mut run = softgen(&["run", "clinfo", "--list"]);
    run.env_remove("XDG_DATA_HOME")
        .env("HOME", "/proc/nowhere")
        .env("TMPDIR", fresh_folder("no-home"));
    assert!(succeed(&mut run).stdout.contains("Skylake Desktop GT2"));
}

#[test]
fn env_has_the_effect_of_run() {
    let mut env = softgen(&["env", "--device", "gen8"]);
    let exports = succeed(env.env("XDG_DATA_HOME", fresh_folder("a folder's name"))).stdout;
    let listed = succeed(Command::new("sh").arg("-c").arg(exports + "clinfo --list")).stdout;
    assert!(listed.contains("5500 BroadWell"), "{listed}");
}

#[test]
fn an_icd_file_is_all_that_registration_takes() {
    let vendors = fresh_folder("register").join("vendors");
    let list = || {
        let mut clinfo = Command::new("clinfo");
        clinfo
            .arg("--list")
            .env("OCL_ICD_VENDORS", &vendors)
            .env_remove("SOFTGEN_DEVICE");
        outcome(&mut clinfo).1.stdout
    };
    succeed(softgen(&["register"]).arg(&vendors));
    let named = fs::read_to_string(vendors.join("softgen.icd")).unwrap();
    assert_eq!(named.trim_end(), driver().to_str().unwrap());
    assert!(list().contains("Skylake Desktop GT2"));

    succeed(softgen(&["unregister"]).arg(&vendors));
    assert_eq!(list(), "");
    assert!(
        succeed(softgen(&["unregister"]).arg(&vendors))
            .stdout
            .contains("not registered")
    );
}

#[test]
fn list_filters_by_driver_generation_and_words() {
    let count = |filter: &[&str]| {
        let listed = json(&succeed(softgen(&["list", "--json"]).args(filter)).stdout);
        listed.as_array().unwrap().len()
    };
    assert_eq!(count(&["--driver", "beignet"]), 154);
    assert_eq!(count(&["--driver", "neo"]), 140 + 141 + 3);
    assert_eq!(count(&["--driver", "neo-26.31"]), 152);
    assert_eq!(count(&["--driver", "beignet-1.4", "--gen", "7.5"]), 60);
    assert_eq!(count(&["SKL-GT2", "desktop"]), 2);

    let table = stdout(&["list", "0x1906@beignet-1.4"]);
    let row = table
        .lines()
        .nth(1)
        .unwrap()
        .split("  ")
        .map(str::trim)
        .filter(|c| !c.is_empty());
    let name = "Intel(R) HD Graphics Skylake ULT GT1";
    assert_eq!(
        row.collect::<Vec<_>>(),
        ["0x1906", "beignet-1.4", "9", "skl_gt1", "12", name]
    );
}

#[test]
fn info_names_a_device_as_openvino_does() {
    let title = |spec| stdout(&["info", spec]).lines().next().unwrap().to_owned();
    assert_eq!(
        title("0x9a49"),
        "Intel(R) Iris(R) Xe Graphics [0x9a49] (iGPU)"
    );
    assert_eq!(
        title("0x4905"),
        "Intel(R) Iris(R) Xe MAX Graphics [0x4905] (dGPU)"
    );
}

#[test]
fn diff_shows_only_what_differs() {
    let text = stdout(&["diff", "gen9", "gen9@beignet-1.4"]);
    let lines: Vec<Vec<&str>> = text
        .lines()
        .map(|l| l.split_whitespace().collect())
        .collect();
    assert!(
        lines.contains(&vec!["CL_DEVICE_MAX_WORK_GROUP_SIZE", "512", "256"]),
        "{text}"
    );
    assert!(
        lines.contains(&vec!["cl_intel_required_subgroup_size"]),
        "{text}"
    );
    assert!(
        !text.contains("CL_DEVICE_NAME") && !text.contains("cl_khr_fp16"),
        "{text}"
    );
    assert_eq!(
        stdout(&["diff", "gen9", "1912"]),
        "gen9 and 1912 report the same\n"
    );
}

#[test]
fn doctor_runs_a_kernel_and_names_what_is_broken() {
    let folder = fresh_folder("doctor");
    let report =
        succeed(softgen(&["doctor"]).env("SOFTGEN_CACHE_DIR", folder.join("cache"))).stdout;
    assert!(report.contains("4096 results are right"), "{report}");

    fs::write(folder.join("file"), "not a library").unwrap();
    for (variable, value, step) in [
        ("SOFTGEN_DRIVER", folder.join("file"), "driver"),
        ("SOFTGEN_CACHE_DIR", folder.join("file/cache"), "cache"),
        ("SOFTGEN_DEVICE", "0x0102".into(), "device"),
    ] {
        let (status, printed) = outcome(softgen(&["doctor"]).env(variable, value));
        assert_eq!(status, Some(1));
        assert!(
            printed.stdout.contains(&format!("FAILED  {step}")),
            "{printed:?}"
        );
    }
}

#[test]
fn cache_shows_and_clears_its_entries() {
    let folder = fresh_folder("cache-command").join("cache");
    let run = |arguments| succeed(softgen(arguments).env("SOFTGEN_CACHE_DIR", &folder)).stdout;
    // clinfo builds a kernel to ask for its preferred work-group size.
    run(&["run", "clinfo"]);
    assert!(!run(&["cache"]).contains(": 0 entries"));
    run(&["cache", "clear"]);
    assert!(run(&["cache"]).contains(": 0 entries"));
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    assert!(stdout(&["completions", "bash"]).contains("--hang-after"));
    let folder = fresh_folder("man");
    succeed(softgen(&["man"]).arg(&folder));
    assert!(
        fs::read_to_string(folder.join("softgen-matrix.1"))
            .unwrap()
            .contains("junit")
    );
}

#[test]
fn a_fault_fails_a_checked_run_whose_command_succeeds() {
    if let Ok(count) = std::env::var("WORK_ITEMS") {
        let gpu = Gpu::new(&std::env::var("SOFTGEN_DEVICE").unwrap());
        let kernel = gpu.kernel(
            "kernel void k(global int *p) { p[get_global_id(0)] = 1; }",
            "",
        );
        return kernel.run(&[&gpu.zeroed::<i32>(64)], &[count.parse().unwrap()], None);
    }
    let folder = fresh_folder("checked-run");
    let run = |options: &[&str], work_items| {
        let mut command = softgen(options);
        command
            .arg(std::env::current_exe().unwrap())
            .arg("a_fault_fails_a_checked_run");
        outcome(
            command
                .env("SOFTGEN_RECORDS", "records.jsonl")
                .env(CHILD, "run")
                .env("WORK_ITEMS", work_items)
                .current_dir(&folder),
        )
    };
    let findings =
        || json(&fs::read_to_string(folder.join("report.json")).unwrap())["findings"].take();

    assert_eq!(run(&["run"], "65").0, Some(0));
    assert_eq!(run(&["run", "--report", "report.json"], "64").0, Some(0));
    assert_eq!(findings(), serde_json::json!([]));
    assert_eq!(run(&["run", "--report", "report.json"], "65").0, Some(1));
    assert_eq!(findings()[0]["kernel"], "k");

    let (status, printed) = run(&["matrix", "--check", "--device", "gen7"], "65");
    // Both subcommands collect records for themselves, and pass them on to the user's file.
    let records = read_records(&folder.join("records.jsonl"));
    let count = |is_wanted: fn(&&Record) -> bool| records.iter().filter(is_wanted).count();
    assert_eq!(
        count(|record| matches!(record, Record::KernelLoaded { .. })),
        4
    );
    assert_eq!(count(|record| matches!(record, Record::Finding(_))), 2);
    assert_eq!(status, Some(1));
    let message = findings()[0]["message"].as_str().unwrap().to_owned();
    assert!(
        printed.stdout.contains("failed the check") && printed.stdout.contains(&message),
        "{printed:?}"
    );
}
