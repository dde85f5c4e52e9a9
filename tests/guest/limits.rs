//! Hosts under `ulimit`.

use crate::common::*;
use crate::{NO_CACHE, evaluate};
use std::ptr::{null, null_mut};

const MEMORY_LIMITS: [(libc::__rlimit_resource_t, &str); 2] =
    [(libc::RLIMIT_AS, "VmSize:"), (libc::RLIMIT_DATA, "VmData:")];

fn set_limit(resource: libc::__rlimit_resource_t, value: u64) {
    let limit = libc::rlimit {
        rlim_cur: value,
        rlim_max: value,
    };
    // SAFETY: `limit` is valid.
    assert_eq!(unsafe { libc::setrlimit(resource, &limit) }, 0);
}

/// Limits one kind of memory to `room` bytes more than the process has.
fn leave_room((resource, field): (libc::__rlimit_resource_t, &str), room: u64) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|word| *word != field);
    let used: u64 = words.nth(1).unwrap().parse().unwrap();
    set_limit(resource, (used << 10) + room);
}

#[test]
fn workers_leave_most_of_a_memory_limit_to_the_host() {
    for limit in MEMORY_LIMITS {
        in_child(&[("SOFTGEN_THREADS", "64"), ("LIMIT", limit.1)], || {
            leave_room(limit, 2 << 30);
            let gpu = Gpu::new(SKL_NEO);
            let source = "kernel void k(global float *x) { x[get_global_id(0)] += sin(x[0]); }";
            let (kernel, values) = (gpu.kernel(source, ""), gpu.zeroed::<f32>(1 << 22));
            (0..5).for_each(|_| kernel.run(&[&values], &[1 << 22], None));
            assert!(!threads_block_signals("softgen-worker").is_empty());
            // SAFETY: the context is valid, and the flags call for no host pointer.
            created(|e| unsafe { clCreateBuffer(gpu.context, 0, 1 << 30, null_mut(), e) }).unwrap();
        });
    }
}

#[test]
fn a_call_fails_when_memory_runs_out_and_the_host_recovers() {
    for limit in MEMORY_LIMITS {
        // With one heap, the test has no large one of its own to fill first.
        in_child(&[("MALLOC_ARENA_MAX", "1"), ("LIMIT", limit.1)], || {
            let gpu = Gpu::new(SKL_NEO);
            let count = gpu.zeroed::<u32>(1);
            let kernel = gpu.kernel("kernel void k(global uint *count) { ++*count; }", "");
            kernel.run(&[&count], &[1], None);
            leave_room(limit, 100 << 20);
            // SAFETY: the handles are valid, and each list has one element.
            unsafe {
                let gate = created(|e| clCreateUserEvent(gpu.context, e)).unwrap();
                let launch = || {
                    let (queue, kernel, none) = (gpu.queue, kernel.raw, null());
                    clEnqueueNDRangeKernel(queue, kernel, 1, none, &1, none, 1, &gate, null_mut())
                };
                // The host takes most of the room, and gives it back for the kernel's stack.
                let ballast = std::hint::black_box(Vec::<u8>::with_capacity(96 << 20));
                let accepted = (0..).take_while(|_| launch() == CL_SUCCESS).count();
                assert_eq!(launch(), CL_OUT_OF_HOST_MEMORY);
                drop(ballast);
                ok(clSetUserEventStatus(gate, CL_COMPLETE));
                gpu.finish();
                assert_eq!(count.read(), [accepted as u32 + 1]);
            }
        });
    }
}

#[test]
fn the_compiler_fits_into_a_small_address_space() {
    in_child(&[NO_CACHE, ("MALLOC_ARENA_MAX", "1")], || {
        set_limit(libc::RLIMIT_AS, 320 << 20);
        assert_eq!(evaluate(&Gpu::new(BDW), "", "4"), 4);
    });
}

#[test]
fn no_file_of_the_driver_passes_the_limit_on_size() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/guest-file-size.log");
    let variables = [
        ("SOFTGEN_LOG", "debug"),
        ("SOFTGEN_LOG_FILE", file),
        ("SOFTGEN_RECORDS", file),
    ];
    in_child(&variables, || {
        set_limit(libc::RLIMIT_FSIZE, 0);
        assert_eq!(evaluate(&Gpu::new(BDW), "", "5"), 5);
    });
}
