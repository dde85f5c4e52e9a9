//! The answers of the `clGet*Info` calls, and the rules for their size that all those calls share.

use super::object::{Handle, Object};
use super::shim::{Out, OutBytes, Plain, bytes_of};
use crate::error::ensure;
use crate::{Error, Result};
use opencl_sys::{CL_INVALID_VALUE, cl_bool, cl_uint};
use std::sync::Arc;

/// The C function also takes `param_value_size`, `param_value` and `param_value_size_ret`.
pub type Answer = Result<Info>;

/// The bytes of an answer. Name the C type at each use: `Info::of::<cl_uint>(3)`.
pub struct Info(Vec<u8>);

impl Info {
    pub fn of<T: Plain>(value: T) -> Self {
        Self::list(&[value])
    }

    pub fn list<T: Plain>(values: &[T]) -> Self {
        Self(bytes_of(values).to_vec())
    }

    /// Answers with the handle of `object`, or with null if there is none.
    pub fn handle<T: Object>(object: Option<&Arc<T>>) -> Self {
        Self::of::<Handle>(object.map(T::handle).unwrap_or_default())
    }

    /// Answers with the handles of `objects`.
    pub fn handles<T: Object>(objects: &[Arc<T>]) -> Self {
        Self::list::<Handle>(&objects.iter().map(T::handle).collect::<Vec<_>>())
    }

    pub fn flag(value: bool) -> Self {
        Self::of::<cl_bool>(value.into())
    }

    /// Answers with `text` and a final NUL.
    pub fn text(text: impl AsRef<str>) -> Self {
        Self([text.as_ref().as_bytes(), &[0]].concat())
    }

    /// Returns the error for a name that is not a query of this call, or not on this device.
    pub fn unknown(name: cl_uint) -> Error {
        Error::new(
            CL_INVALID_VALUE,
            format!("there is no query {name:#x} here"),
        )
    }

    /// Gives the answer and its size to the application, which may ask for either or both.
    pub fn write_to(&self, value: OutBytes, size: Out<usize>) -> Result<()> {
        let capacity = value.capacity();
        let needed = self.0.len();
        if !value.is_null() {
            ensure!(
                capacity >= needed,
                CL_INVALID_VALUE,
                "param_value_size is {capacity}, but the answer has {needed} bytes"
            );
            value.fill(self.0.iter().copied());
        }
        size.set(needed);
        Ok(())
    }
}
