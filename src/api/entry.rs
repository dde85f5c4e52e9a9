//! Writes the C shim of each entry point.

use super::info::Info;
use super::object::{Handle, Object};
use super::pointer::Out;
use crate::Result;
use crate::error::catch_panic;
use opencl_sys::{CL_SUCCESS, cl_int};
use std::ffi::c_void;
use std::sync::Arc;

pub struct EntryPoint {
    pub name: &'static str,
    pub address: *const c_void,
}

/// A type that an entry point can take.
pub trait Argument: Sized {
    /// What the C function takes in its place.
    type Raw;

    fn resolve(raw: Self::Raw) -> Result<Self>;
}

impl<T: Object> Argument for Arc<T> {
    type Raw = Handle;

    fn resolve(handle: Handle) -> Result<Self> {
        T::from_handle(handle)
    }
}

impl Argument for bool {
    type Raw = opencl_sys::cl_bool;

    fn resolve(raw: Self::Raw) -> Result<Self> {
        Ok(raw != 0)
    }
}

/// The C function returns the error code.
pub type Status = Result<()>;
/// The C function also takes `param_value_size`, `param_value` and `param_value_size_ret`.
pub type Answer = Result<Info>;
/// The C function also takes `errcode_ret`, and returns the handle with one new reference.
pub type Created<T> = Result<Arc<T>>;
/// The C function also takes `errcode_ret`, and returns the pointer or null.
pub type Pointer = Result<*mut c_void>;
/// The C function returns the pointer or null, and has no error code. Also serves for `void`.
pub type Address = Result<*mut c_void>;

/// Runs the body of an entry point, logs its error and keeps a panic from crossing into C.
#[inline]
pub fn guard<T>(name: &str, body: impl FnOnce() -> Result<T>) -> Result<T, cl_int> {
    crate::logging::init();
    log::trace!("{name}");
    catch_panic(body).map_err(|error| {
        log::warn!("{name}: {error}");
        error.code
    })
}

pub fn status(result: Result<(), cl_int>) -> cl_int {
    result.err().unwrap_or(CL_SUCCESS)
}

pub fn pointer(result: Result<*mut c_void, cl_int>, code: Out<cl_int>) -> *mut c_void {
    code.set(status(result.map(drop)));
    result.unwrap_or_default()
}

/// Defines a module's entry points, and the list `ENTRY_POINTS` through which the dispatch table
/// and `clGetExtensionFunctionAddress` find them by name.
///
/// Each has the name and the parameters of its C function, in [`Argument`] types: an `Arc<T>` is a
/// handle that the shim resolves. The return type is one of the aliases above, or `Enqueued`; it
/// stands for the last parameters too. Attributes such as `no_mangle` go to the C function.
macro_rules! entry_points {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $kind:ident $(<$object:ty>)? $body:block
    )*) => {
        pub(in crate::api) const ENTRY_POINTS: &[$crate::api::entry::EntryPoint] = &[$(
            $crate::api::entry::EntryPoint {
                name: stringify!($name),
                address: $name as *const std::ffi::c_void,
            }
        ),*];

        $($crate::api::entry::shim! {
            $kind [$(#[$attribute])*] $name($($arg: $type),*) {
                #[allow(clippy::too_many_arguments, reason = "the specification fixes them")]
                fn body($($arg: $type),*) -> $kind $(<$object>)? $body
                body($(<$type as $crate::api::entry::Argument>::resolve($arg)?),*)
            }
        })*
    };
}

macro_rules! shim {
    (Status $attributes:tt $name:ident $args:tt $call:block) => {
        $crate::api::entry::shim!(@define $attributes $name $args () -> i32 {
            $crate::api::entry::status($crate::api::entry::guard(stringify!($name), || $call))
        });
    };
    (Answer $attributes:tt $name:ident $args:tt $call:block) => {
        $crate::api::entry::shim!(@define $attributes $name $args (
            capacity: usize,
            value: $crate::api::pointer::Out<u8>,
            size: $crate::api::pointer::Out<usize>
        ) -> i32 {
            let answer = || { $call }?.write(capacity, value, size);
            $crate::api::entry::status($crate::api::entry::guard(stringify!($name), answer))
        });
    };
    (Enqueued $attributes:tt $name:ident $args:tt $call:block) => {
        $crate::api::entry::shim!(@define $attributes $name $args (
            count: u32,
            list: $crate::api::pointer::In<$crate::api::object::Handle>,
            event: $crate::api::pointer::Out<$crate::api::object::Handle>
        ) -> i32 {
            let submit = || { $call }?.submit(count, list, event);
            $crate::api::entry::status($crate::api::entry::guard(stringify!($name), submit))
        });
    };
    (Created $attributes:tt $name:ident $args:tt $call:block) => {
        $crate::api::entry::shim!(Pointer $attributes $name $args {
            { $call }.map(|object| $crate::api::object::Object::retain(&object))
        });
    };
    (Pointer $attributes:tt $name:ident $args:tt $call:block) => {
        $crate::api::entry::shim!(@define $attributes $name $args (
            code: $crate::api::pointer::Out<i32>
        ) -> *mut std::ffi::c_void {
            $crate::api::entry::pointer($crate::api::entry::guard(stringify!($name), || $call), code)
        });
    };
    (Address $attributes:tt $name:ident $args:tt $call:block) => {
        $crate::api::entry::shim!(@define $attributes $name $args () -> *mut std::ffi::c_void {
            $crate::api::entry::guard(stringify!($name), || $call).unwrap_or_default()
        });
    };
    (
        @define [$($attribute:tt)*] $name:ident ($($arg:ident: $type:ty),*)
        ($($last:ident: $last_type:ty),*) -> $result:ty $body:block
    ) => {
        $($attribute)*
        #[allow(non_snake_case, reason = "the specification names it")]
        unsafe extern "C" fn $name(
            $($arg: <$type as $crate::api::entry::Argument>::Raw,)*
            $($last: $last_type,)*
        ) -> $result $body
    };
}

pub(super) use {entry_points, shim};
