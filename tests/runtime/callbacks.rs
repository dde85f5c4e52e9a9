//! Tests that each kind of callback gets its own handle and its own `user_data`.

use crate::calls::*;
use std::sync::Mutex;

type Destructor = unsafe extern "C" fn(*mut c_void, *mut c_void);
type FreeFunction = unsafe extern "C" fn(cl_command_queue, u32, *mut *mut c_void, *mut c_void);

// `cl-sys` lacks the first of these, and declares the others with callbacks that are safe to call.
unsafe extern "C" {
    fn clSetContextDestructorCallback(
        context: cl_context,
        callback: Option<Destructor>,
        data: *mut c_void,
    ) -> cl_int;
    fn clSetMemObjectDestructorCallback(
        memory: cl_mem,
        callback: Option<Destructor>,
        data: *mut c_void,
    ) -> cl_int;
    fn clEnqueueSVMFree(
        queue: cl_command_queue,
        count: u32,
        pointers: *mut *mut c_void,
        callback: Option<FreeFunction>,
        data: *mut c_void,
        events: u32,
        wait_list: *const cl_event,
        event: *mut cl_event,
    ) -> cl_int;
}

/// The addresses that a callback was given. A test passes a pointer to this as the `user_data`.
type Seen = Mutex<Vec<usize>>;

fn user_data(seen: &Seen) -> *mut c_void {
    std::ptr::from_ref(seen).cast_mut().cast()
}

/// # Safety
/// `data` must come from [`user_data`], with a list that is still alive.
unsafe extern "C" fn note(address: *mut c_void, data: *mut c_void) {
    // SAFETY: this function has the same contract.
    let seen = unsafe { &*data.cast::<Seen>() };
    seen.lock().unwrap().push(address.addr());
}

#[test]
fn a_destructor_gets_the_handle_of_its_object() {
    let seen = Seen::default();
    let context = create!(clCreateContext(null(), 1, &device(TGL), None, null_mut())).unwrap();
    let buffer = create!(clCreateBuffer(context, 0, 4, null_mut())).unwrap();
    let data = user_data(&seen);
    ok(call!(clSetContextDestructorCallback(
        context,
        Some(note),
        data
    )));
    ok(call!(clSetMemObjectDestructorCallback(
        buffer,
        Some(note),
        data
    )));
    assert_eq!(
        call!(clSetMemObjectDestructorCallback(buffer, None, data)),
        CL_INVALID_VALUE
    );
    ok(call!(clReleaseContext(context)));
    release(buffer);
    assert_eq!(*seen.lock().unwrap(), [buffer.addr(), context.addr()]);
}

#[test]
fn a_free_function_gets_its_queue_and_its_pointers() {
    unsafe extern "C" fn free(
        queue: cl_command_queue,
        count: u32,
        pointers: *mut *mut c_void,
        data: *mut c_void,
    ) {
        // SAFETY: the driver passes `count` pointers, and the test's `user_data`.
        unsafe {
            note(queue, data);
            for index in 0..count as usize {
                note(*pointers.add(index), data);
            }
        }
    }
    let seen = Seen::default();
    let gpu = Gpu::new(SKL_NEO);
    let mut pointers = [(); 2].map(|()| call!(clSVMAlloc(gpu.context, 0, 4, 0)));
    let freed = enqueue!(clEnqueueSVMFree(
        gpu.queue,
        2,
        pointers.as_mut_ptr(),
        Some(free),
        user_data(&seen)
    ));
    ok(freed.unwrap().wait());
    let expected = [gpu.queue, pointers[0], pointers[1]].map(|pointer| pointer.addr());
    assert_eq!(*seen.lock().unwrap(), expected);
}
