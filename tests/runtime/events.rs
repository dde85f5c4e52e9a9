//! Tests the order of commands, failures, callbacks and profiling.

use crate::calls::*;
use std::sync::mpsc;

const OUT_OF_ORDER: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

#[test]
fn an_in_order_queue_holds_later_commands_back() {
    let gpu = Gpu::new(BDW);
    let buffer = gpu.zeroed::<u8>(4);
    let gate = Event::user(&gpu);
    let first = fill(gpu.queue, buffer.raw, [0, 4], 1, &[gate.0]).unwrap();
    let second = fill(gpu.queue, buffer.raw, [2, 2], 2, &[]).unwrap();
    assert_eq!(
        [gate.status(), first.status(), second.status()],
        [CL_SUBMITTED, CL_QUEUED, CL_QUEUED]
    );
    gate.set(CL_COMPLETE);
    assert_eq!(buffer.read(), [1, 1, 2, 2]);
    assert_eq!(
        call!(clSetUserEventStatus(gate.0, CL_COMPLETE)),
        CL_INVALID_OPERATION
    );
    assert_eq!(
        call!(clSetUserEventStatus(first.0, CL_COMPLETE)),
        CL_INVALID_EVENT
    );
}

#[test]
fn short_commands_without_events_keep_their_order_from_any_thread() {
    const LAUNCHES: u32 = 5000;
    let gpu = Gpu::new(SKL_NEO);
    let count = gpu.zeroed::<u32>(1);
    let kernel = gpu.kernel("kernel void k(global uint *count) { ++*count; }", "");
    kernel.run(&[&count], &[1], None);
    let (queue, raw) = (gpu.queue as usize, kernel.raw as usize);
    let launch_all = || {
        for _ in 0..LAUNCHES {
            ok(call!(clEnqueueTask(
                queue as _,
                raw as _,
                0,
                null(),
                null_mut()
            )));
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(launch_all);
        launch_all();
    });
    assert_eq!(count.read(), [1 + 2 * LAUNCHES]);

    let gate = Event::user(&gpu);
    fill(gpu.queue, count.raw, [0, 4], 0, &[gate.0]).unwrap();
    launch_all();
    gate.set(CL_COMPLETE);
    assert_eq!(count.read(), [LAUNCHES]);
}

#[test]
fn out_of_order_only_a_barrier_holds_commands_back() {
    let gpu = Gpu::new(SKL_NEO);
    let queue = queue(&gpu, OUT_OF_ORDER);
    let buffer = gpu.zeroed::<u8>(3);
    let gate = Event::user(&gpu);
    fill(queue, buffer.raw, [0, 2], 1, &[gate.0]).unwrap();
    let all_before = marker(queue, &[]);
    ok(fill(queue, buffer.raw, [2, 1], 2, &[]).unwrap().wait());
    enqueue!(clEnqueueBarrierWithWaitList(queue)).unwrap();
    let last = fill(queue, buffer.raw, [1, 1], 3, &[]).unwrap();
    assert_eq!([all_before.status(), last.status()], [CL_QUEUED; 2]);
    assert_eq!(buffer.read(), [0, 0, 2]);
    gate.set(CL_COMPLETE);
    ok(call!(clFinish(queue)));
    assert_eq!(buffer.read(), [1, 3, 2]);
}

/// This covers `cl_khr_priority_hints` and `cl_intel_command_queue_families`.
#[test]
fn a_queue_has_only_what_its_device_reports() {
    let [properties, priority, family, index] =
        [CL_QUEUE_PROPERTIES.into(), 0x1096, 0x418c, 0x418d];
    for (spec, list, expected) in [
        (
            SKL,
            &[properties, OUT_OF_ORDER][..],
            CL_INVALID_QUEUE_PROPERTIES,
        ),
        (SKL, &[priority, 1], CL_INVALID_VALUE),
        (SKL_NEO, &[priority, 1], CL_SUCCESS),
        (SKL_NEO, &[priority, 3], CL_INVALID_VALUE),
        (SKL_NEO, &[properties, 0, properties, 0], CL_INVALID_VALUE),
        (SKL_NEO, &[properties, CL_QUEUE_ON_DEVICE], CL_INVALID_VALUE),
        (
            SKL_NEO,
            &[properties, CL_QUEUE_ON_DEVICE | OUT_OF_ORDER],
            CL_INVALID_QUEUE_PROPERTIES,
        ),
        (TGL, &[family, 1, index, 0], CL_INVALID_VALUE),
        (DG1, &[family, 1], CL_INVALID_VALUE),
        (DG1, &[family, 1, index, 0], CL_SUCCESS),
    ] {
        assert_eq!(
            queue_with(&Gpu::new(spec), list).map(drop),
            checked(expected),
            "{spec} {list:x?}"
        );
    }
    let gpu = Gpu::new(DG1);
    let copy_engine = queue_with(&gpu, &[family, 1, index, 0]).unwrap();
    let buffer = gpu.buffer(&[5u8]);
    assert_eq!(read(copy_engine, buffer.raw, 1).unwrap(), [5]);
    assert_eq!(
        fill(copy_engine, buffer.raw, [0, 1], 0, &[]).unwrap_err(),
        CL_INVALID_OPERATION
    );
}

/// This covers `cl_khr_create_command_queue` and `cl_khr_throttle_hints`.
#[test]
fn a_throttled_queue_works_and_remembers_its_properties() {
    use opencl_sys::{CL_QUEUE_PROPERTIES_ARRAY, CL_QUEUE_THROTTLE_KHR, CL_QUEUE_THROTTLE_LOW_KHR};
    type P = *mut c_void;
    let gpu = Gpu::new(TGL);
    let make: unsafe extern "C" fn(P, P, *const u64, *mut i32) -> P =
        extension(&gpu, c"clCreateCommandQueueWithPropertiesKHR");
    let list = [CL_QUEUE_THROTTLE_KHR, CL_QUEUE_THROTTLE_LOW_KHR.into(), 0];
    let queue = create!(make(gpu.context, gpu.device, list.as_ptr())).unwrap();
    assert_eq!(
        try_info(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY),
        Ok(list.to_vec())
    );
    assert_eq!(read(queue, gpu.buffer(&[4u8]).raw, 1).unwrap(), [4]);
    assert_eq!(
        queue_with(&gpu, &[CL_QUEUE_THROTTLE_KHR, 8]),
        Err(CL_INVALID_VALUE)
    );
}

#[test]
fn a_failure_spreads_along_wait_lists_and_the_queue_goes_on() {
    let gpu = Gpu::new(BDW);
    let buffer = gpu.zeroed::<u8>(3);
    let gate = Event::user(&gpu);
    let first = fill(gpu.queue, buffer.raw, [0, 1], 1, &[gate.0]).unwrap();
    let second = fill(gpu.queue, buffer.raw, [1, 1], 2, &[first.0]).unwrap();
    let unrelated = fill(gpu.queue, buffer.raw, [2, 1], 3, &[]).unwrap();
    let callback_status = second.watch(CL_COMPLETE);
    gate.set(-7);
    assert_eq!(second.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(first.status() < 0 && callback_status.recv_timeout(TIMEOUT).unwrap() < 0);
    ok(unrelated.wait());
    assert_eq!(buffer.read(), [0, 0, 3]);

    let late = create!(clEnqueueMapBuffer(
        gpu.queue,
        buffer.raw,
        CL_TRUE,
        CL_MAP_READ,
        0,
        1,
        1,
        &gate.0,
        null_mut()
    ));
    assert_eq!(late, Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
    assert_eq!(
        info::<u32>(clGetMemObjectInfo, buffer.raw, CL_MEM_MAP_COUNT),
        0
    );
}

#[test]
fn a_long_chain_ends_whether_its_gate_is_set_failed_or_released() {
    let gpu = Gpu::new(BDW);
    for status in [Some(CL_COMPLETE), Some(-1), None] {
        let gate = Event::user(&gpu);
        let first = marker(gpu.queue, &[gate.0]);
        let last = (0..30_000).fold(first, |earlier, _| marker(gpu.queue, &[earlier.0]));
        status.inspect(|&status| gate.set(status));
        drop(gate);
        assert_eq!(last.wait() == CL_SUCCESS, status == Some(CL_COMPLETE));
    }
}

#[test]
fn work_proceeds_while_the_application_makes_no_call() {
    let gpu = Gpu::new(BDW);
    let (sender, receiver) = mpsc::channel();
    for number in 0..100 {
        let sender = sender.clone();
        native(gpu.queue, &[], move || sender.send(number).unwrap());
    }
    drop(gpu);
    assert!((0..100).all(|number| receiver.recv_timeout(TIMEOUT) == Ok(number)));
}

#[test]
fn callbacks_are_made_for_each_status_even_after_the_release() {
    let gpu = Gpu::new(BDW);
    let gate = Event::user(&gpu);
    let event = marker(gpu.queue, &[gate.0]);
    let watches =
        [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].map(|status| (status, event.watch(status)));
    let (sender, seen) = mpsc::channel();
    event.on(CL_COMPLETE, move |event, _| {
        sender
            .send(try_info::<cl_int>(
                clGetEventInfo,
                event,
                CL_EVENT_COMMAND_EXECUTION_STATUS,
            ))
            .unwrap();
    });
    drop(event);
    assert!(watches.iter().all(|(_, watch)| watch.try_recv().is_err()));
    gate.set(CL_COMPLETE);
    for (status, watch) in watches {
        assert_eq!(watch.recv_timeout(TIMEOUT), Ok(status));
    }
    assert_eq!(seen.recv_timeout(TIMEOUT).unwrap(), Ok(vec![CL_COMPLETE]));
}

#[test]
fn a_callback_may_block_on_what_a_later_one_does() {
    in_child(&[], || {
        let gpu: &'static Gpu = Box::leak(Box::new(Gpu::new(BDW)));
        let start = Event::user(gpu);
        let gate: &'static Event = Box::leak(Box::new(Event::user(gpu)));
        let (sender, receiver) = mpsc::channel();
        start.on(CL_COMPLETE, move |_, _| {
            let buffer = gpu.zeroed::<u8>(1);
            fill(gpu.queue, buffer.raw, [0, 1], 9, &[gate.0]).unwrap();
            sender.send(buffer.read()).unwrap();
        });
        start.on(CL_COMPLETE, |_, _| gate.set(CL_COMPLETE));
        start.set(CL_COMPLETE);
        assert_eq!(receiver.recv_timeout(TIMEOUT).unwrap(), [9]);
    });
}

#[test]
fn callbacks_that_each_enqueue_the_next_do_not_nest() {
    fn step(gpu: Gpu, left: u32, done: mpsc::Sender<()>) {
        if left == 0 {
            return done.send(()).unwrap();
        }
        marker(gpu.queue, &[]).on(CL_COMPLETE, move |_, _| step(gpu, left - 1, done));
    }
    let (done, finished) = mpsc::channel();
    step(Gpu::new(BDW), 20_000, done);
    assert_eq!(finished.recv_timeout(TIMEOUT), Ok(()));
}

#[test]
fn profiling_brackets_the_work() {
    let gpu = Gpu::new(BDW);
    let time = |event: &Event, name| {
        try_info::<u64>(clGetEventProfilingInfo, event.0, name).map(|time| time[0])
    };
    let gate = Event::user(&gpu);
    let sleep = || std::thread::sleep(std::time::Duration::from_millis(2));
    let event = native(queue(&gpu, CL_QUEUE_PROFILING_ENABLE), &[gate.0], sleep);
    assert_eq!(
        time(&event, CL_PROFILING_COMMAND_QUEUED),
        Err(CL_PROFILING_INFO_NOT_AVAILABLE)
    );
    gate.set(CL_COMPLETE);
    ok(event.wait());
    let times: Vec<u64> = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END)
        .map(|name| time(&event, name).unwrap())
        .collect();
    assert!(
        times[0] > 0 && times.is_sorted() && times[3] - times[2] >= 1_900_000,
        "{times:?}"
    );
    for unprofiled in [gate, marker(gpu.queue, &[])] {
        assert_eq!(
            time(&unprofiled, CL_PROFILING_COMMAND_END),
            Err(CL_PROFILING_INFO_NOT_AVAILABLE)
        );
    }
}

#[test]
fn a_wait_list_holds_live_events_of_the_same_context() {
    // This runs in a process of its own, because another test could be given a released handle
    // again.
    in_child(&[], || {
        let gpu = Gpu::new(BDW);
        let other = Gpu::new(BDW);
        let foreign = Event::user(&other);
        let released = Event::user(&gpu).0;
        for (handle, expected) in [
            (foreign.0, CL_INVALID_CONTEXT),
            (released, CL_INVALID_EVENT_WAIT_LIST),
            (gpu.context, CL_INVALID_EVENT_WAIT_LIST),
            (null_mut(), CL_INVALID_EVENT_WAIT_LIST),
            (std::ptr::dangling_mut(), CL_INVALID_EVENT_WAIT_LIST),
            (foreign.0.wrapping_byte_add(8), CL_INVALID_EVENT_WAIT_LIST),
        ] {
            assert_eq!(
                enqueue!(clEnqueueMarkerWithWaitList(gpu.queue), &[handle]).unwrap_err(),
                expected
            );
        }
    });
}
