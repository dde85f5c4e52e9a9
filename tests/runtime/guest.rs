//! Tests how the driver behaves in its host's process: at `fork` and `exit`, with signals, in its
//! use of memory and in what it logs.

use crate::calls::*;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

/// Returns whether a command and its callback run without a wait, which takes both of the
/// scheduler's kinds of thread.
fn runs_in_the_background(gpu: &Gpu) -> bool {
    let gate = Event::user(gpu);
    let done = native(gpu.queue, &[gate.0], || ()).watch(CL_COMPLETE);
    gate.set(CL_COMPLETE);
    done.recv_timeout(TIMEOUT) == Ok(CL_COMPLETE)
}

#[test]
fn a_forked_child_works_and_leaves_running_commands_to_its_parent() {
    in_child(&[], || {
        let gpu = Gpu::new(BDW);
        assert!(runs_in_the_background(&gpu));
        let buffer = gpu.buffer(&[3u8]);
        let (go_on, held) = mpsc::channel();
        let running = native(gpu.queue, &[], move || held.recv().unwrap());
        running.watch(CL_RUNNING).recv().unwrap();
        // SAFETY: the child only makes OpenCL calls, and ends without unwinding.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(TIMEOUT.as_secs() as u32);
                let works = running.wait() != CL_SUCCESS
                    && buffer.read() == [3]
                    && runs_in_the_background(&gpu);
                libc::_exit(i32::from(!works));
            }
            let mut status = -1;
            libc::waitpid(child, &mut status, 0);
            assert_eq!(status, 0);
        }
        go_on.send(()).unwrap();
        ok(running.wait());
    });
}

#[test]
fn exit_waits_briefly_for_a_running_command() {
    static EXITING: AtomicBool = AtomicBool::new(false);
    extern "C" fn announce() {
        EXITING.store(true, Ordering::SeqCst);
    }
    for (duration, printed) in [("20", "ended\n"), ("1000000", "")] {
        let output = in_child(&[("DURATION", duration)], || {
            let running = native(Gpu::new(BDW).queue, &[], move || {
                while !EXITING.load(Ordering::SeqCst) {
                    std::thread::sleep(Duration::from_millis(1));
                }
                std::thread::sleep(Duration::from_millis(duration.parse().unwrap()));
                eprintln!("ended");
            });
            running.watch(CL_RUNNING).recv().unwrap();
            // SAFETY: the function lives as long as the process.
            unsafe { libc::atexit(announce) };
        });
        output.inspect(|output| assert_eq!(output.stderr, printed));
    }
}

#[test]
fn exit_starts_no_command_that_nobody_waits_for() {
    // This is registered before the driver's own exit handler, so it runs after that.
    extern "C" fn at_exit() {
        let gpu = Gpu::new(BDW);
        native(gpu.queue, &[], || eprintln!("started"));
        std::thread::sleep(Duration::from_millis(50));
        eprintln!("done");
    }
    let output = in_child(&[], || {
        // SAFETY: the function lives as long as the process.
        unsafe { libc::atexit(at_exit) };
        assert!(runs_in_the_background(&Gpu::new(BDW)));
    });
    output.inspect(|output| assert_eq!(output.stderr, "done\n"));
}

#[test]
fn a_destructor_at_exit_can_still_wait_for_work() {
    extern "C" fn at_exit() {
        let gpu = Gpu::new(BDW);
        let other = native(queue(&gpu, 0), &[], || eprintln!("ran"));
        ok(marker(gpu.queue, &[other.0]).wait());
    }
    let output = in_child(&[], || {
        // SAFETY: the function lives as long as the process.
        unsafe { libc::atexit(at_exit) };
        assert!(runs_in_the_background(&Gpu::new(BDW)));
    });
    output.inspect(|output| assert_eq!(output.stderr, "ran\n"));
}

#[test]
fn a_destructor_at_exit_can_wait_for_a_callback() {
    static WATCH: std::sync::Mutex<Option<mpsc::Receiver<cl_int>>> = std::sync::Mutex::new(None);
    extern "C" fn at_exit() {
        let watch = WATCH.lock().unwrap().take().unwrap();
        let late = native(Gpu::new(BDW).queue, &[], || ()).watch(CL_COMPLETE);
        for watch in [watch, late] {
            eprintln!("{:?}", watch.recv_timeout(TIMEOUT));
        }
    }
    let output = in_child(&[], || {
        // SAFETY: the function lives as long as the process.
        unsafe { libc::atexit(at_exit) };
        let gpu = Gpu::new(BDW);
        // The second command starts only after the driver's own exit handler has given up waiting.
        native(gpu.queue, &[], || {
            std::thread::sleep(Duration::from_millis(600))
        });
        *WATCH.lock().unwrap() = Some(native(gpu.queue, &[], || ()).watch(CL_COMPLETE));
    });
    output.inspect(|output| assert_eq!(output.stderr, "Ok(0)\nOk(0)\n"));
}

#[test]
fn the_drivers_threads_take_none_of_the_hosts_signals() {
    in_child(&[], || {
        assert!(runs_in_the_background(&Gpu::new(BDW)));
        assert_eq!(threads_block_signals("softgen-"), [true; 2]);
    });
}

#[test]
fn a_signal_does_not_cut_a_wait_short() {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    extern "C" fn handler(_: i32) {
        INTERRUPTED.store(true, Ordering::SeqCst);
    }
    in_child(&[], || {
        let gpu = Gpu::new(BDW);
        let gate = Event::user(&gpu);
        // SAFETY: the handler only sets a flag. Without SA_RESTART, system calls give EINTR.
        let waiter = unsafe {
            let action = libc::sigaction {
                sa_sigaction: handler as *const () as usize,
                ..std::mem::zeroed()
            };
            libc::sigaction(libc::SIGUSR1, &action, null_mut());
            libc::pthread_self()
        };
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for _ in 0..20 {
                    std::thread::sleep(Duration::from_millis(1));
                    // SAFETY: the waiter outlives this scope.
                    unsafe { libc::pthread_kill(waiter, libc::SIGUSR1) };
                }
                gate.set(CL_COMPLETE);
            });
            ok(gate.wait());
            assert!(gate.status() == CL_COMPLETE && INTERRUPTED.load(Ordering::SeqCst));
        });
    });
}

#[test]
fn memory_stays_flat() {
    let resident_pages = || {
        let text = std::fs::read_to_string("/proc/self/statm").unwrap();
        text.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
    };
    in_child(&[], || {
        // With huge pages, one more thread's stack or a merge by Linux would add 2 MiB at once.
        // SAFETY: the call takes only numbers.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1usize, 0usize, 0usize, 0usize) };
        let long_lived = Gpu::new(SKL_NEO);
        let out_of_order = queue(&long_lived, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let cycles = |count| {
            for _ in 0..count {
                let gpu = Gpu::new(SKL_NEO);
                let buffer = gpu.buffer(&[0u8; 64]);
                let gate = Event::user(&gpu);
                fill(gpu.queue, buffer.raw, [0, 64], 1, &[gate.0])
                    .unwrap()
                    .on(CL_COMPLETE, |_, _| ());
                gate.set(CL_COMPLETE);
                gpu.finish();
                marker(out_of_order, &[marker(long_lived.queue, &[]).0]);
            }
            resident_pages()
        };
        let warm = cycles(2000);
        let later = cycles(8000);
        assert!(later < warm + 64, "{warm} pages grew to {later}");
    });
}

#[test]
fn an_error_is_logged_with_its_call_and_limit_only_on_request() {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("runtime.log");
    let line = "softgen: warn: clCreateSubBuffer: CL_MISALIGNED_SUB_BUFFER_OFFSET: origin 4 is no multiple of this device's 128\n";
    for (filter, path, on_stderr, in_file) in [
        ("error", "", "", ""),
        ("warn", "", line, ""),
        ("warn", file.to_str().unwrap(), "", line),
    ] {
        let output = in_child(
            &[("SOFTGEN_LOG", filter), ("SOFTGEN_LOG_FILE", path)],
            || {
                std::fs::write(&file, "").unwrap();
                sub_buffer(Gpu::new(BDW).zeroed::<u8>(8).raw, 0, 4, 4).unwrap_err();
            },
        );
        if let Some(output) = output {
            assert_eq!(
                (&*output.stderr, &*std::fs::read_to_string(&file).unwrap()),
                (on_stderr, in_file)
            );
        }
    }
}
