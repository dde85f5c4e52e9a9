//! Safe wrappers of the commonest calls. Those without `try_` panic on an error.

use cl_sys::*;
use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

#[track_caller]
pub fn ok(status: cl_int) {
    assert_eq!(status, CL_SUCCESS, "an OpenCL call failed");
}

pub fn checked(status: cl_int) -> Result<(), cl_int> {
    if status == CL_SUCCESS {
        Ok(())
    } else {
        Err(status)
    }
}

/// Returns the result of a call that takes `errcode_ret`.
pub fn created<T>(call: impl FnOnce(*mut cl_int) -> T) -> Result<T, cl_int> {
    let mut status = cl_int::MIN;
    let object = call(&mut status);
    checked(status).map(|()| object)
}

/// A type for which any bytes are a value.
pub trait Plain: Copy + 'static {}

macro_rules! plain {
    ($($type:ty),*) => {$(impl Plain for $type {})*};
}

plain!(
    u8,
    u16,
    u32,
    u64,
    usize,
    i8,
    i16,
    i32,
    i64,
    isize,
    f32,
    f64,
    half::f16,
    *mut c_void
);
impl<T: Plain, const N: usize> Plain for [T; N] {}

fn zeroes<T: Plain>(len: usize) -> Vec<T> {
    // SAFETY: any bytes are a value of a `Plain` type.
    vec![unsafe { std::mem::zeroed() }; len]
}

/// A `clGet*Info` function whose only arguments of its own are an object and a name.
pub type InfoCall =
    unsafe extern "system" fn(*mut c_void, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

/// Returns the answer of any `clGet*Info` call. `call` is given its last three arguments.
pub fn query<T: Plain>(
    call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>, cl_int> {
    let mut size = 0;
    checked(call(0, null_mut(), &mut size))?;
    assert_eq!(size % size_of::<T>(), 0, "the answer has {size} bytes");
    let mut values = zeroes::<T>(size / size_of::<T>());
    checked(call(size, values.as_mut_ptr().cast(), null_mut()))?;
    Ok(values)
}

pub fn try_info<T: Plain>(
    call: InfoCall,
    object: *mut c_void,
    name: cl_uint,
) -> Result<Vec<T>, cl_int> {
    // SAFETY: `query` passes valid pointers, and the driver checks the handle.
    query(|size, value, needed| unsafe { call(object, name, size, value, needed) })
}

/// Returns an answer that is one value, and checks its size. An example is
/// `info::<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS)`.
#[track_caller]
pub fn info<T: Plain>(call: InfoCall, object: *mut c_void, name: cl_uint) -> T {
    let values = try_info(call, object, name).unwrap();
    assert_eq!(values.len(), 1, "query {name:#x} has another type");
    values[0]
}

#[track_caller]
pub fn info_text(call: InfoCall, object: *mut c_void, name: cl_uint) -> String {
    text(try_info(call, object, name).unwrap())
}

#[track_caller]
pub fn text(mut bytes: Vec<u8>) -> String {
    assert_eq!(bytes.pop(), Some(0), "a string must end with a NUL");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn handles(
    call: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int,
) -> Result<Vec<*mut c_void>, cl_int> {
    let mut count = 0;
    checked(call(0, null_mut(), &mut count))?;
    let mut list = zeroes(count as usize);
    checked(call(count, list.as_mut_ptr(), null_mut()))?;
    Ok(list)
}

pub fn platforms() -> Vec<cl_platform_id> {
    // The loader sets itself up at its first call, which is not safe from several threads.
    static LOADED: std::sync::Once = std::sync::Once::new();
    // SAFETY: `handles` passes valid pointers.
    let list = || handles(|size, list, count| unsafe { clGetPlatformIDs(size, list, count) });
    LOADED.call_once(|| drop(list()));
    list().expect("the loader finds the driver")
}

pub fn try_devices(
    platform: cl_platform_id,
    kind: cl_device_type,
) -> Result<Vec<cl_device_id>, cl_int> {
    // SAFETY: `handles` passes valid pointers.
    handles(|size, list, count| unsafe { clGetDeviceIDs(platform, kind, size, list, count) })
}

/// Returns the devices of all platforms.
pub fn devices() -> Vec<cl_device_id> {
    let of = |platform| try_devices(platform, CL_DEVICE_TYPE_ALL).unwrap();
    platforms().into_iter().flat_map(of).collect()
}

/// Returns the device that `spec`, one of the parts of `SOFTGEN_DEVICE`, names.
pub fn device(spec: &str) -> cl_device_id {
    let specs = std::env::var("SOFTGEN_DEVICE").unwrap();
    let position = specs.split('+').position(|known| known == spec);
    devices()[position.unwrap_or_else(|| panic!("{spec} is not among {specs}"))]
}

/// A device with a context and an in-order queue of its own.
pub struct Gpu {
    pub device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

// SAFETY: OpenCL's calls on these objects are thread-safe.
unsafe impl Send for Gpu {}
// SAFETY: OpenCL's calls on these objects are thread-safe.
unsafe impl Sync for Gpu {}

impl Gpu {
    pub fn new(spec: &str) -> Self {
        Self::on(device(spec))
    }

    pub fn on(device: cl_device_id) -> Self {
        // SAFETY: the list has the one device that its length says.
        let context =
            created(|e| unsafe { clCreateContext(null(), 1, &device, None, null_mut(), e) })
                .unwrap();
        // SAFETY: both handles are valid.
        let queue = created(|e| unsafe { clCreateCommandQueue(context, device, 0, e) }).unwrap();
        Self {
            device,
            context,
            queue,
        }
    }

    pub fn info<T: Plain>(&self, name: cl_device_info) -> T {
        info(clGetDeviceInfo, self.device, name)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        let list = info_text(clGetDeviceInfo, self.device, CL_DEVICE_EXTENSIONS);
        list.split(' ').any(|known| known == name)
    }

    /// Creates a program without building it.
    pub fn program(&self, source: impl AsRef<[u8]>) -> Program<'_> {
        let source = source.as_ref();
        let start = source.as_ptr().cast();
        let length = source.len();
        assert_ne!(length, 0, "a length of 0 would mean a C string");
        // SAFETY: there is one string, of the given length.
        let raw =
            created(|e| unsafe { clCreateProgramWithSource(self.context, 1, &start, &length, e) });
        Program {
            raw: raw.unwrap(),
            gpu: self,
        }
    }

    #[track_caller]
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program<'_> {
        let program = self.program(source);
        if let Err(status) = program.try_build(options) {
            panic!("the build failed with {status}:\n{}", program.log());
        }
        program
    }

    /// Builds `source` and returns its only kernel.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>, options: &str) -> Kernel<'_> {
        let program = self.build(source, options);
        program.kernel(&info_text(
            clGetProgramInfo,
            program.raw,
            CL_PROGRAM_KERNEL_NAMES,
        ))
    }

    #[track_caller]
    pub fn buffer<T: Plain>(&self, values: &[T]) -> Buffer<'_, T> {
        let size = size_of_val(values);
        let start = values.as_ptr().cast_mut().cast();
        // SAFETY: the call only reads `values`.
        let raw = created(|e| unsafe {
            clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size, start, e)
        });
        Buffer {
            raw: raw.unwrap(),
            len: values.len(),
            gpu: self,
            element: PhantomData,
        }
    }

    #[track_caller]
    pub fn zeroed<T: Plain>(&self, len: usize) -> Buffer<'_, T> {
        self.buffer(&zeroes(len))
    }

    #[track_caller]
    pub fn finish(&self) {
        // SAFETY: the queue is valid.
        ok(unsafe { clFinish(self.queue) });
    }
}

pub struct Buffer<'a, T> {
    pub raw: cl_mem,
    pub len: usize,
    gpu: &'a Gpu,
    element: PhantomData<T>,
}

impl<T: Plain> Buffer<'_, T> {
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let mut values = zeroes::<T>(self.len);
        let size = size_of_val(&*values);
        let start = values.as_mut_ptr().cast();
        // SAFETY: the read blocks, and `values` has `size` bytes.
        ok(unsafe {
            clEnqueueReadBuffer(
                self.gpu.queue,
                self.raw,
                CL_TRUE,
                0,
                size,
                start,
                0,
                null(),
                null_mut(),
            )
        });
        values
    }

    #[track_caller]
    pub fn write(&self, values: &[T]) {
        let size = size_of_val(values);
        let start = values.as_ptr().cast();
        // SAFETY: the write blocks, and `values` has `size` bytes.
        ok(unsafe {
            clEnqueueWriteBuffer(
                self.gpu.queue,
                self.raw,
                CL_TRUE,
                0,
                size,
                start,
                0,
                null(),
                null_mut(),
            )
        });
    }
}

pub struct Program<'a> {
    pub raw: cl_program,
    pub gpu: &'a Gpu,
}

impl<'a> Program<'a> {
    pub fn try_build(&self, options: &str) -> Result<(), cl_int> {
        let options = CString::new(options).unwrap();
        // SAFETY: the options are a C string.
        checked(unsafe { clBuildProgram(self.raw, 0, null(), options.as_ptr(), None, null_mut()) })
    }

    pub fn log(&self) -> String {
        // SAFETY: `query` passes valid pointers.
        let log = query(|size, value, needed| unsafe {
            clGetProgramBuildInfo(
                self.raw,
                self.gpu.device,
                CL_PROGRAM_BUILD_LOG,
                size,
                value,
                needed,
            )
        });
        text(log.unwrap())
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel<'a> {
        let name = CString::new(name).unwrap();
        // SAFETY: the name is a C string.
        let raw = created(|e| unsafe { clCreateKernel(self.raw, name.as_ptr(), e) });
        Kernel {
            raw: raw.unwrap(),
            gpu: self.gpu,
        }
    }
}

/// A kernel argument: a [`Plain`] value or raw handle, a [`Buffer`], or [`Local`] memory.
pub trait Arg {
    fn size_and_address(&self) -> (usize, *const c_void);
}

/// An argument of local memory, with its size in bytes.
pub struct Local(pub usize);

impl<T: Plain> Arg for T {
    fn size_and_address(&self) -> (usize, *const c_void) {
        (size_of::<T>(), std::ptr::from_ref(self).cast())
    }
}

impl<T> Arg for Buffer<'_, T> {
    fn size_and_address(&self) -> (usize, *const c_void) {
        self.raw.size_and_address()
    }
}

impl Arg for Local {
    fn size_and_address(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

pub struct Kernel<'a> {
    pub raw: cl_kernel,
    pub gpu: &'a Gpu,
}

impl Kernel<'_> {
    pub fn try_set(&self, index: u32, arg: &dyn Arg) -> Result<(), cl_int> {
        let (size, address) = arg.size_and_address();
        // SAFETY: `address` is null or has `size` bytes.
        checked(unsafe { clSetKernelArg(self.raw, index, size, address) })
    }

    /// Returns the answer of `clGetKernelWorkGroupInfo`, which is one value.
    #[track_caller]
    pub fn group_info<T: Plain>(&self, name: cl_uint) -> T {
        // SAFETY: `query` passes valid pointers.
        let answer = query(|size, value, needed| unsafe {
            clGetKernelWorkGroupInfo(self.raw, null_mut(), name, size, value, needed)
        });
        answer.unwrap()[0]
    }

    /// Sets the arguments, runs the kernel and waits. The error is that of the first step to fail.
    pub fn try_run(
        &self,
        args: &[&dyn Arg],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<(), cl_int> {
        for (index, arg) in (0..).zip(args) {
            self.try_set(index, *arg)?;
        }
        assert!(local.is_none_or(|local| local.len() == global.len()));
        let dimensions = global.len() as u32;
        let local = local.map_or(null(), <[_]>::as_ptr);
        let mut event = null_mut();
        // SAFETY: both sizes have `dimensions` entries, and the event is set before it is used.
        unsafe {
            checked(clEnqueueNDRangeKernel(
                self.gpu.queue,
                self.raw,
                dimensions,
                null(),
                global.as_ptr(),
                local,
                0,
                null(),
                &mut event,
            ))?;
            let status = clWaitForEvents(1, &event);
            ok(clReleaseEvent(event));
            checked(status)
        }
    }

    #[track_caller]
    pub fn run(&self, args: &[&dyn Arg], global: &[usize], local: Option<&[usize]>) {
        self.try_run(args, global, local).unwrap();
    }
}

macro_rules! release_on_drop {
    ($($type:ty $([$generic:ident])? => $($release:ident($field:ident))+;)*) => {$(
        impl<$($generic)?> Drop for $type {
            fn drop(&mut self) {
                // SAFETY: the wrapper owns one reference.
                $(unsafe { $release(self.$field) };)+
            }
        }
    )*};
}

release_on_drop! {
    Gpu => clReleaseCommandQueue(queue) clReleaseContext(context);
    Buffer<'_, T> [T] => clReleaseMemObject(raw);
    Program<'_> => clReleaseProgram(raw);
    Kernel<'_> => clReleaseKernel(raw);
}
