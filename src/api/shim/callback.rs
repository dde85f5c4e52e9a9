//! The application's callbacks, each paired with its `user_data`.

use super::parameter::{Parameter, UserData};
use crate::Result;
use crate::guest::sanitizer::in_application;
use opencl_sys::{cl_command_queue, cl_event, cl_int, cl_uint};
use std::ffi::{CString, c_char, c_void};

/// A function of the application, or null, with the argument in its `#[user_data(..)]`.
///
/// It stands for the promise that the function can be called with that argument, on any thread,
/// for as long as the specification lets the driver call it.
#[derive(Clone, Copy)]
pub struct Callback<F> {
    function: Option<F>,
    user_data: *mut c_void,
}

// SAFETY: the specification lets callbacks run on any thread, and the driver never follows
// `user_data`.
unsafe impl<F: Send> Send for Callback<F> {}
// SAFETY: the specification requires callbacks to be thread-safe.
unsafe impl<F: Sync> Sync for Callback<F> {}

impl<F> Parameter for Callback<F> {
    type Raw = Option<F>;
    type Companion = UserData;

    unsafe fn from_raw(function: Option<F>, UserData(user_data): UserData) -> Result<Self> {
        Ok(Self {
            function,
            user_data,
        })
    }
}

impl<F> Callback<F> {
    pub fn is_null(&self) -> bool {
        self.function.is_none()
    }

    /// Returns whether there is `user_data` but no function, which some calls must refuse.
    pub fn is_data_only(&self) -> bool {
        self.is_null() && !self.user_data.is_null()
    }
}

/// A callback that is told when a program is built or an object is deleted.
pub type ObjectCallback = Callback<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

impl ObjectCallback {
    pub fn call(&self, handle: *mut c_void) {
        if let Some(function) = self.function {
            // SAFETY: the application gave the function for this `user_data`. A handle is opaque.
            in_application(|| unsafe { function(handle, self.user_data) })
        }
    }
}

/// A callback that is told the status of an event.
pub type EventCallback = Callback<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>;

impl EventCallback {
    pub fn call(&self, event: cl_event, status: cl_int) {
        if let Some(function) = self.function {
            // SAFETY: the application gave the function for this `user_data`. A handle is opaque.
            in_application(|| unsafe { function(event, status, self.user_data) })
        }
    }
}

/// A callback that is told of a context's errors and hints.
pub type ContextCallback =
    Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

impl ContextCallback {
    pub fn call(&self, message: &str) {
        if let Some(function) = self.function {
            let message = CString::new(message).unwrap_or_default();
            // SAFETY: the application gave the function for this `user_data`. The message outlives
            // the call, and the binary data is empty.
            in_application(|| unsafe {
                function(message.as_ptr(), std::ptr::null(), 0, self.user_data)
            })
        }
    }
}

/// A callback that frees SVM allocations in place of the driver.
pub type SvmFreeCallback =
    Callback<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

impl SvmFreeCallback {
    /// # Safety
    /// The function frees `pointers`, so they must be those that the application gave with it.
    pub unsafe fn call(&self, queue: cl_command_queue, pointers: &mut [*mut c_void]) {
        if let Some(function) = self.function {
            let count = pointers.len() as cl_uint;
            // SAFETY: the application gave the function for these pointers and this `user_data`.
            in_application(|| unsafe {
                function(queue, count, pointers.as_mut_ptr(), self.user_data)
            })
        }
    }
}
