//! A minimal OpenCL program that runs one kernel.
//!
//! It opens the loader at run time, so that the executable works on a machine without one. The
//! process ends soon afterwards, so no object is released.

use anyhow::{Result, anyhow, bail, ensure};
use libloading::os::unix::{Library, RTLD_NOW};
use opencl_sys::*;
use std::error::Error;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::ptr::{null, null_mut};

const SOURCE: &CStr = c"kernel void square(global uint *out) {
    uint i = get_global_id(0);
    out[i] = i * i;
}";
const COUNT: usize = 4096;

type Handle = *mut c_void;

/// Opens a shared library for the rest of the process, since the driver's threads may outlive any
/// owner. Every symbol is resolved at once, so that a missing one is reported here.
pub fn open_library(name: &OsStr) -> Result<&'static Library> {
    // SAFETY: the loader and the driver are made to be loaded into any process.
    match unsafe { Library::open(Some(name), RTLD_NOW) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => bail!("{}", error.source().unwrap_or(&error)),
    }
}

/// Calls one of the loader's functions, whose C types are given with the arguments. One that is
/// marked `-> Handle` also takes `errcode_ret`.
macro_rules! call {
    ($library:expr, $name:ident($($value:expr => $type:ty),*) -> Handle) => {{
        let mut status = CL_SUCCESS;
        let object = call!(@raw $library, $name($($value => $type,)* &mut status => *mut cl_int) -> Handle);
        ensure!(status == CL_SUCCESS, "{} gave error {status}", stringify!($name));
        object
    }};
    ($library:expr, $name:ident($($value:expr => $type:ty),*)) => {{
        let status = call!(@raw $library, $name($($value => $type),*) -> cl_int);
        ensure!(status == CL_SUCCESS, "{} gave error {status}", stringify!($name));
    }};
    (@raw $library:expr, $name:ident($($value:expr => $type:ty),*) -> $result:ty) => {{
        type Function = unsafe extern "C" fn($($type),*) -> $result;
        // SAFETY: each use gives the specification's signature.
        let function = unsafe { $library.get::<Function>(stringify!($name)) }
            .map_err(|_| anyhow!("the loader has no {}", stringify!($name)))?;
        // SAFETY: each use passes live handles, and pointers to as much memory as the call is told of.
        unsafe { function($($value),*) }
    }};
}

/// A context on the first device that the system's loader offers.
pub struct Client {
    library: &'static Library,
    device: Handle,
    context: Handle,
}

impl Client {
    pub fn open() -> Result<Self> {
        let library = open_library("libOpenCL.so.1".as_ref())?;
        let (mut platform, mut device) = (null_mut(), null_mut());
        call!(library, clGetPlatformIDs(1 => u32, &mut platform => *mut Handle, null_mut() => *mut u32));
        let mut version = [0; 2048];
        call!(library, clGetPlatformInfo(
            platform => Handle, CL_PLATFORM_VERSION => u32,
            version.len() => usize, version.as_mut_ptr() => *mut u8, null_mut() => *mut usize
        ));
        let version = text(&version);
        ensure!(
            version.contains("(softgen "),
            "it offers another driver: {version}"
        );
        call!(library, clGetDeviceIDs(
            platform => Handle, CL_DEVICE_TYPE_ALL => u64,
            1 => u32, &mut device => *mut Handle, null_mut() => *mut u32
        ));
        let context = call!(library, clCreateContext(
            null() => *const isize, 1 => u32, &device => *const Handle, null_mut() => Handle, null_mut() => Handle
        ) -> Handle);
        Ok(Self {
            library,
            device,
            context,
        })
    }

    pub fn device_name(&self) -> Result<String> {
        let mut name = [0; 2048];
        call!(self.library, clGetDeviceInfo(
            self.device => Handle, CL_DEVICE_NAME => u32,
            name.len() => usize, name.as_mut_ptr() => *mut u8, null_mut() => *mut usize
        ));
        Ok(text(&name))
    }

    /// Builds the program and returns its kernel.
    pub fn build(&self) -> Result<Handle> {
        let program = call!(self.library, clCreateProgramWithSource(
            self.context => Handle, 1 => u32, &SOURCE.as_ptr() => *const *const c_char, null() => *const usize
        ) -> Handle);
        let status = call!(@raw self.library, clBuildProgram(
            program => Handle, 0 => u32, null() => *const Handle,
            null() => *const c_char, null_mut() => Handle, null_mut() => Handle
        ) -> cl_int);
        if status != CL_SUCCESS {
            let mut log = vec![0; 1 << 16];
            call!(self.library, clGetProgramBuildInfo(
                program => Handle, self.device => Handle, CL_PROGRAM_BUILD_LOG => u32,
                log.len() => usize, log.as_mut_ptr() => *mut u8, null_mut() => *mut usize
            ));
            bail!(
                "clBuildProgram gave error {status}: {}",
                text(&log).trim_end()
            );
        }
        Ok(
            call!(self.library, clCreateKernel(program => Handle, c"square".as_ptr() => *const c_char) -> Handle),
        )
    }

    /// Runs the kernel, checks its results and returns how many there are.
    pub fn run(&self, kernel: Handle) -> Result<usize> {
        let mut results = [0u32; COUNT];
        let size = size_of_val(&results);
        let queue = call!(self.library, clCreateCommandQueue(
            self.context => Handle, self.device => Handle, 0 => u64
        ) -> Handle);
        let buffer = call!(self.library, clCreateBuffer(
            self.context => Handle, CL_MEM_WRITE_ONLY => u64, size => usize, null_mut() => Handle
        ) -> Handle);
        call!(self.library, clSetKernelArg(
            kernel => Handle, 0 => u32, size_of::<Handle>() => usize, &buffer => *const Handle
        ));
        call!(self.library, clEnqueueNDRangeKernel(
            queue => Handle, kernel => Handle,
            1 => u32, null() => *const usize, &COUNT => *const usize, null() => *const usize,
            0 => u32, null() => *const Handle, null_mut() => *mut Handle
        ));
        call!(self.library, clEnqueueReadBuffer(
            queue => Handle, buffer => Handle, CL_TRUE => u32,
            0 => usize, size => usize, results.as_mut_ptr() => *mut u32,
            0 => u32, null() => *const Handle, null_mut() => *mut Handle
        ));
        let wrong = (0..)
            .zip(results)
            .filter(|&(i, result)| result != i * i)
            .count();
        ensure!(wrong == 0, "{wrong} of {COUNT} results are wrong");
        Ok(COUNT)
    }
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
