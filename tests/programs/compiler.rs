//! The compiler's process: how it fails, and how it lives beside the host.

use crate::common::*;
use crate::support::*;
use std::fs;
use std::os::fd::AsRawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

// `cl-sys` lacks this function, and the loader does not pass `clUnloadCompiler` on.
unsafe extern "C" {
    fn clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int;
}

const NO_CACHE: &[(&str, &str)] = &[("SOFTGEN_CACHE_DIR", "off")];

/// Returns the live compilers that this process started. They inherit a variable that names it.
fn own_compilers() -> Vec<i32> {
    let mark = format!("COMPILER_OF={}\0", std::process::id());
    let is_own = |id: &i32| {
        let read = |name| {
            String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{name}")).unwrap_or_default())
                .into_owned()
        };
        read("cmdline").contains("__compiler") && read("environ").contains(&mark)
    };
    let ids = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(is_own).collect()
}

fn mark_compilers() {
    // SAFETY: the child runs one test, and the driver has started no thread yet.
    unsafe { std::env::set_var("COMPILER_OF", std::process::id().to_string()) };
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn kill(id: i32) {
    // SAFETY: the process is a compiler that this test started.
    assert_eq!(unsafe { libc::kill(id, libc::SIGKILL) }, 0);
}

#[test]
fn a_crash_is_a_build_error() {
    let gpu = Gpu::new(BDW);
    for (command, words) in [
        ("crash", "crashed with SIG"),
        ("llvm_fatal_error", "failed in LLVM"),
    ] {
        let program = gpu.program(format!("#pragma clang __debug {command}\n"));
        assert_refused(&program, "", CL_BUILD_PROGRAM_FAILURE, words);
    }
    assert_eq!(stored_value(&gpu.build(STORE_SEVEN, "")), 7);
}

#[test]
fn a_missing_or_wrong_compiler_is_named() {
    for (path, words) in [
        ("/no/such/softgen", "missing"),
        ("/bin/false", "cannot start"),
        ("/bin/true", "without an answer"),
    ] {
        in_child(&[("SOFTGEN_COMPILER", path)], || {
            assert_refused(
                &Gpu::new(BDW).program(STORE_SEVEN),
                "",
                CL_BUILD_PROGRAM_FAILURE,
                words,
            );
        });
    }
}

#[test]
fn one_compiler_serves_until_it_is_killed_or_unloaded() {
    in_child(NO_CACHE, || {
        mark_compilers();
        let gpu = Gpu::new(BDW);
        assert_eq!(evaluate(&gpu, "", "1", ""), 1);
        let first = own_compilers();
        assert_eq!(evaluate(&gpu, "", "2", ""), 2);
        assert!(first.len() == 1 && own_compilers() == first);
        // SAFETY: a null status is allowed.
        let found = unsafe { libc::waitpid(-1, null_mut(), libc::WNOHANG) };
        assert_eq!(found, -1, "the host has a child");

        kill(first[0]);
        assert_eq!(evaluate(&gpu, "", "3", ""), 3);
        // SAFETY: the platform is valid.
        ok(unsafe { clUnloadPlatformCompiler(gpu.info(CL_DEVICE_PLATFORM)) });
        wait_until(|| own_compilers().is_empty());

        // This takes minutes to expand.
        let levels = (1..40).map(|n| format!("#define M{n} M{0}+M{0}\n", n - 1));
        let endless = format!(
            "#define M0 1\n{}#if M39\n#endif",
            levels.collect::<String>()
        );
        std::thread::scope(|scope| {
            scope.spawn(|| {
                assert_refused(
                    &gpu.program(&endless),
                    "",
                    CL_BUILD_PROGRAM_FAILURE,
                    "killed",
                )
            });
            // The process that the driver spawns has one thread; the one that serves has two.
            let serves = |id: &i32| {
                fs::read_dir(format!("/proc/{id}/task")).is_ok_and(|tasks| tasks.count() == 2)
            };
            wait_until(|| own_compilers().iter().any(serves));
            own_compilers().into_iter().filter(serves).for_each(kill);
        });
    });
}

#[test]
fn the_host_may_fork_ignore_children_and_reuse_descriptors() {
    in_child(NO_CACHE, || {
        let gpu = Gpu::new(BDW);
        let builds = |name: &str| {
            (0..5).all(|n| {
                let program = gpu.build(format!("kernel void {name}{n}(void) {{}}"), "");
                info_text(clGetProgramInfo, program.raw, CL_PROGRAM_KERNEL_NAMES)
                    == format!("{name}{n}")
            })
        };
        assert!(builds("before"));
        // SAFETY: no other thread holds a lock, and the child ends without unwinding.
        unsafe {
            let child = libc::fork();
            let mut status = -1;
            if child == 0 {
                // A panic would end the child's only thread, and so the child, with status 0.
                let built = catch_unwind(AssertUnwindSafe(|| builds("child")));
                libc::_exit(i32::from(!built.unwrap_or(false)));
            }
            assert!(builds("parent"));
            libc::waitpid(child, &mut status, 0);
            assert_eq!(status, 0);
        }

        let folder = fresh_folder("programs-descriptors");
        let path = folder.canonicalize().unwrap().join("host-file");
        let file = fs::File::create(&path).unwrap();
        // SAFETY: the test owns no other descriptor in this range, and the driver must cope.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            (3..20).for_each(|number| _ = libc::dup2(file.as_raw_fd(), number));
        }
        assert!(builds("after"));
        assert!((3..20).all(|number| {
            fs::read_link(format!("/proc/self/fd/{number}")).is_ok_and(|link| link == path)
        }));
        assert_eq!(path.metadata().unwrap().len(), 0);
    });
}
