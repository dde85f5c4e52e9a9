//! The types that can be converted to and from bytes.

use opencl_sys::{_cl_kernel_allocation_info_intel, cl_image_format, cl_name_version};

/// A C type that is nothing but its bytes.
///
/// # Safety
/// The type must have no padding, and any initialised bytes must be a valid value of it.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty)*) => {$(
        // SAFETY: these are numbers, raw pointers, and structures of numbers that leave no gaps.
        unsafe impl Plain for $type {}
    )*};
}

plain! { u8 u16 u32 u64 usize i32 i64 isize f32 *mut std::ffi::c_void }
plain! { cl_image_format _cl_kernel_allocation_info_intel cl_name_version }

// SAFETY: an array has no gaps between its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// Returns the bytes of `values`.
pub fn bytes_of<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: the bytes are those of `values`, and a `Plain` type has no uninitialised padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}
