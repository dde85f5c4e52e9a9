//! Turns handles into objects and objects into handles.

use super::dispatch;
use super::shim::{ObjectCallback, Parameter};
use crate::error::{bail, ensure};
use crate::handle::{HandleCell, Identity};
use crate::runtime::destructors::Destructors;
use crate::{Error, Result};
use opencl_sys::{CL_INVALID_VALUE, cl_int};
use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

/// Any of the `cl_*` handle types.
pub type Handle = *mut c_void;

/// Something that the application can hold a handle to.
pub trait Object: Any + Send + Sync + Sized {
    /// What error messages call such an object.
    const NAME: &'static str;
    /// The error code for a null, released or wrong-type handle.
    const INVALID: cl_int;

    fn identity(&self) -> &Identity;

    /// Returns whether the handle stays valid after the application's last release, for as long as
    /// the driver keeps the object. It must if another object can return the handle, as a kernel
    /// can return that of its program.
    fn outlives_release(&self) -> bool {
        false
    }

    fn from_handle(handle: Handle) -> Result<Arc<Self>> {
        let name = Self::NAME;
        ensure!(!handle.is_null(), Self::INVALID, "the {name} is null");
        let released = || Error::new(Self::INVALID, format!("{name} {handle:p} was released"));
        let Some(cell) = HandleCell::find(handle) else {
            bail!(
                Self::INVALID,
                "{name} {handle:p} is no handle of this driver"
            );
        };
        let (object, references) = cell.get().ok_or_else(released)?;
        let Ok(object) = object.downcast::<Self>() else {
            bail!(Self::INVALID, "{handle:p} is a handle, but of no {name}");
        };
        if references == 0 && !object.outlives_release() {
            return Err(released());
        }
        Ok(object)
    }

    /// Resolves a handle that may be null.
    fn from_optional_handle(handle: Handle) -> Result<Option<Arc<Self>>> {
        let given = (!handle.is_null()).then_some(handle);
        given.map(Self::from_handle).transpose()
    }

    fn from_handles(handles: &[Handle]) -> Result<Vec<Arc<Self>>> {
        handles.iter().copied().map(Self::from_handle).collect()
    }

    /// Returns the handle without adding a reference, as an info query does.
    fn handle(self: &Arc<Self>) -> Handle {
        cell(self).handle()
    }

    /// Gives the application one more reference.
    fn retain(self: &Arc<Self>) -> Handle {
        let cell = cell(self);
        cell.retain();
        cell.handle()
    }

    /// Takes one reference from the application.
    fn release(self: &Arc<Self>) -> Result<()> {
        let released = cell(self).release().is_some();
        ensure!(
            released,
            Self::INVALID,
            "the {} was released more often than retained",
            Self::NAME
        );
        Ok(())
    }

    /// Returns the answer to `CL_*_REFERENCE_COUNT`.
    fn references(&self) -> u32 {
        self.identity().references().max(1)
    }
}

impl<T: Object> Parameter for Arc<T> {
    type Raw = Handle;
    type Companion = ();

    /// A handle carries no promise, because it is looked up and never followed.
    unsafe fn from_raw(handle: Handle, (): ()) -> Result<Self> {
        T::from_handle(handle)
    }
}

/// Adds `callback` to the `destructors` of `object`, to be called with the object's handle.
pub fn add_destructor<T: Object>(
    object: &Arc<T>,
    destructors: &Destructors,
    callback: ObjectCallback,
) -> Result<()> {
    ensure!(!callback.is_null(), CL_INVALID_VALUE, "pfn_notify is null");
    let cell = cell(object);
    destructors.push(Box::new(move || callback.call(cell.handle())));
    Ok(())
}

fn cell<T: Object>(object: &Arc<T>) -> &'static HandleCell {
    object.identity().cell(object, dispatch::table())
}
