//! Turns handles into objects and objects into handles.

use super::dispatch;
use crate::error::{bail, ensure};
use crate::handle::{Identity, Slot};
use crate::{Error, Result};
use opencl_sys::cl_int;
use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

/// Any of the `cl_*` handle types.
pub type Handle = *mut c_void;

/// Something that the application can hold a handle to.
pub trait Object: Any + Send + Sync + Sized {
    /// What messages call it.
    const NAME: &'static str;
    /// The error for a null, released or wrong-type handle.
    const INVALID: cl_int;

    fn identity(&self) -> &Identity;

    /// Whether the handle stays usable after the application's last release, for as long as the
    /// driver keeps the object: a program, say, that a kernel can still give back.
    fn outlives_release(&self) -> bool {
        false
    }

    fn from_handle(handle: Handle) -> Result<Arc<Self>> {
        let name = Self::NAME;
        ensure!(!handle.is_null(), Self::INVALID, "the {name} is null");
        let released = || Error::new(Self::INVALID, format!("{name} {handle:p} was released"));
        let Some(slot) = Slot::find(handle) else {
            bail!(
                Self::INVALID,
                "{name} {handle:p} is no handle of this driver"
            );
        };
        let (object, references) = slot.get().ok_or_else(released)?;
        let Ok(object) = object.downcast::<Self>() else {
            bail!(Self::INVALID, "{handle:p} is a handle, but of no {name}");
        };
        if references == 0 && !object.outlives_release() {
            return Err(released());
        }
        Ok(object)
    }

    /// For an argument that may be null.
    fn from_optional_handle(handle: Handle) -> Result<Option<Arc<Self>>> {
        let given = (!handle.is_null()).then_some(handle);
        given.map(Self::from_handle).transpose()
    }

    fn from_handles(handles: &[Handle]) -> Result<Vec<Arc<Self>>> {
        handles.iter().copied().map(Self::from_handle).collect()
    }

    /// The handle, without a new reference: what an info query returns.
    fn handle(self: &Arc<Self>) -> Handle {
        slot(self).handle()
    }

    /// Gives the application one more reference.
    fn retain(self: &Arc<Self>) -> Handle {
        let slot = slot(self);
        slot.retain();
        slot.handle()
    }

    /// Takes one reference from the application.
    fn release(self: &Arc<Self>) -> Result<()> {
        let released = slot(self).release().is_some();
        ensure!(
            released,
            Self::INVALID,
            "the {} was released more often than retained",
            Self::NAME
        );
        Ok(())
    }

    /// The answer to `CL_*_REFERENCE_COUNT`.
    fn references(&self) -> u32 {
        self.identity().references().max(1)
    }
}

fn slot<T: Object>(object: &Arc<T>) -> &'static Slot {
    object.identity().slot(object, dispatch::table())
}
