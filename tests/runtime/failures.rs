//! Tests that a command which fails cannot pass for one that has run.

use crate::calls::*;
use softgen_abi::record::Record;

/// With an `n` of -1, the kernel runs out of stack. Otherwise it stores `n`.
const SOURCE: &str = "uint f(uint n) { return n == 0 ? 0 : (f(n - 1) * 3 ^ n) % 1000; }
    kernel void k(global uchar *out, uint n) { *out = f(n) > 1000 ? 0 : n; }";
const FAILS: u32 = u32::MAX;
const FOR_WAIT_LIST: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

fn launch(queue: cl_command_queue, kernel: &Kernel, out: &Buffer<u8>, n: u32) -> Event {
    kernel.try_set(0, out).and(kernel.try_set(1, &n)).unwrap();
    enqueue!(clEnqueueTask(queue, kernel.raw)).unwrap()
}

fn count_failed_commands(records: &[Record]) -> usize {
    let is_failure = |record: &&Record| matches!(record, Record::CommandFailed(_));
    records.iter().filter(is_failure).count()
}

#[test]
fn every_way_to_the_results_of_a_failed_launch_fails_until_new_work_follows() {
    let records = records_of_child(&[], || {
        let gpu = Gpu::new(TGL);
        let kernel = gpu.kernel(SOURCE, "");
        let out = gpu.zeroed::<u8>(1);
        drop(launch(gpu.queue, &kernel, &out, FAILS));
        // Nothing has told the program yet, so even a sound launch must not hide the failure.
        let next = launch(gpu.queue, &kernel, &out, 5);
        assert!(next.watch(CL_COMPLETE).recv_timeout(TIMEOUT).unwrap() < 0);
        assert_eq!(launch(gpu.queue, &kernel, &out, 6).wait(), FOR_WAIT_LIST);
        for _ in 0..2 {
            assert_eq!(call!(clFinish(gpu.queue)), CL_OUT_OF_RESOURCES);
            assert_eq!(read(gpu.queue, out.raw, 1), Err(CL_OUT_OF_RESOURCES));
            let mapped = map(&gpu, out.raw, CL_MAP_READ, 0, 1);
            assert_eq!(mapped, Err(CL_OUT_OF_RESOURCES));
            assert_eq!(marker(gpu.queue, &[]).wait(), FOR_WAIT_LIST);
        }
        launch(gpu.queue, &kernel, &out, 7);
        assert_eq!(out.read(), [7]);
        gpu.finish();
    });
    records.inspect(|records| assert_eq!(count_failed_commands(records), 1));
}

#[test]
fn a_launch_that_has_been_short_and_has_no_event_still_stops_its_queue() {
    let records = records_of_child(&[], || {
        let gpu = Gpu::new(TGL);
        let kernel = gpu.kernel(SOURCE, "");
        let out = gpu.zeroed::<u8>(1);
        for n in [1; 20].into_iter().chain([FAILS, 2]) {
            kernel.try_set(0, &out).and(kernel.try_set(1, &n)).unwrap();
            ok(call!(clEnqueueTask(
                gpu.queue,
                kernel.raw,
                0,
                null(),
                null_mut()
            )));
            if n == 1 {
                gpu.finish();
            }
        }
        assert_eq!(call!(clFinish(gpu.queue)), CL_OUT_OF_RESOURCES);
        assert_eq!(read(queue(&gpu, 0), out.raw, 1), Ok(vec![1]));
    });
    records.inspect(|records| assert_eq!(count_failed_commands(records), 1));
}

#[test]
fn a_failure_stops_the_queues_that_wait_for_it_and_no_others() {
    in_child(&[], || {
        let gpu = Gpu::new(TGL);
        let kernel = gpu.kernel(SOURCE, "");
        let out = gpu.zeroed::<u8>(1);
        for flags in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
            let [failing, waiting, unrelated] = [flags; 3].map(|flags| queue(&gpu, flags));
            let failed = launch(failing, &kernel, &out, FAILS);
            let after_it = marker(failing, &[]);
            fill(waiting, out.raw, [0, 1], 9, &[after_it.0]).unwrap();
            assert_eq!(call!(clFinish(waiting)), CL_OUT_OF_RESOURCES);
            assert_eq!(read(unrelated, out.raw, 1), Ok(vec![0]));
            // To poll is not to see an error, since a loop may only ask whether the event has ended.
            assert_eq!(failed.status(), CL_OUT_OF_RESOURCES);
            assert_eq!(read(failing, out.raw, 1), Err(CL_OUT_OF_RESOURCES));
            assert_eq!(failed.wait(), FOR_WAIT_LIST);
            assert_eq!(read(failing, out.raw, 1), Ok(vec![0]));
        }
    });
}

#[test]
fn only_a_failure_that_the_program_did_not_ask_for_is_recorded() {
    for (ending, finish, recorded) in [("set", CL_SUCCESS, 0), ("drop", CL_OUT_OF_RESOURCES, 1)] {
        let records = records_of_child(&[("ENDING", ending)], || {
            let gpu = Gpu::new(BDW);
            let gate = Event::user(&gpu);
            marker(gpu.queue, &[marker(gpu.queue, &[gate.0]).0]);
            if ending == "set" {
                gate.set(-1);
            }
            drop(gate);
            assert_eq!(call!(clFinish(gpu.queue)), finish);
        });
        records.inspect(|records| assert_eq!(count_failed_commands(records), recorded));
    }
}

#[test]
fn a_blocking_call_that_fails_gives_no_event() {
    let gpu = Gpu::new(TGL);
    let buffer = gpu.zeroed::<u8>(1);
    let failed = Event::user(&gpu);
    failed.set(-1);
    let mut byte = 0u8;
    let host = (&raw mut byte).cast();
    let (queue, raw, mut event) = (gpu.queue, buffer.raw, null_mut());
    let read = call!(clEnqueueReadBuffer(
        queue, raw, CL_TRUE, 0, 1, host, 1, &failed.0, &mut event
    ));
    let mapped = create!(clEnqueueMapBuffer(
        queue, raw, CL_TRUE, 1, 0, 1, 1, &failed.0, &mut event
    ));
    assert_eq!((read, mapped), (FOR_WAIT_LIST, Err(FOR_WAIT_LIST)));
    assert!(event.is_null());
}
