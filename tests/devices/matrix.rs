//! Tests `softgen matrix`: its table, shards, time-outs and output files.

use crate::common::*;
use crate::{json, outcome, refusal, stdout};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

fn matrix(folder: &Path, options: &str, script: &str) -> Command {
    let mut command = crate::softgen(&["matrix"]);
    command
        .args(options.split(' '))
        .args(["--", "sh", "-c", script]);
    command.current_dir(folder);
    command
}

#[test]
fn the_table_names_the_limit_that_a_device_hit() {
    // Under the matrix, this test is the program that is run.
    if std::env::var_os("SOFTGEN_LOG_FILE").is_some() {
        let gpu = Gpu::new(&std::env::var("SOFTGEN_DEVICE").unwrap());
        assert!(try_info::<u8>(clGetDeviceInfo, gpu.device, 0x4000).is_err());
        let kernel = gpu.kernel(
            "kernel void k(global int *p) { p[get_global_id(0)] = 1; }",
            "",
        );
        return kernel.run(&[&gpu.zeroed::<i32>(512)], &[512], Some(&[512]));
    }
    let folder = fresh_folder("matrix-table");
    let mut command = matrix(
        &folder,
        "-d gen9 -d gen9@neo -j 2",
        "\"$0\" the_table_names_the_limit",
    );
    command
        .arg(std::env::current_exe().unwrap())
        .env(CHILD, "matrix");
    let (status, printed) = outcome(&mut command);
    assert_eq!(status, Some(1), "{printed:?}");
    let lines: Vec<&str> = printed.stdout.lines().collect();
    assert!(
        lines[1].starts_with("0x1912@beignet  passed") && !lines[1].contains("CL_"),
        "{lines:?}"
    );
    for part in [
        "0x1912@neo",
        "failed",
        "clEnqueueNDRangeKernel",
        "512",
        "256",
    ] {
        assert!(lines[2].contains(part), "{lines:?}");
    }
    let log = fs::read_to_string(folder.join("softgen-logs/0x1912@neo.log")).unwrap();
    assert!(log.contains("test result: FAILED"), "{log}");
}

#[test]
fn shards_share_out_the_distinct_devices() {
    let folder = fresh_folder("matrix-shards");
    let mut seen = Vec::new();
    for shard in 1..=3 {
        let options = format!("--json --jobs 4 --shard {shard}/3");
        let report =
            json(&succeed(&mut matrix(&folder, &options, "printf $SOFTGEN_DEVICE")).stdout);
        for result in report["results"].as_array().unwrap() {
            assert_eq!(result["output"], result["device"]);
            seen.push(result["device"].to_string());
        }
    }
    let distinct = json(&stdout(&["list", "--distinct", "--json"]));
    let mut all: Vec<String> = distinct
        .as_array()
        .unwrap()
        .iter()
        .map(|d| d["spec"].to_string())
        .collect();
    for spec in [
        "0x0166@beignet",
        "0x0412@beignet",
        "0x1912@beignet-1.4",
        "0x4905@neo",
    ] {
        assert!(all.contains(&format!("{spec:?}")), "{all:?}");
    }
    seen.sort();
    all.sort();
    assert_eq!(seen, all);
    assert!(refusal(&mut matrix(&folder, "--shard 0/3", "true")).contains("from 1 to N"));
}

#[test]
fn output_stays_text_in_xml_and_json() {
    let folder = fresh_folder("matrix-text");
    let script = r#"printf '</system-out> & ]]> "\033[1m\377'; exit 3"#;
    let (status, printed) = outcome(&mut matrix(&folder, "-d gen8 --json --junit j.xml", script));
    assert_eq!(status, Some(1));
    let result = &json(&printed.stdout)["results"][0];
    assert_eq!(result["output"], "</system-out> & ]]> \"\u{1b}[1m\u{fffd}");
    assert_eq!(result["exit_status"], 3);

    let xml = fs::read_to_string(folder.join("j.xml")).unwrap();
    for part in [
        r#"tests="1""#,
        r#"failures="1""#,
        r#"name="0x1616@beignet Intel(R) HD Graphics 5500"#,
        r#"<failure message="failed with status 3"/>"#,
        "<system-out>&lt;/system-out&gt; &amp; ]]&gt; &quot;\u{fffd}[1m\u{fffd}</system-out>",
    ] {
        assert!(xml.contains(part), "{xml}");
    }
}

#[test]
fn a_time_out_ends_all_that_the_command_started() {
    // The sleepers are a child, one in another process group, an orphan in another session, and
    // such an orphan without the environment. The device that passes leaves a daemon behind.
    let script = r#"
        sleeper='echo $$ >> $0; exec sleep 600'
        case $SOFTGEN_DEVICE in *0166*) setsid -f sh -c "$sleeper" daemon; exit; esac
        sh -c "$sleeper" pids &
        timeout 600 sh -c "$sleeper" pids &
        setsid -f sh -c "$sleeper" pids
        env -i setsid -f sh -c "$sleeper" pids
        wait"#;
    let is_alive =
        |pid: &str| fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty());
    for jobs in [1, 3] {
        // On a busy machine the time may be up before the shell has started everything.
        let all_started = [1, 5, 25].into_iter().any(|seconds| {
            let folder = fresh_folder("matrix-time-out");
            let options = format!("-d gen7 -d gen8 -d gen9 -j {jobs} --timeout {seconds}");
            let (status, printed) = outcome(&mut matrix(&folder, &options, script));
            let read = |file| fs::read_to_string(folder.join(file)).unwrap_or_default();
            let (pids, daemon) = (read("pids"), read("daemon"));
            let daemon_was_spared = Command::new("sh")
                .args(["-c", "kill $0", daemon.trim()])
                .status()
                .unwrap()
                .success();
            assert_eq!(status, Some(1));
            assert!(printed.stdout.contains("timed out"), "{printed:?}");
            let start = Instant::now();
            while pids.lines().any(is_alive) {
                assert!(start.elapsed().as_secs() < 20, "one of {pids} lives on");
                std::thread::sleep(Duration::from_millis(10));
            }
            daemon_was_spared && pids.lines().count() == 8
        });
        assert!(all_started);
    }
}

#[test]
fn the_table_names_the_error_in_a_failed_build() {
    if std::env::var_os("SOFTGEN_LOG_FILE").is_some() {
        let gpu = Gpu::new(&std::env::var("SOFTGEN_DEVICE").unwrap());
        gpu.build("#warning first\nkernel void k(global double *p) {}", "");
        return;
    }
    let script = "\"$0\" the_table_names_the_error";
    let mut command = matrix(&fresh_folder("matrix-build"), "-d gen12", script);
    command
        .arg(std::env::current_exe().unwrap())
        .env(CHILD, "matrix");
    let table = outcome(&mut command).1.stdout;
    let row = table.lines().nth(1).unwrap();
    assert!(
        row.contains("CL_BUILD_PROGRAM_FAILURE: <source>:2:") && row.contains("cl_khr_fp64"),
        "{table}"
    );
}

#[test]
fn a_failed_seed_is_traced_to_its_freedom() {
    let folder = fresh_folder("matrix-vary");
    // One device fails anyway. On the other, `order` breaks seed 2, and only all freedoms seed 3.
    let script =
        "case $SOFTGEN_DEVICE/$SOFTGEN_VARY in 0x0166*/* | */2 | */2:order | */3) exit 1; esac";
    fs::write(folder.join("known.toml"), "").unwrap();
    let options = "-d gen12 -d gen7 --vary 3 --hang-after 5 --find-nan --suppress known.toml -j 2 \
        --json --junit out.xml";
    let (status, printed) = outcome(matrix(&folder, options, script).env("SOFTGEN_VARY", "2"));
    assert_eq!(status, Some(1), "{printed:?}");
    let report = json(&printed.stdout);
    let results = report["results"].as_array().unwrap();
    let summary =
        |it: &serde_json::Value| format!("{} {} {}", it["vary"], it["passed"], it["freedoms"]);
    let summaries: Vec<_> = results.iter().map(summary).collect();
    let expected = [
        "null true []",
        r#""1" true []"#,
        r#""2" false ["order"]"#,
        r#""3" false []"#,
        "null false []",
    ];
    assert_eq!(summaries[..5], expected);
    assert!(results.len() == 8 && results[5]["repeat"].is_null());
    assert!(
        results[3]["repeat"]
            .as_str()
            .unwrap()
            .contains(" --vary 3 -- ")
    );

    let repeat = results[2]["repeat"].as_str().unwrap();
    assert!(repeat.contains("--hang-after=5") && repeat.contains(" --vary 2:order -- "));
    let suppress = format!("--suppress={}", folder.join("known.toml").display());
    assert!(repeat.contains(" --find-nan ") && repeat.contains(&suppress));
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("softgen() {{ \"$0\" \"$@\"; }}; {repeat}")]);
    shell.arg(softgen()).env("SOFTGEN_DRIVER", driver());
    assert_eq!(outcome(&mut shell).0, Some(1));

    let xml = fs::read_to_string(folder.join("out.xml")).unwrap();
    assert!(xml.contains("the freedom `order` breaks the program; to repeat it, run: softgen run"));
    assert!(
        folder
            .join("softgen-logs/0x9a49@neo.vary-2.order.log")
            .exists()
    );
    for (options, cause) in [
        ("--vary 1:time", "is no freedom"),
        ("--vary 1001", "1000 seeds"),
    ] {
        assert!(refusal(&mut matrix(&folder, options, "true")).contains(cause));
    }
}
