//! Running kernels neither disturbs the host process nor depends on its state.

use crate::common::*;
use std::process::Command;
use std::time::{Duration, Instant};

const SQUARES: &str =
    "kernel void k(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }";

/// Runs a launch that is large enough for the worker threads to take part, and checks its result.
fn check_squares(kernel: &Kernel) {
    const COUNT: u32 = 1 << 20;
    let out = kernel.gpu.zeroed::<u32>(COUNT as usize);
    kernel.run(&[&out], &[COUNT as usize], None);
    assert!(
        out.read()
            .into_iter()
            .eq((0..COUNT).map(|i| i.wrapping_mul(i)))
    );
}

#[test]
fn the_probes_pass() {
    let probes = fresh_folder("probes").join("probes");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/probes/probes.c");
    succeed(
        Command::new("cc")
            .args([source, "-lOpenCL", "-lpthread", "-ldl", "-lm", "-o"])
            .arg(&probes),
    );
    for spec in [IVB, SKL, SKL_NEO, DG1] {
        let mut all = Command::new(&probes);
        let printed = succeed(
            all.arg("all")
                .env("SOFTGEN_DEVICE", spec)
                .env_remove("SOFTGEN_CACHE_DIR"),
        );
        assert!(
            printed.stdout.ends_with("23 passed, 0 failed\n"),
            "{spec}: {}",
            printed.stdout
        );
    }
}

#[test]
fn denormals_follow_the_device_and_the_options() {
    for (spec, options, expected) in [
        (BDW, "", 0.0),
        (SKL_NEO, "", f32::MIN_POSITIVE / 4.0),
        (SKL_NEO, "-cl-denorms-are-zero", 0.0),
    ] {
        let gpu = Gpu::new(spec);
        let value = gpu.buffer(&[f32::MIN_POSITIVE]);
        gpu.kernel("kernel void k(global float *x) { *x *= 0.25f; }", options)
            .run(&[&value], &[1], None);
        assert_eq!(value.read(), [expected], "{spec}");
    }
}

#[test]
fn the_floating_point_mode_of_the_host_is_neither_used_nor_changed() {
    const UPWARD: i32 = if cfg!(target_arch = "x86_64") {
        0x800
    } else {
        0x40_0000
    };
    const DIVIDE_BY_ZERO: i32 = if cfg!(target_arch = "x86_64") { 4 } else { 2 };
    const INEXACT: i32 = if cfg!(target_arch = "x86_64") {
        0x20
    } else {
        0x10
    };
    unsafe extern "C" {
        safe fn feclearexcept(exceptions: i32) -> i32;
        safe fn fedisableexcept(exceptions: i32) -> i32;
        safe fn fesetround(mode: i32) -> i32;
        safe fn feenableexcept(exceptions: i32) -> i32;
        safe fn fetestexcept(exceptions: i32) -> i32;
    }
    in_child(&[], || {
        let gpu = Gpu::new(BDW);
        let kernel = gpu.kernel(
            "kernel void k(global float *x) { x[0] += x[1]; x[1] /= x[2]; }",
            "",
        );
        fesetround(UPWARD);
        feclearexcept(INEXACT);
        feenableexcept(DIVIDE_BY_ZERO | INEXACT);
        // Later launches run on this very thread.
        for _ in 0..10 {
            let values = gpu.buffer(&[1.0f32, 1e-20, 0.0]);
            kernel.run(&[&values], &[1], None);
            assert_eq!(values.read(), [1.0, f32::INFINITY, 0.0]);
        }
        assert_eq!(fetestexcept(DIVIDE_BY_ZERO | INEXACT), 0);
        fedisableexcept(INEXACT);
        assert!(std::hint::black_box(1.0f32) + 1e-20 > 1.0);
    });
}

#[test]
fn huge_private_arrays_work_from_a_small_stack() {
    const LEN: u32 = 1 << 18;
    let source = "kernel void k(global uint *out, uint len) {
        uint own[1 << 18], id = get_global_id(0), sum = 0;
        for (uint i = 0; i < len; i++) own[i] = i ^ id;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < len; i += 4097) sum += own[i];
        out[id] = sum;
    }";
    let run = move || {
        let gpu = Gpu::new(SKL_NEO);
        let out = gpu.zeroed::<u32>(8);
        gpu.kernel(source, "").run(&[&out, &LEN], &[8], Some(&[4]));
        out.read()
    };
    let thread = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(run)
        .unwrap();
    let expected: Vec<u32> = (0..8)
        .map(|id| (0..LEN).step_by(4097).map(|i| i ^ id).sum())
        .collect();
    assert_eq!(thread.join().unwrap(), expected);
}

#[test]
fn a_forked_child_runs_kernels() {
    in_child(&[("SOFTGEN_THREADS", "3")], || {
        let gpu = Gpu::new(SKL_NEO);
        let kernel = gpu.kernel(SQUARES, "");
        check_squares(&kernel);
        let mut status = -1;
        // SAFETY: the child leaves through `_exit`, or through `abort` if its check fails.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(60);
                std::panic::set_hook(Box::new(|_| libc::abort()));
                check_squares(&kernel);
                libc::_exit(0);
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!(status, 0);
        check_squares(&kernel);
    });
}

#[test]
fn workers_start_late_and_block_signals() {
    in_child(&[("SOFTGEN_THREADS", "3")], || {
        let workers = || threads_block_signals("softgen-worker");
        let gpu = Gpu::new(SKL_NEO);
        let kernel = gpu.kernel(SQUARES, "");
        kernel.run(&[&gpu.zeroed::<u32>(1)], &[1], None);
        assert_eq!(workers().len(), 0);
        let start = Instant::now();
        while workers().len() < 2 && start.elapsed() < Duration::from_secs(60) {
            check_squares(&kernel);
        }
        assert_eq!(workers(), [true; 2]);
    });
}

#[test]
fn printf_stops_at_the_end_of_its_buffer() {
    let printed = in_child(&[], || {
        let gpu = Gpu::new(BDW);
        let source = r#"kernel void k(global int *failures) { if (printf("%1023s\n", "line")) atomic_inc(failures); }"#;
        let failures = gpu.zeroed::<i32>(1);
        gpu.kernel(source, "").run(&[&failures], &[1030], None);
        assert_eq!(failures.read(), [6]);
    });
    if let Some(Printed { stdout, .. }) = printed {
        assert_eq!(stdout.matches(" line\n").count(), 1024);
    }
}

#[test]
fn an_endless_chain_of_enqueues_counts_as_a_hang() {
    let printed = in_child(&[("SOFTGEN_HANG_AFTER", "1")], || {
        let gpu = Gpu::new(SKL);
        let flags = CL_QUEUE_ON_DEVICE
            | CL_QUEUE_ON_DEVICE_DEFAULT
            | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let list = [CL_QUEUE_PROPERTIES.into(), flags, 0];
        // SAFETY: the handles are valid, and the list ends with 0.
        created(|e| unsafe {
            clCreateCommandQueueWithProperties(gpu.context, gpu.device, list.as_ptr(), e)
        })
        .unwrap();
        let source = "void link(global int *count, int last, int copies) {
            if (++*count != last)
                for (int i = 0; i < copies; i++)
                    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1),
                                   ^{ link(count, last, copies); });
        }
        kernel void k(global int *count, int last, int copies) { link(count, last, copies); }";
        let kernel = gpu.build(source, "-cl-std=CL2.0").kernel("k");
        let run = |last: i32, copies: i32| {
            let count = gpu.zeroed::<i32>(1);
            let result = kernel.try_run(&[&count, &last, &copies], &[1], None);
            result.map(|()| count.read()[0])
        };
        let stopped = Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!([run(0, 1), run(0, 2), run(3, 1)], [stopped, stopped, Ok(3)]);
    });
    if let Some(Printed { stderr, .. }) = printed {
        assert!(
            stderr.contains("kernel `k` was stopped after 1s [hang]"),
            "{stderr}"
        );
    }
}
