//! The trait by which the shim turns each C argument into the type that an entry point declares.

use crate::Result;
use crate::activity::Fields;
use opencl_sys::cl_bool;
use std::ffi::c_void;

/// A type that an entry point can declare for a parameter.
pub trait Parameter: Sized {
    /// The type that the C function has in its place.
    type Raw;
    /// What the type needs from another parameter of the call: [`Length`], [`UserData`] or `()`.
    /// The entry point names that parameter with `#[len(..)]` or `#[user_data(..)]`.
    type Companion;

    /// Converts an argument. Only a handle can fail here. A pointer is neither checked nor read,
    /// so the entry point decides in which order its errors are found.
    ///
    /// # Safety
    /// `raw` and `companion` must keep the promise that the implementing type documents.
    unsafe fn from_raw(raw: Self::Raw, companion: Self::Companion) -> Result<Self>;

    /// Adds what the argument points to, under `name`, to the arguments of a call in the trace.
    ///
    /// # Safety
    /// The same promise must hold, and the call must have succeeded.
    unsafe fn trace_pointee(_: Self::Raw, _: Self::Companion, _name: &'static str, _: &mut Fields) {
    }
}

/// The number of elements behind a pointer.
pub struct Length(pub usize);

/// The `user_data` of a callback.
pub struct UserData(pub *mut c_void);

/// The attributes that a parameter can have, as functions of the parameter that they name.
pub mod attribute {
    use super::{Length, UserData, c_void};

    #[inline]
    pub fn len(count: impl TryInto<usize>) -> Length {
        // Every count of the API fits. One that did not would be too long for any array.
        Length(count.try_into().unwrap_or(usize::MAX))
    }

    #[inline]
    pub fn user_data(pointer: *mut c_void) -> UserData {
        UserData(pointer)
    }
}

impl Parameter for bool {
    type Raw = cl_bool;
    type Companion = ();

    unsafe fn from_raw(raw: cl_bool, (): ()) -> Result<Self> {
        Ok(raw != 0)
    }
}

macro_rules! passed_unchanged {
    ($([$($generic:ident),*] $type:ty,)*) => {$(
        impl<$($generic),*> Parameter for $type {
            type Raw = Self;
            type Companion = ();

            unsafe fn from_raw(raw: Self, (): ()) -> Result<Self> {
                Ok(raw)
            }
        }
    )*};
}

// These carry no promise. To follow a raw pointer or to call a C function, an entry point needs an
// `unsafe` block of its own.
passed_unchanged! {
    [] u32, [] u64, [] usize, [] i32, [] isize,
    [T] *const T, [T] *mut T,
    [A] Option<unsafe extern "C" fn(A)>,
}

/// A raw pointer type, as a C signature declares it.
pub trait RawPointer: Copy {
    const IS_MUTABLE: bool;

    /// Returns the same pointer with another pointee type.
    fn cast_to<T>(self) -> *mut T;
}

impl<C> RawPointer for *const C {
    const IS_MUTABLE: bool = false;

    fn cast_to<T>(self) -> *mut T {
        self.cast_mut().cast()
    }
}

impl<C> RawPointer for *mut C {
    const IS_MUTABLE: bool = true;

    fn cast_to<T>(self) -> *mut T {
        self.cast()
    }
}
