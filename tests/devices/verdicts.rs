//! Tests that `run --check` and `matrix` miss no failure of their command, and invent none.

use crate::common::*;
use crate::{json, outcome};
use std::path::Path;
use std::process::Command;
use std::{env, fs, ptr};

/// The program under `run` and `matrix`. In an ordinary run of the tests it is correct.
#[test]
fn client() {
    let steps = env::var("STEPS").unwrap_or_else(|_| "correct".into());
    let gpu = Gpu::on(devices()[0]);
    let buffer = gpu.zeroed::<i32>(4);
    let kernel = gpu.kernel("kernel void k(global int *p, int i) {\n p[i] = 1;\n}", "");
    for step in steps.split(' ') {
        match step {
            "correct" => kernel.run(&[&buffer, &0], &[1], None),
            "overrun" => kernel.run(&[&buffer, &4], &[1], None),
            "query" => assert!(try_info::<u8>(clGetDeviceInfo, gpu.device, 0x4000).is_err()),
            "complain" => println!("clGetDeviceInfo failed"),
            "fail" => std::process::exit(3),
            "uncompilable" => {
                let source = "kernel void k(global uint *p) {
                    volatile uint huge[1 << 29]; huge[p[0]] = 1; p[0] = huge[p[1]]; }";
                let _ = gpu.kernel(source, "").try_run(&[&buffer], &[1], None);
                std::process::exit(0);
            }
            // SAFETY: the handles are valid.
            "cancel" => unsafe {
                let gate = created(|error| clCreateUserEvent(gpu.context, error)).unwrap();
                clEnqueueMarkerWithWaitList(gpu.queue, 1, &gate, ptr::null_mut());
                clSetUserEventStatus(gate, -1);
                clFinish(gpu.queue);
            },
            "hide" => hide(),
            "clean" => fs::remove_file(env::var("SOFTGEN_RECORDS").unwrap()).unwrap(),
            other => panic!("there is no step {other}"),
        }
    }
}

/// Does what a daemon does. Only root can become another user, so others give up the file instead.
fn hide() {
    use std::os::unix::fs::PermissionsExt;
    let read_only = fs::Permissions::from_mode(0o400);
    fs::set_permissions(env::var("SOFTGEN_RECORDS").unwrap(), read_only).unwrap();
    env::set_current_dir("/").unwrap();
    // SAFETY: the calls take no pointers, and the test uses none of these descriptors again.
    unsafe {
        libc::setuid(65534);
        for descriptor in 2..256 {
            libc::close(descriptor);
        }
    }
}

fn softgen(folder: &Path, options: &str, steps: &str) -> Command {
    let mut command = crate::softgen(&options.split(' ').collect::<Vec<_>>());
    command
        .args(["-d", "gen9@neo", "--"])
        .arg(env::current_exe().unwrap())
        .args(["verdicts::client", "--exact", "--nocapture"])
        .envs([(CHILD, "verdicts"), ("STEPS", steps)])
        .current_dir(folder);
    command
}

#[test]
fn a_failed_command_fails_unless_the_program_cancelled_it() {
    let folder = fresh_folder("verdicts-commands");
    for options in ["run --check", "matrix"] {
        let (status, printed) = outcome(&mut softgen(&folder, options, "uncompilable"));
        assert_eq!(status, Some(1), "{printed:?}");
        let all = printed.stdout + &printed.stderr;
        assert!(all.contains("a command failed: CL_"), "{all}");
        succeed(&mut softgen(&folder, options, "cancel"));
    }
}

#[test]
fn findings_arrive_from_a_command_that_hides() {
    let folder = fresh_folder("verdicts-hiding");
    for steps in ["correct hide overrun", "overrun clean", "clean overrun"] {
        let (status, printed) = outcome(&mut softgen(&folder, "run --check", steps));
        assert_eq!(status, Some(1), "{steps}: {printed:?}");
        assert!(printed.stderr.contains("<source>:2: p[i]"), "{printed:?}");

        let (status, printed) = outcome(&mut softgen(&folder, "matrix --check", steps));
        assert_eq!(status, Some(1), "{steps}: {printed:?}");
        let log = fs::read_to_string(folder.join("softgen-logs/0x1912@neo.check.jsonl"));
        assert!(log.unwrap().contains("out-of-bounds"));
    }
}

#[test]
fn run_needs_no_writable_folder() {
    let folder = fresh_folder("verdicts-read-only");
    for (options, expected) in [("run", 0), ("run --check", 1)] {
        let mut command = softgen(&folder, options, "overrun");
        for variable in ["HOME", "TMPDIR", "XDG_DATA_HOME", "SOFTGEN_CACHE_DIR"] {
            command.env(variable, "/dev/null");
        }
        let (status, printed) = outcome(&mut command);
        assert_eq!(status, Some(expected), "{printed:?}");
        assert!(printed.stdout.contains("1 passed"), "{printed:?}");
    }
}

#[test]
fn a_query_is_blamed_only_if_the_program_gives_up_over_it() {
    let folder = fresh_folder("verdicts-queries");
    for (steps, is_blamed) in [
        ("query fail", false),
        ("query complain correct fail", false),
        ("query complain fail", true),
    ] {
        let table = outcome(&mut softgen(&folder, "matrix", steps)).1.stdout;
        assert!(table.contains("failed with status 3"), "{table}");
        assert_eq!(table.contains("clGetDeviceInfo"), is_blamed, "{steps}");
    }
    for steps in ["query", "query correct fail"] {
        let printed = outcome(&mut softgen(&folder, "matrix --json", steps)).1;
        assert!(json(&printed.stdout)["results"][0]["first_error"].is_null());
    }
}
