//! The size protocol of the `clGet*Info` calls.

use super::object::{Handle, Object};
use super::pointer::Out;
use crate::error::ensure;
use crate::{Error, Result};
use opencl_sys::{CL_INVALID_VALUE, cl_bool, cl_uint};
use std::sync::Arc;

/// The bytes of an answer. Name the C type at each use: `Info::of::<cl_uint>(3)`.
pub struct Info(Vec<u8>);

/// A C type without padding.
///
/// # Safety
/// Every byte of a value must be initialised.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: these are scalars, and structures whose fields leave no gaps.
        unsafe impl Plain for $type {}
    )*};
}

plain!(
    u8,
    u16,
    u32,
    u64,
    usize,
    i32,
    i64,
    isize,
    f32,
    *mut std::ffi::c_void
);
plain!(opencl_sys::cl_image_format, opencl_sys::cl_name_version);

// SAFETY: an array has no gaps between its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

impl Info {
    pub fn of<T: Plain>(value: T) -> Self {
        Self::list(&[value])
    }

    pub fn list<T: Plain>(values: &[T]) -> Self {
        // SAFETY: the bytes are those of `values`, and `Plain` says that all are initialised.
        let bytes =
            unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
        Self(bytes.to_vec())
    }

    /// Null for none.
    pub fn handle<T: Object>(object: Option<&Arc<T>>) -> Self {
        Self::of::<Handle>(object.map(T::handle).unwrap_or_default())
    }

    pub fn flag(value: bool) -> Self {
        Self::of::<cl_bool>(value.into())
    }

    /// With a final NUL.
    pub fn text(text: impl AsRef<str>) -> Self {
        Self([text.as_ref().as_bytes(), &[0]].concat())
    }

    /// The error for a name that is no query of the call, or none on this device.
    pub fn unknown(name: cl_uint) -> Error {
        Error::new(
            CL_INVALID_VALUE,
            format!("there is no query {name:#x} here"),
        )
    }

    pub fn write(&self, capacity: usize, value: Out<u8>, size: Out<usize>) -> Result<()> {
        let needed = self.0.len();
        if !value.is_null() {
            ensure!(
                capacity >= needed,
                CL_INVALID_VALUE,
                "param_value_size is {capacity}, but the answer has {needed} bytes"
            );
            value.set_all(self.0.iter().copied());
        }
        size.set(needed);
        Ok(())
    }
}
