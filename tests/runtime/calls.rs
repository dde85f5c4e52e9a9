//! Wrappers of the calls that these tests make most often. The driver checks every handle, so a
//! call is sound if the memory that the test passes is valid.

pub use crate::common::*;
pub use std::ptr::{null, null_mut};
use std::sync::mpsc;
use std::time::Duration;

/// How long to wait for something that should happen, allowing for a busy machine or Valgrind.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Makes an enqueue call with an optional wait list, and returns its event. An example is
/// `enqueue!(clEnqueueBarrierWithWaitList(queue), &[earlier])`.
macro_rules! enqueue {
    ($call:ident($($arg:expr),*), $after:expr) => {{
        let after: &[cl_event] = $after;
        let list = if after.is_empty() { null() } else { after.as_ptr() };
        let mut event = null_mut();
        // SAFETY: the test keeps the memory that it passes valid until the command has ended.
        checked(unsafe { $call($($arg,)* after.len() as u32, list, &mut event) }).map(|()| Event(event))
    }};
    ($call:ident($($arg:expr),*)) => {
        enqueue!($call($($arg),*), &[])
    };
}

/// Makes a call that takes `errcode_ret`.
macro_rules! create {
    ($call:ident($($arg:expr),*)) => {
        // SAFETY: the test passes pointers that are null or valid.
        created(|code| unsafe { $call($($arg,)* code) })
    };
}

/// Makes any other call.
macro_rules! call {
    ($call:ident($($arg:expr),*)) => {{
        // SAFETY: the test passes pointers that are null or valid.
        unsafe { $call($($arg),*) }
    }};
}

pub(crate) use {call, create, enqueue};

/// One reference to an event, which is released on drop.
#[derive(Debug)]
pub struct Event(pub cl_event);

// SAFETY: OpenCL's calls on events are thread-safe.
unsafe impl Send for Event {}
// SAFETY: OpenCL's calls on events are thread-safe.
unsafe impl Sync for Event {}

impl Event {
    pub fn user(gpu: &Gpu) -> Self {
        Self(create!(clCreateUserEvent(gpu.context)).unwrap())
    }

    pub fn set(&self, status: cl_int) {
        ok(call!(clSetUserEventStatus(self.0, status)));
    }

    pub fn status(&self) -> cl_int {
        info(clGetEventInfo, self.0, CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    pub fn wait(&self) -> cl_int {
        call!(clWaitForEvents(1, &self.0))
    }

    pub fn on(&self, status: cl_int, callback: impl FnOnce(cl_event, cl_int) + Send + 'static) {
        type Callback = Box<dyn FnOnce(cl_event, cl_int)>;
        extern "C" fn invoke(event: cl_event, status: cl_int, data: *mut c_void) {
            // SAFETY: `data` is the box that `on` leaked, and a callback is called only once.
            unsafe { Box::from_raw(data.cast::<Callback>())(event, status) }
        }
        let data = Box::into_raw(Box::new(Box::new(callback) as Callback));
        ok(call!(clSetEventCallback(
            self.0,
            status,
            Some(invoke),
            data.cast()
        )));
    }

    /// Registers a callback for `status`, and returns a channel with the status that it is given.
    pub fn watch(&self, status: cl_int) -> mpsc::Receiver<cl_int> {
        let (sender, receiver) = mpsc::channel();
        self.on(status, move |_, status| sender.send(status).unwrap());
        receiver
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        ok(call!(clReleaseEvent(self.0)));
    }
}

/// Runs a closure as a native kernel.
pub fn native(
    queue: cl_command_queue,
    after: &[cl_event],
    body: impl FnOnce() + Send + 'static,
) -> Event {
    type Body = Box<dyn FnOnce()>;
    extern "C" fn invoke(arguments: *mut c_void) {
        // SAFETY: the arguments are a copy of the pointer that `native` leaked, and run only once.
        unsafe { Box::from_raw(*arguments.cast::<*mut Body>())() }
    }
    let mut pointer = Box::into_raw(Box::new(Box::new(body) as Body));
    let arguments = (&raw mut pointer).cast();
    enqueue!(
        clEnqueueNativeKernel(queue, Some(invoke), arguments, 8, 0, null(), null()),
        after
    )
    .unwrap()
}

pub fn marker(queue: cl_command_queue, after: &[cl_event]) -> Event {
    enqueue!(clEnqueueMarkerWithWaitList(queue), after).unwrap()
}

/// Sets `size` bytes at `offset` to `value`.
pub fn fill(
    queue: cl_command_queue,
    buffer: cl_mem,
    [offset, size]: [usize; 2],
    value: u8,
    after: &[cl_event],
) -> Result<Event, cl_int> {
    enqueue!(
        clEnqueueFillBuffer(queue, buffer, (&raw const value).cast(), 1, offset, size),
        after
    )
}

pub fn read(queue: cl_command_queue, buffer: cl_mem, size: usize) -> Result<Vec<u8>, cl_int> {
    let mut bytes = vec![0u8; size];
    enqueue!(clEnqueueReadBuffer(
        queue,
        buffer,
        CL_TRUE,
        0,
        size,
        bytes.as_mut_ptr().cast()
    ))?;
    Ok(bytes)
}

pub fn map(
    gpu: &Gpu,
    buffer: cl_mem,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<*mut u8, cl_int> {
    create!(clEnqueueMapBuffer(
        gpu.queue,
        buffer,
        CL_TRUE,
        flags,
        offset,
        size,
        0,
        null(),
        null_mut()
    ))
    .map(|address| address.cast())
}

pub fn unmap(gpu: &Gpu, memory: cl_mem, address: *mut u8) -> Result<(), cl_int> {
    checked(enqueue!(clEnqueueUnmapMemObject(gpu.queue, memory, address.cast()))?.wait())
}

pub fn sub_buffer(
    parent: cl_mem,
    flags: cl_mem_flags,
    origin: usize,
    size: usize,
) -> Result<cl_mem, cl_int> {
    create!(clCreateSubBuffer(
        parent,
        flags,
        CL_BUFFER_CREATE_TYPE_REGION,
        [origin, size].as_ptr().cast()
    ))
}

pub fn release(memory: cl_mem) {
    ok(call!(clReleaseMemObject(memory)));
}

/// Creates a queue from a property list, to which this adds the terminator.
pub fn queue_with(gpu: &Gpu, properties: &[u64]) -> Result<cl_command_queue, cl_int> {
    let list = [properties, &[0]].concat();
    create!(clCreateCommandQueueWithProperties(
        gpu.context,
        gpu.device,
        list.as_ptr().cast()
    ))
}

pub fn queue(gpu: &Gpu, flags: cl_command_queue_properties) -> cl_command_queue {
    queue_with(gpu, &[CL_QUEUE_PROPERTIES.into(), flags]).unwrap()
}

/// Looks up a function of an extension. `F` must be its type.
pub fn extension<F: Copy>(gpu: &Gpu, name: &std::ffi::CStr) -> F {
    let address = call!(clGetExtensionFunctionAddressForPlatform(
        gpu.info(CL_DEVICE_PLATFORM),
        name.as_ptr()
    ));
    assert!(!address.is_null(), "{name:?} is missing");
    // SAFETY: the caller names the type of the function.
    unsafe { std::mem::transmute_copy(&address) }
}

pub fn random_bytes(rng: &mut fastrand::Rng, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    rng.fill(&mut bytes);
    bytes
}

/// Copies a rectangle a byte at a time. Each array is given with its origin and its pitches.
pub fn copy_rect(
    from: (&[u8], [usize; 3], [usize; 2]),
    to: (&mut [u8], [usize; 3], [usize; 2]),
    extent: [usize; 3],
) {
    for (source, target) in
        rect_offsets(from.1, from.2, extent).zip(rect_offsets(to.1, to.2, extent))
    {
        to.0[target] = from.0[source];
    }
}

/// Returns the offset of each byte of a rectangle, row by row.
pub fn rect_offsets(
    origin: [usize; 3],
    pitches: [usize; 2],
    extent: [usize; 3],
) -> impl Iterator<Item = usize> {
    (0..extent.iter().product()).map(move |index| {
        let x = index % extent[0];
        let y = index / extent[0] % extent[1];
        let z = index / extent[0] / extent[1];
        origin[0] + x + (origin[1] + y) * pitches[0] + (origin[2] + z) * pitches[1]
    })
}
