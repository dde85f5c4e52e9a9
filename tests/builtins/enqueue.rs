//! Tests device-side enqueue: enqueued blocks, their events and their limits.

use crate::common::*;

/// Runs the kernel `k` for one work-item, with a default device queue of 16 KiB.
fn run(source: &str, results: usize) -> Result<Vec<i32>, cl_int> {
    let gpu = Gpu::new(SKL);
    let flags =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let properties = [
        CL_QUEUE_PROPERTIES.into(),
        flags,
        CL_QUEUE_SIZE.into(),
        16384,
        0,
    ];
    // SAFETY: the handles are valid, and the list ends with 0.
    let queue = created(|e| unsafe {
        clCreateCommandQueueWithProperties(gpu.context, gpu.device, properties.as_ptr(), e)
    })
    .unwrap();
    let output = gpu.zeroed::<i32>(results);
    let source = format!("#define NOW get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT\n{source}");
    let status = gpu
        .build(source, "-cl-std=CL2.0")
        .kernel("k")
        .try_run(&[&output], &[1], None);
    // SAFETY: this is the test's own reference.
    ok(unsafe { clReleaseCommandQueue(queue) });
    status.map(|()| output.read())
}

#[test]
fn a_block_gets_its_range_its_captures_and_local_memory() {
    let source = "constant int table[] = {100, 200};
    kernel void k(global int *out) {
        int factor = 3;
        constant int *second = table + 1;
        enqueue_kernel(NOW, ndrange_1D(1, 6, 4), ^(local void *memory) {
            local int *shared = memory;
            shared[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = *second + factor * shared[get_local_size(0) - 1 - get_local_id(0)];
        }, 16u);
        factor = 0;
        out[0] = get_kernel_work_group_size(^{ out[0] = 0; }) >= 256;
    }";
    assert_eq!(run(source, 7), Ok(vec![1, 212, 209, 206, 203, 218, 215]));
}

#[test]
fn an_event_completes_after_all_descendants() {
    let source = "void count_down(global int *out, int left) {
        out[0]++;
        if (left > 0)
            enqueue_kernel(NOW, ndrange_1D(1), ^{ count_down(out, left - 1); });
    }
    global ulong times[2], late[2];
    kernel void k(global int *out) {
        clk_event_t gate = create_user_event(), chain, marker;
        enqueue_kernel(NOW, ndrange_1D(1), 1, &gate, &chain, ^{ count_down(out, 2000); });
        capture_event_profiling_info(chain, CLK_PROFILING_COMMAND_EXEC_TIME, times);
        enqueue_marker(get_default_queue(), 1, &chain, &marker);
        enqueue_kernel(NOW, ndrange_1D(1), 1, &marker, NULL, ^{
            out[1] = out[0];
            capture_event_profiling_info(chain, CLK_PROFILING_COMMAND_EXEC_TIME, late);
            out[2] = times[1] > times[0] && late[1] == times[1];
            release_event(chain);
        });
        enqueue_kernel(NOW, ndrange_1D(1), ^{
            out[0] = 10000;
            set_user_event_status(gate, CL_COMPLETE);
            release_event(gate);
        });
        release_event(marker);
        out[3] = is_valid_event(gate) && !is_valid_event(CLK_NULL_EVENT) && gate != CLK_NULL_EVENT;
    }";
    assert_eq!(run(source, 4), Ok(vec![12001, 12001, 1, 1]));
}

#[test]
fn bad_requests_and_exceeded_limits_are_refused() {
    let source = "kernel void k(global int *out) {
        void (^add)(void) = ^{ atomic_inc(out + 6); };
        queue_t nowhere = CLK_NULL_QUEUE;
        clk_event_t none = CLK_NULL_EVENT;
        out[0] = enqueue_kernel(nowhere, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), add);
        out[1] = enqueue_kernel(NOW, ndrange_1D(4096, 4096), add);
        out[2] = enqueue_kernel(NOW, ndrange_1D(1), 1, &none, NULL, add);
        out[3] = enqueue_kernel(NOW, ndrange_1D(1), ^(local void *p) { out[6]++; }, 1u << 20);
        while (is_valid_event(create_user_event()))
            out[4]++;
        while (enqueue_kernel(NOW, ndrange_1D(1), add) == CLK_SUCCESS)
            out[5]++;
    }";
    // The literal of `add` has a header of 16 bytes and one pointer.
    let fitting = 16384 / 24;
    assert_eq!(
        run(source, 7),
        Ok(vec![-101, -101, -101, -101, 1024, fitting, fitting])
    );
}

#[test]
fn a_child_that_can_never_run_fails_its_parent() {
    for ending in ["", "set_user_event_status(gate, -1);"] {
        let source = format!(
            "kernel void k(global int *out) {{
                clk_event_t gate = create_user_event();
                enqueue_kernel(NOW, ndrange_1D(1), 1, &gate, NULL, ^{{ *out = 1; }});
                {ending}
            }}"
        );
        assert_eq!(
            run(&source, 1),
            Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        );
    }
}

#[test]
fn beignet_needs_no_device_queue() {
    let source = "kernel void k(global int *out) {
        out[0] = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3),
                                ^{ atomic_inc(out + 1); });
    }";
    let gpu = Gpu::new(SKL);
    let out = gpu.buffer(&[-1, 0]);
    gpu.kernel(source, "-cl-std=CL2.0").run(&[&out], &[1], None);
    assert_eq!(out.read(), [0, 3]);
}
