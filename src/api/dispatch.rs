//! The table through which the loader calls the driver.
//!
//! `opencl-sys` declares the table, with the C signature of each slot. The functions are put into
//! it without a cast, so an entry point with any other signature does not compile.

use super::c_functions::*;
use super::extensions::{clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};
use std::sync::LazyLock;

/// Returns the table, whose address every handle starts with.
pub fn table() -> &'static cl_icd_dispatch {
    static TABLE: LazyLock<cl_icd_dispatch> = LazyLock::new(build_table);
    &TABLE
}

/// A function type that returns an error code, so that a slot of it can be refused. A function that
/// returns a handle needs an entry point, which is what `sharing.rs` has.
trait ReturnsStatus {
    /// A function that does nothing but return `CL_INVALID_OPERATION`.
    const REFUSE: Self;
}

macro_rules! returns_status {
    ($([$($parameter:ident)*])*) => {$(
        impl<$($parameter),*> ReturnsStatus for unsafe extern "C" fn($($parameter),*) -> cl_int {
            const REFUSE: Self = {
                extern "C" fn refuse<$($parameter),*>($(_: $parameter),*) -> cl_int {
                    CL_INVALID_OPERATION
                }
                refuse
            };
        }
    )*};
}

returns_status! { [A] [A B C] [A B C D E] [A B C D E F] [A B C D E F G] [A B C D E F G H] }

macro_rules! slots {
    (implemented { $($implemented:ident)* } refused { $($refused:ident)* }) => {
        fn build_table() -> cl_icd_dispatch {
            // `opencl-sys` declares this one slot as an integer, and its function type apart.
            let suggest_local_size: opencl_sys::cl_icd::clGetKernelSuggestedLocalWorkSize_t =
                Some(ReturnsStatus::REFUSE);
            cl_icd_dispatch {
                $($implemented: Some($implemented),)*
                $($refused: Some(ReturnsStatus::REFUSE),)*
                clGetKernelSuggestedLocalWorkSize:
                    suggest_local_size.map_or(0, |function| function as usize as isize),
            }
        }
    };
}

slots! {
    implemented {
        clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext
        clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
        clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo
        clSetCommandQueueProperty clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject
        clReleaseMemObject clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo
        clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo clCreateProgramWithSource
        clCreateProgramWithBinary clRetainProgram clReleaseProgram clBuildProgram clUnloadCompiler
        clGetProgramInfo clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram
        clRetainKernel clReleaseKernel clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo
        clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush
        clFinish clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage
        clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage
        clEnqueueMapBuffer clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueNDRangeKernel
        clEnqueueTask clEnqueueNativeKernel clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier
        clGetExtensionFunctionAddress clCreateFromGLBuffer clCreateFromGLTexture2D
        clCreateFromGLTexture3D clCreateFromGLRenderbuffer clCreateFromD3D10BufferKHR
        clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR clSetEventCallback
        clCreateSubBuffer clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus
        clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
        clCreateEventFromGLsyncKHR clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage
        clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler
        clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects
        clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
        clGetExtensionFunctionAddressForPlatform clCreateFromGLTexture clCreateFromD3D11BufferKHR
        clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR clCreateFromDX9MediaSurfaceKHR
        clCreateFromEGLImageKHR clCreateEventFromEGLSyncKHR clCreateCommandQueueWithProperties
        clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy
        clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties
        clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelSubGroupInfoKHR clCloneKernel
        clCreateProgramWithIL clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer
        clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
        clSetProgramSpecializationConstant clCreateBufferWithProperties clCreateImageWithProperties
        clSetContextDestructorCallback
    }
    // These belong to extensions that no device reports.
    refused {
        clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
        clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR clEnqueueAcquireD3D10ObjectsKHR
        clEnqueueReleaseD3D10ObjectsKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
        clGetDeviceIDsFromD3D11KHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
        clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
        clEnqueueReleaseDX9MediaSurfacesKHR clEnqueueAcquireEGLObjectsKHR
        clEnqueueReleaseEGLObjectsKHR
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::ptr::null_mut;

    #[test]
    fn a_refused_slot_returns_an_error() {
        let function = table().clGetGLObjectInfo.unwrap();
        // SAFETY: the function ignores its arguments.
        let code = unsafe { function(null_mut(), null_mut(), null_mut()) };
        assert_eq!(code, CL_INVALID_OPERATION);
    }
}
