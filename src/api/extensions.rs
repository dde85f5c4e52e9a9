//! The functions of extensions, which the application looks up by name.

use super::c_functions;
use super::prelude::*;
use crate::device::Platform;
use opencl_sys::cl_icd as declared;

entry_points!(
    #[unsafe(no_mangle)]
    fn clGetExtensionFunctionAddress(name: InString) -> Address {
        Ok(find(&name.get().unwrap_or_default()))
    }

    fn clGetExtensionFunctionAddressForPlatform(
        _platform: Arc<Platform>,
        name: InString,
    ) -> Address {
        Ok(find(&name.get().unwrap_or_default()))
    }
);

/// Defines `find`. Each function is first given the type with which `opencl-sys` declares it, so an
/// entry point with any other signature does not compile.
macro_rules! extension_functions {
    ($($name:ident: $type:ident,)*) => {
        /// Returns the address of the function called `name`, or null.
        fn find(name: &str) -> *mut c_void {
            match name {
                $(stringify!($name) => {
                    let _: declared::$type = Some(c_functions::$name);
                    c_functions::$name as *mut c_void
                })*
                _ => std::ptr::null_mut(),
            }
        }
    };
}

extension_functions! {
    clCreateAcceleratorINTEL: clCreateAcceleratorINTEL_t,
    clCreateBufferWithPropertiesINTEL: clCreateBufferWithPropertiesINTEL_t,
    clCreateCommandQueueWithPropertiesKHR: clCreateCommandQueueWithPropertiesKHR_t,
    clCreateEventFromEGLSyncKHR: clCreateEventFromEGLSyncKHR_t,
    clCreateEventFromGLsyncKHR: clCreateEventFromGLsyncKHR_t,
    clCreateFromD3D10BufferKHR: clCreateFromD3D10BufferKHR_t,
    clCreateFromD3D10Texture2DKHR: clCreateFromD3D10Texture2DKHR_t,
    clCreateFromD3D10Texture3DKHR: clCreateFromD3D10Texture3DKHR_t,
    clCreateFromD3D11BufferKHR: clCreateFromD3D11BufferKHR_t,
    clCreateFromD3D11Texture2DKHR: clCreateFromD3D11Texture2DKHR_t,
    clCreateFromD3D11Texture3DKHR: clCreateFromD3D11Texture3DKHR_t,
    clCreateFromDX9MediaSurfaceKHR: clCreateFromDX9MediaSurfaceKHR_t,
    clCreateFromEGLImageKHR: clCreateFromEGLImageKHR_t,
    // Intel's function has the signature of the core one, and `opencl-sys` does not declare it.
    clCreateImageWithPropertiesINTEL: clCreateImageWithProperties_t,
    clCreateProgramWithILKHR: clCreateProgramWithILKHR_t,
    clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_t,
    clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_t,
    clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t,
    clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t,
    clEnqueueMemsetINTEL: clEnqueueMemsetINTEL_t,
    clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_t,
    clGetAcceleratorInfoINTEL: clGetAcceleratorInfoINTEL_t,
    clGetKernelSubGroupInfoKHR: clGetKernelSubGroupInfoKHR_t,
    // Intel's function has the signature of the Khronos one, and `opencl-sys` does not declare it.
    clGetKernelSuggestedLocalWorkSizeINTEL: clGetKernelSuggestedLocalWorkSizeKHR_t,
    clGetKernelSuggestedLocalWorkSizeKHR: clGetKernelSuggestedLocalWorkSizeKHR_t,
    clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_t,
    clHostMemAllocINTEL: clHostMemAllocINTEL_t,
    clIcdGetPlatformIDsKHR: clIcdGetPlatformIDsKHR_t,
    clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_t,
    clMemFreeINTEL: clMemFreeINTEL_t,
    clReleaseAcceleratorINTEL: clReleaseAcceleratorINTEL_t,
    clRetainAcceleratorINTEL: clRetainAcceleratorINTEL_t,
    clSetKernelArgMemPointerINTEL: clSetKernelArgMemPointerINTEL_t,
    clSharedMemAllocINTEL: clSharedMemAllocINTEL_t,
}
