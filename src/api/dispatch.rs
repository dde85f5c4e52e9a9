//! The table through which the loader calls the driver, and the look-up of extension functions.

use super::entry::EntryPoint;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};
use std::ffi::c_void;
use std::mem::transmute_copy;
use std::sync::LazyLock;

fn find(name: &str) -> Option<&'static EntryPoint> {
    let mut all = super::ENTRY_POINTS.iter().copied().flatten();
    all.find(|entry| entry.name == name)
}

/// The address of an extension's function, or null.
pub fn extension_function(name: &str) -> *mut c_void {
    let is_extension = ["KHR", "EXT", "INTEL"]
        .iter()
        .any(|vendor| name.ends_with(vendor));
    match find(name) {
        Some(entry) if is_extension => entry.address.cast_mut(),
        _ => std::ptr::null_mut(),
    }
}

/// What every handle starts with.
pub fn table() -> *const c_void {
    static TABLE: LazyLock<cl_icd_dispatch> = LazyLock::new(build);
    std::ptr::from_ref::<cl_icd_dispatch>(&TABLE).cast()
}

/// Stands in for any function that returns a status and that the driver lacks.
extern "C" fn refuse() -> cl_int {
    CL_INVALID_OPERATION
}

fn address(name: &str) -> *const c_void {
    find(name).map_or(refuse as *const c_void, |entry| entry.address)
}

macro_rules! slots {
    ($($name:ident)*) => {
        #[cfg(test)]
        const SLOTS: &[&str] = &[$(stringify!($name)),*];

        fn build() -> cl_icd_dispatch {
            cl_icd_dispatch {
                // SAFETY: each slot is a function pointer, and an entry point has the C signature
                // of the function whose name it bears.
                $($name: unsafe { transmute_copy(&address(stringify!($name))) },)*
                clGetKernelSuggestedLocalWorkSize: refuse as *const c_void as isize,
            }
        }
    };
}

slots! {
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext
    clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo clCreateCommandQueue
    clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo clSetCommandQueueProperty
    clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject clReleaseMemObject
    clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler clRetainSampler
    clReleaseSampler clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary
    clRetainProgram clReleaseProgram clBuildProgram clUnloadCompiler clGetProgramInfo
    clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel
    clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo
    clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer
    clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage
    clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer
    clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask
    clEnqueueNativeKernel clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier
    clGetExtensionFunctionAddress clCreateFromGLBuffer clCreateFromGLTexture2D
    clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo
    clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR
    clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR
    clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
    clSetEventCallback clCreateSubBuffer clSetMemObjectDestructorCallback clCreateUserEvent
    clSetUserEventStatus clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
    clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clCreateEventFromGLsyncKHR
    clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage
    clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler
    clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects
    clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
    clGetExtensionFunctionAddressForPlatform clCreateFromGLTexture clGetDeviceIDsFromD3D11KHR
    clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
    clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
    clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
    clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR
    clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR clCreateCommandQueueWithProperties
    clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy
    clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties
    clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelSubGroupInfoKHR clCloneKernel
    clCreateProgramWithIL clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer
    clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
    clSetProgramSpecializationConstant clCreateBufferWithProperties clCreateImageWithProperties
    clSetContextDestructorCallback
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `refuse` would be wrong for a function that returns a handle.
    #[test]
    fn only_status_calls_of_absent_extensions_lack_an_entry_point() {
        for name in SLOTS.iter().filter(|name| find(name).is_none()) {
            let absent = ["GL", "D3D", "DX9", "EXT"]
                .iter()
                .any(|part| name.contains(part));
            let creates = name.starts_with("clCreate") && *name != "clCreateSubDevicesEXT";
            assert!(absent && !creates, "{name}");
        }
    }
}
