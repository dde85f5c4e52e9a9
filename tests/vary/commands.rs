//! The freedom `commands`: a command waits until something requires it, and no correct way of
//! waiting hangs.

use crate::common::*;
use crate::{assert_correct, assert_exposed};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::thread::yield_now;

fn new_queue(gpu: &Gpu, flags: cl_command_queue_properties) -> cl_command_queue {
    // SAFETY: both handles are valid.
    created(|e| unsafe { clCreateCommandQueue(gpu.context, gpu.device, flags, e) }).unwrap()
}

/// Returns an `int` that lives as long as the process, so that any command may use it.
fn cell(value: i32) -> &'static AtomicI32 {
    Box::leak(Box::new(value.into()))
}

fn list(events: &[cl_event]) -> *const cl_event {
    if events.is_empty() {
        null()
    } else {
        events.as_ptr()
    }
}

fn write(queue: cl_command_queue, to: &Buffer<i32>, from: &'static AtomicI32) -> cl_event {
    let mut event = null_mut();
    let from = from.as_ptr().cast();
    // SAFETY: the cell outlives the command.
    ok(unsafe { clEnqueueWriteBuffer(queue, to.raw, CL_FALSE, 0, 4, from, 0, null(), &mut event) });
    event
}

fn read(
    queue: cl_command_queue,
    from: &Buffer<i32>,
    after: &[cl_event],
) -> (&'static AtomicI32, cl_event) {
    let (to, mut event) = (cell(-1), null_mut());
    let count = after.len() as u32;
    // SAFETY: the cell outlives the command, and the list has `count` events.
    ok(unsafe {
        clEnqueueReadBuffer(
            queue,
            from.raw,
            CL_FALSE,
            0,
            4,
            to.as_ptr().cast(),
            count,
            list(after),
            &mut event,
        )
    });
    (to, event)
}

fn wait(event: cl_event) {
    // SAFETY: there is one event.
    ok(unsafe { clWaitForEvents(1, &event) });
}

fn flush(queue: cl_command_queue) {
    // SAFETY: the driver checks the handle.
    ok(unsafe { clFlush(queue) });
}

#[test]
fn a_read_that_is_not_waited_for_has_not_happened() {
    assert_exposed("1:commands", |mended| {
        let gpu = Gpu::new(TGL);
        let (result, event) = read(gpu.queue, &gpu.buffer(&[7]), &[]);
        if mended {
            wait(event);
        }
        result.load(SeqCst) == 7
    });
}

#[test]
fn a_write_reads_the_host_memory_late() {
    assert_exposed("1:commands", |mended| {
        let gpu = Gpu::new(SKL);
        let (buffer, source) = (gpu.zeroed(1), cell(7));
        let event = write(gpu.queue, &buffer, source);
        if mended {
            wait(event);
        }
        source.store(8, SeqCst);
        buffer.read() == [7]
    });
}

#[test]
fn a_command_of_another_queue_may_overtake() {
    assert_exposed("1:commands", |mended| {
        let gpu = Gpu::new(TGL);
        let buffer = gpu.zeroed(1);
        let written = [write(gpu.queue, &buffer, cell(7))];
        let (result, event) = read(new_queue(&gpu, 0), &buffer, &written[..mended.into()]);
        gpu.finish();
        wait(event);
        result.load(SeqCst) == 7
    });
}

#[test]
fn an_out_of_order_queue_is_out_of_order() {
    assert_exposed("1:commands", |mended| {
        let gpu = Gpu::new(SKL_NEO);
        let queue = new_queue(&gpu, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let buffer = gpu.zeroed(1);
        let written = [write(queue, &buffer, cell(7))];
        let (result, _) = read(queue, &buffer, &written[..mended.into()]);
        // SAFETY: the queue is valid.
        ok(unsafe { clFinish(queue) });
        result.load(SeqCst) == 7
    });
}

#[test]
fn polling_and_waiting_for_a_callback_make_progress() {
    extern "C" fn raise(_: cl_event, _: cl_int, flag: *mut c_void) {
        // SAFETY: the user data is a cell.
        unsafe { AtomicI32::from_ptr(flag.cast()) }.store(1, SeqCst);
    }
    assert_correct(|| {
        let gpu = Gpu::new(TGL);
        let buffer = gpu.zeroed(1);
        for value in 0..100 {
            write(gpu.queue, &buffer, cell(value));
            let (result, event) = read(gpu.queue, &buffer, &[]);
            flush(gpu.queue);
            let status =
                || info::<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
            let flag = cell(0);
            if value % 2 == 0 {
                // SAFETY: the cell outlives the callback.
                ok(unsafe {
                    clSetEventCallback(event, CL_COMPLETE, Some(raise), flag.as_ptr().cast())
                });
            }
            while flag.load(SeqCst) == 0 && (value % 2 == 0 || status() != CL_COMPLETE) {
                yield_now();
            }
            assert_eq!(result.load(SeqCst), value);
        }
    });
}

#[test]
fn a_kernel_and_the_host_may_talk_through_shared_memory() {
    assert_correct(|| {
        let gpu = Gpu::new(SKL_NEO);
        let source = "kernel void k(global atomic_int *flag) {
            atomic_store_explicit(flag, 1, memory_order_seq_cst, memory_scope_all_svm_devices);
            while (atomic_load_explicit(flag, memory_order_seq_cst, memory_scope_all_svm_devices) != 2) {}
        }";
        let kernel = gpu.kernel(source, "-cl-std=CL2.0");
        type Allocate = extern "C" fn(cl_context, *const u64, usize, u32, *mut i32) -> *mut i32;
        // SAFETY: the function has that type. Its result has room for the flag, and is never freed.
        let flag = unsafe {
            let name = c"clHostMemAllocINTEL".as_ptr();
            let found =
                clGetExtensionFunctionAddressForPlatform(gpu.info(CL_DEVICE_PLATFORM), name);
            let allocate = std::mem::transmute::<*mut c_void, Allocate>(found);
            let flag = AtomicI32::from_ptr(allocate(gpu.context, null(), 4, 0, null_mut()));
            flag.store(0, SeqCst);
            ok(clSetKernelArgSVMPointer(
                kernel.raw,
                0,
                flag.as_ptr().cast(),
            ));
            ok(clEnqueueTask(gpu.queue, kernel.raw, 0, null(), null_mut()));
            flag
        };
        flush(gpu.queue);
        // The thread that waits here must not start the kernel, which waits for that thread.
        wait(read(new_queue(&gpu, 0), &gpu.buffer(&[0]), &[]).1);
        while flag.load(SeqCst) != 1 {
            yield_now();
        }
        flag.store(2, SeqCst);
        gpu.finish();
    });
}

#[test]
fn threads_and_user_events_keep_the_order_of_long_chains() {
    assert_correct(|| {
        let gpu = Gpu::new(TGL);
        let chain = || {
            let queue = new_queue(&gpu, 0);
            let buffer = gpu.zeroed(1);
            // SAFETY: the context is valid.
            let gate = created(|e| unsafe { clCreateUserEvent(gpu.context, e) }).unwrap();
            read(queue, &buffer, &[gate]);
            let step = |value| {
                write(queue, &buffer, cell(value));
                read(queue, &buffer, &[])
            };
            let reads: Vec<_> = (0..300).map(step).collect();
            // SAFETY: the event is a user event.
            ok(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
            wait(reads[299].1);
            assert!(
                reads
                    .iter()
                    .map(|(result, _)| result.load(SeqCst))
                    .eq(0..300)
            );
        };
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(chain))));
    });
}
