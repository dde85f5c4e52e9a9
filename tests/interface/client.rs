//! The OpenCL program that the other tests run. It is this executable, started for one test.

use crate::common::*;
use std::ptr::{null, null_mut};

pub const TEST_NAME: &str = "client::plays_its_scenario";

const CORRECT: &str = "kernel void k(global int *p) { p[get_global_id(0)] = 7; }";

/// Plays the scenario that the parent names. In an ordinary run of the tests it plays `correct`.
#[test]
fn plays_its_scenario() {
    let gpu = Gpu::on(devices()[0]);
    match std::env::var(CHILD).as_deref().unwrap_or("correct") {
        "correct" => run_correct_kernel(&gpu),
        "faults" => make_each_fault(&gpu),
        "api-error" => {
            // A failed query comes first, and must not be taken for the cause.
            assert!(try_info::<u8>(clGetDeviceInfo, gpu.device, 0x4000).is_err());
            let kernel = gpu.kernel(CORRECT, "");
            kernel.run(&[&gpu.zeroed::<i32>(4096)], &[4096], Some(&[4096]));
        }
        "failed-query" => drop(info_text(clGetDeviceInfo, gpu.device, 0x4000)),
        "build-error" => drop(gpu.build("#warning first\n#error second", "")),
        "hang" => {
            let source = "kernel void k(volatile global int *p) { while (*p == 0); }";
            gpu.kernel(source, "")
                .run(&[&gpu.zeroed::<i32>(1)], &[1], None);
        }
        other => panic!("there is no scenario {other}"),
    }
}

fn run_correct_kernel(gpu: &Gpu) {
    // The launch is large enough to be shared among threads.
    const COUNT: usize = 1 << 16;
    let buffer = gpu.zeroed::<i32>(COUNT);
    gpu.kernel(CORRECT, "").run(&[&buffer], &[COUNT], None);
    assert_eq!(buffer.read(), vec![7; COUNT]);
    println!(
        "\ndevice: {}",
        info_text(clGetDeviceInfo, gpu.device, CL_DEVICE_NAME)
    );
    println!("process: {}", std::process::id());
}

/// Makes each kind of finding, except `hang` and `incomplete`, and succeeds all the same.
fn make_each_fault(gpu: &Gpu) {
    let run = |body: &str, buffer: cl_mem| {
        let source = format!(
            "kernel void k(global int *p) {{\n local int tile[2]; int i = get_global_id(0);\n {body}\n}}"
        );
        gpu.kernel(source, "").run(&[&buffer], &[2], Some(&[2]));
    };
    // None of these buffers is released, which is the leak.
    let buffer = |flags| {
        // SAFETY: the context is valid, and the flags call for no host pointer.
        created(|e| unsafe { clCreateBuffer(gpu.context, flags, 16, null_mut(), e) }).unwrap()
    };
    let plain = buffer(CL_MEM_READ_WRITE);
    run("p[i + 4] = 1;", plain);
    run(
        "if (i == 0) *(global int *)((global char *)p + 1) = 1;",
        plain,
    );
    run("p[i] = tile[i];", plain);
    run("p[0] = i;", plain);
    run("if (i == 0) barrier(CLK_LOCAL_MEM_FENCE);", plain);
    run("p[i] = 2;", buffer(CL_MEM_READ_ONLY));
    run("p[i] += 3;", buffer(CL_MEM_WRITE_ONLY));
    // SAFETY: the handles are valid, and the mapping is never accessed.
    created(|e| unsafe {
        clEnqueueMapBuffer(
            gpu.queue,
            plain,
            CL_TRUE,
            CL_MAP_WRITE,
            0,
            16,
            0,
            null(),
            null_mut(),
            e,
        )
    })
    .unwrap();
    run("p[i] = 4;", plain);
}
